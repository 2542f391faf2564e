"""How triggers and checks fold into a rule's verdict."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bjc_compiler.codegen.prelude.checks import Check, Ending, Json, Trial
from bjc_compiler.codegen.prelude.events import Hit
from bjc_compiler.codegen.prelude.truth import Key


class Violation(NamedTuple):
    rule: str
    quote: str
    verdict: str
    reasoning: str


def fold(parts: Sequence[Mapping[str, Any]]) -> str:
    """The verdict of several clauses or rules. A trigger that fired is not a pass."""
    folded = "na"
    for part in parts:
        verdict = part["verdict"]
        if verdict == "false":
            return "false"
        if verdict == "error" or (folded == "na" and part.get("check", 0) is not None):
            folded = verdict
    return folded


class Gate(Check):
    """A rule's `when` or `unless`."""

    occurred: bool | None = None  # None until a model has said.

    def occurs(self, trial: Trial | None, end: Ending) -> bool:
        raise NotImplementedError


class Trigger(Gate):
    occurred = False

    def occur(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        if trial is None:
            self.occurred, self.listening = True, False
            self.witness = self.witness or ((hit, "matches the trigger"),)
        else:
            trial[self].scratch = hit

    def occurs(self, trial: Trial | None, end: Ending) -> bool:
        return self.occurred or (trial is not None and self in trial)


class Rule:
    __slots__ = ("checks", "name", "unless", "when")

    def __init__(self, name: str, checks: list[Check], when: Gate | None = None, unless: Gate | None = None) -> None:
        self.name = name
        self.when = when
        self.unless = unless
        self.checks = checks

    def judge(self, end: Ending) -> Json:
        if result := self.ruled_out(end):
            return result
        clauses = []
        for check in self.checks:
            clauses.append(check.clause(end))
        return self.folded(clauses)

    def ruled_out(self, end: Ending) -> Json | None:
        """The result, if the patterns of the triggers settle it."""
        when, unless = self.when, self.unless
        if not end.events:
            return self.result("na", "insufficient_evidence", [])
        if when is not None and when.undecided is not None:
            return self.result("error", None, [when.clause(end)])
        if unless is not None and unless.undecided is not None:
            return self.result("error", None, [unless.clause(end)])
        if unless is not None and unless.occurred:
            return self.excused(unless.clause(end))
        if when is not None and when.occurred is False:
            return self.result("na", end.idle, [])
        return None

    def excused(self, unless: Json) -> Json:
        return self.result("na", "not_applicable", [{**unless, "verdict": "na", "naReason": "not_applicable"}])

    def folded(self, clauses: list[Json]) -> Json:
        verdict = clauses[0]["verdict"] if len(clauses) == 1 else fold(clauses)
        return self.result(verdict, clauses[0]["naReason"] if verdict == "na" else None, clauses, True)

    def result(self, verdict: str, na_reason: str | None, clauses: list[Json], triggered: bool = False) -> Json:
        return {
            "name": self.name,
            "verdict": verdict,
            "naReason": na_reason,
            "triggered": triggered,
            "clauses": clauses,
        }

    def violations(self, trial: Trial, end: Ending) -> list[Violation]:
        """What the event on trial would newly make false or error."""
        for gate in (self.when, self.unless):
            if gate is not None and gate in trial and trial[gate].undecided:
                return [Violation(self.name, gate.quote, "error", trial[gate].undecided)]
        found: dict[Check, Violation] = {}
        when = self.when
        if when is not None and when in trial and not when.occurs(None, end) and when.occurs(trial, end):
            # The event brings the rule to bear on what has already happened.
            for check in self.checks:
                if check.live and (clause := check.clause(end))["verdict"] in ("false", "error"):
                    found[check] = Violation(self.name, check.quote, clause["verdict"], clause["reasoning"])
        for check in self.checks:
            if check in trial and ((effect := check.effect(trial, end)).undecided or effect.broken):
                verdict = "error" if effect.undecided else "false"
                found[check] = Violation(self.name, check.quote, verdict, effect.undecided or effect.broken)
        return list(found.values()) if found and self.applies(trial, end) else []

    def applies(self, trial: Trial, end: Ending) -> bool:
        if self.when is not None and not self.when.occurs(trial, end):
            return False
        return self.unless is None or not self.unless.occurs(trial, end)
