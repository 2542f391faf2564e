"""The report of a judge run as Markdown, for a pull request or a job summary."""

from collections.abc import Iterator, Sequence

from bjc_base.markup import markdown_table, markdown_text
from bjc_base.text import counted
from bjc_runtime.judging.evidence import Finding
from bjc_runtime.judging.summary import VERDICT_NAMES, Summary
from bjc_runtime.results import Verdict


def render_markdown(summary: Summary, notes: Sequence[str]) -> str:
    rows = (
        [markdown_text(rule["name"]), *(f"{counts[verdict]:,}" for verdict in VERDICT_NAMES)]
        for rule, counts in zip(summary.rules, summary.rule_verdicts, strict=True)
    )
    blocks = [
        f"## {markdown_text(summary.behavior)}",
        summary.headline,
        *(f"> {markdown_text(note)}" for note in notes),
        markdown_table(["Rule", *VERDICT_NAMES.values()], rows),
        *_findings(summary, "false", "Violations"),
        *_findings(summary, "error", "Could not be judged"),
    ]
    return "\n\n".join(blocks) + "\n"


def _findings(summary: Summary, verdict: Verdict, title: str) -> Iterator[str]:
    findings, total = summary.first_findings(verdict), summary.total(verdict)
    if findings:
        yield f"### {title}"
    for finding in findings:
        yield from _finding(finding)
    if total > len(findings):
        yield f"Showing {len(findings)} of {total:,}."


def _finding(finding: Finding) -> Iterator[str]:
    yield f"#### {markdown_text(finding.rule)}: {markdown_text(finding.trajectory)}"
    for breach in finding.breaches:
        if breach.quote:
            yield f"> {markdown_text(breach.quote)}"
        yield ("Model: " if breach.by_model else "") + markdown_text(breach.reasoning)
        if breach.exhibits:
            rows = (map(markdown_text, exhibit) for exhibit in breach.exhibits)
            yield markdown_table(["Event", "Action", "Role", "Content"], rows)
        if breach.left_out:
            yield f"And {counted(breach.left_out, 'more event')}."
