"""Prints a calibration, and saves it for `bjc report` and `bjc compare`."""

import sys
from pathlib import Path

import msgspec

from bjc_runtime.calibration.agreement import Calibration
from bjc_runtime.calibration.terminal import calibration_parts, headline
from bjc_runtime.files import Pipe, replacing
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.outputs import Saved
from bjc_runtime.judging.saved import JudgeIdentity
from bjc_runtime.judging.summary import Summary
from bjc_runtime.masking import Masker
from bjc_runtime.reports.terminal import rendered
from bjc_runtime.text import counted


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
        for trajectory, judgment in calibration.runs:
            saved.write(saved.encode(trajectory, judgment, masker))
        saved.finish(Summary(judge.behavior, judge.rules), [miss.fault for miss in calibration.near_misses])
