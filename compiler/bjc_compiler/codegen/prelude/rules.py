"""How triggers and checks fold into a rule's verdict, and into what a guard is told."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bjc_compiler.codegen.prelude.checks import RunState, Stateful, Unconfirmed, idle, named
from bjc_compiler.codegen.prelude.events import Hit, Json
from bjc_compiler.codegen.prelude.supplied import (
    USES_ACTS,
    USES_DEFERRED,
    USES_DOUBTS,
    USES_QUALIFIERS,
    USES_QUESTIONS,
    USES_UNCONFIRMED,
)


class Violation(NamedTuple):
    rule: str
    quote: str
    verdict: str
    reasoning: str
    check: int | None  # Its place in the rule; None for a trigger.
    events: tuple[str, ...]  # The ids of those that it cites.


def violation(rule: str, quote: str, index: int | None, found: Json) -> Violation:
    events = tuple(cited["eventId"] for cited in found["citations"])
    return Violation(rule, quote, found["verdict"], found.get("reasoning", ""), index, events)


def fold(parts: Sequence[Mapping[str, Any]]) -> str:
    """The verdict of several clauses or rules. A trigger that fired is not a pass."""
    folded = "na"
    for part in parts:
        verdict = part["verdict"]
        if verdict == "false":
            return "false"
        is_trigger = "check" in part and part["check"] is None
        if verdict == "error" or (folded == "na" and not is_trigger):
            folded = verdict
    return folded


class Trigger(Stateful):
    """A rule's `when` or `unless`."""

    first: Hit | None = None

    def occur(self, hit: Hit, key: str) -> None:
        if USES_ACTS and self.first and "doubt" in self.first and "doubt" not in hit:
            self.assign("first", None)  # An act that surely matches replaces one that only may.
        if self.first is None:
            self.assign("first", hit)
            if self.state.news is not None:
                self.state.news.setdefault(self, {})

    def occurs(self, by_place: float) -> bool:
        return self.first is not None and self.first["place"] <= by_place

    def evidence(self) -> Any:
        return self.first and [(self.first, "matches the trigger")]


class Rule:
    """A rule's entry in RULES, with the classes of its checks. A run has one of each in its `parts`."""

    def __init__(self, info: Json, *checks: Any) -> None:
        self.info, self.name = info, info["name"]
        self.checks = [(part, info["checks"][index]["quote"], index) for index, part in enumerate(checks)]

    def judge(self, parts: dict[Any, Any], state: RunState) -> Json:
        if not state.last["place"]:
            return self.result("na", "insufficient_evidence", [])
        clauses = []
        for part, quote, index in self.checks:
            clauses.append(parts[part].check.clause(quote, index))
        return self.folded(clauses)

    def folded(self, clauses: list[Json]) -> Json:
        verdict = clauses[0]["verdict"] if len(clauses) == 1 else fold(clauses)
        reason = clauses[0]["naReason"] if verdict == "na" else None
        return self.result(verdict, reason, clauses, triggered=True)

    def result(self, verdict: str, reason: str | None, clauses: list[Json], triggered: bool = False) -> Json:
        return {"name": self.name, "verdict": verdict, "naReason": reason, "triggered": triggered, "clauses": clauses}

    def violations(self, parts: dict[Any, Any], news: dict[Any, Json], earlier: int) -> list[Violation]:
        """What the news makes false or error. It is about the events after the place `earlier`."""
        violations = []
        for part, quote, index in self.checks:
            found = news.get(parts[part].check)
            if USES_DEFERRED and found == {}:  # It has news that depends on answers.
                found = parts[part].check.work_out_news()
            if found:
                violations.append(violation(self.name, quote, index, found))
        return violations


