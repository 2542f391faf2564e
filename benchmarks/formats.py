"""The whole process of `bjc judge --json` on the same runs in each log format."""

from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.inputs import JUDGE, Json, trajectories, write_lines
from benchmarks.log_writers import FILE_FOR_EACH_RUN, WRITERS, turns
from benchmarks.measure import bjc, megabytes, print_table, scratch
from bjc_runtime.traces import read_traces

LARGE = 2_000


def _write(folder: Path, writer: Callable[[Json], list[Json]], count: int) -> None:
    if writer in FILE_FOR_EACH_RUN:
        for run in trajectories(count):
            write_lines(folder / f"{run['id']}.jsonl", writer(run))
    else:
        write_lines(folder / "log.jsonl", (record for run in trajectories(count) for record in writer(run)))


def _rows() -> Iterator[list[object]]:
    results = [turn.tool + "_result" for turn in turns(next(trajectories(1))) if turn.tool]
    for name, writer in WRITERS.items():
        with scratch() as folder:
            _write(folder, writer, 1)
            [read] = read_traces(folder)
            assert [event.action for event in read.events if event.actor == "tool"] == results, f"{name} was misread"
            small = bjc("judge", JUDGE, folder, "--json", "--no-fail", repeats=5)
            _write(folder, writer, LARGE)
            large = bjc("judge", JUDGE, folder, "--json", code=1, repeats=2)
            size = megabytes(folder)
        figures = [f"{size:.0f} MB", f"{large.seconds:.2f} s", f"{large.cpu_seconds:.2f} s", large.mebibytes]
        yield [name, f"{small.seconds * 1000:.0f} ms", *figures]


def main() -> None:
    print_table(["Format", "One run", f"{LARGE:,} runs", "Time", "CPU", "MiB"], _rows())
