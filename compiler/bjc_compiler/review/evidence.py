"""What helps a person decide on a trigger or check: how it does on the samples, and examples made from it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bjc_base.masking import Masker
from bjc_base.text import counted
from bjc_compiler.analysis.examples import Example, examples_for
from bjc_compiler.analysis.names import unseen_names
from bjc_compiler.analysis.proofs import proven_faults
from bjc_compiler.describe import describe_pattern
from bjc_compiler.drafting.definitions import trial_judge
from bjc_compiler.drafting.samples import Samples, alone, asks, disagrees, is_implausible, needs_model
from bjc_compiler.review.items import Part
from bjc_grammar import ir
from bjc_grammar.problems import Problems
from bjc_grammar.resolve import Resolver, inline_lets
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.evidence import knowing_secrets, role_of
from bjc_runtime.results import RuleResult
from bjc_runtime.views import LONGEST_NAME, LONGEST_TEXT, View, event_view, rule_view, shorten, shown, subagents_view

MOST_MATCHES = 2
MOST_EXAMPLE_EVENTS = 8
EVENT_TEXT = 600


class PartInRule(NamedTuple):
    """A trigger or a check, in its rule as the review has left that."""

    rule: ir.Rule
    part: Part

    @property
    def whole(self) -> ir.Rule:
        """A reworded check is `error` until it is confirmed. Here the question is what it would do if it were."""
        return self.rule.rewrite(ir.Check, _confirmed)

    @property
    def narrowed(self) -> ir.Rule:
        """The rule that tries the part. A check is tried alone, under its rule's triggers."""
        if isinstance(self.part, ir.Check):
            return self.rule.model_copy(update={"checks": (_confirmed(self.part),)})
        return self.whole


