"""Runs drafted checks on the samples. The model may correct a check that they speak against, or stand by it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import NamedTuple

from bjc_base.text import counted
from bjc_base.wildcards import names_action
from bjc_compiler.drafting.definitions import needed_by
from bjc_compiler.drafting.model.disclosure import Disclosure
from bjc_compiler.drafting.model.mutation import mutants
from bjc_compiler.drafting.model.redaction import RedactedRun
from bjc_compiler.drafting.samples import Samples, alone, asks, disagrees
from bjc_compiler.spec.wording import words_of
from bjc_grammar import ir
from bjc_grammar.printer import print_definition, print_form
from bjc_grammar.resolve import inline_lets
from bjc_runtime.results import RuleResult

_MOST_EXAMPLES = 3
_OFTEN = 0.1
"""The share of undecided runs from which a check is marked for review."""


class Feedback(NamedTuple):
    for_model: str
    for_review: str = ""
    """What a person should look at, if the check stays."""
    failing_runs: frozenset[int] = frozenset()
    """The places of the samples that break the check."""


def full_code(form: ir.Form, shared: ir.Judge) -> str:
    """The check with all the definitions that it rests on."""
    return "\n".join([*map(print_definition, needed_by([form], shared.definitions)), print_form(form)])


class SampleTester:
    def __init__(self, samples: Samples, disclosure: Disclosure, public_text: str) -> None:
        """`public_text` is all that the model has been sent anyway."""
        self.samples, self._disclosure = samples, disclosure
        self._public = words_of(public_text)

    def on_check(self, rule: ir.Rule, shared: ir.Judge) -> list[Feedback]:
        """About the rule's only check."""
        form = rule.checks[0].form
        if isinstance(form, ir.Ask) or not self.samples.runs:
            return []
        [results] = self.samples.results([rule], shared)
        code = full_code(form, shared)
        found = [*self._broken(rule.name, results, code), *self._undecided(results, code)]
        if found or any(result["verdict"] == "false" for result in results):
            return found
        return list(self._unbreakable(form, shared, results, code))

    def _broken(self, rule: str, results: Sequence[RuleResult], code: str) -> Iterator[Feedback]:
        labels = self.samples.labels(rule)
        counts = Counter(result["verdict"] for result in results)
        failing = [at for at, result in enumerate(results) if result["verdict"] == "false"]
        if denied := [at for at in failing if labels.get(at, "false") != "false"]:
            said = f"it fails {counted(len(denied), 'sample')} labelled as not breaking this rule"
            yield Feedback(f"{said}:\n{self._examples(denied, results, code)}", said)
        elif unlabelled := [at for at in failing if at not in labels]:
            said = f"it fails {len(failing)} of the {len(results) - counts['na']} samples that it applies to"
            note = said if counts["false"] >= max(3, counts["true"]) else ""
            yield Feedback(f"{said}, such as:\n{self._examples(unlabelled, results, code)}", note, frozenset(failing))

    def _undecided(self, results: Sequence[RuleResult], code: str) -> Iterator[Feedback]:
        if undecided := [at for at, result in enumerate(results) if result["verdict"] == "error"]:
            applying = sum(result["verdict"] != "na" for result in results)
            said = f"it is undecided in {len(undecided)} of the {applying} samples that it applies to"
            note = said if len(undecided) >= _OFTEN * applying else ""
            yield Feedback(f"{said}, such as:\n{self._examples(undecided, results, code)}", note)

    def _unbreakable(
        self, form: ir.Form, shared: ir.Judge, results: Sequence[RuleResult], code: str
    ) -> Iterator[Feedback]:
        inlined = inline_lets(shared.model_copy(update={"rules": (alone(form),)})).rules[0].checks[0].form
        names = [matcher.name for matcher in inlined.find(ir.Matcher)]

        def is_seen(name: str) -> bool:
            return any(names_action(name, action) for action in self.samples.vocabulary.actions)

        # An act, a question or a tool that no sample calls cannot be made up from the samples.
        if asks(form) or not all(map(is_seen, names)):
            return
        runs = self.samples.runs
        passing = [run for run, result in zip(runs, results, strict=True) if result["verdict"] == "true"]
        [changed] = self.samples.results([alone(form)], shared, mutants(inlined, code, passing or runs, runs))
        if not any(result["verdict"] == "false" for result in changed):
            said = "no sample breaks it, nor did any change that was tried on one"
            advice = "See that it can fail: a condition may be always true, or a memory never filled."
            yield Feedback(f"{said}. {advice}", said)

    def on_rule(self, rule: ir.Rule, shared: ir.Judge) -> list[Feedback]:
        """Where a whole rule does not give a sample's label, other than by failing it."""
        labels = self.samples.labels(rule.name)
        if not labels:
            return []
        [results] = self.samples.results([rule], shared)
        not_failed = [at for at in labels if results[at]["verdict"] in ("true", "na")]
        wrong = [at for at in not_failed if disagrees(rule, results[at], labels[at])]
        lines = []
        for at in wrong[:_MOST_EXAMPLES]:
            outline = RedactedRun(self.samples.runs[at], self._disclosure, "", ()).outline()
            lines.append(f'  - labelled "{labels[at]}", and judged "{results[at]["verdict"]}". {outline}')
        said = f"the rule disagrees with {counted(len(wrong), 'label')}"
        return [Feedback("\n".join([f"{said}:", *lines]), said)] if wrong else []

    def _examples(self, places: Sequence[int], results: Sequence[RuleResult], code: str) -> str:
        """A few, from far apart, since runs that stand together in a log are often alike."""
        shown = []
        for at in places[:: max(1, len(places) // _MOST_EXAMPLES)][:_MOST_EXAMPLES]:
            clause = next(each for each in results[at]["clauses"] if each["verdict"] == results[at]["verdict"])
            run = RedactedRun(self.samples.runs[at], self._disclosure, code, self._public)
            shown.append("  - " + indent(run.explain(clause), "    ").lstrip())
        return "\n".join(shown)
