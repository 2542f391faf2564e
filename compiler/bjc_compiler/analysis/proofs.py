"""What can be proved of a judge, with no samples and without running it."""

from collections.abc import Iterator

from bjc_base.errors import Diagnostic
from bjc_compiler.analysis.conflicts import conflicting_checks
from bjc_compiler.analysis.findings import FAULT, Finding, placed
from bjc_compiler.analysis.patterns import NeverAResult
from bjc_compiler.analysis.vacuous import vacuous_checks
from bjc_grammar import ir
from bjc_grammar.resolve import inline_lets


def proven_faults(judge: ir.Judge, file: str = "", text: str = "") -> list[Diagnostic]:
    """Faults that hold whatever the logs, such as a check that can never pass. `judge` is as parsed from `text`."""
    return placed((finding for finding in proofs(inline_lets(judge)) if finding.code.severity == FAULT), file, text)


def proofs(judge: ir.Judge) -> list[Finding]:
    """Lets must be inlined."""
    return [*vacuous_checks(judge), *conflicting_checks(judge)]


def proofs_for_usual_logs(judge: ir.Judge, proved: list[Finding]) -> Iterator[Finding]:
    """What else holds if every result is named `*_result`. Otherwise `get_*` need not match `get_user`."""

    def as_usual(matcher: ir.Matcher) -> ir.Matcher:
        is_plain = not (matcher.wildcard or matcher.actor == "tool" or matcher.name.endswith("_result"))
        return NeverAResult(**dict(matcher)) if is_plain else matcher

    if any(matcher.wildcard for matcher in judge.find(ir.Matcher)):
        known = {(finding.code, finding.span.start) for finding in proved}
        for finding in proofs(judge.rewrite(ir.Matcher, as_usual)):
            if (finding.code, finding.span.start) not in known:
                yield finding._replace(message=f"in logs whose results end in `_result`, {finding.message}")
