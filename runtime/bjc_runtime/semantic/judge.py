"""Judges one trajectory with a model: its questions, second opinions, and dry runs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bjc_models.model import Model
from bjc_models.replies import DryRun
from bjc_runtime.compiled import Answer, Ask, CompiledJudge, Question
from bjc_runtime.events import Trajectory
from bjc_runtime.results import Judgment
from bjc_runtime.semantic.asker import Asker
from bjc_runtime.semantic.verify import verified

Run = Callable[..., Judgment]
"""`judge_events` for one trajectory."""


def judge_with_model(compiled: CompiledJudge, trajectory: Trajectory, model: Model, ask: Ask | None = None) -> Judgment:
    """Questions go to `ask` if it is given, and otherwise to the model."""
    run = partial(compiled.judge_events, trajectory.id, trajectory.events, trajectory.complete)
    if trajectory.unread or trajectory.unheard:  # Its rules with questions are errors whatever a model says.
        return run(compiled.skip_questions)
    asker = Asker(compiled, trajectory, model)
    if model.options.dry_run and ask is None:
        _rehearse(compiled, run, asker)
    judgment = run(ask or asker)
    if model.options.verify:
        judgment = _with_second_opinions(compiled, run, judgment, asker, ask or asker)
    for result in judgment["metaBehaviors"]:
        if left_out := asker.left_out.get(result["name"]):
            result["leftOut"] = left_out
        if disagreements := asker.disagreements.get(result["name"]):
            result["disagreements"] = disagreements
    return judgment


def live_ask(compiled: CompiledJudge, model: Model) -> Ask:
    """An `ask` for a module's Monitor, which takes the events from each question."""

    def ask(question: Question) -> Answer:
        return Asker(compiled, Trajectory("live", question.complete, list(question.events)), model)(question)

    return ask


def _with_second_opinions(compiled: CompiledJudge, run: Run, judgment: Judgment, asker: Asker, ask: Ask) -> Judgment:
    opinions = {
        (rule["name"], clause["check"]): verified(clause, rule, clause["check"] or 0, asker)
        for rule, result in zip(compiled.rules, judgment["metaBehaviors"], strict=True)
        for clause in result["clauses"]
        if clause.get("verification") == "unverified"
    }
    if overturned := {place for place, clause in opinions.items() if clause["verification"] == "overturned"}:
        judgment = run(ask, overturned)
    for result in judgment["metaBehaviors"]:
        if result["verdict"] == "false":
            clauses = [opinions.get((result["name"], clause["check"]), clause) for clause in result["clauses"]]
            verdict = compiled.fold(clauses)
            first = next(clause for clause in clauses if clause["check"] is not None)
            result["clauses"], result["verdict"] = clauses, verdict
            result["naReason"] = first["naReason"] if verdict == "na" else None
    judgment["verdict"] = compiled.fold(judgment["metaBehaviors"])
    return judgment


def _rehearse(compiled: CompiledJudge, run: Run, asker: Asker) -> None:
    """Counts the questions that would be asked if every rule applied and the agent kept to it."""
    exceptions = {rule["name"]: rule["unless"] for rule in compiled.rules}

    def guess(about_events: str, question: Question) -> str:
        if question.quote == exceptions[question.rule]:
            return "no"
        return about_events if question.kind == "event" else "yes"

    hopeful = run(partial(guess, "yes"))["metaBehaviors"]
    about_events = {result["name"]: "no" if result["verdict"] == "false" else "yes" for result in hopeful}

    def count(question: Question) -> Any:
        try:
            return asker(question)
        except DryRun:
            return guess(about_events[question.rule], question)

    run(count)
