"""The sentences that have no check, and why: the judge's `sentence` lines."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from bjc_compiler.drafting.marks import fallback, with_digest
from bjc_compiler.spec import Section, Sentence, Spec, fold
from bjc_grammar import ir


class Unchecked(NamedTuple):
    section: str
    sentence: Sentence
    kind: str
    """A disposition's kind, or `uncovered`."""
    reason: str = ""
    is_recorded: bool = False
    """It has a `sentence` line that says so."""


def by_quote(dispositions: Iterable[ir.Disposition]) -> dict[str, ir.Disposition]:
    """By the folded quote. Of two lines about one sentence, the one that a person wrote counts."""
    return {fold(each.quote): each for each in sorted(dispositions, key=lambda each: each.drafted is None)}


def covered(section: Section, rules: Iterable[ir.Rule]) -> set[Sentence]:
    """The section's sentences that these rules quote."""
    sentences: set[Sentence] = set()
    for rule in rules:
        for check in rule.checks:
            sentences.update(section.quoted(check.quote))
    return sentences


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
            elif line or sentence.normative:
                yield Unchecked(section.name, sentence, "uncovered")
            else:
                yield Unchecked(section.name, sentence, "context")


def overruled(
    judge: ir.Judge, spec: Spec, sentence: Sentence, kind: Literal["context", "dropped", "required"]
) -> ir.Judge:
    """The judge with a person's word on a sentence. A `required` one gets a question until it is drafted."""
    lines = [each for each in judge.dispositions if fold(each.quote) != fold(sentence.text)]
    lines.append(ir.Disposition(quote=sentence.text, kind=kind))
    rules = {rule.name: rule for rule in judge.rules}
    if kind == "required" and sentence not in checks_by_sentence(spec, judge):
        section = next(each for each in spec.sections if sentence in each.sentences)
        own = (rule for rule in judge.rules if rule.name == section.name or rule.source == section.text)
        rule = next(own, ir.Rule(name=section.name, checks=(), source=section.text))
        rules[rule.name] = rule.model_copy(update={"checks": (*rule.checks, with_digest(fallback(sentence)))})
    return judge.model_copy(update={"rules": tuple(rules.values()), "dispositions": tuple(lines)})
