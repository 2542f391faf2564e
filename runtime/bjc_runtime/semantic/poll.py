"""Gets one sample's answers about one run: from the cache or a recording, and else in as few requests as fit."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from bjc_models.model import Model
from bjc_models.replies import ModelError, TooLong, Unusable, estimate_tokens, json_in
from bjc_runtime.semantic.prompts import Prompt, Task, Vote
from bjc_runtime.semantic.transcript import Transcript
from bjc_runtime.semantic.version1 import recorded_vote

MOST_PER_REQUEST = 64
_ROOM_TO_REPLY = 16_000
"""Tokens, or a quarter of a small context. A reasoning model thinks in them too."""
_TOKENS_PER_ANSWER = 80


class Poll:
    def __init__(self, model: Model, system: str, transcript: Transcript, complete: bool, sample: int) -> None:
        self._model = model
        self._system = system
        self._transcript = transcript
        self._complete = complete
        self._sample = sample
        room_to_reply = min(model.context() // 4, _ROOM_TO_REPLY)
        self._room = model.context() - room_to_reply - estimate_tokens(system)
        """Tokens for the questions and the trace."""
        self._most = 1 if model.options.ask_alone else min(MOST_PER_REQUEST, room_to_reply // _TOKENS_PER_ANSWER)
        self._votes: dict[Task, Vote | ModelError | None] = {}
        self._faults: dict[Task, ValueError] = {}
        """Why a task's first answer was unusable. It gets one more try."""
        self._alone: set[Task] = set()
        """Those whose second try has a request of its own: the easiest kind, and one that shows no later event."""

    def vote(self, task: Task) -> Vote | ModelError | None:
        """None while the task is still to be asked."""
        if task not in self._votes:
            try:
                self._votes[task] = self._stored(task)
            except ModelError as error:
                self._votes[task] = error
        return self._votes[task]

    def ask(self, tasks: Sequence[Task]) -> None:
        """Sends one request, for the first task and those of the others that can share it.

        It may leave any of them open, but each call uses up a try or lowers a limit, so repeated calls do end.
        """
        if self.vote(tasks[0]) is not None:
            return
        shared = [tasks[0]]
        for task in tasks[1:]:
            if len(shared) < self._most and self.vote(task) is None and self._can_share([*shared, task]):
                shared.append(task)
        try:
            self._request(shared)
        except ModelError as error:
            if isinstance(error, Unusable) and len(shared) > 1:  # The reply was cut short.
                self._most = len(shared) // 2
            else:
                self._votes.update(dict.fromkeys(shared, error))

    def _can_share(self, tasks: Sequence[Task]) -> bool:
        if self._alone.intersection(tasks):
            return False
        length = max(task.length for task in tasks)
        room = self._room_for_trace(tasks)
        if self._transcript.tokens(length) <= room:
            return True
        # No task may lose events for another's sake, so a shortened run serves only those that shorten it alike.
        first, last = tasks[0], tasks[-1]
        too_long_anyway = self._transcript.tokens(first.length) > self._room_for_trace([first])
        alike = first.length == last.length and set(first.actions) == set(last.actions)
        return too_long_anyway and alike and room > self._room * 0.9

    def _room_for_trace(self, tasks: Sequence[Task]) -> int:
        return self._room - estimate_tokens("".join({task.wording for task in tasks})) - 4 * len(tasks)

    def _request(self, tasks: Sequence[Task]) -> None:
        model, room = self._model, self._room_for_trace(tasks)
        excerpt = self._transcript.excerpt(max(task.length for task in tasks), tasks[0].actions, room)
        if excerpt is None:
            if len(tasks) == 1:
                raise self._does_not_fit()
            self._most = len(tasks) // 2
            return
        prompt = Prompt(tasks, excerpt, self._transcript.ids)
        messages = prompt.messages(self._system, self._complete, self._faults)
        schema = prompt.schema(second_try=any(task in self._faults for task in tasks))
        try:
            reply = model.answers(messages, schema, self._sample, _TOKENS_PER_ANSWER * len(tasks))
        except TooLong:  # The server's context is smaller than it was thought to be.
            self._room = (self._room - room + estimate_tokens(excerpt.text)) * 2 // 3
            model.say_once(f"a prompt was too long for {model.name}; give --context to save calls")
            return
        try:
            answers = json_in(reply)
        except ValueError as fault:  # No one task is to blame, so they try again together.
            for task in tasks:
                self._reject(task, fault)
        else:
            for task in tasks:
                self._read(task, prompt, answers)

    def _read(self, task: Task, prompt: Prompt, answers: object) -> None:
        try:
            self._votes[task] = vote = prompt.vote(task, answers)
        except ValueError as fault:
            self._reject(task, fault)
            self._alone.add(task)
        else:
            self._model.keep_answer(self._key(task), self._sample, task.wording, msgspec.json.encode(vote).decode())

    def _reject(self, task: Task, fault: ValueError) -> None:
        if task in self._faults:
            self._votes[task] = Unusable(f"the model's answer could not be used, even after a correction: {fault}")
        self._faults[task] = fault

    def _key(self, task: Task) -> tuple[object, ...]:
        """All that an answer depends on, and nothing of the questions that happen to share its request."""
        complete = self._complete and task.kind != "event"
        return self._transcript.digest(task.length), task.kind, task.wording, complete

    def _stored(self, task: Task) -> Vote | None:
        model = self._model
        if text := model.stored_answer(self._key(task), self._sample, task.wording):
            with suppress(msgspec.DecodeError):
                vote = msgspec.json.decode(text, type=Vote)
                if set(vote.citations) <= set(self._transcript.ids):
                    return vote
        if not model.options.replay:
            return None
        older = recorded_vote(model, self._transcript, task, self._complete, self._sample)
        if older is None:
            raise self._does_not_fit()
        return older

    def _does_not_fit(self) -> ModelError:
        return ModelError(
            f"the run and the spec do not fit the context of {self._model.name}, even with tool output shortened;"
            " use a model with a larger context, and give its size with --context"
        )
