"""The whole process of `bjc judge --json`, beside a process that only loads the same file.

`python -m benchmarks throughput FOLDER` makes the large inputs from another example: a judge, with a folder of
labelled trajectories beside it.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import EXAMPLE, JUDGE, trajectories, write_array
from benchmarks.measure import at_most, bjc, json_load, megabytes, print_table, python, scratch

SHAPES = ((20_000, 39, 0.12), (20, 39_000, 0.18))
"""Trajectories, the events in each, and the target."""


def _starts() -> Iterator[list[object]]:
    yardstick = python("-c", "import typer, msgspec", repeats=20).seconds
    small = ["judge", JUDGE, EXAMPLE / "traces/routine-release.json"]
    cases = {"One small trajectory, --json": [*small, "--json"], "The same, as a report": small, "--help": ["--help"]}
    for name, arguments in cases.items():
        seconds = bjc(*arguments, repeats=20).seconds
        ratio = seconds / yardstick
        target = "" if arguments is small else at_most(ratio, 2)
        yield [name, f"{seconds * 1000:.0f} ms", f"{yardstick * 1000:.0f} ms", f"{ratio:.2f}", target]


def _large(example: Path) -> Iterator[list[object]]:
    for count, length, target in SHAPES:
        with scratch() as folder:
            log = write_array(folder / "log.json", trajectories(count, length, example))
            yardstick = json_load(log, repeats=5).seconds
            for jobs in ([], ["--jobs", "1"]):
                cost = bjc("judge", example, log, "--json", *jobs, repeats=5, code=1)
                ratio = cost.seconds / yardstick
                yield [
                    f"{count:,} trajectories of {length:,} events, {megabytes(log):.0f} MB {' '.join(jobs)}",
                    f"{cost.seconds:.2f} s ({cost.cpu_seconds:.2f} s of CPU), {cost.mebibytes} MiB",
                    f"{yardstick:.2f} s",
                    f"{ratio:.2f}",
                    "" if jobs else at_most(ratio, target),
                ]


def main() -> None:
    example = Path(sys.argv[1]) if sys.argv[1:] else EXAMPLE
    print_table(["Warm start", "bjc", "import typer, msgspec", "Ratio", "Target"], _starts())
    print_table(["One JSON array", "bjc", "json.load", "Ratio", "Target"], _large(example))
