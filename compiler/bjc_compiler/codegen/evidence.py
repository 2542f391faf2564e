"""Chooses the values that a message shows to explain an expression. They are worked out only when it is needed.

For `nonfree <= total - free * len(passengers)`, with `free = $tier[$profile[user].level]`, those are the two sides,
`total`, `free`, `$profile[user].level`, `user` and `len(passengers)`; but not the whole of `passengers` or the profile.
"""

from collections.abc import Mapping, Sequence

from bjc_compiler.codegen.expressions import Scope, Writer
from bjc_compiler.codegen.python_text import bracketed, literal
from bjc_compiler.core.forms import Spread, Test
from bjc_grammar import ir
from bjc_grammar.printer import print_expression

MOST_VALUES = 12


def deciding_values(tests: Sequence[tuple[Test, Scope]], named: Mapping[str, ir.Expression], writer: Writer) -> str:
    """Code for a dict of each value, under the expression as written. `named` has the names from `with`."""
    chooser = _Chooser(named, writer)
    for test, scope in tests:
        chooser.scope = scope
        if isinstance(test, Spread):
            chooser.show(test.field)
        elif not isinstance(test, ir.Like):
            chooser.visit(test, frozenset())
    return bracketed("{", (f"{literal(label)}: {code}" for label, code in chooser.values.items()), "}")


class _Chooser:
    def __init__(self, named: Mapping[str, ir.Expression], writer: Writer) -> None:
        self.values: dict[str, str] = {}
        self.scope = Scope()
        self._unvisited = dict(named)
        self._writer = writer

    def show(self, expression: ir.Expression) -> None:
        label = print_expression(expression)
        if label not in self.values and len(label) <= 100 and len(self.values) < MOST_VALUES:
            self.values[label] = self._writer.write(expression, self.scope).text

    def visit(self, node: ir.Node, hidden: frozenset[str], whole: bool = True, compared: bool = False) -> None:
        """`hidden` names belong to loops around it. Unless it is used `whole`, only a part of it matters."""
        if isinstance(node, ir.Expression) and _can_stand_alone(node, hidden):
            if whole and (_is_telling(node) or (compared and _reads_the_run(node))):
                self.show(node)
            if isinstance(node, ir.Aggregate) and node.function == "all" and len(self.values) < MOST_VALUES:
                label = f"the first {' and '.join(node.loop.names)} to fail"
                self.values.setdefault(label, self._writer.first_failing(node, self.scope))
        if isinstance(node, ir.Local) and node.name not in hidden and node.name in self._unvisited:
            self.visit(self._unvisited.pop(node.name), frozenset(), whole=False)
        for child in node.children():
            self._visit_child(node, child, hidden)

    def _visit_child(self, node: ir.Node, child: ir.Node, hidden: frozenset[str]) -> None:
        if isinstance(node, ir.Aggregate | ir.Comprehension):
            hidden |= set(node.loop.names)
        is_base = isinstance(node, ir.Path | ir.Index) and child is node.base
        is_measured = isinstance(node, ir.Call) and node.function == "len"
        is_gone_over = isinstance(node, ir.Loop) and child is node.over
        self.visit(child, hidden, not (is_base or is_measured or is_gone_over), isinstance(node, ir.Comparison))


def _can_stand_alone(expression: ir.Expression, hidden: frozenset[str]) -> bool:
    return not any(expression.find(ir.Question)) and not any(name.name in hidden for name in expression.find(ir.Local))


def _reads_the_run(expression: ir.Expression) -> bool:
    return any(isinstance(node, ir.Field | ir.Local | ir.Lookup | ir.MemoryValues) for node in expression.find(ir.Node))


def _is_telling(expression: ir.Expression) -> bool:
    if isinstance(expression, ir.Index):
        return not isinstance(expression.base, ir.ConstantRef)
    is_length = isinstance(expression, ir.Call) and expression.function == "len"
    return is_length or isinstance(expression, ir.Field | ir.Local | ir.Lookup | ir.Path)
