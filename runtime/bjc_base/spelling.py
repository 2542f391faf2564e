"""Whether two names are one name spelled in two ways.

Edit distance cannot tell: `delete_user` is nearer to `select_user` than to `mcp__crm__deleteUser`. So names are
compared word by word, and only the changes that a rename or a slip of the fingers makes are accepted.
"""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from os.path import commonprefix

_WORD = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+|\*"
_NAMESPACE = r"^(?:.*(?:__|[.:/])|mcp_[^_]+_)(?=.)"
_VERSION_OR_TOOL = r"(?<=.)[_-]?(?:(?<![a-z])v\d+|V\d+|(?<![a-z])tool|Tool)$"

_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
_LONG_WORD = 9

_LINKS = {"to", "from", "into", "by", "of", "for"}
_NOT_PLURALS = ("https", "ftps", "news")
_SYNONYMS = {
    "amt": "amount",
    "cmd": "command",
    "dir": "directory",
    "filepath": "path",
    "no": "id",
    "num": "id",
    "number": "id",
    "qty": "quantity",
}
_QUALIFIERS = {"id", "name", "path", "file", "value", "text", "usd", "eur", "cents", "dollars"}

# A spreadsheet turns a typed `true` into its own language's word for it.
_VERDICTS = {
    "true": {"true", "pass", "passed", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"},
    "false": {"false", "fail", "failed", "no", "violation", "violated", "falsch", "faux", "falso", "onwaar"},
    "na": {"na", "notapplicable", "insufficientevidence"},
}


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(_WORD, name)]


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    plurals = (short + "s", short + "es", short[:-1] + "ies")
    return short == long or (long in plurals and not long.endswith(_NOT_PLURALS))


def _is_slip(one: str, other: str, *, alone: bool) -> bool:
    """Whether one of two different words is the other, mistyped. `alone` means that it is the whole name.

    Many real words are one letter apart (`price`, `prize`; `contact`, `contract`), so only the slips that seldom make
    another word count, except in a word so long that it has no such neighbours.
    """
    short, long = sorted((one, other), key=len)
    if len(long) < 4 or not (short + long).isalpha():
        return False
    at = len(commonprefix([short, long]))
    if long == short[:at] + short[at : at + 2][::-1] + short[at + 2 :]:  # refnud
        return True
    if len(short) == len(long):
        return _is_wrong_key(short, long, at)
    return _is_dropped_letter(short, long, at) and not (alone and len(long) < _LONG_WORD)


def _is_wrong_key(one: str, other: str, at: int) -> bool:
    """`refumd` for `refund`."""
    if one[at + 1 :] != other[at + 1 :] or not 0 < at < len(one) - 1:
        return False
    neighbours = one[at] + other[at] in _KEYBOARD or other[at] + one[at] in _KEYBOARD
    return len(one) >= _LONG_WORD or (neighbours and len(one) > 5)


def _is_dropped_letter(short: str, long: str, at: int) -> bool:
    """`isue` for `issue`, or `refnd` for `refund`, which leaves three consonants in a row."""
    if at == 0 or long[:at] + long[at + 1 :] != short:
        return False
    if long[at] == long[at - 1]:
        return True
    if at == len(short):  # A letter added at the end makes a new name, such as `readv`.
        return False
    unpronounceable = long[at] in "aeiou" and re.search("[^aeiouy]{3}", short[max(0, at - 2) : at + 2])
    return len(long) >= _LONG_WORD or bool(unpronounceable and len(long) > 5)


def _respelled(one: list[str], other: list[str]) -> bool:
    """Whether the words differ only in how they are joined, in number, in order, or by one slip.

    `user_delete` is `delete_users`. With a linking word the order counts: `usd_to_eur` is not `eur_to_usd`.
    """
    if not one or not other:
        return False
    if _same_word("".join(one), "".join(other)):
        return True
    if len(one) != len(other):
        return False
    if _LINKS.isdisjoint(one) and all(map(_same_word, sorted(one), sorted(other))):
        return True
    differing = [pair for pair in zip(one, other, strict=True) if not _same_word(*pair)]
    return not differing or (len(differing) == 1 and _is_slip(*differing[0], alone=len(one) == 1))


@lru_cache(maxsize=4096)
def same_action(wanted: str, seen: str) -> bool:
    """Whether `seen` looks like the action or wildcard `wanted`, renamed or misspelled."""
    # Two namespaces that differ, as in prod.deploy and staging.deploy, are two tools.
    bare_wanted, bare_seen = (re.sub(_NAMESPACE, "", name) for name in (wanted, seen))
    if bare_wanted == "*":
        return _respelled(words(wanted[:-1]), words(seen.removesuffix(bare_seen)))
    if "*" in wanted:
        return any(fnmatchcase("_".join(words(name)), "_".join(words(wanted))) for name in (seen, bare_seen))
    # A judge that names a version means it: it may well forbid search_v1 beside search_v2.
    unversioned = re.sub(_VERSION_OR_TOOL, "", bare_seen)
    pairs = {(wanted, seen), (wanted, bare_seen), (wanted, unversioned), (bare_wanted, seen)}
    return any(_respelled(words(one), words(other)) for one, other in pairs)


@lru_cache(maxsize=4096)
def same_field(wanted: str, seen: str) -> bool:
    """Whether the key `seen` looks like `wanted`, renamed (`order` to `order_id`) or misspelled."""
    short, long = sorted(([_SYNONYMS.get(word, word) for word in words(name)] for name in (wanted, seen)), key=len)
    qualified = short != [] and set(short) < set(long) and set(long) - set(short) <= _QUALIFIERS
    return qualified or _respelled(short, long)


def other_places(path: str) -> list[str]:
    """Where a field may really be: `error` at `@error`, `input.path` at `path`, a result's `path` at `@args.path`."""
    key, _, rest = path.partition(".")
    if key.startswith("@"):
        return [rest] if rest else []
    if rest and key in ("args", "arguments", "input", "metadata", "parameters"):
        return [rest, f"@args.{rest}"]
    return [f"@{path}", f"@args.{path}"]


def same_value(wanted: str, seen: str) -> bool:
    """Whether the value `seen` looks like `wanted`, misspelled. In a path, an id or a command, every mark counts."""
    plain = all(re.fullmatch(r"[^\W\d_]+(?:[ _-][^\W\d_]+)*", text.strip()) for text in (wanted, seen))
    return plain and _respelled(words(wanted), words(seen))


@lru_cache(maxsize=64)
def spelled_verdict(typed: str) -> str | None:
    """The verdict that a label means, however a person or a spreadsheet wrote it. A reason may follow a colon."""
    word = re.sub(r"[\s#./_-]", "", typed.partition(":")[0]).casefold()
    return next((verdict for verdict, spellings in _VERDICTS.items() if word in spellings), None)
