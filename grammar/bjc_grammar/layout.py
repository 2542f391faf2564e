"""Text that stays on one line where it fits, and otherwise breaks at the places that it allows.

The outermost stack breaks first, and its items line up under the first one:

    has (count(id matches /^gift/ for id in ids) <= 3,
         total = fare + bags
         or refunded)
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

WIDTH = 100


class TextGroup(NamedTuple):
    kind: Literal["row", "stack", "fill"]
    """A row never breaks between its parts, a stack breaks between all of them, and a fill only at the margin."""
    parts: Sequence["Text"]
    flat: str


Text = str | TextGroup


def flat(text: Text) -> str:
    return text if isinstance(text, str) else text.flat


def row(*parts: Text) -> TextGroup:
    return TextGroup("row", parts, "".join(map(flat, parts)))


def stack(items: Sequence[Text], separator: str = "", *, fill: bool = False) -> TextGroup:
    parts = [*(row(item, separator) for item in items[:-1]), *items[-1:]]
    return TextGroup("fill" if fill else "stack", parts, " ".join(map(flat, parts)))


def laid_out(text: Text) -> list[str]:
    lines = [""]
    _write(text, lines, 0)
    return lines


def _write(text: Text, lines: list[str], trailing: int) -> None:
    """Adds the text to the last line, after which `trailing` more characters must fit."""
    column = len(lines[-1])
    if isinstance(text, str) or column + len(text.flat) + trailing <= WIDTH:
        lines[-1] += flat(text)
        return
    for index, part in enumerate(text.parts):
        is_last = index == len(text.parts) - 1
        if text.kind == "row":
            _write(part, lines, sum(len(flat(later)) for later in text.parts[index + 1 :]) + trailing)
            continue
        if index and text.kind == "fill" and len(lines[-1]) + 1 + len(flat(part)) + trailing <= WIDTH:
            lines[-1] += " "
        elif index:
            lines.append(" " * column)
        _write(part, lines, trailing if is_last else 0)
