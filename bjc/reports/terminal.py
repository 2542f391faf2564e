"""The report of a judge run in a terminal. Every text is a rich `Text`, so that none is read as markup."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bjc_base.text import counted, printable
from bjc_runtime.judging.evidence import Breach, Finding
from bjc_runtime.judging.summary import VERDICT_NAMES, Summary
from bjc_runtime.results import Verdict

STYLES: dict[Verdict, str] = {"true": "green", "false": "red", "na": "dim", "error": "yellow"}
MARKS: dict[Verdict, str] = {"false": "✗", "error": "!", "true": "✓", "na": "–"}  # Worst first.
PIPED_WIDTH = 120
BAR_WIDTH = 20


def render_terminal(summary: Summary) -> str:
    console = Console()
    table = _table(summary, bars=console.color_system is not None and console.width >= 100)
    findings = (*_findings(summary, "false", "Violations"), *_findings(summary, "error", "Could not be judged"))
    return rendered([table, *findings, Text(f"\n{summary.headline}", f"bold {STYLES[_worst(summary.verdicts)]}")])


def rendered(parts: Iterable[RenderableType]) -> str:
    """With colour, and at the terminal's width, if standard output is one."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _table(summary: Summary, *, bars: bool) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(width=1)
    table.add_column(Text(printable(summary.behavior)), overflow="fold")
    for name in VERDICT_NAMES.values():
        table.add_column(name, justify="right", no_wrap=True)
    for rule, counts in zip(summary.rules, map(Counter, summary.rule_verdicts), strict=True):
        worst = _worst(counts)
        cells = [Text(f"{counts[name]:,}", STYLES[name] if counts[name] else "dim") for name in VERDICT_NAMES]
        if bars:
            cells.append(_bar(counts))
        table.add_row(Text(MARKS[worst], STYLES[worst]), Text(printable(rule["name"])), *cells)
    return table


def _worst(counts: Counter[Verdict]) -> Verdict:
    return next(verdict for verdict in MARKS if counts[verdict])


def _bar(counts: Counter[Verdict]) -> Text:
    """Any verdict that occurs gets a cell, however rare it is."""
    widths = {name: max(1, BAR_WIDTH * counts[name] // counts.total()) for name in VERDICT_NAMES if counts[name]}
    widths[counts.most_common(1)[0][0]] += BAR_WIDTH - sum(widths.values())
    return Text.assemble(*(("━" * width, STYLES[name]) for name, width in widths.items()), no_wrap=True)


def _findings(summary: Summary, verdict: Verdict, title: str) -> Iterator[RenderableType]:
    findings, total = summary.first_findings(verdict), summary.total(verdict)
    if findings:
        yield Text(f"\n{title}", "bold")
    for rule, of_rule in groupby(findings, key=lambda finding: finding.rule):
        yield Text(f"\n{MARKS[verdict]} {rule}", f"bold {STYLES[verdict]}")
        cases = [(breach, finding) for finding in of_rule for breach in finding.breaches]
        for place, quote in enumerate(dict.fromkeys(breach.quote for breach, _ in cases)):
            if quote:
                yield _indented(2, Text("\n" * bool(place) + f'"{quote}"', "italic"))
            for breach, alike in groupby((case for case in cases if case[0].quote == quote), key=lambda case: case[0]):
                yield from _case(breach, (finding for _, finding in alike))
    if total > len(findings):
        yield Text(f"\nShowing {len(findings)} of {total:,}. For the rest, use --html FILE or --json.", "dim")


def _case(breach: Breach, findings: Iterable[Finding]) -> Iterator[RenderableType]:
    yield Text()
    for finding in findings:
        yield _indented(4, Text.assemble((finding.trajectory, "bold"), "  ", (finding.source, "dim")))
    yield _indented(6, Text.assemble(("model: " if breach.by_model else "", "dim"), breach.reasoning))
    id_width = max((len(shown.id) for shown in breach.exhibits), default=0)
    for shown in breach.exhibits:
        yield _indented(8, Text.assemble((shown.id.ljust(id_width), "cyan"), f"  {shown.name}: ", (shown.role, "dim")))
        if shown.text:
            yield _indented(10 + min(id_width, 12), Text(shown.text, "dim", no_wrap=True, overflow="ellipsis"))
    if breach.left_out:
        yield _indented(8, Text(f"and {counted(breach.left_out, 'more event')}", "dim"))


def _indented(columns: int, text: Text) -> Padding:
    return Padding(text, (0, 0, 0, columns))
