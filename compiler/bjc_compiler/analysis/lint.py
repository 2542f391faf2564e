"""Runs every lint pass. `bjc check` and `bjc compile` both come here."""

from typing import TYPE_CHECKING

from bjc_base.errors import Diagnostic
from bjc_compiler.analysis.findings import NOTE, in_order, placed
from bjc_compiler.analysis.mistakes import likely_mistakes
from bjc_compiler.analysis.proofs import proofs, proofs_for_usual_logs
from bjc_compiler.analysis.spec_findings import nonstandard_fields, stray_quotes, uncovered_sentences
from bjc_compiler.spec import Spec
from bjc_grammar import ir
from bjc_grammar.resolve import inline_lets

if TYPE_CHECKING:
    from bjc_compiler.analysis.trials import Trials
    from bjc_runtime.traces.vocabulary import Vocabulary


def lint(
    judge: ir.Judge,
    *,
    file: str = "",
    text: str = "",
    spec: Spec | None = None,
    vocabulary: "Vocabulary | None" = None,
    trials: "Trials | None" = None,
) -> list[Diagnostic]:
    """Faults (severity "error") and notes, the spec's first. `judge` is as parsed from `text`, with its lets."""
    inlined = inline_lets(judge)
    proved = proofs(inlined)
    results = [name for name, use in vocabulary.actions.items() if use.kinds["result"]] if vocabulary else []
    findings = [*proved, *likely_mistakes(judge, inlined, results)]
    of_spec = []
    if spec:
        findings += stray_quotes(judge, spec)
        of_spec = placed([*nonstandard_fields(spec), *uncovered_sentences(judge, spec)], str(spec.path), spec.text)
    if vocabulary and (vocabulary.actions or vocabulary.tools):
        from bjc_compiler.analysis.names import unseen_names

        findings += unseen_names(inlined, vocabulary)
    if trials:
        findings += trials.findings()
    usual = [note._replace(severity=NOTE) for note in placed(proofs_for_usual_logs(inlined, proved), file, text)]
    return of_spec + in_order(placed(findings, file, text) + usual)


def lint_spec(spec: Spec) -> list[Diagnostic]:
    """For a spec that has no judge yet."""
    return placed(nonstandard_fields(spec), str(spec.path), spec.text)
