"""Counts a violation once, though the history that holds it is in several forks of a session."""

from bjc_runtime.compiled import CompiledJudge
from bjc_runtime.events import Trajectory
from bjc_runtime.results import Judgment, RuleResult

_COUNTED_ELSEWHERE = "It was broken only in history that this run shares with another input, and is counted there."


def discount_shared_history(judgment: Judgment, trajectory: Trajectory, compiled: CompiledJudge) -> None:
    """A rule is `na` if the shared events alone already break it in all the same ways.

    They are judged as an incomplete run, so what is false there is false in the other input too. That does not hold
    for a rule with `unless`, which a later event may waive, nor for a model's answers. Those rules stay as they are.
    """
    shared = trajectory.events[: trajectory.shared_events]
    earlier = compiled.judge_events(trajectory.id, shared, False, compiled.skip_questions)["metaBehaviors"]
    for rule, result, before in zip(compiled.rules, judgment["metaBehaviors"], earlier, strict=True):
        is_settled = before["verdict"] == "false" and not rule["asks"] and not rule["unless"]
        if is_settled and _faults(result) == _faults(before):
            result.update({"verdict": "na", "naReason": "not_applicable"})
            result["clauses"] = [clause for clause in result["clauses"] if clause["verdict"] == "false"]
            for clause in result["clauses"]:
                clause.update({"verdict": "na", "naReason": "not_applicable", "reasoning": _COUNTED_ELSEWHERE})
                clause["citations"] = []
                clause.pop("broken", None)
    judgment["verdict"] = compiled.fold(judgment["metaBehaviors"])


def _faults(result: RuleResult) -> list[object]:
    failed = [clause for clause in result["clauses"] if clause["verdict"] in ("false", "error")]
    return [(clause["check"], clause.get("broken"), clause["citations"]) for clause in failed]
