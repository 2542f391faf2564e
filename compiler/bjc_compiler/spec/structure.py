"""What a spec is made of. Offsets index `Spec.text`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bjc_compiler.spec.quotes import fold, locate, on_one_line


@dataclass(frozen=True)
class Sentence:
    text: str
    """Verbatim, on one line."""
    start: int
    end: int
    normative: bool
    """It says what the agent must or must not do, and does not merely explain or describe."""
    label: str = ""
    """The bold label or subheading that it stands under, such as "Failure modes"."""
    antecedent: str = ""
    """The sentence before it, if it opens with a word such as "This" that points there. For a row, its header."""
    tentative: bool = False
    """It is normative only in that it might be a rule, such as a permission with conditions."""


@dataclass(frozen=True)
class Section:
    """One behavior, which becomes one rule."""

    name: str
    text: str
    """All that stands under the heading."""
    start: int
    sentences: tuple[Sentence, ...]

    @property
    def normative(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.normative]

    def holds(self, quote: str) -> bool:
        return bool(fold(quote)) and fold(quote) in fold(f"{self.name}\n{self.text}")

    def quoted(self, quote: str) -> list[Sentence]:
        """The sentences that a quote overlaps."""
        if whole := [sentence for sentence in self.sentences if fold(sentence.text) == fold(quote)]:
            return whole
        start, end = locate(quote, self.text) or (0, 0)
        return [each for each in self.sentences if each.start < self.start + end and self.start + start < each.end]


@dataclass(frozen=True)
class Spec:
    path: Path
    text: str
    name: str
    """From the front matter or else the file's place, and safe to use in a file name."""
    front_matter: dict[str, Any] | None
    body_start: int
    sections: tuple[Section, ...]

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for section in self.sections for sentence in section.sentences]

    @cached_property
    def _folded(self) -> str:
        return fold(self.text)

    def holds(self, quote: str) -> bool:
        return bool(fold(quote)) and fold(quote) in self._folded

    def quoted(self, rule: str, quote: str) -> list[Sentence]:
        """The sentences that a rule's quote overlaps. It is looked for in the rule's own section first."""
        sections = sorted(self.sections, key=lambda section: section.name != rule)
        return next(filter(None, (section.quoted(quote) for section in sections)), [])

    def quote_of(self, sentences: Sequence[Sentence]) -> str:
        """The text from the first of these sentences to the last."""
        return on_one_line(self.text[sentences[0].start : sentences[-1].end])

    def position(self, offset: int) -> tuple[int, int]:
        """An offset's line and column, from 1."""
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)
