"""Replaces `let` names by the matchers that they stand for."""

from collections.abc import Iterable

from bjc_grammar import ir
from bjc_grammar.names import in_order_of_use
from bjc_grammar.problems import Problems

MOST_TERMS = 5_000
"""Of one pattern: matchers, conditions and parts of expressions. Otherwise each `let` could double the one before."""


def inline_lets(judge: ir.Judge) -> ir.Judge:
    """The same judge with no pattern's `let` left, and each constant after those that it uses.

    A matcher keeps the span of the place where it was written out.
    """
    problems = Problems()
    constants = tuple(in_order_of_use(judge.constants, problems))
    inlined = Resolver(judge.lets, problems).inline(judge.model_copy(update={"lets": (), "constants": constants}))
    problems.raise_any()
    return inlined


def _terms_in(matcher: ir.Matcher) -> int:
    parts = sum(1 for holds in matcher.find(ir.Holds) for _ in holds.expression.find(ir.Node))
    return 1 + len(matcher.conditions) + parts


class Resolver:
    """Holds the pattern of each `let`, with the `let` names inside it already written out."""

    def __init__(self, definitions: Iterable[ir.Definition], problems: Problems) -> None:
        self._problems = problems
        self._patterns: dict[str, ir.Pattern] = {}
        for let in in_order_of_use((each for each in definitions if isinstance(each, ir.Let)), problems):
            self._patterns[let.name] = self._expand(let.pattern)

    def inline(self, node: ir.NodeT) -> ir.NodeT:
        return node.rewrite(ir.Pattern, self._expand) if self._patterns else node

    def _expand(self, pattern: ir.Pattern) -> ir.Pattern:
        matchers: list[ir.Matcher] = []
        terms = 0
        for use in pattern.matchers:
            named = None if use.quoted else self._patterns.get(use.name)
            added = [self._narrow(matcher, use) for matcher in named.matchers] if named else [use]
            terms += sum(map(_terms_in, added))
            if terms > MOST_TERMS:
                message = f"written out, this pattern has more than {MOST_TERMS:,} parts"
                hint = "use a wildcard, put long lists in constants, or repeat fewer `let` names"
                self._problems.add(pattern.span, message, hint)
                return pattern
            matchers += added
        return ir.Pattern(matchers=tuple(matchers), span=pattern.span)

    def _narrow(self, matcher: ir.Matcher, use: ir.Matcher) -> ir.Matcher:
        """Adds what a use of the name says: after `let pay = charge`, `agent:pay(n > 1)` is `agent:charge(n > 1)`."""
        if use.actor and matcher.actor and use.actor != matcher.actor:
            message = f"`{use.name}` holds `{matcher.actor}:{matcher.name}`, so its actor cannot be `{use.actor}`"
            self._problems.add(use.span, message, f"remove `{use.actor}:`")
        if use.outcome and matcher.outcome and use.outcome != matcher.outcome:
            message = f"`{use.name}` holds `{matcher.outcome} {matcher.name}`, so it cannot be `{use.outcome}`"
            self._problems.add(use.span, message, f"remove `{use.outcome}`")
        if not (use.actor or use.outcome or use.conditions):
            return matcher
        added = {"actor": matcher.actor or use.actor, "outcome": matcher.outcome or use.outcome}
        return matcher.model_copy(update={**added, "conditions": matcher.conditions + use.conditions})
