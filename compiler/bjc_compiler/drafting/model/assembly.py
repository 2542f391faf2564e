"""Makes rules of a model's reply, and lists what it must be told about that reply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bjc_base.text import one_line
from bjc_compiler.drafting.model.doubts import Doubt, Doubter, code_of
from bjc_compiler.drafting.model.reply import Proposal, ProposedCheck
from bjc_compiler.drafting.model.vetting import Refused, Vetter
from bjc_compiler.drafting.rewording import quote_of
from bjc_compiler.drafting.samples import Samples
from bjc_compiler.drafting.task import Drafts, Method, Task, drafted, fallback, flagged, set_aside
from bjc_compiler.spec import Sentence, Spec, fold
from bjc_compiler.spec.normative import is_remark
from bjc_grammar import ir
from bjc_grammar.printer import print_form, print_rule


@dataclass
class _Section:
    """One task's share of a reply."""

    task: Task
    checks: list[ir.Check] = field(default_factory=list)
    checked: set[Sentence] = field(default_factory=set)
    failed: dict[Sentence, str] = field(default_factory=dict)
    """Why a check that the model gave a sentence could not be used."""
    triggers: dict[str, ir.Trigger | None] = field(default_factory=dict)
    takes_checks: bool = True
    broken: set[int] = field(default_factory=set)
    """The places of the samples that break any of the checks."""


