"""Drafts each case's judge, and scores its rules as right, wrong or left to a model."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from benchmarks.drafting.cases import Case, load_case
from bjc_compiler.drafting.definitions import with_definitions
from bjc_compiler.drafting.model.drafter import ModelDrafter
from bjc_compiler.drafting.offline.search import offline_drafter
from bjc_compiler.drafting.samples import Samples, asks, disagrees
from bjc_compiler.drafting.task import Task, draft_by_cues
from bjc_compiler.spec import parse_spec
from bjc_grammar import ir
from bjc_grammar.printer import print_form, print_pattern
from bjc_models.model import Model
from bjc_models.options import ModelOptions

SETS = ("tuning", "held_out")
_OUTCOMES = ("right", "wrong", "left")


def score(case: Case, *, labelled: bool, model: Model | None = None) -> Iterator[tuple[ir.Rule, str]]:
    """A rule is right only if it gives the gold verdict on every fresh run, `na` included."""
    samples = Samples(case.samples if labelled else [replace(run, expected=None) for run in case.samples])
    spec = parse_spec(case.spec, Path("BEHAVIOR.md"))
    tasks = [Task(section, section.sentences, ir.Rule(name=section.name, checks=())) for section in spec.sections]
    drafts = (
        ModelDrafter(model, samples).draft(spec, tasks) if model else draft_by_cues(offline_drafter(samples), tasks)
    )
    shared = with_definitions(ir.Judge(behavior=spec.name, rules=()), drafts.definitions)
    fresh = Samples(case.fresh)
    for rule, results in zip(drafts.rules, fresh.results(drafts.rules, shared), strict=True):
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
    parser.add_argument("--set", choices=SETS, help="one half only")
    parser.add_argument("--case", default="*", help="a case's name, or a glob")
    parser.add_argument("--model", help="draft with this model, at the endpoint that is set up")
    parser.add_argument("--verbose", action="store_true", help="show each rule that is not right")
    options = parser.parse_args(arguments)
    model = Model(ModelOptions(model=options.model)) if options.model else None
    for name in [options.set] if options.set else SETS:
        cases = [load_case(path) for path in sorted((Path(__file__).parent / name).glob(f"{options.case}.yaml"))]
        for labelled in (True, False):
            decidable: Counter[str] = Counter()
            semantic: Counter[str] = Counter()
            for case in cases:
                for rule, outcome in score(case, labelled=labelled, model=model):
                    is_semantic = rule.name in case.semantic
                    (semantic if is_semantic else decidable)[outcome] += 1
                    if options.verbose and outcome != ("left" if is_semantic else "right"):
                        print(f"  {outcome:<6}{case.name}: {rule.name}: {_describe(rule)}")
            print(
                f"{name}, {'with' if labelled else 'without'} labels: of {decidable.total()} decidable rules, "
                f"{', '.join(f'{decidable[outcome]} {outcome}' for outcome in _OUTCOMES)}; "
                f"of {semantic.total()} that need a model, {semantic['left']} left to one"
            )
