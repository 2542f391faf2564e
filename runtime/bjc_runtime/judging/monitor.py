"""Judges a conversation as it happens, from chat messages or events."""

from collections.abc import Callable
from copy import copy
from typing import Any

from bjc_base.errors import BjcError
from bjc_base.wildcards import names_action
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Event, Trajectory, kind_of
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.result import Result, Violation
from bjc_runtime.traces import MessageReader
from bjc_runtime.traces.formats.native import read_event


class Monitor:
    """Each method takes a chat message in any dialect, an object from a provider's SDK, or an event."""

    def __init__(self, engine: Engine) -> None:
        self.events: list[Event] = []
        self._engine = engine
        self._reader = MessageReader()
        self._live = engine.compiled.module.Monitor(engine.live_ask)
        self._ahead: list[Event] = []
        """Events that `_live` took for a trial. They are usually the next to happen, and then nothing is undone."""

    def step(self, message: object) -> None:
        """Takes what happened next. Give it everything: what is said, calls and results."""
        for event in self._as_event(message) or self._numbered(self._reader.feed(message)):
            if self._ahead and self._ahead[0] == event:
                del self._ahead[0]
            else:
                self._settled().step(event)
            self.events.append(event)

    def would_violate(self, message: object) -> list[Violation]:
        """What the message would newly make false or error, if the run were cut off after it. Changes nothing."""
        if not (events := self._as_event(message)):
            reader = copy(self._reader)
            reader.unread = None
            events = self._numbered(reader.feed(message))
            if reader.unread:
                reasoning = self._engine.masker.text(f"the message could not be read: {reader.unread}")
                return self._errors(reasoning, lambda rule: rule["about_tools"])
        live = self._settled()
        found: list[Violation] = []
        for event in events:
            found += self._unreadable(event) or live.would_violate(event)
            if event is not events[-1]:  # Calls in one message can break a limit together.
                self._ahead.append(event)
                live.step(event)
        mask = self._engine.masker.text
        return found and [Violation(rule, quote, verdict, mask(why)) for rule, quote, verdict, why in found]

    def result(self, complete: bool = True, trajectory_id: str = "live") -> Result:
        """The verdict so far. More may follow."""
        unread, unheard = self._reader.unread, self._reader.unheard
        trajectory = Trajectory(trajectory_id, complete, list(self.events), unread=unread, unheard=unheard)
        engine = self._engine
        if engine.model or engine.compiled.asks:  # A question is about the whole run.
            judgment = engine.judge(trajectory)
        else:
            judgment = engine.finished(self._settled().result(complete).to_dict(), trajectory)
        return Result(trajectory, judgment, engine.masker)

    def _unreadable(self, event: Event) -> list[Violation]:
        """A call whose arguments did not become fields would slip past every rule that reads them."""
        if event.metadata is not None or kind_of(event) != "call" or not (event.args or event.content.startswith("{")):
            return []
        reasoning = f"the arguments of {event.action} could not be read: give a JSON object, or an event's `metadata`"
        return self._errors(
            reasoning,
            lambda rule: any(fields and names_action(name, event.action) for name, fields in rule["actions"].items()),
        )

    def _errors(self, reasoning: str, concerns: Callable[[RuleInfo], bool]) -> list[Violation]:
        rules = filter(concerns, self._engine.compiled.rules)
        return [Violation(rule["name"], rule["checks"][0]["quote"], "error", reasoning) for rule in rules]

    def _settled(self) -> Any:
        """The module's monitor, with exactly what has happened. Automata cannot step back, so they start again."""
        if self._ahead:
            self._live, self._ahead = self._engine.compiled.module.Monitor(self._engine.live_ask), []
            for event in self.events:
                self._live.step(event)
        return self._live

    def _as_event(self, given: object) -> list[Event]:
        """Empty if it is a message."""
        if isinstance(given, Event):
            return [given]
        if not (isinstance(given, dict) and "actor" in given):
            return []
        try:
            return [read_event(given, f"e{len(self.events) + 1}")]
        except ValueError as error:
            raise BjcError(f"cannot read this event: {error}") from None

    def _numbered(self, events: list[Event]) -> list[Event]:
        """The reader counts only its own events, and others may have come between them."""
        for position, event in enumerate(events, len(self.events) + 1):
            event.id = f"e{position}"
        return events
