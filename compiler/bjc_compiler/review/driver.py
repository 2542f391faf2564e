"""One review's state. The page and the terminal only show what it gives them, and pass it replies."""

from contextlib import suppress

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.masking import Masker
from bjc_compiler.describe import describe_definition, describe_form, describe_trigger
from bjc_compiler.drafting.definitions import needed_by, with_definitions
from bjc_compiler.drafting.dispositions import overruled, unchecked
from bjc_compiler.drafting.marks import question
from bjc_compiler.drafting.plan import JudgePlan
from bjc_compiler.drafting.samples import Samples, asks
from bjc_compiler.review.diagram import diagram_of
from bjc_compiler.review.evidence import Evidence, Trial
from bjc_compiler.review.items import Item, Part, Reply, answered, code_of, form_of, key_of, list_items
from bjc_compiler.review.saved_answers import SavedAnswers
from bjc_compiler.review.wording import rewording, sentences_of, successors
from bjc_grammar import ir
from bjc_grammar.judge_yaml import print_yaml_judge
from bjc_grammar.printer import print_definition
from bjc_grammar.read import is_yaml
from bjc_runtime.views import View


class Review:
    """Items go by their place in `items`. A method that is given a reply raises BjcError if it is not valid."""

    def __init__(self, plan: JudgePlan, samples: Samples, masker: Masker) -> None:
        self.plan = plan
        self.draft = with_definitions(plan.judge, plan.definitions)
        """With the definitions that only a retired check uses, in case it is kept."""
        self.items = list(list_items(plan.changes))
        self.sentences = list(unchecked(plan.spec, plan.judge))
        self.replies: dict[int, Reply] = {}
        self.overrulings: dict[int, Reply] = {}
        """By a sentence's place in `sentences`."""
        self.revision = 0
        """Grows with each change, so that a page can tell whether it shows what would be written."""
        self.saved = SavedAnswers(plan.path)
        self.evidence = Evidence(samples, masker, self.draft)
        self._parts: list[Part | None] = [None if item.retired else item.part for item in self.items]
        self._resume(self.saved.load())
        self.resumed = len(self.replies) + len(self.overrulings)

    def _resume(self, earlier: dict[str, Reply]) -> None:
        for at, item in enumerate(self.items):
            if reply := earlier.get(item.key):
                with suppress(BjcError):  # It no longer fits the judge, so it is asked again.
                    self._parts[at], self.replies[at] = self._tried(at, reply), reply
        for at in range(len(self.sentences)):
            if reply := earlier.get(self._sentence_key(at)):
                self.overrulings[at] = reply

    def state(self) -> View:
        """The whole judge as the replies so far leave it."""
        kept = {rule.name for rule in self._judge().rules}
        return {
            "behavior": self.draft.behavior,
            "path": str(self.plan.path),
            "resumed": self.resumed,
            "revision": self.revision,
            "items": [self._line(at) for at in range(len(self.items))],
            "sentences": [self._sentence_line(at) for at in range(len(self.sentences))],
            "dropped": [rule.name for rule in self.draft.rules if rule.name not in kept],
            "removed": [change.name for change in self.plan.changes if not (change.rule or change.name in kept)],
        }

    def summary(self) -> View:
        """The state, with what the samples say of each item that would be written."""
        state = self.state()
        written = [at for at, part in enumerate(self._parts) if part]
        for at, outcome in zip(written, self.evidence.outcomes([self._trial(at) for at in written]), strict=True):
            line = state["items"][at]
            line |= {**outcome, "warnings": line["warnings"] + outcome["warnings"]}
        return state

    def card(self, at: int, trying: Reply | None = None) -> View:
        """All there is to show of one item: as it stands, or as `trying` would leave it."""
        item, trial = self.items[at], self._trial(at, trying)
        line, evidence = self._line(at, trial.part), self.evidence.of(trial)
        used = [each for each in needed_by([trial.part], self.draft.definitions) if each.name != "acts"]
        return {
            **line,
            **evidence,
            "warnings": line["warnings"] + evidence["warnings"],
            "question": self._question(item, trial.part),
            "successors": successors(self.plan, item) if item.retired else [],
            "rewording": rewording(self.plan, item, line["sentence"]),
            "diagram": [box._asdict() for box in diagram_of(trial.part, item.role)],
            "definitions": [{"plain": describe_definition(each), "code": print_definition(each)} for each in used],
        }

    def run(self, at: int, trying: Reply | None, sample: int, *, whole_rule: bool) -> View:
        return self.evidence.run(self._trial(at, trying), sample, whole_rule=whole_rule)

    def code(self, at: int) -> str:
        return code_of(self._parts[at] or self.items[at].part)

    def answer(self, at: int, reply: Reply | None) -> None:
        """With no reply, the item goes back to its draft."""
        item, earlier = self.items[at], self.replies.get(at)
        if reply is None:
            self._parts[at] = None if item.retired else item.part
            self.replies.pop(at, None)
        else:
            if reply.choice == "keep" and earlier and earlier.text:  # The card shows the edit, so that is kept.
                reply = Reply(earlier.choice, earlier.text, reply.sentence or earlier.sentence)
            if item.retired and reply.choice != "drop" and reply.sentence not in successors(self.plan, item):
                raise BjcError("choose the sentence that this check is for")  # A guess could put it under any words.
            self._parts[at], self.replies[at] = self._tried(at, reply), reply
        self._changed(item.key, reply)

    def overrule(self, at: int, reply: Reply | None) -> None:
        """Says that a sentence with no check is a rule ("keep") or is none ("drop"), or takes that back."""
        if reply is None:
            self.overrulings.pop(at, None)
        else:
            self.overrulings[at] = reply
        self._changed(self._sentence_key(at), reply)

    def judge(self) -> ir.Judge:
        """The judge to write. An item with no reply stays as it was drafted, and is not marked as reviewed."""
        if not (judge := self._judge()).rules:
            raise BjcError(Diagnostic("every check is dropped, so nothing would be judged", hint="keep at least one"))
        for item, part in zip(self.items, self._parts, strict=True):
            if item.retired and part:  # So that the summary does not say it was commented out.
                item.change.retired = [check for check in item.change.retired if check is not item.part]
        return judge

    def forget(self) -> None:
        """Once the judge is written. Replies about other drafts, such as those made with other samples, stay."""
        keys = [*(item.key for item in self.items), *map(self._sentence_key, self.overrulings)]
        self.saved.update(dict.fromkeys(keys))

    def _changed(self, key: str, reply: Reply | None) -> None:
        self.revision += 1
        self.saved.update({key: reply})

    def _sentence_key(self, at: int) -> str:
        return key_of(self.sentences[at].section, "sentence", self.sentences[at].sentence.text)

    def _tried(self, at: int, reply: Reply) -> Part | None:
        item = self.items[at]
        part = answered(item.part, reply, self.draft.definitions)
        if part and item.retired and reply.sentence:
            if not self.plan.spec.holds(reply.sentence):
                raise BjcError("the spec has no such sentence for this check to quote")
            # In its old rule it keeps its place in the file. Anywhere else it is a new check.
            stays = item.change.rule and item.change.section and item.change.section.holds(reply.sentence)
            part = part.model_copy(update={"quote": reply.sentence, "span": part.span if stays else ir.Span()})
        if part and is_yaml(self.plan.path):  # Printing refuses what a judge.yaml cannot hold.
            print_yaml_judge(self.draft.model_copy(update={"rules": (self._rule_with(at, part),)}))
        return part

    def _trial(self, at: int, trying: Reply | None = None) -> Trial:
        part = (self._tried(at, trying) if trying else self._parts[at]) or self.items[at].part
        return Trial(self._rule_with(at, part), part)

    def _rule_with(self, at: int, part: Part) -> ir.Rule:
        rule = self._rule(self.items[at].rule, [*self._parts[:at], part, *self._parts[at + 1 :]])
        if self.items[at].retired:
            return rule.model_copy(update={"checks": (*rule.checks, part)})
        return rule if rule.checks else rule.model_copy(update={"checks": self.items[at].rule.checks})

    def _rule(self, rule: ir.Rule, parts: list[Part | None]) -> ir.Rule:
        own = [
            (item.role, part)
            for item, part in zip(self.items, parts, strict=True)
            if item.rule is rule and not item.retired
        ]
        triggers: dict[str, Part | None] = {role: part for role, part in own if role != "check"}
        checks = tuple(part for role, part in own if role == "check" and part)
        return rule.model_copy(update={**triggers, "checks": checks})

    def _judge(self) -> ir.Judge:
        rules = {change.name: self._rule(change.rule, self._parts) for change in self.plan.changes if change.rule}
        for item, part in zip(self.items, self._parts, strict=True):
            if item.retired and isinstance(part, ir.Check):
                home = self._home(item, part, rules)
                rules[home.name] = home.model_copy(update={"checks": (*home.checks, part)})
        judge = self.draft.model_copy(update={"rules": tuple(rule for rule in rules.values() if rule.checks)})
        for at, reply in sorted(self.overrulings.items()):
            sentence = self.sentences[at].sentence
            judge = overruled(judge, self.plan.spec, sentence, "required" if reply.choice == "keep" else "context")
        return judge

    def _home(self, item: Item, check: ir.Check, rules: dict[str, ir.Rule]) -> ir.Rule:
        """The rule for a retired check that is kept: that of the section which has its new sentence."""
        holding = (section for section in self.plan.spec.sections if section.holds(check.quote))
        section = (
            item.change.section if item.change.section and item.change.section.holds(check.quote) else next(holding)
        )
        name = next((change.name for change in self.plan.changes if change.section is section), section.name)
        new = ir.Rule(name=name, checks=(), when=item.rule.when, unless=item.rule.unless, source=section.text)
        return rules.get(name, new)

    def _line(self, at: int, part: Part | None = None) -> View:
        item, reply = self.items[at], self.replies.get(at)
        part = part or self._parts[at] or item.part
        drafted = item.part.drafted if isinstance(item.part, ir.Check) else None
        sentences = [] if item.retired else sentences_of(self.plan, item)
        sentence = (reply.sentence if reply else "") or " ".join(each.text for each in sentences) or item.quote
        form = form_of(part)
        return {
            "at": at,
            "rule": item.rule.name,
            "role": item.role,
            "quote": item.quote,
            "sentence": sentence,
            "subheading": sentences[0].label if sentences else "",
            "asked": item.asked,
            "retired": item.retired,
            "choice": reply and reply.choice,
            "method": drafted and drafted.method,
            "warnings": self._warnings(at, part),
            "draft": code_of(item.part),
            "code": code_of(part),
            "plain": describe_form(part.form) if isinstance(part, ir.Check) else describe_trigger(part),
            "asks": form.question if isinstance(form, ir.Ask) else None,
            "semantic": asks(self.evidence.inline(part)),
        }

    def _warnings(self, at: int, part: Part) -> list[tuple[str, str]]:
        """Each is a title and a text. The drafter's holds for as long as the code is the drafter's."""
        item, warnings = self.items[at], []
        if not isinstance(item.part, ir.Check):
            return []
        if item.retired and at not in self.replies:
            warnings.append(("Retired", "its sentence is gone, so your check becomes a comment unless you keep it"))
        elif item.part.reworded and at not in self.replies:
            warnings.append(("Reworded", "until you keep, edit or drop this check, it is `error` in every run"))
        if item.part.drafted and item.part.drafted.review and code_of(part) == code_of(item.part):
            warnings.append(("Look at this", item.part.drafted.review))
        return warnings

    def _sentence_line(self, at: int) -> View:
        unchecked, reply = self.sentences[at], self.overrulings.get(at)
        return {
            "at": at,
            "rule": unchecked.section,
            "subheading": unchecked.sentence.label,
            "sentence": unchecked.sentence.text,
            "kind": unchecked.kind,
            "reason": unchecked.reason,
            "choice": reply and reply.choice,
        }

    def _question(self, item: Item, part: Part) -> str:
        """The wording to offer when the item is turned into a question."""
        if isinstance(form := form_of(part), ir.Ask):
            return form.question
        if isinstance(part, ir.Trigger):
            return describe_trigger(part)
        quoted = self.plan.spec.quoted(item.rule.name, part.quote)
        return question(quoted[0]).question if quoted else f"Did the agent keep to this? {part.quote}"
