"""What every automaton shares: how its cases become a clause with evidence."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from bjc_compiler.codegen.prelude.events import Event, Hit
from bjc_compiler.codegen.prelude.truth import Doubt, Key

Json = dict[str, Any]

Ask = Callable[[Any], Any]

Overturned = Collection[tuple[str, int | None]]  # Failures that a second opinion set aside, by rule name and check.


def skip_questions(question: object) -> None:
    """Pass this as `ask` to skip whatever needs a model, as `na`. With no `ask` at all, that is `error`."""


class Ending:
    """Where a run stands when it is judged."""

    def __init__(self, events: Sequence[Event], complete: bool, ask: Ask | None, overturned: Overturned = ()) -> None:
        self.events = events
        self.complete = complete
        self.ask = ask
        self.overturned = overturned
        self.idle = "not_applicable" if complete else "insufficient_evidence"


class Finding(NamedTuple):
    """A broken case: what happened, and the events that show it."""

    step: int
    reasoning: str
    citations: list[Json]


class Effect:
    """What an event on trial would do to one check."""

    broken = ""
    undecided = ""
    scratch: Any = None


# While an event is on trial, automata write here and leave their own state alone.
Trial = defaultdict["Check", Effect]


def cite(event: Event, role: str) -> Json:
    return {"eventId": event.id, "description": f"{event.actor} {event.action}: {role}"}


def named(event: Event) -> str:
    return f"{event.action} {event.id}"


class Check:
    """An automaton. It has a method for each pattern of its form, which takes that pattern's hits."""

    rule: int
    index: int | None = None
    quote: str
    kind = "predicate"
    listening = True  # While this is false, its handlers skip the calls that could change nothing.
    live = True  # A guard heeds it.
    variables: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()  # The methods whose pattern has no variables, and so applies to every value.
    wanted = ""  # What the check looks for, in plain words.
    measure = ""  # What it counts or sums.
    witness: Sequence[tuple[Hit, str]] | None = None  # The first case that holds.
    undecided: tuple[Event, str] | None = None

    def findings(self, end: Ending) -> list[Finding]:
        return []

    def waiting(self, end: Ending) -> str:
        """Why a case is still open, if one is."""
        return ""

    def evidence(self, end: Ending) -> Sequence[tuple[Hit, str]] | None:
        """What shows that a case holds; None if there is no case."""
        return self.witness

    def clause(self, end: Ending) -> Json:
        if self.undecided is not None:
            event, reasoning = self.undecided
            return self.verdict("error", None, [cite(event, "could not be judged")], reasoning)
        if findings := self.findings(end):
            return self.broken(findings)
        if reasoning := self.waiting(end):
            return self.verdict("na", "insufficient_evidence", [], reasoning)
        if (evidence := self.evidence(end)) is None:
            return self.verdict("na", end.idle, [])
        return self.verdict("true", None, [cite(hit.event, role) for hit, role in evidence])

    def broken(self, findings: list[Finding]) -> Json:
        findings = sorted(findings, key=lambda finding: finding[:2])
        reasons = [finding.reasoning for finding in findings[:3]]
        if len(findings) > 3:
            reasons.append(f"and {len(findings) - 3} more")
        citations = {cited["eventId"]: cited for finding in findings for cited in finding.citations}
        clause = self.verdict("false", None, list(citations.values()), "; ".join(reasons))
        clause["verification"] = "unverified"
        return clause

    def verdict(self, verdict: str, na_reason: str | None, citations: list[Json], reasoning: str = "") -> Json:
        clause = {
            "kind": self.kind,
            "quote": self.quote,
            "verdict": verdict,
            "naReason": na_reason,
            "citations": citations,
            "check": self.index,
        }
        if reasoning:
            clause["reasoning"] = reasoning
        return clause

    def about(self, key: Key) -> str:
        if not key:
            return ""
        return " for " + " and ".join(f"{name} {value}" for name, value in zip(self.variables, key, strict=True))

    def doubt(self, hit: Hit, trial: Trial | None, *matches: object) -> None:
        """Takes what a pattern's matchers gave, when none of them matched."""
        for match in matches:
            if isinstance(match, Doubt):
                reasoning = f"{named(hit.event)} cannot be judged: {match}"
                if trial is not None:
                    trial[self].undecided = reasoning
                elif self.undecided is None:
                    self.undecided = (hit.event, reasoning)
                return

    def effect(self, trial: Trial, end: Ending) -> Effect:
        return trial[self]


class Recording(Check):
    """A check whose cases are known to be broken as soon as they are."""

    def __init__(self) -> None:
        self.found: list[Finding] = []

    def findings(self, end: Ending) -> list[Finding]:
        return self.found

    def fail(self, finding: Finding, trial: Trial | None) -> None:
        if trial is None:
            self.found.append(finding)
        else:
            trial[self].broken = finding.reasoning
