"""Judges a conversation as it happens, from chat messages or events."""

import zlib
from collections.abc import Callable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec.structs import replace

from bjc_base import __version__
from bjc_base.errors import BjcError, refuse_newer
from bjc_base.wildcards import names_action
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Event, Trajectory, kind_of
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import knowing_secrets
from bjc_runtime.judging.result import Result, Violation
from bjc_runtime.judging.version1_monitor import Version1Monitor
from bjc_runtime.traces.timeline import MessageReader

if TYPE_CHECKING:
    from bjc_runtime.acts import ActTracker

MONITOR_FORMAT = 1
_NO_EVENTS = "this monitor was saved without its events"
Earlier = Callable[[Sequence[str] | None], list[Event]]
"""Gives the events of these ids from before a save, or with None all of them."""


class _Header(msgspec.Struct):
    format: Literal["bjc-monitor"]
    version: int


class _Saved(_Header):
    code: str
    count: int
    reader: list[Any]
    acts: dict[str, Any] | None
    module: msgspec.Raw
    """The generated module's own state, which only it reads."""
    events: list[Event] | None


class Monitor:
    """Each method takes a chat message in any dialect, an object from a provider's SDK, or an event.

    `saved` is what `save` returned. If that left the events out, `earlier` gives them, should they be needed.
    """

    def __init__(self, engine: Engine, saved: str | None = None, earlier: Earlier | None = None) -> None:
        self.events: list[Event] = []
        self.count = 0
        """Of all events so far, including any from before a `save` that left them out."""
        self._engine = engine
        self._earlier = earlier
        self._masker, self._searched = engine.masker, 0
        """It knows the secrets of that many of the events."""
        self._reader = MessageReader()
        self._acts = _act_tracker(engine.compiled.acts)
        compiled, ask = engine.compiled, engine.live_ask
        self._live: Any = Version1Monitor(compiled, ask) if compiled.format == 1 else compiled.module.Monitor(ask)
        if saved is not None:
            try:
                self._restore(saved)
            except (ValueError, TypeError, KeyError) as error:
                raise BjcError(f"this saved monitor is damaged: {error}") from None

    def step(self, message: object) -> None:
        """Takes what happened next. Give it everything: what is said, calls and results."""
        for event in self._as_event(message) or self._numbered(self._reader.feed(message)):
            self._live.step(self._acts.record(event) if self._acts else event)
            self.events.append(event)
            self.count += 1

    def would_violate(self, message: object) -> list[Violation]:
        """What the message would newly make false or error, if the run were cut off after it. Changes nothing."""
        if not (events := self._as_event(message)):
            reader = copy(self._reader)
            reader.unread = None
            events = self._numbered(reader.feed(message))
            if reader.unread:
                reasoning = self._engine.masker.text(f"the message could not be read: {reader.unread}")
                return self._errors(reasoning, lambda rule: rule["about_tools"])
        if not events:
            return []
        found = self._try_with_acts(events, self._acts) if self._acts else self._live.would_violate(*events)
        violations = self._masked(found, events)
        for event in events:
            if event.metadata is None:
                broken = {violation.rule for violation in violations}
                violations += [one for one in self._unreadable(event) if one.rule not in broken]
        return violations

    def owed(self) -> list[Violation]:
        """What is still open, and would be false if the run ended here."""
        return self._masked(self._live.owed(), ())

    def result(self, complete: bool = True, trajectory_id: str = "live") -> Result:
        """The verdict so far. More may follow."""
        trajectory = Trajectory(trajectory_id, complete, list(self.events))
        trajectory.unread, trajectory.unread_messages = self._reader.unread, self._reader.unread_messages
        engine = self._engine
        if self._asks or (self._acts and self._acts.held):  # Neither answers nor held acts are in the module.
            if len(self.events) < self.count:
                raise BjcError(f"{_NO_EVENTS}, so it has a result only once each call has one")
            judgment = engine.judge(trajectory)
        else:
            judgment = engine.finished(self._live.result(complete).to_dict(), trajectory)
        return Result(trajectory, judgment, engine.masker)

    def save(self, *, events: bool = True) -> str:
        """JSON for `Judge.monitor`. Without the events it holds only what the checks need. It is not masked."""
        module = msgspec.Raw(self._live.save() or "null")
        kept = self.events if events and len(self.events) == self.count else None
        acts = self._acts.state() if self._acts else None
        saved = _Saved("bjc-monitor", MONITOR_FORMAT, self._code, self.count, self._reader.state(), acts, module, kept)
        return msgspec.json.encode(saved).decode()

    @property
    def _code(self) -> str:
        """Saved state has meaning only to the very code that wrote it. Any other is given the events again."""
        compiled = self._engine.compiled
        return f"{__version__} {compiled.fingerprint} {zlib.crc32(compiled.source.encode()):08x}"

    @property
    def _asks(self) -> bool:
        engine = self._engine
        return bool(engine.model) or (engine.compiled.asks and engine.ask is not engine.compiled.skip_questions)

    def _restore(self, text: str) -> None:
        refuse_newer("saved monitor", "", msgspec.json.decode(text, type=_Header).version, MONITOR_FORMAT)
        saved = msgspec.json.decode(text, type=_Saved)
        compiled, module = self._engine.compiled, bytes(saved.module).decode()
        fits = saved.code == self._code and compiled.format > 1
        events = saved.events
        if events is None and (self._asks or not fits):
            if self._earlier is None:
                raise BjcError(f"{_NO_EVENTS}, which a question, a changed judge or a new bjc needs")
            events = self._earlier(None)
        self._reader.restore(saved.reader)
        if fits:
            self.events, self.count = events or [], saved.count
            self._acts = _act_tracker(compiled.acts, saved.acts)
            self._live = compiled.module.Monitor.restore(module, self._engine.live_ask, self.events)
        else:
            for event in events or ():
                self.step(event)

    def _try_with_acts(self, events: list[Event], tracker: "ActTracker") -> list[Any]:
        """The module gets a call's acts with its result, so it has not seen those of the calls that are under way.

        They are tried first. With `touch a.py` under way, a parallel `git commit` then comes after a change. What
        they break by themselves was decided when they were tried, and does not count against these events.
        """
        trial = copy(tracker)
        tried = [trial.proposed(event) if kind_of(event) == "call" else trial.record(event) for event in events]
        found = self._live.would_violate(*tried)
        if not (trial.held and kind_of(events[0]) == "call" and tried[0].acts):
            return list(found)
        others = replace(events[0], acts=copy(trial).flush())
        known = {(one.rule, one.check) for one in (*found, *self._live.would_violate(others))}
        trial.record(events[0])
        together = self._live.would_violate(replace(events[0], acts=trial.flush()), *tried[1:])
        return [*found, *(one for one in together if (one.rule, one.check) not in known)]

    def _masked(self, found: list[Any], tried: Sequence[Event]) -> list[Violation]:
        """A reasoning may quote a secret without its name, so the run is searched for secrets: each event once.

        Of the events from before a `save` that left them out, only those that are cited are searched.
        """
        if not found:
            return []
        self._masker = knowing_secrets(self._masker, self.events[self._searched :])
        self._searched = len(self.events)
        if self._earlier:
            tried = [*tried, *self._earlier([name for one in found for name in getattr(one, "events", ())])]
        mask = knowing_secrets(self._masker, tried).text
        return [Violation(one.rule, one.quote, one.verdict, mask(one.reasoning)) for one in found]

    def _unreadable(self, event: Event) -> list[Violation]:
        """A call whose arguments did not become fields would slip past every rule that reads them."""
        if kind_of(event) != "call" or not (event.args or event.content.startswith("{")):
            return []
        reasoning = f"the arguments of {event.action} could not be read: give a JSON object, or an event's `metadata`"
        return self._errors(
            reasoning,
            lambda rule: any(fields and names_action(name, event.action) for name, fields in rule["actions"].items()),
        )

    def _errors(self, reasoning: str, concerns: Callable[[RuleInfo], bool]) -> list[Violation]:
        rules = filter(concerns, self._engine.compiled.rules)
        return [Violation(rule["name"], rule["checks"][0]["quote"], "error", reasoning) for rule in rules]

    def _as_event(self, given: object) -> list[Event]:
        """Empty if it is a message."""
        if isinstance(given, Event):
            return [given]
        if not (isinstance(given, dict) and "actor" in given):
            return []
        from bjc_runtime.traces.formats.native import read_event

        try:
            return [read_event(given, f"e{self.count + 1}")]
        except ValueError as error:
            raise BjcError(f"cannot read this event: {error}") from None

    def _numbered(self, events: list[Event]) -> list[Event]:
        """The reader counts only its own events, and others may have come between them."""
        for position, event in enumerate(events, self.count + 1):
            event.id = f"e{position}"
        return events


def _act_tracker(extension: dict[str, Any] | None, state: dict[str, Any] | None = None) -> "ActTracker | None":
    if extension is None:
        return None
    from bjc_runtime.acts import ActTracker

    return ActTracker(extension, state)
