"""What a compile tells its user: how each normative sentence is covered, and what to review."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bjc_base.text import counted, one_line
from bjc_compiler.drafting.plan import Plan
from bjc_compiler.drafting.samples import Samples, asks, disagrees
from bjc_compiler.drafting.task import is_untouched
from bjc_compiler.drafting.update import Change
from bjc_compiler.spec import Sentence, Spec
from bjc_compiler.spec.normative import is_remark
from bjc_grammar import ir
from bjc_grammar.printer import print_form, print_pattern
from bjc_grammar.resolve import inline_lets
from bjc_runtime.results import RuleResult

_WIDTH = 100
_KINDS = ("deterministic", "semantic", "uncovered")


def summarize(plan: Plan, judge: ir.Judge, samples: Samples) -> Iterator[str]:
    judge = inline_lets(judge)
    quoting = _quoting(plan.spec, judge)
    changes = {change.name: change for change in plan.changes}
    shown: set[Sentence] = set()
    for rule, results in zip(judge.rules, samples.results(judge.rules), strict=True):
        change = changes.get(rule.name) or Change("new", None, rule)
        state = ", ".join(filter(None, (change.status, _trial(rule, results, samples))))
        yield f"{one_line(rule.name, _WIDTH)}  ({state})"
        for keyword, trigger in (("when", rule.when), ("unless", rule.unless)):
            if trigger:
                on = print_form(trigger.on) if isinstance(trigger.on, ir.Ask) else print_pattern(trigger.on)
                yield f"  {keyword:<15}{on}"
        for check in rule.checks:
            yield from _check_lines(check)
        for sentence in change.section.normative if change.section else ():
            if sentence not in quoting and sentence not in shown:
                shown.add(sentence)
                yield _line("uncovered", sentence.text)
        for check in change.old.checks if change.old and change.status == "changed" else ():
            if not plan.spec.holds(check.quote) and check not in rule.checks:
                yield _line("removed" if is_untouched(check) else "commented out", check.quote)
        yield ""
    normative = [sentence for sentence in plan.spec.sentences if sentence.normative]
    if rest := [sentence for sentence in normative if sentence not in quoting and sentence not in shown]:
        yield from ("In no rule", *(_line("uncovered", sentence.text) for sentence in rest), "")
    yield from _context(plan, quoting)
    for change in plan.changes:
        if change.status == "removed":
            yield f"{one_line(change.name, _WIDTH)}  (removed: the spec no longer has it)\n"
    kinds = Counter(_kind(quoting.get(sentence, ())) for sentence in normative)
    yield f"{counted(len(normative), 'normative sentence')}: {', '.join(f'{kinds[kind]} {kind}' for kind in _KINDS)}."
    yield from _advice(plan, judge, samples)


def _quoting(spec: Spec, judge: ir.Judge) -> dict[Sentence, list[ir.Check]]:
    """The checks that quote each sentence."""
    quoting: dict[Sentence, list[ir.Check]] = {}
    for rule in judge.rules:
        for check in rule.checks:
            for sentence in spec.quoted(rule.name, check.quote):
                quoting.setdefault(sentence, []).append(check)
    return quoting


def _context(plan: Plan, quoting: dict[Sentence, list[ir.Check]]) -> Iterator[str]:
    """The sentences that were not taken for rules, as one of them may be a rule in unusual words."""
    settled = {change.section.name for change in plan.changes if change.section and change.status == "unchanged"}
    sentences = [each for section in plan.spec.sections if section.name not in settled for each in section.sentences]
    if unchecked := [each for each in sentences if not (each.normative or each in quoting or is_remark(each))]:
        yield 'Read as context, with no check. If one is a rule, word it with "must" or "never".'
        yield from (_line(f"line {plan.spec.position(each.start)[0]}", each.text) for each in unchecked)
        yield ""


def _kind(checks: Sequence[ir.Check]) -> str:
    return "uncovered" if not checks else "semantic" if any(map(asks, checks)) else "deterministic"


def _line(label: str, text: str) -> str:
    return f"  {label:<15}{one_line(text, _WIDTH)}"


def _check_lines(check: ir.Check) -> Iterator[str]:
    yield _line(_kind([check]), check.quote)
    if not isinstance(check.form, ir.Ask):
        yield f"{'':19}{print_form(check.form)}"
    if check.drafted and check.drafted.review:
        yield f"{'':19}review: {check.drafted.review}"


def _trial(rule: ir.Rule, results: Sequence[RuleResult], samples: Samples) -> str:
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


def _advice(plan: Plan, judge: ir.Judge, samples: Samples) -> Iterator[str]:
    marks = [check.drafted for check in judge.find(ir.Check) if check.drafted]
    drafted = any(change.status in ("new", "changed", "redrafted") for change in plan.changes)
    if flagged := sum(bool(mark.review) for mark in marks):
        yield f"To review: {counted(flagged, 'check')} marked `review` in {plan.path}. Delete the mark when you agree."
    elif drafted and any(mark.method != "reviewed" for mark in marks):
        yield f"Read {plan.path} before you commit it, or step through it with --review."
    if any(mark.method == "fallback" for mark in marks):
        more = "labelled samples or a model" if samples else f"sample logs (`bjc compile {plan.spec.path} LOGS`)"
        yield f"Semantic checks need a model to judge. With {more}, some may become deterministic."