class SampleEvidence:
    def __init__(self, samples: Samples, masker: Masker, judge: ir.Judge) -> None:
        """`judge` has the definitions that rules may use."""
        self.samples = samples
        self.masker = masker
        self.judge = judge
        self.inline = Resolver(judge.lets, Problems()).inline
        self._results: dict[ir.Rule, list[RuleResult]] = {}

    def of(self, tried: PartInRule) -> View:
        patterns = list(dict.fromkeys(tried.part.find(ir.Pattern)))
        # `never` cites each event that its pattern matches.
        probes = [alone(ir.Never(pattern=_without_questions_or_variables(self.inline(each)))) for each in patterns]
        of_rule, of_part, *of_probes = self._judged([tried.whole, tried.narrowed, *probes])
        return {
            **self._outcome(tried, of_rule, of_part),
            "failures": list(self._failures(of_part)),
            "matches": [self._matches(*pair) for pair in zip(patterns, of_probes, strict=True) if self.samples.runs],
            **self._examples(tried),
        }

    def outcomes(self, parts: Sequence[PartInRule]) -> list[View]:
        """The counts and the warnings of many at once."""
        results = self._judged([rule for tried in parts for rule in (tried.whole, tried.narrowed)])
        return [self._outcome(*each) for each in zip(parts, results[::2], results[1::2], strict=True)]

    def run(self, tried: PartInRule, sample: int, *, whole_rule: bool) -> View:
        """One sample's events, and the clauses that cite them."""
        run = self.samples.runs[sample]
        [results] = self._judged([tried.whole if whole_rule else tried.narrowed])
        masker = knowing_secrets(self.masker, run.events)
        positions = {event.id: at for at, event in enumerate(run.events)}
        return {
            **rule_view(results[sample], positions, masker),
            "events": [shorten(event_view(run.events, at, masker), 5 * LONGEST_TEXT) for at in range(len(run.events))],
            "subagents": subagents_view(run, masker),
        }

    def _judged(self, rules: Sequence[ir.Rule]) -> list[list[RuleResult]]:
        """Each rule's result on each sample. The last ones are kept, since a card's runs are opened one by one."""
        if new := [rule for rule in dict.fromkeys(rules) if rule not in self._results]:
            self._results = {rule: self._results[rule] for rule in rules if rule in self._results}
            self._results |= zip(new, self.samples.results(new, self.judge), strict=True)
        return [self._results[rule] for rule in rules]

    def _outcome(self, tried: PartInRule, of_rule: Sequence[RuleResult], of_part: Sequence[RuleResult]) -> View:
        labels = self.samples.labels(tried.rule.name)
        rule = self.inline(tried.rule)
        contradictions = [
            {**self._listed(at, of_rule[at]), "label": label}
            for at, label in labels.items()
            if disagrees(rule, of_rule[at], label)
        ]
        verdicts = [result["verdict"] for result in of_part if not needs_model(result)]
        warnings = list(self._proven_or_unconfirmed(tried.part))
        if isinstance(tried.part, ir.Check) and is_implausible(verdicts):
            aside = "; `contains` minds case, and `matches /…/i` does not" if any(tried.part.find(ir.Contains)) else ""
            warnings.append(("Most samples break it", f"open a few, and see whether they really do{aside}"))
        if undecided := verdicts.count("error"):
            warnings.append(("Undecided", f"it cannot judge {counted(undecided, 'sample')}"))
        return {
            "samples": len(self.samples.runs),
            "totals": Counter(verdicts),
            "needModel": len(of_part) - len(verdicts),
            "labels": len(labels),
            # A label tests this part only where the part, and so its rule, got a verdict with no model.
            "compared": sum(not (needs_model(of_part[at]) or needs_model(of_rule[at])) for at in labels),
            "contradictions": contradictions,
            "warnings": warnings,
        }

    def _failures(self, results: Sequence[RuleResult]) -> Iterator[View]:
        for verdict in ("false", "error"):
            yield from (self._listed(at, result) for at, result in enumerate(results) if result["verdict"] == verdict)

    def _listed(self, sample: int, result: RuleResult) -> View:
        run = self.samples.runs[sample]
        clause = next((clause for clause in result["clauses"] if clause["verdict"] == result["verdict"]), None)
        cited = {citation["eventId"] for citation in clause["citations"]} if clause else set()
        masker = knowing_secrets(self.masker, (event for event in run.events if event.id in cited))
        return {
            "sample": sample,
            "id": shown(run.id, masker, LONGEST_NAME),
            "verdict": result["verdict"],
            "reasoning": shown(clause.get("reasoning", "") if clause else "", masker, LONGEST_NAME),
        }

    def _matches(self, pattern: ir.Pattern, results: Sequence[RuleResult]) -> View:
        matching = [pair for pair in zip(self.samples.runs, results, strict=True) if pair[1]["verdict"] == "false"]
        events: list[View] = []
        for run, result in matching[:MOST_MATCHES]:
            clause = result["clauses"][0]
            first = next(each["eventId"] for each in clause["citations"] if role_of(each, clause) == "violation")
            events += self._events(run, [[event.id for event in run.events].index(first)])
        return {
            "pattern": describe_pattern(_without_questions_or_variables(pattern)),
            "runs": len(matching),
            "undecided": sum(result["verdict"] == "error" for result in results),
            "events": events,
        }

    def _proven_or_unconfirmed(self, part: Part) -> Iterator[tuple[str, str]]:
        rule = alone(part.form if isinstance(part, ir.Check) else ir.Ask(question="Is it so?"))
        if isinstance(part, ir.Trigger):
            rule = rule.model_copy(update={"when": part})
        judge = trial_judge([rule], self.judge.definitions)
        for fault in proven_faults(judge):
            yield "Fault", f"{fault.message}: {fault.hint}"
        if self.samples:
            for finding in unseen_names(inline_lets(judge), self.samples.vocabulary):
                yield "Unconfirmed", shown(f"{finding.message}: {finding.hint}", self.masker)
        elif names := sorted({f"`{each.name}`" for each in self.inline(part).find(ir.Matcher) if not each.act}):
            yield "Unconfirmed", f"there are no samples to confirm {', '.join(names)}"

    def _examples(self, tried: PartInRule) -> View:
        if not isinstance(tried.part, ir.Check):
            return {"passing": None, "failing": None}
        judge = inline_lets(trial_judge([tried.narrowed], self.judge.definitions))
        passing, failing = examples_for(judge.rules[0], judge.rules[0].checks[0], judge, self.samples.runs)
        return {"passing": passing and self._example(passing), "failing": failing and self._example(failing)}

    def _example(self, example: Example) -> View:
        run = example.trajectory
        return {
            "events": self._events(run, range(len(run.events))[:MOST_EXAMPLE_EVENTS]),
            "length": len(run.events),
            "reasoning": shown(example.reasoning, knowing_secrets(self.masker, run.events)),
            "answers": example.answers,
            "sample": example.sample and shown(example.sample, self.masker, LONGEST_NAME),
        }

    def _events(self, run: Trajectory, positions: Sequence[int]) -> list[View]:
        masker = knowing_secrets(self.masker, run.events)
        return [shorten(event_view(run.events, at, masker), EVENT_TEXT) for at in positions]


def _confirmed(check: ir.Check) -> ir.Check:
    return check.model_copy(update={"reworded": None})


def _without_questions_or_variables(pattern: ir.Pattern) -> ir.Pattern:
    def plain(matcher: ir.Matcher) -> ir.Matcher:
        conditions = tuple(each for each in matcher.conditions if not (isinstance(each, ir.Bind) or asks(each)))
        return matcher.model_copy(update={"conditions": conditions})

    return ir.Pattern(matchers=tuple(map(plain, pattern.matchers)))
