"""What a shell script is parsed into. The names are those of bash's manual."""

from typing import Literal

from msgspec import Struct


class Unparsable(Exception):
    """The script is not valid shell, or is too large to follow."""


class Variable(Struct):
    """`$name`, or with an operator and its operand, as in `${name:-default}`."""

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


class SimpleCommand(Struct):
    text: str
    words: list[Word] = []
    assignments: list[tuple[str, Word]] = []
    redirects: list[Redirect] = []


CompoundKind = Literal["subshell", "group", "if", "case", "for", "while", "function"]


class CompoundCommand(Struct):
    kind: CompoundKind
    text: str = ""
    name: str = ""
    """Of a function, or of the variable of a `for`."""
    words: list[Word] = []
    """What a `for` goes through. Of the others, words that may hold a substitution, as in `(( $(nproc) > 1 ))`."""
    bodies: "list[Script]" = []
    """An `if` has a condition and a branch, for itself and each `elif`. Its `else` has an empty condition."""
    redirects: list[Redirect] = []


Stage = SimpleCommand | CompoundCommand


class Pipeline(Struct):
    operator: str
    """The `&&` or `||` before it, if any."""
    stages: list[Stage] = []
    is_negated: bool = False
    in_background: bool = False


AndOrList = list[Pipeline]
Script = list[AndOrList]
