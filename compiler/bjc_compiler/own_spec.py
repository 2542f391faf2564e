"""Finds the spec that a judge was compiled from, and refuses a judge that has fallen behind it."""

from collections.abc import Iterable
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic, StaleJudge
from bjc_base.text import counted
from bjc_compiler.spec.freshness import changes_in_meaning, is_spec_of, spec_beside
from bjc_compiler.spec.reader import read_spec
from bjc_compiler.spec.structure import Spec
from bjc_grammar import ir

_USUAL_NAME = "BEHAVIOR.md"


def fresh_spec_text(judge: ir.Judge, path: Path, text: str, named: Path | None, documents: Iterable[Path]) -> str:
    """Empty if the judge has no spec beside it. `named` is the file that the user gave in the judge's place."""
    if named:
        spec: Spec | None = _named_spec(judge, path, named)
    else:
        spec = spec_beside(path, judge) or _drafted_from(judge, text, documents)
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


def _drafted_from(judge: ir.Judge, text: str, documents: Iterable[Path]) -> Spec | None:
    """An edit may change a spec's name along with its sentences. Its headings then still show that it is the spec."""
    if not any(judge.find(ir.Drafted)):
        return None
    likely = []
    for path in documents:
        try:
            spec = read_spec(path)
        except BjcError:
            if path.name == _USUAL_NAME:  # An edit that made the spec unreadable must not be hidden.
                raise
            continue
        headings = {section.name for section in spec.sections}
        names_most_rules = 2 * sum(rule.name in headings for rule in judge.rules) > len(judge.rules)
        if is_spec_of(spec, judge) or names_most_rules:
            likely.append(spec)
    return min(likely, key=lambda spec: len(changes_in_meaning(spec, judge, text)), default=None)
