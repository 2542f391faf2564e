"""Workflow commands that GitHub Actions shows beside the lines of a pull request."""

import os

from bjc_base.errors import Diagnostic
from bjc_base.text import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotation(problem: Diagnostic) -> str:
    # GitHub looks for the file from the repository's root, whatever folder the step runs in.
    file = problem.file and os.path.relpath(problem.file, os.environ.get("GITHUB_WORKSPACE"))
    place = {"file": file, "line": problem.line, "col": problem.column, "title": problem.code}
    properties = (f"{key}={printable(str(value)).translate(_IN_PROPERTY)}" for key, value in place.items() if value)
    message = printable("\n".join(filter(None, (problem.message, problem.hint)))).translate(_IN_MESSAGE)
    return f"::{'notice' if problem.severity == 'note' else problem.severity} {','.join(properties)}::{message}"
