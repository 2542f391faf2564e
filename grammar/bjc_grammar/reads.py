"""Which fields of which events a judge reads."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bjc_grammar import ir


class Read(NamedTuple):
    matcher: ir.Matcher
    field: ir.Field
    test: ir.FieldCondition | None = None
    """What is asked of the field, if a simple condition can say it."""


Aliases = Mapping[str, Sequence[Read]]
"""The fields that a memory, or a name from `with` or `for`, stands for: `line` for `lines.*`."""


def reads_of(tree: ir.Node, memories: Sequence[ir.Remember] = ()) -> Iterator[Read]:
    """Lets must be inlined. A path into one of the `memories` is a read of the events that fill it.

    After `remember $order[id] = @value from get_result`, `$order[id].status` reads `@value.status` of `get_result`.
    """
    stored: dict[str, list[Read]] = {}
    for memory in memories:
        for matcher in memory.pattern.matchers:
            sources = _sources(memory.value, matcher, _aliases_in(memory, matcher, {}))
            stored.setdefault(f"${memory.name}", []).extend(sources)
    for node in tree.find(ir.Node):
        for matcher in _subjects(node):
            aliases = _aliases_in(node, matcher, stored)
            for child in node.children():
                if not isinstance(child, ir.Pattern):
                    yield from _reads(child, matcher, aliases)


def _subjects(node: ir.Node) -> tuple[ir.Matcher, ...]:
    """The matchers whose events give the node its fields."""
    if isinstance(node, ir.Has):
        return node.each.matchers
    if isinstance(node, ir.Sum | ir.Count | ir.Remember):
        return node.pattern.matchers
    return (node,) if isinstance(node, ir.Matcher) else ()


def _aliases_in(part: ir.Node, matcher: ir.Matcher, outer: Aliases) -> Aliases:
    if isinstance(part, ir.Remember) and part.loop:
        return _inside(part.loop, matcher, outer)
    aliases = dict(outer)
    if isinstance(part, ir.Has):
        for named in part.named:
            aliases[named.name] = _sources(named.value, matcher, aliases)
    return aliases


def _reads(node: ir.Node, matcher: ir.Matcher, aliases: Aliases, parent: ir.Node | None = None) -> Iterator[Read]:
    """The reads in a condition or an expression whose fields are those of the matcher's events."""
    match node:
        case ir.FieldCondition():
            yield Read(matcher, node.field, node)
        case ir.Aggregate() | ir.Comprehension():
            yield from _reads(node.loop, matcher, aliases)
            yield from _reads(node.item, matcher, _inside(node.loop, matcher, aliases))
        case ir.Loop():
            yield from _reads(node.over, matcher, aliases)
            if node.where:
                yield from _reads(node.where, matcher, _inside(node, matcher, aliases))
        case _:
            if isinstance(node, ir.Field | ir.Path):
                for read in _sources(node, matcher, aliases):
                    yield read._replace(test=_test(parent, read.field))
            for child in node.children():
                yield from _reads(child, matcher, aliases, node)


def _test(node: ir.Node | None, field: ir.Field) -> ir.FieldCondition | None:
    """The simple condition that names the same values as the expression does."""
    match node:
        case ir.Present():
            return ir.Exists(field=field, span=node.span)
        case ir.Comparison(operator="=" | "!=", right=ir.Scalar(value=value)):
            return ir.Compare(field=field, operator="=", value=value, span=node.span)
        case ir.Comparison(operator="in", right=ir.ListOf(items=items)):
            values = tuple(item.value for item in items if isinstance(item, ir.Scalar))
            return ir.OneOf(field=field, values=values, span=node.span)
    return None


def _sources(expression: ir.Node, matcher: ir.Matcher, aliases: Aliases) -> Sequence[Read]:
    """The fields whose value the expression is, unchanged. A memory may be filled from several."""
    match expression:
        case ir.Field():
            return [Read(matcher, expression)]
        case ir.Local():
            return aliases.get(expression.name, ())
        case ir.Lookup():
            return aliases.get(f"${expression.name}", ())
        case ir.Path():
            bases = _sources(expression.base, matcher, aliases)
            return [_deeper(base, expression.path, expression.span) for base in bases]
    return ()


def _deeper(read: Read, path: tuple[str | None, ...], span: ir.Span) -> Read:
    return read._replace(field=ir.Field(path=read.field.path + path, own=read.field.own, span=span))


def _inside(loop: ir.Loop, matcher: ir.Matcher, aliases: Aliases) -> Aliases:
    """The aliases in the body of a loop. The several names of `for a, b in zip(...)` stand for no field."""
    if isinstance(loop.over, ir.MemoryValues):
        items = aliases.get(f"${loop.over.name}", ())
    else:
        # A path with `*` is already a flat list of the items.
        is_flat = isinstance(loop.over, ir.Field | ir.Path) and loop.over.many
        lists = _sources(loop.over, matcher, aliases)
        items = [read if is_flat else _deeper(read, (None,), read.field.span) for read in lists]
    return {**aliases, **dict.fromkeys(loop.names, items if len(loop.names) == 1 else ())}
