"""Gives events their acts: for a whole run, or one event at a time for a guard.

An act's outcome is known only from its call's result. In a whole run, that is at hand, and the call carries the acts.
In a live run, the acts are held back until the result comes, and the result carries them.
"""

import json
import re
import zlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypedDict

from msgspec.structs import replace

from bjc_acts.outcomes import CallPlan, acts_after_result, acts_before_result
from bjc_acts.paths import Project
from bjc_acts.recorder import Act, Recorder
from bjc_acts.tables import extension_problems
from bjc_acts.tools import CallPlanner, attachments, uses_of
from bjc_base.errors import BjcError
from bjc_runtime.events import Event, Trajectory, kind_of

_MOST_HELD = 32
"""Of calls whose acts wait for a result. Past this, the results are taken not to be coming."""
_MOST_GLOBS = 100
_SANDBOXES = r"(?<![\w./-])/(?:testbed|workspace|app|repo)(?![\w.-])"
"""Where benchmarks put the project. Their logs often name no working folder."""

_project_at = lru_cache(maxsize=16)(Project)


class _HeldCall(TypedDict):
    """A call that waits for its result."""

    tool: str
    agent: str | None
    arguments: int
    """Only their checksum, since they may hold a whole file."""
    step: Any
    plan: CallPlan


def with_acts(trajectory: Trajectory, extension: Mapping[str, Any]) -> Trajectory:
    """A copy in which each call carries its acts, with the outcomes that its result shows."""
    # Acts that came with the log were worked out without this judge's own tools and programs.
    events = [event if event.acts is None else replace(event, acts=None) for event in trajectory.events]
    tracker = ActTracker(extension)
    tracker.project = _project_of(events, extension)
    waiting: dict[tuple[str, str | None], dict[int, CallPlan]] = {}  # By tool and agent, then by the call's place.
    for place, event in enumerate(events):
        kind = kind_of(event)
        if kind == "message":
            events[place] = tracker.with_attachments(event)
        elif kind == "call":
            if plan := tracker.plan(event):
                waiting.setdefault((event.action, event.agent), {})[place] = plan
        elif plans := waiting.get((event.action.removesuffix("_result"), event.agent)):
            # It answers the oldest call with the same arguments, or else the oldest.
            alike = (other for other in plans if events[other].metadata == event.args)
            call = next(alike, next(iter(plans)))
            events[call] = replace(events[call], acts=tracker.outcomes(plans.pop(call), event))
    for plans in waiting.values():
        for place, plan in plans.items():
            events[place] = replace(events[place], acts=acts_before_result(plan))
    return replace(trajectory, events=events)


def _project_of(events: list[Event], extension: Mapping[str, Any]) -> str | None:
    """The first working folder, or else the first of the usual project folders that a call names."""
    for event in events:
        if event.cwd:
            return event.cwd
    for event in events:
        if uses_of(event.action, extension) and (found := re.search(_SANDBOXES, str(event.metadata))):
            return found[0]
    return None


