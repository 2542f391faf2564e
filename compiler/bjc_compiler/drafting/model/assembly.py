"""Makes rules of a model's reply, and lists what it must be told about that reply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bjc_base.text import one_line
from bjc_compiler.drafting.marks import Method, drafted, fallback, flagged, set_aside
from bjc_compiler.drafting.model.feedback import Feedback, SampleTester, full_code
from bjc_compiler.drafting.model.reply import Proposal, ProposedCheck, ProposedTriggers
from bjc_compiler.drafting.model.validation import ReplyValidator, UnusableDraft
from bjc_compiler.drafting.task import Drafts, DraftTask
from bjc_compiler.spec import Sentence, Spec, fold
from bjc_compiler.spec.normative import is_remark
from bjc_grammar import ir
from bjc_grammar.printer import print_form, print_rule


@dataclass
class _SectionDraft:
    """One task's share of a reply."""

    task: DraftTask
    checks: list[ir.Check] = field(default_factory=list)
    checked: set[Sentence] = field(default_factory=set)
    failed: dict[Sentence, str] = field(default_factory=dict)
    """Why a check that the model gave a sentence could not be used."""
    triggers: dict[str, ir.Trigger | None] = field(default_factory=dict)
    takes_checks: bool = True
    failing_runs: set[int] = field(default_factory=set)
    """The places of the samples that break any of the checks."""


