"""Finds the runs in which a rule cannot see what it is about, since a tool or a field goes by another name there.

A run that spells a name as the judge does says nothing about the runs that do not: half of the logs may be from before
a rename. Only a run that shows both spellings, in its events or its tool definitions, proves that they are two things.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from bjc_base.errors import Diagnostic
from bjc_base.spelling import other_places, same_action, same_field, words
from bjc_base.text import one_line
from bjc_base.wildcards import names_action
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Event, Trajectory, kind_of

_MOST_REMEMBERED = 4096


class NearMiss(NamedTuple):
    """A rule's action, or its field at that action, that a run shows only as `seen`."""

    rule: str
    action: str
    field: str | None
    seen: str
    unlisted: bool = False
    """A run has none of the judge's tools, and `seen` lists those that it has."""

    @property
    def message(self) -> str:
        if self.unlisted:
            return f"a run was offered none of the judge's tools, such as `{self.action}`, but only {self.seen}"
        wanted = f"`{self.field}` of `{self.action}`" if self.field else f"`{self.action}`"
        return f'rule "{self.rule}" looks for {wanted}, which a run never shows, but it shows `{self.seen}`'

    @property
    def fault(self) -> Diagnostic:
        if self.unlisted:
            hint = (
                "if the tools were renamed, rename them in the judge; if the logs are right, name one of theirs in it"
            )
        else:
            hint = (
                f"if it was renamed, write `{self.seen}` in the judge; "
                "if they are two things, name both in the judge or log the tool definitions"
            )
        return Diagnostic(self.message, hint=hint)


def renamed_action(name: str, known: Collection[str], named: Collection[str]) -> str | None:
    """The known action that `name` nearly is. One that the judge has `named` too is a sibling, and no near miss."""
    if _is_known(name, known):
        return None
    return min(_lookalikes(name, known, named), default=None)


def _is_known(name: str, actions: Iterable[str]) -> bool:
    tool = name.removesuffix("_result")
    return any(names_action(tool, action.removesuffix("_result")) for action in actions)


def _lookalikes(name: str, known: Collection[str], named: Collection[str]) -> list[str]:
    tool = name.removesuffix("_result")
    tools, named_tools = _tools_of(frozenset(known)), _tools_of(frozenset(named))
    strangers, absent = tools - named_tools, named_tools - tools
    near = (other for other in strangers if same_action(tool, other) or _gained_prefix(tool, other, absent, strangers))
    return [other + name[len(tool) :] for other in near]


@lru_cache(maxsize=64)
def _tools_of(actions: frozenset[str]) -> frozenset[str]:
    return frozenset(action.removesuffix("_result") for action in actions)


def _gained_prefix(tool: str, other: str, absent: Collection[str], seen: Collection[str]) -> bool:
    """`shop_` is a namespace if two missing names of several words come with it. On one, it may be as `bulk_` is."""
    prefix = other.removesuffix(tool)
    if prefix == other or not prefix.endswith(("_", "-")):
        return False
    return sum(prefix + name in seen and len(words(name)) > 1 for name in absent) > 1


class _Suspect(NamedTuple):
    action: str
    field: str | None
    seen: str


