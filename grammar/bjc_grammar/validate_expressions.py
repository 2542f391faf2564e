"""The rules for conditions, expressions and `$names` that the grammar cannot state."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bjc_base.errors import did_you_mean
from bjc_base.regex_safety import regex_problem
from bjc_base.text import counted
from bjc_grammar import ir
from bjc_grammar.functions import FUNCTIONS
from bjc_grammar.names import DefinedNames, in_order_of_use
from bjc_grammar.printer import print_expression
from bjc_grammar.problems import Problems, suggest

Problem = tuple[str, str]
"""A message and a hint."""

_WITH_PATHS = ("@args", "@value")
_PLAIN = ("@content", "@actor", "@action", "@kind", "@step", "@time", "@error", "@denied", "@agent", "@server")
OWN_FIELDS = _PLAIN + _WITH_PATHS

MOST_PARTS = 2_000
"""Of one expression, its literals aside. Each part becomes code."""
MOST_WRITTEN_OUT = 100_000
"""Of a named value, with the names in it replaced. Without a limit, each could double the one before."""
MOST_LEVELS = 60
"""Of a named value when written out, and of a path."""
MOST_NESTED_LOOPS = 4
"""Each one multiplies the time that a case takes."""


def validate_expressions(root: ir.Node, definitions: Sequence[ir.Definition], problems: Problems) -> None:
    names = DefinedNames.of(definitions)
    looped_over = {id(loop.over) for loop in root.find(ir.Loop)}
    for node in root.find(ir.Node):
        problem = (
            _field_problem(node)
            or _test_problem(node)
            or _function_problem(node)
            or _definition_problem(node, names)
            or _reference_problem(node, names)
            or _size_problem(node)
        )
        if isinstance(node, ir.MemoryValues) and id(node) not in looped_over:
            hint = f"write `${node.name}[KEY]`, or go over its values with `for v in ${node.name}`"
            problem = f"`${node.name}` is a memory with keys", hint
        if problem:
            problems.add(node.span, *problem)
    constants = in_order_of_use((each for each in definitions if isinstance(each, ir.Constant)), problems)
    sizes = _measure(constants, {}, problems)
    for form in root.find(ir.Has):
        _measure(form.named, sizes, problems)


def _field_problem(node: ir.Node) -> Problem | None:
    if not (isinstance(node, ir.Field) and node.own):
        return None
    name = f"@{node.path[0]}"
    if name not in OWN_FIELDS:
        hint = did_you_mean(name, OWN_FIELDS) or f"use {', '.join(OWN_FIELDS)}, or drop `@` for metadata"
        return f"an event has no field `{print_expression(node)}`", hint
    if len(node.path) > 1 and name not in _WITH_PATHS:
        return f"`{name}` has no fields inside it", "only `@args`, `@value` and metadata take a path"
    return None


def _test_problem(node: ir.Node) -> Problem | None:
    match node:
        case ir.Compare(operator="<" | "<=" | ">" | ">=", value=str() | bool()):
            return f"`{node.operator}` compares numbers", "write a number without quotes; for a date, use time(x)"
        case ir.Holds(expression=ir.Scalar(value=int() | float() as amount)) if not isinstance(amount, bool):
            return "a number alone is no condition", "a comma ends a condition, so write 1500 for 1,500"
        case ir.Bind(negated=True):
            return "`not` cannot apply to a variable's binding", "remove `not`; `never` forbids a repeated value"
        case ir.Matches() | ir.Search() if problem := regex_problem(node.regex, re.I if node.ignore_case else 0):
            return problem
        case ir.Search():
            return _compared_list(node.operand)
        case ir.Comparison():
            return _compared_list(node.left) or (None if node.operator == "in" else _compared_list(node.right))
        case ir.Logic() if any(isinstance(part, ir.Scalar) and isinstance(part.value, str) for part in node.operands):
            hint = 'write `x in ["a", "b"]`; for commands or globs, join whole matchers with `|`'
            return f"a string is no condition, so it cannot stand beside `{node.operator}`", hint
    return None


def _compared_list(operand: ir.Expression) -> Problem | None:
    if not (isinstance(operand, ir.Field | ir.Path) and operand.many):
        return None
    path = print_expression(operand)
    hint = f"say which of them: `any(v ... for v in {path})` or `all(v ... for v in {path})`"
    return f"`{path}` is a list of values, and cannot be compared here", hint


def _function_problem(node: ir.Node) -> Problem | None:
    if not isinstance(node, ir.Call | ir.Aggregate):
        return None
    name, function = node.function, FUNCTIONS.get(node.function)
    if function is None:
        return f"there is no function `{name}`", suggest(name, FUNCTIONS)
    if isinstance(node, ir.Aggregate):
        hint = f"make a list first: `{name}([X for n in L])`"
        return None if function.english_loop else (f"`{name}` takes no `for`", hint)
    given = len(node.arguments)
    if function.least == 0:
        hint = f"write `{function.signature}`" + ("; the length of a list is `len(L)`" if name == "count" else "")
        return f"`{name}` needs a `for`", hint
    if given < function.least or given > (function.most or given):
        return f"`{name}` cannot take {counted(given, 'argument')}", f"write `{function.signature}`"
    return None


def _definition_problem(node: ir.Node, names: DefinedNames) -> Problem | None:
    match node:
        case ir.Constant() if node.name in names.memories:
            return f"`${node.name}` is both a constant and a memory", "rename one"
        case ir.Constant() if read := _first_read(node.value):
            hint = "put text in double quotes; to keep a value from the run, use `remember`"
            return f"a constant cannot depend on the run, but this reads `{print_expression(read)}`", hint
        case ir.Remember() | ir.Lookup() if len(node.keys) != (wanted := names.memories.get(node.name, 0)):
            message = f"`${node.name}` has {counted(wanted, 'key')}, but this gives {len(node.keys)}"
            return message, "give as many as its first `remember` does"
        case ir.Loop() if len(set(node.names)) < len(node.names):
            return "this `for` gives two values one name", "rename one"
    return None


def _first_read(value: ir.Expression) -> ir.Expression | None:
    reads = ir.Field | ir.Lookup | ir.MemoryValues | ir.Question
    return next((node for node in value.find(ir.Node) if isinstance(node, reads)), None)


def _reference_problem(node: ir.Node, names: DefinedNames) -> Problem | None:
    match node:
        case ir.ConstantRef() if node.name not in names.constants and node.name.isdigit():
            return f"`${node.name}` is not defined", f"for the amount, write `{node.name}`"
        case ir.ConstantRef() if node.name not in names.constants:
            hint = "define it with `let` or `remember`; a variable can only be bound, by `FIELD = $name` standing alone"
            return f"`${node.name}` is not defined", did_you_mean(f"${node.name}", names.spelt()) or hint
        case ir.Bind() if meant := names.one_slip_from(node.variable):
            message = f"`${node.variable}` would be a new variable, but it is one slip away from `${meant}`"
            return message, f"write `${meant}`, or give the variable a name that is less alike"
    return None


def _size_problem(node: ir.Node) -> Problem | None:
    if isinstance(node, ir.Field | ir.Path) and len(node.path) > MOST_LEVELS:
        return f"this path has more than {MOST_LEVELS} keys", "see the event's real fields with `bjc events`"
    if not isinstance(node, ir.Holds | ir.Named | ir.Constant | ir.Remember):
        return None
    parts = sum(not isinstance(part, ir.Scalar | ir.ListOf | ir.ObjectOf) for part in node.find(ir.Node))
    if parts > MOST_PARTS:
        return f"this expression has more than {MOST_PARTS:,} parts", "use `in [...]`, or a table in a constant"
    if _nested_loops(node) > MOST_NESTED_LOOPS:
        return f"more than {MOST_NESTED_LOOPS} `for`s are nested here", "look values up in a memory or a table"
    return None


def _nested_loops(node: ir.Node) -> int:
    return isinstance(node, ir.Aggregate | ir.Comprehension) + max(map(_nested_loops, node.children()), default=0)


class _Size(NamedTuple):
    parts: int = 1
    levels: int = 1


def _measure(
    values: Sequence[ir.Constant | ir.Named], known: Mapping[str, _Size], problems: Problems
) -> dict[str, _Size]:
    """The size of each value once written out, by its name as spelt. Each uses only the names before it."""
    sizes = dict(known) if values else {}
    for named in values:
        size = _written_out(named.value, sizes)
        if size.parts > MOST_WRITTEN_OUT or size.levels > MOST_LEVELS:
            message = f"written out, this value has more than {MOST_WRITTEN_OUT:,} parts or {MOST_LEVELS} levels"
            problems.add(named.span, message, "build it from fewer names")
            break
        sizes[f"${named.name}" if isinstance(named, ir.Constant) else named.name] = size
    return sizes


def _written_out(node: ir.Node, sizes: Mapping[str, _Size]) -> _Size:
    if isinstance(node, ir.ConstantRef | ir.Local):
        inner = [sizes.get(node.name if isinstance(node, ir.Local) else f"${node.name}", _Size())]
    else:
        inner = [_written_out(child, sizes) for child in node.children()]
    return _Size(1 + sum(size.parts for size in inner), 1 + max((size.levels for size in inner), default=0))
