"""Where a run or a comparison goes: the terminal, files and the pull request."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from bjc_base.ci_commands import defused, defused_json
from bjc_base.errors import Exit
from bjc_base.files import Pipe, refuse_overwriting, write_files
from bjc_base.output_kinds import refuse_other_kinds
from bjc_base.tabular import Report
from bjc_suites.report import run_junit, run_report
from bjc_suites.results import SuiteResult

if TYPE_CHECKING:
    from bjc.gate.comparison import Comparison


def render(result: "SuiteResult | Comparison", format: Literal["text", "markdown", "junit", "json"] = "text") -> str:
    """A run or a comparison, as the commands print it."""
    match format:
        case "text":
            return _report(result).terminal()
        case "markdown":
            return _report(result).markdown()
        case "json":
            return result.to_json().decode()
        case "junit":
            return _junit(result)
    raise ValueError(f"the format must be text, markdown, junit or json, not {format!r}")


def _report(result: "SuiteResult | Comparison") -> Report:
    if isinstance(result, SuiteResult):
        return run_report(result)
    from bjc.gate.report import comparison_report

    return comparison_report(result)


def _junit(result: "SuiteResult | Comparison") -> str:
    if isinstance(result, SuiteResult):
        return run_junit(result)
    from bjc.gate.report import comparison_junit

    return comparison_junit(result)


class Outputs(NamedTuple):
    json: bool
    out: Path | None
    markdown: Path | None
    junit: Path | None
    comment: bool = False
    no_fail: bool = False

    def protect(self, *inputs: Path | None) -> None:
        refuse_overwriting([*filter(None, (self.out, self.markdown, self.junit))], [*filter(None, inputs)])
        refuse_other_kinds(result=self.out, markdown=self.markdown, junit=self.junit)

    def deliver(self, result: "SuiteResult | Comparison", saved: Callable[[], str | bytes]) -> Exit:
        """Prints first, so that a file that cannot be written does not cost the result."""
        stdout = Pipe(sys.stdout)
        colour = stdout.is_terminal and not os.environ.get("NO_COLOR")
        stdout.write(
            defused_json(result.to_json()) if self.json else defused(_report(result).terminal(colour)).encode()
        )
        if self.out:
            write_files({self.out: saved()})
        if self.markdown:
            write_files({self.markdown: render(result, "markdown")})
        if self.junit:
            write_files({self.junit: render(result, "junit")})
        if self.comment:
            from bjc.gate.github import publish

            for message in publish(_report(result)):
                Pipe(sys.stderr).print(message)
        if self.no_fail and result.exit_code == Exit.FAIL:
            return Exit.NOT_JUDGED if result.errors else Exit.PASS
        return result.exit_code