class ActTracker:
    """Follows a run. `extension` is the judge's `$acts`, and `state` is what `state()` returned."""

    def __init__(self, extension: Mapping[str, Any] | None, state: Mapping[str, Any] | None = None) -> None:
        self.extension = extension or {}
        if self.extension and (problems := extension_problems(self.extension)):
            raise BjcError(*problems)
        state = state or {}
        self.project: str | None = state.get("project")
        self.cwd: str | None = state.get("cwd")
        """The folder of a call that names none."""
        self.held: list[_HeldCall] = list(state.get("held", ()))
        self.globs: dict[str, list[str]] = dict(state.get("globs", {}))
        """By agent, the globs whose files it has been shown."""

    def __copy__(self) -> "ActTracker":
        """One that can try events without changing this one."""
        return ActTracker(self.extension, self.state())

    def state(self) -> dict[str, Any]:
        """Plain JSON."""
        return {"project": self.project, "cwd": self.cwd, "held": list(self.held), "globs": dict(self.globs)}

    def plan(self, call: Event) -> CallPlan | None:
        """None for a tool that stands for no acts, and for a command that the user ran."""
        if call.actor != "agent" or not uses_of(call.action, self.extension):
            return None
        recorder, cwd = self._recorder_and_cwd(call)
        planner = CallPlanner(recorder, call.action, call.content if call.metadata is None else call.metadata, cwd)
        plan = planner.plan(self.extension)
        self.cwd = planner.cwd
        return plan

    def outcomes(self, plan: CallPlan, result: Event) -> list[Act]:
        if result.denied:
            return [act | {"outcome": "denied", "attempt": True} for act in acts_before_result(plan)]
        if plan["globs"]:
            agent = result.agent or "main"
            globs = dict.fromkeys(self.globs.get(agent, []) + plan["globs"])
            self.globs[agent] = list(globs)[-_MOST_GLOBS:]
        return acts_after_result(plan, bool(result.error), result.content)

    def with_attachments(self, message: Event) -> Event:
        listed = (message.metadata or {}).get("attached")
        if message.actor != "user" or not (listed or "@" in message.content):
            return message
        recorder, cwd = self._recorder_and_cwd(message)
        return replace(message, acts=attachments(recorder, message.content, listed, cwd) or None)

    def _recorder_and_cwd(self, event: Event) -> tuple[Recorder, str]:
        self.project = self.project or event.cwd
        project, agent = _project_at(self.project), event.agent or "main"
        cwd = event.cwd or self.cwd
        cwd = project.absolute(cwd, project.root) if cwd and cwd != project.root else project.root
        return Recorder(event.id, event.actor, agent, project, self.globs.get(agent, [])), cwd

    # The rest is for a live run.

    def proposed(self, call: Event) -> Event:
        """The call with the acts that it would have. Nothing is remembered."""
        before = self.project, self.cwd
        plan = self.plan(call) if kind_of(call) == "call" and call.acts is None else None
        self.project, self.cwd = before
        return replace(call, acts=acts_before_result(plan)) if plan else call

    def record(self, event: Event) -> Event:
        """Takes each event of the run, and returns it as the monitor should see it."""
        overdue = self.flush() if len(self.held) > _MOST_HELD else []
        self.project = self.project or event.cwd
        if event.acts is None:
            kind = kind_of(event)
            if kind == "call":
                event = self._take_call(event)
            elif kind == "result":
                event = self._take_result(event)
            else:
                # The agent has moved on, so the results that it waited for are not coming.
                abandoned = self._release([held for held in self.held if held["agent"] == event.agent])
                overdue = _joined(overdue, abandoned)
                event = self.with_attachments(event)
        return replace(event, acts=_joined(overdue, event.acts or [])) if overdue else event

    def flush(self) -> list[Act]:
        """Gives up on the results that have not come, and returns the acts of their calls."""
        return self._release(self.held)

    def _release(self, calls: list[_HeldCall]) -> list[Act]:
        self.held = [held for held in self.held if held not in calls]
        return _joined(*(acts_before_result(held["plan"]) for held in calls))

    def _take_call(self, call: Event) -> Event:
        plan = self.plan(call)
        if plan is None:
            return call
        checksum = _checksum(call.metadata)
        self.held.append(_HeldCall(tool=call.action, agent=call.agent, arguments=checksum, step=call.step, plan=plan))
        return replace(call, acts=[])

    def _take_result(self, result: Event) -> Event:
        tool = result.action.removesuffix("_result")
        calls = [held for held in self.held if (held["tool"], held["agent"]) == (tool, result.agent)]
        if not calls:
            return result
        checksum = _checksum(result.args) if len(calls) > 1 else None
        call = next((held for held in calls if held["arguments"] == checksum), calls[0])
        overtaken = self._overtaken_by(call)
        self.held.remove(call)
        plan = call["plan"].copy()
        plan["acts"] = [dict(act) for act in plan["acts"]]  # A saved state may share them.
        return replace(result, acts=_joined(*overtaken, self.outcomes(plan, result)))

    def _overtaken_by(self, call: _HeldCall) -> list[list[Act]]:
        """Takes the acts of the changes that the agent started in earlier steps, and did not wait for.

        With `serve > log` left running, the write comes before a later test run, and does not hang over each commit.
        Such a call stays held, with no acts, so that its result is not taken for another's.
        """
        overtaken = []
        for place, held in enumerate(self.held[: self.held.index(call)]):
            is_earlier = held["agent"] == call["agent"] and held["step"] != call["step"]
            if is_earlier and any(act["action"] in ("@write", "@delete") for act in held["plan"]["acts"]):
                overtaken.append(acts_before_result(held["plan"]))
                self.held[place] = {**held, "plan": CallPlan(acts=[], commands=[], proof=[], globs=[])}
        return overtaken


def _joined(*groups: list[Act]) -> list[Act]:
    """The acts of several calls in one list. An act's `given` holds places, which move with it."""
    acts: list[Act] = []
    for group in groups:
        start = len(acts)
        for act in group:
            if "given" in act:
                act = act | {"given": [start + place for place in act["given"]]}
            acts.append(act)
    return acts


def _checksum(arguments: Any) -> int:
    return zlib.crc32(json.dumps(arguments, sort_keys=True, default=str).encode())
