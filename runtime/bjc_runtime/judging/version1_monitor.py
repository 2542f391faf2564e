"""Gives the monitor of a format 1 module, which can try one event and cannot save itself, today's methods."""

from functools import partial
from typing import Any

from bjc_runtime.compiled import Ask, CompiledJudge
from bjc_runtime.events import Event


class Version1Monitor:
    def __init__(self, compiled: CompiledJudge, ask: Ask | None) -> None:
        self._start = partial(compiled.module.Monitor, ask)
        self._live = self._start()
        self._events: list[Event] = []
        self._ahead: list[Event] = []
        """Events that `_live` took for a trial. They are usually the next to happen, and then nothing is undone."""

    def step(self, event: Event) -> None:
        if self._ahead and self._ahead[0] == event:
            del self._ahead[0]
        else:
            self._settled().step(event)
        self._events.append(event)

    def would_violate(self, *events: Event) -> list[Any]:
        live, found = self._settled(), []
        for event in events:
            found += live.would_violate(event)
            if event is not events[-1]:
                self._ahead.append(event)
                live.step(event)
        return found

    def owed(self) -> list[Any]:
        broken = self.result(False).violations
        return [one for one in self.result(True).violations if one.verdict == "false" and one not in broken]

    def result(self, complete: bool) -> Any:
        return self._settled().result(complete)

    def save(self) -> None:
        """It has no state to give, so it is restored from the events."""

    def _settled(self) -> Any:
        """With exactly what has happened. These automata cannot step back, so they start again."""
        if self._ahead:
            self._live, self._ahead = self._start(), []
            for event in self._events:
                self._live.step(event)
        return self._live