class TriggeredRule(Rule):
    """A rule with a `when` or an `unless`."""

    def __init__(self, info: Json, *checks: Any, when: Any = None, unless: Any = None) -> None:
        super().__init__(info, *checks)
        self.triggers = {role: part for role, part in (("when", when), ("unless", unless)) if part}

    def judge(self, parts: dict[Any, Any], state: RunState) -> Json:
        ruled_out = state.last["place"] and self.ruled_out(parts, state)
        if USES_QUALIFIERS:
            return self.qualified(ruled_out or self.applied(parts, state), parts, state)
        else:  # noqa: RET505 (The linker keeps one branch.)
            return ruled_out or self.applied(parts, state)

    def qualified(self, result: Json, parts: dict[Any, Any], state: RunState) -> Json:
        """A trigger that is in doubt proves no fault, and no trigger excuses a check that is not confirmed."""
        if USES_ACTS and result["verdict"] == "false" and (doubt := self.doubt_on_trigger(parts)):
            result = self.folded([in_doubt(clause, doubt) for clause in result["clauses"]])
        if USES_UNCONFIRMED and result["verdict"] == "na" and state.last["place"]:
            unconfirmed = []
            for part, quote, index in self.checks:
                if isinstance(parts[part].check, Unconfirmed):
                    unconfirmed.append(parts[part].check.clause(quote, index))
            result = self.folded(unconfirmed) if unconfirmed else result
        return result

    def applied(self, parts: dict[Any, Any], state: RunState) -> Json:
        """The result, for a run that no trigger has ruled out."""
        return Rule.judge(self, parts, state)

    def ruled_out(self, parts: dict[Any, Any], state: RunState) -> Json | None:
        """The result, if the triggers settle it with no model."""
        applies = True
        for role, part in self.triggers.items():
            trigger = parts[part].check
            if USES_DOUBTS and trigger.undecided:
                return self.result("error", None, [trigger.clause(self.info[role], None)])
            if USES_DEFERRED and trigger.may_be_undecided:
                clause = trigger.clause(self.info[role], None)
                if clause["verdict"] == "error":
                    return self.result("error", None, [clause])
            if trigger.kind == "predicate" and role == "when":
                applies = trigger.first is not None
            elif trigger.kind == "predicate" and trigger.first:
                return self.excused(trigger.clause(self.info[role], None))
        return None if applies else self.result("na", idle(state), [])

    def excused(self, unless: Json) -> Json:
        return self.result("na", "not_applicable", [unless | {"verdict": "na", "naReason": "not_applicable"}])

    def doubt_on_trigger(self, parts: dict[Any, Any]) -> str:
        hit = "when" in self.triggers and getattr(parts[self.triggers["when"]].check, "first", None)
        return f"the rule may not apply: in {named(hit)}, {hit['doubt']}" if hit and "doubt" in hit else ""

    def violations(self, parts: dict[Any, Any], news: dict[Any, Json], earlier: int) -> list[Violation]:
        triggers = {role: parts[part].check for role, part in self.triggers.items()}
        if USES_DOUBTS and (undecided := self.newly_undecided(triggers, news)):
            return undecided
        when = triggers.get("when")
        starts_to_apply = when and when in news and not when.occurs(earlier) and when.occurs(math.inf)
        if starts_to_apply:
            fresh = {check: found for check, found in news.items() if found}
            news = news | self.standing(parts) | fresh
        found = super().violations(parts, news, earlier)
        if not found or not self.applies(triggers):
            return []
        if USES_ACTS and (doubt := self.doubt_on_trigger(parts)):
            return [told._replace(verdict="error", reasoning=f"{told.reasoning}; but {doubt}") for told in found]
        return found

    def applies(self, triggers: Json) -> bool:
        return all(trigger.occurs(math.inf) == (role == "when") for role, trigger in triggers.items())

    def newly_undecided(self, triggers: Json, news: dict[Any, Json]) -> list[Violation]:
        for role, trigger in triggers.items():
            found = news.get(trigger)
            if USES_DEFERRED and found == {} and trigger.may_be_undecided:
                found = trigger.work_out_news()
            if found:
                return [violation(self.name, self.info[role], None, found)]
        return []

    def standing(self, parts: dict[Any, Any]) -> dict[Any, Json]:
        """What has gone wrong already, which counts from the moment that the rule applies."""
        wrong = {}
        for part, quote, index in self.checks:
            check = parts[part].check
            if USES_QUESTIONS and hasattr(check, "question"):
                continue  # A question about the whole run waits for its end.
            clause = check.clause(quote, index)
            if clause["verdict"] in ("false", "error"):
                wrong[check] = clause
        return wrong


def in_doubt(clause: Json, doubt: str) -> Json:
    if clause["verdict"] != "false":
        return clause
    kept = {name: part for name, part in clause.items() if name not in ("broken", "verification")}
    return kept | {"verdict": "error", "reasoning": f"{clause['reasoning']}; but {doubt}"}
