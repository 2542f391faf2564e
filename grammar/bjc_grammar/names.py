"""The names that a judge defines with `let` and `remember`: what each stands for, and what uses it."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from os.path import commonprefix
from typing import NamedTuple, TypeVar

from bjc_base.text import one_line
from bjc_grammar import ir
from bjc_grammar.problems import Problems

DefinitionT = TypeVar("DefinitionT", ir.Let, ir.Constant)


class DefinedNames(NamedTuple):
    """The `$names`, without their `$`."""

    constants: set[str]
    memories: dict[str, int]
    """How many keys each has, by its first `remember`."""

    @classmethod
    def of(cls, definitions: Iterable[ir.Definition]) -> "DefinedNames":
        names = cls(set(), {})
        for definition in definitions:
            if isinstance(definition, ir.Constant):
                names.constants.add(definition.name)
            elif isinstance(definition, ir.Remember):
                names.memories.setdefault(definition.name, len(definition.keys))
        return names

    def spelt(self) -> list[str]:
        return [f"${name}" for name in sorted({*self.constants, *self.memories})]

    def one_slip_from(self, typed: str) -> str | None:
        """A defined name that differs only in case, by one letter, or by a swap of two."""
        close = (name for name in (*self.constants, *self.memories) if _is_one_slip(typed.lower(), name.lower()))
        return min(close, default=None)


def _is_one_slip(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    at = len(commonprefix([shorter, longer]))
    if len(shorter) < len(longer):
        return shorter[at:] == longer[at + 1 :]
    is_swap = shorter[at : at + 2] == longer[at : at + 2][::-1]
    rest = at + (2 if is_swap else 1)
    return shorter[rest:] == longer[rest:]


def _names_in(part: ir.Node) -> Iterator[str]:
    """What may refer to a definition, spelt as by `ir.name_of`."""
    for node in part.find(ir.Node):
        if isinstance(node, ir.ConstantRef | ir.Lookup | ir.MemoryValues):
            yield f"${node.name}"
        elif isinstance(node, ir.Matcher) and not node.quoted:
            yield node.name


def definitions_used(parts: Iterable[ir.Node], definitions: Iterable[ir.Definition]) -> list[ir.Definition]:
    """The definitions that the parts use, directly or through others, in the order in which they are reached."""
    unreached: dict[str, list[ir.Definition]] = {}  # A memory may have several statements.
    for definition in definitions:
        unreached.setdefault(ir.name_of(definition), []).append(definition)
    used: list[ir.Definition] = []
    waiting = list(parts)
    while waiting and unreached:
        for name in _names_in(waiting.pop()):
            reached = unreached.pop(name, [])
            used += reached
            waiting += reached
    return used


def in_order_of_use(definitions: Iterable[DefinitionT], problems: Problems) -> list[DefinitionT]:
    """Each definition after those that it uses. A name that is defined twice, or by itself, is reported."""
    by_name: dict[str, DefinitionT] = {}
    for definition in definitions:
        name = ir.name_of(definition)
        if (first := by_name.setdefault(name, definition)) is not definition:
            problems.add(definition.span, f"`{name}` is already defined on line {first.span.line}", "rename one")
    uses = {name: [used for used in _names_in(by_name[name]) if used in by_name] for name in by_name}
    while True:
        try:
            return [by_name[name] for name in TopologicalSorter(uses).static_order()]
        except CycleError as error:
            cycle = error.args[1][::-1]
            name, chain = cycle[0], one_line(" -> ".join(cycle), 200)
            hint = "" if name.startswith("$") else "to mean the action of that name, put it in backticks"
            problems.add(by_name[name].span, f"`{name}` is defined by itself: {chain}", hint)
            uses[name] = []  # With this cycle broken, the next round finds any other.
