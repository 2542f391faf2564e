"""The actions that a phrase can name, with what the samples and tool definitions show of each."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from bjc_compiler.analysis.names import declared_fields
from bjc_compiler.drafting.offline.words import stem, stem_set, stems, tokens
from bjc_compiler.drafting.samples import Samples
from bjc_grammar import ir
from bjc_grammar.spelling import is_bare, read_path
from bjc_runtime.traces.vocabulary import ActionUse

CONTENT = ir.Field(path=("content",), own=True)
PATH_FIELDS = ("file_path", "filePath", "path", "file", "filename", "target_file")
COMMAND_FIELDS = ("command", "cmd")
_SPEECH = stem_set("send message reply respond say user customer")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_MOST_TEXTS = 500
_DEEPEST = 3


@dataclass(frozen=True)
class Attribute:
    field: ir.Field
    values: tuple[str, ...]

    @cached_property
    def words(self) -> tuple[str, ...]:
        return stems(next((key for key in reversed(self.field.path) if key), ""))

    @cached_property
    def is_id(self) -> bool:
        return bool({"id", "key", "ref", "number", "sku", "code"} & set(self.words))

    @cached_property
    def is_prose(self) -> bool:
        """Its values are free text, which the next run words differently. "in transit" and "New York" are not."""
        return any(re.search(r"(?:\S+\s+){3}\S|^[A-Z][a-z]+ing [a-z]", value) for value in self.values)

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.values) and all(map(_NUMBER.fullmatch, self.values)) and "id" not in self.words


@dataclass
class Action:
    name: str
    actor: Literal["user", "agent"] | None = None
    """Set for messages, which both sides send."""
    attributes: list[Attribute] = field(default_factory=list)
    texts: dict[ir.Field, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Free text, in lower case."""
    by_user: bool = False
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
        """For `check_out` or `take_off`, the one word that its verb and particle make."""
        verb, particle, *_ = *tokens(self.tool.rpartition("__")[2]), "", ""
        return stem(verb + particle) if particle in ("in", "out", "on", "off", "up", "back") else ""

    @property
    def is_speech(self) -> bool:
        return set(self.words) <= _SPEECH

    @property
    def takes_a_file(self) -> bool:
        return any(each.field.path[0] in PATH_FIELDS for each in self.attributes)

    def matcher(self, *conditions: ir.Condition) -> ir.Matcher:
        quoted = "*" in self.name or not is_bare(self.name)
        return ir.Matcher(name=self.name, actor=self.actor, conditions=conditions, quoted=quoted)


def catalog(samples: Samples) -> list[Action]:
    vocabulary = samples.vocabulary
    actions = [_seen(name, use) for name, use in vocabulary.actions.items() if name != "message"]
    actions += [
        Action(name, attributes=_declared(tool.parameters), seen=False)
        for name, tool in vocabulary.tools.items()
        if name not in vocabulary.actions
    ]
    if "message" in vocabulary.actions:
        actions += [Action("message", "user", by_user=True, by_agent=False), Action("message", "agent")]
    known = {(action.name, action.actor): action for action in actions}
    for run in samples.runs:
        for event in run.events:
            if action := known.get((event.action, event.actor if event.action == "message" else None)):  # type: ignore[arg-type]
                prose = {key: value for key, value in (event.metadata or {}).items() if isinstance(value, str)}
                places = {ir.Field(path=(key,)): text for key, text in prose.items() if re.search(r"[ /.]\D", text)}
                for place, text in (places or {CONTENT: event.content}).items():
                    if len(action.texts[place]) < _MOST_TEXTS:
                        action.texts[place].add(text[:2000].lower())
    return sorted(actions, key=lambda action: action.name)


def _seen(name: str, use: ActionUse) -> Action:
    attributes = [
        Attribute(ir.Field(path=path), tuple(sorted(seen.values)))
        for written, seen in use.fields.items()
        if (path := read_path(written)) and len(path) <= _DEEPEST
    ]
    by_user, by_agent = set(use.actors) == {"user"}, "agent" in use.actors
    return Action(name, None, attributes, by_user=by_user, by_agent=by_agent, fails=use.errors > 0)


def _declared(schema: Any) -> list[Attribute]:
    return [
        Attribute(ir.Field(path=tuple(None if key == "*" else key for key in path)), tuple(use.values))
        for path, use in declared_fields(schema)
        if path
    ]
