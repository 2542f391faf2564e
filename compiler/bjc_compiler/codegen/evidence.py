"""Writes the facts that explain an expression. They are worked out only when a message needs them.

A *fact* gives a value that the expression read. The left side of a comparison that failed also says what it should have
been, and leads the message. For `paid = price * len(seats)`, with `price = $fare[flight].amount`, they are:

    paid is 80, not 120; price is 40, $fare[HA12].amount is 40 (e5), len(seats) is 3

A list that is only measured or gone over, such as `seats`, is not shown, and nor is a key that its lookup shows.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from bjc_compiler.codegen.context import Scope
from bjc_compiler.codegen.expressions import Writer
from bjc_compiler.codegen.python_text import bracketed, literal
from bjc_compiler.core.forms import Spread, Test
from bjc_grammar import ir
from bjc_grammar.printer import print_expression

MOST_FACTS = 16
_LONGEST_LABEL = 100
_EXPECTED = {
    "=": "not",
    "<": "not under",
    "<=": "over the limit of",
    ">": "not over",
    ">=": "short of",
    "in": "not in",
    "contains": "without",
}
_EXPECTED_OF_TIMES = {"<": "not before", "<=": "later than", ">": "not after", ">=": "earlier than"}


@dataclass(frozen=True)
class _Place:
    """Where a node stands in its condition."""

    scope: Scope
    wanted: bool | None = True
    """The truth that it needs for the condition to hold; None if it is no condition."""
    hidden: frozenset[str] = frozenset()
    """The names of loops around it whose items are not shown."""
    whole: bool = True
    """False if only a part or a measure of it is used."""


class FactWriter:
    """For the conditions of one method. `named` has the names from `with`."""

    def __init__(self, writer: Writer, named: Mapping[str, ir.Expression]) -> None:
        self._writer = writer
        self._named = named
        self._unvisited: dict[str, ir.Expression] = {}
        self._told: set[str] = set()

    def facts(self, test: Test, scope: Scope, wanted: bool | None = True) -> list[str]:
        """Code for each fact."""
        self._unvisited, self._told = dict(self._named), set()
        if isinstance(test, ir.Like):
            return []
        return list(self._visit(test.field if isinstance(test, Spread) else test, _Place(scope, wanted)))

    def _visit(self, node: ir.Node, place: _Place) -> Iterator[str]:
        if len(self._told) >= MOST_FACTS:
            return
        if isinstance(node, ir.Expression) and _stands_alone(node, place):
            if isinstance(node, ir.Aggregate) and node.function == "all" and place.wanted:
                yield from self._first_failing(node, place)
                return
            yield from self._own_facts(node, place)
        if isinstance(node, ir.Local) and node.name in self._unvisited and node.name not in place.scope.looping:
            definition = self._unvisited.pop(node.name)
            yield from self._visit(definition, replace(place, wanted=None, whole=False))
        for child in node.children():
            yield from self._visit(child, _place_of(child, node, place))

    def _own_facts(self, node: ir.Expression, place: _Place) -> Iterator[str]:
        if isinstance(node, ir.Comparison):
            yield from self._comparison(node, place)
        elif isinstance(node, ir.Present) and place.wanted and _is_read(node.operand):
            yield from self._fact(node.operand, place, self._writer.write(node, place.scope).text)
        elif place.whole and _is_read(node):
            yield from self._fact(node, place)

    def _comparison(self, comparison: ir.Comparison, place: _Place) -> Iterator[str]:
        left, right, operator = comparison.left, comparison.right, comparison.operator
        unit = self._unit(left) or self._unit(right)
        if place.wanted and operator in _EXPECTED and _reads_the_run(left):
            words = _EXPECTED[operator]
            if unit == "time":
                words = _EXPECTED_OF_TIMES.get(operator, words)
            truth = self._writer.write(comparison, place.scope).text
            yield from self._fact(left, place, truth, literal(words), self._shown(right, unit, place), unit=unit)
        elif _reads_the_run(left):
            yield from self._fact(left, place, unit=unit)
            if _reads_the_run(right) and operator != "in":
                yield from self._fact(right, place, unit=unit)

    def _first_failing(self, aggregate: ir.Aggregate, place: _Place) -> Iterator[str]:
        writer = self._writer
        over = writer.read_as("collection", aggregate.loop.over, place.scope).text
        item, scope = writer.loop(aggregate.loop, place.scope)
        facts = bracketed(f"lambda {item}: [", self._visit(aggregate.item, replace(place, scope=scope)), "]")
        yield "*" + writer.call("first_failing", over, writer.truths(aggregate, place.scope), facts)

    def _fact(self, node: ir.Expression, place: _Place, *failure: str, unit: str | None = None) -> Iterator[str]:
        """`failure` is code for the truth of the test of it, and for what that test wanted."""
        if isinstance(node, ir.Call) and node.function == "time":
            node, unit = node.arguments[0], None  # As the log spells it.
        label = print_expression(node)
        if not failure and (label in self._told or len(label) > _LONGEST_LABEL):
            return
        self._told.add(label)
        name, origin = literal(label[:_LONGEST_LABEL]), []
        if lookup := self._lookup_under(node):
            keys = [literal(lookup.name), *(self._writer.write(key, place.scope).text for key in lookup.keys)]
            origin = ["origin=" + self._writer.method("memory.origin", *keys)]
            written = print_expression(lookup)
            if lookup.keys and label.startswith(written):  # Its keys are shown by their values: `$fare[HA12].amount`.
                self._told.update(map(print_expression, lookup.keys))
                rest = label.removeprefix(written)
                name = self._writer.method("memory.label", *keys) + (rest and f" + {literal(rest)}")
        yield self._writer.call("fact", name, self._shown(node, unit or self._unit(node), place), *failure, *origin)

    def _shown(self, node: ir.Expression, unit: str | None, place: _Place) -> str:
        code = self._writer.write(node, place.scope).text
        return self._writer.call(f"spelt_{unit}", code) if unit else code

    def _lookup_under(self, node: ir.Expression) -> ir.Lookup | None:
        """The lookup that a path starts from, perhaps by way of a name."""
        seen = set()
        while True:
            if isinstance(node, ir.Path | ir.Index):
                node = node.base
            elif isinstance(node, ir.Local) and node.name in self._named and node.name not in seen:
                seen.add(node.name)
                node = self._named[node.name]
            else:
                return node if isinstance(node, ir.Lookup) else None

    def _unit(self, node: ir.Expression, depth: int = 0) -> str | None:
        """Whether a number is a "time" or a "duration", so that it is not shown as bare seconds."""
        match node:
            case ir.Call(function="time") | ir.Field(own=True, path=("time",)):
                return "time"
            case ir.Duration():
                return "duration"
            case ir.Local() if node.name in self._named and depth < 6:
                return self._unit(self._named[node.name], depth + 1)
            case ir.ConstantRef() if depth < 6:
                return self._unit(self._writer.module.definitions[node.name], depth + 1)
            case ir.Arithmetic(operator="+" | "-"):
                units = [self._unit(node.left, depth), self._unit(node.right, depth)]
                if units == ["time", "time"]:
                    return "duration"
                return "time" if "time" in units else units[0] or units[1]
        return None


def _place_of(child: ir.Node, parent: ir.Node, place: _Place) -> _Place:
    is_branch = isinstance(parent, ir.If) and child is not parent.condition
    wanted = place.wanted if isinstance(parent, ir.Logic) or is_branch else None
    is_base = isinstance(parent, ir.Path | ir.Index) and child is parent.base
    is_measured = isinstance(parent, ir.Call) and parent.function == "len"
    is_gone_over = isinstance(parent, ir.Loop) and child is parent.over
    is_searched = isinstance(parent, ir.Comparison) and parent.operator == "in" and child is parent.right
    hidden = place.hidden | set(parent.loop.names if isinstance(parent, ir.Aggregate | ir.Comprehension) else ())
    return _Place(place.scope, wanted, hidden, whole=not (is_base or is_measured or is_gone_over or is_searched))


def _stands_alone(node: ir.Node, place: _Place) -> bool:
    """Whether it can be worked out again for a message: it asks nothing, and reads no loop's item."""
    return not any(node.find(ir.Question)) and not any(name.name in place.hidden for name in node.find(ir.Local))


def _reads_the_run(expression: ir.Expression) -> bool:
    return any(isinstance(node, ir.Field | ir.Local | ir.Lookup | ir.MemoryValues) for node in expression.find(ir.Node))


def _is_read(expression: ir.Expression) -> bool:
    """Whether it is a value from the run, or the length of one, and not something worked out from those."""
    if isinstance(expression, ir.Index):
        return not isinstance(expression.base, ir.ConstantRef)
    is_length = isinstance(expression, ir.Call) and expression.function == "len"
    return is_length or isinstance(expression, ir.Field | ir.Local | ir.Lookup | ir.Path)
