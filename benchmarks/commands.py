"""Whole processes of the other commands, on small and large inputs."""

import json
import re
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import yaml

from benchmarks.growth import FORMS, MEMORY
from benchmarks.inputs import JUDGE, judge_text, labelled_sessions, trajectories, write_lines
from benchmarks.measure import Cost, bjc, print_table, scratch

SIZES = (10, 10_000)


def _judging(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    log = write_lines(folder / "log.jsonl", trajectories(count))
    yield "judge", bjc("judge", JUDGE, log, code=1)
    for flag in ("--out", "--md", "--junit", "--html"):
        yield f"judge {flag}", bjc("judge", JUDGE, log, flag, folder / flag[2:], code=1, repeats=2)
    yield "report", bjc("report", folder / "out", repeats=2)
    yield "compare", bjc("compare", "--base", folder / "out", "--head", folder / "out", repeats=2)
    pairs = enumerate(islice(cycle(labelled_sessions()), count))
    write_lines(log, ({**pair, "trajectory": {**pair["trajectory"], "id": f"t{number}"}} for number, pair in pairs))
    yield "calibrate", bjc("calibrate", JUDGE, log, repeats=2)


def _suites(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    cases = [
        {
            "id": f"case-{number}",
            "input": {"prompt": f"echo: Your order {number} is on its way."},
            "scorers": [{"type": "contains", "value": f"order {number}"}, {"type": "regex", "pattern": r"\d+"}],
        }
        for number in range(count)
    ]
    for suffix, dump in (("json", json.dumps), ("yaml", yaml.safe_dump)):
        suite = folder / f"orders.eval.{suffix}"
        suite.write_text(dump({"name": "orders", "provider": "mock", "cases": cases}))
        yield f"run, a mock suite in {suffix.upper()}", bjc("run", suite, "--json")


def _compiling(folder: Path, count: int) -> Cost:
    """Each rule has actions of its own."""
    forms = enumerate(islice(cycle(FORMS), count))
    judge = folder / "judge.bj"
    checks = [re.sub(r"\b[abc]\b", rf"\g<0>{number}", form) for number, form in forms]
    judge.write_text(judge_text(checks) + MEMORY)
    return bjc("compile", judge, "--module", folder / "benchmark_judge.py", repeats=2)


def _row(name: str, size: str, cost: Cost) -> list[object]:
    return [name, size, f"{cost.seconds:.2f} s", f"{cost.cpu_seconds:.2f} s", cost.mebibytes]


def _rows(folder: Path) -> Iterator[list[object]]:
    for count in SIZES:
        yield from (_row(name, f"{count:,} trajectories", cost) for name, cost in _judging(folder, count))
    for count in (5, 200):
        yield _row("compile", f"{count} rules", _compiling(folder, count))
    for count in SIZES:
        yield from (_row(name, f"{count:,} cases", cost) for name, cost in _suites(folder, count))


def main() -> None:
    with scratch() as folder:
        print_table(["Command", "Input", "Time", "CPU", "MiB"], _rows(folder))
