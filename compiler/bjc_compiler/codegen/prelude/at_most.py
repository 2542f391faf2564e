"""Upper bounds: `never`, `count <= N` and `sum`."""

from collections import ChainMap
from collections.abc import MutableMapping, Sequence
from itertools import islice
from typing import Any

from bjc_compiler.codegen.prelude.checks import Check, Ending, Finding, Trial, cite, named
from bjc_compiler.codegen.prelude.events import Hit, Latest
from bjc_compiler.codegen.prelude.truth import Key

# Hits, each with what it adds: itself, its texts under `distinct`, or its amounts under `sum`.
Additions = Sequence[tuple[Hit, Sequence[Any]]]

Marks = MutableMapping[tuple[str, Key], Latest]


class Tally:
    """What one window holds for one value."""

    total: Any = 0

    def __init__(self, key: Key, opener: Hit | None) -> None:
        self.key = key
        self.opener = opener
        self.counted: dict[object, Hit] = {}

    def total_with(self, additions: Additions) -> Any:
        return self.total + len({thing for _, things in additions for thing in things if thing not in self.counted})

    def add(self, additions: Additions) -> None:
        for hit, things in additions:
            for thing in things:
                self.counted.setdefault(thing, hit)
        self.total = len(self.counted)


class AtMost(Check):
    """never A, or count A <= N, over the whole run."""

    high: Any
    tally = Tally
    first_counted: Hit | None = None

    def __init__(self) -> None:
        self.tallies: dict[Key, list[Tally]] = {}
        self.exceeded: dict[Tally, None] = {}

    def count(self, hit: Hit, key: Key, trial: Trial | None, things: Sequence[Any]) -> None:
        tallies = self.tallies.get(key) or [self.tally(key, None)]
        if trial is None:
            self.tallies[key] = tallies
        self.add(tallies[0], ((hit, things),), trial)

    def add(self, tally: Tally, additions: Additions, trial: Trial | None) -> None:
        if trial is None:
            tally.add(additions)
            self.first_counted = self.first_counted or additions[0][0]
            if tally.total > self.high:
                self.exceeded[tally] = None
        elif (total := tally.total_with(additions)) > self.high and total > tally.total:
            trial[self].broken = self.excess(tally, total, [hit for hit, _ in additions])

    def excess(self, tally: Tally, total: object, hits: Sequence[Hit]) -> str:
        events = ", ".join(named(hit.event) for hit in islice(hits, 5)) + (", ..." if len(hits) > 5 else "")
        where = self.about(tally.key) + (f" after {named(tally.opener.event)}" if tally.opener else "")
        if self.high == 0 and self.tally is Tally:
            why = "" if self.wanted == hits[0].event.action else f": there must be no {self.wanted}"
            return f"{events}{where} {'is' if len(hits) == 1 else 'are'} not allowed{why}"
        return f"{self.measure}{where} comes to {total}, over the limit of {self.high}: {events}"

    def findings(self, end: Ending) -> list[Finding]:
        findings = []
        for tally in self.exceeded:
            if tally.total > self.high:  # A negative amount can bring a sum back.
                hits = list(dict.fromkeys(tally.counted.values()))
                citations = [cite(tally.opener.event, "starts the window")] if tally.opener else []
                role = "is not allowed" if self.high == 0 else "counts towards the limit"
                citations += [cite(hit.event, role) for hit in hits]
                findings.append(Finding(hits[0].step, self.excess(tally, tally.total, hits), citations))
        return findings

    def evidence(self, end: Ending) -> Sequence[tuple[Hit, str]] | None:
        return [(self.first_counted, "is within the limit")] if self.first_counted else ()


class AtMostIn(AtMost):
    """An upper bound in a scope. A value's window is worked out when it is needed, from the latest X and Y."""

    opens = False  # There is an `after`.
    overlaps = False  # One event can be both counted and an X or a Y.

    def __init__(self) -> None:
        super().__init__()
        self.marks: Marks = {}
        # The hits of this step that a window would count, if an X listed later starts one.
        self.early: dict[Key, list[tuple[Hit, Sequence[Any]]]] = {}
        self.early_step = 0

    def after(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        self.mark("after", hit, key, trial)

    def before(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        self.mark("before", hit, key, trial)

    def mark(self, role: str, hit: Hit, key: Key, trial: Trial | None) -> None:
        marks = self.marks
        if trial is not None:
            if self.early_step != hit.step and not self.overlaps:
                return
            marks = trial[self].scratch = trial[self].scratch or ChainMap({}, marks)
        known = marks.get((role, key))
        marks[role, key] = Latest(hit, known)
        if self.early_step == hit.step and (known is None or known.last.step < hit.step):
            for early_key in list(self.early) if role in self.shared else (key,):
                if early_key in self.early:
                    self.place(hit, early_key, trial, None)

    def count(self, hit: Hit, key: Key, trial: Trial | None, things: Sequence[Any]) -> None:
        self.place(hit, key, trial, things)

    def place(self, hit: Hit, key: Key, trial: Trial | None, things: Sequence[Any] | None) -> None:
        """Adds the hit to the window that runs into this step, and this step's hits to one that starts in it."""
        step = hit.step
        marks: Marks = (trial is not None and self in trial and trial[self].scratch) or self.marks
        openers = marks.get(("after", () if "after" in self.shared else key))
        closers = marks.get(("before", () if "before" in self.shared else key))
        opener = openers.before(step) if openers else None
        closer = closers.before(step) if closers else None
        closed_at = closer.step if closer else 0
        running = opener.step >= closed_at if opener else not self.opens and closer is None
        if things is not None and running and not (closers and closers.last is hit):
            self.add(self.window(key, opener, closed_at, step - 1, trial), ((hit, things),), trial)
        if not self.opens:
            return
        if trial is None:
            if self.early_step != step:
                self.early, self.early_step = {}, step
            early = self.early.setdefault(key, [])
        else:
            early = [*self.early.get(key, ())] if self.early_step == step else []
        if things is not None and not (openers and openers.last is hit):
            early.append((hit, things))
        if early and openers and openers.last.step == step and (not running or (closers and closers.last.step == step)):
            self.add(self.window(key, openers.last, step, step, trial), early, trial)
            early.clear()

    def window(self, key: Key, opener: Hit | None, earliest: int, latest: int, trial: Trial | None) -> Tally:
        """The value's tally whose opener is in that range of steps, made now if there is none."""
        tallies = self.tallies.get(key, [])
        for tally in tallies:
            if tally.opener is None or earliest <= tally.opener.step <= latest:
                return tally
        tally = self.tally(key, opener)
        if trial is None:
            self.tallies[key] = [*tallies[-2:], tally]
        return tally

    def evidence(self, end: Ending) -> Sequence[tuple[Hit, str]] | None:
        if not self.opens:
            return super().evidence(end)
        openers = ([(marks.last, "starts a window")] for (role, _), marks in self.marks.items() if role == "after")
        return next(openers, None)
