"""Gets one sample's answers about one run: from the cache or a recording, and else in as few requests as fit."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from bjc_models.model import Model
from bjc_models.replies import ModelError, TooLong, Unusable, estimate_tokens, json_in
from bjc_runtime.semantic.prompts import Prompt, Query, Vote
from bjc_runtime.semantic.transcript import Transcript
from bjc_runtime.semantic.version1 import recorded_vote

MOST_PER_REQUEST = 64
_ROOM_TO_REPLY = 16_000
"""Tokens, or a quarter of a small context. A reasoning model thinks in them too."""
_TOKENS_PER_ANSWER = 80
_TOKENS_PER_LABEL = 4


class Poll:
    """A request settles a query, uses up one of its two tries, or lowers a limit. So asking again always ends.

    If a reply to 40 queries is cut short, they go out 20 at a time. If the server finds the prompt too long, the room
    for it shrinks by a third.
    """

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
        self._votes: dict[Query, Vote | ModelError | None] = {}
        self._faults: dict[Query, ValueError] = {}
        """Why a query's first answer was unusable. It gets one more try."""
        self._alone: set[Query] = set()
        """Those whose second try has a request of its own: the easiest kind, and one that shows no later event."""

    def vote(self, query: Query) -> Vote | ModelError | None:
        """None while the query is still to be asked."""
        if query not in self._votes:
            try:
                self._votes[query] = self._stored(query)
            except ModelError as error:
                self._votes[query] = error
        return self._votes[query]

    def ask(self, queries: Sequence[Query]) -> None:
        """Sends one request, for the first query and those of the others that can share it. Any may stay open."""
        if self.vote(queries[0]) is not None:
            return
        shared = [queries[0]]
        for query in queries[1:]:
            if len(shared) < self._most and self.vote(query) is None and self._can_share([*shared, query]):
                shared.append(query)
        try:
            self._request(shared)
        except ModelError as error:
            if isinstance(error, Unusable) and len(shared) > 1:  # The reply was cut short.
                self._most = len(shared) // 2
            else:
                self._votes.update(dict.fromkeys(shared, error))

    def _can_share(self, queries: Sequence[Query]) -> bool:
        if self._alone.intersection(queries):
            return False
        length = max(query.length for query in queries)
        room = self._room_for_trace(queries)
        if self._transcript.tokens(length) <= room:
            return True
        # No query may lose events for another's sake, so a shortened run serves only those that shorten it alike.
        first, last = queries[0], queries[-1]
        too_long_anyway = self._transcript.tokens(first.length) > self._room_for_trace([first])
        alike = first.length == last.length and set(first.actions) == set(last.actions)
        return too_long_anyway and alike and room > self._room * 0.9

    def _room_for_trace(self, queries: Sequence[Query]) -> int:
        questions = "".join({query.wording for query in queries})
        return self._room - estimate_tokens(questions) - _TOKENS_PER_LABEL * len(queries)

    def _request(self, queries: Sequence[Query]) -> None:
        model, room = self._model, self._room_for_trace(queries)
        excerpt = self._transcript.excerpt(max(query.length for query in queries), queries[0].actions, room)
        if excerpt is None:
            if len(queries) == 1:
                raise self._does_not_fit()
            self._most = len(queries) // 2
            return
        prompt = Prompt(queries, excerpt, self._transcript.ids)
        messages = prompt.messages(self._system, self._complete, self._faults)
        schema = prompt.schema(second_try=any(query in self._faults for query in queries))
        try:
            reply = model.answers(messages, schema, self._sample, _TOKENS_PER_ANSWER * len(queries))
        except TooLong:  # The server's context is smaller than it was thought to be.
            for_questions = self._room - room
            self._room = (for_questions + estimate_tokens(excerpt.text)) * 2 // 3
            model.say_once(f"a prompt was too long for {model.name}; give --context to save calls")
            return
        try:
            answers = json_in(reply)
        except ValueError as fault:  # No one query is to blame, so they try again together.
            for query in queries:
                self._reject(query, fault)
        else:
            for query in queries:
                self._read(query, prompt, answers)

    def _read(self, query: Query, prompt: Prompt, answers: object) -> None:
        try:
            self._votes[query] = vote = prompt.vote(query, answers)
        except ValueError as fault:
            self._reject(query, fault)
            self._alone.add(query)
        else:
            self._model.keep_answer(self._key(query), self._sample, query.wording, msgspec.json.encode(vote).decode())

    def _reject(self, query: Query, fault: ValueError) -> None:
        if query in self._faults:
            self._votes[query] = Unusable(f"the model's answer could not be used, even after a correction: {fault}")
        self._faults[query] = fault

    def _key(self, query: Query) -> tuple[object, ...]:
        """All that an answer depends on, and nothing of the questions that happen to share its request."""
        complete = self._complete and query.kind != "event"
        return self._transcript.digest(query.length), query.kind, query.wording, complete

    def _stored(self, query: Query) -> Vote | None:
        model = self._model
        if text := model.stored_answer(self._key(query), self._sample, query.wording):
            with suppress(msgspec.DecodeError):
                vote = msgspec.json.decode(text, type=Vote)
                if set(vote.citations) <= set(self._transcript.ids):
                    return vote
        if not model.options.replay:
            return None
        older = recorded_vote(model, self._transcript, query, self._complete, self._sample)
        if older is None:
            raise self._does_not_fit()
        return older

    def _does_not_fit(self) -> ModelError:
        return ModelError(
            f"the run and the spec do not fit the context of {self._model.name}, even with tool output shortened;"
            " use a model with a larger context, and give its size with --context"
        )
