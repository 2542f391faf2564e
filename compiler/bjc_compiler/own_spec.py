"""Finds the spec that a judge was compiled from, and refuses a judge that has fallen behind it."""

from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic, StaleJudge
from bjc_base.text import counted
from bjc_compiler.spec.freshness import changes_in_meaning, is_spec_of, spec_beside
from bjc_compiler.spec.reader import read_spec
from bjc_compiler.spec.structure import Spec
from bjc_grammar import ir

_USUAL_NAME = "BEHAVIOR.md"


def fresh_spec_text(judge: ir.Judge, path: Path, text: str, named: Path | None) -> str:
    """Empty if the judge has no spec beside it. `named` is the file that the user gave in the judge's place."""
    spec = _named_spec(judge, path, named) if named else _spec_beside(judge, path)
    if spec is None:
        return ""
    if changes := changes_in_meaning(spec, judge, text):
        others = f", and {counted(len(changes) - 1, 'more change')}" if changes[1:] else ""
        message = f"{path.name} is out of date: {changes[0]}{others}"
        hint = f"run `bjc compile {spec.path}`, and edit any check that you wrote yourself to match"
        raise StaleJudge(Diagnostic(message, str(spec.path), hint=hint))
    return spec.text


def _named_spec(judge: ir.Judge, path: Path, named: Path) -> Spec:
    spec = read_spec(named)
    is_own = is_spec_of(spec, judge) or (named.name == _USUAL_NAME and spec_beside(path, judge) is None)
    if not is_own:
        message = f"{path.name} in this folder is the judge of `{judge.behavior}`, and not of this file"
        raise BjcError(Diagnostic(message, str(named), hint="compile it in a folder of its own"))
    return spec


def _spec_beside(judge: ir.Judge, path: Path) -> Spec | None:
    if spec := spec_beside(path, judge):
        return spec
    # An edit may have renamed the spec, or made it unreadable. That must not hide the edit.
    usual = path.with_name(_USUAL_NAME)
    if any(judge.find(ir.Drafted)) and usual.is_file() and is_spec_of(spec := read_spec(usual), judge):
        return spec
    return None
