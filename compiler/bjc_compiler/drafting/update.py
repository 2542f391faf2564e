"""Works out what a spec needs of its judge, and drafts that alone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from bjc_compiler.drafting.task import (
    Drafter,
    Task,
    flagged,
    has_untouched_name,
    has_untouched_triggers,
    is_fallback,
    is_untouched,
    marked,
    sealed,
)
from bjc_compiler.spec import Section, Sentence, Spec, fold, parse_spec
from bjc_compiler.spec.normative import explains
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
    sections = _match(spec, old.rules)
    names = {rule.name for rule in old.rules}
    changes = []
    for rule in old.rules:
        if section := sections.get(rule.name):
            renamed = has_untouched_name(rule) and section.name not in names
            name = section.name if renamed else rule.name
            names.add(name)
            changes.append(_revise(rule, section, name, retry=retry, redraft=rule.name in redraft))
        elif rule.source is None or (spec.holds(rule.source) and not _is_ours(rule)):
            changes.append(Change("unchanged", rule, rule))
        else:
            changes.append(Change("removed", rule, None))
    staying = [change.rule for change in changes if change.rule and not change.section]
    at = 0
    for section in spec.sections:
        if places := [place for place, change in enumerate(changes) if change.section is section]:
            at = places[-1] + 1
        elif section.normative and section.name not in skipped and not _is_written_by_hand(section, staying):
            rule = ir.Rule(name=section.name, checks=(), source=section.text)
            changes.insert(at, Change("new", None, rule, section, section.normative))
            at += 1
    return changes


def draft_changes(changes: Sequence[Change], lets: Sequence[ir.Let], drafter: Drafter) -> None:
    waiting = [
        (change, Task(change.section, change.pending, change.rule, lets))
        for change in changes
        if change.pending and change.section and change.rule
    ]
    for (change, task), rule in zip(waiting, drafter([task for _, task in waiting]), strict=True):
        rule = sealed(rule, task)
        # A check that comes out as it was is the old one, with its place and its comments.
        old = change.old.checks if change.old and _same_triggers(rule, change.old) else ()
        earlier = {marked(check, digest=""): check for check in old}
        checks = [earlier.get(marked(check, digest=""), check) for check in dict.fromkeys(rule.checks)]
        change.rule = rule.model_copy(update={"checks": tuple(_in_spec_order(checks, task.section))})
        if change.status == "redrafted" and change.rule == change.old:
            change.status = "unchanged"
    for change in changes:
        if change.rule and not change.rule.checks:
            change.status, change.rule = "removed", None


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


def _match(spec: Spec, rules: Sequence[ir.Rule]) -> dict[str, Section]:
    """Each rule's section: by its name, then its source, then most of its quotes. Either may have been renamed."""
    by_name = {section.name: section for section in spec.sections}
    matched = {rule.name: by_name[rule.name] for rule in rules if rule.name in by_name}
    sources = {fold(section.text): section for section in spec.sections}
    for exactly in (True, False):
        for rule in rules:
            if rule.source is None or rule.name in matched:
                continue
            if exactly:
                likely = [sources[fold(rule.source)]] if fold(rule.source) in sources else []
            else:
                likely = [
                    each
                    for each in spec.sections
                    if 2 * sum(each.holds(check.quote) for check in rule.checks) >= len(rule.checks)
                ]
            free = [section for section in likely if section not in matched.values()]
            # A rule that a person split off shares its section with others.
            if found := free or ([] if _is_ours(rule) else likely):
                matched[rule.name] = found[0]
    return matched


def _is_ours(rule: ir.Rule) -> bool:
    return has_untouched_name(rule) and all(map(is_untouched, rule.checks))


def _is_written_by_hand(section: Section, rules: Sequence[ir.Rule]) -> bool:
    return any(section.holds(check.quote) for rule in rules for check in rule.checks)


def _revise(rule: ir.Rule, section: Section, name: str, *, retry: bool, redraft: bool) -> Change:
    before = fold(section.text if rule.source is None else rule.source)
    edited = before != fold(section.text)
    kept, released = [], []
    for check in rule.checks:
        if edited and fold(check.quote) in before and not section.holds(check.quote):
            continue
        if (redraft and is_untouched(check)) or (retry and is_fallback(check)):
            released += section.quoted(check.quote)
        else:
            kept.append(check)
    lost = [fold(check.quote) for check in rule.checks if check not in kept]
    covered = {sentence for check in kept for sentence in section.quoted(check.quote)}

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
    if edited and _substance(rule.source or "") != _substance(section.text):
        kept = [check if is_fallback(check) else flagged(check, CHANGED_MEANING) for check in kept]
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


def _substance(text: str) -> list[str]:
    """A section's sentences, leaving out those that only give reasons or examples."""
    sentences = parse_spec(f"## Section\n{text}", Path()).sentences
    return [fold(sentence.text) for sentence in sentences if not explains(sentence.label)]