class Assembler:
    """Follows one conversation. A fault goes back each time, and a doubt only once: silence stands by the check."""

    def __init__(self, spec: Spec, tasks: Sequence[Task], judge: ir.Judge, samples: Samples, doubter: Doubter) -> None:
        self._spec, self._tasks, self._judge, self._samples, self._doubter = spec, tasks, judge, samples, doubter
        self._sentences = dict(enumerate((each for task in tasks for each in task.sentences), 1))
        self.numbers: Mapping[Sentence, int] = {sentence: number for number, sentence in self._sentences.items()}
        self.problems: list[str] = []
        """Of the last reply."""
        self._doubts: dict[tuple[str, str], list[Doubt]] = {}
        """By the rule's name and the code, for all that has been tried."""
        self._caught: dict[Sentence, dict[ir.Form, frozenset[int]]] = {}
        """For a sentence, each check that it has had which samples broke, with those samples."""

    def assemble(self, proposal: Proposal, failure: str = "") -> Drafts:
        """A sentence that the reply does not account for becomes a question. `failure` is why there was no reply."""
        vetter = Vetter(proposal.definitions, self._judge, self._samples, self._spec.text)
        self.problems = [f"This definition cannot be used: {fault}" for fault in vetter.refused.values()]
        sections = [_Section(task) for task in self._tasks]
        homes = {sentence: section for section in sections for sentence in section.task.sentences}
        self._add_triggers(proposal, homes, vetter)
        for proposed in proposal.checks:
            self._add_check(proposed, homes, vetter)
        dispositions = [line for section in sections for line in self._rest(section, proposal, failure)]
        method = "fallback" if failure else self._method(lacks_names=True)
        rules = [self._rule(section, vetter, method) for section in sections]
        return Drafts(rules, dispositions, vetter.definitions)

    def _add_triggers(self, proposal: Proposal, homes: Mapping[Sentence, _Section], vetter: Vetter) -> None:
        for proposed in proposal.triggers:
            sentence = self._sentences.get(proposed.sentence)
            if not (sentence and (section := homes[sentence]).task.takes_triggers):
                continue
            try:
                section.triggers = {"when": vetter.trigger(proposed.when), "unless": vetter.trigger(proposed.unless)}
            except Refused as reason:
                # Without their trigger, the checks would apply where they were not meant to.
                section.failed = dict.fromkeys(section.task.sentences, str(reason))
                section.takes_checks = False
                self.problems.append(f"The trigger for sentence {proposed.sentence} cannot be used: {reason}")

    def _add_check(self, proposed: ProposedCheck, homes: Mapping[Sentence, _Section], vetter: Vetter) -> None:
        sentences = [self._sentences[number] for number in sorted(set(proposed.sentences) & set(self._sentences))]
        try:
            quote = self._quote(proposed, sentences, homes)
            section, form = homes[sentences[0]], vetter.form(proposed.form)
            doubts = self._doubts_about(proposed, form, section, vetter)
        except Refused as reason:
            self.problems.append(f'Check "{proposed.id}" cannot be used: {reason}')
            for sentence in sentences:
                homes[sentence].failed[sentence] = str(reason)
            return
        if not section.takes_checks:
            return
        notes = [doubt.note for doubt in doubts if doubt.note]
        if notes and proposed.stands:
            notes.append(f"the model says: {one_line(proposed.stands, 300)}")
        broken = frozenset(at for doubt in doubts for at in doubt.broken)
        section.broken |= broken
        for sentence in sentences if broken else ():
            self._caught.setdefault(sentence, {})[form] = broken
        section.checks.append(drafted(quote, form, self._method(isinstance(form, ir.Ask)), "; ".join(notes)))
        section.checked.update(sentences)

    def _quote(self, proposed: ProposedCheck, sentences: Sequence[Sentence], homes: Mapping[Sentence, _Section]) -> str:
        if not sentences or len(sentences) < len(set(proposed.sentences)):
            raise Refused("its `sentences` must be numbers from the list")
        section = homes[sentences[0]].task.section
        whole = quote_of(sentences, self._spec)
        between = [each for each in self._spec.sentences if sentences[0].start <= each.start <= sentences[-1].start]
        if between != sentences or sentences[-1] not in section.sentences:
            raise Refused("its sentences must stand in a row in one section; name the main one, or repeat the check")
        # A part that is inexact, or that an earlier sentence has too, would tie the check to the wrong words.
        part = " ".join(proposed.quote.split())
        return part if fold(part) in fold(whole) and section.quoted(part) == sentences else whole

    def _doubts_about(self, proposed: ProposedCheck, form: ir.Form, section: _Section, vetter: Vetter) -> list[Doubt]:
        check = ir.Check(quote="trial", form=form)
        rule = section.task.base.model_copy(update={"checks": (check,), "source": None, **section.triggers})
        key = (print_rule(rule), code_of(form, vetter.shared))
        if key not in self._doubts:
            self._doubts[key] = vetter.findings(form) + self._doubter.doubts(rule, vetter.shared)
            self.problems += [f'Check "{proposed.id}": {doubt.told}' for doubt in self._doubts[key] if doubt.told]
        return self._doubts[key]

    def _method(self, lacks_names: bool) -> Method:
        """What was left to a question, or left out, for want of samples is worth drafting again once there are some."""
        return "fallback" if lacks_names and not self._samples else "model"

    def _rest(self, section: _Section, proposal: Proposal, failure: str) -> Iterator[ir.Disposition]:
        """The lines for the sentences that need no check. Any other that has none is noted as failed."""
        others = {other.sentence: other for other in proposal.others}
        for sentence in section.task.sentences:
            if sentence in section.checked or sentence in section.failed:
                continue
            other = others.get(self.numbers[sentence])
            if other and sentence not in section.task.required and sentence not in self._caught:
                reason = one_line(other.reason, 300)
                yield set_aside(sentence, other.kind, reason, self._method(other.kind == "unlogged"))
            elif failure and not (sentence.normative or sentence in section.task.required):
                if not is_remark(sentence):
                    yield set_aside(sentence, "context", "", "offline")
            else:
                section.failed[sentence] = failure or "it gave none"
                wanted = "needs a check" if other else "has no check, and is not among `others`"
                self.problems.append(f"Sentence {self.numbers[sentence]} {wanted}.")

    def _rule(self, section: _Section, vetter: Vetter, method: Method) -> ir.Rule:
        """`method` marks the questions that stand in for checks which could not be used."""
        checks = list(section.checks)
        for sentence, reason in section.failed.items():
            note = f"no check from the model could be used: {one_line(reason, 120)}"
            checks.append(fallback(sentence, method, note))
        checks = self._with_retreats_noted(checks, section)
        rule = section.task.with_checks(checks, **section.triggers)
        # Where a part of the rule was there before, a verdict is not the model's alone to answer for.
        if not (section.checks and section.task.takes_triggers):
            return rule
        key = (
            print_rule(rule.rewrite(ir.Drafted, lambda _: ir.Drafted(method="model"))),
            "".join(code_of(check.form, vetter.shared) for check in checks),
        )
        if key not in self._doubts:
            self._doubts[key] = self._doubter.misses(rule, vetter.shared)
            self.problems += [f'Section "{rule.name}": {doubt.told}' for doubt in self._doubts[key]]
        for doubt in self._doubts[key]:
            checks[0] = flagged(checks[0], doubt.note)
        return section.task.with_checks(checks, **section.triggers)

    def _with_retreats_noted(self, checks: list[ir.Check], section: _Section) -> list[ir.Check]:
        """A correction that lets samples pass may be right, or may be excusing real violations."""
        noted = []
        for check in checks:
            earlier = [self._caught.get(sentence, {}) for sentence in section.task.section.quoted(check.quote)]
            excused = {form: len(broken - section.broken) for forms in earlier for form, broken in forms.items()}
            form = max(excused, key=excused.__getitem__, default=None)
            if form and excused[form]:
                note = f"it passes {excused[form]} of the samples that failed `{one_line(print_form(form), 300)}`"
                noted.append(flagged(check, f"{note}, an earlier draft"))
            else:
                noted.append(check)
        return noted
