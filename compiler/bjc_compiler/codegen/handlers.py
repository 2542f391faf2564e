"""Writes the methods of a check's class. Each takes the events of one pattern, and passes its hits to the automaton."""

from collections.abc import Sequence
from dataclasses import replace

from bjc_compiler.codegen.automata import RulePart
from bjc_compiler.codegen.context import TRUE, Code, Module
from bjc_compiler.codegen.evidence import FactWriter
from bjc_compiler.codegen.matchers import Alike, Method
from bjc_compiler.codegen.python_text import block, bracketed, literal
from bjc_compiler.core import forms
from bjc_compiler.core.lower import lower_condition
from bjc_compiler.describe import variable_words
from bjc_compiler.describe_expressions import describe_conditions
from bjc_grammar import ir
from bjc_grammar.printer import print_condition, print_expression


class CheckMethod(Method):
    """`sees_acts` is whether any pattern of the check names an act."""

    def __init__(self, module: Module, groups: list[Alike], part: RulePart, role: forms.Role, sees_acts: bool) -> None:
        super().__init__(module, list(map(_without_questions, groups)) if role.name == "touch" else groups)
        self.part, self.role, self.sees_acts = part, role, sees_acts
        self.words = variable_words(part.form)
        self.hit = "own" if self.of_acts else "hit"
        self.has_variables = any(self.matchers[0].find(ir.Bind))
        self.void_argument = [] if role.voids else ["void=False"]

    def body(self) -> list[str]:
        if self.role.name == "touch":
            lines = [f"matched = {self.any_truth('tried').text}"]
            lines += block("if matched is not False:", [self._tell("touch", "hit")])
        elif self.of_acts:
            lines = self._for_acts(self._on_match("key"))
        elif self.has_variables:
            lines = self._for_each_key(self._on_match("key"))
        else:
            lines = self._if_matched(self._on_match('""'))
        if self.part.deferred:
            answers = "says" if "says" in self.writer.reads else "_"
            lines = block(f"for {answers} in {self.writer.method('self.check.suppose', 'hit')}:", lines)
        lines = [*self.writer.opening(), *lines]
        if self.sees_acts and not self.of_acts:
            lines.insert(0, f"hit = {self.writer.call('among_acts', 'hit', 'self.check.state.last')}")
        return lines

    def _tell(self, method: str, *arguments: str) -> str:
        """A call to the automaton. A check with questions notes it, to replay once it knows the answers."""
        if self.part.deferred:
            self.module.methods.add(method)
            return self.writer.method("self.check.note", literal(method), *arguments)
        return self.writer.method(f"self.check.{method}", *arguments)

    def _decided(self, code: str) -> str:
        return self.writer.method("self.check.decided", self.hit, code, *self.void_argument)

    def _if_matched(self, on_match: list[str]) -> list[str]:
        explain = self._explain_matchers()
        matched = self.any_truth(self.role.acts)
        if matched == TRUE:
            return explain + on_match
        if matched.sure:
            return block(f"if {matched.text}:", explain + on_match)
        doubt = self.writer.method("self.check.doubt", "hit", "matched.why", *self.void_argument)
        return [
            f"matched = {matched.text}",
            *block("if matched is not False:", explain),
            *block("if matched is True:", on_match),
            *block("elif matched is not False:", [doubt]),
        ]

    def _for_each_key(self, on_match: list[str]) -> list[str]:
        explain = self._explain_matchers()
        bind, *other_binds = self.matchers[0].find(ir.Bind)
        if len(self.groups) == 1 and not (other_binds or bind.field.many or explain):
            return block(f"for key in {self._only_key(bind)}:", on_match)
        keys = [self._keys(group) for group in self.groups]
        return [
            f"matched = {keys[0] if len(keys) == 1 else self.writer.call('union', *keys)}",
            *block("if matched != []:", explain),
            *block(f"for key in {self._decided('matched')}:", on_match),
        ]

    def _only_key(self, bind: ir.Bind) -> str:
        """Shorter and quicker code for the usual pattern with a variable: one matcher that binds one plain field."""
        matched = self.truth(self.groups[0], self.role.acts)
        value = self.writer.write(bind.field, self.scope_of(self.matchers[0]))
        arguments = ["hit", matched.text, literal(self.words[bind.variable]), value.text]
        if self.role.anchor:
            arguments.append(f"required={literal(print_expression(bind.field))}")
        return self.writer.method("self.check.key_of", *arguments, *self.void_argument)

    def _keys(self, group: Alike) -> str:
        keys = self.truth(group, self.role.acts).text
        for word, texts in self._variables(group[0]).items():
            keys = self.writer.call("bind", keys, word, texts)
        return keys

    def _variables(self, matcher: ir.Matcher) -> dict[str, str]:
        """Code for the texts that each variable can take, under the word for it."""
        choices: dict[str, str] = {}
        for bind in sorted(matcher.find(ir.Bind), key=lambda bind: bind.variable):
            required = [literal(print_expression(bind.field))] if self.role.anchor else []
            texts = self.writer.call("texts_of", self.writer.values(bind.field, self.scope_of(matcher)), *required)
            word = literal(self.words[bind.variable])
            choices[word] = self.writer.call("common", choices[word], texts) if word in choices else texts
        return choices

    def _for_acts(self, on_match: list[str]) -> list[str]:
        on_match = self._explain_matchers() + on_match
        in_doubt = literal(self.role.acts in ("tried", "done"))
        if not self.has_variables:
            hits = self.writer.call("act_hits", "hit", in_doubt, "(matched, {})")
            return [
                f"matched = {self.any_truth(self.role.acts).text}",
                *block("if matched is not False:", block(f"for own, key in {hits}:", on_match)),
            ]
        matchers = []
        for group in self.groups:
            variables = bracketed("{", map(": ".join, self._variables(group[0]).items()), "}")
            matchers.append(bracketed("(", [self.truth(group, self.role.acts).text, variables], ")"))
        return block(f"for own, key in {self.writer.call('act_hits', 'hit', in_doubt, *matchers)}:", on_match)

    def _explain_matchers(self) -> list[str]:
        """Adds to the hit the values in the matchers' expressions. A simple condition needs no explaining."""
        if not any(any(matcher.find(ir.Holds)) for matcher in self.matchers):
            return []
        fact_writer, facts = FactWriter(self.writer, {}), []
        for matcher, *_ in self.groups:
            for holds in matcher.find(ir.Holds):
                facts += fact_writer.facts(holds.expression, self.scope_of(matcher), wanted=None)
        return [f"{self.hit} = {self._explained(bracketed('[', facts, ']'))}"]

    def _explained(self, facts: str) -> str:
        memory = ["memory"] if "memory" in self.writer.reads else []
        return self.writer.call("explained", self.hit, facts, *memory)

    def _on_match(self, key: str) -> list[str]:
        """What is done with an event that matches."""
        core, role = self.part.core, self.role.name
        if isinstance(core, forms.Each):
            return [self._tell(role, self.hit, key), *self._test_conditions(core)]
        if isinstance(core, forms.Window) and role in ("count", "gather"):
            measured = core.summed or core.distinct
            if measured:
                return self._measure(measured, key, summed=core.summed is not None)
        return [self._tell(role, self.hit, key)]

    def _measure(self, field: ir.Field, key: str, summed: bool) -> list[str]:
        """Passes on the amounts that the event adds to a `sum`, or its texts under `distinct`."""
        lines, scope = self.taking_fields()
        values = self.writer.values(field, scope)
        required = []
        if self.role.name == "count":  # Under an upper bound, an event that lacks the field is undecided.
            required = [literal(print_expression(field))]
            if field.many and not summed:  # So is one that lacks the list, but not one whose list is empty.
                values = self.writer.call("or_missing", self.writer.write(field, scope).text)
        things = self.writer.call("amounts" if summed else "texts_of", values, *required)
        lines.append(f"things = {self._decided(things)}")
        return lines + block("if things:", [self._tell(self.role.name, self.hit, key, "things")])

    def _test_conditions(self, core: forms.Each) -> list[str]:
        writer = self.writer
        lines, scope = self.taking_fields()
        for named in _needed_names(core):
            code, name = writer.write(named.value, scope), writer.local(named.name)
            lines.append(f"{name} = {code.text}")
            scope = replace(scope, names=scope.names | {named.name: Code(name, code.kind, code.sure)})
        fact_writer = FactWriter(writer, {named.name: named.value for named in core.named})
        for conditions in _tested_together(core.conditions):
            tests = [lower_condition(condition, every=True) for condition in conditions]
            lines.append(f"met = {writer.joined('and', [writer.test(test, scope) for test in tests]).text}")
            facts = []
            for test in tests:
                facts += fact_writer.facts(test, scope)
            explain = [bracketed("facts = [", facts, "]")] if facts else []
            hit = self._explained("facts" if facts else "[]")
            unmet = self._tell("unmet", hit, literal(_wanted(conditions)), writer.call("why_undecided", "met"))
            lines += block("if met is not True:", [*explain, unmet])
        return lines


