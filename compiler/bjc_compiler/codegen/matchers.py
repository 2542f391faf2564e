"""Shares a pattern's matchers out among methods, and writes the code that tests an event against them."""

import re
from collections import defaultdict
from itertools import chain, combinations

from bjc_compiler.codegen.context import TRUE, Code, Module, Scope
from bjc_compiler.codegen.expressions import Writer
from bjc_compiler.codegen.python_text import literal
from bjc_compiler.core.forms import WhichActs
from bjc_compiler.core.lower import as_logged, lower_condition, may_overlap
from bjc_grammar import ir
from bjc_grammar.printer import print_condition

Alike = list[ir.Matcher]
"""Matchers that differ only in their names, so that the first one's conditions stand for all."""

_MOST_METHODS = 20


def methods_for(pattern: ir.Pattern) -> list[list[Alike]]:
    """The matchers of each method. Those that one event could both meet share a method, so that it is taken once.

    `refund(amount > 5) | cancel | close` has two methods: one for `refund`, and one for `cancel` and `close`.
    `refund(amount > 5) | re*` has one.
    """
    of_events: dict[object, Alike] = defaultdict(list)
    of_acts: dict[str, list[Alike]] = defaultdict(list)
    for matcher in pattern.matchers:
        if matcher.act:
            of_acts[matcher.name].append([matcher])
        else:
            conditions = tuple(map(print_condition, matcher.conditions))
            of_events[matcher.actor, matcher.outcome, matcher.skips_results, conditions].append(matcher)
    groups = list(of_events.values())
    patterns = [ir.Pattern(matchers=tuple(group)) for group in groups]
    if len(groups) > _MOST_METHODS or any(may_overlap(*pair) for pair in combinations(patterns, 2)):
        return [groups, *of_acts.values()]
    return [*([group] for group in groups), *of_acts.values()]


def _actions_of(matcher: ir.Matcher) -> str:
    """The actions that it takes, as a pattern for `fnmatch`."""
    logged = as_logged(matcher)
    return re.sub(r"[?[]" if logged.wildcard else r"[?[*]", r"[\g<0>]", logged.name)


def _sure(test: str) -> Code:
    return Code(test, "truth", sure=True)


class Method:
    """One method of a generated class. It gets only the events of its `actor` and `actions`, or else its acts."""

    def __init__(self, module: Module, groups: list[Alike]) -> None:
        self.module = module
        self.writer = Writer(module)
        self.groups = groups
        self.matchers = list(chain.from_iterable(groups))
        self.of_acts = bool(self.matchers[0].act)
        self.actions = list(dict.fromkeys(map(_actions_of, self.matchers)))
        actors = {None if matcher.outcome else matcher.actor for matcher in self.matchers}
        self.actor = actors.pop() if len(actors) == 1 and not self.of_acts else None
        """None for any."""

    def body(self) -> list[str]:
        raise NotImplementedError

    def scope_of(self, matcher: ir.Matcher) -> Scope:
        return Scope("arguments" if matcher.outcome and not matcher.act else "fields", self.of_acts)

    def truth(self, group: Alike, acts: WhichActs) -> Code:
        """Whether the event meets these matchers, apart from their variables.

        Tests that are never undecided come first, so that Python's own `and` can join them. Questions come last,
        so that each is reached only by an event that meets all else.
        """
        matcher, writer = group[0], self.writer
        sure = [*self._name_tests(group), *self._event_tests(matcher, acts)]
        doubtful, questions = [], []
        for condition in matcher.conditions:
            if isinstance(condition, ir.Bind):
                continue
            code = writer.test(lower_condition(condition), self.scope_of(matcher))
            if isinstance(condition, ir.AskEvent):
                questions.append(code.text)
            elif code.sure:
                sure.append(code)
            else:
                doubtful.append(code)
        truth = writer.joined("and", [*sure, writer.joined("and", doubtful, lazily=self.of_acts)])
        if not questions:
            return truth
        operands = questions if truth == TRUE else [truth.operand, *questions]
        return Code(" and ".join(operands), "truth", truth.sure, loose=True)

    def _name_tests(self, group: Alike) -> list[Code]:
        actions = set(map(_actions_of, group))
        if actions == set(self.actions) or "*" in actions:
            return []
        if any(matcher.wildcard for matcher in group):
            fits = self.module.use("fnmatchcase")
            return [_sure(f"any({fits}(event.action, name) for name in {literal(sorted(actions))})")]
        names = sorted({as_logged(matcher).name for matcher in group})
        return [_sure(f"event.action in {literal(tuple(names))}")]

    def _event_tests(self, matcher: ir.Matcher, acts: WhichActs) -> list[Code]:
        if matcher.outcome and not matcher.act:
            return [_sure(self.writer.call(matcher.outcome, "event"))]
        tests = []
        if matcher.actor and not self.actor:
            tests.append(f"event.actor == {literal(matcher.actor)}")
        if matcher.skips_results:
            tests.append(f'{self.writer.call("kind", "event")} != "result"')
        if matcher.outcome and acts != "promised":
            tests.append(f"event.outcome == {literal(matcher.outcome)}")
        elif matcher.act and acts in ("done", "sure"):
            tests.append("not event.attempt")
        return list(map(_sure, tests))

    def any_truth(self, acts: WhichActs) -> Code:
        """Whether the event meets any of the method's matchers."""
        for group in self.groups:
            if not group[0].conditions and self.truth(group, acts) == TRUE:
                return TRUE  # Before the others are written, and bring in helpers that nothing would use.
        truths = [self.truth(group, acts) for group in self.groups]
        return self.writer.joined("or", sorted(truths, key=lambda truth: not truth.sure))

    def taking_fields(self) -> tuple[list[str], Scope]:
        """The scope of what takes fields from the pattern, such as `has`, and any statement that it needs first.

        In `successful refund | note`, a bare name is an argument of the refund, or a field of the note.
        """
        if len({self.scope_of(matcher).fields for matcher in self.matchers}) == 1:
            return [], self.scope_of(self.matchers[0])
        by_outcome = [self.truth(group, "tried") for group in self.groups if group[0].outcome]
        self.writer.reads |= {"fields", "arguments"}
        name = self.writer.local("taken")
        return [f"{name} = arguments if {self.writer.joined('or', by_outcome).text} else fields"], Scope(name)