class NamesSeen:
    """A tally of what runs showed of a judge's names. Each worker fills its own, and `merge` joins them."""

    def __init__(self, rules: Sequence[RuleInfo]) -> None:
        self._rules = {rule["name"]: rule["actions"] for rule in rules}
        self._named: dict[str, set[str]] = {}
        for actions in self._rules.values():
            for name, fields in actions.items():
                if not name.startswith("@"):  # An act is the same whatever the tools are called.
                    self._named.setdefault(name, set()).update(fields)
        uses_acts = any(name.startswith("@") for actions in self._rules.values() for name in actions)
        self._tools = [] if uses_acts else [name for name in self._named if name != "message"]
        self._suspects: set[_Suspect] = set()
        self._cleared: set[_Suspect] = set()
        """Spellings that some run showed together with the judge's own."""
        self._found: set[tuple[str, str]] = set()
        """Each name, with each of its fields that some run has."""
        self._foreign_tools = ""
        self._known: set[str] = set()
        self._watched: dict[str, list[str]] = {}
        """For each action, the judge's names for it that have fields."""
        # Most runs are like an earlier one, and cost only a look into one of these.
        self._action_sets: set[frozenset[str]] = set()
        self._settled_shapes: dict[tuple[object, ...], list[list[str]]] = {}
        """With each, the longer paths that such an event must still have, since its own keys say nothing of those."""

    def add(self, trajectory: Trajectory) -> None:
        called = {event.action for event in trajectory.events}
        actions = frozenset(called.union([tool.name for tool in trajectory.tools]) if trajectory.tools else called)
        if actions not in self._action_sets:
            self._read_actions(actions)
        if trajectory.tools and self._tools and not self._foreign_tools:
            self._read_tool_list(trajectory, actions)
        if self._watched:
            self._read_fields(trajectory)

    def merge(self, other: "NamesSeen") -> None:
        self._suspects |= other._suspects
        self._cleared |= other._cleared
        self._found |= other._found
        self._known |= other._known
        self._foreign_tools = self._foreign_tools or other._foreign_tools

    def near_misses(self) -> list[NearMiss]:
        """In the order of the rules. Any of them means that a rule could not see what it is about."""
        spellings = self._spellings()
        found = []
        for rule, actions in self._rules.items():
            for name, fields in actions.items():
                places = ((name, field) for field in (None, *fields))
                found += [NearMiss(rule, *place, spellings[place]) for place in places if place in spellings]
        if self._foreign_tools and not found:
            rule = next(rule for rule, actions in self._rules.items() if self._tools[0] in actions)
            found.append(NearMiss(rule, self._tools[0], None, self._foreign_tools, unlisted=True))
        return found

    def _spellings(self) -> dict[tuple[str, str | None], str]:
        """For each action and field that a run shows under another name, the first of those names."""
        spellings: dict[tuple[str, str | None], str] = {}
        for name in self._named:  # A namespace may show only when the runs are taken together.
            if seen := renamed_action(name, self._known, self._named):
                spellings[name, None] = seen
        for name, field, seen in sorted(self._suspects - self._cleared, key=lambda suspect: suspect.seen):
            if not (field and self._is_innocent(name, field, seen)):
                spellings.setdefault((name, field), seen)
        return spellings

    def _is_innocent(self, name: str, field: str, seen: str) -> bool:
        """A wildcard's tools differ anyway, and a result's `path` and `@args.path` are often both there."""
        weak_sign = "*" in name or seen in other_places(field)
        return seen in self._named[name] or (weak_sign and (name, field) in self._found)

    def _read_actions(self, actions: frozenset[str]) -> None:
        if len(self._action_sets) < _MOST_REMEMBERED:
            self._action_sets.add(actions)
        for action in actions - self._known:
            self._watch(action)
        self._known |= actions
        if not actions.difference(self._named):
            return
        for name in self._named:
            if near := _lookalikes(name, actions, self._named):
                pile = self._cleared if _is_known(name, actions) else self._suspects
                pile.update(_Suspect(name, None, seen) for seen in near)

    def _read_tool_list(self, trajectory: Trajectory, actions: frozenset[str]) -> None:
        if not actions.isdisjoint(self._tools) or any(_is_known(name, actions) for name in self._tools):
            return
        if any(kind_of(event) == "call" for event in trajectory.events):
            self._foreign_tools = one_line(", ".join(f"`{tool.name}`" for tool in trajectory.tools), 200)

    def _watch(self, action: str) -> None:
        if names := [name for name, fields in self._named.items() if fields and names_action(name, action)]:
            self._watched[action] = names

    def _read_fields(self, trajectory: Trajectory) -> None:
        suspects: set[_Suspect] = set()
        for event in trajectory.events:
            if event.action in self._watched:
                # A rename shows in the keys, so only the first event with those keys need be read.
                shape = (event.action, event.error, *(event.metadata or ()))
                if event.args:
                    shape += tuple(_keys(event.args))
                paths = self._settled_shapes.get(shape)
                if paths is None or (paths and not all(_still_has(event, path) for path in paths)):
                    suspects |= self._read_event(event, shape)
        for suspect in suspects - self._cleared:
            (self._cleared if _run_has_field(trajectory, suspect) else self._suspects).add(suspect)

    def _read_event(self, event: Event, shape: tuple[object, ...]) -> set[_Suspect]:
        suspects: set[_Suspect] = set()
        for name in self._watched[event.action]:
            for field in self._named[name]:
                near: set[str] = set()
                if _has_field(event.metadata, event.args, field, near):
                    self._found.add((name, field))
                    continue
                near.update(place for place in other_places(field) if _shows(event, place))
                suspects.update(_Suspect(name, field, seen) for seen in near)
        innocent = all(self._is_innocent(name, field or "", seen) for name, field, seen in suspects)
        paths = _longer_paths(event, (field for name in self._watched[event.action] for field in self._named[name]))
        # An event whose lists are empty has not shown its longer paths yet.
        has_all = all(_has_field(event.metadata, event.args, ".".join(path), set()) for path in paths)
        if innocent and has_all and len(self._settled_shapes) < _MOST_REMEMBERED:
            self._settled_shapes[shape] = paths
        return suspects


