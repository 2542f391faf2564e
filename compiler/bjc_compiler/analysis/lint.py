"""Runs every lint pass. `bjc check` and `bjc compile` both come here."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from bjc_base.errors import Diagnostic
from bjc_base.regex_safety import backtracking
from bjc_compiler.analysis.conflicts import conflicting_checks
from bjc_compiler.analysis.findings import NOTE, Code, Finding
from bjc_compiler.analysis.patterns import NeverAResult
from bjc_compiler.analysis.quotes import stray_quotes, uncovered_sentences
from bjc_compiler.analysis.standard import nonstandard_fields
from bjc_compiler.analysis.vacuous import vacuous_checks
from bjc_compiler.spec import Spec
from bjc_grammar import ir
from bjc_grammar.resolve import inline_lets

if TYPE_CHECKING:
    from bjc_runtime.traces.vocabulary import Vocabulary


def lint(
    judge: ir.Judge, *, file: str = "", text: str = "", spec: Spec | None = None, vocabulary: "Vocabulary | None" = None
) -> list[Diagnostic]:
    """Faults (severity "error") and notes, the spec's first. `judge` is as parsed from `text`, with its lets."""
    inlined = inline_lets(judge)
    proved = _proofs(inlined)
    findings = [*_unused_lets(judge), *_slow_regexes(judge), *proved]
    of_spec = []
    if spec:
        findings += stray_quotes(judge, spec)
        of_spec = _placed([*nonstandard_fields(spec), *uncovered_sentences(judge, spec)], str(spec.path), spec.text)
    if vocabulary and (vocabulary.actions or vocabulary.tools):
        from bjc_compiler.analysis.names import unseen_names

        findings += unseen_names(inlined, vocabulary)
    likely = [note._replace(severity=NOTE) for note in _placed(_likely(inlined, proved), file, text)]
    return of_spec + sorted(_placed(findings, file, text) + likely, key=lambda found: (found.line, found.column))


def lint_spec(spec: Spec) -> list[Diagnostic]:
    """For a spec that has no judge yet."""
    return _placed(nonstandard_fields(spec), str(spec.path), spec.text)


def _placed(findings: Iterable[Finding], file: str, text: str) -> list[Diagnostic]:
    lines = ["", *text.split("\n")]
    placed = (
        Diagnostic(
            message, file, span.line, span.column, "".join(lines[span.line :][:1]), hint, code.severity, code.label
        )
        for code, span, message, hint in findings
    )
    return sorted(dict.fromkeys(placed), key=lambda found: (found.line, found.column))


def _proofs(judge: ir.Judge) -> list[Finding]:
    return [*vacuous_checks(judge), *conflicting_checks(judge)]


def _likely(judge: ir.Judge, proved: list[Finding]) -> Iterator[Finding]:
    """What holds in every log whose results are named `*_result`. Otherwise `get_*` need not match `get_user`."""

    def as_usual(matcher: ir.Matcher) -> ir.Matcher:
        plain = not (matcher.wildcard or matcher.actor == "tool" or matcher.name.endswith("_result"))
        return NeverAResult(**dict(matcher)) if plain else matcher

    if any(matcher.wildcard for matcher in judge.find(ir.Matcher)):
        known = {(finding.code, finding.span.start) for finding in proved}
        for finding in _proofs(judge.rewrite(ir.Matcher, as_usual)):
            if (finding.code, finding.span.start) not in known:
                yield finding._replace(message=f"in logs whose results end in `_result`, {finding.message}")


def _unused_lets(judge: ir.Judge) -> Iterator[Finding]:
    unused = {let.name: let for let in judge.lets}
    reached: list[ir.Node] = list(judge.rules)
    while reached and unused:
        names = [matcher.name for matcher in reached.pop().find(ir.Matcher) if not matcher.quoted]
        reached += [unused.pop(name) for name in names if name in unused]
    for let in unused.values():
        yield Finding(Code.UNUSED_LET, let.span, f"no rule uses `{let.name}`", "remove it, or use it in a check")


def _slow_regexes(judge: ir.Judge) -> Iterator[Finding]:
    for condition in judge.find(ir.Matches):
        if risk := backtracking(condition.regex, re.IGNORECASE if condition.ignore_case else 0):
            yield Finding(Code.SLOW_REGEX, condition.span, risk.message, risk.hint)
