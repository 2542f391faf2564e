"""The report of a judge run as Markdown, for a pull request or a job summary."""

from collections.abc import Iterator, Sequence

from bjc.reports.summary import Summary
from bjc.reports.tables import Row, group_tables, groups_left_out, passes, rows_of
from bjc_base.markup import markdown_table, markdown_text
from bjc_base.text import counted
from bjc_runtime.judging.evidence import VERDICT_NAMES, Exhibit, RuleEvidence
from bjc_runtime.results import Verdict


def render_markdown(summary: Summary, notes: Sequence[str]) -> str:
    rows = (_cells(row) for row in rows_of(summary.rules, summary.tally, summary.masker) if row.is_worth_a_line)
    blocks = [
        f"## {markdown_text(summary.behavior)}",
        summary.headline,
        *(f"> {markdown_text(note)}" for note in notes),
        markdown_table(["Rule", *VERDICT_NAMES.values(), "broken cases"], rows),
        *_groups(summary),
        *_findings(summary, "false", "Violations"),
        *_findings(summary, "error", "Could not be judged"),
    ]
    return "\n\n".join(blocks) + "\n"


def _cells(row: Row) -> list[str]:
    name = ("↳ " if row.is_check else "") + row.name + (f" ({row.caveat})" if row.caveat else "")
    others = (f"{row.counts[verdict]:,}" for verdict in ("false", "na", "error"))
    return [markdown_text(name), passes(row.counts), *others, markdown_text(row.cases)]


def _groups(summary: Summary) -> Iterator[str]:
    if summary.groups is None:
        return
    for header, *rows in group_tables(summary.rules, summary.groups, summary.masker):
        yield markdown_table([markdown_text(name) for name in header], (map(markdown_text, row) for row in rows))
    if left_out := groups_left_out(summary.groups):
        yield left_out


def _findings(summary: Summary, verdict: Verdict, title: str) -> Iterator[str]:
    findings, total = summary.first_findings(verdict), summary.found[verdict]
    if findings:
        yield f"### {title}"
    for finding in findings:
        yield from _finding(finding)
    if total > len(findings):
        yield f"Showing {len(findings)} of {total:,}."


def _finding(finding: RuleEvidence) -> Iterator[str]:
    yield f"#### {markdown_text(finding.rule)}: {markdown_text(finding.trajectory)}"
    for breach in finding.breaches:
        if breach.quote:
            yield f"> {markdown_text(breach.quote)}"
        yield ("Model: " if breach.by_model else "") + markdown_text(breach.reasoning)
        if breach.exhibits:
            yield markdown_table(["Event", "Action", "Role", "Content"], map(_exhibit_cells, breach.exhibits))
        if breach.left_out:
            yield f"And {counted(breach.left_out, 'more event')}."


def _exhibit_cells(exhibit: Exhibit) -> Iterator[str]:
    role = f"✗ {exhibit.role}" if exhibit.is_violation else exhibit.role
    return map(markdown_text, (exhibit.id, exhibit.name, role, exhibit.text))
