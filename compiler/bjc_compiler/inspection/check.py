"""What `bjc check` does."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic, Exit
from bjc_base.files import print_err, print_out
from bjc_base.text import counted, printable
from bjc_compiler.analysis.findings import FAULT, Lint
from bjc_compiler.inspection.targets import find_targets
from bjc_runtime.traces import read_traces
from bjc_runtime.traces.vocabulary import Vocabulary, read_tools

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def check(
    target: Path | str, *samples: object, tools: Path | str | None = None, format: str | None = None
) -> list[Diagnostic]:
    """The faults (severity "error") and notes of a spec, a judge, or a folder of them, given sample logs."""
    targets = find_targets(Path(target))
    vocabulary = Vocabulary.of((), read_tools(Path(tools)) if tools else ())
    for run in read_traces(*samples, format=format) if samples else ():
        vocabulary.add(run)
        for each in targets:
            each.try_on(run)
    if samples and not vocabulary.events:
        raise BjcError(Diagnostic("the samples hold no events", hint="see what bjc reads in them with `bjc events`"))
    return [finding for each in targets for finding in each.findings(vocabulary)]


def report_findings(findings: Sequence[Diagnostic], *, names_checked: bool, as_json: bool) -> Exit:
    faults = sum(finding.severity == FAULT for finding in findings)
    notes = len(findings) - faults
    if as_json:
        keys = ("code", "severity", "file", "line", "column", "message", "hint")
        listed = [{key: getattr(finding, key) for key in keys} for finding in findings]
        print_out(json.dumps({"findings": listed, "faults": faults, "notes": notes}, indent=2))
    else:
        for finding in findings:
            print_out(f"{finding}\n")
        print_out(f"{counted(faults, 'fault')}, {counted(notes, 'note')}")
        if not names_checked:
            print_err("Give sample logs, or --tools, to check the judge's names too.")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for finding in findings:
            (print_err if as_json else print_out)(_github_annotation(finding))
    if any(finding.code == Lint.INVALID_JUDGE.label for finding in findings):
        return Exit.BAD_INPUT
    return Exit.FAIL if faults else Exit.PASS


def _github_annotation(problem: Diagnostic) -> str:
    """The workflow command that has GitHub Actions show it beside its line in a pull request."""
    # GitHub looks for the file from the repository's root, whatever folder the step runs in.
    file = problem.file and os.path.relpath(problem.file, os.environ.get("GITHUB_WORKSPACE"))
    place = {"file": file, "line": problem.line, "col": problem.column, "title": problem.code}
    properties = (f"{key}={printable(str(value)).translate(_IN_PROPERTY)}" for key, value in place.items() if value)
    message = printable("\n".join(filter(None, (problem.message, problem.hint)))).translate(_IN_MESSAGE)
    return f"::{'notice' if problem.severity == 'note' else problem.severity} {','.join(properties)}::{message}"
