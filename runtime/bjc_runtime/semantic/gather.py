"""Finds a run's open questions, so that they can be asked together.

A module asks one question at a time, and what it asks next depends on the answer. So it is first run with guesses in
the place of the answers that are still open, and every question that it reaches is noted. Those go out in one request,
and the module is run again, until a run needs no guess.

Invariant: a guess only chooses what is asked. The verdict always comes from a later run, on real answers alone.

Take `each cancel preceded by user:message(ask "Does the user agree?")`, with messages e1 and e3 before a cancel.
Guessing yes, the module asks about e3 and is content. Guessing no, it asks about e3 and then e1. Both are sent, and
whatever comes back, the next run finds nothing open.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

from bjc_models.replies import DryRun, ModelError
from bjc_runtime.compiled import Answer, Ask, AskedQuestion, CompiledJudge
from bjc_runtime.results import Judgment
from bjc_runtime.semantic.asker import Asker
from bjc_runtime.semantic.poll import MOST_PER_REQUEST
from bjc_runtime.semantic.prompts import Query

_GUESSES = ((True, True), (False, False), (True, False), (False, True))
"""For each rehearsal, whether to guess in the agent's favour on a check's first and second question about events.

A third question is guessed as the first is, a fourth as the second, and so on.
"""


class _Rehearsal:
    """An `ask` that gives the answers that there are, and guesses and notes the others."""

    def __init__(self, asker: Asker, unless: Mapping[str, str | None], guesses: tuple[bool, bool]) -> None:
        self._asker = asker
        self._unless = unless
        self._guesses = guesses
        self.open: dict[Query, None] = {}
        self.event_questions: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        """By check, its questions about events, numbered in the order that they came up."""

    def __call__(self, question: AskedQuestion) -> Answer | str:
        query = self._asker.query(question)
        guess = self._guess(question)
        if self._asker.is_open(query):
            if len(self.open) >= MOST_PER_REQUEST:
                raise ModelError("there are enough questions for one request")
            self.open[query] = None
            return guess
        try:
            return self._asker.answer(query, rule=None)
        except DryRun:
            return guess

    def _guess(self, question: AskedQuestion) -> str:
        """About the whole run it is always hopeful, since a rule that applies and is kept leads to more questions."""
        is_exception = question.kind == "trigger" and question.quote == self._unless[question.rule]
        favourable: str = getattr(question, "favourable", "no" if is_exception else "yes")  # Version 1 does not say.
        if question.kind != "event":
            return favourable
        numbers = self.event_questions[question.rule, question.quote]
        in_favour = self._guesses[numbers.setdefault(question.text, len(numbers)) % 2]
        return favourable if in_favour else {"yes": "no", "no": "yes"}[favourable]


def ask_together(compiled: CompiledJudge, run: Callable[[Ask], Judgment], asker: Asker) -> None:
    """Gets every answer that `run` needs. A dry run counts the requests for an agent that keeps to the rules."""
    unless = {rule["name"]: rule["unless"] for rule in compiled.rules}
    while True:
        queries: dict[Query, None] = {}
        for number, guesses in enumerate(_GUESSES, 1):
            rehearsal = _Rehearsal(asker, unless, guesses)
            run(rehearsal)
            queries |= rehearsal.open
            if not queries:
                return
            most_in_a_check = max(map(len, rehearsal.event_questions.values()), default=0)
            if number >= 2**most_in_a_check:  # Every combination has been tried.
                break
        asker.ask(list(queries))
