"""Works out what a spec needs of its judge: which checks stay, move, go or are drafted again."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bjc_compiler.drafting.dispositions import by_quote
from bjc_compiler.drafting.facts import OutdatedFacts
from bjc_compiler.drafting.matching import match_sections, rule_names
from bjc_compiler.drafting.rewording import Followed, History, requoted
from bjc_compiler.drafting.task import (
    flagged,
    has_plain_question,
    has_untouched_name,
    has_untouched_triggers,
    is_fallback,
    is_untouched,
    is_untouched_rule,
    renamed,
)
from bjc_compiler.spec import Section, Sentence, Spec, fold
from bjc_compiler.spec.wording import meaning, same_particulars, substance
from bjc_grammar import ir

CHANGED_MEANING = "the spec changed around this quote: see that the check still fits"
EVERY_RULE = "*"


@dataclass(frozen=True)
class Means:
    """What this compile has to draft with, and the rules that it was told to draft again."""

    model: bool = False
    samples: bool = False
    redraft: Collection[str] = ()

    def redrafts(self, *names: str) -> bool:
        return any(name in self.redraft for name in (EVERY_RULE, *names))


@dataclass
class Change:
    """What happens to one rule. Rules and checks that stay keep their spans, which tie them to the old text."""

    status: Literal["new", "changed", "redrafted", "unchanged", "removed"]
    old: ir.Rule | None
    rule: ir.Rule | None
    section: Section | None = None
    pending: list[Sentence] = field(default_factory=list)
    """The sentences that wait for a drafter."""
    released: list[ir.Check] = field(default_factory=list)
    """Checks of bjc's own that are being drafted again."""
    retired: list[ir.Check] = field(default_factory=list)
    """A person's checks that become comments, since their sentences are gone."""
    left_out: list[Sentence] = field(default_factory=list)
    """The sentences whose checks a person has deleted."""

    @property
    def name(self) -> str:
        return next(rule.name for rule in (self.rule, self.old) if rule)


