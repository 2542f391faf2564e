"""The forms that a script is parsed into, and how the shell turns a word into arguments.

Text that cannot be worked out is kept in place between ⟨ and ⟩, with where it came from: `/tmp/⟨$name⟩.log`, or
`⟨$(curl)⟩` for what curl printed. So it passes through variables, pipes and `sh -c` like any other text.
"""

import re
from fnmatch import fnmatchcase

UNKNOWN = "⟨"
MOST_WORDS = 1000

# Quoted blanks, braces and commas are swapped for private characters until a word has been split.
_SPECIAL, _STAND_INS, _QUOTED = " \t\n{},", "\ue000\ue001\ue002\ue003\ue004\ue005", "\ue006"


class Unparsable(Exception):
    """The script is not valid shell, or is too large to follow."""


class Variable:
    def __init__(self, name: str, quoted: bool, operator: str = "", operand: "Word | None" = None) -> None:
        self.name = name
        self.quoted = quoted
        self.operator = operator
        self.operand = operand or []


class Substitution:
    """`$(script)`, or `<(script)` if it stands for a file."""

    def __init__(self, script: "Script", quoted: bool, is_file: bool = False) -> None:
        self.script = script
        self.quoted = quoted or is_file
        self.is_file = is_file


Word = list[str | Variable | Substitution]


class Redirect:
    def __init__(self, operator: str, target: Word) -> None:
        self.operator = operator
        """With its descriptor, as in `2>`. A here-document or here-string is `<<`, and its text is the target."""
        self.target = target


class Command:
    def __init__(self, text: str) -> None:
        self.text = text
        self.assignments: list[tuple[str, Word]] = []
        self.words: list[Word] = []
        self.redirects: list[Redirect] = []


class Block:
    """A subshell, group, `if`, `case`, loop or function. `name` and `words` are as in `for NAME in WORDS`."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.text = ""
        self.name = ""
        self.words: list[Word] = []
        self.bodies: list[Script] = []
        self.redirects: list[Redirect] = []


class Pipeline:
    def __init__(self, operator: str) -> None:
        self.operator = operator
        """The `&&` or `||` before it, if any."""
        self.stages: list[Command | Block] = []
        self.is_negated = False
        self.in_background = False


Script = list[list[Pipeline]]


def unknown(source: str) -> str:
    return f"⟨{source or '?'}⟩"


def output_of(program: str) -> str:
    return unknown(f"$({program})" if re.fullmatch(r"[\w.+-]+", program) else "")


def programs_behind(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"⟨\$\((.*?)\)⟩", text)))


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
    waiting, done = [text], []
    while waiting:
        text = waiting.pop()
        braces = re.search(r"\{([^{},]*,[^{}]*|\d+\.\.\d+)\}", text) if "{" in text else None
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
