"""Works out what a spec needs of its judge, and drafts that alone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bjc_compiler.drafting.matching import match_sections, rule_names
from bjc_compiler.drafting.rewording import requoted, same_particulars, sections_of, still_says
from bjc_compiler.drafting.task import (
    Drafter,
    Task,
    flagged,
    has_untouched_triggers,
    is_fallback,
    is_untouched,
    is_untouched_rule,
    marked,
    renamed,
    sealed,
)
from bjc_compiler.spec import Section, Sentence, Spec, fold
from bjc_compiler.spec.normative import explains
from bjc_compiler.spec.quotes import code_spans
from bjc_grammar import ir

CHANGED_MEANING = "the spec changed around this quote: see that the check still fits"


@dataclass
class Change:
    """What happens to one rule. Rules and checks that stay keep their spans, which tie them to the old text."""

    status: Literal["new", "changed", "redrafted", "unchanged", "removed"]
    old: ir.Rule | None
    rule: ir.Rule | None
    section: Section | None = None
    pending: list[Sentence] = field(default_factory=list)
    """The sentences that need checks."""

    @property
    def name(self) -> str:
        return next(rule.name for rule in (self.rule, self.old) if rule)


def find_changes(
    spec: Spec, old: ir.Judge, *, retry: bool, redraft: Collection[str], skipped: Collection[str]
) -> list[Change]:
    """The changes, in the order of the new judge's rules. With `retry`, fallback questions are drafted again."""
    homes = match_sections(spec, old.rules)
    rules = [requoted(rule, homes.get(rule.name), spec, old.rules) for rule in old.rules]
    sections = match_sections(spec, rules)

    def under(names: Mapping[str, str]) -> list[Change]:
        changes = []
        for was, rule in zip(old.rules, rules, strict=True):
            if section := sections.get(rule.name):
                earlier = {
                    new.quote: each.quote for each, new in zip(was.checks, rule.checks, strict=True) if each != new
                }
                name = names.get(rule.name, rule.name)
                changes.append(_revise(rule, spec, section, name, earlier, retry=retry, redraft=rule.name in redraft))
            elif rule.source is None or (spec.holds(rule.source) and not is_untouched_rule(rule)):
                changes.append(Change("unchanged", rule, rule))
            else:
                changes.append(Change("removed", rule, None))
        return _completed(changes, spec, old, skipped)

    # Which names are free is known only once it is known which rules go.
    return under(rule_names([change.old for change in under({}) if change.old and change.rule], sections))


def _completed(changes: list[Change], spec: Spec, old: ir.Judge, skipped: Collection[str]) -> list[Change]:
    """With the new sections' rules, each sentence waiting in one rule, and the rules that are left empty removed."""
    staying = [change.rule for change in changes if change.rule and not change.section]
    at = 0
    for section in spec.sections:
        if places := [place for place, change in enumerate(changes) if change.section is section]:
            at = places[-1] + 1
        elif section.normative and section.name not in skipped and not _is_written_by_hand(section, staying):
            rule = ir.Rule(name=section.name, checks=(), source=section.text)
            changes.insert(at, Change("new", None, rule, section, section.normative))
            at += 1
    _keep_sentences_covered(changes, list(old.find(ir.Check)))
    _move_edited_checks(changes)
    _draft_each_sentence_once(changes)
    for change in changes:
        if change.rule and not (change.rule.checks or change.pending):
            change.status, change.rule = "removed", None
    return changes


def _keep_sentences_covered(changes: Sequence[Change], old: Sequence[ir.Check]) -> None:
    """A sentence needs a check again if the one that it had, in whichever rule, is going."""
    for change in changes:
        if change.status == "changed" and change.section and change.rule:
            bare = _covered(change.section, old) - _covered(change.section, change.rule.checks)
            due = {*change.pending, *(sentence for sentence in bare if sentence.normative)}
            change.pending = [sentence for sentence in change.section.sentences if sentence in due]


def _move_edited_checks(changes: Sequence[Change]) -> None:
    """A person's check follows its sentence into another section, unless other triggers would govern it there."""
    left = [
        (change.old, check)
        for change in changes
        if change.old
        for check in change.old.checks
        if not (is_untouched(check) or is_fallback(check) or _stays(check, change))
    ]
    for change in changes:
        if not (change.rule and change.section):
            continue
        for old, check in left:
            quoted = change.section.quoted(check.quote)
            if old is not change.old and set(quoted) & set(change.pending) and _same_triggers(change.rule, old):
                moved = flagged(check, f'it moved here from "{old.name}"').model_copy(update={"span": ir.Span()})
                change.rule = change.rule.model_copy(update={"checks": (*change.rule.checks, moved)})
        moved_in = [check for check in change.rule.checks if not check.span.line]
        change.pending = [each for each in change.pending if each not in _covered(change.section, moved_in)]


def _stays(check: ir.Check, change: Change) -> bool:
    return change.rule is not None and any(each.quote == check.quote for each in change.rule.checks)


