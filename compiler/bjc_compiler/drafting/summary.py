"""What a compile tells its user: what became of each sentence, and what to review."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bjc_base.text import counted, one_line
from bjc_compiler.drafting.dispositions import Unchecked, checks_by_sentence, unchecked
from bjc_compiler.drafting.marks import print_code
from bjc_compiler.drafting.plan import JudgePlan
from bjc_compiler.drafting.samples import Samples, asks, disagrees
from bjc_compiler.drafting.update import Change
from bjc_compiler.spec.normative import is_remark
from bjc_grammar import ir
from bjc_grammar.printer import print_form
from bjc_runtime.results import RuleResult

_WIDTH = 100
_MARGIN = " " * 19
_WITHOUT_A_CHECK = {
    "fact": ("Facts that checks use", "facts"),
    "unlogged": ("Not visible in a log", "not visible in a log"),
    "context": ("Not rules", "not rules"),
    "dropped": ("Dropped", "dropped"),
    "uncovered": ("Uncovered: rules with no check", ""),
}
"""For each kind of sentence, the heading of its list and the words for its count."""


def summarize(plan: JudgePlan, judge: ir.Judge, samples: Samples) -> Iterator[str]:
    changes = {change.name: change for change in plan.changes}
    for rule, results in zip(judge.rules, samples.results(judge.rules, judge), strict=True):
        yield from _rule_lines(rule, changes.get(rule.name) or Change("new", None, rule), results, samples, plan)
    for change in plan.changes:
        if change.status == "removed":
            yield f"{one_line(change.name, _WIDTH)}  (removed: the spec no longer has it)"
            yield from (_line("commented out", check.quote) for check in change.retired)
            yield ""
    rest = list(unchecked(plan.spec, judge))
    yield from _unchecked_lines(rest, plan)
    yield from _totals(plan, judge, rest)
    yield from _advice(plan, judge, samples)


def _rule_lines(
    rule: ir.Rule, change: Change, results: Sequence[RuleResult], samples: Samples, plan: JudgePlan
) -> Iterator[str]:
    state = ", ".join(filter(None, (change.status, _on_samples(rule, results, samples))))
    yield f"{one_line(rule.name, _WIDTH)}  ({state})"
    for keyword, trigger in (("when", rule.when), ("unless", rule.unless)):
        if trigger:
            yield f"  {keyword:<15}{print_code(trigger.on)}"
    for check in rule.checks:
        yield _line(_kind([check]), check.quote)
        if not isinstance(check.form, ir.Ask):
            yield f"{_MARGIN}{print_form(check.form)}"
        if check.drafted and check.drafted.review:
            yield f"{_MARGIN}review: {check.drafted.review}"
        if check.reworded:
            yield f'{_MARGIN}error until you confirm it: the spec said "{one_line(check.reworded, 200)}"'
    yield from (_line("removed", check.quote) for check in change.replaced if not plan.spec.holds(check.quote))
    yield from (_line("commented out", check.quote) for check in change.retired)
    yield ""


def _unchecked_lines(rest: Sequence[Unchecked], plan: JudgePlan) -> Iterator[str]:
    """Those that this compile decided on, as one of them may be a rule in unusual words, and all that are uncovered."""
    decided_before = {line.quote for line in plan.old.dispositions}
    shown = [each for each in rest if each.kind == "uncovered" or _is_newly_decided(each, decided_before)]
    for kind, (heading, _) in _WITHOUT_A_CHECK.items():
        if of_this_kind := [each for each in shown if each.kind == kind]:
            yield heading
            for each in of_this_kind:
                yield _line(f"line {plan.spec.position(each.sentence.start)[0]}", each.sentence.text)
                if each.reason:
                    yield f"{_MARGIN}{one_line(each.reason, 2 * _WIDTH)}"
            yield ""
    if any(each.kind != "uncovered" for each in shown):
        yield f"If one is a rule, change its `sentence` line in {plan.path} to `required`, and compile again.\n"


def _is_newly_decided(each: Unchecked, decided_before: set[str]) -> bool:
    is_plainly_no_rule = each.kind == "context" and is_remark(each.sentence) and not each.sentence.normative
    return each.is_recorded and each.sentence.text not in decided_before and not is_plainly_no_rule


def _totals(plan: JudgePlan, judge: ir.Judge, rest: Sequence[Unchecked]) -> Iterator[str]:
    kinds = Counter(map(_kind, checks_by_sentence(plan.spec, judge).values()))
    others = Counter(each.kind for each in rest)
    partly = f", {kinds['partly asked']} partly asked" if kinds["partly asked"] else ""
    yield (
        f"{counted(kinds.total() + others['uncovered'], 'normative sentence')}: {kinds['deterministic']} deterministic"
        f"{partly}, {kinds['semantic']} semantic, {others['uncovered']} uncovered."
    )
    counts = {words: others[kind] for kind, (_, words) in _WITHOUT_A_CHECK.items() if words and others[kind]}
    if counts:
        listed = ", ".join(f"{words} {count}" for words, count in counts.items())
        yield f"{counted(sum(counts.values()), 'other sentence')}: {listed}."


def _kind(checks: Sequence[ir.Check]) -> str:
    """A sentence is partly asked if a log can break it with no model, and a model judges the rest."""
    if not any(map(asks, checks)):
        return "deterministic"
    return "semantic" if all(_only_asks(check.form) for check in checks) else "partly asked"


def _only_asks(form: ir.Form) -> bool:
    if isinstance(form, ir.Has):
        return all(isinstance(condition, ir.AskEvent) for condition in form.conditions)
    return isinstance(form, ir.Ask) or any(form.find(ir.AskEvent))


def _line(label: str, text: str) -> str:
    return f"  {label:<15}{one_line(text, _WIDTH)}"


def _on_samples(rule: ir.Rule, results: Sequence[RuleResult], samples: Samples) -> str:
    if all(isinstance(check.form, ir.Ask) for check in rule.checks):
        return ""
    if labels := samples.labels(rule.name):
        wrong = sum(disagrees(rule, results[at], label) for at, label in labels.items())
        if asks(rule):
            return f"its deterministic part disagrees with {wrong} of {counted(len(labels), 'label')}"
        untested = "" if "false" in labels.values() else ", but none is a violation"
        return f"agrees with {len(labels) - wrong} of {counted(len(labels), 'label')}{untested}"
    failed = sum(result["verdict"] == "false" for result in results)
    return f"broken in {failed} of {counted(len(results), 'unlabelled sample')}" if results else ""


def _advice(plan: JudgePlan, judge: ir.Judge, samples: Samples) -> Iterator[str]:
    if (read := samples.vocabulary.trajectories) > len(samples.runs):
        yield f"Checks were tried on {len(samples.runs):,} of the {read:,} samples, chosen to cover every tool."
    checks = judge.checks
    if reworded := sum(check.reworded is not None for check in checks):
        yield (
            f"To confirm: {counted(reworded, 'check')} marked `reworded` in {plan.path}. Each is `error` until you "
            "correct it, or see that it still fits, and delete the mark."
        )
    yield from _review_advice(plan, [check.drafted for check in checks if check.drafted], samples)


def _review_advice(plan: JudgePlan, marks: Sequence[ir.Drafted], samples: Samples) -> Iterator[str]:
    drafted = any(change.status in ("new", "changed", "redrafted") for change in plan.changes)
    if flagged := sum(bool(mark.review) for mark in marks):
        yield f"To review: {counted(flagged, 'check')} marked `review` in {plan.path}. Delete the mark when you agree."
    elif drafted and any(mark.method != "reviewed" for mark in marks):
        yield f"Read {plan.path} before you commit it, or step through it with --review."
    if any(mark.method == "fallback" for mark in marks):
        more = "labelled samples or a model" if samples else f"sample logs (`bjc compile {plan.spec.path} LOGS`)"
        yield f"Semantic checks need a model to judge. With {more}, some may become deterministic."
