"""Loads and runs a suite for the command line, which owns the terminal and the working folder."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from bjc_base.files import print_err
from bjc_models.options import ModelOptions
from bjc_suites.load import Overrides, read_suite
from bjc_suites.mock import Mock
from bjc_suites.parts import LoadJudge, Suite
from bjc_suites.registry import register_provider
from bjc_suites.results import SuiteResult
from bjc_suites.runner import run_suite


class Launch(NamedTuple):
    """How to run a suite."""

    load_judge: LoadJudge
    models: ModelOptions
    provider: str | None
    model: str | None
    tags: str | None
    repeats: int | None
    concurrency: int
    degrade: bool

    @property
    def tag_list(self) -> list[str]:
        return [tag.strip() for tag in self.tags.split(",")] if self.tags else []

    @property
    def recordings(self) -> list[Path]:
        return [Path(name) for name in (self.models.record, self.models.replay) if name]

    def run(self, path: Path, check: Callable[[Suite], None] = lambda suite: None) -> SuiteResult:
        """`check` may refuse the suite before any of it runs."""
        if self.degrade:
            register_provider("mock", partial(Mock, degrade=True))
        overrides = Overrides(self.provider or None, self.model or None, self.tag_list, self.repeats)
        with _stdout_to_stderr(), chdir(Path.cwd()):  # An agent may print, and may leave the folder.
            suite = read_suite(path, overrides, self.load_judge, replace(self.models, concurrency=self.concurrency))
            print_err(*suite.warnings)
            check(suite)
            with _progress(suite) as watch:
                return run_suite(suite, concurrency=self.concurrency, watch=watch)


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """For the programs that an agent starts, too."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


@contextmanager
def _progress(suite: Suite) -> Iterator[Callable[[object], None] | None]:
    if not sys.stderr.isatty() or all(case.system_name == "mock" for case in suite.cases):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Running", total=sum(case.repeats for case in suite.cases))
        yield lambda run: bar.advance(task)