class Update:
    """Each check follows its sentence.

    Invariant: a check stays live only under the words that it was written for. If "at most 200" becomes "at most
    800", a check of bjc's own is drafted again. A person's moves to the new words, and is marked `reworded`.
    """

    def __init__(self, spec: Spec, old: ir.Judge, means: Means, skipped: Collection[str], *, in_yaml: bool) -> None:
        self.in_yaml = in_yaml
        """A judge.yaml has no `reworded` marks and no `sentence` lines."""
        self.spec, self.old, self.means, self._skipped = spec, old, means, skipped
        self.history = History(spec, old, skipped)
        self._homes = match_sections(self.history, old.rules)
        self.released: set[Sentence] = set()
        """The sentences to draft again, whatever other checks they keep."""
        self._moving: list[tuple[Change, ir.Check, Followed]] = []
        self.earlier: dict[Sentence, str] = {}
        """What each reworded sentence used to say."""
        self.dispositions = list(self._kept_dispositions())
        """The `sentence` lines that stay."""
        self.decided = by_quote(self.dispositions)
        self._facts = OutdatedFacts(self.history, old, self._homes)
        self.changes = self._with_new_rules(self._revised_rules())
        """In the order of the new judge's rules."""
        self._move_checks()

    def _kept_dispositions(self) -> Iterator[ir.Disposition]:
        places = {meaning(each.text): (section, each) for section in self.spec.sections for each in section.sentences}
        for line in self.old.dispositions:
            section, sentence = places.get(meaning(line.quote), (None, None))
            if section and sentence:
                if not self._is_read_again(line, section):
                    is_exact = fold(line.quote) == fold(sentence.text)
                    yield line if is_exact else line.model_copy(update={"quote": sentence.text})
            elif successor := self.history.successor(line.quote, self.spec.sentences):
                self.earlier[successor] = line.quote
                # To stop checking a sentence is a decision about its exact words. To check it is not.
                if line.kind == "required":
                    yield line.model_copy(update={"quote": successor.text})

    def _is_read_again(self, line: ir.Disposition, section: Section) -> bool:
        if not (line.drafted and is_untouched(line)):
            return False
        rules = [rule for rule in self.old.rules if self._homes.get(rule.name) is section]
        if self.means.redrafts(section.name, *(rule.name for rule in rules)):
            return True
        has_more_now = line.drafted.method == "offline" or (line.drafted.method == "fallback" and self.means.samples)
        return self.means.model and (has_more_now or any(self._has_new_substance(rule, section) for rule in rules))

    def _has_new_substance(self, rule: ir.Rule, section: Section) -> bool:
        if not self.history.is_edited(rule, section):
            return False
        before, now = substance(self.history.sources[rule.name]), substance(section)
        return [meaning(each.text) for each in before] != [meaning(each.text) for each in now]

    def _revised_rules(self) -> list[Change]:
        staying = [rule for rule in self.old.rules if rule.name in self._homes or self._stays_as_it_is(rule)]
        names = rule_names(staying, self._homes)
        return [self._revise(rule, names.get(rule.name, rule.name)) for rule in self.old.rules]

    def _stays_as_it_is(self, rule: ir.Rule) -> bool:
        """Of a rule with no section: it was written by hand, or for a part of a section."""
        source = self.history.sources.get(rule.name)
        return source is None or (self.spec.holds(source.text) and not is_untouched_rule(rule))

    def _revise(self, old: ir.Rule, name: str) -> Change:
        section = self._homes.get(old.name)
        if not section and self._stays_as_it_is(old):
            rule = old.model_copy(update={"checks": tuple(self._facts.marked(each, old) for each in old.checks)})
            return Change("unchanged" if rule == old else "changed", old, rule)
        change = Change("removed", old, None, section)
        fates = [self._kept(check, old, change) for check in renamed(old, name).checks]
        if section:
            change.rule = self._revised(old, name, tuple(filter(None, fates)), section)
            rest = tuple(check for check in old.checks if check not in change.released)
            is_as_before = (name, old.source, rest) == (old.name, change.rule.source, change.rule.checks)
            change.status = "changed"
            if is_as_before:
                change.status = "redrafted" if change.released else "unchanged"
        return change

    def _revised(self, old: ir.Rule, name: str, checks: tuple[ir.Check, ...], section: Section) -> ir.Rule:
        update: dict[str, object] = {"name": name, "checks": checks}
        if self.history.is_edited(old, section):
            update["source"] = section.text
        if not checks and has_untouched_triggers(old):
            update |= {"when": None, "unless": None}
        return old.model_copy(update=update)

    def _kept(self, check: ir.Check, rule: ir.Rule, change: Change) -> ir.Check | None:
        """The check as it stays in its rule. None if it goes, moves or is drafted again."""
        is_ours = is_untouched(check) or is_fallback(check)
        followed = self.history.follow(check.quote, rule, change.section)
        if followed is None or (change.section and not followed.now and _is_heading(check, change.section.name)):
            return self._kept_untraced(check, rule, change, is_ours=is_ours)
        if followed.is_respelled:
            self.earlier |= dict.fromkeys(followed.now, followed.old_wording)
        stays_here = bool(followed.now) and followed.section is change.section
        is_intact = stays_here and not followed.is_respelled and self.spec.holds(check.quote)
        if is_ours and not is_intact:
            self.released.update(followed.now if stays_here else ())
            change.released.append(check)
            return None
        return self._following(check, rule, change, followed)

    def _following(self, check: ir.Check, rule: ir.Rule, change: Change, followed: Followed) -> ir.Check | None:
        if not followed.now or (followed.is_changed_in_meaning and self.in_yaml):
            change.retired.append(check)
            return None
        check = self._facts.marked(requoted(check, followed, self.spec), rule)
        if followed.section is not change.section:
            self._moving.append((change, check, followed))
            return None
        self._draft_new_particulars(check, followed)
        return self._kept_in_place(check, rule, change, followed.now)

    def _draft_new_particulars(self, check: ir.Check, followed: Followed) -> None:
        """A new limit or name is drafted beside the person's check, which knows only the old one."""
        if check.reworded and not same_particulars(followed.old_wording, followed.new_wording):
            self.released.update(followed.now)

    def _kept_untraced(self, check: ir.Check, rule: ir.Rule, change: Change, *, is_ours: bool) -> ir.Check | None:
        """A check whose quote is no sentence of its rule's source: it quotes a heading, or another section."""
        section = change.section
        lost_its_heading = _is_heading(check, rule.name) and has_untouched_name(rule)
        if section and (self.spec.holds(check.quote) or not (is_ours or lost_its_heading)):
            check = self._facts.marked(check, rule)
            return self._kept_in_place(check, rule, change, section.quoted(check.quote))
        if section and not is_ours and not self.in_yaml:
            return check.model_copy(update={"quote": section.name, "reworded": check.reworded or check.quote})
        (change.released if is_ours else change.retired).append(check)
        return None

    def _kept_in_place(
        self, check: ir.Check, rule: ir.Rule, change: Change, sentences: Sequence[Sentence]
    ) -> ir.Check | None:
        assert change.section
        is_disturbed = self._has_new_substance(rule, change.section)
        # No drafter is given a sentence that a person has set aside, so any check that it has is kept.
        lines = (self.decided.get(fold(each.text)) for each in sentences)
        is_open = all(line is None or line.kind == "required" for line in lines)
        if sentences and is_open and self._is_drafted_again(check, rule, change.section):
            self.released.update(sentences)
            change.released.append(check)
            return None
        needs_a_look = is_disturbed and not (check.reworded or is_fallback(check))
        return flagged(check, CHANGED_MEANING) if needs_a_look else check

    def _is_drafted_again(self, check: ir.Check, rule: ir.Rule, section: Section) -> bool:
        means = self.means
        if is_fallback(check) and (means.samples or (means.model and has_plain_question(check))):
            return True
        if not is_untouched(check):
            return False
        # An added sentence may make an exception to an old one, and only a model can tell.
        is_in_doubt = bool(check.reworded) or self._has_new_substance(rule, section)
        return means.redrafts(rule.name, section.name) or (means.model and is_in_doubt)

    def _with_new_rules(self, changes: list[Change]) -> list[Change]:
        """With an empty rule for each section that has none, in its place among the others."""
        by_hand = [check for change in changes if change.rule and not change.section for check in change.rule.checks]
        at = 0
        for section in self.spec.sections:
            if places := [place for place, change in enumerate(changes) if change.section is section]:
                at = places[-1] + 1
            elif section.name not in self._skipped and not any(section.holds(check.quote) for check in by_hand):
                name = _free_name(section.name, {change.rule.name for change in changes if change.rule})
                changes.insert(at, Change("new", None, ir.Rule(name=name, checks=(), source=section.text), section))
                at += 1
        return changes

    def _move_checks(self) -> None:
        """A person's check follows its sentence into another section, unless other triggers would govern it there."""
        for origin, check, followed in self._moving:
            target = self.main_change(followed.section)
            if target and target.rule and origin.old and self._can_take(target, origin.old, followed):
                moved = flagged(check, f'it moved here from "{origin.old.name}"')
                checks = (*target.rule.checks, moved.model_copy(update={"span": ir.Span()}))
                target.rule = target.rule.model_copy(update={"checks": checks})
                target.status = "changed" if target.old else "new"
                self._draft_new_particulars(check, followed)
            else:
                origin.retired.append(check)

    def _can_take(self, target: Change, origin: ir.Rule, followed: Followed) -> bool:
        source = self.history.sources.get(target.old.name) if target.old else None
        had_it_already = source is not None and all(source.quoted(each.text) for each in followed.now)
        return target.rule is not None and same_triggers(target.rule, origin) and not had_it_already

    def main_change(self, section: Section | None) -> Change | None:
        """Rules share a section after a person splits one, or merges two sections. The one with its name drafts."""
        sharing = [change for change in self.changes if change.rule and change.section is section]
        return max(sharing, key=lambda change: section is not None and change.name == section.name, default=None)


def same_triggers(rule: ir.Rule, old: ir.Rule) -> bool:
    return (rule.when, rule.unless) == (old.when, old.unless)


def _is_heading(check: ir.Check, heading: str) -> bool:
    return fold(check.quote) in fold(heading)


def _free_name(heading: str, taken: Collection[str]) -> str:
    name, copy = heading, 1
    while name in taken:
        copy += 1
        name = f"{heading} ({copy})"
    return name
