"""Times processes and functions, and prints the results."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import perf_counter, process_time
from timeit import repeat
from typing import NamedTuple

from bjc_base.markup import markdown_row

_RSS_PER_MIB = 1 << (20 if sys.platform == "darwin" else 10)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: int
    """The peak of the largest process."""


def python(*arguments: object, repeats: int = 3, code: int = 0) -> Cost:
    """The quickest of some runs of a fresh process, which must exit with `code`. Its output is discarded."""
    return min(_run([sys.executable, *map(str, arguments)], code) for _ in range(repeats))


def bjc(*arguments: object, repeats: int = 3, code: int = 0) -> Cost:
    """As the installed command runs it."""
    return python("-c", "from bjc.cli.app import main; main()", *arguments, repeats=repeats, code=code)


def json_load(path: Path, repeats: int = 1) -> Cost:
    """The yardstick: a fresh process that only loads the file."""
    return python("-c", "import json, sys; json.load(open(sys.argv[1]))", path, repeats=repeats)


def _run(command: list[str], code: int) -> Cost:
    with TemporaryFile("w+") as errors:
        start = perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != code:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} exited {process.returncode}, not {code}:\n{errors.read()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // _RSS_PER_MIB)


def quickest(function: Callable[[], object], repeats: int = 3) -> float:
    """Seconds of CPU, with the garbage collector off, as `bjc judge` all but has it."""
    return min(repeat(function, timer=process_time, number=1, repeat=repeats))


def at_most(figure: float, target: float) -> str:
    return f"{target:g} or less: {'met' if figure <= target else 'MISSED'}"


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as soon as it is measured."""
    print(markdown_row(header), markdown_row(["---"] * len(header)), sep="\n")
    for row in rows:
        print(markdown_row(map(str, row)), flush=True)
    print()
