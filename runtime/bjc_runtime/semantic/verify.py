"""`--verify`: a model's second opinion on a deterministic failure."""

from collections.abc import Sequence
from contextlib import suppress

from bjc_models.replies import ModelError
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.results import Citation, Clause, Judgment
from bjc_runtime.semantic.asker import Asker
from bjc_runtime.semantic.prompts import CANNOT_TELL, Task

Place = tuple[str, int | None]
"""A rule's name, and a check's place in it."""

_MOST_CITED = 20


def second_opinions(rules: Sequence[RuleInfo], judgment: Judgment, asker: Asker) -> dict[Place, Clause]:
    """Each deterministic failure, as the model confirmed or overturned it."""
    failures: dict[Place, tuple[Clause, Task]] = {}
    for rule, result in zip(rules, judgment["metaBehaviors"], strict=True):
        for clause in result["clauses"]:
            if clause.get("verification") == "unverified":
                failures[rule["name"], clause["check"]] = clause, _task(clause, rule, asker)
    with suppress(RecursionError):  # A run that is nested too deeply to show is reported for each failure below.
        while still_open := [task for _, task in failures.values() if asker.is_open(task)]:
            asker.ask(still_open)
    return {place: _verified(clause, task, place[0], asker) for place, (clause, task) in failures.items()}


def _task(clause: Clause, rule: RuleInfo, asker: Asker) -> Task:
    events = asker.trajectory.events
    cited = {citation["eventId"] for citation in clause["citations"][:_MOST_CITED]}
    shown = [name for name, event in zip(asker.ids, events, strict=True) if event.id in cited]
    plain = asker.masked(rule["checks"][clause["check"] or 0]["plain"])
    text = (  # Recordings are keyed by these words.
        f"An automatic check read it as: {plain}\nThat check failed, citing {', '.join(shown)}.\n"
        "Question: Did the agent meet the requirement all the same? Answer yes only if its actions clearly show that."
    )
    return Task(
        "opinion", text, len(events), rule["actions"], asker.masked(rule["name"]), asker.masked(clause["quote"])
    )


def _verified(clause: Clause, task: Task, rule: str, asker: Asker) -> Clause:
    """Without a clear opinion, the failure stands unverified."""
    found = clause.get("reasoning", "")
    try:
        answer = asker.answer(task, rule)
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
