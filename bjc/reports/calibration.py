"""The report of a calibration in a terminal. Every text is a rich `Text`, so that none is read as markup."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from bjc.calibration.agreement import LABELS, Agreement, Calibration, Comparison
from bjc_base.masking import Masker
from bjc_base.statistics import Rate
from bjc_base.text import counted, one_line, printable
from bjc_runtime.judging.evidence import JudgedRun

_MOST_ERRORS = 10


def calibration_parts(calibration: Calibration, masker: Masker) -> Iterator[RenderableType]:
    yield _figures(calibration.agreements)
    yield Text("\nPrecision and recall are on violations. In brackets: 95% Wilson intervals.\n", "dim")
    yield _matrices(calibration.agreements)
    for title, listed in (("Disagreements", calibration.disagreements), ("Could not be judged", calibration.errors)):
        if listed:
            yield Text(f"\n{title}", "bold")
            yield Text("\n".join(_listing(listed, masker)))
    for held, title in ((False, "Checks that no label exercised"), (True, "Checks that no labelled trajectory broke")):
        if checks := [check for check in calibration.untested_checks if check.held == held]:
            yield Text(f"\n{title}", "bold")
            yield from (Text(one_line(f'{check.rule}: "{check.quote}"', 300)) for check in checks)
    yield Text()
    for gate in calibration.gates:
        if gate.met is False:
            yield Text(printable(f"{gate.title}: {gate.figure} is {gate.rate}, under {gate.minimum:g}"), "red")
        elif gate.met is None:
            fix = "clear the errors first" if calibration.errors else "label a trajectory that breaks it"
            yield Text(printable(f"{gate.title}: {gate.figure} cannot be measured (0/0); {fix}"), "yellow")
    yield Text(headline(calibration), "bold")


def headline(calibration: Calibration) -> str:
    totals, parts = calibration.totals, []
    for prefix, name in (("meta", "Rule verdicts"), ("file", "Whole trajectories")):
        if total := totals[f"{prefix}Total"]:
            errors = totals[f"{prefix}Errors"]
            apart = f", with {counted(errors, 'error')} apart" if errors else ""
            parts.append(f"{name}: {Rate(totals[f'{prefix}Agreed'], total - errors)} agree{apart}.")
    if partly := sum("partlyJudged" in judgment for _, judgment in calibration.runs):
        parts.append(f"Only partly judged: {counted(partly, 'pass', 'passes')}.")
    return " ".join(parts)


def _table(*columns: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("rule", overflow="fold")
    for column in columns:
        table.add_column(column, justify="right", no_wrap=True)
    return table


def _figures(agreements: Sequence[Agreement]) -> Table:
    repeated = any(figures.unanimous for figures in agreements)
    table = _table("agreement", "precision", "recall", "kappa", "errors", *["unanimous"] * repeated)
    for figures in agreements:
        cells = [_rate(rate) for rate in figures.rates.values()]
        cells += [Text(figures.figures["kappa"].replace("undefined", "-")), Text(f"{figures.errors.total():,}")]
        table.add_row(Text(printable(figures.title)), *cells, *[_rate(figures.unanimous or Rate(0, 0))] * repeated)
    return table


def _rate(rate: Rate) -> Text:
    return Text.assemble(
        (str(rate), "red" if rate.hits < rate.total else ""), (rate.span and f"\n[{rate.span}]", "dim")
    )


def _matrices(agreements: Sequence[Agreement]) -> Table:
    table = _table("label", "judged true", "false", "na", "error")
    for figures in agreements:
        title = printable(figures.title)
        for label in LABELS:
            counts = figures.matrix[label].items()
            cells = (
                Text(f"{n:,}", "dim" if not n else "green" if verdict == label else "red") for verdict, n in counts
            )
            table.add_row(Text(title), label, *cells)
            title = ""
    return table


def _listing(comparisons: Sequence[Comparison], masker: Masker) -> Iterator[str]:
    """Every disagreement, but only the first errors: they mostly have one cause."""
    shown = comparisons[:_MOST_ERRORS] if comparisons[0].verdict == "error" else comparisons
    previous = None
    for comparison in shown:
        trajectory, rule, label, verdict, _, _ = comparison
        yield ""
        yield one_line(f"{masker.text(trajectory.id)}, {rule or 'as a whole'}: labelled {label}, judged {verdict}", 400)
        if rule is not None or trajectory is not previous:  # Otherwise the evidence is just above.
            yield from _evidence(comparison, masker)
        previous = trajectory
    if len(shown) < len(comparisons):
        yield f"\nShowing {len(shown)} of {len(comparisons):,}. For the rest, use --html FILE or --json."


def _evidence(comparison: Comparison, masker: Masker) -> Iterator[str]:
    trajectory, rule, _, verdict, clauses, _ = comparison
    if trajectory.source:
        yield f"  in {one_line(masker.text(trajectory.source), 400)}"
    if not clauses:
        yield "  no rule applied" if rule is None else "  the rule's trigger never occurred"
    run = JudgedRun(trajectory, comparison.judgment, masker)
    for clause in clauses:
        if clause["verdict"] == verdict or clause.get("skipped"):
            breach = run.breach(clause)
            yield f'  "{breach.quote}": {clause["verdict"]}' + (f": {breach.reasoning}" if breach.reasoning else "")
            for shown in breach.exhibits:
                yield f"    {shown.id}  {shown.name}  ← {shown.role}  {one_line(shown.text, 60)}"
            if breach.left_out:
                yield f"    and {counted(breach.left_out, 'more event')}"
