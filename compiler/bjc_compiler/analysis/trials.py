"""Tries parts of a judge on sample runs, to find those that do nothing there.

Each question about the samples becomes a *probe*: a small check that is broken where the answer is yes. To learn
whether `$order` is ever filled, each run gets a last event, and is judged by `never LAST(any(true for v in $order))`.
So the answers come from the same generated code as verdicts do.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from msgspec.structs import replace

from bjc_base.masking import Masker
from bjc_base.text import one_line
from bjc_compiler.analysis.findings import Finding, Lint, place_in
from bjc_compiler.build import build_judge, build_rules, results_of, with_acts_for
from bjc_compiler.core.forms import Paired, Window
from bjc_compiler.core.lower import lower
from bjc_grammar import ir
from bjc_grammar.printer import print_expression, print_matcher
from bjc_grammar.resolve import inline_lets
from bjc_runtime.events import Event, Trajectory
from bjc_runtime.judging.evidence import knowing_secrets

_LAST = Event("last", "agent", "end of the sample", kind="message")
_TRUE = ir.Scalar(value=True)


class Probe(NamedTuple):
    form: ir.Form
    finding: Finding
    if_broken: bool = False
    """The finding is reported if some run breaks the form. Otherwise it is if the form has cases, and all hold."""


class Trials:
    """Takes the samples one at a time, and keeps only which verdicts each probe has had."""

    def __init__(self, judge: ir.Judge) -> None:
        judge = inline_lets(judge)
        self._probes = [*_memories(judge), *_unused_thens(judge), *_prerequisites(judge), *_acts(judge)]
        # Many checks may call for the same probe, which is then run once.
        self._verdicts: dict[ir.Form, set[str]] = {probe.form: set() for probe in self._probes}
        rules = [ir.Rule(name="", checks=(ir.Check(quote="probe", form=form),)) for form in self._verdicts]
        self._compiled = build_rules(rules, judge) if rules else None

    @classmethod
    def of(cls, judge: ir.Judge, runs: Iterable[Trajectory]) -> Self:
        trials = cls(judge)
        for run in runs:
            trials.add(run)
        return trials

    def add(self, run: Trajectory) -> None:
        if self._compiled is None:
            return
        run = with_acts_for(self._compiled, run)
        results = results_of(self._compiled, replace(run, events=[*run.events, _LAST], complete=True))
        for verdicts, result in zip(self._verdicts.values(), results, strict=True):
            verdicts.add(result["verdict"])

    def findings(self) -> Iterator[Finding]:
        for probe in self._probes:
            verdicts = self._verdicts[probe.form]
            always_held = verdicts - {"na"} == {"true"}
            is_found = "false" in verdicts if probe.if_broken else always_held
            if is_found:
                yield probe.finding


class UndecidedChecks:
    """Judges the samples, and keeps why each check was first `error`. Questions are skipped."""

    def __init__(self, judge: ir.Judge) -> None:
        self._judge, self._compiled = judge, build_judge(judge)
        self.findings: dict[int, Finding] = {}
        """By where the check stands."""

    def add(self, run: Trajectory) -> None:
        results = results_of(self._compiled, with_acts_for(self._compiled, run))
        for rule, result in zip(self._judge.rules, results, strict=True):
            for clause in result["clauses"]:
                part = rule if clause["check"] is None else rule.checks[clause["check"]]
                is_reworded = isinstance(part, ir.Check) and part.reworded is not None
                if clause["verdict"] == "error" and not is_reworded and part.span.start not in self.findings:
                    masker = knowing_secrets(Masker(), run.events)
                    why = one_line(masker.text(f"in {run.id}, {clause['reasoning']}"), 400)
                    self.findings[part.span.start] = Finding(Lint.UNDECIDED, part.span, "a sample is `error` here", why)


def _never(matcher: ir.Matcher) -> ir.Never:
    return ir.Never(pattern=ir.Pattern(matchers=(matcher,)))


def _some(loop: ir.Loop, condition: ir.Expression) -> ir.Aggregate:
    return ir.Aggregate(function="any", item=condition, loop=loop)


def _plain(matcher: ir.Matcher) -> ir.Matcher:
    """The matcher without its variables and questions."""
    kept = (each for each in matcher.conditions if not (isinstance(each, ir.Bind) or ir.asks(each)))
    return matcher.model_copy(update={"conditions": tuple(kept)})


def _memories(judge: ir.Judge) -> Iterator[Probe]:
    first_statements = {memory.name: memory for memory in reversed(judge.memories)}
    for name, memory in first_statements.items():
        filled: ir.Expression = ir.Present(operand=ir.Lookup(name=name))
        if memory.keys:
            filled = _some(ir.Loop(names=("stored",), over=ir.MemoryValues(name=name)), _TRUE)
        at_the_end = ir.Matcher(name=_LAST.action, quoted=True, conditions=(ir.Holds(expression=filled),))
        hint = "check its pattern, keys and value against `bjc events`; a result's call has its fields under `@args`"
        finding = Finding(Lint.EMPTY_MEMORY, memory.span, f"the samples never fill `${name}`", hint)
        yield Probe(_never(at_the_end), finding)


def _unused_thens(judge: ir.Judge) -> Iterator[Probe]:
    """`if x exists then ...` passes every case in which x does not, so a slip in x would go unnoticed."""
    for rule in judge.rules:
        for part in rule.find(ir.Node):
            if isinstance(part, ir.Matcher):
                bare = part.model_copy(update={"conditions": ()})
                yield from _exists_probes((bare,), (), part.conditions)
            elif isinstance(part, ir.Has) and not any(map(ir.asks, part.named)):
                yield from _exists_probes(part.each.matchers, part.named, part.conditions)


def _exists_probes(
    matchers: tuple[ir.Matcher, ...], named: tuple[ir.Named, ...], conditions: Iterable[ir.Condition]
) -> Iterator[Probe]:
    for source in (*named, *conditions):
        for test, somewhere in _tests_of_ifs(source):
            each = ir.Pattern(matchers=tuple(map(_plain, matchers)))
            form = ir.Has(each=each, named=named, conditions=(ir.Holds(expression=ir.Not(operand=somewhere)),))
            message = f"`{print_expression(test)}` is never true in the samples, so its `then` is never used"
            hint = "check the names in it, and that what it looks up is stored under the same key"
            yield Probe(form, Finding(Lint.NEVER_EXISTS, test.span, message, hint))


def _tests_of_ifs(node: ir.Node) -> Iterator[tuple[ir.Present, ir.Expression]]:
    """Each `exists` that an `if` depends on, with an expression that says if it holds in some turn of its loops.

    In `all(if $price[item] exists then ... for item in items)`, that is `any($price[item] exists for item in items)`.
    """
    if isinstance(node, ir.If):
        yield from _required_tests(node.condition)
    if isinstance(node, ir.Aggregate | ir.Comprehension):
        every_item = node.loop.model_copy(update={"where": None})
        inner = list(_tests_of_ifs(node.item))
        if node.loop.where:
            inner += _required_tests(node.loop.where)
        yield from ((test, _some(every_item, somewhere)) for test, somewhere in inner)
    else:
        for child in node.children():
            yield from _tests_of_ifs(child)


def _required_tests(condition: ir.Expression) -> Iterator[tuple[ir.Present, ir.Expression]]:
    match condition:
        case ir.Present():
            yield condition, condition
        case ir.Logic(operator="and"):
            for operand in condition.operands:
                yield from _required_tests(operand)
        case ir.Aggregate(function="any" | "all"):
            yield from ((test, _some(condition.loop, inner)) for test, inner in _required_tests(condition.item))


def _prerequisites(judge: ir.Judge) -> Iterator[Probe]:
    for check in judge.find(ir.Check):
        match lower(check.form):
            case (
                Paired(side="earlier", partner=needed) | Window(low=1, opens=None, closes=ir.Pattern(), counted=needed)
            ):
                for call in filter(_takes_failed_calls, needed.matchers):
                    yield _may_fail(call, place_in(needed, call))


def _takes_failed_calls(matcher: ir.Matcher) -> bool:
    is_a_result = matcher.name.endswith("_result") or matcher.actor == "tool" or matcher.outcome
    is_a_file_act = matcher.act not in (None, "run")  # One that failed did not happen, so it matches nothing.
    return not (is_a_result or is_a_file_act or matcher.name in ("*", "message"))


def _may_fail(call: ir.Matcher, span: ir.Span) -> Probe:
    message = f"`{call.name}` fails in the samples, and a call that failed meets this check too"
    hint = f"if it must have worked, write `{print_matcher(call.model_copy(update={'outcome': 'successful'}))}`"
    failure = _plain(call).model_copy(update={"outcome": "failed"})
    return Probe(_never(failure), Finding(Lint.MAY_FAIL, span, message, hint), if_broken=True)


def _acts(judge: ir.Judge) -> Iterator[Probe]:
    if first := next((matcher for matcher in judge.find(ir.Matcher) if matcher.act), None):
        any_act = ir.Pattern(matchers=tuple(ir.Matcher(name=name) for name in ir.ACTS))
        message = "the samples show no act: none of their tools is known to run a command or touch a file"
        hint = 'name yours, as in `let $acts = {"tools": {"terminal": {"run": "command"}}}`'
        yield Probe(ir.Never(pattern=any_act), Finding(Lint.UNSEEN_ACTION, first.span, message, hint))
