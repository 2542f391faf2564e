"""The report of a calibration in a terminal. Every text is a rich `Text`, so that none is read as markup."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from bjc.calibration.agreement import Agreement, Calibration, Mismatch
from bjc.reports.terminal import empty_table, rendered
from bjc_base.statistics import Rate
from bjc_base.text import counted, one_line, printable

_MOST_ERRORS = 10


def render_calibration(calibration: Calibration) -> str:
    return rendered(_parts(calibration)).rstrip()


def _parts(calibration: Calibration) -> Iterator[RenderableType]:
    yield _figures(calibration.agreements)
    yield Text("\nPrecision and recall are on violations. In brackets: 95% Wilson intervals.\n", "dim")
    yield _matrices(calibration.agreements)
    for title, listed in (("Disagreements", calibration.disagreements), ("Could not be judged", calibration.errors)):
        if listed:
            yield Text(f"\n{title}", "bold")
            yield Text("\n".join(_listing(listed)))
    for held, title in ((False, "Checks that no label exercised"), (True, "Checks that no labelled trajectory broke")):
        if checks := [check for check in calibration.untested_checks if check.held == held]:
            yield Text(f"\n{title}", "bold")
            yield from (Text(one_line(f'{check.rule}: "{check.quote}"', 300)) for check in checks)
    yield Text()
    for gate in calibration.gates:
        if gate.met is False:
            yield Text(printable(f"{gate.title}: {gate.figure} is {gate.rate}, under {gate.minimum:g}"), "red")
        elif gate.met is None:
            fix = "clear the errors first" if gate.errors else "label a trajectory that breaks it"
            yield Text(printable(f"{gate.title}: {gate.figure} cannot be measured (0/0); {fix}"), "yellow")
    yield Text(headline(calibration), "bold")


def headline(calibration: Calibration) -> str:
    totals, parts = calibration.totals, []
    for prefix, name in (("meta", "Rule verdicts"), ("file", "Whole trajectories")):
        if total := totals[f"{prefix}Total"]:
            errors = totals[f"{prefix}Errors"]
            apart = f", with {counted(errors, 'error')} apart" if errors else ""
            parts.append(f"{name}: {Rate(totals[f'{prefix}Agreed'], total - errors)} agree{apart}.")
    if partly := sum("partlyJudged" in run.judgment for run in calibration.runs):
        parts.append(f"Only partly judged: {counted(partly, 'pass', 'passes')}.")
    return " ".join(parts)


def _table(*columns: str) -> Table:
    table = empty_table()
    table.add_column("rule", overflow="fold")
    for column in columns:
        table.add_column(column, justify="right", no_wrap=True)
    return table


def _figures(agreements: Sequence[Agreement]) -> Table:
    columns = ["agreement", "precision", "recall", "kappa", "errors"]
    if any(figures.unanimous for figures in agreements):
        columns.append("unanimous")
    table = _table(*columns)
    for figures in agreements:
        cells = {name: _rate(rate) for name, rate in figures.rates.items()}
        cells["kappa"] = Text("-" if figures.kappa is None else f"{figures.kappa:.2f}")
        cells["errors"] = Text(f"{figures.errors.total():,}")
        cells["unanimous"] = _rate(figures.unanimous or Rate(0, 0))
        table.add_row(Text(printable(figures.title)), *(cells[column] for column in columns))
    return table


def _rate(rate: Rate) -> Text:
    text = Text.assemble((str(rate), "red" if rate.hits < rate.total else ""))
    return text.append(f"\n[{rate.span}]", "dim") if rate.total else text


def _matrices(agreements: Sequence[Agreement]) -> Table:
    table = _table("label", "judged true", "false", "na", "error")
    for figures in agreements:
        title = printable(figures.title)
        for label, counts in figures.matrix.items():
            cells = []
            for verdict, count in counts.items():
                colour = "green" if verdict == label else "red"
                cells.append(Text(f"{count:,}", colour if count else "dim"))
            table.add_row(Text(title), label, *cells)
            title = ""  # Only a matrix's first row has it.
    return table


def _listing(mismatches: Sequence[Mismatch]) -> Iterator[str]:
    """Every disagreement, but only the first errors: they mostly have one cause."""
    shown = mismatches[:_MOST_ERRORS] if mismatches[0].verdict == "error" else mismatches
    previous = None
    for each in shown:
        subject = f"{each.run.masker.text(each.trajectory.id)}, {each.rule or 'as a whole'}"
        yield ""
        yield one_line(f"{subject}: labelled {each.label}, judged {each.verdict}", 400)
        if each.rule is not None or each.run is not previous:  # Otherwise the evidence is just above.
            yield from _evidence(each)
        previous = each.run
    if len(shown) < len(mismatches):
        yield f"\nShowing {len(shown)} of {len(mismatches):,}. For the rest, use --html FILE or --json."


def _evidence(mismatch: Mismatch) -> Iterator[str]:
    if source := mismatch.trajectory.source:
        yield f"  in {one_line(mismatch.run.masker.text(source), 400)}"
    if not mismatch.clauses:
        yield "  no rule applied" if mismatch.rule is None else "  the rule's trigger never occurred"
    for clause in mismatch.clauses:
        if clause["verdict"] == mismatch.verdict or clause.get("skipped"):
            breach = mismatch.run.breach(clause)
            yield f'  "{breach.quote}": {clause["verdict"]}' + (f": {breach.reasoning}" if breach.reasoning else "")
            for shown in breach.exhibits:
                yield f"    {shown.id}  {shown.name}  ← {shown.role}  {one_line(shown.text, 60)}"
            if breach.left_out:
                yield f"    and {counted(breach.left_out, 'more event')}"
