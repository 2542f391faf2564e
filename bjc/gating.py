"""What `bjc run`, `baseline`, `compare`, `init` and `list` do."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from bjc.suites import load_suite, render, report_of
from bjc_runtime.errors import BjcError, Diagnostic, Exit
from bjc_runtime.files import Pipe, read_text, refuse_overwriting, write_files
from bjc_runtime.suites.parts import Suite
from bjc_runtime.suites.registry import PROVIDERS, SCORERS
from bjc_runtime.suites.results import SuiteResult, indented_json, read_result
from bjc_runtime.suites.runner import run_suite
from bjc_runtime.text import counted

if TYPE_CHECKING:
    from bjc_runtime.gate.comparison import Comparison
    from bjc_runtime.models import ModelOptions

DEFAULT_BASELINE = Path("evalgate.baseline.json")

_STARTER = """\
# Run it with `bjc run FILE`. `bjc list` shows the scorers and providers.
name: my-suite
provider: mock  # Free and offline: it answers "echo: TEXT" with TEXT. For a real model, set provider and model.
vars:
  name: Ada
cases:
  - id: greets-by-name
    input:
      prompt: "echo: Hello, {{name}}!"
    scorers:
      - type: contains
        value: "{{name}}"
"""


class Running(NamedTuple):
    """How to run a suite."""

    provider: str | None
    model: str | None
    tags: str | None
    repeats: int | None
    concurrency: int
    models: "ModelOptions"

    @property
    def tag_list(self) -> list[str]:
        return [tag.strip() for tag in self.tags.split(",")] if self.tags else []

    def run(self, path: Path, check: Callable[[Suite], None] = lambda suite: None) -> SuiteResult:
        with redirect_stdout(sys.stderr):  # What an agent prints must not mix with --json.
            models = replace(self.models, concurrency=self.concurrency)
            suite = load_suite(
                path, provider=self.provider, model=self.model, tags=self.tag_list, repeats=self.repeats, models=models
            )
            for warning in suite.warnings:
                print(warning)
            check(suite)
            with _progress(suite) as watch:
                return run_suite(suite, concurrency=self.concurrency, watch=watch)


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


class Outputs(NamedTuple):
    """Where the result and its reports go."""

    json: bool
    out: Path | None
    markdown: Path | None
    junit: Path | None
    comment: bool = False
    no_fail: bool = False

    def protect(self, *inputs: Path | None) -> None:
        refuse_overwriting([*filter(None, (self.out, self.markdown, self.junit))], [*filter(None, inputs)])

    def deliver(self, result: "SuiteResult | Comparison", saved: Callable[[], str | bytes]) -> Exit:
        """Prints first, so that a file that cannot be written does not cost the result."""
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        Pipe(sys.stdout).write(result.to_json() if self.json else report_of(result).terminal(colour).encode())
        if self.out:
            write_files({self.out: saved()})
        if self.markdown:
            write_files({self.markdown: render(result, "markdown")})
        if self.junit:
            write_files({self.junit: render(result, "junit")})
        if self.comment:
            from bjc_runtime.gate.github import publish

            for message in publish(report_of(result)):
                print(message, file=sys.stderr)
        if self.no_fail and result.exit_code == Exit.FAIL:
            return Exit.NOT_JUDGED if result.errors else Exit.PASS
        return result.exit_code


def run(suite: Path, running: Running, outputs: Outputs) -> Exit:
    outputs.protect(suite)
    result = running.run(suite)
    return outputs.deliver(result, result.to_json)


def save_baseline(suite: Path, running: Running, outputs: Outputs) -> Exit:
    target = outputs.out or DEFAULT_BASELINE
    outputs._replace(out=target).protect(suite)
    result = running.run(suite, _keep_other_baseline if outputs.out is None else lambda suite: None)
    outputs._replace(out=None if result.errors else target).deliver(result, result.to_json)
    if result.errors:
        message = f"no baseline was saved, as {counted(len(result.errors), 'case')} could not be scored"
        print(Diagnostic(message, str(target), hint="mend the errors above, and run it again"), file=sys.stderr)
        return Exit.NOT_JUDGED
    saved = Diagnostic(f"saved a baseline of {counted(result.total, 'case')}", str(target), severity="note")
    if not result.passed:
        failing = result.total - result.passed_count
        problem = f"with {counted(failing, 'failure')}" if failing else "under the suite's threshold"
        hint = "`bjc compare` holds a case only to its baseline, so these will not fail the gate"
        saved = saved._replace(message=f"{saved.message}, {problem}", hint=hint, severity="warning")
    print(saved, file=sys.stderr)
    return Exit.PASS


def _keep_other_baseline(suite: Suite) -> None:
    try:
        other = read_result(DEFAULT_BASELINE).suite
    except BjcError:
        return
    if other != suite.name:
        message = f"this is the baseline of another suite, `{other}`"
        raise BjcError(Diagnostic(message, str(DEFAULT_BASELINE), hint="name the file to write with --out"))


def compare(suite: Path | None, base: Path, head: Path | None, running: Running, outputs: Outputs, **gate: Any) -> Exit:
    """`gate` has the options of `bjc.compare`."""
    from bjc_runtime.gate.compare import check_tolerance, compare
    from bjc_runtime.gate.sides import check_baseline, read_any

    outputs.protect(suite, base, head)
    check_tolerance(gate["tolerance"])
    before = read_any(base)
    if head is not None:
        return outputs.deliver(compare(before, head, tags=running.tag_list, **gate), lambda: read_text(head))
    if suite is None:
        raise BjcError("give a SUITE to run, or a saved result with --head")

    def check(loaded: Suite) -> None:
        check_baseline(before, loaded.name, {case.request.id: case.system_name for case in loaded.cases})

    result = running.run(suite, check)
    return outputs.deliver(compare(before, result, tags=running.tag_list, **gate), result.to_json)


def write_starter(path: Path) -> None:
    if os.path.lexists(path):
        raise BjcError(Diagnostic("this file exists already", str(path), hint="choose another name"))
    if path.suffix.lower() == ".json":
        from bjc_runtime.yaml12 import load_yaml

        write_files({path: indented_json(load_yaml(_STARTER).value)})
    else:
        write_files({path: _STARTER})
    print(
        Diagnostic("wrote a suite", str(path), hint=f"run it with `bjc run {path}`", severity="note"), file=sys.stderr
    )


def list_parts(*, as_json: bool) -> None:
    parts = {"scorers": SCORERS.names(), "providers": PROVIDERS.names()}
    blocks = ("\n  ".join([f"{kind.title()}:", *names]) + "\n" for kind, names in parts.items())
    Pipe(sys.stdout).write(indented_json(parts) if as_json else "\n".join(blocks).encode())
