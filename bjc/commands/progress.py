"""A progress bar, for a person who is watching a long run."""

import sys
from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING

from bjc_runtime.traces.sources import find_sources

if TYPE_CHECKING:
    from rich.progress import Progress

DELAY = 0.5
INTERVAL = 0.1


class ProgressBar:
    """It appears only once the run has proved slow, so a quick one never imports rich for it."""

    def __init__(self, inputs: list[str], *, wanted: bool) -> None:
        self._inputs = inputs
        self._due = monotonic() + DELAY if wanted else float("inf")
        self._done = 0.0
        self._bar: Progress | None = None

    def advance(self, size: float, describe: Callable[[], str]) -> None:
        self._done += size
        if monotonic() < self._due:
            return
        self._due = monotonic() + INTERVAL
        self._bar = bar = self._bar or self._start()
        bar.update(bar.task_ids[0], completed=self._done, description=describe(), refresh=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _start(self) -> "Progress":
        from rich.console import Console
        from rich.progress import Progress

        sizes = [None if source.path.endswith(".gz") else source.size for source in find_sources(self._inputs)]
        bar = Progress(console=Console(file=sys.stderr), auto_refresh=False, transient=True, redirect_stdout=False)
        bar.add_task("", total=None if None in sizes else sum(filter(None, sizes)))
        bar.start()
        return bar
