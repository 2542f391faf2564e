"""Questions for a model, and the rules that have them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bjc_compiler.codegen.prelude.checks import Ending, Json, Trial, cite, skip_questions
from bjc_compiler.codegen.prelude.rules import Gate, Rule, Violation


class Question:
    """What `ask` is given. It returns one of `choices`, or a dict of `answer`, `reasoning` and `citations`."""

    def __init__(self, kind: str, text: str, part: "Asking", end: Ending, length: int) -> None:
        self.kind = kind
        self.text = text
        self.rule = part.rule_name
        self.quote = part.quote
        self.complete = end.complete and kind != "event"
        self.choices = ("yes", "no", "not_applicable", "insufficient_evidence") if kind == "check" else ("yes", "no")
        self.events = end.events[:length]  # For a question about one event, that event is the last.

    def __str__(self) -> str:
        return self.text


class Answer(NamedTuple):
    answer: str
    reasoning: str
    citations: Sequence[str]


class Unanswered(Exception):
    """A question got no usable answer."""


class Skipped(Unanswered):
    """A question was left out on purpose."""


def put(question: Question, end: Ending) -> Answer:
    if end.ask is None:
        raise Unanswered("no model was given to answer the question")
    if end.ask is skip_questions:
        raise Skipped("skipped: it needs a model")
    try:
        reply = end.ask(question)
    except Exception as error:
        raise Unanswered(str(error) or type(error).__name__) from error
    fields = reply if isinstance(reply, Mapping) else {"answer": reply}
    given = fields.get("answer")
    answer = "yes" if given is True else "no" if given is False else str(given).strip().lower().replace(" ", "_")
    if answer not in question.choices:
        raise Unanswered(f"the answer {given!r} is not one of {', '.join(question.choices)}")
    return Answer(answer, str(fields.get("reasoning") or ""), [str(cited) for cited in fields.get("citations") or ()])


class Asking(Gate):
    """A check or a trigger that may need a model."""

    kind = "semantic"
    rule_name: str

    def answered(self, end: Ending) -> Json:
        raise NotImplementedError

    def clause(self, end: Ending) -> Json:
        if self.undecided is not None:
            return super().clause(end)
        try:
            return self.answered(end)
        except Skipped as skipped:
            return {**self.verdict("na", "insufficient_evidence", [], str(skipped)), "skipped": True}
        except Unanswered as failure:
            return self.verdict("error", None, [], str(failure))


class RunQuestion(Asking):
    """ask "question", of the whole run."""

    question: str
    live = False

    def answer(self, end: Ending) -> Answer:
        kind = "trigger" if self.index is None else "check"
        return put(Question(kind, self.question, self, end, len(end.events)), end)

    def occurs(self, trial: Trial | None, end: Ending) -> bool:
        return self.answer(end).answer == "yes"

    def answered(self, end: Ending) -> Json:
        answer, reasoning, cited = self.answer(end)
        by_id = {event.id: event for event in end.events}
        if unknown := [name for name in cited if name not in by_id]:
            raise Unanswered(f"the answer cites {unknown[0]}, which is not an event of this run")
        citations = [cite(by_id[name], "cited in the answer") for name in dict.fromkeys(cited)]
        reasoning = reasoning or f'the answer to "{self.question}" was {answer}'
        if answer == "yes":
            return self.verdict("true", None, citations, reasoning)
        if answer != "no" or self.index is None:
            return self.verdict("na", end.idle if answer == "no" else answer, citations, reasoning)
        return self.verdict("false", None, citations or [cite(end.events[-1], "the run ends here")], reasoning)


class AskingRule(Rule):
    """A rule that first does all it can without a model, and then asks only while an answer can change its verdict."""

    __slots__ = ()

    def judge(self, end: Ending) -> Json:
        if result := self.ruled_out(end):
            return result
        quiet = Ending(end.events, end.complete, skip_questions)
        clauses = [check.clause(quiet) for check in self.checks]
        gates = [gate for gate in (self.when, self.unless) if gate is not None and gate.occurred is None]
        all_idle = all(clause["naReason"] == end.idle and "skipped" not in clause for clause in clauses)
        if gates and all_idle and end.ask is not skip_questions:
            return self.result("na", end.idle, clauses)
        fired = []
        for gate in sorted(gates, key=lambda gate: "skipped" in gate.clause(quiet)):
            clause = gate.clause(end)
            occurred = clause["verdict"] == "true"
            if gate is self.unless and occurred:
                return self.excused(clause)
            if clause["verdict"] == "error" or "skipped" in clause or (gate is self.when and not occurred):
                return self.result(clause["verdict"], clause["naReason"], [clause])
            if occurred:
                fired.append(clause)
        result = self.folded(self.with_answers(clauses, end))
        result["clauses"][:0] = fired
        return result

    def with_answers(self, known: list[Json], end: Ending) -> list[Json]:
        failed = any(c["verdict"] == "false" and (self.name, c["check"]) not in end.overturned for c in known)
        clauses = []
        for check, clause in zip(self.checks, known, strict=True):
            if "skipped" not in clause:
                clauses.append(clause)
            elif not failed:
                clauses.append(check.clause(end))
                failed = clauses[-1]["verdict"] == "false"
        return clauses

    def violations(self, trial: Trial, end: Ending) -> list[Violation]:
        try:
            return super().violations(trial, end)
        except Skipped:
            return []
        except Unanswered as failure:
            gate = next(gate for gate in (self.when, self.unless) if isinstance(gate, Asking))
            return [Violation(self.name, gate.quote, "error", str(failure))]
