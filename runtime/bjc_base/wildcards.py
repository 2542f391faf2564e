"""Which actions a name in a judge stands for, where the name may hold a `*`."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache


@lru_cache(maxsize=1 << 16)
def fits_wildcard(name: str, action: str) -> bool:
    return fnmatchcase(action, re.sub(r"[?[]", r"[\g<0>]", name))


def names_action(name: str, action: str) -> bool:
    """Whether a name or wildcard in a judge stands for this action."""
    if "*" not in name or name == action:
        return name == action
    if name != "*" and action.endswith("_result") and not name.endswith("_result"):
        return False
    return fits_wildcard(name, action)
