"""What `bjc init` and `bjc list` do."""

import os
import sys
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import Pipe, print_err, write_files
from bjc_suites.registry import PROVIDERS, SCORERS
from bjc_suites.results import indented_json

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
        value: "{{name}}!"
"""


def write_starter(path: Path) -> None:
    if os.path.lexists(path):
        raise BjcError(Diagnostic("this file exists already", str(path), hint="choose another name"))
    if path.suffix.lower() == ".json":
        from bjc_base.yaml12 import load_yaml

        write_files({path: indented_json(load_yaml(_STARTER).value)})
    else:
        write_files({path: _STARTER})
    print_err(Diagnostic("wrote a suite", str(path), hint=f"try `bjc run {path}`", severity="note"))


def list_parts(*, as_json: bool) -> None:
    parts = {"scorers": SCORERS.names(), "providers": PROVIDERS.names()}
    blocks = ("\n  ".join([f"{kind.title()}:", *names]) + "\n" for kind, names in parts.items())
    Pipe(sys.stdout).write(indented_json(parts) if as_json else "\n".join(blocks).encode())
