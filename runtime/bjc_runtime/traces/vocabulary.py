"""What a set of runs contains: the actions, who takes them, and their fields. Rules are written in these words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import read_text
from bjc_runtime.events import Event, Tool, Trajectory, kind_of
from bjc_runtime.traces.dialects import parse_tools
from bjc_runtime.traces.values import MISSHAPEN, as_text, decode, first

_DEPTH = 6
_FIELDS_IN_AN_ACTION = 200
_VALUES_IN_A_FIELD = 50
_VALUE_LENGTH = 2000


@dataclass
class FieldUse:
    count: int = 0
    """The events that have it."""
    values: Counter[str] = field(default_factory=Counter)
    """The texts of its first distinct values, whole and unmasked."""
    has_more: bool = False
    """Whether it has values besides these."""

    def note(self, value: Any) -> None:
        text = as_text(value)
        if text in self.values or (len(self.values) < _VALUES_IN_A_FIELD and len(text) <= _VALUE_LENGTH):
            self.values[text] += 1
        else:
            self.has_more = True

    def typical(self, limit: int = 5) -> list[str]:
        return [text for text, _ in self.values.most_common(limit)]


@dataclass
class ActionUse:
    count: int = 0
    errors: int = 0
    actors: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    fields: dict[str, FieldUse] = field(default_factory=dict)
    """By the path that a rule would use, such as `items.*.sku`. Lists and objects are there too, with no values."""
    content: FieldUse = field(default_factory=FieldUse)

    def note(self, event: Event) -> None:
        self.count += 1
        self.errors += bool(event.error)
        self.actors[event.actor] += 1
        self.kinds[kind_of(event)] += 1
        if event.content:
            self.content.count += 1
            self.content.note(event.content)
        seen = set()
        for path, value in _paths(event.metadata or {}, "", _DEPTH):
            if path not in self.fields:
                if len(self.fields) >= _FIELDS_IN_AN_ACTION:
                    continue
                self.fields[path] = FieldUse()
            use = self.fields[path]
            use.count += path not in seen
            seen.add(path)
            if not isinstance(value, dict | list):
                use.note(value)


def _paths(holder: dict[str, Any] | list[Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in holder.items() if isinstance(holder, dict) else (("*", item) for item in holder):
        if value is not None:
            path = prefix + _segment(key)
            yield path, value
            if isinstance(value, dict | list) and depth > 1:
                yield from _paths(value, path + ".", depth - 1)


def _segment(key: str) -> str:
    """An object that is keyed by ids has no fields to name, so a rule reaches into it with `*`."""
    if key == "*" or (sum(map(str.isdigit, key)) >= 4 and not key.isalpha()):
        return "*"
    return key if key.replace("-", "_").isidentifier() else f"`{key}`"


@dataclass
class Vocabulary:
    trajectories: int = 0
    events: int = 0
    actions: dict[str, ActionUse] = field(default_factory=dict)
    agents: Counter[str] = field(default_factory=Counter)
    tools: dict[str, Tool] = field(default_factory=dict)
    """The tools that were on offer, called or not."""

    @classmethod
    def of(cls, trajectories: Iterable[Trajectory], tools: Iterable[Tool] = ()) -> "Vocabulary":
        vocabulary = cls(tools={tool.name: tool for tool in tools})
        for trajectory in trajectories:
            vocabulary.add(trajectory)
        return vocabulary

    def add(self, trajectory: Trajectory) -> None:
        self.trajectories += 1
        self.events += len(trajectory.events)
        for tool in trajectory.tools:
            self.tools.setdefault(tool.name, tool)
        for event in trajectory.events:
            if event.action not in self.actions:
                self.actions[event.action] = ActionUse()
            self.actions[event.action].note(event)
            if event.agent:
                self.agents[event.agent] += 1


def read_tools(path: Path) -> tuple[Tool, ...]:
    """Tool definitions from a JSON file: a list or `{tools}`, as OpenAI, Anthropic or MCP's `tools/list` write them."""
    try:
        value = decode(read_text(path))
    except (ValueError, RecursionError) as error:
        raise BjcError(Diagnostic(f"this is not valid JSON: {error}", str(path), getattr(error, "lineno", 0))) from None
    listed = first(first(value, "result") or value, "tools", "functions") or value
    with suppress(*MISSHAPEN):
        if tools := parse_tools(listed if isinstance(listed, list) else [listed]):
            return tools
    raise BjcError(Diagnostic("it holds no tool definitions", str(path), hint="give a JSON list of {name, parameters}"))