def _without_questions(group: Alike) -> Alike:
    """An unconfirmed check asks nothing, so any answer is taken to be the one that matches."""
    first, *rest = group
    plain = []
    for condition in first.conditions:
        if not isinstance(condition, ir.AskEvent) and not any(condition.find(ir.Question)):
            plain.append(condition)
    return [first.model_copy(update={"conditions": tuple(plain)}), *rest]


def _tested_together(conditions: Sequence[ir.Condition]) -> list[list[ir.Condition]]:
    """Each by itself, and then the questions as one test, so that each is reached only if those before it are met."""
    tests: list[list[ir.Condition]] = []
    questions: list[ir.Condition] = []
    for condition in conditions:
        if isinstance(condition, ir.AskEvent):
            questions.append(condition)
        else:
            tests.append([condition])
    return [*tests, questions] if questions else tests


def _wanted(conditions: Sequence[ir.Condition]) -> str:
    """An expression is quoted as written, since the values that explain it are named that way."""
    if isinstance(conditions[0], ir.Holds):
        return print_condition(conditions[0])
    return describe_conditions(conditions, every_value=True)


def _needed_names(core: forms.Each) -> list[ir.Named]:
    """The names from `with` that its conditions read, themselves or through a later name."""
    read = {local.name for condition in core.conditions for local in condition.find(ir.Local)}
    needed = []
    for named in reversed(core.named):
        if named.name in read:
            needed.append(named)
            read |= {local.name for local in named.find(ir.Local)}
    return needed[::-1]
