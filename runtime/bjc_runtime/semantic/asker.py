"""The answers about one run: each sample's vote, and the majority of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from bjc_base.text import one_line
from bjc_models.endpoints import SET_UP_HINT
from bjc_models.model import Model
from bjc_models.replies import DryRun, ModelError
from bjc_runtime.compiled import Answer, AskedQuestion, CompiledJudge
from bjc_runtime.events import Trajectory
from bjc_runtime.semantic.poll import Poll
from bjc_runtime.semantic.prompts import CANNOT_TELL, Query, Vote, system_message
from bjc_runtime.semantic.transcript import Transcript, shown_ids

_NO_MODEL = f"no model is set up to answer questions: {SET_UP_HINT}, or pass --no-llm to skip them"


class Asker:
    """The `ask` of one trajectory. It raises ModelError where there is no answer."""

    def __init__(self, compiled: CompiledJudge, trajectory: Trajectory, model: Model) -> None:
        self.trajectory = trajectory
        self.ids = shown_ids(trajectory.events)
        self.masked = cache(model.masker.text)
        self._compiled = compiled
        self._actions = {rule["name"]: rule["actions"] for rule in compiled.rules}
        self._model = model
        self.left_out: defaultdict[str | None, list[str]] = defaultdict(list)
        """By rule, what the model was not shown."""
        self.disagreements: defaultdict[str | None, list[str]] = defaultdict(list)
        """By rule, the questions on which samples differed."""

    @cached_property
    def _polls(self) -> list[Poll]:
        model, run = self._model, self.trajectory
        spec = self.masked(self._compiled.spec)
        masker = model.masker.knowing([[event.content, event.metadata, event.args] for event in run.events])
        transcript = Transcript(run.events, self.ids, masker, spec)
        samples = range(model.options.samples)
        return [Poll(model, system_message(spec), transcript, run.complete, sample) for sample in samples]

    def query(self, question: AskedQuestion) -> Query:
        length = getattr(question, "length", None) or len(question.events)  # A module of version 1 has no `length`.
        text, actions = self.masked(question.text), self._actions[question.rule]
        if question.kind != "check":
            return Query(question.kind, text, length, actions)
        return Query(question.kind, text, length, actions, self.masked(question.rule), self.masked(question.quote))

    def is_open(self, query: Query) -> bool:
        return self._model.available and any(poll.vote(query) is None for poll in self._polls)

    def ask(self, queries: Sequence[Query]) -> None:
        """One request a sample, for the first query and whichever others can share it."""
        for poll in self._polls:
            poll.ask(queries)

    def __call__(self, question: AskedQuestion) -> Answer:
        return self.answer(self.query(question), question.rule)

    def answer(self, query: Query, rule: str | None) -> Answer:
        """Asks if need be, and notes under `rule` what a reader should know. A rehearsal names no rule."""
        if not self._model.available:
            raise ModelError(_NO_MODEL)
        while self.is_open(query):
            self.ask([query])
        vote, reasoning = self._majority(query, rule)
        if vote.left_out:
            note = f"the model saw the run with {vote.left_out}"
            _add_once(self.left_out[rule], note)
            if vote.answer == CANNOT_TELL:
                raise ModelError(f"{note}, and could not answer from the rest; use a model with a larger context")
            reasoning = f"[{note}] {reasoning}"
        if vote.answer == CANNOT_TELL and self.trajectory.complete:
            raise ModelError(f"the run is complete, and the model could not tell: {reasoning}")
        cited = [self.trajectory.events[self.ids.index(name)].id for name in vote.citations]
        return Answer(answer=vote.answer, reasoning=reasoning, citations=cited)

    def _majority(self, query: Query, rule: str | None) -> tuple[Vote, str]:
        """A vote for the answer that more than half of the samples gave, and the reasoning to show for it."""
        outcomes = [poll.vote(query) for poll in self._polls]
        votes = [outcome for outcome in outcomes if isinstance(outcome, Vote)]
        failures = [outcome for outcome in outcomes if isinstance(outcome, ModelError)]
        if not votes or (failures and isinstance(failures[0], DryRun)):
            raise failures[0].with_traceback(None)
        counts = Counter(vote.answer for vote in votes)
        winner, count = counts.most_common(1)[0]
        chosen = next(vote for vote in votes if vote.answer == winner)
        if count == len(outcomes):
            return chosen, chosen.reasoning
        tally = self._note_disagreement(query, rule, counts + Counter(unanswered=len(failures)))
        if count * 2 <= len(outcomes):
            raise ModelError("; ".join([f"the samples have no majority ({tally})", *map(str, failures[:1])]))
        return chosen, f"[samples disagree: {tally}] {chosen.reasoning}"

    def _note_disagreement(self, query: Query, rule: str | None, counts: Counter[str]) -> str:
        tally = ", ".join(f"{number} {answer}" for answer, number in counts.most_common())
        subject = f"about event {self.ids[query.length - 1]}: " if query.kind == "event" else ""
        _add_once(self.disagreements[rule], f"{tally}: {subject}{one_line(query.text, 200)}")
        return tally


def _add_once(notes: list[str], note: str) -> None:
    if note not in notes:
        notes.append(note)
