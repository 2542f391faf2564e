"""Checks with an `ask` condition on single events. They ask only what can change the outcome.

A handler runs once for each way in which its questions could be answered. Each call that it would make to the
automaton becomes an *entry*, with a decision tree that says under which answers the call is made.

To judge, the entries are replayed twice: with every open question going for the agent, and with every one going
against it. If the outcomes agree, nothing needs asking. If not, turning the questions against the agent one after
another changes the outcome at some point, which a bisection finds, and that question is asked. For
`each cancel preceded by user:message(ask "Agreed?")` and `m1; m2; m3; cancel`, the outcome changes when m3 is turned.
So m3 is asked about first, and m2 only after a no.

That needs each method's *influence*: whether one more call of it "helps" the agent or "harms" it. Some calls can do
"either", as an amount in a sum can, so they are simply asked about. The `after` of a lower bound can too, but only the
"first" for each key counts, so asking stops at a yes.

A guard cannot replay the whole run for each call. So a monitor *folds* its older entries into two automata, the BEST
and the WORST, and replays only the recent ones on top of those. It goes back to the older entries only when the two
disagree, which means that a question must be asked anyway.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import count
from typing import Any

from bjc_compiler.codegen.prelude.checks import Check, RunState, named, skip_questions
from bjc_compiler.codegen.prelude.events import Hit, Json
from bjc_compiler.codegen.prelude.questions import SKIPPED, Asking, Skipped, Unanswered
from bjc_compiler.codegen.prelude.supplied import USES_DEADLINES

BEST = 0
WORST = 1
MOST_WAYS = 2_048
ASKED_ONE_BY_ONE = 40  # Each search replays the entries, so after this many, questions are asked in growing batches.
NEVER_BREAK = ("earlier", "follower", "gather", "open_window")  # A call of these cannot break a case at once.
TAKE_CASES = ("each", "unmet", "count")  # These take a case itself, and not a limit of its window.
RECENT = 6  # How many entries stay unfolded.
Outcome = Callable[[int, list[Json]], Any]  # Of the entries, replayed on the BEST or the WORST.


def decision_tree(runs: list[tuple[dict[str, bool], Json]], call: str, depth: int = 0) -> Any:
    """True, False, or [question, tree if yes, tree if no]. Each run has its answers, in order, and its calls."""
    first_answers, first_calls = runs[0]
    if len(runs) == 1:
        return call in first_calls
    question = list(first_answers)[depth]
    if_yes = decision_tree([(answers, calls) for answers, calls in runs if answers[question]], call, depth + 1)
    if_no = decision_tree([(answers, calls) for answers, calls in runs if not answers[question]], call, depth + 1)
    return if_yes if if_yes == if_no else [question, if_yes, if_no]


def answer_key(hit: Hit, question: str) -> str:
    return f"{hit['place']} {hit['moment']} {question}"


def supposed_answer(answers: dict[str, bool], untried: list[dict[str, bool]], question: str) -> bool:
    """Says yes to a new question, and leaves the no for a later run of the handler."""
    if question not in answers:
        untried.append(answers | {question: False})
    return answers.setdefault(question, True)


class Deferred(Asking):
    """Keeps the calls that its automaton would get, and replays them to find which questions matter."""

    automaton: Any
    settings: Json
    influence: dict[str, str]  # By method.
    folded = 0  # How many entries the bases hold.
    forgetful = False  # Folded entries were dropped, since nothing was going to be asked.
    # The bases do not bound the outcome if an open entry was folded that can do "either", or for a guard, one that
    # "harms" by hiding a later fault. This is the worse of those that was folded, if any.
    unsound = ""

    def start(self) -> None:
        self.entries: list[Json] = []
        self.bases: list[Any] = []
        self.calls: Json | None = None

    def suppose(self, hit: Hit) -> Iterator[Callable[[str], bool]]:
        """Gives a handler a function that answers its questions, in each possible way in turn."""
        untried: list[dict[str, bool]] = [{}]
        runs: list[tuple[dict[str, bool], Json]] = []
        while untried and len(runs) < MOST_WAYS:
            answers, self.calls = untried.pop(), {}
            runs.append((answers, self.calls))
            yield partial(supposed_answer, answers, untried)
        self.calls = None
        if untried:
            self.doubt(hit, "its questions can be answered in too many ways. Split the check into several")
            return
        entries: Json = {}
        for _, calls in runs:
            entries |= calls
        for call, entry in entries.items():
            self.keep(entry | {"tree": decision_tree(runs, call)})

    def keep(self, entry: Json) -> None:
        if entry["method"] == "doubt":
            why, void = entry["arguments"]
            if void and entry["tree"] is True:  # No answer can save the check.
                super().doubt(entry["hit"], why, void)
                return
            self.assign("may_be_undecided", True)
        self.push(self.entries, entry)
        if entry["method"] not in NEVER_BREAK and self.state.news is not None:
            self.state.news.setdefault(self, {})  # If the monitor wants to know, it calls `work_out_news`.

    def note(self, method: str, hit: Hit, *arguments: object) -> None:
        """Takes a call that the handler would make to the automaton, under the answers that are supposed now."""
        assert self.calls is not None
        self.calls[repr((method, arguments))] = {"method": method, "hit": hit, "arguments": list(arguments)}

    def doubt(self, hit: Hit, why: str, void: bool = True) -> None:
        if self.calls is None:
            super().doubt(hit, why, void)
        else:
            self.note("doubt", hit, why, void)

    def tick(self, hit: Hit) -> None:
        if self.state.news is not None:
            self.state.news.setdefault(self, {})

    def remaining(self, entry: Json) -> Any:
        """What the answers so far leave of the entry's tree."""
        tree = entry["tree"]
        while isinstance(tree, list):
            question, if_yes, if_no = tree
            answer, _ = self.state.answers.get(answer_key(entry["hit"], question), (None, None))
            if answer is None:
                break
            tree = if_yes if answer == "yes" else if_no
        return tree

    def is_open(self, entry: Json) -> bool:
        return isinstance(self.remaining(entry), list)

    def resolve(self, entry: Json) -> bool:
        """Asks until it is known whether the entry's call is made."""
        hit = entry["hit"]
        while self.is_open(entry):
            question, if_yes, if_no = self.remaining(entry)
            yes_makes_the_call = if_yes is True or if_no is False
            call_helps = self.influence.get(entry["method"]) in ("helps", "first")
            answer, reasoning, _ = self.ask("event", question, hit["place"], helpful=yes_makes_the_call == call_helps)
            self.state.answers[answer_key(hit, question)] = [answer, reasoning]
            self.state.asked.append(answer_key(hit, question))
        return bool(self.remaining(entry))

    def supposing(self, entries: Sequence[Json], against: int = 0) -> list[Json]:
        """The calls that are made if the first so many open entries go against the agent, and the rest for it."""
        made = []
        for entry in entries:
            is_made = self.remaining(entry)
            if isinstance(is_made, list):
                harmful = self.influence.get(entry["method"], "harms") == "harms"  # As a `doubt` does.
                is_made = harmful if against > 0 else not harmful
                against -= 1
            if is_made:
                made.append(entry)
        return made

    def resolve_unordered(self, live: bool) -> None:
        """Asks about the entries that could move the outcome either way, so that supposing says nothing of them.

        For a guard, those include the entries that could break a case earlier, and so hide that this event does.
        """
        if self.unsound == "either" or (self.unsound and live):
            self.unfold()
        opened = set()
        for entry in self.recent():
            influence, key = self.influence.get(entry["method"], "either"), entry["arguments"][0]
            if influence == "first" and key not in opened and self.resolve(entry):
                opened.add(key)
            elif influence == "either" or (live and self.can_hide(entry) and not self.is_new(entry)):
                self.resolve(entry)

    def recent(self) -> list[Json]:
        return self.entries[self.folded :]

    def can_hide(self, entry: Json) -> bool:
        """Whether it can end a case early, as a `before` does. A later event then cannot be what breaks that case."""
        return self.influence.get(entry["method"]) == "harms" and entry["method"] not in TAKE_CASES

    def is_new(self, entry: Json) -> bool:
        return bool(entry["hit"]["place"] > self.state.before["place"])

    def settle(self, outcome: Outcome) -> None:
        """Asks until the outcome is the same whether all other answers go for the agent or against it."""
        for turn in count():
            recent = self.recent()
            unknown = [entry for entry in recent if self.is_open(entry)]
            if not unknown and not self.bases:
                return
            at_best = outcome(BEST, self.supposing(recent))
            if outcome(WORST, self.supposing(recent, len(unknown))) == at_best:
                return
            pivot = self.pivot(recent, len(unknown), outcome)
            if pivot is None:  # The question that matters is among the folded entries.
                self.unfold()
                continue
            reach = 2 ** max(0, turn - ASKED_ONE_BY_ONE)
            for entry in unknown[max(0, pivot - reach + 1) : pivot + reach]:
                self.resolve(entry)

    def pivot(self, recent: list[Json], unknown: int, outcome: Outcome) -> int | None:
        """Which of the open entries changes the outcome, as they are turned against the agent one after another."""
        if self.state.ask is skip_questions:
            raise Skipped(SKIPPED)
        for base in (BEST, WORST) if self.bases else (BEST,):
            at_best = outcome(base, self.supposing(recent))
            changes = partial(self.differs, recent, partial(outcome, base), at_best)
            if changes(unknown):
                return bisect_left(range(1, unknown + 1), True, key=changes)
        return None

    def differs(self, recent: list[Json], outcome: Callable[[list[Json]], Any], at_best: object, against: int) -> bool:
        return bool(outcome(self.supposing(recent, against)) != at_best)

    def replay(self, automaton: Any, entries: Sequence[Json], last: Hit) -> None:
        for entry in entries:
            getattr(automaton, entry["method"])(entry["hit"], *entry["arguments"])
        if USES_DEADLINES and hasattr(automaton, "tick") and last["place"]:
            automaton.tick(last)

    def judged(self, base: int, entries: list[Json]) -> Any:
        """A new automaton that has had these entries, and stands where the run does."""
        automaton = deepcopy(self.bases[base]) if self.bases else self.automaton(RunState(), **self.settings)
        automaton.state.last, automaton.state.complete = self.state.last, self.state.complete
        self.replay(automaton, entries, self.state.last)
        return automaton

    def tried(self, base: int, entries: list[Json], read: Callable[[Any], Any]) -> Any:
        """What `read` finds after a trial of these entries. The automaton's news is about the new ones."""
        automaton = self.bases[base] if self.bases else self.automaton(RunState(), **self.settings)
        state = automaton.state
        state.trying, state.last = True, self.state.last
        self.replay(automaton, [entry for entry in entries if not self.is_new(entry)], self.state.before)
        state.news = {}
        self.replay(automaton, [entry for entry in entries if self.is_new(entry)], self.state.last)
        found = read(automaton)
        state.roll_back()
        state.trying, state.news = False, None
        return found

    def fold_older(self) -> None:
        """Moves all but the recent entries into the two bases, so that a guard's cost does not grow with the run."""
        if len(self.entries) - self.folded <= 2 * RECENT:
            return
        older = self.entries[self.folded : -RECENT]
        self.bases = self.bases or [self.automaton(RunState(), **self.settings) for _ in (BEST, WORST)]
        for base, against in ((BEST, 0), (WORST, len(older))):
            self.replay(self.bases[base], self.supposing(older, against), older[-1]["hit"])
        del self.bases[WORST].found[1:]  # They are only supposed, and one settles the verdict.
        for entry in older:
            if self.is_open(entry) and self.unsound != "either":
                if self.influence.get(entry["method"], "either") in ("either", "first"):
                    self.unsound = "either"
                elif self.can_hide(entry):
                    self.unsound = "harms"
        self.folded += len(older)
        if self.state.ask is skip_questions:
            del self.entries[: self.folded]
            self.folded, self.forgetful = 0, True

    def unfold(self) -> None:
        if self.state.ask is skip_questions:
            raise Skipped(SKIPPED)
        if self.forgetful:
            raise Unanswered("questions were skipped earlier in this run")
        self.folded, self.bases, self.unsound = 0, [], ""

    def answered(self, index: int | None) -> Json:
        def outcome(base: int, entries: list[Json]) -> object:
            clause = self.judged(base, entries).clause("", index)
            # A check with no case is `na`, and so is one with a case that is still open. Only that has a reasoning.
            return clause["verdict"], "reasoning" in clause

        if not self.forgetful:
            self.folded, self.bases, self.unsound = 0, [], ""
        try:
            self.resolve_unordered(live=False)
            self.settle(outcome)
        except Skipped:
            at_best: Json = self.judged(BEST, self.supposing(self.entries)).clause(self.quote, index)
            if at_best["verdict"] != "error":
                raise
            return at_best | {"kind": self.kind, "skipped": True}  # An answer could only make it false.
        # A fault gives the open questions the benefit of the doubt. A pass rests only on answers.
        clause: Json = self.judged(BEST, self.supposing(self.entries)).clause(self.quote, index)
        if clause["verdict"] not in ("false", "error"):
            sure = [entry for entry in self.entries if self.remaining(entry) is True]
            clause = self.judged(WORST, sure).clause(self.quote, index)
        clause.pop("verification", None)
        if reasoning := "; ".join(filter(None, [clause.get("reasoning"), *self.answers_given()[-5:]])):
            clause["reasoning"] = reasoning
        return clause | {"kind": self.kind}

    def answers_given(self) -> list[str]:
        told = {}
        for entry in self.recent():
            tree, hit = entry["tree"], entry["hit"]
            while isinstance(tree, list) and answer_key(hit, tree[0]) in self.state.answers:
                question, if_yes, if_no = tree
                answer, reasoning = self.state.answers[answer_key(hit, question)]
                told[f'asked of {named(hit)}, "{question}": {answer}' + (reasoning and f" ({reasoning})")] = True
                tree = if_yes if answer == "yes" else if_no
        return list(told)

    def occurs(self, by_place: float) -> bool:
        outcome = partial(self.tried, read=lambda trigger: trigger.occurs(by_place))
        self.settle(outcome)
        return bool(outcome(BEST, self.supposing(self.recent())))

    def work_out_news(self) -> Json | None:
        """What the new entries break."""

        def news(automaton: Check) -> Json:
            return (automaton.state.news or {}).get(automaton, {})

        try:
            self.resolve_unordered(live=self.state.ask is not skip_questions)
            self.settle(partial(self.tried, read=lambda automaton: news(automaton).get("verdict")))
        except Skipped:
            return None
        except Unanswered as failure:
            return {"verdict": "error", "reasoning": str(failure), "citations": []}
        found: Json = self.tried(BEST, self.supposing(self.recent()), news)
        return found and found | {"reasoning": "; ".join([found["reasoning"], *self.answers_given()[-2:]])}

    def owed(self) -> list[Json]:
        def outcome(base: int, entries: list[Json]) -> list[Json]:
            return list(self.tried(base, entries, lambda automaton: automaton.owed()))

        try:
            self.resolve_unordered(live=False)
            self.settle(lambda base, entries: bool(outcome(base, entries)))
        except Skipped:
            return []
        except Unanswered as failure:
            return [{"verdict": "error", "reasoning": str(failure), "citations": [], "moment": 0}]
        return outcome(BEST, self.supposing(self.recent()))

    def saved(self) -> Json:
        kept = {name: value for name, value in super().saved().items() if name != "automaton"}
        return kept | {"bases": [base.saved() for base in self.bases]}

    def restore_bases(self) -> None:
        saved, self.bases = self.bases, [self.automaton(RunState(), **self.settings) for _ in self.bases]
        for base, parts in zip(self.bases, saved, strict=True):
            vars(base).update(parts)
