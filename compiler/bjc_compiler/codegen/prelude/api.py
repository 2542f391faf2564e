"""A run, and what a module's users call."""

import json
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Any, Self

from bjc_compiler.codegen.prelude.act_hits import NO_ACTS, acts_of
from bjc_compiler.codegen.prelude.acts import lacks_acts
from bjc_compiler.codegen.prelude.checks import Ask, RunState, skip_questions, summary
from bjc_compiler.codegen.prelude.clock import keep_time
from bjc_compiler.codegen.prelude.deferred import Deferred
from bjc_compiler.codegen.prelude.events import Hit, Json, as_event
from bjc_compiler.codegen.prelude.rules import Violation, fold, violation
from bjc_compiler.codegen.prelude.supplied import (
    ACT_CHECKS,
    ACT_ROUTES,
    ACTS,
    BEHAVIOR,
    DEADLINES,
    FINGERPRINT,
    JUDGE,
    PARTS,
    ROUTES,
    SKIPS_EVENTS,
    USES_ACTS,
    USES_DEADLINES,
    USES_DEFERRED,
    USES_DOUBTS,
    USES_ENCODING,
    USES_FRACTIONS,
    USES_MEMORY,
    USES_OBLIGATIONS,
    USES_QUESTIONS,
    USES_TABLES,
    USES_TIME,
)
from bjc_compiler.codegen.prelude.truth import Undecided

# For each actor and action that has occurred: the methods that take such an event, each with its class.
HANDLERS: dict[str, dict[str, list[tuple[Any, Any]]]] = {"user": {}, "agent": {}, "tool": {}}


def find_handlers(actor: str, action: str) -> list[tuple[Any, Any]]:
    found = []
    for only_actor, names, part, method in ROUTES:
        if only_actor in (None, actor) and any(fnmatchcase(action, name) for name in names):
            found.append((part, method))
    known = HANDLERS.setdefault(actor, {})
    if len(known) < 10_000:  # A log may have a new action in each event.
        known[action] = found
    return found


class Run:
    """The state of every check over one run, starting with these events."""

    def __init__(self, events: Sequence[Any] = ()) -> None:
        self.state = state = RunState()
        if USES_QUESTIONS:
            state.events = events
        if USES_ACTS:
            self.carriers: list[tuple[Any, Hit]] = []  # The events of this step that have acts.
        self.parts = {part: part(state) for part in PARTS}
        if events:
            self.feed(events)

    def feed(self, events: Sequence[Any]) -> None:
        parts, hit = self.parts, self.state.last
        if SKIPS_EVENTS:
            last_event = events[-1]
        step, label = int(hit["moment"]), hit["label"]  # Neighbours that the log labels alike share a step.
        for place, event in enumerate(events, hit["place"] + 1):
            if event.step is None or event.step != label:
                step += 1
                label = event.step
            try:
                methods = HANDLERS[event.actor][event.action]
            except KeyError:
                methods = find_handlers(event.actor, event.action)
            if SKIPS_EVENTS and not methods and event is not last_event:
                continue
            if USES_TIME:
                previous = hit
            hit = {"id": event.id, "actor": event.actor, "action": event.action, "moment": step, "place": place}
            if USES_TIME:
                keep_time(hit, event.time, previous)
            if USES_ACTS:
                self.await_acts(event, hit)
            for part, method in methods:
                if USES_DOUBTS:
                    try:
                        method(parts[part], event, hit)
                    except (RecursionError, ValueError, OverflowError):
                        parts[part].check.doubt(hit, "a value in it is too deep or too large to read")
                else:
                    method(parts[part], event, hit)
        self.pause_at(hit | {"label": label})

    def pause_at(self, last: Hit) -> None:
        if USES_ACTS:
            self.take_acts()
            last["moment"] = max(last["moment"], self.state.last["moment"])
        self.state.last = last
        if USES_DEADLINES:
            for part in DEADLINES:
                self.parts[part].check.tick(last)

    def await_acts(self, event: Any, hit: Hit) -> None:
        """A step's acts come after all of its events, so they wait until the next step begins."""
        if self.carriers and self.carriers[0][1]["moment"] < hit["moment"]:
            self.take_acts()
        if event.acts:
            self.carriers.append((event, hit))
        elif lacks_acts(event, ACTS):
            for part in ACT_CHECKS:
                self.parts[part].check.doubt(hit, NO_ACTS)

    def take_acts(self) -> None:
        carriers, self.carriers = self.carriers, []
        for carrier, hit in carriers:
            for act, own in acts_of(carrier, hit, max(hit["moment"], self.state.last["moment"])):
                for part, method in ACT_ROUTES.get(act.action, ()):
                    method(self.parts[part], act, own)
                self.state.last = own

    def judgment(self, name: str, complete: bool, ask: Ask | None = None, overturned: Collection[Any] = ()) -> Json:
        self.state.complete = complete
        if USES_QUESTIONS:
            self.state.ask, self.state.overturned = ask, overturned
        if USES_DEFERRED and self.state.news is None:  # Only a monitor keeps its answers.
            self.state.answers = {}
        rules = [rule.judge(self.parts, self.state) for rule in JUDGE]
        return {"behavior": BEHAVIOR, "trajectoryId": name, "verdict": fold(rules), "metaBehaviors": rules}

    def violations(self, news: dict[Any, Json], earlier: int) -> list[Violation]:
        """What the news makes false or error. It is about the events after the place `earlier`."""
        found = []
        for rule in JUDGE:
            found += rule.violations(self.parts, news, earlier)
        return found


