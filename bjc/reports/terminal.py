"""The report of a judge run in a terminal. Every text is a rich `Text`, so that none is read as markup."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TextIO

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bjc.reports.summary import Summary
from bjc.reports.tables import group_tables, groups_left_out, passes, rows_of
from bjc.reports.tally import Counts, runs_in
from bjc_base.text import counted, printable
from bjc_runtime.judging.evidence import VERDICT_NAMES, Breach, RuleEvidence
from bjc_runtime.results import Verdict

STYLES = {"true": "green", "false": "red", "na": "dim", "error": "yellow", "partly": "yellow"}
MARKS = {"false": "✗", "error": "!", "partly": "◐", "true": "✓", "na": "–"}  # Worst first.
PIPED_WIDTH = 120
BAR_WIDTH = 12


def render_terminal(summary: Summary) -> str:
    console = Console()
    is_wide = console.width >= PIPED_WIDTH
    has_colour = console.color_system is not None
    table = _table(summary, bars=is_wide and has_colour, brief=console.is_terminal and not is_wide)
    findings = (*_findings(summary, "false", "Violations"), *_findings(summary, "error", "Could not be judged"))
    headline = Text(f"\n{summary.headline}", f"bold {STYLES[_worst(summary.tally.runs)]}")
    return rendered([table, *findings, *group_parts(summary), headline])


def rendered(parts: Iterable[RenderableType], stream: TextIO | None = None) -> str:
    """With colour, and at the terminal's width, if the stream is one. By default it is standard output."""
    console = Console(highlight=False, file=stream)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def group_parts(summary: Summary) -> Iterator[RenderableType]:
    if summary.groups is None:
        return
    for (title, *names), *rows in group_tables(summary.rules, summary.groups, summary.masker):
        table = empty_table()
        table.add_column(Text(title), overflow="fold")
        for name in names:
            table.add_column(Text(name), justify="right", overflow="fold")
        for row in rows:
            table.add_row(*map(Text, row))
        yield from (Text(), table)
    if left_out := groups_left_out(summary.groups):
        yield Text(left_out, "dim")


def empty_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def _table(summary: Summary, *, bars: bool, brief: bool) -> Table:
    """`brief` shortens "3 of 17 refund calls" to "3 of 17 calls", for a narrow terminal."""
    rows = [row for row in rows_of(summary.rules, summary.tally, summary.masker) if row.is_worth_a_line]
    has_cases = any(row.cases for row in rows)
    table = empty_table()
    table.add_column(width=1, min_width=1, no_wrap=True)
    table.add_column(Text(printable(summary.behavior)), overflow="fold")
    for heading in VERDICT_NAMES.values():
        table.add_column(heading, justify="right", no_wrap=True)
    if has_cases:
        table.add_column("broken cases", overflow="fold")
    for row in rows:
        counts, worst = row.counts, _worst(row.counts)
        mark, name = Text(MARKS[worst], STYLES[worst]), Text(row.name)
        if row.caveat:
            name.append(f" ({row.caveat})", "yellow")
        cells: list[RenderableType] = [mark, name]
        if row.is_check:
            nested = Table.grid(padding=(0, 1))
            nested.add_row(mark, name)
            cells = [Text(), nested]
        cells += [_count(counts, verdict) for verdict in VERDICT_NAMES]
        if has_cases:
            cases = re.sub(r" \S+ calls$", " calls", row.cases) if brief else row.cases
            cells.append(Text(cases, "" if counts["broken"] else "dim"))
        if bars:
            cells.append(_bar(counts))
        table.add_row(*cells)
    return table


def _count(counts: Counts, verdict: Verdict) -> Text:
    if verdict == "true" and counts["partly"]:
        return Text(passes(counts), STYLES["partly"])
    return Text(f"{counts[verdict]:,}", STYLES[verdict] if counts[verdict] else "dim")


def _worst(counts: Counts) -> str:
    return next(name for name in MARKS if counts[name])


def _bar(counts: Counts) -> Text:
    """Any verdict that occurs gets a cell, however rare it is."""
    shares = {**counts, "true": counts["true"] - counts["partly"]}
    widths = {name: max(1, BAR_WIDTH * shares[name] // runs_in(counts)) for name in STYLES if shares[name]}
    widths[max(widths, key=widths.__getitem__)] += BAR_WIDTH - sum(widths.values())
    return Text.assemble(*(("━" * width, STYLES[name]) for name, width in widths.items()), no_wrap=True)


def _findings(summary: Summary, verdict: Verdict, title: str) -> Iterator[RenderableType]:
    findings, total = summary.first_findings(verdict), summary.found[verdict]
    if findings:
        yield Text(f"\n{title}", "bold")
    for rule, of_rule in groupby(findings, key=lambda finding: finding.rule):
        yield Text(f"\n{MARKS[verdict]} {rule}", f"bold {STYLES[verdict]}")
        last_quote = None
        for breach, alike in groupby(of_rule, key=lambda finding: finding.breaches[0]):
            if breach.quote and breach.quote != last_quote:
                yield _indented(2, Text(("\n" if last_quote else "") + f'"{breach.quote}"', "italic"))
            last_quote = breach.quote
            yield from _breach(breach, alike)
    if total > len(findings):
        advice = "For the rest, use --check WORDS, --html FILE or --json."
        yield Text(f"\nShowing {len(findings)} of {total:,}. {advice}", "dim")


def _breach(breach: Breach, findings: Iterable[RuleEvidence]) -> Iterator[RenderableType]:
    """Runs that have the very same evidence share one entry."""
    yield Text()
    for finding in findings:
        yield _indented(4, Text.assemble((finding.trajectory, "bold"), "  ", (finding.source, "dim")))
    yield _indented(6, Text.assemble(("model: " if breach.by_model else "", "dim"), breach.reasoning))
    id_width = max((len(shown.id) for shown in breach.exhibits), default=0)
    for shown in breach.exhibits:
        mark = ("✗ ", "red") if shown.is_violation else "  "
        event_id = (shown.id.ljust(id_width), "cyan")
        yield _indented(6, Text.assemble(mark, event_id, f"  {shown.name}: ", (shown.role, "dim")))
        if shown.text:
            yield _indented(10 + min(id_width, 12), Text(shown.text, "dim", no_wrap=True, overflow="ellipsis"))
    if breach.left_out:
        yield _indented(8, Text(f"and {counted(breach.left_out, 'more event')}", "dim"))


def _indented(columns: int, text: Text) -> Padding:
    return Padding(text, (0, 0, 0, columns))
