"""Why a phrase could mean a pattern: the words that it explains, and what must be assumed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from bjc_compiler.drafting.offline.clauses import GAP, LITERAL
from bjc_compiler.drafting.offline.quantities import take_quantity
from bjc_compiler.drafting.offline.words import Words, heavy, is_filler, tokens, weight

Use = Literal["event", "prerequisite", "owed", "forbidden", "asserted"]
"""What a phrase is for. An asserted one says what an event's fields hold."""
OWED: tuple[Use, ...] = ("prerequisite", "owed")

_EXCEPT = re.compile(
    r"\b(?:outside(?: of)?|other than|except|besides|anything but|not|non)\b[ -]((?:\S+ ?){1,4})", re.I
)


class Phrase:
    def __init__(self, text: str) -> None:
        self.quantity, self.text = take_quantity(text)
        self.words = Words(self.text)
        self.heavy = heavy(self.text)
        found = list(LITERAL.finditer(self.text))
        self.literals = [each[each.lastindex or 0].replace(GAP, " ") for each in found]
        self.backticked = [each[1].replace(GAP, " ") for each in found if each[1]]
        said = tokens(self.text)
        runs = [said[start : start + length] for length in (3, 2, 1) for start in range(len(said) - length + 1)]
        self.wordings = [" ".join(run) for run in runs if not is_filler(run[0]) and not is_filler(run[-1])]
        self.exception = _EXCEPT.search(self.text)
        """As in "outside the sandbox"."""


@dataclass(frozen=True)
class Evidence:
    explained: Mapping[str, float] = field(default_factory=dict)
    """How well each of the phrase's words is met."""
    cost: float = 0
    guessed: bool = False
    """It rests on more than the words, so it needs labels to back it."""
    notes: tuple[str, ...] = ()

    @property
    def score(self) -> float:
        return sum(weight(word) * strength for word, strength in self.explained.items()) - self.cost


def together(pieces: Iterable[Evidence]) -> Evidence:
    explained: dict[str, float] = {}
    notes: tuple[str, ...] = ()
    cost, guessed = 0.0, False
    for piece in pieces:
        explained |= {word: max(strength, explained.get(word, 0)) for word, strength in piece.explained.items()}
        cost, guessed, notes = cost + piece.cost, guessed or piece.guessed, (*notes, *piece.notes)
    return Evidence(explained, cost, guessed, tuple(dict.fromkeys(notes)))
