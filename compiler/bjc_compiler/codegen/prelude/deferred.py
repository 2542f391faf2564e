"""Checks with an `ask` condition on single events."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from itertools import count
from typing import Any

from bjc_compiler.codegen.prelude.checks import Check, Effect, Ending, Json, Trial, named
from bjc_compiler.codegen.prelude.events import Hit
from bjc_compiler.codegen.prelude.questions import Asking, Question, Skipped, Unanswered, put
from bjc_compiler.codegen.prelude.truth import Key

# The questions of one matcher, each with the answer that it needs.
Needs = tuple[tuple[str, str], ...]


class Sway(Enum):
    """Which way one more hit of a pattern can move a verdict."""

    HELPS = 1
    HARMS = 2
    EITHER = 3
    FIRST = 4  # Either way, but only the first hit for each value counts.


class Entry:
    """A call to an automaton that is made only if some matcher's questions are answered as it needs."""

    def __init__(self, role: str, sway: Sway, hit: Hit, key: Key, extra: tuple[object, ...]) -> None:
        self.role = role
        self.sway = sway
        self.hit = hit
        self.key = key
        self.extra = extra
        self.options: list[Needs] = []

    def open_question(self) -> str | bool:
        """The next question that it waits on, or whether it holds."""
        answers = self.hit.answers or {}
        waiting = [
            [question for question, _ in needs if question not in answers]
            for needs in self.options
            if all(question not in answers or answers[question].answer == wanted for question, wanted in needs)
        ]
        return bool(waiting) and (not all(waiting) or waiting[0][0])


class Deferred(Asking):
    """Keeps the calls that its automaton would get, and replays them to find which questions matter."""

    automaton: type[Check]
    now: Hit | None = None

    def __init__(self) -> None:
        self.entries: list[Entry] = []

    def note(
        self, role: str, sway: Sway, hit: Hit, trial: Trial | None, matches: Iterable[tuple[Any, Needs]], *extra: object
    ) -> None:
        entries: dict[Key, Entry] = {}
        for match, needs in matches:
            for key in ((),) if match is True else match or ():
                entries.setdefault(key, Entry(role, sway, hit, key, extra)).options.append(needs)
        if trial is None:
            self.entries += entries.values()
        elif entries:
            trial[self].scratch = [*(trial[self].scratch or ()), *entries.values()]

    def tick(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        if trial is None:
            self.now = hit
        else:
            self.note("tick", Sway.HARMS, hit, trial, ((True, ()),))

    def replay(self, entries: Iterable[Entry], on_trial: Sequence[Entry] = ()) -> tuple[Check, Effect]:
        automaton: Any = self.automaton()
        trial: Trial = defaultdict(Effect)
        tried = set(on_trial)
        entries = list(entries)
        for entry in entries:
            if entry not in tried:
                getattr(automaton, entry.role)(entry.hit, entry.key, None, *entry.extra)
        if self.now is not None:
            automaton.tick(self.now, (), None)
        for entry in entries:
            if entry in tried:
                getattr(automaton, entry.role)(entry.hit, entry.key, trial, *entry.extra)
        return automaton, trial[automaton]

    def resolve(self, entry: Entry, end: Ending) -> bool:
        while isinstance(state := entry.open_question(), str):
            answer = put(Question("event", state, self, end, entry.hit.index + 1), end)
            entry.hit.answers = {**(entry.hit.answers or {}), state: answer}
        return state

    def settle(self, entries: list[Entry], outcome: Callable[[list[Entry]], object], end: Ending) -> None:
        """Asks until the outcome is the same whether all other answers go for the agent or against it."""
        opened = set()
        for entry in entries:
            first = entry.sway is Sway.FIRST
            if (
                (entry.sway is Sway.EITHER or (first and entry.key not in opened))
                and self.resolve(entry, end)
                and first
            ):
                opened.add(entry.key)
        for turn in count():
            unknown = [entry for entry in entries if isinstance(entry.open_question(), str)]
            pivot = self.pivot(entries, unknown, outcome)
            if pivot is None:
                return
            # Each search replays the run, so a very long one is asked in growing batches.
            reach = 2 ** max(0, turn - 40)
            for entry in unknown[max(0, pivot - reach + 1) : pivot + reach]:
                self.resolve(entry, end)

    @staticmethod
    def pivot(entries: list[Entry], unknown: list[Entry], outcome: Callable[[list[Entry]], object]) -> int | None:
        """An unknown entry that changes the outcome, found by turning them against the agent one after another."""
        places = {entry: place for place, entry in enumerate(unknown)}
        possible = [entry for entry in entries if entry.open_question()]

        def supposing(against: int) -> object:
            return outcome([e for e in possible if e not in places or (places[e] < against) == (e.sway is Sway.HARMS)])

        best = supposing(0)
        if supposing(len(unknown)) == best:
            return None
        return bisect_left(range(1, len(unknown) + 1), True, key=lambda against: supposing(against) != best)

    @staticmethod
    def supported(entries: list[Entry], doubting: bool) -> list[Entry]:
        """The confirmed entries. Evidence of a fault also gives unasked ones the benefit of the doubt."""
        states = ((entry, entry.open_question()) for entry in entries)
        return [entry for entry, state in states if state is True or (state and doubting and entry.sway is Sway.HELPS)]

    def answered(self, end: Ending) -> Json:
        def outcome(entries: list[Entry]) -> object:
            clause = self.replay(entries)[0].clause(end)
            return clause["verdict"], "reasoning" in clause  # Only the reasoning tells an open check from an idle one.

        self.settle(self.entries, outcome, end)
        clause = self.replay(self.supported(self.entries, True))[0].clause(end)
        if clause["verdict"] != "false":
            clause = self.replay(self.supported(self.entries, False))[0].clause(end)
        clause.pop("verification", None)
        if reasoning := "; ".join(filter(None, [clause.get("reasoning"), *self.answers_given()[-5:]])):
            clause["reasoning"] = reasoning
        return clause

    def answers_given(self) -> list[str]:
        asked = {(entry.hit, need[0]): None for entry in self.entries for needs in entry.options for need in needs}
        return [
            f'asked of {named(hit.event)}, "{question}": {answer.answer}'
            + (answer.reasoning and f" ({answer.reasoning})")
            for hit, question in asked
            if (answer := (hit.answers or {}).get(question))
        ]

    def occurs(self, trial: Trial | None, end: Ending) -> bool:
        on_trial = (trial is not None and self in trial and trial[self].scratch) or ()
        return any(self.resolve(entry, end) for entry in (*self.entries, *on_trial))

    def effect(self, trial: Trial, end: Ending) -> Effect:
        effect = trial[self]
        on_trial = effect.scratch or ()
        entries = [*self.entries, *on_trial]
        if effect.undecided or all(entry.role in ("earlier", "follower", "gather") for entry in on_trial):
            return effect
        try:
            # An earlier fault can hide a new one, so only helpful entries may stay unasked.
            for entry in self.entries:
                if entry.sway is not Sway.HELPS and entry.role not in ("each", "lacks"):
                    self.resolve(entry, end)
            self.settle(entries, lambda chosen: bool(self.replay(chosen, on_trial)[1].broken), end)
        except Skipped:
            return effect
        except Unanswered as failure:
            effect.undecided = str(failure)
            return effect
        return self.replay(self.supported(entries, True), on_trial)[1]
