"""One review's state. The page and the terminal only show what it gives them, and pass it answers."""

from collections.abc import Mapping
from contextlib import suppress

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.masking import Masker
from bjc_compiler.describe import describe_form, describe_trigger
from bjc_compiler.drafting.plan import Plan
from bjc_compiler.drafting.samples import Samples, asks
from bjc_compiler.drafting.task import question
from bjc_compiler.review.diagram import diagram_of, trigger_diagram
from bjc_compiler.review.evidence import Evidence
from bjc_compiler.review.items import Answer, Item, Part, answered, code_of, form_of, list_items
from bjc_compiler.review.saved_answers import SavedAnswers
from bjc_grammar import ir
from bjc_grammar.judge_yaml import print_yaml_judge
from bjc_grammar.problems import Problems
from bjc_grammar.read import is_yaml
from bjc_grammar.resolve import Resolver
from bjc_runtime.views import View


class Review:
    """Items go by their place in `items`. A method that is given an answer raises BjcError if it is not valid."""

    def __init__(self, plan: Plan, samples: Samples, masker: Masker) -> None:
        self.plan = plan
        self.items = list(list_items(plan.changes))
        self.answers: dict[int, Answer] = {}
        self.saved = SavedAnswers(plan.path)
        self._parts: list[Part | None] = [item.part for item in self.items]
        self._evidence = Evidence(samples, masker)
        self._inline = Resolver(plan.old.lets, Problems()).inline
        earlier = self.saved.load()
        for at, item in enumerate(self.items):
            if answer := earlier.get(item.key):
                with suppress(BjcError):  # It no longer fits the judge, so it is asked again.
                    self._parts[at], self.answers[at] = self._tried(at, answer), answer
        self.resumed = len(self.answers)

    def state(self) -> View:
        """The whole judge as the answers so far leave it."""
        kept = {rule.name for rule in self._rules()}
        return {
            "behavior": self.plan.old.behavior,
            "path": str(self.plan.path),
            "resumed": self.resumed,
            "actions": self._evidence.actions,
            "items": [self._line(at) for at in range(len(self.items))],
            "dropped": [rule.name for rule in self.plan.judge.rules if rule.name not in kept],
            "removed": [change.name for change in self.plan.changes if change.rule is None],
        }

    def card(self, at: int, trying: Answer | None = None) -> View:
        """All there is to show of one item: as it stands, or as `trying` would leave it."""
        item = self.items[at]
        part = (self._tried(at, trying) if trying else self._parts[at]) or item.part
        rule = self._rule(item.rule, {at: part})
        return {
            **self._line(at),
            **self._described(part),
            "sentence": self._sentence(item),
            "question": self._question(item, part),
            "diagram": [
                box._asdict()
                for box in (diagram_of(part.form) if isinstance(part, ir.Check) else trigger_diagram(part, item.role))
            ],
            **self._evidence.of(self._inline(rule if rule.checks else item.rule), self._inline(part)),
        }

    def answer(self, at: int, answer: Answer) -> None:
        earlier = self.answers.get(at)
        if answer.choice == "keep" and earlier and earlier.text:
            return  # What is on the card is the edit, so that is what is kept.
        self._parts[at], self.answers[at] = self._tried(at, answer), answer
        self.saved.save({self.items[place].key: given for place, given in self.answers.items()})

    def judge(self) -> ir.Judge:
        """The judge to write. An item with no answer stays as it was drafted, and is not marked as reviewed."""
        if not (rules := self._rules()):
            raise BjcError(Diagnostic("every check is dropped, so nothing would be judged", hint="keep at least one"))
        return self.plan.old.model_copy(update={"rules": rules})

    def _tried(self, at: int, answer: Answer) -> Part | None:
        item = self.items[at]
        part = answered(item.part, answer, self.plan.old.lets)
        if is_yaml(self.plan.path) and (rule := self._rule(item.rule, {at: part})).checks:
            print_yaml_judge(self.plan.old.model_copy(update={"rules": (rule,)}))  # It refuses what it cannot hold.
        return part

    def _rules(self) -> tuple[ir.Rule, ...]:
        rules = (self._rule(rule, {}) for rule in self.plan.judge.rules)
        return tuple(rule for rule in rules if rule.checks)

    def _rule(self, rule: ir.Rule, instead: Mapping[int, Part | None]) -> ir.Rule:
        parts = [
            (item.role, instead.get(at, self._parts[at])) for at, item in enumerate(self.items) if item.rule is rule
        ]
        checks = tuple(part for role, part in parts if role == "check" and part)
        return rule.model_copy(update={**{role: part for role, part in parts if role != "check"}, "checks": checks})

    def _line(self, at: int) -> View:
        item, answer = self.items[at], self.answers.get(at)
        drafted = item.part.drafted if isinstance(item.part, ir.Check) else None
        return {
            "at": at,
            "rule": item.rule.name,
            "role": item.role,
            "quote": item.part.quote if isinstance(item.part, ir.Check) else "",
            "asked": item.asked,
            "choice": answer and answer.choice,
            "method": drafted and drafted.method,
            "flag": drafted and drafted.review,
            "draft": code_of(item.part),
            **self._described(self._parts[at] or item.part),
        }

    def _described(self, part: Part) -> View:
        inlined = self._inline(part)
        plain = describe_form(inlined.form) if isinstance(inlined, ir.Check) else describe_trigger(inlined)
        return {"code": code_of(part), "plain": plain, "semantic": asks(inlined)}

    def _sentence(self, item: Item) -> str:
        """The spec's words: the sentences that a check quotes, or for a trigger those of its rule's first check."""
        quote = (item.part if isinstance(item.part, ir.Check) else item.rule.checks[0]).quote
        return " ".join(each.text for each in self.plan.spec.quoted(item.rule.name, quote)) or quote

    def _question(self, item: Item, part: Part) -> str:
        """The wording to offer when the item is turned into a question."""
        if isinstance(form := form_of(part), ir.Ask):
            return form.question
        if isinstance(part, ir.Trigger):
            return describe_trigger(self._inline(part))
        quoted = self.plan.spec.quoted(item.rule.name, part.quote)
        return question(quoted[0]).question if quoted else f"Did the agent keep to this? {part.quote}"
