"""Questions for a model, and the rules that have them."""

from collections.abc import Mapping, Sequence
from typing import Any

from bjc_compiler.codegen.prelude.checks import RunState, Stateful, cite, idle, skip_questions
from bjc_compiler.codegen.prelude.events import Json
from bjc_compiler.codegen.prelude.rules import TriggeredRule, Violation
from bjc_compiler.codegen.prelude.supplied import SPEC, USES_DOUBTS


class Question:
    """What `ask` is given. It returns one of `choices`, or a dict of `answer`, `reasoning` and `citations`."""

    def __init__(self, kind: str, text: str, check: Any, length: int, favourable: str) -> None:
        self.kind = kind
        self.text = text
        self.rule = check.rule
        self.quote = check.quote
        self.spec = SPEC
        self.complete = check.state.complete and kind != "event"
        self.choices = ("yes", "no", "not_applicable", "insufficient_evidence") if kind == "check" else ("yes", "no")
        self.favourable = favourable  # The choice under which the rule applies and the agent keeps to it.
        self.length = length
        self.events = check.state.events[:length]  # For a question about one event, that event is the last.

    def __str__(self) -> str:
        return self.text


class Unanswered(Exception):
    """A question got no usable answer."""


class Skipped(Unanswered):
    """A question was left out on purpose."""


SKIPPED = "skipped: it needs a model"


class Asking(Stateful):
    """A check or a trigger that may need a model."""

    kind = "semantic"
    rule: str
    quote: str
    excuses = False  # It is an `unless`.

    def ask(self, kind: str, text: str, length: int, helpful: bool = True) -> tuple[str, str, Sequence[str]]:
        """The answer, its reasoning and the ids that it cites."""
        ask = self.state.ask
        if ask is skip_questions:
            raise Skipped(SKIPPED)
        if ask is None:
            raise Unanswered("no model was given to answer the question")
        if len(self.state.events) < length:
            raise Unanswered("the monitor was restored without the events that its questions need")
        favourable = "yes" if helpful != self.excuses else "no"
        question = Question(kind, text, self, length, favourable)
        try:
            reply = ask(question)
        except Exception as error:
            raise Unanswered(str(error) or type(error).__name__) from error
        if reply is skip_questions:
            raise Skipped(SKIPPED)
        parts = reply if isinstance(reply, Mapping) else {"answer": reply}
        said = parts.get("answer")
        answer = str(said).strip().lower().replace(" ", "_")
        if isinstance(said, bool):
            answer = "yes" if said else "no"
        if answer not in question.choices:
            raise Unanswered(f"the answer {said!r} is not one of {', '.join(question.choices)}")
        return answer, str(parts.get("reasoning") or ""), [str(cited) for cited in parts.get("citations") or ()]

    def answered(self, index: int | None) -> Json:
        """The parts of the clause."""
        raise NotImplementedError

    def clause(self, quote: str, index: int | None) -> Json:
        clause: Json = {
            "kind": self.kind,
            "quote": quote,
            "verdict": "na",
            "naReason": None,
            "citations": [],
            "check": index,
        }
        if USES_DOUBTS and self.undecided:
            return super().clause(quote, index)
        try:
            return clause | self.answered(index)
        except Skipped:
            return clause | {"naReason": "insufficient_evidence", "reasoning": SKIPPED, "skipped": True}
        except Unanswered as failure:
            return clause | {"verdict": "error", "reasoning": str(failure)}


class RunQuestion(Asking):
    """ask "question", of the whole run."""

    question: str

    def occurs(self, by_place: float) -> bool:
        return self.ask("trigger", self.question, self.state.last["place"])[0] == "yes"

    def citations(self, cited: Sequence[str], role: str) -> list[Json]:
        events = {event.id: event for event in self.state.events} if cited else {}
        citations = []
        for name in dict.fromkeys(cited):
            if name not in events:
                raise Unanswered(f"the answer cites {name}, which is not an event of this run")
            hit = {"id": name, "actor": events[name].actor, "action": events[name].action}
            citations.append(cite(hit, "cited in the answer", role))
        return citations

    def answered(self, index: int | None) -> Json:
        state = self.state
        answer, reasoning, cited = self.ask("trigger" if index is None else "check", self.question, state.last["place"])
        broken = answer == "no" and index is not None
        citations = self.citations(cited, "violation" if broken else "context")
        parts = {"citations": citations, "reasoning": reasoning or f'the answer to "{self.question}" was {answer}'}
        if broken:
            citations = citations or [cite(state.last, "the run ends here", "violation")]
            return parts | {"verdict": "false", "citations": citations}
        if answer == "insufficient_evidence" and state.complete:
            return parts | {"verdict": "error", "reasoning": f"the model could not tell: {parts['reasoning']}"}
        if answer == "yes":
            return parts | {"verdict": "true"}
        return parts | {"naReason": idle(state) if answer == "no" else answer}


class AskingRule(TriggeredRule):
    """A rule that first does all it can without a model, and then asks only while an answer can change its verdict."""

    def applied(self, parts: dict[Any, Any], state: RunState) -> Json:
        if not state.last["place"]:
            return super().applied(parts, state)
        triggers = {role: parts[part].check for role, part in self.triggers.items()}
        ask, state.ask = state.ask, skip_questions  # A first pass with no model shows what is left to ask.
        try:
            clauses = [parts[part].check.clause(quote, index) for part, quote, index in self.checks]
            asking = [role for role, trigger in triggers.items() if trigger.kind == "semantic"]
            # A trigger that is settled already goes first, since it may rule the other out.
            asking.sort(key=lambda role: "skipped" in triggers[role].clause(self.info[role], None))
        finally:
            state.ask = ask
        all_idle = all(clause["naReason"] == idle(state) and "skipped" not in clause for clause in clauses)
        if asking and all_idle and ask is not skip_questions:  # The rule is `na` whatever its triggers are answered.
            return self.result("na", idle(state), clauses)
        return self.after_triggers({role: triggers[role] for role in asking}, clauses, parts, state)

    def after_triggers(self, asking: Json, clauses: list[Json], parts: dict[Any, Any], state: RunState) -> Json:
        fired = []
        for role, trigger in asking.items():
            clause = trigger.clause(self.info[role], None)
            occurred = clause["verdict"] == "true"
            if role == "unless" and occurred:
                return self.excused(clause)
            if clause["verdict"] == "error" or "skipped" in clause or (role == "when" and not occurred):
                return self.result(clause["verdict"], clause["naReason"], [clause])
            if occurred:
                fired.append(clause)
        result = self.folded(self.with_answers(clauses, parts, state))
        result["clauses"][:0] = fired
        return result

    def with_answers(self, known: list[Json], parts: dict[Any, Any], state: RunState) -> list[Json]:
        """Asks the questions that were left, in order. Once the rule is broken, the rest are not asked."""
        failed = {(self.name, clause["check"]) for clause in known if clause["verdict"] == "false"}
        broken = not failed.issubset(state.overturned)
        clauses = []
        for (part, quote, index), clause in zip(self.checks, known, strict=True):
            if "skipped" not in clause:
                clauses.append(clause)
            elif not broken:
                clauses.append(parts[part].check.clause(quote, index))
                broken = clauses[-1]["verdict"] == "false"
        return clauses

    def violations(self, parts: dict[Any, Any], news: dict[Any, Json], earlier: int) -> list[Violation]:
        try:
            return super().violations(parts, news, earlier)
        except Skipped:
            return []
        except Unanswered as failure:
            role = next(role for role, part in self.triggers.items() if parts[part].check.kind == "semantic")
            return [Violation(self.name, self.info[role], "error", str(failure), None, ())]
