"""Finds the runs in which a rule cannot see what it is about, since a tool or a field goes by another name there.

A run that spells a name as the judge does says nothing about the runs that do not: half of the logs may be from before
a rename. Only a run that shows both spellings, in its events or its tool definitions, proves that they are two things.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from bjc_base.errors import Diagnostic
from bjc_base.spelling import other_places, same_action, words
from bjc_base.text import one_line
from bjc_base.wildcards import names_action
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Event, Trajectory, kind_of
from bjc_runtime.field_spellings import first_items_have, has_field, nested_paths, other_spellings

_MOST_SHAPES = 4096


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


def _tools_of(actions: Iterable[str]) -> set[str]:
    return {action.removesuffix("_result") for action in actions}


def _lookalikes(name: str, known: Collection[str], named: Collection[str]) -> list[str]:
    tool = name.removesuffix("_result")
    tools, named_tools = _tools_of(known), _tools_of(named)
    unnamed, absent = tools - named_tools, named_tools - tools
    similar = [other for other in unnamed if same_action(tool, other) or _gained_prefix(tool, other, absent, unnamed)]
    return [other + name.removeprefix(tool) for other in similar]


def _gained_prefix(tool: str, other: str, absent: Collection[str], seen: Collection[str]) -> bool:
    """`shop_` is a namespace if two missing names of several words come with it. On one, it may be as `bulk_` is."""
    prefix = other.removesuffix(tool)
    if prefix == other or not prefix.endswith(("_", "-")):
        return False
    return sum(prefix + name in seen and len(words(name)) > 1 for name in absent) > 1


class _Suspect(NamedTuple):
    """A spelling that may stand for an action of the judge, or for a field of that action."""

    action: str
    field: str | None
    seen: str


class NamesSeen:
    """A tally of what runs showed of a judge's names. Each worker fills its own, and `merge` joins them."""

    def __init__(self, rules: Sequence[RuleInfo]) -> None:
        self._rules = {rule["name"]: rule["actions"] for rule in rules}
        self._named: dict[str, set[str]] = {}
        """The judge's actions and wildcards, with the fields that it reads of each."""
        uses_acts = False
        for actions in self._rules.values():
            for name, fields in actions.items():
                if name.startswith("@"):  # An act is the same whatever the tools are called.
                    uses_acts = True
                else:
                    self._named.setdefault(name, set()).update(fields)
        self._tools = [] if uses_acts else [name for name in self._named if name != "message"]

        self._known: set[str] = set()
        """Every action of every run."""
        self._found: set[tuple[str, str]] = set()
        """Each name, with each of its fields that some run has."""
        self._suspects: set[_Suspect] = set()
        self._cleared: set[_Suspect] = set()
        """Spellings that some run showed together with the judge's own."""
        self._foreign_tools = ""

        # Most runs are like an earlier one, and cost only a look into these.
        self._resembled: dict[str, list[str]] = {}
        """For each action that looks like a name of the judge but is none, those names."""
        self._watched: dict[str, list[str]] = {}
        """For each action, the judge's names for it that have fields."""
        self._harmless_shapes: dict[tuple[object, ...], list[list[str]]] = {}
        """With each, the nested paths that such an event must still have, since its own keys say nothing of those."""

    def add(self, trajectory: Trajectory) -> None:
        actions = {event.action for event in trajectory.events}
        if trajectory.tools:
            actions.update(tool.name for tool in trajectory.tools)
            self._read_tool_list(trajectory, actions)
        if not actions <= self._known:
            for action in actions - self._known:
                self._learn(action)
        if self._resembled:
            self._read_actions(actions)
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
                for field in (None, *fields):
                    if (name, field) in spellings:
                        found.append(NearMiss(rule, name, field, spellings[name, field]))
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

    def _learn(self, action: str) -> None:
        self._known.add(action)
        if names := [name for name, fields in self._named.items() if fields and names_action(name, action)]:
            self._watched[action] = names
        tool = action.removesuffix("_result")
        if tool in self._named or f"{tool}_result" in self._named:
            return
        for name in self._named:
            named_tool = name.removesuffix("_result")
            if same_action(named_tool, tool) or tool.endswith(named_tool):
                self._resembled.setdefault(action, []).append(name)

    def _read_actions(self, actions: set[str]) -> None:
        resembled = {name for action in actions & self._resembled.keys() for name in self._resembled[action]}
        for name in resembled:
            verdicts = self._cleared if _is_known(name, actions) else self._suspects
            verdicts.update(_Suspect(name, None, seen) for seen in _lookalikes(name, actions, self._named))

    def _read_tool_list(self, trajectory: Trajectory, actions: set[str]) -> None:
        if self._foreign_tools or not self._tools or not actions.isdisjoint(self._tools):
            return
        offers_a_named_tool = any(_is_known(name, actions) for name in self._tools)
        if not offers_a_named_tool and any(kind_of(event) == "call" for event in trajectory.events):
            self._foreign_tools = one_line(", ".join(f"`{tool.name}`" for tool in trajectory.tools), 200)

    def _read_fields(self, trajectory: Trajectory) -> None:
        """A rename shows in an event's keys, its *shape*. So only the first event of each shape is read in full."""
        watched, harmless = self._watched, self._harmless_shapes
        suspects: set[_Suspect] = set()
        for event in trajectory.events:
            if event.action not in watched:
                continue
            shape = (event.action, event.error, *(event.metadata or ()))
            if event.args and isinstance(event.args, dict):
                shape += ("@args", *event.args)
            nested = harmless.get(shape)
            if nested is None or (nested and not first_items_have(event, nested)):
                suspects |= self._read_event(event, shape)
        for suspect in suspects:
            if suspect not in self._cleared:
                verdicts = self._cleared if _run_has_field(trajectory, suspect) else self._suspects
                verdicts.add(suspect)

    def _read_event(self, event: Event, shape: tuple[object, ...]) -> set[_Suspect]:
        suspects: set[_Suspect] = set()
        nested: list[list[str]] = []
        for name in self._watched[event.action]:
            nested += nested_paths(event, self._named[name])
            for field in self._named[name]:
                spellings = other_spellings(event, field)
                if spellings is None:
                    self._found.add((name, field))
                else:
                    suspects.update(_Suspect(name, field, seen) for seen in spellings)
        innocent = all(self._is_innocent(name, field or "", seen) for name, field, seen in suspects)
        # An event whose lists are empty has not shown how their items are spelled.
        shows_all = all(has_field(event.metadata, event.args, ".".join(path)) for path in nested)
        if innocent and shows_all and len(self._harmless_shapes) < _MOST_SHAPES:
            self._harmless_shapes[shape] = nested
        return suspects


def _run_has_field(trajectory: Trajectory, suspect: _Suspect) -> bool:
    """Whether the run shows the judge's own spelling too, in an event or in a tool's definition."""
    name, field = suspect.action, suspect.field or ""
    for tool in trajectory.tools:
        parameters = (tool.parameters or {}).get("properties")
        if names_action(name, tool.name) and has_field(parameters, None, field):
            return True
        if names_action(name, tool.name + "_result") and has_field(None, parameters, field):
            return True
    events = (event for event in trajectory.events if names_action(name, event.action))
    return any(has_field(event.metadata, event.args, field) for event in events)
