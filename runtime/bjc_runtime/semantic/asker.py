"""Gets one question about one run answered: fits the events to the context, samples, and takes the majority."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, partial

from bjc_base.text import one_line
from bjc_models.endpoints import SET_UP_HINT
from bjc_models.model import Model
from bjc_models.replies import DryRun, ModelError, TooLong, estimate_tokens
from bjc_runtime.compiled import Answer, CompiledJudge, Question
from bjc_runtime.events import Trajectory
from bjc_runtime.semantic.prompts import CANNOT_TELL, SYSTEM, messages_for, read_answer, schema_for, task_of
from bjc_runtime.semantic.transcript import Excerpt, Transcript, shown_ids

_NO_MODEL = f"no model is set up to answer questions: {SET_UP_HINT}, or pass --no-llm to skip them"
_ROOM_TO_REPLY = 16_000
"""Tokens, or a quarter of a small context. A reasoning model thinks in them too."""


class Asker:
    """The `ask` of one trajectory. It raises ModelError where there is no answer."""

    def __init__(self, compiled: CompiledJudge, trajectory: Trajectory, model: Model) -> None:
        self.trajectory = trajectory
        self.ids = shown_ids(trajectory.events)
        self.masker = model.masker
        self._model = model
        self._rules = {rule["name"]: rule for rule in compiled.rules}
        self._answers: dict[tuple[str, str, int], Answer | ModelError] = {}
        self.left_out: defaultdict[str, list[str]] = defaultdict(list)
        """By rule, what the model was not shown."""
        self.disagreements: defaultdict[str, list[str]] = defaultdict(list)
        """By rule, the questions on which samples differed."""

    @cached_property
    def _transcript(self) -> Transcript:
        return Transcript(self.trajectory.events, self.ids, self.masker)

    def __call__(self, question: Question) -> Answer:
        length = len(question.events)
        task = task_of(question, self.ids[length - 1], self.masker)
        return self.put(question.rule, task, question.choices, length)

    def put(self, rule: str, task: str, choices: Sequence[str], length: int) -> Answer:
        """Puts a masked task about the first `length` events, once however often it is called."""
        if not self._model.available:
            raise ModelError(_NO_MODEL)
        key = (rule, task, length)
        if key not in self._answers:
            try:
                self._answers[key] = self._fitted(rule, task, choices, length)
            except ModelError as error:
                self._answers[key] = error
        if isinstance(answer := self._answers[key], ModelError):
            raise answer
        return answer

    def _fitted(self, rule: str, task: str, choices: Sequence[str], length: int) -> Answer:
        context = self._model.context()
        tokens = context - min(context // 4, _ROOM_TO_REPLY) - estimate_tokens(SYSTEM + task)
        while excerpt := self._transcript.excerpt(length, self._rules[rule]["actions"], tokens):
            try:
                return self._from_excerpt(rule, excerpt, task, choices)
            except TooLong:  # The server's context is smaller than it was thought to be.
                tokens = estimate_tokens(excerpt.text) * 2 // 3
                self._model.say_once(f"a prompt was too long for {self._model.name}; give --context to save calls")
        raise ModelError(
            f"the run does not fit the context of {self._model.name}, even with its tool output shortened;"
            " use a model with a larger context, and give its size with --context"
        )

    def _from_excerpt(self, rule: str, excerpt: Excerpt, task: str, choices: Sequence[str]) -> Answer:
        if not excerpt.left_out:
            return self._majority(rule, excerpt, task, choices)
        note = f"the model saw the run with {excerpt.left_out}"
        answer = self._majority(rule, excerpt, task, list(dict.fromkeys((*choices, CANNOT_TELL))))
        if note not in self.left_out[rule]:
            self.left_out[rule].append(note)
        if answer["answer"] == CANNOT_TELL:
            raise ModelError(f"{note}, and could not answer from the rest; use a model with a larger context")
        return {**answer, "reasoning": f"[{note}] {answer['reasoning']}"}

    def _majority(self, rule: str, excerpt: Excerpt, task: str, choices: Sequence[str]) -> Answer:
        options = self._model.options
        ask = partial(
            self._model.structured,
            messages_for(excerpt, task, choices),
            schema_for(choices),
            partial(read_answer, excerpt, choices),
            temperature=options.temperature,
            retry_schema=schema_for(choices, excerpt.ids),
            already_masked=True,
        )
        answers, failures = [], []
        for sample in range(options.samples):
            try:
                answers.append(ask(sample=sample))
            except TooLong:
                raise
            except ModelError as failure:
                failures.append(failure)
        if failures and (not answers or isinstance(failures[0], DryRun)):
            raise failures[0]
        votes = Counter(answer["answer"] for answer in answers)
        winner, count = votes.most_common(1)[0]
        chosen = next(answer for answer in answers if answer["answer"] == winner)
        if count == options.samples:
            return chosen
        tally = ", ".join(f"{n} {vote}" for vote, n in (votes + Counter(unanswered=len(failures))).most_common())
        self.disagreements[rule].append(f"{tally}: {one_line(task.splitlines()[-1], 200)}")
        if count * 2 <= options.samples:
            raise ModelError("; ".join([f"the samples have no majority ({tally})", *map(str, failures[:1])]))
        return {**chosen, "reasoning": f"[samples disagree: {tally}] {chosen['reasoning']}"}