def _draft_each_sentence_once(changes: Sequence[Change]) -> None:
    """Rules share a section after a person splits one, or merges two sections. The one with its name drafts."""
    for change in sorted(changes, key=lambda each: bool(each.section and each.section.name == each.name)):
        for other in changes:
            if other is not change and other.rule and change.section and other.section is change.section:
                taken = {*other.pending, *_covered(change.section, other.rule.checks)}
                change.pending = [sentence for sentence in change.pending if sentence not in taken]


def _covered(section: Section, checks: Sequence[ir.Check]) -> set[Sentence]:
    return {sentence for check in checks for sentence in section.quoted(check.quote)}


def draft_changes(changes: Sequence[Change], lets: Sequence[ir.Let], drafter: Drafter) -> None:
    waiting = [
        (change, Task(change.section, change.pending, change.rule, lets))
        for change in changes
        if change.pending and change.section and change.rule
    ]
    for (change, task), rule in zip(waiting, drafter([task for _, task in waiting]), strict=True):
        rule = sealed(rule, task)
        # A check that comes out as it was is the old one, with its place and its comments.
        old = renamed(change.old, rule.name).checks if change.old and _same_triggers(rule, change.old) else ()
        earlier = {marked(check, digest=""): check for check in old}
        checks = [earlier.get(marked(check, digest=""), check) for check in dict.fromkeys(rule.checks)]
        change.rule = rule.model_copy(update={"checks": tuple(_in_spec_order(checks, task.section))})
        if change.status == "redrafted" and change.rule == change.old:
            change.status = "unchanged"


def _in_spec_order(checks: Sequence[ir.Check], section: Section) -> list[ir.Check]:
    """The old checks in their old order, and each new one before the first that quotes a later sentence."""
    text = fold(section.text)
    ordered = sorted(
        (check for check in checks if check.span.line), key=lambda check: (check.span.line, check.span.column)
    )
    for check in checks:
        if not check.span.line:
            later = (
                at for at, other in enumerate(ordered) if text.find(fold(other.quote)) > text.find(fold(check.quote))
            )
            ordered.insert(next(later, len(ordered)), check)
    return ordered


def _same_triggers(rule: ir.Rule, old: ir.Rule) -> bool:
    return (rule.when, rule.unless) == (old.when, old.unless)


def _is_written_by_hand(section: Section, rules: Sequence[ir.Rule]) -> bool:
    return any(section.holds(check.quote) for rule in rules for check in rule.checks)


def _revise(
    rule: ir.Rule, spec: Spec, section: Section, name: str, earlier: Mapping[str, str], *, retry: bool, redraft: bool
) -> Change:
    """`earlier` has the old wording of each quote that has followed its sentence through an edit."""
    before = fold(section.text if rule.source is None else rule.source)
    respelled = code_spans(rule.source or "") - code_spans(section.text)
    unfounded = [check for check in rule.checks if is_untouched(check) and not spec.holds(check.quote)]
    edited = before != fold(section.text) or bool(respelled or earlier or unfounded)
    outdated = {*earlier, *(check.quote for check in unfounded)}
    kept, released = [], []
    for check in renamed(rule, name).checks:
        was_there = (edited and fold(check.quote) in before) or check.quote == rule.name != name
        if (was_there or check.quote in outdated) and not still_says(section, check.quote, rule):
            continue
        if (redraft and is_untouched(check)) or (retry and is_fallback(check)):
            released += section.quoted(check.quote)
        else:
            kept.append(check)
    lost = [fold(check.quote) for check in renamed(rule, name).checks if check not in kept]
    # A new limit or name is drafted beside the person's check, which knows only the old one.
    covered = _covered(section, [each for each in kept if _is_current(each, rule, earlier)])

    def is_due(text: str) -> bool:
        # An old sentence with no check is one that a person left out.
        return redraft or not kept or text not in before or any(text in quote for quote in lost)

    pending = [
        sentence
        for sentence in section.sentences
        if sentence in released or (sentence.normative and sentence not in covered and is_due(fold(sentence.text)))
    ]
    if not edited and not pending and name == rule.name:
        return Change("unchanged", rule, rule, section)
    if respelled or (edited and _substance(rule.source) != _substance(section.text)):
        kept = [
            check if is_fallback(check) or check.quote in earlier else flagged(check, CHANGED_MEANING) for check in kept
        ]
    update: dict[str, object] = {"name": name, "checks": tuple(kept), "source": section.text if edited else rule.source}
    if not kept and has_untouched_triggers(rule):
        update |= {"when": None, "unless": None}
    return Change(
        "changed" if edited or name != rule.name else "redrafted",
        rule,
        rule.model_copy(update=update),
        section,
        pending,
    )


def _is_current(check: ir.Check, rule: ir.Rule, earlier: Mapping[str, str]) -> bool:
    if check.quote not in earlier:
        return True
    said = (each.text for section in sections_of(rule.source) for each in section.quoted(earlier[check.quote]))
    return same_particulars(" ".join(said), check.quote)


def _substance(text: str | None) -> list[str]:
    """A section's sentences, leaving out those that only give reasons or examples."""
    sentences = (sentence for section in sections_of(text) for sentence in section.sentences)
    return [fold(sentence.text) for sentence in sentences if not explains(sentence.label)]
