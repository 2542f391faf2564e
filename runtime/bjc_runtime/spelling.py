"""Whether two names are one name spelled in two ways.

Edit distance cannot tell: `delete_user` is nearer to `select_user` than to `mcp__crm__deleteUser`. So names are
compared word by word, and only the changes that a rename or a slip of the fingers makes are accepted.
"""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

_WORD = r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+|\*"
_NAMESPACE = r"^.*(?:__|[.:/])(?=.)"

_LINKS = {"to", "from", "into", "by", "of", "for"}
_SYNONYMS = {"number": "id", "num": "id", "no": "id", "cmd": "command", "qty": "quantity", "dir": "directory"}
_QUALIFIERS = {"id", "name", "path", "file", "value", "text", "usd", "eur", "cent", "dollar"}

# A spreadsheet turns a typed `true` into its own language's word for it.
_VERDICTS = {
    "true": {"true", "pass", "passed", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"},
    "false": {"false", "fail", "failed", "no", "violation", "violated", "falsch", "faux", "falso", "onwaar"},
    "na": {"na", "notapplicable", "insufficientevidence"},
}

# Words that are one slip away from another word here, and mean something else.
_REAL_WORDS = """
    alert alter assert asset attach attack back batch bill black block build built case cause chain chair chance
    change charge chart chat cheat clean clear click clock clone close code codex contact content context contract
    count court data date decide decode deliver delivery draft drift even event exist exit expire expiry force forge
    forget form forum from graft grant host identify identity internal interval later match math mode model older
    order parse part party patch path pause plain plan plane plant point post present prevent print produce product
    project protect read reader ready remote remove render reset rest route router sample scale scan scope score
    send sent serve server shape share shelf shell shop short simple sort spend spent stack stage stale star start
    stat state statu steam stock stop store story stream tack task test text thread threat tier timer trace track
    trade trail train trial unit unite unsent unset word world write writer
"""


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(_WORD, name)]


def _stems(name: str) -> list[str]:
    return [re.sub(r"(?<=\w\w)(?:(?<=ss|ch|sh)es|(?<=x)es|(?<!s)s)$", "", re.sub("ies$", "y", w)) for w in words(name)]


def _is_slip(one: str, other: str) -> bool:
    """Whether two different words are one typing slip apart."""
    short, long = sorted((one, other), key=len)
    if not (short + long).isalpha() or {short, long} <= set(_REAL_WORDS.split()):
        return False
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    if len(long) == len(short):
        swapped = long[at : at + 2] == short[at : at + 2][::-1] and long[at + 2 :] == short[at + 2 :]
        return (swapped and len(long) > 3) or (at > 0 and len(long) > 4 and long[at + 1 :] == short[at + 1 :])
    if at == 0 or long[:at] + long[at + 1 :] != short:
        return False
    if long[at] == long[at - 1]:
        return len(long) > 3
    return len(long) > 4 and long not in (short + "r", short[:-1] + "ed")  # `loader` and `deleted` are other words.


def _respelled(one: list[str], other: list[str]) -> bool:
    if not one or not other:
        return False
    if "".join(one) == "".join(other) or (sorted(one) == sorted(other) and _LINKS.isdisjoint(one)):
        return True
    if len(one) != len(other):
        return False
    differing = [pair for pair in zip(one, other, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and _is_slip(*differing[0])


@lru_cache(maxsize=4096)
def same_action(wanted: str, seen: str) -> bool:
    """Whether `seen` looks like the action or wildcard `wanted`, renamed or misspelled."""
    # Two namespaces that differ, as in prod.deploy and staging.deploy, are two tools.
    bare_wanted, bare_seen = (re.sub(_NAMESPACE, "", name) for name in (wanted, seen))
    if "*" in wanted:
        return any(fnmatchcase("_".join(words(name)), "_".join(words(wanted))) for name in (seen, bare_seen))
    # A judge that names a version means it: it may well forbid search_v1 beside search_v2.
    unversioned = re.sub(r"(?<=.)[_-]?(?:(?<![a-z])v\d+|V\d+|(?<![a-z])tool|Tool)$", "", bare_seen)
    pairs = {(wanted, seen), (wanted, bare_seen), (wanted, unversioned), (bare_wanted, seen)}
    return any(_respelled(_stems(one), _stems(other)) for one, other in pairs)


@lru_cache(maxsize=4096)
def same_field(wanted: str, seen: str) -> bool:
    """Whether the key `seen` looks like `wanted`, renamed (`order` to `order_id`) or misspelled."""
    short, long = sorted(([_SYNONYMS.get(word, word) for word in _stems(name)] for name in (wanted, seen)), key=len)
    qualified = short != [] and set(short) < set(long) and set(long) - set(short) <= _QUALIFIERS
    return qualified or _respelled(short, long)


def same_value(wanted: str, seen: str) -> bool:
    """Whether the value `seen` looks like `wanted`, misspelled. In a path, an id or a command, every mark counts."""
    plain = all(re.fullmatch(r"[^\W\d_]+(?:[ _-][^\W\d_]+)*", text.strip()) for text in (wanted, seen))
    return plain and _respelled(words(wanted), words(seen))


@lru_cache(maxsize=64)
def spelled_verdict(typed: str) -> str | None:
    """The verdict that a label means, however a person or a spreadsheet wrote it. A reason may follow a colon."""
    word = re.sub(r"[\s#./_-]", "", typed.partition(":")[0]).casefold()
    return next((verdict for verdict, spellings in _VERDICTS.items() if word in spellings), None)
