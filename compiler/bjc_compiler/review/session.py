"""One review's state: its items, the answers so far, and the judge that they make."""

from contextlib import suppress

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.masking import Masker
from bjc_compiler.drafting.definitions import with_definitions
from bjc_compiler.drafting.dispositions import overruled, unchecked
from bjc_compiler.drafting.plan import JudgePlan
from bjc_compiler.drafting.samples import Samples
from bjc_compiler.review.evidence import PartInRule, SampleEvidence
from bjc_compiler.review.items import Item, Part, ReviewAnswer, answered, key_of, list_items
from bjc_compiler.review.saved_answers import SavedAnswers
from bjc_compiler.spec import Section
from bjc_compiler.spec.wording import telling_words
from bjc_grammar import ir
from bjc_grammar.judge_yaml import print_yaml_judge
from bjc_grammar.read import is_yaml


class Review:
    """A method that is given an answer raises BjcError if it is not valid."""

    def __init__(self, plan: JudgePlan, samples: Samples, masker: Masker) -> None:
        self.plan = plan
        self.draft = with_definitions(plan.judge, plan.definitions)
        """With the definitions that only a retired check uses, in case it is kept."""
        self.items = list_items(plan.changes)
        self.sentences = list(unchecked(plan.spec, plan.judge))
        self.overrulings: dict[int, ReviewAnswer] = {}
        """By a sentence's place in `sentences`."""
        self.revision = 0
        """Grows with each change, so that a page can tell whether it shows what would be written."""
        self.saved = SavedAnswers(plan.path)
        self.evidence = SampleEvidence(samples, masker, self.draft)
        self._resume(self.saved.load())
        self.resumed = sum(item.answer is not None for item in self.items) + len(self.overrulings)

    def _resume(self, earlier: dict[str, ReviewAnswer]) -> None:
        for item in self.items:
            if answer := earlier.get(item.key):
                with suppress(BjcError):  # It no longer fits the judge, so it is asked again.
                    item.revised, item.answer = self._tried(item, answer), answer
        for at in range(len(self.sentences)):
            if answer := earlier.get(self._sentence_key(at)):
                self.overrulings[at] = answer

    def answer(self, item: Item, answer: ReviewAnswer | None) -> None:
        """With no answer, the item goes back to its draft."""
        if answer:
            earlier = item.answer
            if answer.choice == "keep" and earlier and earlier.text:  # The card shows the edit, so that is kept.
                answer = ReviewAnswer(earlier.choice, earlier.text, answer.sentence or earlier.sentence)
            if item.retired and answer.choice != "drop" and answer.sentence not in self.successors(item):
                raise BjcError("choose the sentence that this check is for")  # A guess could put it under any words.
            item.revised = self._tried(item, answer)
        item.answer = answer
        self._save(item.key, answer)

    def overrule(self, at: int, answer: ReviewAnswer | None) -> None:
        """Says that a sentence with no check is a rule ("keep") or is none ("drop"), or takes that back."""
        if answer:
            self.overrulings[at] = answer
        else:
            self.overrulings.pop(at, None)
        self._save(self._sentence_key(at), answer)

    def successors(self, item: Item) -> list[str]:
        """The sentences that a retired check could go on quoting, the most like its old one first."""
        sentences = item.change.section.sentences if item.change.section else self.plan.spec.sentences
        old_words = telling_words(item.quote)
        return sorted((each.text for each in sentences), key=lambda text: -len(old_words & telling_words(text)))

    def part_in_rule(self, item: Item, trying: ReviewAnswer | None = None) -> PartInRule:
        """The item as it stands, or as `trying` would leave it. One that is dropped is shown as it was drafted."""
        part = (self._tried(item, trying) or item.draft) if trying else item.shown
        return PartInRule(self._rule_with(item, part), part)

    def judge_so_far(self) -> ir.Judge:
        """An item with no answer stays as it was drafted, and is not marked as reviewed."""
        rules = {change.name: self._rule(change.rule) for change in self.plan.changes if change.rule}
        for item in self.items:
            if item.retired and isinstance(item.current, ir.Check):
                home = self._new_rule_of(item, self._section_with(item.current.quote, item), rules)
                rules[home.name] = home.model_copy(update={"checks": (*home.checks, item.current)})
        judge = self.draft.model_copy(update={"rules": tuple(rule for rule in rules.values() if rule.checks)})
        for at, answer in sorted(self.overrulings.items()):
            sentence = self.sentences[at].sentence
            judge = overruled(judge, self.plan.spec, sentence, "required" if answer.choice == "keep" else "context")
        return judge

    def confirm(self) -> ir.Judge:
        """The judge to write."""
        if not (judge := self.judge_so_far()).rules:
            raise BjcError(Diagnostic("every check is dropped, so nothing would be judged", hint="keep at least one"))
        for item in self.items:
            if item.retired and item.current:  # So that the summary does not say it was commented out.
                item.change.retired = [check for check in item.change.retired if check is not item.draft]
        return judge

    def forget(self) -> None:
        """Once the judge is written. Answers about other drafts, such as those made with other samples, stay."""
        keys = [*(item.key for item in self.items), *map(self._sentence_key, self.overrulings)]
        self.saved.update(dict.fromkeys(keys))

    def _save(self, key: str, answer: ReviewAnswer | None) -> None:
        self.revision += 1
        self.saved.update({key: answer})

    def _sentence_key(self, at: int) -> str:
        return key_of(self.sentences[at].section, "sentence", self.sentences[at].sentence.text)

    def _tried(self, item: Item, answer: ReviewAnswer) -> Part | None:
        part = answered(item.draft, answer, self.draft.definitions)
        if part and item.retired and answer.sentence:
            # In its old rule it keeps its place in the file. Anywhere else it is a new check.
            section = self._section_with(answer.sentence, item)
            stays = item.change.rule and section is item.change.section
            part = part.model_copy(update={"quote": answer.sentence, "span": part.span if stays else ir.Span()})
        if part and is_yaml(self.plan.path):  # Printing refuses what a judge.yaml cannot hold.
            print_yaml_judge(self.draft.model_copy(update={"rules": (self._rule_with(item, part),)}))
        return part

    def _section_with(self, sentence: str, item: Item) -> Section:
        """The item's own section is tried first."""
        for section in (item.change.section, *self.plan.spec.sections):
            if section and section.holds(sentence):
                return section
        raise BjcError("the spec has no such sentence for this check to quote")

    def _new_rule_of(self, retired: Item, section: Section, rules: dict[str, ir.Rule]) -> ir.Rule:
        """The section's rule. If it has none, a new one with the triggers that the check stood under."""
        name = next((change.name for change in self.plan.changes if change.section is section), section.name)
        new = ir.Rule(name=name, checks=(), when=retired.rule.when, unless=retired.rule.unless, source=section.text)
        return rules.get(name, new)

    def _rule_with(self, item: Item, part: Part) -> ir.Rule:
        rule = self._rule(item.rule, {item: part})
        if item.retired:
            return rule.model_copy(update={"checks": (*rule.checks, part)})
        return rule if rule.checks else rule.model_copy(update={"checks": item.rule.checks})

    def _rule(self, rule: ir.Rule, trying: dict[Item, Part] | None = None) -> ir.Rule:
        """The rule as the answers leave it, or with some of its parts exchanged."""
        triggers: dict[str, Part | None] = {}
        checks = []
        for item in self.items:
            if item.rule is not rule or item.retired:
                continue
            part = (trying or {}).get(item, item.current)
            if item.role != "check":
                triggers[item.role] = part
            elif part:
                checks.append(part)
        return rule.model_copy(update={**triggers, "checks": tuple(checks)})
