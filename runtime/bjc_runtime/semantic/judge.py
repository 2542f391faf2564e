"""Judges one trajectory with a model: its questions, and second opinions."""

from collections.abc import Collection

from bjc_models.model import Model
from bjc_runtime.compiled import Answer, Ask, AskedQuestion, CompiledJudge
from bjc_runtime.events import Trajectory
from bjc_runtime.results import Judgment
from bjc_runtime.semantic.asker import Asker
from bjc_runtime.semantic.gather import ask_together
from bjc_runtime.semantic.verify import Place, with_second_opinions


def judge_with_model(compiled: CompiledJudge, trajectory: Trajectory, model: Model, ask: Ask | None = None) -> Judgment:
    """Questions go to `ask` if it is given, and otherwise to the model."""
    run = compiled.prepare(trajectory.id, trajectory.events, trajectory.complete)
    if trajectory.unread or trajectory.unread_messages or trajectory.lacks_prompt:
        return run(compiled.skip_questions)  # Its rules with questions are errors whatever a model says.
    asker = Asker(compiled, trajectory, model)

    def judge(overturned: Collection[Place]) -> Judgment:
        if ask is None and model.available:
            ask_together(compiled, lambda rehearsal: run(rehearsal, overturned), asker)
        return run(ask or asker, overturned)

    judgment = judge(())
    if model.options.verify:
        judgment = with_second_opinions(compiled, judge, judgment, asker)
    for result in judgment["metaBehaviors"]:
        if left_out := asker.left_out.get(result["name"]):
            result["leftOut"] = left_out
        if disagreements := asker.disagreements.get(result["name"]):
            result["disagreements"] = disagreements
    return judgment


def live_ask(compiled: CompiledJudge, model: Model) -> Ask:
    """An `ask` for a module's Monitor, which takes the events from each question."""

    def ask(question: AskedQuestion) -> Answer:
        return Asker(compiled, Trajectory("live", question.complete, list(question.events)), model)(question)

    return ask