class Assembler:
    """Follows one conversation. An error goes back each time, and feedback only once: silence stands by the check."""

    def __init__(self, spec: Spec, tasks: Sequence[DraftTask], judge: ir.Judge, tester: SampleTester) -> None:
        self._spec, self._tasks, self._judge, self._tester = spec, tasks, judge, tester
        self._sentences = dict(enumerate((each for task in tasks for each in task.sentences), 1))
        self.numbers = {sentence: number for number, sentence in self._sentences.items()}
        self._feedback: dict[tuple[str, str], list[Feedback]] = {}
        """By the rule and its full code, for all that has been tried."""
        self._caught: dict[Sentence, dict[ir.Form, frozenset[int]]] = {}
        """For a sentence, each check that it has had which samples broke, with those samples."""

    def assemble(self, proposal: Proposal, failure: str = "") -> tuple[Drafts, list[str]]:
        """The drafts, and what to tell the model. `failure` is why there was no reply.

        A sentence that the reply does not account for becomes a question.
        """
        self._validator = ReplyValidator(proposal.definitions, self._judge, self._tester.samples, self._spec.text)
        self._problems = [f"This definition cannot be used: {fault}" for fault in self._validator.refused.values()]
        sections = [_SectionDraft(task) for task in self._tasks]
        self._section_of = {sentence: section for section in sections for sentence in section.task.sentences}
        for triggers in proposal.triggers:
            self._add_triggers(triggers)
        for check in proposal.checks:
            self._add_check(check)
        dispositions = [line for section in sections for line in self._dispositions(section, proposal, failure)]
        method = "fallback" if failure else self._method(lacks_names=True)
        rules = [self._rule(section, method) for section in sections]
        return Drafts(rules, dispositions, self._validator.definitions), self._problems

    def _add_triggers(self, proposed: ProposedTriggers) -> None:
        sentence = self._sentences.get(proposed.sentence)
        if not (sentence and (section := self._section_of[sentence]).task.takes_triggers):
            return
        try:
            when, unless = map(self._validator.trigger, (proposed.when, proposed.unless))
            section.triggers = {"when": when, "unless": unless}
        except UnusableDraft as reason:
            # Without their trigger, the checks would apply where they were not meant to.
            section.failed = dict.fromkeys(section.task.sentences, str(reason))
            section.takes_checks = False
            self._problems.append(f"The trigger for sentence {proposed.sentence} cannot be used: {reason}")

    def _add_check(self, proposed: ProposedCheck) -> None:
        sentences = [sentence for number, sentence in self._sentences.items() if number in proposed.sentences]
        try:
            quote = self._quote(proposed, sentences)
            section, form = self._section_of[sentences[0]], self._validator.form(proposed.form)
            feedback = self._feedback_on(form, section, proposed.id)
        except UnusableDraft as reason:
            self._problems.append(f'Check "{proposed.id}" cannot be used: {reason}')
            for sentence in sentences:
                self._section_of[sentence].failed[sentence] = str(reason)
            return
        if not section.takes_checks:
            return
        notes = [each.for_review for each in feedback if each.for_review]
        if notes and proposed.stands:
            notes.append(f"the model says: {one_line(proposed.stands, 300)}")
        if failing_runs := frozenset(at for each in feedback for at in each.failing_runs):
            section.failing_runs |= failing_runs
            for sentence in sentences:
                self._caught.setdefault(sentence, {})[form] = failing_runs
        section.checks.append(drafted(quote, form, self._method(isinstance(form, ir.Ask)), "; ".join(notes)))
        section.checked.update(sentences)

    def _quote(self, proposed: ProposedCheck, sentences: Sequence[Sentence]) -> str:
        if not sentences or len(sentences) < len(set(proposed.sentences)):
            raise UnusableDraft("its `sentences` must be numbers from the list")
        section = self._section_of[sentences[0]].task.section
        if sentences != [each for each in section.sentences if sentences[0].start <= each.start <= sentences[-1].start]:
            hint = "name the main one, or repeat the check"
            raise UnusableDraft(f"its sentences must stand in a row in one section; {hint}")
        # A part that is inexact, or that an earlier sentence has too, would tie the check to the wrong words.
        whole, part = self._spec.quote_of(sentences), " ".join(proposed.quote.split())
        return part if fold(part) in fold(whole) and section.quoted(part) == sentences else whole

    def _feedback_on(self, form: ir.Form, section: _SectionDraft, check_id: str) -> list[Feedback]:
        shared, check = self._validator.shared, ir.Check(quote="trial", form=form)
        rule = section.task.base.model_copy(update={"checks": (check,), "source": None, **section.triggers})
        key = (print_rule(rule), full_code(form, shared))
        if key not in self._feedback:
            self._feedback[key] = self._validator.findings(form) + self._tester.on_check(rule, shared)
            told = [each.for_model for each in self._feedback[key] if each.for_model]
            self._problems += [f'Check "{check_id}": {text}' for text in told]
        return self._feedback[key]

    def _method(self, lacks_names: bool) -> Method:
        """What was left to a question, or left out, for want of samples is worth drafting again once there are some."""
        return "fallback" if lacks_names and not self._tester.samples else "model"

    def _dispositions(self, section: _SectionDraft, proposal: Proposal, failure: str) -> Iterator[ir.Disposition]:
        """The lines for the sentences that need no check. Any other that has none is noted as failed."""
        others = {other.sentence: other for other in proposal.others}
        for sentence in section.task.sentences:
            if sentence in section.checked or sentence in section.failed:
                continue
            other = others.get(self.numbers[sentence])
            is_required = sentence in section.task.required
            if other and not is_required and sentence not in self._caught:
                reason = one_line(other.reason, 300)
                yield set_aside(sentence, other.kind, reason, self._method(other.kind == "unlogged"))
            elif failure and not (sentence.normative or is_required):
                if not is_remark(sentence):
                    yield set_aside(sentence, "context", "", "offline")
            else:
                section.failed[sentence] = failure or "it gave none"
                wanted = "needs a check" if other else "has no check, and is not among `others`"
                self._problems.append(f"Sentence {self.numbers[sentence]} {wanted}.")

    def _rule(self, section: _SectionDraft, method: Method) -> ir.Rule:
        """`method` marks the questions that stand in for checks which could not be used."""
        checks = list(section.checks)
        for sentence, reason in section.failed.items():
            checks.append(fallback(sentence, method, f"no check from the model could be used: {one_line(reason, 120)}"))
        checks = [self._flag_if_weakened(check, section) for check in checks]
        rule = section.task.with_checks(checks, **section.triggers)
        # Where a part of the rule was there before, a verdict is not the model's alone to answer for.
        if not (section.checks and section.task.takes_triggers):
            return rule
        shared = self._validator.shared
        unmarked = rule.rewrite(ir.Drafted, lambda _: ir.Drafted(method="model"))
        key = (print_rule(unmarked), "".join(full_code(check.form, shared) for check in checks))
        if key not in self._feedback:
            self._feedback[key] = self._tester.on_rule(rule, shared)
            self._problems += [f'Section "{rule.name}": {each.for_model}' for each in self._feedback[key]]
        for feedback in self._feedback[key]:
            checks[0] = flagged(checks[0], feedback.for_review)
        return section.task.with_checks(checks, **section.triggers)

    def _flag_if_weakened(self, check: ir.Check, section: _SectionDraft) -> ir.Check:
        """A correction that lets samples pass may be right, or may be excusing real violations."""
        excused = {}
        for sentence in section.task.section.quoted(check.quote):
            for earlier, failing_runs in self._caught.get(sentence, {}).items():
                excused[earlier] = len(failing_runs - section.failing_runs)
        if not any(excused.values()):
            return check
        strictest = max(excused, key=lambda form: excused[form])
        code = one_line(print_form(strictest), 300)
        return flagged(check, f"it passes {excused[strictest]} of the samples that failed `{code}`, an earlier draft")
