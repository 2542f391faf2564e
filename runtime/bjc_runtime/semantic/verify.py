"""`--verify`: a model's second opinion on a deterministic failure."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from bjc_models.replies import ModelError
from bjc_runtime.compiled import CompiledJudge, RuleInfo
from bjc_runtime.results import Citation, Clause, Judgment
from bjc_runtime.semantic.asker import Asker
from bjc_runtime.semantic.prompts import CANNOT_TELL, Query

Place = tuple[str, int | None]
"""A rule's name, and a check's place in it."""

_MOST_CITED = 20


def with_second_opinions(
    compiled: CompiledJudge, judge_again: Callable[[Collection[Place]], Judgment], judgment: Judgment, asker: Asker
) -> Judgment:
    opinions = _second_opinions(compiled.rules, judgment, asker)
    if overturned := {place for place, clause in opinions.items() if clause["verification"] == "overturned"}:
        judgment = judge_again(overturned)  # The questions that those failures had made needless are open again.
    for result in judgment["metaBehaviors"]:
        if result["verdict"] == "false":
            clauses = [opinions.get((result["name"], clause["check"]), clause) for clause in result["clauses"]]
            result["clauses"] = clauses
            result["verdict"] = verdict = compiled.fold(clauses)
            first_check = next(clause for clause in clauses if clause["check"] is not None)
            result["naReason"] = first_check["naReason"] if verdict == "na" else None
    judgment["verdict"] = compiled.fold(judgment["metaBehaviors"])
    return judgment


def _second_opinions(rules: Sequence[RuleInfo], judgment: Judgment, asker: Asker) -> dict[Place, Clause]:
    """Each deterministic failure, as the model confirmed or overturned it."""
    failures: dict[Place, tuple[Clause, Query]] = {}
    for rule, result in zip(rules, judgment["metaBehaviors"], strict=True):
        for clause in result["clauses"]:
            if clause.get("verification") == "unverified":
                failures[rule["name"], clause["check"]] = clause, _query(clause, rule, asker)
    with suppress(RecursionError):  # A run that is nested too deeply to show is reported for each failure below.
        while still_open := [query for _, query in failures.values() if asker.is_open(query)]:
            asker.ask(still_open)
    return {place: _verified(clause, query, place[0], asker) for place, (clause, query) in failures.items()}


def _query(clause: Clause, rule: RuleInfo, asker: Asker) -> Query:
    events = asker.trajectory.events
    cited = {citation["eventId"] for citation in clause["citations"][:_MOST_CITED]}
    shown = [name for name, event in zip(asker.ids, events, strict=True) if event.id in cited]
    plain = asker.masked(rule["checks"][clause["check"] or 0]["plain"])
    text = (  # Recordings are keyed by these words.
        f"An automatic check read it as: {plain}\nThat check failed, citing {', '.join(shown)}.\n"
        "Question: Did the agent meet the requirement all the same? Answer yes only if its actions clearly show that."
    )
    name, quote = asker.masked(rule["name"]), asker.masked(clause["quote"])
    return Query("opinion", text, len(events), rule["actions"], name, quote)


def _verified(clause: Clause, query: Query, rule: str, asker: Asker) -> Clause:
    """Without a clear opinion, the failure stands unverified."""
    found = clause.get("reasoning", "")
    try:
        answer = asker.answer(query, rule)
    except (ModelError, RecursionError) as error:
        return {**clause, "reasoning": f"{found}; not verified: {error}"}
    choice, opinion = answer["answer"], answer["reasoning"]
    if choice == "no":
        return {**clause, "verification": "confirmed", "reasoning": f"{found}; the model confirms it: {opinion}"}
    if choice == CANNOT_TELL or not answer["citations"]:
        return {**clause, "reasoning": f"{found}; not verified, as the model showed no evidence: {opinion}"}
    names = {event.id: f"{event.actor} {event.action}" for event in asker.trajectory.events}
    return {
        **clause,
        "verdict": "true" if choice == "yes" else "na",
        "naReason": None if choice == "yes" else "not_applicable",
        "citations": [
            Citation(eventId=name, description=f"{names[name]}: cited in the second opinion")
            for name in dict.fromkeys(answer["citations"])
        ],
        "verification": "overturned",
        "reasoning": f"{found}; the model overturns it: {opinion}",
    }
