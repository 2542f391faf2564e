"""The text of a judge, or of a part of one, to a validated IR. Each raises BjcError with every problem it finds."""

from collections.abc import Iterable
from typing import Any

from lark import Token, Tree

from bjc_grammar import ir
from bjc_grammar.build import Builder
from bjc_grammar.names import DefinedNames
from bjc_grammar.problems import Problems
from bjc_grammar.syntax import parse_tree
from bjc_grammar.validate import validate, validate_outline


def parse_judge(text: str, file: str = "") -> ir.Judge:
    problems = Problems(text, file)
    tree = parse_tree(text, "judge", problems)
    well_formed = not problems
    judge: ir.Judge = Builder(text, _names_in(tree), problems).transform(tree)
    if well_formed:
        validate_outline(judge, problems)
    validate(judge, judge.definitions, problems)
    problems.raise_any()
    return judge


def parse_form(text: str, definitions: Iterable[ir.Definition] = ()) -> ir.Form:
    """What follows a check's quote, such as `never a after b`. Its `let` names are checked, and stay as names."""
    form: ir.Form = _parse_part(text, "form", tuple(definitions))
    return form


def parse_pattern(text: str, definitions: Iterable[ir.Definition] = ()) -> ir.Pattern:
    pattern: ir.Pattern = _parse_part(text, "pattern", tuple(definitions))
    return pattern


def parse_definitions(text: str, earlier: Iterable[ir.Definition] = ()) -> tuple[ir.Definition, ...]:
    """The `let` and `remember` statements in the text, which may use each other and the earlier ones."""
    problems, earlier = Problems(text), tuple(earlier)
    tree = parse_tree(text, "judge", problems)
    part: ir.Judge = Builder(text, _names_in(tree, earlier), problems).transform(tree)
    validate(part, earlier + part.definitions, problems)
    problems.raise_any()
    return part.definitions


def _parse_part(text: str, start: str, definitions: tuple[ir.Definition, ...]) -> Any:
    problems = Problems(text)
    part = Builder(text, DefinedNames.of(definitions), problems).transform(parse_tree(text, start, problems))
    validate(part, definitions, problems)
    problems.raise_any()
    return part


def _names_in(judge: Tree[Token], earlier: Iterable[ir.Definition] = ()) -> DefinedNames:
    """A `$name` may be used before it is defined, so the names are gathered before anything is built."""
    names = DefinedNames.of(earlier)
    for statement in judge.children:
        match statement:
            case Tree(data="constant", children=[str(variable), *_]):
                names.constants.add(variable[1:])
            case Tree(data="remember", children=[str(variable), keys, *_]):
                names.memories.setdefault(variable[1:], len(keys.children) if isinstance(keys, Tree) else 0)
    return names
