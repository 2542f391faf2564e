"""The sentences that have no check, and why: the judge's `sentence` lines."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from bjc_compiler.drafting.task import fallback, sealed_alone
from bjc_compiler.spec import Section, Sentence, Spec, fold
from bjc_grammar import ir

Kind = Literal["fact", "context", "unlogged", "dropped", "required"]


class Unchecked(NamedTuple):
    section: str
    sentence: Sentence
    kind: str
    """A disposition's kind, or `uncovered`."""
    reason: str
    is_recorded: bool = False
    """It has a `sentence` line that says so."""


def by_quote(dispositions: Iterable[ir.Disposition]) -> dict[str, ir.Disposition]:
    """By the folded quote. Of two lines about one sentence, the one that a person wrote counts."""
    return {fold(each.quote): each for each in sorted(dispositions, key=lambda each: each.drafted is None)}


def covered(section: Section, checks: Iterable[ir.Check]) -> set[Sentence]:
    return {sentence for check in checks for sentence in section.quoted(check.quote)}


def checks_by_sentence(spec: Spec, judge: ir.Judge) -> dict[Sentence, list[ir.Check]]:
    quoting: dict[Sentence, list[ir.Check]] = {}
    for rule in judge.rules:
        for check in rule.checks:
            for sentence in spec.quoted(rule.name, check.quote):
                quoting.setdefault(sentence, []).append(check)
    return quoting


def unchecked(spec: Spec, judge: ir.Judge) -> Iterator[Unchecked]:
    quoting, dispositions = checks_by_sentence(spec, judge), by_quote(judge.dispositions)
    for section in spec.sections:
        for sentence in section.sentences:
            if sentence in quoting:
                continue
            line = dispositions.get(fold(sentence.text))
            if line and line.kind != "required":
                yield Unchecked(section.name, sentence, line.kind, line.reason, is_recorded=True)
            else:
                yield Unchecked(section.name, sentence, "uncovered" if line or sentence.normative else "context", "")


def overruled(judge: ir.Judge, spec: Spec, sentence: Sentence, kind: Kind, reason: str = "") -> ir.Judge:
    """The judge with a person's word on a sentence. A `required` one gets a question until it is drafted."""
    others = [each for each in judge.dispositions if fold(each.quote) != fold(sentence.text)]
    line = ir.Disposition(quote=sentence.text, kind=kind, reason=reason)
    rules = list(judge.rules)
    if kind == "required" and sentence not in checks_by_sentence(spec, judge):
        section = next(each for each in spec.sections if sentence in each.sentences)
        homes = (at for at, rule in enumerate(rules) if rule.name == section.name or rule.source == section.text)
        at = next(homes, len(rules))
        rule = rules[at] if at < len(rules) else ir.Rule(name=section.name, checks=(), source=section.text)
        rules[at : at + 1] = [rule.model_copy(update={"checks": (*rule.checks, sealed_alone(fallback(sentence)))})]
    return judge.model_copy(update={"rules": tuple(rules), "dispositions": (*others, line)})
