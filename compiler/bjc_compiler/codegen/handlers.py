"""Writes the methods of a check's class. Each takes the events of one pattern, and passes its hits to the automaton."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import NamedTuple

from bjc_compiler.codegen.automata import Part
from bjc_compiler.codegen.context import TRUE, Code, Module, Scope
from bjc_compiler.codegen.evidence import Evidence
from bjc_compiler.codegen.expressions import Writer
from bjc_compiler.codegen.python_text import bracketed, indented, literal
from bjc_compiler.core import forms
from bjc_compiler.core.lower import as_logged, lower_condition, may_overlap
from bjc_compiler.describe import variable_words
from bjc_compiler.describe_expressions import describe_conditions
from bjc_grammar import ir
from bjc_grammar.printer import print_condition, print_expression

Alike = list[ir.Matcher]
"""Matchers that differ only in their names."""


class Handler(NamedTuple):
    matchers: list[ir.Matcher]
    body: list[str]


def actions_of(matcher: ir.Matcher) -> str:
    """The actions that it takes, as a pattern for `fnmatch`."""
    logged = as_logged(matcher)
    return re.sub(r"[?[]" if logged.wildcard else r"[?[*]", r"[\g<0>]", logged.name)


def _shared_out(pattern: ir.Pattern) -> list[list[Alike]]:
    """The matchers of each method. Those that one event could both meet share a method, so that it is taken once."""
    alike: dict[object, Alike] = defaultdict(list)
    for matcher in pattern.matchers:
        conditions = tuple(map(print_condition, matcher.conditions))
        alike[bool(matcher.act), matcher.actor, matcher.outcome, matcher.skips_results, conditions].append(matcher)
    groups = [group for group in alike.values() if not group[0].act]
    patterns = [ir.Pattern(matchers=tuple(group)) for group in groups]
    together = len(groups) > 20 or any(may_overlap(*pair) for pair in combinations(patterns, 2))
    by_act: dict[str, list[Alike]] = defaultdict(list)
    for matcher in pattern.matchers:
        if matcher.act:
            by_act[matcher.name].append([matcher])
    return [*([groups] if together else [[group] for group in groups]), *by_act.values()]


def _block(header: str, body: list[str]) -> list[str]:
    return [header, *indented(body)]


def _voiding(voids: bool) -> list[str]:
    return [] if voids else ["void=False"]


class _Method:
    """The code that tests an event against some matchers."""

    def __init__(self, module: Module, groups: list[Alike]) -> None:
        self.module = module
        self.writer = Writer(module)
        self.groups = groups
        self.matchers = [matcher for group in groups for matcher in group]
        self.routes = set(map(actions_of, self.matchers))
        self.of_acts = bool(self.matchers[0].act)

    def scope_of(self, matcher: ir.Matcher) -> Scope:
        return Scope("arguments" if matcher.outcome and not matcher.act else "fields", self.of_acts)

    def truth(self, group: Alike, acts: str) -> Code:
        """Whether the event meets these matchers, apart from their variables. A question alone comes last."""
        matcher, writer = group[0], self.writer
        tests = [
            Code(test, "truth", sure=True) for test in (*self._name_tests(group), *self._event_tests(matcher, acts))
        ]
        conditions = [condition for condition in matcher.conditions if not isinstance(condition, ir.Bind | ir.AskEvent)]
        codes = [writer.test(lower_condition(condition), self.scope_of(matcher)) for condition in conditions]
        tests += [code for code in codes if code.sure]
        doubtful = writer.joined("and", [code for code in codes if not code.sure], lazily=self.of_acts)
        truth = writer.joined("and", [*tests, doubtful])
        asks = [writer.test(lower_condition(c), Scope()).text for c in matcher.conditions if isinstance(c, ir.AskEvent)]
        if not asks:
            return truth
        return Code(" and ".join(asks if truth == TRUE else [truth.operand, *asks]), "truth", truth.sure, loose=True)

    def _name_tests(self, group: Alike) -> list[str]:
        routes = {actions_of(matcher) for matcher in group}
        if routes == self.routes or "*" in routes:
            return []
        if not any(matcher.wildcard for matcher in group):
            return [f"event.action in {literal(tuple(sorted({as_logged(matcher).name for matcher in group})))}"]
        return [f"any({self.module.use('fnmatchcase')}(event.action, name) for name in {literal(sorted(routes))})"]

    def _event_tests(self, matcher: ir.Matcher, acts: str) -> list[str]:
        if matcher.outcome and not matcher.act:
            return [self.writer.call(matcher.outcome, "event")]
        tests = [f"event.actor == {literal(matcher.actor)}"] if matcher.actor else []
        if matcher.skips_results:
            tests.append(f'{self.writer.call("kind", "event")} != "result"')
        if matcher.outcome and acts != "promised":
            tests.append(f"event.outcome == {literal(matcher.outcome)}")
        elif matcher.act and acts in ("done", "sure"):
            tests.append("not event.attempt")
        return tests

    def any_truth(self, acts: str) -> Code:
        reads = set(self.writer.reads)
        truths = [self.truth(group, acts) for group in self.groups]
        if TRUE in truths:
            self.writer.reads = reads
        return self.writer.joined("or", sorted(truths, key=lambda truth: not truth.sure))

    def taking_fields(self) -> tuple[list[str], Scope]:
        """The scope of what takes fields from the pattern, such as `has`, and any statement that it needs first."""
        if len({self.scope_of(matcher).fields for matcher in self.matchers}) == 1:
            return [], self.scope_of(self.matchers[0])
        by_outcome = [self.truth(group, "tried") for group in self.groups if group[0].outcome]
        self.writer.reads |= {"fields", "arguments"}
        name = self.writer.local("taken")
        return [f"{name} = arguments if {self.writer.joined('or', by_outcome).text} else fields"], Scope(name)


class _CheckMethod(_Method):
    def __init__(self, module: Module, groups: list[Alike], part: Part, role: forms.Role) -> None:
        super().__init__(module, groups)
        self.part, self.role = part, role
        self.words = variable_words(part.form)
        self.hit = "own" if self.of_acts else "hit"
        self.keyed = any(self.matchers[0].find(ir.Bind))

    def lines(self, sees_acts: bool) -> list[str]:
        if self.role.name == "touch":
            lines = [f"matched = {self._unasked_truth().text}"]
            lines += _block("if matched is not False:", [self._call("touch", "hit")])
        else:
            calls = self._calls("key" if self.keyed or self.of_acts else '""')
            lines = self._for_acts(calls) if self.of_acts else self._for_events(calls)
        if self.part.deferred:
            self.module.methods |= {"suppose", "note"}
            lines = _block(f"for {'says' if 'says' in self.writer.reads else '_'} in self.check.suppose(hit):", lines)
        if sees_acts and not self.of_acts:
            return [
                f"hit = {self.writer.call('among_acts', 'hit', 'self.check.state.last')}",
                *self.writer.opening(),
                *lines,
            ]
        return self.writer.opening() + lines

    def _unasked_truth(self) -> Code:
        """An unconfirmed check asks nothing, so any answer is taken to be the one that matches."""
        groups = []
        for first, *rest in self.groups:
            plain = tuple(
                c for c in first.conditions if not isinstance(c, ir.AskEvent) and not any(c.find(ir.Question))
            )
            groups.append([first.model_copy(update={"conditions": plain}), *rest])
        self.groups = groups
        return self.any_truth("tried")

    def _call(self, method: str, *arguments: str) -> str:
        self.module.methods.add(method)
        if self.part.deferred:
            return bracketed("self.check.note(", [literal(method), *arguments], ")")
        return bracketed(f"self.check.{method}(", arguments, ")")

    def _decided(self, code: str, voids: bool) -> str:
        self.module.methods.add("decided")
        return bracketed("self.check.decided(", [self.hit, code, *_voiding(voids)], ")")

    def _variables(self, matcher: ir.Matcher) -> dict[str, str]:
        """Code for the texts that each variable can take, under the word for it."""
        choices: dict[str, str] = {}
        for bind in sorted(matcher.find(ir.Bind), key=lambda bind: bind.variable):
            required = [literal(print_expression(bind.field))] if self.role.anchor else []
            texts = self.writer.call("texts_of", self.writer.values(bind.field, self.scope_of(matcher)), *required)
            word = literal(self.words[bind.variable])
            choices[word] = self.writer.call("common", choices[word], texts) if word in choices else texts
        return choices

    def _keys(self, group: Alike) -> str:
        keys = self.truth(group, self.role.acts).text
        for word, texts in self._variables(group[0]).items():
            keys = self.writer.call("bind", keys, word, texts)
        return keys

    def _explained(self, facts: str) -> str:
        return self.writer.call("explained", self.hit, facts, *(["memory"] if "memory" in self.writer.reads else []))

    def _matcher_evidence(self) -> list[str]:
        """For the matchers' expressions. A simple condition needs no explaining."""
        evidence = Evidence(self.writer, {})
        facts, has_expressions = [], False
        for matcher, *_ in self.groups:
            for holds in matcher.find(ir.Holds):
                facts += evidence.facts(holds.expression, self.scope_of(matcher), wanted=None)
                has_expressions = True
        return [f"{self.hit} = {self._explained(bracketed('[', facts, ']'))}"] if has_expressions else []

    def _for_events(self, calls: list[str]) -> list[str]:
        explain = self._matcher_evidence()
        if self.keyed and not explain and (only := self._only_variable()):
            return _block(f"for key in {only}:", calls)
        if self.keyed:
            keys = [self._keys(group) for group in self.groups]
            matched = Code(keys[0] if len(keys) == 1 else self.writer.call("union", *keys))
        else:
            matched = self.any_truth(self.role.acts)
        if matched.sure:
            return explain + calls if matched == TRUE else _block(f"if {matched.text}:", explain + calls)
        lines = [f"matched = {matched.text}"]
        if explain:
            lines += _block("if matched not in (False, []):", explain)
        if self.keyed:
            return lines + _block(f"for key in {self._decided('matched', self.role.voids)}:", calls)
        self.module.methods.add("doubt")
        doubt = bracketed("self.check.doubt(", ["hit", "matched.why", *_voiding(self.role.voids)], ")")
        return [*lines, *_block("if matched is True:", calls), *_block("elif matched is not False:", [doubt])]

    def _only_variable(self) -> str:
        """Shorter and quicker code for the usual pattern with a variable: one matcher that binds one plain field."""
        first = self.groups[0][0]
        bind, *others = first.find(ir.Bind)
        if others or len(self.groups) > 1 or bind.field.many:
            return ""
        self.module.methods.add("key_of")
        arguments = [
            self.truth(self.groups[0], self.role.acts).text,
            literal(self.words[bind.variable]),
        ]
        arguments.append(self.writer.write(bind.field, self.scope_of(first)).text)
        if self.role.anchor:
            arguments.append(f"required={literal(print_expression(bind.field))}")
        return bracketed("self.check.key_of(", ["hit", *arguments, *_voiding(self.role.voids)], ")")

    def _for_acts(self, calls: list[str]) -> list[str]:
        calls = self._matcher_evidence() + calls
        in_doubt = literal(self.role.acts in ("tried", "done"))
        if not self.keyed:
            hits = _block(f"for own, key in {self.writer.call('act_hits', 'hit', in_doubt, '(matched, {})')}:", calls)
            return [f"matched = {self.any_truth(self.role.acts).text}", *_block("if matched is not False:", hits)]
        matchers = []
        for group in self.groups:
            variables = bracketed("{", map(": ".join, self._variables(group[0]).items()), "}")
            matchers.append(bracketed("(", [self.truth(group, self.role.acts).text, variables], ")"))
        return _block(f"for own, key in {self.writer.call('act_hits', 'hit', in_doubt, *matchers)}:", calls)

    def _calls(self, key: str) -> list[str]:
        """What is done with an event that matches."""
        core, name = self.part.core, self.role.name
        if isinstance(core, forms.Each) and name == "each":
            return [self._call("each", self.hit, key), *self._has(core)]
        if not isinstance(core, forms.Window) or name not in ("count", "gather"):
            return [self._call(name, self.hit, key)]
        if (measured := core.summed or core.distinct) is None:
            return [self._call(name, self.hit, key)]
        first, scope = self.taking_fields()
        label = [literal(print_expression(measured))] if name == "count" else []
        values = self.writer.values(measured, scope)
        if core.distinct and measured.many and label:  # A list that is missing is undecided, and an empty one is not.
            values = self.writer.call("or_missing", self.writer.write(measured, scope).text)
        things = self.writer.call("amounts" if core.summed else "texts_of", values, *label)
        first.append(f"things = {self._decided(things, self.role.voids)}")
        return first + _block("if things:", [self._call(name, self.hit, key, "things")])

    def _has(self, core: forms.Each) -> list[str]:
        lines, scope = self.taking_fields()
        for named in _used(core):
            code, name = self.writer.write(named.value, scope), self.writer.local(named.name)
            lines.append(f"{name} = {code.text}")
            scope = replace(scope, names=scope.names | {named.name: Code(name, code.kind, code.sure)})
        evidence = Evidence(self.writer, {named.name: named.value for named in core.named})
        # The questions that stand alone are one test, so that each is reached only if those before it are met.
        questions: list[ir.Condition] = [
            condition for condition in core.conditions if isinstance(condition, ir.AskEvent)
        ]
        others: list[list[ir.Condition]] = [
            [condition] for condition in core.conditions if not isinstance(condition, ir.AskEvent)
        ]
        for conditions in filter(None, [*others, questions]):
            tests = [lower_condition(condition, every=True) for condition in conditions]
            met = self.writer.joined("and", [self.writer.test(test, scope) for test in tests])
            facts = [fact for test in tests for fact in evidence.facts(test, scope)]
            why = self.writer.call("why_undecided", "met")
            unmet = self._call("unmet", self._explained("facts" if facts else "[]"), literal(_wanted(conditions)), why)
            explain = [bracketed("facts = [", facts, "]")] if facts else []
            lines += [f"met = {met.text}", *_block("if met is not True:", [*explain, unmet])]
        return lines


