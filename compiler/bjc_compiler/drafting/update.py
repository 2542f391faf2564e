"""Works out what a spec needs of its judge: which checks stay, move, go or are drafted again."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bjc_compiler.drafting import marks
from bjc_compiler.drafting.dispositions import by_quote
from bjc_compiler.drafting.facts import OutdatedFacts
from bjc_compiler.drafting.history import Fate, History
from bjc_compiler.spec import Section, Sentence, Spec, fold
from bjc_compiler.spec.reader import free_name
from bjc_compiler.spec.wording import meaning, same_particulars
from bjc_grammar import ir

EVERY_RULE = "*"


@dataclass(frozen=True)
class UpdateOptions:
    has_model: bool = False
    has_samples: bool = False
    redraft: Collection[str] = ()

    def redrafts(self, section: Section, rules: Sequence[ir.Rule]) -> bool:
        """Whether `--redraft` names the section or one of its rules."""
        names = (EVERY_RULE, section.name, *(rule.name for rule in rules))
        return any(name in self.redraft for name in names)


@dataclass
class Change:
    """What happens to one rule. Rules and checks that stay keep their spans, which tie them to the old text."""

    status: Literal["new", "changed", "redrafted", "unchanged", "removed"]
    old: ir.Rule | None
    rule: ir.Rule | None
    section: Section | None = None
    pending: list[Sentence] = field(default_factory=list)
    """The sentences that wait for a drafter."""
    replaced: list[ir.Check] = field(default_factory=list)
    """Checks of bjc's own that go, or are being drafted again."""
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

    def __init__(self, history: History, old: ir.Judge, options: UpdateOptions, *, in_yaml: bool) -> None:
        self.history, self.spec, self.old, self.options = history, history.spec, old, options
        self.in_yaml = in_yaml
        """A judge.yaml has no `reworded` marks and no `sentence` lines."""
        self.to_redraft: set[Sentence] = set()
        """The sentences to draft again, whatever other checks they keep."""
        self.earlier: dict[Sentence, str] = {}
        """What each reworded sentence used to say."""
        self.dispositions = list(self._kept_dispositions())
        self.decided = by_quote(self.dispositions)
        self._facts = OutdatedFacts(history, old)
        self._moving: list[tuple[Change, ir.Check, Fate]] = []

        staying = [rule for rule in old.rules if rule.name in history.homes or self._stands_alone(rule)]
        names = history.new_names(staying)
        self.changes = [self._revise(rule, names.get(rule.name, rule.name)) for rule in old.rules]
        """In the order of the new judge's rules."""
        self._add_new_rules()
        self._move_checks()

    def rules_of(self, section: Section) -> list[ir.Rule]:
        """The old rules that now belong to it."""
        return [rule for rule in self.old.rules if self.history.homes.get(rule.name) is section]

    def main_change(self, section: Section) -> Change | None:
        """Rules share a section after a person splits one, or merges two sections. The one with its name drafts."""
        sharing = [change for change in self.changes if change.section is section]
        return max(sharing, key=lambda change: change.name == section.name, default=None)

    def _kept_dispositions(self) -> Iterator[ir.Disposition]:
        places = {meaning(each.text): (section, each) for section in self.spec.sections for each in section.sentences}
        for line in self.old.dispositions:
            if place := places.get(meaning(line.quote)):
                section, sentence = place
                if not self._is_read_again(line, section):
                    is_exact = fold(line.quote) == fold(sentence.text)
                    yield line if is_exact else line.model_copy(update={"quote": sentence.text})
            elif successor := self.history.successor(line.quote, self.spec.sentences):
                self.earlier[successor] = line.quote
                # To stop checking a sentence is a decision about its exact words. To check it is not.
                if line.kind == "required":
                    yield line.model_copy(update={"quote": successor.text})

    def _is_read_again(self, line: ir.Disposition, section: Section) -> bool:
        if not (line.drafted and marks.is_untouched(line)):
            return False
        rules = self.rules_of(section)
        if self.options.redrafts(section, rules):
            return True
        if not self.options.has_model:
            return False
        if line.drafted.method == "offline" or (line.drafted.method == "fallback" and self.options.has_samples):
            return True
        return any(self.history.has_new_substance(rule, section) for rule in rules)

    def _stands_alone(self, rule: ir.Rule) -> bool:
        """Whether a rule with no section stays: it was written by hand, or for a part of a section."""
        source = self.history.sources.get(rule.name)
        return source is None or (self.spec.holds(source.text) and not marks.is_untouched_rule(rule))

    def _revise(self, old: ir.Rule, name: str) -> Change:
        section = self.history.homes.get(old.name)
        if not section and self._stands_alone(old):
            rule = old.rewrite(ir.Check, lambda check: self._facts.marked(check, old))
            return Change("unchanged" if rule == old else "changed", old, rule)

        change = Change("removed", old, None, section)
        checks = []
        for check in marks.renamed(old, name).checks:
            if kept := self._follow(check, old, change):
                checks.append(kept)
        if not section:
            return change

        source = section.text if self.history.is_edited(old, section) else old.source
        change.rule = old.model_copy(update={"name": name, "checks": tuple(checks), "source": source})
        if not checks and marks.has_untouched_triggers(old):
            change.rule = change.rule.model_copy(update={"when": None, "unless": None})
        not_replaced = [check for check in old.checks if check not in change.replaced]
        if (name, source, checks) != (old.name, old.source, not_replaced):
            change.status = "changed"
        else:
            change.status = "redrafted" if change.replaced else "unchanged"
        return change

    def _follow(self, check: ir.Check, rule: ir.Rule, change: Change) -> ir.Check | None:
        """The check as it stays in its rule. None if it is replaced, retired or moving, which `change` then records."""
        section = change.section
        fate = self.history.fate_of(check.quote, rule, section)
        if fate is None or (section and not fate.now and _quotes_heading(check, section.name)):
            return self._follow_untraced(check, rule, change)
        if fate.is_respelled:
            self.earlier |= dict.fromkeys(fate.now, fate.old_wording)

        stays_here = section is not None and fate.section is section
        if _is_ours(check) and not (stays_here and _is_intact(check, fate, self.spec)):
            self.to_redraft.update(fate.now if stays_here else ())
            change.replaced.append(check)
        elif not fate.now or (self.in_yaml and not fate.now_means(fate.old_wording)):
            change.retired.append(check)
        else:
            check = self._facts.marked(_requoted(check, fate, self.spec), rule)
            if stays_here:
                self._draft_new_particulars(check, fate)
                return self._keep_or_redraft(check, rule, change, fate.now)
            self._moving.append((change, check, fate))
        return None

    def _follow_untraced(self, check: ir.Check, rule: ir.Rule, change: Change) -> ir.Check | None:
        """For a check whose quote is no sentence of its rule's source: it quotes a heading, or another section."""
        section, is_ours = change.section, _is_ours(check)
        lost_its_heading = _quotes_heading(check, rule.name) and marks.has_untouched_name(rule)
        is_left_to_its_author = not is_ours and not lost_its_heading
        if section and (self.spec.holds(check.quote) or is_left_to_its_author):
            return self._keep_or_redraft(self._facts.marked(check, rule), rule, change, section.quoted(check.quote))
        if is_ours:
            change.replaced.append(check)
        elif section and not self.in_yaml:
            return check.model_copy(update={"quote": section.name, "reworded": check.reworded or check.quote})
        else:
            change.retired.append(check)
        return None

    def _draft_new_particulars(self, check: ir.Check, fate: Fate) -> None:
        """A new limit or name is drafted beside the person's check, which knows only the old one."""
        if check.reworded and not same_particulars(fate.old_wording, fate.new_wording):
            self.to_redraft.update(fate.now)

    def _keep_or_redraft(
        self, check: ir.Check, rule: ir.Rule, change: Change, sentences: Sequence[Sentence]
    ) -> ir.Check | None:
        assert change.section
        # No drafter is given a sentence that a person has set aside, so any check that it has is kept.
        lines = (self.decided.get(fold(each.text)) for each in sentences)
        is_set_aside = any(line and line.kind != "required" for line in lines)
        if sentences and not is_set_aside and self._is_drafted_again(check, rule, change.section):
            self.to_redraft.update(sentences)
            change.replaced.append(check)
            return None
        if self.history.has_new_substance(rule, change.section) and not (check.reworded or marks.is_fallback(check)):
            return marks.flagged(check, "the spec changed around this quote: see that the check still fits")
        return check

    def _is_drafted_again(self, check: ir.Check, rule: ir.Rule, section: Section) -> bool:
        options = self.options
        may_do_better = options.has_samples or (options.has_model and marks.has_plain_question(check))
        if may_do_better and marks.is_fallback(check):
            return True
        if not marks.is_untouched(check):
            return False
        # An added sentence may make an exception to an old one, and only a model can tell.
        is_in_doubt = bool(check.reworded) or self.history.has_new_substance(rule, section)
        return options.redrafts(section, [rule]) or (options.has_model and is_in_doubt)

    def _add_new_rules(self) -> None:
        """Gives each section that has no rule an empty one, in its place among the others."""
        changes = self.changes
        by_hand: list[ir.Check] = []  # The checks of the rules that belong to no section.
        for change in changes:
            if change.rule and not change.section:
                by_hand += change.rule.checks
        at = 0
        for section in self.spec.sections:
            if places := [place for place, change in enumerate(changes) if change.section is section]:
                at = places[-1] + 1
            elif section in self.history.open_sections and not any(section.holds(check.quote) for check in by_hand):
                name = free_name(section.name, {change.name for change in changes if change.rule})
                changes.insert(at, Change("new", None, ir.Rule(name=name, checks=(), source=section.text), section))
                at += 1

    def _move_checks(self) -> None:
        """A person's check follows its sentence into another section, unless other triggers would govern it there."""
        for origin, check, fate in self._moving:
            assert origin.old and fate.section
            target = self.main_change(fate.section)
            if not (target and target.rule and same_triggers(target.rule, origin.old)) or self._had(target.old, fate):
                origin.retired.append(check)
                continue
            moved = marks.flagged(check, f'it moved here from "{origin.old.name}"')
            checks = (*target.rule.checks, moved.model_copy(update={"span": ir.Span()}))
            target.rule = target.rule.model_copy(update={"checks": checks})
            target.status = "changed" if target.old else "new"
            self._draft_new_particulars(check, fate)

    def _had(self, rule: ir.Rule | None, fate: Fate) -> bool:
        """Whether the rule's source had these sentences already, so that they have not moved there."""
        source = self.history.sources.get(rule.name) if rule else None
        return source is not None and all(source.quoted(each.text) for each in fate.now)


def same_triggers(rule: ir.Rule, old: ir.Rule) -> bool:
    return (rule.when, rule.unless) == (old.when, old.unless)


def _is_ours(check: ir.Check) -> bool:
    return marks.is_untouched(check) or marks.is_fallback(check)


def _is_intact(check: ir.Check, fate: Fate, spec: Spec) -> bool:
    return not fate.is_respelled and spec.holds(check.quote)


def _quotes_heading(check: ir.Check, heading: str) -> bool:
    return fold(check.quote) in fold(heading)


def _requoted(check: ir.Check, fate: Fate, spec: Spec) -> ir.Check:
    """The check under its sentence's new wording. If that may mean something else, it is marked `reworded`."""
    if _is_intact(check, fate, spec):
        return check
    quote = spec.quote_of(fate.now)
    if check.reworded and fate.now_means(check.reworded):
        return check.model_copy(update={"quote": quote, "reworded": None})  # The edit has been undone.
    if not fate.now_means(fate.old_wording):
        return check.model_copy(update={"quote": quote, "reworded": check.reworded or fate.old_wording})
    return check if fold(check.quote) in fold(quote) else check.model_copy(update={"quote": quote})
