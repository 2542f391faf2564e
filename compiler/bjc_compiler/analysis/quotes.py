"""Compares a judge's quotes with its spec, in both directions."""

import re
from collections.abc import Iterator

from bjc_base.text import one_line
from bjc_compiler.analysis.findings import Finding, Lint
from bjc_compiler.spec import Spec, fold
from bjc_grammar import ir


def stray_quotes(judge: ir.Judge, spec: Spec) -> Iterator[Finding]:
    folded = fold(spec.text)
    stray = [check for rule in judge.rules for check in rule.checks if fold(check.quote) not in folded]
    sentences = [(sentence, _words(sentence.text)) for sentence in spec.sentences] if stray else []
    for check in stray:
        words = _words(check.quote)
        hint = "copy the words from the spec, or remove the check if the spec no longer asks for it"
        closest = max(sentences, key=lambda pair: (len(pair[1] & words), -len(pair[1])), default=None)
        if closest and 2 * len(closest[1] & words) > len(words):
            hint = f'the closest is on line {spec.position(closest[0].start)[0]}: "{one_line(closest[0].text, 300)}"'
        yield Finding(Lint.QUOTE_NOT_IN_SPEC, check.span, f"this quote is not in {spec.path.name}", hint)


def uncovered_sentences(judge: ir.Judge, spec: Spec) -> Iterator[Finding]:
    quotes = ((rule.name, check.quote) for rule in judge.rules for check in rule.checks)
    settled = {fold(each.quote) for each in judge.dispositions if each.kind != "required"}
    covered = {sentence for rule, quote in quotes for sentence in spec.quoted(rule, quote)}
    for sentence in spec.sentences:
        if sentence.normative and sentence not in covered and fold(sentence.text) not in settled:
            message = f'no check covers "{one_line(sentence.text, 80)}"'
            hint = "add a check that quotes it; `ask` will do where no pattern can"
            yield Finding(Lint.UNCOVERED_SENTENCE, ir.Span(*spec.position(sentence.start)), message, hint)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