def _wanted(conditions: Sequence[ir.Condition]) -> str:
    """An expression is quoted as written, since the values that explain it are named that way."""
    if isinstance(conditions[0], ir.Holds):
        return print_condition(conditions[0])
    return describe_conditions(conditions, every_value=True)


def _used(core: forms.Each) -> list[ir.Named]:
    """The names from `with` that its conditions need."""
    wanted = {name.name for condition in core.conditions for name in condition.find(ir.Local)}
    used = []
    for named in reversed(core.named):
        if named.name in wanted:
            used.append(named)
            wanted |= {name.name for name in named.find(ir.Local)}
    return used[::-1]


def _handlers(pattern: ir.Pattern, body: Callable[[list[Alike]], list[str]]) -> list[Handler]:
    return [Handler(list(chain(*groups)), body(groups)) for groups in _shared_out(pattern)]


def role_handlers(module: Module, part: Part, role: forms.Role, sees_acts: bool) -> list[Handler]:
    return _handlers(role.pattern, lambda groups: _CheckMethod(module, groups, part, role).lines(sees_acts))


def memory_handlers(module: Module, statement: ir.Remember) -> list[Handler]:
    return _handlers(statement.pattern, lambda groups: _remembering(_Method(module, groups), statement))


def _remembering(method: _Method, statement: ir.Remember) -> list[str]:
    writer = method.writer
    writer.reads.add("memory")
    matched = method.any_truth("done")
    lines, scope = method.taking_fields()
    truth = TRUE if matched.sure else Code("matched", "truth")
    if statement.loop:
        lines += _storing_in_loop(writer, statement, statement.loop, scope, truth)
    elif len(statement.keys) == 1 and isinstance(key := statement.keys[0], ir.Field):
        # Most events that lack the key can be passed over without working out the value.
        lines += _block(f"if {writer.write(key, scope).text} is not None:", _storing(writer, statement, scope, truth))
    else:
        lines += _storing(writer, statement, scope, truth)
    if not matched.sure:
        lines = [f"matched = {matched.text}", *_block("if matched is not False:", lines)]
    elif matched != TRUE:
        lines = _block(f"if {matched.text}:", lines)
    skip = _block(f"if {writer.call('went_wrong', 'event')}:", ["return"])
    return [*skip, *writer.opening(own_step=True), *lines]


