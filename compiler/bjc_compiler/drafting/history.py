"""Follows sentences and rules through an edit of the spec, by the `source` texts that the old judge keeps."""

from collections.abc import Collection, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from bjc_compiler.drafting.marks import has_untouched_name, is_untouched_rule
from bjc_compiler.spec import Section, Sentence, Spec, fold
from bjc_compiler.spec.reader import parse_source
from bjc_compiler.spec.wording import in_full, likeness, meaning, spelling, substance
from bjc_grammar import ir


class Fate(NamedTuple):
    """What has become of the sentences that one check quotes."""

    before: Sequence[Sentence]
    section: Section | None = None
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

    def now_means(self, wording: str) -> bool:
        return meaning(wording) == meaning(self.new_wording)


class History:
    def __init__(self, spec: Spec, old: ir.Judge, skipped: Collection[str]) -> None:
        """`skipped` has the headings of the sections that are to get no rule."""
        self.spec = spec
        self.sources = {rule.name: parse_source(rule.source) for rule in old.rules if rule.source is not None}
        self.open_sections = [section for section in spec.sections if section.name not in skipped]
        self._set_aside = {spelling(each.quote) for each in old.dispositions}
        self._known = {spelling(each.text) for source in self.sources.values() for each in source.sentences}
        self._known |= self._set_aside
        self.homes: dict[str, Section] = {}
        """By an old rule's name, the section that it now belongs to."""
        self._find_homes(old.rules)

    def fate_of(self, quote: str, rule: ir.Rule, home: Section | None) -> Fate | None:
        """None if the rule's source does not have the quote, so that there is no telling what was meant."""
        source = self.sources.get(rule.name)
        if not source or not (before := source.quoted(quote)):
            return None
        if home and (now := self._successors(before, home)):
            return Fate(before, home, now)
        elsewhere = []
        for section in self.open_sections:
            now = self._successors(before, section)
            if any(spelling(each.text) not in self._set_aside for each in now):
                elsewhere.append(Fate(before, section, now))
        return max(elsewhere, key=lambda fate: likeness(fate.old_wording, fate.new_wording), default=Fate(before))

    def _successors(self, before: Sequence[Sentence], section: Section) -> list[Sentence]:
        """A quote has no gaps, so of sentences that have come apart these are the first that still stand together."""
        found = {self.successor(sentence.text, section.sentences) for sentence in before}
        from_the_first = dropwhile(lambda sentence: sentence not in found, section.sentences)
        return list(takewhile(lambda sentence: sentence in found, from_the_first))

    def successor(self, text: str, sentences: Sequence[Sentence]) -> Sentence | None:
        """The same sentence, or else the likeliest new one. One that the judge knew already is no edit of another."""
        wanted = spelling(text)
        for sentence in sentences:
            if spelling(sentence.text) == wanted:
                return sentence
        alike = [each for each in sentences if spelling(each.text) not in self._known and likeness(text, each.text)]
        return max(alike, key=lambda each: (each.normative, likeness(text, each.text)), default=None)

    def is_edited(self, rule: ir.Rule, section: Section) -> bool:
        return rule.name in self.sources and spelling(self.sources[rule.name].text) != spelling(section.text)

    def has_new_substance(self, rule: ir.Rule, section: Section) -> bool:
        """Whether more has changed in the section than its reasons, capitals and punctuation."""
        if not self.is_edited(rule, section):
            return False
        before, now = substance(self.sources[rule.name]), substance(section)
        return [meaning(each.text) for each in before] != [meaning(each.text) for each in now]

    def _find_homes(self, rules: Sequence[ir.Rule]) -> None:
        """Each rule's section: by its source, then its name, then most of its sentences. Either may have been renamed.

        Every rule gets its turn by one test before any does by the next. So if "Limits" is renamed "Loans", and a new
        section takes the heading "Limits", the rule goes with its text.
        """
        sections = self.spec.sections
        texts = {section.name: fold(section.text) for section in sections}

        def by_name(rule: ir.Rule) -> list[Section]:
            return [section for section in sections if section.name == rule.name]

        def by_source(rule: ir.Rule) -> list[Section]:
            source = fold(self.sources[rule.name].text) if rule.name in self.sources else None
            return [section for section in sections if texts[section.name] == source]

        def by_both(rule: ir.Rule) -> list[Section]:
            return [section for section in by_name(rule) if not has_untouched_name(rule) or section in by_source(rule)]

        def by_sentences(rule: ir.Rule) -> list[Section]:
            fates = [self.fate_of(check.quote, rule, None) for check in rule.checks]
            destinations = [fate.section for fate in fates if fate]
            return [section for section in sections if 2 * destinations.count(section) >= len(rule.checks)]

        for likely_sections in (by_both, by_source, by_name, by_sentences):
            for rule in rules:
                if rule.name in self.homes or not (likely := likely_sections(rule)):
                    continue
                free = [section for section in likely if section not in self.homes.values()]
                if free:
                    self.homes[rule.name] = free[0]
                elif not is_untouched_rule(rule) or (likely_sections is by_source and _has_own_quote(rule, rules)):
                    self.homes[rule.name] = likely[0]  # A rule that a person split off shares its section.

    def new_names(self, rules: Sequence[ir.Rule]) -> dict[str, str]:
        """Each rule's name from now on: its heading, unless a person named it or another rule is to have that name."""
        headings = {}
        for rule in rules:
            if rule.name in self.homes and has_untouched_name(rule):
                headings[rule.name] = self.homes[rule.name].name
        names = {rule.name: rule.name for rule in rules}
        taken = {name for name in names if headings.get(name, name) == name}
        for name, heading in headings.items():
            if heading not in taken:
                names[name] = heading
                taken.add(heading)
        # A rule that could not take its heading keeps its name, which another may just have taken.
        return names if len(set(names.values())) == len(names) else {}


def _has_own_quote(rule: ir.Rule, rules: Sequence[ir.Rule]) -> bool:
    others = {check.quote for other in rules if other is not rule for check in other.checks}
    return any(check.quote not in others for check in rule.checks)
