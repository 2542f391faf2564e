"""Finds what is wrong with a model's draft, in words that can go back to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_base.text import one_line
from bjc_base.wildcards import names_action
from bjc_compiler.analysis.conditions import literals
from bjc_compiler.analysis.findings import FAULT, Code
from bjc_compiler.analysis.lint import lint
from bjc_compiler.drafting.model.disclosure import Disclosure
from bjc_compiler.drafting.samples import Samples, disagrees, is_implausible
from bjc_compiler.drafting.task import Method, Task, also_covers, drafted, fallback, flagged, unconfirmed
from bjc_compiler.spec import Sentence, fold
from bjc_grammar import ir
from bjc_grammar.parse import parse_form, parse_pattern
from bjc_grammar.printer import print_field
from bjc_grammar.resolve import inline_lets

_MOST_DISAGREEMENTS = 4


class DraftCheck(Struct):
    quote: str
    form: str


class Draft(Struct):
    checks: list[DraftCheck]
    when: str | None = None
    unless: str | None = None


@dataclass
class Vetted:
    rule: ir.Rule
    """The sound checks, with a question for each sentence that has none."""
    problems: list[str] = field(default_factory=list)


class _Refused(Exception):
    pass


class Vetter:
    def __init__(self, task: Task, samples: Samples, disclosure: Disclosure) -> None:
        self.task, self.samples, self.disclosure, self.spec_text = task, samples, disclosure, task.section.text
        self.labels = samples.labels(task.base.name)
        vocabulary = samples.vocabulary
        self.declared = {*vocabulary.tools, *(f"{name}_result" for name in vocabulary.tools)}

    def vet(self, draft: Draft) -> Vetted:
        problems: list[str] = []
        checks: list[ir.Check] = []
        failed: dict[Sentence, str] = {}
        for proposed in draft.checks:
            sentences = self.task.section.quoted(proposed.quote)
            try:
                if not sentences:
                    raise _Refused("the quote is not in the section: copy it exactly")
                if not set(sentences) <= set(self.task.sentences) and self.task.base.checks:
                    continue
                checks.append(self._check(proposed))
            except _Refused as reason:
                problems.append(f"{proposed.form}\n  {reason}")
                failed |= dict.fromkeys(sentences, str(reason))
        try:
            triggers = {"when": self._trigger(draft.when), "unless": self._trigger(draft.unless)}
        except _Refused as reason:
            # Without their trigger, the checks would apply where they were not meant to.
            return Vetted(self.questions(str(reason)), [*problems, f"`when` or `unless`: {reason}"])
        covered = {sentence for check in checks for sentence in self.task.section.quoted(check.quote)}
        missed = [each for each in self.task.sentences if each not in covered and each not in failed]
        problems += [f"no check quotes this sentence: {sentence.text}" for sentence in missed]
        failed |= dict.fromkeys(missed, "it gave none")
        asked = [self._question(sentence, reason) for sentence, reason in failed.items()]
        rule = self.task.with_checks([*_merged(checks), *asked], **(triggers if self.task.takes_triggers else {}))
        if disagreements := list(self._disagreements(rule)):
            return Vetted(
                self.questions("it disagreed with the labels"), problems + disagreements[:_MOST_DISAGREEMENTS]
            )
        return Vetted(rule, problems)

    def questions(self, reason: str) -> ir.Rule:
        return self.task.with_checks([self._question(sentence, reason) for sentence in self.task.sentences])

    def _question(self, sentence: Sentence, reason: str) -> ir.Check:
        return fallback(
            sentence, self._method(ir.Ask), f"no check from the model could be used: {one_line(reason, 120)}"
        )

    def _method(self, kind: type) -> Method:
        """A question written without samples is worth drafting again once there are some."""
        return "fallback" if kind is ir.Ask and not self.samples else "model"

    def _check(self, proposed: DraftCheck) -> ir.Check:
        try:
            form = parse_form(proposed.form, self.task.lets)
        except BjcError as error:
            raise _Refused(_worded(error)) from None
        notes = self._confirm(form)
        if not isinstance(form, ir.Ask):
            self._try(form)
        return drafted(" ".join(proposed.quote.split()), form, self._method(type(form)), "; ".join(notes))

    def _try(self, form: ir.Form) -> None:
        [verdicts] = self.samples.verdicts([form], self.task.lets)
        if "error" in verdicts:
            raise _Refused(
                "a field that it compares or binds is missing or not numeric in a sample; add `FIELD exists`"
            )
        if not self.labels and is_implausible(verdicts):
            raise _Refused(f"{verdicts.count('false')} of {len(verdicts)} samples break it, so it misreads the logs")
        for at, label in self.labels.items():
            if (verdicts[at], label) == ("false", "true"):
                raise _Refused(self._disagreement(at, "false"))

    def _trigger(self, text: str | None) -> ir.Trigger | None:
        if not text or not self.task.takes_triggers:
            return None
        try:
            on = parse_form(text) if re.match(r'\s*ask\s*"', text) else parse_pattern(text, self.task.lets)
        except BjcError as error:
            raise _Refused(_worded(error)) from None
        if any(on.find(ir.Bind)):
            raise _Refused("a trigger takes no variables")
        if isinstance(on, ir.Pattern) and self._confirm(ir.Require(pattern=on)):
            raise _Refused("a trigger must use only names and values that the samples show")
        return ir.Trigger.model_validate({"on": on})

    def _confirm(self, form: ir.Form) -> list[str]:
        """Notes on the names that only the spec or a tool definition gives. Any other unknown name is a guess."""
        rule = ir.Rule(name="draft", checks=(ir.Check(quote="draft", form=form),))
        judge = inline_lets(ir.Judge(behavior="draft", rules=(rule,), lets=tuple(self.task.lets)))
        seen = self.samples.vocabulary.actions
        notes = []
        for matcher in judge.find(ir.Matcher):
            name = matcher.name
            if any(names_action(name, action) for action in seen):
                continue
            if not any(names_action(name, action) for action in self.declared):
                fields = [each.field for each in matcher.find(ir.FieldCondition) if not each.field.own]
                for word in (name.removesuffix("_result"), *(key for each in fields for key in each.path if key)):
                    if not self._is_named(word):
                        hint = did_you_mean(word, [*seen, *self.declared]) or "if no action fits, use `ask`"
                        raise _Refused(f"`{word}` is in neither the vocabulary nor the spec's backticks; {hint}")
            notes.append(unconfirmed(name))
        for found in lint(judge, vocabulary=self.samples.vocabulary):
            # A finding's hint can list sample values, so only its message is used.
            if found.severity == FAULT or found.code == Code.SLOW_REGEX.label:
                raise _Refused(found.message)
            if found.code in (Code.UNSEEN_FIELD.label, Code.UNSEEN_VALUE.label):
                if not self._gives(found, form):
                    raise _Refused(f"{found.message}, and the spec does not give it")
                notes.append(f"unconfirmed: {found.message}")
        return list(dict.fromkeys(notes))

    def _gives(self, unseen: Diagnostic, form: ir.Form) -> bool:
        """Whether the spec spells out the field or the values that a finding is about."""
        if unseen.code == Code.UNSEEN_FIELD.label:
            return any(
                self._is_named(print_field(each)) for each in form.find(ir.Field) if each.span.column == unseen.column
            )
        tests = [each for each in form.find(ir.FieldCondition) if each.span.column == unseen.column]
        values = [value for test in tests for value in literals(test) if isinstance(value, str)]
        return all(fold(value).casefold() in fold(self.spec_text).casefold() for value in values)

    def _is_named(self, word: str) -> bool:
        """A plain word is a name only in backticks. One like `drop_table` can be nothing else, given samples."""
        places = [self.spec_text] if "_" in word and self.samples else re.findall(r"`([^`]+)`", self.spec_text)
        return any(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", place) for place in places)

    def _disagreements(self, rule: ir.Rule) -> Iterator[str]:
        # Where a part of the rule was there before, a verdict is not the model's alone to answer for.
        if self.labels and self.task.takes_triggers:
            [results] = self.samples.results([rule], self.task.lets)
            for at, label in self.labels.items():
                if disagrees(rule, results[at], label):
                    yield self._disagreement(at, results[at]["verdict"])

    def _disagreement(self, at: int, verdict: str) -> str:
        outline = self.disclosure.outline(self.samples.runs[at])
        return f'a sample is labelled "{self.labels[at]}", and this gives "{verdict}". Its events: {outline}'


def _worded(error: BjcError) -> str:
    return "; ".join(
        f"column {each.column}: {each.message}" + f" ({each.hint})" * bool(each.hint) for each in error.diagnostics
    )


def _merged(checks: Sequence[ir.Check]) -> list[ir.Check]:
    """A form that stands under two quotes is kept once."""
    first: dict[ir.Form, ir.Check] = {}
    for check in checks:
        kept = first.setdefault(check.form, check)
        if kept.quote != check.quote:
            first[check.form] = flagged(kept, also_covers(check.quote))
    return list(first.values())
