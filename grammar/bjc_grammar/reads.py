"""What a judge reads: which fields of which events, and which of its own definitions."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bjc_grammar import ir

Aliases = Mapping[str, ir.Field]
"""The field that each name from `with` or `for` stands for, if it is just a field: `line` for `lines.*`."""


class Read(NamedTuple):
    matcher: ir.Matcher
    field: ir.Field
    test: ir.FieldCondition | None
    """What is asked of the field, if a simple condition can say it."""


class Definitions:
    """Hands out each of a judge's definitions once, to the first part that uses it."""

    def __init__(self, judge: ir.Judge) -> None:
        self.unused: dict[str, list[ir.Definition]] = {}
        """By name, as it is spelt. A memory may have several statements."""
        for definition in judge.definitions:
            name = definition.name if isinstance(definition, ir.Let) else f"${definition.name}"
            self.unused.setdefault(name, []).append(definition)

    def newly_used_by(self, part: ir.Node) -> list[ir.Definition]:
        """Those that it names, and those that they name."""
        used: list[ir.Definition] = []
        waiting = [part]
        while waiting and self.unused:
            for node in waiting.pop().find(ir.Node):
                found = self.unused.pop(_name_used(node), [])
                used += found
                waiting += found
        return used


def _name_used(node: ir.Node) -> str:
    if isinstance(node, ir.ConstantRef | ir.Lookup | ir.MemoryValues):
        return f"${node.name}"
    return node.name if isinstance(node, ir.Matcher) and not node.quoted else ""


def reads_of(tree: ir.Node) -> Iterator[Read]:
    """Lets must be inlined."""
    for node in tree.find(ir.Node):
        for matcher in _subjects(node):
            yield from (Read(matcher, field, test) for field, test in _fields_of_part(node))


def _subjects(node: ir.Node) -> tuple[ir.Matcher, ...]:
    """The matchers whose events give the node its fields."""
    if isinstance(node, ir.Has):
        return node.each.matchers
    if isinstance(node, ir.Sum | ir.Count | ir.Remember):
        return node.pattern.matchers
    return (node,) if isinstance(node, ir.Matcher) else ()


def _fields_of_part(part: ir.Node) -> Iterator[tuple[ir.Field, ir.FieldCondition | None]]:
    aliases = dict(_inside(part.loop, {})) if isinstance(part, ir.Remember) and part.loop else {}
    for child in part.children():
        if isinstance(child, ir.Named) and (field := _field_for(child.value, aliases)):
            aliases[child.name] = field
    for child in part.children():
        if not isinstance(child, ir.Pattern):
            yield from _fields(child, aliases)


def _fields(node: ir.Node, aliases: Aliases) -> Iterator[tuple[ir.Field, ir.FieldCondition | None]]:
    match node:
        case ir.FieldCondition():
            yield node.field, node
        case ir.Present() if field := _field_for(node.operand, aliases):
            yield field, ir.Exists(field=field, span=node.span)
        case ir.Comparison(operator="=" | "!=", right=ir.Scalar(value=value)) if field := _field_for(
            node.left, aliases
        ):
            yield field, ir.Compare(field=field, operator="=", value=value, span=node.span)
        case ir.Aggregate() | ir.Comprehension():
            yield from _fields(node.loop, aliases)
            yield from _fields(node.item, _inside(node.loop, aliases))
        case ir.Loop():
            yield from _fields(node.over, aliases)
            yield from _fields(node.where, _inside(node, aliases)) if node.where else ()
        case ir.Field() | ir.Path() if field := _field_for(node, aliases):
            yield field, None
        case _:
            for child in node.children():
                yield from _fields(child, aliases)


def _field_for(expression: ir.Node, aliases: Aliases) -> ir.Field | None:
    match expression:
        case ir.Field():
            return expression
        case ir.Path(base=ir.Local(name=name)) if name in aliases:
            return ir.Field(path=aliases[name].path + expression.path, own=aliases[name].own, span=expression.span)
    return None


def _inside(loop: ir.Loop, aliases: Aliases) -> Aliases:
    inner = {name: field for name, field in aliases.items() if name not in loop.names}
    if len(loop.names) == 1 and (listed := _field_for(loop.over, aliases)):
        # A path with `*` is already a flat list of the items.
        inner[loop.names[0]] = listed if listed.many else listed.model_copy(update={"path": (*listed.path, None)})
    return inner
