"""What a module's users call, apart from the judge that they call it on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bjc_compiler.codegen.prelude.checks import Ask, Effect, Ending, Json, Trial
from bjc_compiler.codegen.prelude.events import Event, as_event
from bjc_compiler.codegen.prelude.rules import Rule, Violation, fold


class Automata:
    """The state of every check over one run."""

    behavior: str
    asks: bool
    rules: Sequence[Rule]
    step = 0
    label: object = None

    def feed(self, events: Iterable[Event], trial: Trial | None) -> None:
        raise NotImplementedError

    def judgment(self, trajectory_id: str, end: Ending) -> Json:
        rules = [rule.judge(end) for rule in self.rules]
        return {
            "behavior": self.behavior,
            "trajectoryId": trajectory_id,
            "verdict": fold(rules),
            "metaBehaviors": rules,
        }


class Result:
    """The verdict on one trajectory: "true", "false", "na" or "error"."""

    def __init__(self, judgment: Json) -> None:
        self._judgment = judgment
        self.verdict: str = judgment["verdict"]
        self.passed: bool = self.verdict == "true"

    @property
    def violations(self) -> list[Violation]:
        """Each clause that is false or could not be judged."""
        return [
            Violation(rule["name"], clause["quote"], clause["verdict"], clause.get("reasoning", ""))
            for rule in self._judgment["metaBehaviors"]
            for clause in rule["clauses"]
            if clause["verdict"] in ("false", "error")
        ]

    def to_dict(self) -> Json:
        return self._judgment

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"Result(verdict={self.verdict!r}, violations={self.violations!r})"


def unpack(trajectory: Mapping[str, Any]) -> tuple[str, list[Event], bool]:
    if not isinstance(trajectory, Mapping):
        raise TypeError("a trajectory is a dict of id, complete and events; for chat messages, use bjc.load(...)")
    trajectory = trajectory.get("trajectory", trajectory)
    events, complete = trajectory.get("events"), trajectory.get("complete")
    if events is None or not isinstance(complete, bool):
        raise ValueError("a trajectory needs a list of `events`, and `complete` as True or False")
    return str(trajectory.get("id", "")), [as_event(event, n) for n, event in enumerate(events, 1)], complete


class LiveRun:
    automata: type[Automata]

    def __init__(self, ask: Ask | None = None) -> None:
        self._run = self.automata()
        self._ask = ask
        self._count = 0
        self._events: list[Event] = []  # All of them only if a question may need them; otherwise the last.

    def step(self, event: Mapping[str, Any] | Event) -> None:
        """Takes the next event: a message, a call or a result."""
        events = [as_event(event, self._count + 1)]
        self._run.feed(events, None)
        self._count += 1
        if self._run.asks:
            self._events += events
        else:
            self._events = events

    def would_violate(self, event: Mapping[str, Any] | Event) -> list[Violation]:
        """What the event would newly make false or error, if the run were cut off after it. Changes nothing."""
        events = [as_event(event, self._count + 1)]
        if events[0].metadata is None and isinstance(event, dict) and event["actor"] != "tool":
            for key in ("args", "arguments", "input"):
                if event.get(key):  # No rule would see them, so the guard would allow anything.
                    raise ValueError(f"a call's arguments go in `metadata`, not in `{key}`")
        trial: Trial = defaultdict(Effect)
        self._run.feed(events, trial)
        if not trial:
            return []
        end = Ending(self._events, False, self._ask)
        touched = sorted({check.rule for check in trial})
        self._events += events  # Lent to the questions, since a copy would take longer with every event.
        try:
            return [violation for place in touched for violation in self._run.rules[place].violations(trial, end)]
        finally:
            self._events.pop()

    def result(self, complete: bool = True, trajectory_id: str = "live") -> Result:
        """The verdict so far. More events may follow."""
        return Result(self._run.judgment(trajectory_id, Ending(self._events, complete, self._ask)))
