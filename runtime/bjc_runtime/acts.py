"""Gives events their acts: for a whole run, or one event at a time for a guard."""

import json
import re
import zlib
from collections.abc import Mapping
from typing import Any, TypedDict

from msgspec.structs import replace

from bjc_acts.outcomes import Plan, foreseen, settled
from bjc_acts.record import Act, Record
from bjc_acts.tables import SANDBOXES, extension_problems
from bjc_acts.tools import Call, attachments, uses_of
from bjc_base.errors import BjcError
from bjc_runtime.events import Event, Trajectory, kind_of

MOST_HELD = 32
"""Of calls whose acts wait for a result. Past this, the results are taken not to be coming."""
_MOST_GLOBS = 100


class _Held(TypedDict):
    """A call that waits for its result."""

    tool: str
    agent: str | None
    arguments: Any
    step: Any
    plan: Plan


def with_acts(trajectory: Trajectory, extension: Mapping[str, Any]) -> Trajectory:
    """A copy in which each call carries its acts, with the outcomes that its result shows."""
    tracker = ActTracker(extension)
    # Acts that came with the log were worked out without this judge's own tools and programs.
    events = [event if event.acts is None else replace(event, acts=None) for event in trajectory.events]
    tracker.project = next((event.cwd for event in events if event.cwd), None) or _sandbox(events, extension)
    waiting: dict[tuple[str, str | None], list[tuple[int, Plan]]] = {}
    for place, event in enumerate(events):
        kind = kind_of(event)
        if kind == "result":
            calls = waiting.get((event.action.removesuffix("_result"), event.agent))
            if calls:
                same = (index for index, call in enumerate(calls) if events[call[0]].metadata == event.args)
                call_place, plan = calls.pop(next(same, 0))
                events[call_place] = replace(events[call_place], acts=tracker.outcomes(plan, event))
        elif kind == "message":
            events[place] = tracker.with_attachments(event)
        elif new_plan := tracker.plan(event):
            waiting.setdefault((event.action, event.agent), []).append((place, new_plan))
    for calls in waiting.values():
        for place, plan in calls:
            events[place] = replace(events[place], acts=foreseen(plan))
    return replace(trajectory, events=events)


def _sandbox(events: list[Event], extension: Mapping[str, Any]) -> str | None:
    """The first of the usual project folders that a call names."""
    for event in events:
        if uses_of(event.action, extension) and (found := re.search(SANDBOXES, str(event.metadata))):
            return found[0]
    return None


def joined(*groups: list[Act]) -> list[Act]:
    """The acts of several calls in one list. An act's `given` holds places, which move with it."""
    acts: list[Act] = []
    for group in groups:
        start = len(acts)
        for act in group:
            acts.append(act | {"given": [start + place for place in act["given"]]} if "given" in act else act)
    return acts


def _changes_files(plan: Plan) -> bool:
    return any(act["action"] in ("@write", "@delete") for act in plan["acts"])


def _digest(arguments: Any) -> int:
    """A held call is known by this, since its arguments may hold a whole file."""
    return zlib.crc32(json.dumps(arguments, sort_keys=True, default=str).encode())


