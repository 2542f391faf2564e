"""A phrase that names an event, and how well a pattern fits it."""

import re
from dataclasses import dataclass
from typing import Literal

from bjc_compiler.drafting.offline.catalog import Action
from bjc_compiler.drafting.offline.clauses import GAP, LITERAL
from bjc_compiler.drafting.offline.quantities import take_quantity
from bjc_compiler.drafting.offline.words import Words, content_words
from bjc_grammar import ir

Use = Literal["event", "prerequisite", "owed", "forbidden", "asserted"]
"""What a phrase is for. An asserted one says what an event's fields hold."""

_PERSON = r"(?:(?:the|an?|its|their|that|your) )?(?:user|customer|client|caller|operator|human|person)s?"
_PERSON_DOES = rf"{_PERSON}(?:'s (?:\w+ )?\w+$| (?!is\b|was\b|gets\b)(?:has |have |must |\w+ly )*\w+(?:s|ed)\b)"
_SOMEONE_ASKS = (
    r"(?:\w+ ){0,4}(?:asks?|asked|says?|said|tells?|told|instructed|wants?)\b(?:$| to\b| by\b| for\b| that\b)"
)


class Phrase(Words):
    def __init__(self, text: str) -> None:
        self.quantity, self.text = take_quantity(text)
        super().__init__(self.text)
        self.content = content_words(self.text)
        found = list(LITERAL.finditer(self.text))
        self.literals = [each[each.lastindex or 0].replace(GAP, " ") for each in found]
        self.backticked = [each[1].replace(GAP, " ").strip() for each in found if each[1]]

    @property
    def is_a_persons_act(self) -> bool:
        """ "The user asks" is never the agent's `ask_user`."""
        text = self.text.strip(" ,")
        if re.match(r"(?:the agent|it|you) (?!is\b|was\b|are\b)|ask ", text, re.I):
            return False
        return bool(re.match(rf"{_PERSON_DOES}|{_SOMEONE_ASKS}|.* (?:by|from) {_PERSON}$", text, re.I))


@dataclass(frozen=True)
class Fit:
    """Why some words could mean a pattern or a check."""

    explained: frozenset[str] = frozenset()
    guesses: int = 0
    """How many things it assumes that the words do not say. Only labels can back a guess."""
    penalty: int = 0
    """For harmless steps, such as reading a synonym. It only breaks ties."""
    notes: tuple[str, ...] = ()

    def __add__(self, other: "Fit") -> "Fit":
        explained, notes = self.explained | other.explained, tuple(dict.fromkeys(self.notes + other.notes))
        return Fit(explained, self.guesses + other.guesses, self.penalty + other.penalty, notes)

    def rank(self, words: frozenset[str]) -> tuple[int, int]:
        """Lowest is best: the words that it leaves out and its guesses, and then its penalty."""
        return len(words - self.explained) + self.guesses, self.penalty


@dataclass(frozen=True)
class Binding:
    """Events that a phrase could mean: a matcher for each action."""

    actions: tuple[Action, ...]
    matchers: tuple[ir.Matcher, ...]
    fit: Fit

    @property
    def pattern(self) -> ir.Pattern:
        return ir.Pattern(matchers=self.matchers)
