"""What `bjc calibrate` and the library's `bjc.calibrate` do."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from bjc.calibration.agreement import Calibration
from bjc.calibration.template import write_template
from bjc.commands.judge_files import identity_of, judge_and_spec
from bjc.commands.outputs import Outputs
from bjc.commands.reporting import publish
from bjc.reports.calibration import headline, render_calibration
from bjc.reports.html.report import HtmlReport
from bjc.reports.streams import Saved
from bjc.reports.summary import Summary, Wanted
from bjc_base.ci_commands import defused_json
from bjc_base.errors import BjcError, Exit
from bjc_base.files import Pipe, print_err, replacing
from bjc_base.masking import Masker
from bjc_base.text import counted
from bjc_compiler.load import load_judge, load_with_faults
from bjc_models.options import ModelOptions
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.labels.files import read_labels
from bjc_runtime.labels.labelling import labelled
from bjc_runtime.near_misses import NamesSeen, NearMiss
from bjc_runtime.results import Judgment
from bjc_runtime.saved import JudgeIdentity, masked_rules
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
    return _judge_labelled(engine, read_traces(*traces), map(Path, files), runs, minimums or {})


def start_labels(judge: Path, trajectories: Iterable[Trajectory], template: Path) -> None:
    rules = [rule["name"] for rule in load_judge(judge).rules]
    ids = [trajectory.id for trajectory in trajectories]
    write_template(template, ids, rules)
    next_step = f"Fill in true, false or na where you know, then pass --labels {template}"
    print_err(f"Wrote {counted(len(ids) * len(rules), 'row')} to {template}. {next_step}")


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
    outputs.protect(*judge_and_spec(judge), *map(Path, traces), *labels)
    loaded = load_with_faults(judge)
    engine = Engine(loaded.compiled, models)
    trajectories = read_traces(*traces, format=reading.format, complete=reading.complete)
    calibration = _judge_labelled(engine, trajectories, labels, runs, minimums)
    if models.dry_run:
        engine.print_usage()
        return Exit.PASS
    _print(calibration, as_json=outputs.json)
    engine.print_usage()
    if outputs.out:
        _save(calibration, identity_of(judge, engine, loaded.set_aside), engine.masker, outputs.out)
    if outputs.has_page:
        page = HtmlReport(identity_of(judge, engine, loaded.set_aside), engine.masker)
        for run in calibration.runs:
            page.add(run)
        publish(page, outputs, [miss.message for miss in calibration.near_misses], calibration.agreements)
    return calibration.exit_code


def _judge_labelled(
    engine: Engine,
    trajectories: Iterable[Trajectory],
    label_files: Iterable[Path],
    runs: int,
    minimums: Mapping[str, float],
) -> Calibration:
    """Every label is checked before anything is judged, so that a mistake in one costs no model call."""
    if runs < 1:
        raise BjcError(f"runs must be at least 1, not {runs}")
    labels = [label for file in label_files for label in read_labels(file)]
    rules = engine.compiled.rules
    calibration = Calibration(masked_rules(rules, engine.masker), minimums)
    names = NamesSeen(rules)

    def with_names_noted(trajectory: Trajectory) -> Trajectory:
        """Near misses are looked for in every trajectory, labelled or not."""
        names.add(trajectory)
        return trajectory

    rule_names = [rule["name"] for rule in rules]
    chosen, calibration.unlabelled = labelled(map(with_names_noted, trajectories), rule_names, labels)
    calibration.near_misses = [NearMiss(*engine.masker.value(miss)) for miss in names.near_misses()]
    engines = [engine]
    for run in range(1, runs):
        engines.append(Engine(engine.compiled, model=engine.model.afresh(run)) if engine.model else engine)

    def judged(trajectory: Trajectory) -> list[Judgment]:
        return [each.judge(trajectory) for each in engines]

    with engine:
        for trajectory, (first, *repeats) in zip(chosen, engine.map(judged, chosen), strict=True):
            calibration.add(JudgedRun(trajectory, first, engine.masker), repeats)
    return calibration


def _print(calibration: Calibration, *, as_json: bool) -> None:
    stdout = Pipe(sys.stdout)
    if as_json:
        stdout.write(defused_json(msgspec.json.encode(calibration.to_dict())) + b"\n")
        print_err(headline(calibration))
    else:
        stdout.print(render_calibration(calibration))
    for miss in calibration.near_misses:
        print_err(miss.fault)
    if calibration.unlabelled:
        print_err(f"note: left out {counted(calibration.unlabelled, 'trajectory', 'trajectories')} with no label")


def _save(calibration: Calibration, judge: JudgeIdentity, masker: Masker, path: Path) -> None:
    """As a judge result, for `bjc report` and `bjc compare`."""
    summary = Summary(judge.behavior, calibration.rules, masker, Wanted(violations=False))
    with replacing(path) as file:
        saved = Saved(file, judge)
        for run in calibration.runs:
            summary.add(run)
            saved.write(saved.encode(run))
        saved.finish(summary, [miss.fault for miss in calibration.near_misses])