class Result:
    """The verdict on one trajectory: "true", "false", "na" or "error"."""

    def __init__(self, judgment: Json) -> None:
        self._judgment = judgment
        self.verdict: str = judgment["verdict"]
        self.passed: bool = self.verdict == "true"

    @property
    def violations(self) -> list[Violation]:
        """Each clause that is false or could not be judged."""
        found = []
        for rule in self._judgment["metaBehaviors"]:
            for clause in rule["clauses"]:
                if clause["verdict"] in ("false", "error"):
                    found.append(violation(rule["name"], clause["quote"], clause["check"], clause))
        return found

    def to_dict(self) -> Json:
        return self._judgment

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"Result(verdict={self.verdict!r}, violations={self.violations!r})"


def judge_events(name: str, events: Sequence[Any], complete: bool, ask: Any = None, overturned: Any = ()) -> Json:
    run = Run(events)
    if USES_MEMORY:
        judgment = run.judgment(name, complete, ask, overturned)
        del run.state.memory  # It refers back to the state, and such a cycle would outlive the run.
        return judgment
    else:  # noqa: RET505 (The linker keeps one branch.)
        return run.judgment(name, complete, ask, overturned)


def judge(trajectory: Mapping[str, Any], ask: Ask | None = None) -> Result:
    """Judges a dict of `id`, `complete` and `events`. `ask` answers the questions that need a model."""
    if not isinstance(trajectory, Mapping):
        raise TypeError("a trajectory is a dict of id, complete and events; for chat messages, use bjc.load(...)")
    trajectory = trajectory.get("trajectory", trajectory)
    if trajectory.get("events") is None or not isinstance(trajectory.get("complete"), bool):
        raise ValueError("a trajectory needs a list of `events`, and `complete` as True or False")
    events = [as_event(event, place) for place, event in enumerate(trajectory["events"], 1)]
    return Result(judge_events(str(trajectory.get("id", "")), events, trajectory["complete"], ask))


def encode(value: object) -> object:
    """For `json.dumps`: the values that JSON cannot hold, under keys that no log would use."""
    if USES_FRACTIONS and isinstance(value, Fraction):
        return {FINGERPRINT + " fraction": [value.numerator, value.denominator]}
    return {FINGERPRINT + " undecided": value.why} if isinstance(value, Undecided) else str(value)


def decode(value: Json) -> object:
    if USES_FRACTIONS and FINGERPRINT + " fraction" in value:
        return Fraction(*value[FINGERPRINT + " fraction"])
    return Undecided(value[FINGERPRINT + " undecided"]) if FINGERPRINT + " undecided" in value else value


