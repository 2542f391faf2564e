"""Peak memory of the largest process, at 64 MB of logs and at 640 MB."""

from collections.abc import Iterator

from benchmarks.inputs import JUDGE, trajectories, write_array, write_folder, write_lines
from benchmarks.measure import at_most, bjc, megabytes, print_table, scratch

LAYOUTS = {"One JSON array": write_array, "JSON Lines": write_lines, "A file for each": write_folder}
COUNTS = (12_500, 125_000)


def _rows() -> Iterator[list[object]]:
    for name, write in LAYOUTS.items():
        for count in COUNTS:
            with scratch() as folder:
                log = write(folder / "log.json", trajectories(count))
                cost = bjc("judge", JUDGE, log, "--json", repeats=1, code=1)
                size = f"{count:,} trajectories, {megabytes(log):.0f} MB"
                yield [name, size, f"{cost.seconds:.2f} s", cost.mebibytes, at_most(cost.mebibytes, 150)]


def main() -> None:
    print_table(["Layout", "Input", "Time", "MiB", "Target"], _rows())
