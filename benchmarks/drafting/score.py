"""Drafts each case's judge with no model, and scores its rules as right, wrong or left to a model."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from benchmarks.drafting.cases import Case, load_case
from bjc_compiler.drafting.offline.search import offline_drafter
from bjc_compiler.drafting.samples import Samples, asks, disagrees
from bjc_compiler.drafting.task import DraftTask, draft_by_cues
from bjc_compiler.spec import parse_spec
from bjc_grammar import ir
from bjc_grammar.printer import print_form, print_pattern

_OUTCOMES = ("right", "wrong", "left")


def score(case: Case, *, labelled: bool) -> Iterator[tuple[ir.Rule, str]]:
    """A rule is right only if it gives the gold verdict on every fresh run, `na` included."""
    samples = Samples(case.samples if labelled else [replace(run, expected=None) for run in case.samples])
    spec = parse_spec(case.spec, Path("BEHAVIOR.md"))
    tasks = [DraftTask(section, section.sentences, ir.Rule(name=section.name, checks=())) for section in spec.sections]
    drafts = draft_by_cues(offline_drafter(samples), tasks)
    fresh = Samples(case.fresh)
    for rule, results in zip(drafts.rules, fresh.results(drafts.rules), strict=True):
        labels = fresh.labels(rule.name)
        if labelled:
            wrong = any(disagrees(rule, results[at], label) for at, label in labels.items())
        else:  # Without labels, nothing says whether a run that the rule leaves alone is `true` or `na`.
            pairs = {(results[at]["verdict"] == "false", label == "false") for at, label in labels.items()}
            wrong = (True, False) in pairs or ((False, True) in pairs and not asks(rule))
        yield rule, "wrong" if wrong else "left" if asks(rule) or not rule.checks else "right"


def _describe(rule: ir.Rule) -> str:
    when = [f"when {print_pattern(rule.when.on)}"] if rule.when and isinstance(rule.when.on, ir.Pattern) else []
    return "; ".join(when + ["ask" if isinstance(each.form, ir.Ask) else print_form(each.form) for each in rule.checks])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks drafting", description=__doc__)
    parser.add_argument("--case", default="*", help="a case's name, or a glob")
    parser.add_argument("--verbose", action="store_true", help="show each rule that is not right")
    options = parser.parse_args(arguments)
    cases = [load_case(path) for path in sorted(Path(__file__).parent.glob(f"tuned_on/{options.case}.yaml"))]
    for labelled in (True, False):
        decidable: Counter[str] = Counter()
        semantic: Counter[str] = Counter()
        for case in cases:
            for rule, outcome in score(case, labelled=labelled):
                is_semantic = rule.name in case.semantic
                (semantic if is_semantic else decidable)[outcome] += 1
                if options.verbose and outcome != ("left" if is_semantic else "right"):
                    print(f"  {outcome:<6}{case.name}: {rule.name}: {_describe(rule)}")
        print(
            f"{'With' if labelled else 'Without'} labels: of {decidable.total()} decidable rules, "
            f"{', '.join(f'{decidable[outcome]} {outcome}' for outcome in _OUTCOMES)}; "
            f"of {semantic.total()} that need a model, {semantic['left']} left to one"
        )