class Monitor:
    """Judges a run as it happens."""

    def __init__(self, ask: Ask | None = None) -> None:
        self._run, self._ask = Run(), ask
        if USES_QUESTIONS:
            self._events: list[Any] = []  # Kept only for questions.
            self._run.state.events = self._events
        if USES_DEFERRED:
            self._deferred = [part.check for part in self._run.parts.values() if isinstance(part.check, Deferred)]
            self._tried_events: list[Any] = []
            self._tried_answers: Json = {}

    @property
    def count(self) -> int:
        return int(self._run.state.last["place"])

    def step(self, event: Any, *more: Any) -> list[Violation]:
        """Takes what happened next, and returns what that has just made false or error. It asks nothing."""
        return self._take((event, *more), trying=False)

    def would_violate(self, event: Any, *more: Any) -> list[Violation]:
        """What the events would newly make false or error, if the run were cut off after them. Changes nothing."""
        for call in (event, *more):
            if isinstance(call, dict) and call.get("metadata") is None and call.get("actor") != "tool":
                for key in filter(call.get, ("args", "arguments", "input")):  # No rule would see them.
                    raise ValueError(f"a call's arguments go in `metadata`, not in `{key}`")
        return self._take((event, *more), trying=True)

    def _take(self, sources: Sequence[Any], trying: bool) -> list[Violation]:
        """Feeds the events, and reads the news that the checks leave. A trial is then taken back."""
        run, state = self._run, self._run.state
        before = state.last
        events = [as_event(source, place) for place, source in enumerate(sources, before["place"] + 1)]
        news: dict[Any, Json] = {}
        state.news, state.trying, state.complete = news, trying, False
        if USES_QUESTIONS:
            state.ask = self._ask if trying else skip_questions
            self._events += events if self._ask is not skip_questions else ()
        if USES_DEFERRED:
            state.before = before
            if events == self._tried_events:  # What was just tried is now happening, so it is not asked about again.
                state.answers |= self._tried_answers
        try:
            run.feed(events)
            return run.violations(news, before["place"]) if news else []
        finally:
            if trying:
                state.last, state.trying = before, False
                if USES_TABLES:
                    state.roll_back()
                if USES_QUESTIONS:
                    del self._events[before["place"] :]
            if USES_DEFERRED:
                self._tidy(events if trying else [])

    def _tidy(self, tried: list[Any]) -> None:
        """Sets aside the answers about events that were only tried, and keeps what must be replayed short."""
        state = self._run.state
        state.ask, state.before = self._ask, state.last
        self._tried_events, self._tried_answers = tried, {}
        for check in self._deferred:
            check.fold_older()
        for key in state.asked:
            place = int(key.split()[0])
            if place > self.count:
                self._tried_answers[key] = state.answers.pop(key)
        state.asked.clear()

    def owed(self) -> list[Violation]:
        """What is still open, and would be false if the run ended here."""
        if USES_OBLIGATIONS:
            if USES_QUESTIONS:
                self._run.state.ask = self._ask
            owed = {}
            for part in self._run.parts.values():
                if self.count and (findings := part.check.owed()):
                    owed[part.check] = summary(findings)
            return self._run.violations(owed, self.count)
        else:  # noqa: RET505 (The linker keeps one branch.)
            return []

    def result(self, complete: bool = True, trajectory_id: str = "live") -> Result:
        """The verdict so far. More events may follow."""
        return Result(self._run.judgment(trajectory_id, complete, self._ask))

    def save(self) -> str:
        """JSON for `restore`. It holds values from the log, but no whole events."""
        saved = {"format": 1, "fingerprint": FINGERPRINT, "last": self._run.state.last}
        saved["checks"] = [part.check.saved() for part in self._run.parts.values()]
        if USES_DEFERRED:
            saved["answers"] = self._run.state.answers
        if USES_ENCODING:
            return json.dumps(saved, separators=(",", ":"), default=encode)
        else:  # noqa: RET505
            return json.dumps(saved, separators=(",", ":"), default=str)

    @classmethod
    def restore(cls, saved: str, ask: Ask | None = None, events: Sequence[Any] = ()) -> Self:
        """Goes on where a saved monitor stopped. Only questions need `events`, the run so far."""
        monitor = cls(ask)
        try:
            if USES_ENCODING:
                state = json.loads(saved, object_hook=decode if f'"{FINGERPRINT} ' in saved else None)
            else:
                state = json.loads(saved)
            if (state["format"], state["fingerprint"]) != (1, FINGERPRINT):
                raise ValueError("another judge, or a newer bjc, saved this monitor")
            monitor._run.state.last = state["last"]
            for part, check in zip(monitor._run.parts.values(), state["checks"], strict=True):
                vars(part.check).update(check)
            if USES_DEFERRED:
                monitor._run.state.answers, monitor._run.state.before = state["answers"], state["last"]
                for check in monitor._deferred:
                    check.restore_bases()
        except (KeyError, TypeError, ArithmeticError, json.JSONDecodeError) as error:
            raise ValueError("this saved monitor is damaged") from error
        if USES_QUESTIONS:
            monitor._events += [as_event(event, place) for place, event in enumerate(events, 1)]
        return monitor
