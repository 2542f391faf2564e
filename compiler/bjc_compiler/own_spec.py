"""Finds the spec that a judge was compiled from, and refuses a judge that has fallen behind it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic, StaleJudge
from bjc_base.text import counted, one_line
from bjc_compiler.spec.freshness import changes_in_meaning, is_spec_of, spec_beside
from bjc_compiler.spec.quotes import code_spans
from bjc_compiler.spec.reader import read_spec
from bjc_compiler.spec.structure import Spec
from bjc_compiler.spec.wording import words_of
from bjc_grammar import ir

_USUAL_NAME = "BEHAVIOR.md"
_FEWEST_TELLING_WORDS = 5
_NEARLY_ALL = 0.7


def fresh_spec_text(judge: ir.Judge, path: Path, text: str, named: Path | None, documents: Iterable[Path]) -> str:
    """Empty if the judge has no spec beside it. `named` is the file that the user gave in the judge's place."""
    if named:
        spec: Spec | None = _named_spec(judge, path, named)
    else:
        spec = spec_beside(path, judge) or _drafted_from(judge, text, documents)
    if spec is None:
        return ""
    if changes := changes_in_meaning(spec, judge, text) or [*_edited_quotes(spec, judge)]:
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


def _edited_quotes(spec: Spec, judge: ir.Judge) -> Iterator[str]:
    """A check written by hand keeps no source, but shows an edit if its quote is now a word or two off a sentence.

    That is taken for an edit only in a judge that quotes exactly, or where the words that differ are in backticks.
    """
    checks = [check for rule in judge.rules for check in rule.checks]
    stray = [check for check in checks if not spec.holds(check.quote)]
    quotes_exactly = 2 * len(stray) < len(checks)
    for quote in (check.quote for check in stray if not check.drafted):
        words = words_of(quote)
        missing = min((words - words_of(sentence.text) for sentence in spec.sentences), key=len, default=words)
        is_near = len(words) >= _FEWEST_TELLING_WORDS and 0 < len(missing) <= (1 - _NEARLY_ALL) * len(words)
        if is_near and (quotes_exactly or missing <= words_of(" ".join(code_spans(quote)))):
            yield f'the spec no longer says "{one_line(quote, 100)}"'
