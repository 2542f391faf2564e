"""Replaces `let` names by the matchers that they stand for."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from bjc_base.text import one_line
from bjc_grammar import ir
from bjc_grammar.problems import Problems

MOST_TERMS = 5_000
"""Of matchers and conditions in one pattern. Without a limit, each `let` could double the one before."""


def inline_lets(judge: ir.Judge) -> ir.Judge:
    """The same judge with no `let` left. A matcher keeps the span of the place where it was written out."""
    problems = Problems()
    inlined = Resolver(judge.lets, problems).inline(judge.model_copy(update={"lets": ()}))
    problems.raise_any()
    return inlined


class Resolver:
    def __init__(self, lets: Iterable[ir.Let], problems: Problems) -> None:
        self._problems = problems
        self._patterns: dict[str, ir.Pattern] = {}
        by_name: dict[str, ir.Let] = {}
        for let in lets:
            if (first := by_name.setdefault(let.name, let)) is not let:
                problems.add(let.span, f"`{let.name}` is already defined on line {first.span.line}", "rename one")
        for name in self._in_order_of_use(by_name):
            self._patterns[name] = self._expand(by_name[name].pattern)

    def inline(self, node: ir.NodeT) -> ir.NodeT:
        return node.rewrite(ir.Pattern, self._expand) if self._patterns else node

    def _in_order_of_use(self, lets: dict[str, ir.Let]) -> list[str]:
        uses = {
            name: [matcher.name for matcher in let.pattern.matchers if not matcher.quoted and matcher.name in lets]
            for name, let in lets.items()
        }
        while True:
            try:
                return list(TopologicalSorter(uses).static_order())
            except CycleError as error:
                cycle = error.args[1][::-1]
                message = f"`{cycle[0]}` is defined by itself: {one_line(' -> '.join(cycle), 200)}"
                self._problems.add(lets[cycle[0]].span, message, "to mean the action of that name, put it in backticks")
                uses[cycle[0]] = []

    def _expand(self, pattern: ir.Pattern) -> ir.Pattern:
        matchers: list[ir.Matcher] = []
        terms = 0
        for use in pattern.matchers:
            named = None if use.quoted else self._patterns.get(use.name)
            added = [self._narrow(matcher, use) for matcher in named.matchers] if named else [use]
            terms += sum(1 + len(matcher.conditions) for matcher in added)
            if terms > MOST_TERMS:
                message = f"written out, this pattern has more than {MOST_TERMS:,} matchers and conditions"
                self._problems.add(pattern.span, message, "use a wildcard or `in [...]`, or repeat fewer `let` names")
                return pattern
            matchers += added
        return ir.Pattern(matchers=tuple(matchers), span=pattern.span)

    def _narrow(self, matcher: ir.Matcher, use: ir.Matcher) -> ir.Matcher:
        if use.actor and matcher.actor and use.actor != matcher.actor:
            message = f"`{use.name}` holds `{matcher.actor}:{matcher.name}`, so its actor cannot be `{use.actor}`"
            self._problems.add(use.span, message, f"remove `{use.actor}:`")
        if not (use.actor or use.conditions):
            return matcher
        conditions = matcher.conditions + use.conditions
        return matcher.model_copy(update={"actor": matcher.actor or use.actor, "conditions": conditions})
