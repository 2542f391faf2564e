"""Follows sentences through an edit of the spec, so that each check goes where its sentence went."""

from collections.abc import Collection, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from bjc_compiler.spec import Section, Sentence, Spec, fold
from bjc_compiler.spec.quotes import on_one_line
from bjc_compiler.spec.reader import parse_source
from bjc_compiler.spec.wording import in_full, likeness, meaning, spelling
from bjc_grammar import ir


class Followed(NamedTuple):
    """What has become of the sentences that one check quotes."""

    before: Sequence[Sentence]
    section: Section | None
    """Where they are now. None if they are gone."""
    now: Sequence[Sentence] = ()

    @property
    def old_wording(self) -> str:
        return " ".join(map(in_full, self.before))

    @property
    def new_wording(self) -> str:
        return " ".join(map(in_full, self.now))

    @property
    def is_respelled(self) -> bool:
        return spelling(self.old_wording) != spelling(self.new_wording)

    @property
    def is_changed_in_meaning(self) -> bool:
        return not self.means(self.old_wording)

    def means(self, wording: str) -> bool:
        return meaning(wording) == meaning(self.new_wording)


class History:
    """What the old judge knows of the spec as it was: its rules' sources, and its `sentence` lines."""

    def __init__(self, spec: Spec, old: ir.Judge, skipped: Collection[str]) -> None:
        self.spec = spec
        self.sources = {rule.name: parse_source(rule.source) for rule in old.rules if rule.source is not None}
        self.open_sections = [section for section in spec.sections if section.name not in skipped]
        self._set_aside = {spelling(each.quote) for each in old.dispositions}
        self._known = {spelling(each.text) for source in self.sources.values() for each in source.sentences}
        self._known |= self._set_aside

    def follow(self, quote: str, rule: ir.Rule, home: Section | None) -> Followed | None:
        """None if the rule's source does not have the quote, so that there is no telling what was meant."""
        source = self.sources.get(rule.name)
        if not (before := source.quoted(quote) if source else []):
            return None
        if home and (now := self.successors(before, home)):
            return Followed(before, home, now)
        # A sentence that has moved as it was is a surer match than one that is merely alike.
        elsewhere = [(section, self.successors(before, section)) for section in self.open_sections]
        found = [Followed(before, section, now) for section, now in elsewhere if now and not self._is_set_aside(now)]
        return max(found, key=_closeness, default=Followed(before, None))

    def successors(self, before: Sequence[Sentence], section: Section) -> list[Sentence]:
        """A quote has no gaps, so of sentences that have come apart these are the first that still stand together."""
        found = {self.successor(sentence.text, section.sentences) for sentence in before}
        from_the_first = dropwhile(lambda sentence: sentence not in found, section.sentences)
        return list(takewhile(found.__contains__, from_the_first))

    def successor(self, text: str, sentences: Sequence[Sentence]) -> Sentence | None:
        """The same sentence, or else the likeliest new one. One that the judge knew already is no edit of another."""
        wanted = spelling(text)
        if same := next((each for each in sentences if spelling(each.text) == wanted), None):
            return same
        ranked = [(likeness(text, each.text), each) for each in sentences if spelling(each.text) not in self._known]
        alike = [pair for pair in ranked if pair[0]]
        return max(alike, key=lambda pair: (pair[1].normative, pair[0]))[1] if alike else None

    def is_edited(self, rule: ir.Rule, section: Section) -> bool:
        return rule.name in self.sources and spelling(self.sources[rule.name].text) != spelling(section.text)

    def _is_set_aside(self, sentences: Sequence[Sentence]) -> bool:
        return all(spelling(each.text) in self._set_aside for each in sentences)


def _closeness(followed: Followed) -> float:
    return likeness(followed.old_wording, followed.new_wording)


def quote_of(sentences: Sequence[Sentence], spec: Spec) -> str:
    """The spec's text from the first of these sentences to the last."""
    return on_one_line(spec.text[sentences[0].start : sentences[-1].end])


def requoted(check: ir.Check, followed: Followed, spec: Spec) -> ir.Check:
    """The check under its sentence's new wording. If that may mean something else, it is marked `reworded`."""
    if not followed.is_respelled and spec.holds(check.quote):
        return check
    quote = quote_of(followed.now, spec)
    if check.reworded and followed.means(check.reworded):
        return check.model_copy(update={"quote": quote, "reworded": None})  # The edit has been undone.
    if followed.is_changed_in_meaning:
        return check.model_copy(update={"quote": quote, "reworded": check.reworded or followed.old_wording})
    return check if fold(check.quote) in fold(quote) else check.model_copy(update={"quote": quote})
