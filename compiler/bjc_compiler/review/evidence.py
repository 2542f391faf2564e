"""What helps a person decide on a trigger or check: how it does on the samples, and examples made from it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bjc_base.masking import Masker
from bjc_compiler.analysis.examples import Example, examples_for
from bjc_compiler.analysis.names import unseen_names
from bjc_compiler.describe import describe_pattern
from bjc_compiler.drafting.samples import Samples, disagrees
from bjc_compiler.review.items import Part
from bjc_grammar import ir
from bjc_runtime.results import RuleResult
from bjc_runtime.views import LONGEST_NAME, View, event_view, shorten, shown

MOST_ACTIONS = 200
MOST_FAILURES = 3
MOST_MATCHES = 2
MOST_EXAMPLE_EVENTS = 8
EVENT_TEXT = 600


class Evidence:
    """Every rule and part given to it has its lets inlined."""

    def __init__(self, samples: Samples, masker: Masker) -> None:
        self.samples = samples
        self.masker = masker
        names = sorted({*samples.vocabulary.actions, *samples.vocabulary.tools})
        self.actions = [shown(name, masker, LONGEST_NAME) for name in names[:MOST_ACTIONS]]

    def of(self, rule: ir.Rule, part: Part) -> View:
        """A check is tried alone under its rule's triggers, and a trigger with all of its rule."""
        alone = rule.model_copy(update={"checks": (part,)}) if isinstance(part, ir.Check) else rule
        patterns = list(dict.fromkeys(map(_without_questions_or_variables, part.find(ir.Pattern))))
        # `never` cites each event that its pattern matches.
        probes = [_rule_of(ir.Check(quote="probe", form=ir.Never(pattern=pattern))) for pattern in patterns]
        of_rule, of_part, *of_probes = self.samples.results([rule, alone, *probes])
        labels = self.samples.labels(rule.name)
        passing, failing = examples_for(rule, part) if isinstance(part, ir.Check) else (None, None)
        return {
            "samples": len(self.samples.runs),
            "totals": Counter(result["verdict"] for result in of_part if not _needs_model(result)),
            "needModel": sum(map(_needs_model, of_part)),
            "labels": len(labels),
            "disagreements": sum(disagrees(rule, of_rule[at], label) for at, label in labels.items()),
            "failures": self._failures(of_part),
            "matches": [self._matches(*pair) for pair in zip(patterns, of_probes, strict=True) if self.samples.runs],
            "names": list(self._unconfirmed_names(part)),
            "passing": passing and self._example(passing),
            "failing": failing and self._example(failing),
        }

    def _failures(self, results: Sequence[RuleResult]) -> list[View]:
        failures = [
            (run, clause)
            for run, result in zip(self.samples.runs, results, strict=True)
            for clause in result["clauses"]
            if clause["verdict"] in ("false", "error")
        ]
        return [
            {
                "id": shown(run.id, self.masker, LONGEST_NAME),
                "verdict": clause["verdict"],
                "reasoning": shown(clause.get("reasoning", ""), self.masker, LONGEST_NAME),
            }
            for run, clause in failures[:MOST_FAILURES]
        ]

    def _matches(self, pattern: ir.Pattern, results: Sequence[RuleResult]) -> View:
        matching = [pair for pair in zip(self.samples.runs, results, strict=True) if pair[1]["verdict"] == "false"]
        events: list[View] = []
        for run, result in matching[:MOST_MATCHES]:
            first = result["clauses"][0]["citations"][0]["eventId"]
            at = [event.id for event in run.events].index(first)
            events.append(shorten(event_view(run.events, at, self.masker), EVENT_TEXT))
        undecided = sum(result["verdict"] == "error" for result in results)
        return {"pattern": describe_pattern(pattern), "runs": len(matching), "undecided": undecided, "events": events}

    def _unconfirmed_names(self, part: Part) -> Iterator[str]:
        if not self.samples:
            if names := sorted({f"`{matcher.name}`" for matcher in part.find(ir.Matcher)}):
                yield f"there are no samples to confirm {', '.join(names)}"
            return
        rule = _rule_of(part) if isinstance(part, ir.Check) else ir.Rule(name="trial", when=part, checks=())
        for finding in unseen_names(ir.Judge(behavior="trial", rules=(rule,)), self.samples.vocabulary):
            yield shown(f"{finding.message}: {finding.hint}", self.masker)

    def _example(self, example: Example) -> View:
        events = example.trajectory.events
        return {
            "events": [
                shorten(event_view(events, at, self.masker), EVENT_TEXT)
                for at in range(len(events))[:MOST_EXAMPLE_EVENTS]
            ],
            "length": len(events),
            "reasoning": example.reasoning,
            "answers": example.answers,
        }


def _rule_of(check: ir.Check) -> ir.Rule:
    return ir.Rule(name="trial", checks=(check,))


def _without_questions_or_variables(pattern: ir.Pattern) -> ir.Pattern:
    def plain(matcher: ir.Matcher) -> ir.Matcher:
        conditions = tuple(each for each in matcher.conditions if not isinstance(each, ir.AskEvent | ir.Bind))
        return matcher.model_copy(update={"conditions": conditions})

    return ir.Pattern(matchers=tuple(map(plain, pattern.matchers)))


def _needs_model(result: RuleResult) -> bool:
    return result["verdict"] not in ("false", "error") and any(clause.get("skipped") for clause in result["clauses"])