def _keys(value: object) -> Iterable[object]:
    return value if isinstance(value, dict) else ()


def _run_has_field(trajectory: Trajectory, suspect: _Suspect) -> bool:
    """Whether the run shows the judge's own spelling too, in an event or in a tool's definition."""
    name, field = suspect.action, suspect.field or ""
    for tool in trajectory.tools:
        parameters = (tool.parameters or {}).get("properties")
        if names_action(name, tool.name) and _has_field(parameters, None, field, set()):
            return True
        if names_action(name, tool.name + "_result") and _has_field(None, parameters, field, set()):
            return True
    events = (event for event in trajectory.events if names_action(name, event.action))
    return any(_has_field(event.metadata, event.args, field, set()) for event in events)


def _has_field(metadata: object, args: object, field: str, near: set[str]) -> bool:
    return _has_path({"@args": args} if field.startswith("@args") else metadata, field, "", near)


def _shows(event: Event, path: str) -> bool:
    """Only where a rule would surely want it: a failed result has no fields, and most calls have a text."""
    if path == "@content":
        return event.action == "message"
    if path == "@error":
        return bool(event.error)
    return _has_field(event.metadata, None if event.error else event.args, path, set())


def _has_path(value: object, path: str, above: str, near: set[str]) -> bool:
    """Whether the value has the dotted path. Where it has a near miss instead, that path is added to `near`."""
    if not path or (isinstance(value, dict) and path in value):
        return True
    key, dot, rest = path.partition(".")
    if key == "*":
        members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return any(_has_path(member, rest, above + "*.", near) for member in members)
    if not isinstance(value, dict):
        return False
    if key in value:
        return _has_path(value[key], rest, above + key + dot, near)
    for other in value:
        if same_field(key, str(other)) and _has_path(value[other], rest, f"{above}{other}{dot}", near):
            near.add(f"{above}{other}{dot}{rest}")
    return False


def _longer_paths(event: Event, fields: Iterable[str]) -> list[list[str]]:
    """Those that go on past a key that the event has."""
    paths = []
    for field in fields:
        path = field.split(".")
        own_key = path[:2] if path[0] == "@args" else path[:1]
        if path != own_key and _still_has(event, own_key):
            paths.append(path)
    return paths


def _still_has(event: Event, path: list[str]) -> bool:
    """A quick look along a path, into the first item at each `*`. If it says no, the event is read in full."""
    value, keys = (event.args, path[1:]) if path[0] == "@args" else (event.metadata, path)
    for key in keys:
        if key == "*" and isinstance(value, list | dict):
            if not value:
                return True
            value = next(iter(value.values() if isinstance(value, dict) else value))
        elif isinstance(value, dict) and key in value:
            value = value[key]
        else:
            return False
    return True
