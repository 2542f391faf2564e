"""What `bjc calibrate` does: joins the compiler's loader and the HTML report to a calibration."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bjc.calibration.agreement import Calibration
from bjc.calibration.run import run_calibration
from bjc.calibration.template import write_template
from bjc.commands.calibration_outputs import print_calibration, save_calibration
from bjc.commands.judging import protect_inputs, spec_of
from bjc_base.errors import Exit
from bjc_base.output_kinds import refuse_other_kinds
from bjc_base.text import counted, printable
from bjc_compiler.load import load_judge
from bjc_models.options import ModelOptions
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.usage import print_usage
from bjc_runtime.traces import read_traces
from bjc_runtime.traces.log import ReadOptions


def calibrate(
    judge: Path | str,
    *traces: object,
    labels: Sequence[Path | str] | Path | str = (),
    runs: int = 1,
    minimums: Mapping[str, float] | None = None,
    **options: Any,
) -> Calibration:
    """Compares a judge with the labels in the traces and in `labels` files.

    `minimums` is like `{"recall": 0.9}`. `options` are the fields of `ModelOptions`, as for `load`.
    """
    files = [labels] if isinstance(labels, Path | str) else labels
    engine = Engine(load_judge(Path(judge)), ModelOptions(**options))
    return run_calibration(engine, read_traces(*traces), map(Path, files), runs, minimums or {})


def start_labels(judge: Path, trajectories: Iterable[Trajectory], template: Path) -> None:
    rules = [rule["name"] for rule in load_judge(judge).rules]
    ids = [trajectory.id for trajectory in trajectories]
    write_template(template, ids, rules)
    next_step = f"Fill in true, false or na where you know, then pass --labels {template}"
    print(printable(f"Wrote {counted(len(ids) * len(rules), 'row')} to {template}. {next_step}"), file=sys.stderr)


class Outputs(NamedTuple):
    json: bool
    out: Path | None
    html: Path | None
    show: bool


def calibrate_logs(
    judge: Path,
    traces: Sequence[str],
    reading: ReadOptions,
    labels: Sequence[Path],
    runs: int,
    minimums: Mapping[str, float],
    models: ModelOptions,
    outputs: Outputs,
) -> Exit:
    protect_inputs((outputs.out, outputs.html), judge, traces, *labels)
    refuse_other_kinds(result=outputs.out, html=outputs.html)
    engine = Engine(load_judge(judge), models)
    trajectories = read_traces(*traces, format=reading.format, complete=reading.complete)
    calibration = run_calibration(engine, trajectories, labels, runs, minimums)
    if models.dry_run:
        print_usage(engine)
        return Exit.PASS
    print_calibration(calibration, engine.masker, as_json=outputs.json)
    print_usage(engine)
    if outputs.out:
        save_calibration(calibration, engine, spec_of(judge), outputs.out)
    if outputs.html or outputs.show:
        _publish(calibration, engine, spec_of(judge), outputs)
    return calibration.exit_code


def _publish(calibration: Calibration, engine: Engine, spec: str | None, outputs: Outputs) -> None:
    from bjc.commands.reporting import publish
    from bjc.reports.html.report import HtmlReport

    page = HtmlReport(engine.compiled.behavior, engine.compiled.rules, engine.masker)
    for trajectory, judgment in calibration.runs:
        page.add(trajectory, judgment)
    notes = [miss.message for miss in calibration.near_misses]
    publish(page, outputs.html, show=outputs.show, spec=spec, notes=notes, agreements=calibration.agreements)