def _storing(writer: Writer, statement: ir.Remember, scope: Scope, truth: Code) -> list[str]:
    keys = bracketed("[", (writer.write(key, scope).text for key in statement.keys), "]")
    arguments = [literal(statement.name), keys, writer.write(statement.value, scope).text]
    return [bracketed("memory.store(", arguments if truth == TRUE else [*arguments, truth.text], ")")]


def _storing_in_loop(writer: Writer, statement: ir.Remember, loop: ir.Loop, scope: Scope, truth: Code) -> list[str]:
    over = writer.write(loop.over, scope).text
    items = over if isinstance(loop.over, ir.MemoryValues) else writer.call("items_of", over)
    item, scope = writer.loop(loop, scope)
    if loop.where:
        truth = writer.joined("and", [truth, writer.read_as("truth", loop.where, scope)])
    is_a_set = isinstance(statement.value, ir.Scalar) and statement.keys == (ir.Local(name=loop.names[0]),)
    if is_a_set and truth == TRUE and len(loop.names) == 1:
        writer.module.methods.add("store_under_each")
        value = writer.write(statement.value, scope).text
        return [bracketed("memory.store_under_each(", [literal(statement.name), items, value], ")")]
    return _block(f"for {item} in {items}:", _storing(writer, statement, scope, truth))
