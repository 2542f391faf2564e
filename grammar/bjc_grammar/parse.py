"""The text of a judge, or of a part of one, to a validated IR. Each raises BjcError with every problem it finds."""

from collections.abc import Iterable
from typing import Any

from bjc_grammar import ir
from bjc_grammar.build import Builder
from bjc_grammar.problems import Problems
from bjc_grammar.syntax import parse_tree
from bjc_grammar.validate import validate, validate_outline


def parse_judge(text: str, file: str = "") -> ir.Judge:
    problems = Problems(text, file)
    tree = parse_tree(text, "judge", problems)
    well_formed = not problems
    judge: ir.Judge = Builder(problems).transform(tree)
    if well_formed:
        validate_outline(judge, problems)
    validate(judge, judge.lets, problems)
    problems.raise_any()
    return judge


def parse_form(text: str, lets: Iterable[ir.Let] = ()) -> ir.Form:
    """What follows a check's quote, such as `never a after b`. Its `let` names are checked, and stay as names."""
    form: ir.Form = _parse_part(text, "form", lets)
    return form


def parse_pattern(text: str, lets: Iterable[ir.Let] = ()) -> ir.Pattern:
    pattern: ir.Pattern = _parse_part(text, "pattern", lets)
    return pattern


def _parse_part(text: str, start: str, lets: Iterable[ir.Let]) -> Any:
    problems = Problems(text)
    part = Builder(problems).transform(parse_tree(text, start, problems))
    validate(part, lets, problems)
    problems.raise_any()
    return part
