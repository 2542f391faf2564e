"""What `bjc run`, `bjc baseline` and `bjc compare` do."""

import os
import sys
from pathlib import Path
from typing import Any

from bjc.commands.outputs import Outputs
from bjc.gate.comparison import GateResult
from bjc.gate.report import render, report_of
from bjc_base.ci_commands import defused, defused_json
from bjc_base.errors import BjcError, Diagnostic, Exit
from bjc_base.files import Pipe, print_err, read_text, write_files
from bjc_base.text import counted
from bjc_suites.launch import Launch
from bjc_suites.parts import Suite
from bjc_suites.results import SuiteResult

DEFAULT_BASELINE = Path("evalgate.baseline.json")


def run(suite: Path, launch: Launch, outputs: Outputs) -> Exit:
    outputs.protect(suite, *launch.recordings)
    result = launch.run(suite)
    return _deliver(result, result, outputs)


def save_baseline(suite: Path, launch: Launch, outputs: Outputs) -> Exit:
    target = outputs.out or DEFAULT_BASELINE
    outputs._replace(out=target).protect(suite, *launch.recordings)
    result = launch.run(suite) if outputs.out else launch.run(suite, _keep_other_baseline)
    _deliver(result, result, outputs._replace(out=None if result.errors else target))
    if result.errors:
        message = f"no baseline was saved, as {counted(len(result.errors), 'case')} could not be scored"
        print_err(Diagnostic(message, str(target), hint="mend the errors above, and run it again"))
        return Exit.NOT_JUDGED
    saved = Diagnostic(f"saved a baseline of {counted(result.total, 'case')}", str(target), severity="note")
    if not result.passed:
        failing = result.total - result.passed_count
        problem = f"with {counted(failing, 'failure')}" if failing else "under the suite's threshold"
        hint = "`bjc compare` holds a case only to its baseline, so these will not fail the gate"
        saved = saved._replace(message=f"{saved.message}, {problem}", hint=hint, severity="warning")
    print_err(saved)
    return Exit.PASS


def _keep_other_baseline(suite: Suite) -> None:
    """Two suites in one folder must not replace each other's baseline under the default name."""
    from bjc.gate.pairing import read_result

    try:
        other = read_result(DEFAULT_BASELINE)
    except BjcError:
        return
    owner = f"another suite, `{other.suite}`" if isinstance(other, SuiteResult) else "a judge"
    if not isinstance(other, SuiteResult) or other.suite != suite.name:
        hint = "name the file to write with --out"
        raise BjcError(Diagnostic(f"this is the baseline of {owner}", str(DEFAULT_BASELINE), hint=hint))


def compare(
    suite: Path | None, base: Path | None, head: Path | None, launch: Launch, outputs: Outputs, **gate: Any
) -> Exit:
    """`gate` has the options of `bjc.compare`."""
    from bjc.gate.compare import check_tolerance, compare
    from bjc.gate.pairing import check_baseline, parse_any, read_result

    if base is None and not DEFAULT_BASELINE.exists():
        raise BjcError(Diagnostic("there is no baseline", hint="name one with --base, or save one with `bjc baseline`"))
    base = base or DEFAULT_BASELINE
    outputs.protect(suite, base, head, *launch.recordings)
    check_tolerance(gate["tolerance"])
    before = read_result(base)
    if head is not None:
        text = read_text(head)
        return _deliver(compare(before, parse_any(text, head), tags=launch.tag_list, **gate), text, outputs)
    if suite is None:
        raise BjcError("give a SUITE to run, or a saved result with --head")

    def check(loaded: Suite) -> None:
        check_baseline(before, loaded.name, {case.request.id: case.system_name for case in loaded.cases})

    result = launch.run(suite, check)
    return _deliver(compare(before, result, tags=launch.tag_list, **gate), result, outputs)


def _deliver(result: SuiteResult | GateResult, head: SuiteResult | str, outputs: Outputs) -> Exit:
    """Prints first, so that a file that cannot be written does not cost the result. `head` is what `--out` saves."""
    stdout = Pipe(sys.stdout)
    if outputs.json:
        stdout.write(defused_json(result.to_json()))
    else:
        colour = stdout.is_terminal and not os.environ.get("NO_COLOR")
        stdout.write(defused(report_of(result).terminal(colour)).encode())
    if outputs.out:
        write_files({outputs.out: head if isinstance(head, str) else head.to_json()})
    if outputs.markdown:
        write_files({outputs.markdown: render(result, "markdown")})
    if outputs.junit:
        write_files({outputs.junit: render(result, "junit")})
    if outputs.comment:
        from bjc.gate.github import publish

        print_err(*publish(report_of(result)))
    if outputs.no_fail and result.exit_code == Exit.FAIL:
        return Exit.NOT_JUDGED if result.errors else Exit.PASS
    return result.exit_code
