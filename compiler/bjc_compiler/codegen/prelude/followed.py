"""each A followed by B [before C] [within N]"""

import math
from bisect import insort
from collections import deque

from bjc_compiler.codegen.prelude.checks import Check, Ending, Finding, Trial, cite, named
from bjc_compiler.codegen.prelude.events import Hit
from bjc_compiler.codegen.prelude.truth import Key


class Debt:
    """One A, which is owed a follower."""

    deadline = math.inf
    paid: Hit | None = None
    maybe_paid: Hit | None = None  # By a follower that may have been late: one of the two has no time.
    closer: Hit | None = None
    over = False  # No later follower counts.

    def __init__(self, hit: Hit, key: Key) -> None:
        self.hit = hit
        self.key = key

    def owed_before(self, step: int) -> bool:
        """Whether it was still owed when that step began."""
        answer = self.maybe_paid or self.paid
        return not self.over and self.hit.step < step and (answer is None or answer.step == step)


class Followed(Check):
    """each A followed by B [before C] [within N]. It queues each debt for the events that can settle it."""

    closes = False  # There is a `before`.
    steps: float | None = None
    microseconds: float | None = None
    listening = False
    unpaid = 0
    now: float = 0

    def __init__(self) -> None:
        self.owed: dict[Key, list[Debt]] = {}
        self.defaulted: list[Debt] = []
        if self.closes or self.steps is not None or self.microseconds is not None:
            self.untimed: dict[Key, list[Debt]] = {}
            self.closable: dict[Key, deque[Debt]] = {}
            self.due: deque[Debt] = deque()

    def each(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        debt = Debt(hit, key)
        if trial is not None:
            if self.microseconds is not None and hit.time is not None and hit.time + self.microseconds < hit.clock:
                trial[self].broken = self.reasoning(debt, None)  # Another event of its step is already too late.
            return
        self.unpaid += 1
        self.listening = True
        self.owed.setdefault(() if "follower" in self.shared else key, []).append(debt)
        if self.closes:
            closable = self.closable.setdefault(() if "before" in self.shared else key, deque())
            while closable and (closable[0].over or (closable[0].paid or hit).step < hit.step):
                closable.popleft()
            closable.append(debt)
        if self.steps is not None:
            debt.deadline = hit.step + self.steps
            self.due.append(debt)
        elif self.microseconds is not None and hit.time is not None:
            debt.deadline = hit.time + self.microseconds
            start = len(self.due) if not self.due or self.due[-1].deadline <= debt.deadline else 0
            insort(self.due, debt, start, key=lambda other: other.deadline)

    def follower(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        if trial is not None:
            return
        timed = self.microseconds is not None
        debts = self.owed.pop(key) if key in self.owed and self.owed[key][0].hit.step < hit.step else []
        if timed and hit.time is not None:
            debts[:0] = self.untimed.pop(key, ())
        for debt in debts:
            if debt.over or (debt.deadline < math.inf and self.lapse(debt, hit)):
                continue
            if debt.hit.step == hit.step:
                self.owed.setdefault(key, []).append(debt)
            elif timed and (hit.time or 0) > debt.deadline:  # Another follower in this step may be in time.
                self.owed.setdefault(key, []).insert(0, debt)
            elif timed and (hit.time is None or debt.hit.time is None):
                debt.maybe_paid = debt.maybe_paid or hit
                if debt.hit.time is not None:
                    self.untimed.setdefault(key, []).append(debt)
            else:
                debt.paid = hit
                self.unpaid -= 1
                if self.witness is None:
                    self.witness = ((debt.hit, "is followed as required"), (hit, "follows it"))
        self.listening = self.unpaid > 0
        if not self.listening and (timed or self.steps is not None):
            self.due.clear()

    def before(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        closable = self.closable.get(key, deque())
        if trial is not None:
            if debt := next((debt for debt in closable if debt.owed_before(hit.step)), None):
                trial[self].broken = self.reasoning(debt, hit)
            return
        while closable and closable[0].hit.step < hit.step:
            debt = closable.popleft()
            if debt.owed_before(hit.step) and (debt.paid or debt.maybe_paid or not self.lapse(debt, hit)):
                debt.closer = hit
                self.defaulted.append(debt)
            elif debt.paid is not None and debt.paid.step == hit.step:
                self.unpaid += 1
            debt.over = True

    def lapse(self, debt: Debt, hit: Hit) -> bool:
        """Ends a debt whose deadline was already past when this step began."""
        if debt.deadline >= (hit.step if self.microseconds is None else hit.floor):
            return False
        if not (debt.over or debt.paid or debt.maybe_paid):
            self.defaulted.append(debt)
            debt.over = True
        return True

    def tick(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        """Takes the latest event, whatever it is, since any event can pass a deadline."""
        now = hit.step if self.microseconds is None else hit.clock
        if trial is None:
            self.now = now
            while self.due and self.lapse(self.due[0], hit):
                self.due.popleft()
            return
        for debt in self.due:
            if debt.deadline >= now:
                break
            if debt.deadline >= self.now and not (debt.over or debt.paid or debt.maybe_paid):
                trial[self].broken = self.reasoning(debt, None)
                break

    def reasoning(self, debt: Debt, closer: Hit | None) -> str:
        reasoning = f"{named(debt.hit.event)}{self.about(debt.key)} has no later {self.wanted}"
        return f"{reasoning} before {named(closer.event)}" if closer else reasoning

    def still_owed(self) -> list[Debt]:
        return [debt for debts in self.owed.values() for debt in debts if not (debt.over or debt.maybe_paid)]

    def findings(self, end: Ending) -> list[Finding]:
        if not (self.owed or self.defaulted):
            return []
        findings = []
        for debt in self.defaulted + [debt for debt in self.still_owed() if end.complete or debt.deadline < self.now]:
            citations = [cite(debt.hit.event, "lacks what must follow it")]
            if debt.closer is not None:
                citations.append(cite(debt.closer.event, "came while that was still owed"))
            findings.append(Finding(debt.hit.step, self.reasoning(debt, debt.closer), citations))
        return findings

    def waiting(self, end: Ending) -> str:
        if not self.unpaid:
            return ""
        if owed := self.still_owed():
            first = min(owed, key=lambda debt: (debt.hit.step, debt.hit.event.id, debt.key))
            return self.reasoning(first, None) + " yet, and the run is not complete"
        return "an event or its follower has no time"
