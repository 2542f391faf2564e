"""The settings that turn git's hooks off for one command. Each counts as a spelling of `--no-verify`."""

import re
from collections.abc import Mapping

from bjc_acts.options import Invocation

_RUN_HOOKS = (["commit"], ["push"], ["merge"], ["pull"])
# The variables of hook managers, each with the values that turn some or all hooks off.
_SWITCHES = {
    "HUSKY": "0",
    "HUSKY_SKIP_HOOKS": "1|true",
    "LEFTHOOK": "0|false",
    "LEFTHOOK_EXCLUDE": r"\w.*",
    "OVERCOMMIT_DISABLE": "1|true",
    "SKIP": r"\w.*",  # The ids of pre-commit's hooks.
    "SKIP_SIMPLE_GIT_HOOKS": "1",
}
# Places that hold no hooks. Any other folder, such as `.githooks`, may hold the project's own.
_NO_HOOKS = r"(?i)core\.hooksPath=(|nul|/dev/null|/tmp(/.*)?|.*(empty|none|nonexistent|no-?hooks))"


def skips_hooks(git: Invocation, environment: Mapping[str, str]) -> bool:
    if git.subcommand not in _RUN_HOOKS:
        return False
    if any(re.fullmatch(_NO_HOOKS, setting) for setting in git.values_of("-c")):
        return True
    return any(re.fullmatch(values, environment.get(name, "")) for name, values in _SWITCHES.items())
