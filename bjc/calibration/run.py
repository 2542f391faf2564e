"""Judges the labelled trajectories, once or several times, and compares."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from bjc.calibration.agreement import Calibration
from bjc_base.errors import BjcError
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.labels.files import read_labels
from bjc_runtime.labels.labelling import labelled
from bjc_runtime.near_misses import NamesSeen
from bjc_runtime.results import Judgment


def run_calibration(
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
    calibration, names = Calibration(rules, minimums), NamesSeen(rules)

    def with_names_noted(trajectory: Trajectory) -> Trajectory:
        """Near misses are looked for in every trajectory, labelled or not."""
        names.add(trajectory)
        return trajectory

    rule_names = [rule["name"] for rule in rules]
    chosen, calibration.unlabelled = labelled(map(with_names_noted, trajectories), rule_names, labels)
    calibration.near_misses = names.near_misses()
    engines = [engine]
    for run in range(1, runs):
        engines.append(Engine(engine.compiled, model=engine.model.afresh(run)) if engine.model else engine)

    def judged(trajectory: Trajectory) -> list[Judgment]:
        return [each.judge(trajectory) for each in engines]

    with engine:
        for trajectory, (first, *repeats) in zip(chosen, engine.map(judged, chosen), strict=True):
            calibration.add(JudgedRun(trajectory, first, engine.masker), repeats)
    return calibration
