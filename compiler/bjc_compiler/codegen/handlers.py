"""Writes a handler for each action: it tests each matcher once, and calls the automata that the event touches."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, get_args

from bjc_compiler.codegen.automata import Automaton, Wire
from bjc_compiler.codegen.conditions import ALWAYS, ConditionWriter, Expression, bind_keys, read_amounts, read_field
from bjc_compiler.codegen.link import names_in
from bjc_compiler.codegen.python_text import Names, comment, literal
from bjc_grammar import ir
from bjc_grammar.printer import print_field
from bjc_runtime.events import Actor

Needs = tuple[tuple[str, str], ...]
NameTests = Callable[[ir.Matcher], list[str] | None]
"""What is left to test of a matcher's name in one handler, or None if it cannot match there."""


class Handler(NamedTuple):
    name: str
    actions: tuple[str, ...]
    actors: set[str]
    lines: list[str]


class Match(NamedTuple):
    """What a matcher gives for the event, and the answers that it still needs."""

    value: Expression
    needs: Needs


def _needs(conditions: Sequence[ir.Condition]) -> Needs:
    return tuple((c.question, "no" if c.negated else "yes") for c in conditions if isinstance(c, ir.AskEvent))


def _event_tests(matcher: ir.Matcher) -> Iterator[str]:
    if matcher.actor:
        yield f"event.actor == {literal(matcher.actor)}"
    if matcher.skips_results:
        yield 'kind(event) != "result"'


def _either(matches: Sequence[Match]) -> str:
    codes = dict.fromkeys(match.value.code for match in matches)
    return ALWAYS.code if ALWAYS.code in codes else " or ".join(codes)


def _only_if(test: str, lines: list[str]) -> list[str]:
    if test == ALWAYS.code:
        return lines
    if len(lines) == 2 and lines[0].startswith("if "):
        return [f"if {f'({test})' if ' or ' in test else test} and {lines[0].removeprefix('if ')}", lines[1]]
    return [f"if {test}:", *(f"    {line}" for line in lines)]


class _Body:
    """The statements of one handler."""

    def __init__(self, conditions: ConditionWriter, name_tests: NameTests) -> None:
        self.conditions = conditions
        self.name_tests = name_tests
        self.variables: dict[str, str] = {}
        self.actors: set[str] = set()
        self.lines: list[str] = []

    def add(self, automaton: Automaton) -> None:
        self.lines.append(comment(automaton.label))
        for wire in automaton.machine.wires:
            if matches := list(self.matches(wire)):
                fed = self.feed(automaton, wire, matches)
                self.lines += [*fed, *self.doubts(automaton, matches)]

    def local(self, prefix: str, expression: Expression) -> Expression:
        if expression.code != ALWAYS.code and expression.code not in self.variables:
            self.variables[expression.code] = f"{prefix}_{len(self.variables) + 1}"
            self.lines.append(f"{self.variables[expression.code]} = {expression.code}")
        return expression._replace(code=self.variables.get(expression.code, expression.code))

    def matches(self, wire: Wire) -> Iterator[Match]:
        possible = [
            (m, [*tests, *_event_tests(m)]) for m in wire.pattern.matchers if (tests := self.name_tests(m)) is not None
        ]
        certain = [(matcher, tests) for matcher, tests in possible if not (tests or matcher.conditions)]
        for matcher, tests in certain[:1] or possible:
            self.actors.update([matcher.actor] if matcher.actor else get_args(Actor))
            value = self.local("match", self.conditions.conjunction(matcher.conditions, tests))
            if binds := list(matcher.find(ir.Bind)):
                keys = bind_keys(value.code, binds, wire.anchor)
                value = self.local("keys", keys._replace(doubtful=keys.doubtful or value.doubtful))
            yield Match(value, _needs(matcher.conditions))

    def feed(self, automaton: Automaton, wire: Wire, matches: list[Match]) -> list[str]:
        doubt = f"run.{automaton.attribute}.doubt(hit, trial, {{}})"
        if wire.summed:
            name = f"{automaton.attribute}_amounts"
            lines = [f"{name} = {read_amounts(wire.summed)}", doubt.format(name)]
            return _only_if(_either(matches), lines + self.call(automaton, wire, wire.role, matches, f"list({name})"))
        lines = self.call(automaton, wire, wire.role, matches, wire.things)
        if wire.has:
            meets = self.conditions.conjunction(wire.has, has=True)
            name = f"{automaton.attribute}_met"
            lines += [f"{name} = {meets.code}", *([doubt.format(name)] if meets.doubtful else [])]
            lines += self.lacks(automaton, wire, matches, name)
        if wire.optional and not automaton.deferred:
            lines = _only_if(f"run.{automaton.attribute}.listening", lines)
        keyed = any(wire.pattern.find(ir.Bind)) and not automaton.deferred
        return lines if keyed else _only_if(_either(matches), lines)

    def lacks(self, automaton: Automaton, wire: Wire, matches: list[Match], met: str) -> list[str]:
        fields = {print_field(c.field): read_field(c.field) for c in wire.has if not isinstance(c, ir.AskEvent)}
        shown = "{" + ", ".join(f"{literal(name)}: {code}" for name, code in fields.items()) + "}"
        lines = _only_if(f"{met} is False", self.call(automaton, wire, "lacks", matches, shown))
        refusals = [((question, "yes" if wanted == "no" else "no"),) for question, wanted in _needs(wire.has)]
        if refused := [Match(match.value, match.needs + refusal) for match in matches for refusal in refusals]:
            lines += _only_if(f"{met} is True", self.call(automaton, wire, "lacks", refused, shown))
        return lines

    @staticmethod
    def call(automaton: Automaton, wire: Wire, role: str, matches: list[Match], extra: str) -> list[str]:
        target, extra = f"run.{automaton.attribute}", extra and f", {extra}"
        if automaton.deferred:
            options = ", ".join(f"({match.value.code}, {literal(match.needs)})" for match in matches)
            return [f"{target}.note({literal(role)}, Sway.{wire.sway}, hit, trial, [{options}]{extra})"]
        if not any(wire.pattern.find(ir.Bind)):
            return [f"{target}.{role}(hit, (), trial{extra})"]
        keys = matches[0].value.code if len(matches) == 1 else f"union({', '.join(m.value.code for m in matches)})"
        return [f"for key in {keys}:", f"    {target}.{role}(hit, key, trial{extra})"]

    @staticmethod
    def doubts(automaton: Automaton, matches: list[Match]) -> list[str]:
        doubtful = ", ".join(match.value.code for match in matches if match.value.doubtful)
        sure = _either([match for match in matches if not match.needs])
        if not doubtful or sure == ALWAYS.code:
            return []
        test = f"not ({sure})" if " " in sure else f"not {sure}" if sure else ALWAYS.code
        return _only_if(test, [f"run.{automaton.attribute}.doubt(hit, trial, {doubtful})"])


