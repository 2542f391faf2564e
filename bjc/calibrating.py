"""What `bjc calibrate` does."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from bjc.judging import spec_of
from bjc_compiler.load import load_judge, locate_judge
from bjc_runtime.calibration.agreement import Calibration
from bjc_runtime.calibration.labels import read_labels, write_template
from bjc_runtime.calibration.run import run_calibration
from bjc_runtime.calibration.terminal import calibration_parts, headline
from bjc_runtime.errors import BjcError, Diagnostic, Exit
from bjc_runtime.events import Trajectory
from bjc_runtime.files import Pipe, refuse_overwriting, replacing
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.outputs import Saved
from bjc_runtime.judging.saved import JudgeIdentity
from bjc_runtime.judging.summary import Summary, note_text
from bjc_runtime.model_options import ModelOptions
from bjc_runtime.reports.terminal import rendered
from bjc_runtime.text import counted, printable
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
    known = [label for file in files for label in read_labels(Path(file))]
    engine = Engine(load_judge(Path(judge)), ModelOptions(**options))
    return run_calibration(engine, read_traces(*traces), known, runs, minimums or {})


def start_labels(judge: Path, trajectories: Iterable[Trajectory], template: Path) -> None:
    rules = [rule["name"] for rule in load_judge(judge).rules]
    ids = [trajectory.id for trajectory in trajectories]
    if not ids:
        raise BjcError(Diagnostic("there is no trajectory to label", hint="`bjc events` shows what bjc reads in a log"))
    if len(set(ids)) < len(ids):
        twice = next(name for name, count in Counter(ids).items() if count > 1)
        hint = "label these logs one at a time, or give each run its own id"
        raise BjcError(Diagnostic(f"several trajectories go by the id `{twice}`", hint=hint))
    write_template(template, ((name, rule) for name in ids for rule in rules))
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
    refuse_overwriting(
        [path for path in (outputs.out, outputs.html) if path], [locate_judge(judge), *labels, *map(Path, traces)]
    )
    engine = Engine(load_judge(judge), models)
    known = [label for file in labels for label in read_labels(file)]
    trajectories = read_traces(*traces, format=reading.format, complete=reading.complete)
    calibration = run_calibration(engine, trajectories, known, runs, minimums)
    stdout, stderr = Pipe(sys.stdout), Pipe(sys.stderr)
    if models.dry_run:
        stdout.print(engine.model.usage if engine.model else "dry run: this run needs no model call")
        return Exit.PASS
    if outputs.json:
        stdout.write(msgspec.json.encode(calibration.to_dict()) + b"\n")
        stderr.print(headline(calibration))
    else:
        stdout.print(rendered(calibration_parts(calibration, engine.masker)).rstrip())
    faults = [Diagnostic(miss.message, hint=miss.hint) for miss in calibration.near_misses]
    for fault in faults:
        stderr.print(fault)
    if calibration.unlabelled:
        stderr.print(f"note: left out {counted(calibration.unlabelled, 'trajectory', 'trajectories')} with no label")
    if engine.model and engine.model.usage:
        stderr.print(engine.model.usage)
    if outputs.out:
        _save(calibration, engine, spec_of(judge), faults, outputs.out)
    if outputs.html or outputs.show:
        _publish(calibration, engine, spec_of(judge), faults, outputs)
    return calibration.exit_code


def _save(calibration: Calibration, engine: Engine, spec: str | None, faults: list[Diagnostic], path: Path) -> None:
    with replacing(path) as stream:
        saved = Saved(stream, JudgeIdentity.of(engine.compiled, engine.masker.value(spec)))
        for trajectory, judgment in calibration.runs:
            saved.write(saved.encode(trajectory, judgment, engine.masker))
        saved.finish(Summary(engine.compiled.behavior, engine.compiled.rules), faults)


def _publish(
    calibration: Calibration, engine: Engine, spec: str | None, faults: list[Diagnostic], outputs: Outputs
) -> None:
    from bjc.reporting import publish
    from bjc_runtime.reports.html.report import HtmlReport

    page = HtmlReport(engine.compiled.behavior, engine.compiled.rules, engine.masker)
    for trajectory, judgment in calibration.runs:
        page.add(trajectory, judgment)
    notes = list(map(note_text, faults))
    publish(page, outputs.html, show=outputs.show, spec=spec, notes=notes, agreements=calibration.agreements)
