"""`--verify`: a model's second opinion on a deterministic failure."""

from bjc_models.replies import ModelError
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.results import Citation, Clause
from bjc_runtime.semantic.asker import Asker
from bjc_runtime.semantic.prompts import CANNOT_TELL, second_opinion_task

_CHOICES = ("yes", "no", "not_applicable", CANNOT_TELL)
_MOST_CITED = 20


def verified(clause: Clause, rule: RuleInfo, check: int, asker: Asker) -> Clause:
    """The clause as confirmed or overturned. Without a clear opinion, the failure stands unverified."""
    events = asker.trajectory.events
    found = clause.get("reasoning", "")
    cited = {citation["eventId"] for citation in clause["citations"][:_MOST_CITED]}
    shown = [name for name, event in zip(asker.ids, events, strict=True) if event.id in cited]
    name, quote, plain = asker.masker.value([rule["name"], clause["quote"], rule["checks"][check]["plain"]])
    task = second_opinion_task(name, quote, plain, shown, asker.trajectory.complete)
    try:
        answer = asker.put(rule["name"], task, _CHOICES, len(events))
    except (ModelError, RecursionError) as error:
        return {**clause, "reasoning": f"{found}; not verified: {error}"}
    choice, opinion = answer["answer"], answer["reasoning"]
    if choice == "no":
        return {**clause, "verification": "confirmed", "reasoning": f"{found}; the model confirms it: {opinion}"}
    if choice == CANNOT_TELL or not answer["citations"]:
        return {**clause, "reasoning": f"{found}; not verified, as the model showed no evidence: {opinion}"}
    names = {event.id: f"{event.actor} {event.action}" for event in events}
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
