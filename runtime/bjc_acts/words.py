"""The forms that a script is parsed into, and how the shell turns a word into arguments.

Text that cannot be worked out is kept in place between ⟨ and ⟩, with where it came from: `/tmp/⟨$name⟩.log`, or
`⟨$(curl)⟩` for what curl printed. So it passes through variables, pipes and `sh -c` like any other text.
"""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from msgspec import Struct

UNKNOWN = "⟨"
MOST_WORDS = 1000

# Quoted blanks, braces and commas are swapped for private characters until a word has been split.
_SPECIAL, _STAND_INS, _QUOTED = " \t\n{},", "\ue000\ue001\ue002\ue003\ue004\ue005", "\ue006"


class Unparsable(Exception):
    """The script is not valid shell, or is too large to follow."""


class Variable(Struct):
    name: str
    quoted: bool
    operator: str = ""
    operand: "Word" = []


class Substitution(Struct):
    """`$(script)`, or `<(script)` if it stands for a file."""

    script: "Script"
    quoted: bool
    is_file: bool = False


Word = list[str | Variable | Substitution]


class Redirect(Struct):
    operator: str
    """With its descriptor, as in `2>`. A here-document or here-string is `<<`, and its text is the target."""
    target: Word


class Command(Struct):
    text: str
    words: list[Word] = []
    assignments: list[tuple[str, Word]] = []
    redirects: list[Redirect] = []


class Block(Struct):
    """A subshell, group, `if`, `case`, loop or function. `name` and `words` are as in `for NAME in WORDS`."""

    kind: str
    text: str = ""
    name: str = ""
    words: list[Word] = []
    bodies: "list[Script]" = []
    redirects: list[Redirect] = []


class Pipeline(Struct):
    operator: str
    """The `&&` or `||` before it, if any."""
    stages: list[Command | Block] = []
    is_negated: bool = False
    in_background: bool = False


Script = list[list[Pipeline]]


def unknown(source: str) -> str:
    return f"⟨{source or '?'}⟩"


def output_of(program: str) -> str:
    return unknown(f"$({program})" if re.fullmatch(r"[\w.+-]+", program) else "")


def programs_behind(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"⟨\$\((.*?)\)⟩", text)))


def fits_glob(path: str, glob: str) -> bool:
    if "**" in glob:
        return fnmatchcase(path, glob.replace("**/", "*"))
    return path == glob or (any(sign in glob for sign in "*?[") and PurePosixPath(path).match(glob))


def protected(text: str) -> str:
    for special, stand_in in zip(_SPECIAL, _STAND_INS, strict=True):
        text = text.replace(special, stand_in)
    return text or _QUOTED


def plain(text: str) -> str:
    if text.isascii():
        return text
    for special, stand_in in zip(_SPECIAL, _STAND_INS, strict=True):
        text = text.replace(stand_in, special)
    return text.replace(_QUOTED, "")


def arguments(text: str) -> list[str]:
    """Expands a word's braces, and splits it at its unquoted blanks."""
    if text.isascii() and "{" not in text:  # Nearly every word: nothing in it is protected or expands.
        return text.split()
    waiting, done = [text], []
    while waiting:
        text = waiting.pop()
        braces = re.search(r"\{([^{},]*,[^{}]*|\d+\.\.\d+)\}", text)
        if braces is None:
            done += text.split()
            continue
        for choice in reversed(braces[1].split(",") if "," in braces[1] else ["*"]):
            waiting.append(text[: braces.start()] + choice + text[braces.end() :])
        if len(waiting) + len(done) > MOST_WORDS:
            raise Unparsable
    return [plain(argument) for argument in done]


def trimmed(value: str, operator: str, pattern: str) -> str:
    """`${value%pattern}` and its kin: % cuts an end and # a start, and doubled they cut the longest."""
    lengths = range(min(len(value), MOST_WORDS) + 1)
    for length in reversed(lengths) if len(operator) == 2 else lengths:
        cut = length if operator[0] == "#" else len(value) - length
        start, end = value[:cut], value[cut:]
        if fnmatchcase(start if operator[0] == "#" else end, pattern):
            return end if operator[0] == "#" else start
    return value
