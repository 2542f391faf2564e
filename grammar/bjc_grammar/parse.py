"""The text of a judge, or of a part of one, to a validated IR. Each raises BjcError with every problem it finds."""

from collections.abc import Iterable
from typing import cast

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
    has_every_statement = not problems
    judge: ir.Judge = Builder(text, _names_in(tree, ()), problems).transform(tree)
    if has_every_statement:
        validate_outline(judge, problems)
    validate(judge, (), problems)
    problems.raise_any()
    return judge


def parse_form(text: str, definitions: Iterable[ir.Definition] = ()) -> ir.Form:
    """What follows a check's quote, such as `never a after b`. Its `let` names are checked, and stay as names."""
    return cast(ir.Form, _parse_part(text, "form", tuple(definitions)))


def parse_pattern(text: str, definitions: Iterable[ir.Definition] = ()) -> ir.Pattern:
    return cast(ir.Pattern, _parse_part(text, "pattern", tuple(definitions)))


def parse_definitions(text: str, earlier: Iterable[ir.Definition] = ()) -> tuple[ir.Definition, ...]:
    """The `let` and `remember` statements in the text, which may use each other and the earlier ones."""
    return cast(ir.Judge, _parse_part(text, "judge", tuple(earlier))).definitions


def _parse_part(text: str, start: str, definitions: tuple[ir.Definition, ...]) -> ir.Node:
    problems = Problems(text)
    tree = parse_tree(text, start, problems)
    part: ir.Node = Builder(text, _names_in(tree, definitions), problems).transform(tree)
    validate(part, definitions, problems)
    problems.raise_any()
    return part


def _names_in(tree: Tree[Token], earlier: Iterable[ir.Definition]) -> DefinedNames:
    """A `$name` may be used before it is defined, so the names are gathered before anything is built."""
    names = DefinedNames.of(earlier)
    for statement in tree.children:
        match statement:
            case Tree(data="constant", children=[str(variable), *_]):
                names.constants.add(variable[1:])
            case Tree(data="remember", children=[str(variable), keys, *_]):
                names.memories.setdefault(variable[1:], len(keys.children) if isinstance(keys, Tree) else 0)
    return names
