"""Prints a calibration, and saves it for `bjc report` and `bjc compare`."""

import sys
from pathlib import Path

import msgspec

from bjc.calibration.agreement import Calibration
from bjc.reports.calibration import calibration_parts, headline
from bjc.reports.outputs import Saved
from bjc.reports.summary import Summary
from bjc.reports.terminal import rendered
from bjc_base.files import Pipe, replacing
from bjc_base.masking import Masker
from bjc_base.text import counted
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.saved import JudgeIdentity


def print_calibration(calibration: Calibration, masker: Masker, *, as_json: bool) -> None:
    stdout, stderr = Pipe(sys.stdout), Pipe(sys.stderr)
    if as_json:
        stdout.write(msgspec.json.encode(calibration.to_dict()) + b"\n")
        stderr.print(headline(calibration))
    else:
        stdout.print(rendered(calibration_parts(calibration, masker)).rstrip())
    for miss in calibration.near_misses:
        stderr.print(miss.fault)
    if calibration.unlabelled:
        stderr.print(f"note: left out {counted(calibration.unlabelled, 'trajectory', 'trajectories')} with no label")


def save_calibration(calibration: Calibration, engine: Engine, spec: str | None, path: Path) -> None:
    judge, masker = engine.compiled, engine.masker
    with replacing(path) as stream:
        saved = Saved(stream, JudgeIdentity.of(judge, spec, masker))
        summary = Summary(judge.behavior, judge.rules, masker)
        for trajectory, judgment in calibration.runs:
            run = JudgedRun(trajectory, judgment, masker)
            summary.add(run)
            saved.write(saved.encode(run))
        saved.finish(summary, [miss.fault for miss in calibration.near_misses])
