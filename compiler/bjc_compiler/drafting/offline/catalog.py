"""The actions that a phrase can name, with what the samples and tool definitions show of each."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from bjc_compiler.analysis.names import declared_fields
from bjc_compiler.drafting.offline.words import Words, stem, stems, tokens
from bjc_compiler.drafting.samples import Samples
from bjc_grammar import ir
from bjc_grammar.spelling import is_bare, read_path
from bjc_runtime.traces.vocabulary import ActionUse

_DEEPEST = 3


@dataclass(frozen=True)
class Attribute:
    """A field, with the values that the samples give it."""

    field: ir.Field
    values: tuple[str, ...]

    @cached_property
    def words(self) -> tuple[str, ...]:
        return stems(next((key for key in reversed(self.field.path) if key), ""))

    @cached_property
    def is_id(self) -> bool:
        return bool({"id", "key", "ref", "number", "code"} & set(self.words))

    @cached_property
    def is_prose(self) -> bool:
        """Its values are free text, which the next run words differently. "in transit" and "New York" are not."""
        return any(re.search(r"(?:\S+\s+){3}\S|^[A-Z][a-z]+ing [a-z]", value) for value in self.values)

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.values) and all(re.fullmatch(r"-?\d+(\.\d+)?", value) for value in self.values)

    def named_in(self, words: Words) -> frozenset[str]:
        return frozenset(word for term in self.words for word in words.like(term))


@dataclass
class Action:
    name: str
    attributes: list[Attribute] = field(default_factory=list)
    by_agent: bool = True
    fails: bool = False
    seen: bool = True
    """False if only the spec or a tool definition gives it."""

    @property
    def tool(self) -> str:
        return self.name.removesuffix("_result")

    @property
    def is_result(self) -> bool:
        return self.name != self.tool

    @cached_property
    def words(self) -> tuple[str, ...]:
        """An MCP server's prefix says nothing of what its tool does."""
        return stems(self.tool.rpartition("__")[2])

    @cached_property
    def compound(self) -> str:
        """For `check_out` or `sign_in`, the one word that its verb and particle make."""
        verb, particle, *_ = *tokens(self.tool.rpartition("__")[2]), "", ""
        return stem(verb + particle) if particle in ("in", "out", "on", "off", "up", "back") else ""

    def attribute(self, place: ir.Field) -> Attribute | None:
        return next((each for each in self.attributes if each.field == place), None)

    def matcher(self, *conditions: ir.Condition) -> ir.Matcher:
        return ir.Matcher(name=self.name, conditions=conditions, quoted="*" in self.name or not is_bare(self.name))


def catalog(samples: Samples) -> list[Action]:
    vocabulary = samples.vocabulary
    actions = [_seen(name, use) for name, use in vocabulary.actions.items() if name != "message"]
    for name, tool in vocabulary.tools.items():
        if name not in vocabulary.actions:
            actions.append(Action(name, _declared(tool.parameters), seen=False))
    return sorted(actions, key=lambda action: action.name)


def _seen(name: str, use: ActionUse) -> Action:
    attributes = []
    for written, seen in use.fields.items():
        if (path := read_path(written)) and len(path) <= _DEEPEST:
            attributes.append(Attribute(ir.Field(path=path), tuple(sorted(seen.values))))
    return Action(name, attributes, by_agent="agent" in use.actors, fails=use.errors > 0)


def _declared(schema: Any) -> list[Attribute]:
    attributes = []
    for path, use in declared_fields(schema):
        if path:
            field = ir.Field(path=tuple(None if key == "*" else key for key in path))
            attributes.append(Attribute(field, tuple(use.values)))
    return attributes