def _with_locals(lines: list[str]) -> list[str]:
    """Puts first those of `event` and `fields` that the lines read."""
    used = names_in(ast.parse("\n".join(lines)))
    fields = ["fields = event.metadata or NO_FIELDS"] if "fields" in used else []
    return ["event = hit.event", *fields, *lines] if fields or "event" in used else lines


def _matchers(automaton: Automaton) -> list[ir.Matcher]:
    return [matcher for wire in automaton.machine.wires for matcher in wire.pattern.matchers]


def _wildcard_groups(automata: Sequence[Automaton]) -> list[tuple[str, ...]]:
    """Wildcards that share an automaton share a handler, so that it gets each event once."""
    groups: list[set[str]] = []
    for automaton in automata:
        if names := {matcher.name for matcher in _matchers(automaton) if matcher.wildcard}:
            joined = names.union(*(group for group in groups if group & names))
            groups = [*(group for group in groups if not group & names), joined]
    return [tuple(sorted(group)) for group in groups]


class Dispatch:
    """Every handler of a judge, and the constants that they name."""

    def __init__(self, automata: Sequence[Automaton]) -> None:
        self._names = Names()
        self._automata = automata
        self.conditions = ConditionWriter()
        self.wildcards: dict[str, str] = {}
        places: dict[ir.Matcher, set[int]] = defaultdict(set)
        for place, automaton in enumerate(automata):
            for matcher in _matchers(automaton):
                places[ir.Matcher(name=matcher.name, quoted=not matcher.wildcard)].add(place)
        wild = {matcher: found for matcher, found in places.items() if matcher.wildcard}
        self.by_action = [
            self._for_action(matcher.name, found.union(*(wild[other] for other in wild if other.names(matcher.name))))
            for matcher, found in places.items()
            if not matcher.wildcard
        ]
        self.by_wildcard = [
            self._for_wildcards(group, {place for matcher in wild if matcher.name in group for place in wild[matcher]})
            for group in _wildcard_groups(automata)
        ]

    def _for_action(self, action: str, places: set[int]) -> Handler:
        return self._handler((action,), places, lambda matcher: [] if matcher.names(action) else None)

    def _for_wildcards(self, group: tuple[str, ...], places: set[int]) -> Handler:
        def name_tests(matcher: ir.Matcher) -> list[str] | None:
            if not matcher.wildcard:
                return None
            if len(group) == 1 or matcher.name == "*":
                return []
            return [f"{self.wildcards.setdefault(matcher.name, f'WILDCARD_{len(self.wildcards) + 1}')}[event.action]"]

        return self._handler(group, places, name_tests)

    def _handler(self, actions: tuple[str, ...], places: set[int], name_tests: NameTests) -> Handler:
        body = _Body(self.conditions, name_tests)
        for place in sorted(places):
            body.add(self._automata[place])
        return Handler(f"on_{self._names.claim(' or '.join(actions))}", actions, body.actors, _with_locals(body.lines))