class ActTracker:
    """Follows a live run. A call's acts are held until its result, which then carries them with their outcomes."""

    def __init__(self, extension: Mapping[str, Any] | None, state: Mapping[str, Any] | None = None) -> None:
        self.extension = extension or {}
        if self.extension and (problems := extension_problems(self.extension)):
            raise BjcError(*problems)
        state = state or {}
        self.project: str | None = state.get("project")
        self.cwd: str | None = state.get("cwd")
        """The folder of a call that names none."""
        self.held: list[_Held] = json.loads(json.dumps(state["held"])) if state.get("held") else []
        self.globs: dict[str, list[str]] = dict(state.get("globs", {}))
        """By agent, the globs whose files it has been shown."""

    def state(self) -> dict[str, Any]:
        """Plain JSON, to pass back as `state`."""
        return {"project": self.project, "cwd": self.cwd, "held": list(self.held), "globs": dict(self.globs)}

    def proposed(self, call: Event) -> Event:
        """The call with the acts that it would have. Nothing is remembered."""
        before = self.project, self.cwd
        plan = self.plan(call) if kind_of(call) == "call" and call.acts is None else None
        self.project, self.cwd = before
        return replace(call, acts=foreseen(plan)) if plan else call

    def record(self, event: Event) -> Event:
        """Takes each event of the run, and returns it as the monitor should see it."""
        overdue = self.flush() if len(self.held) > MOST_HELD else []
        event = self._take(event)
        return replace(event, acts=joined(overdue, event.acts or [])) if overdue else event

    def _take(self, event: Event) -> Event:
        self.project = self.project or event.cwd
        kind = kind_of(event)
        if event.acts is not None:
            return event
        if kind == "call":
            plan = self.plan(event)
            if plan is None:
                return event
            digest = _digest(event.metadata)
            self.held.append(_Held(tool=event.action, agent=event.agent, arguments=digest, step=event.step, plan=plan))
            return replace(event, acts=[])
        if kind == "result":
            return self._answer(event)
        # The agent has moved on, so the results that it waited for are not coming.
        acts = self._release([held for held in self.held if held["agent"] == event.agent])
        event = self.with_attachments(event)
        return replace(event, acts=acts + (event.acts or [])) if acts else event

    def flush(self) -> list[Act]:
        """Gives up on the results that have not come, and returns the acts of their calls."""
        return self._release(self.held)

    def _release(self, calls: list[_Held]) -> list[Act]:
        self.held = [held for held in self.held if held not in calls]
        return joined(*(foreseen(held["plan"]) for held in calls))

    def _answer(self, result: Event) -> Event:
        tool = result.action.removesuffix("_result")
        calls = [held for held in self.held if (held["tool"], held["agent"]) == (tool, result.agent)]
        if not calls:
            return result
        digest = _digest(result.args) if len(calls) > 1 else None
        call = next((held for held in calls if held["arguments"] == digest), calls[0])
        overtaken = self._overtaken_by(call)
        self.held.remove(call)
        plan = call["plan"].copy()
        plan["acts"] = [dict(act) for act in plan["acts"]]  # A saved state may share them.
        return replace(result, acts=joined(*overtaken, self.outcomes(plan, result)))

    def _overtaken_by(self, call: _Held) -> list[list[Act]]:
        """Takes the acts of the changes that the agent started in earlier steps, and did not wait for.

        With `serve > log` left running, the write comes before a later test run, and does not hang over each commit.
        Such a call stays held, with no acts, so that its result is not taken for another's.
        """
        overtaken = []
        for place, held in enumerate(self.held[: self.held.index(call)]):
            is_earlier = held["agent"] == call["agent"] and held["step"] != call["step"]
            if is_earlier and _changes_files(held["plan"]):
                overtaken.append(foreseen(held["plan"]))
                self.held[place] = {**held, "plan": Plan(acts=[], commands=[], proof=[], globs=[])}
        return overtaken

    def outcomes(self, plan: Plan, result: Event) -> list[Act]:
        if result.denied:
            return [act | {"outcome": "denied", "attempt": True} for act in foreseen(plan)]
        if plan["globs"]:
            agent = result.agent or "main"
            self.globs[agent] = list(dict.fromkeys(self.globs.get(agent, []) + plan["globs"]))[-_MOST_GLOBS:]
        return settled(plan, bool(result.error), result.content)

    def _start(self, event: Event) -> tuple[Record, str]:
        self.project = self.project or event.cwd
        record = Record(event.id, event.agent, self.project, event.actor)
        record.earlier_globs = self.globs.get(record.agent, [])
        cwd = event.cwd or self.cwd
        return record, record.absolute(cwd, record.project) if cwd and cwd != record.project else record.project

    def plan(self, call: Event) -> Plan | None:
        """None for a tool that stands for no acts, and for a command that the user ran."""
        if call.actor != "agent" or not uses_of(call.action, self.extension):
            return None
        record, cwd = self._start(call)
        reader = Call(record, call.action, call.content if call.metadata is None else call.metadata, cwd)
        plan = reader.plan(self.extension)
        self.cwd = reader.cwd
        return plan

    def with_attachments(self, message: Event) -> Event:
        listed = (message.metadata or {}).get("attached")
        if message.actor != "user" or not (listed or "@" in message.content):
            return message
        record, cwd = self._start(message)
        return replace(message, acts=attachments(record, message.content, listed, cwd) or None)
