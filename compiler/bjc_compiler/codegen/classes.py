"""Writes a class for each check and trigger, one for the memories, and the tables that wire them to events."""

from collections import defaultdict
from collections.abc import Sequence

from bjc_compiler.codegen.automata import RulePart, automaton_for, code_of
from bjc_compiler.codegen.context import Module
from bjc_compiler.codegen.handlers import CheckMethod
from bjc_compiler.codegen.matchers import Method, methods_for
from bjc_compiler.codegen.memories import MemoryMethod
from bjc_compiler.codegen.python_text import Names, bracketed, camel_case, comment, indented, literal
from bjc_compiler.codegen.summary import matchers_of
from bjc_compiler.core import forms
from bjc_grammar import ir
from bjc_grammar.printer import print_definition


class Classes:
    def __init__(self, module: Module, memories: Sequence[ir.Remember]) -> None:
        self.module = module
        self.sources: list[str] = []
        self._memories = memories
        self._parts: list[str] = []
        self._rules: list[str] = []
        self._routes: list[str] = []
        self._act_routes: dict[str, list[str]] = defaultdict(list)
        self._act_checks: list[str] = []
        self._deadlines: list[str] = []

    @property
    def uses_acts(self) -> bool:
        return bool(self._act_routes or self._act_checks)

    def add_rule(self, name: str, parts: Sequence[RulePart]) -> None:
        classes = {part.place: self._add_part(name, part, alone=len(parts) == 1) for part in parts}
        checks = [classes[part.place] for part in parts if not part.is_trigger]
        triggers = [f"{part.place}={classes[part.place]}" for part in parts if part.is_trigger]
        kind = "TriggeredRule" if triggers else "Rule"
        if any(part.asks for part in parts):
            kind = "AskingRule"
        arguments = [f"RULES[{len(self._rules)}]", *checks, *triggers]
        self._rules.append(bracketed(f"{self.module.use(kind)}(", arguments, ")"))

    def _add_part(self, rule: str, part: RulePart, alone: bool) -> str:
        stem = " ".join(rule.split()[:6])
        name = camel_case(self.module.names.claim(rule if alone else f"{stem} {part.place}"))
        sees_acts = any(matcher.act for matcher in matchers_of(part, self._memories))
        if part.is_trigger:
            lines = [comment(f"{part.place} {code_of(part.written)}")]
        else:
            lines = [comment(f'"{part.quote}"'), comment(code_of(part.written))]
        lines += self._constructor(self._automaton(rule, part))
        method_names = Names()
        for role in part.roles:
            for groups in methods_for(role.pattern):
                method = CheckMethod(self.module, groups, part, role, sees_acts)
                lines += ["", self._signature(name, method, method_names, role.name), *indented(method.body())]
        self._add_class(name, lines)
        if sees_acts:
            self._act_checks.append(name)
        if part.has_deadline:
            self._deadlines.append(name)
        return name

    def _automaton(self, rule: str, part: RulePart) -> str:
        automaton, settings = automaton_for(part)
        self.module.use(automaton)
        if isinstance(part.core, forms.Paired) and part.core.within and part.core.within.microseconds is not None:
            self.module.use("keep_time")
        arguments = {name: literal(value) for name, value in settings.items()}
        if part.deferred:
            influence = {role.name: role.influence for role in part.roles} | {"unmet": "harms"}
            arguments = {"automaton": automaton, "settings": literal(settings), "influence": literal(influence)}
            automaton = self.module.use("Deferred")
        if part.asks:
            arguments |= {"rule": literal(rule), "quote": literal(part.quote)}
            if part.place == "unless":
                arguments["excuses"] = "True"
        return bracketed(f"{automaton}(", ["state", *map("=".join, arguments.items())], ")")

    def add_memories(self, written: Sequence[ir.Remember]) -> None:
        name = camel_case(self.module.names.claim("memories"))
        lines = ['"""Fills the memories. For one event, the methods run in this order."""']
        lines += self._constructor(f"state.memory = {self.module.use('Memory')}(state)")
        method_names = Names()
        for source, statement in zip(written, self._memories, strict=True):
            for groups in methods_for(statement.pattern):
                method = MemoryMethod(self.module, groups, statement)
                lines += ["", self._signature(name, method, method_names, statement.name)]
                lines += indented([comment(print_definition(source)), *method.body()])
        self._add_class(name, lines)

    def _constructor(self, automaton: str) -> list[str]:
        return ["", "def __init__(self, state: RunState) -> None:", *indented([f"self.check = {automaton}"])]

    def _signature(self, owner: str, method: Method, names: Names, purpose: str) -> str:
        """Names the method for its one action, or else for its purpose, and routes its events to it."""
        first = method.matchers[0]
        name = names.claim(f"on {first.name if len(method.matchers) == 1 and first.name != '*' else purpose}")
        if method.of_acts:
            self._act_routes[first.name].append(f"({owner}, {owner}.{name})")
        else:
            self._routes.append(f"({literal(method.actor)}, {literal(method.actions)}, {owner}, {owner}.{name})")
        return f"def {name}(self, event: Event, hit: Hit) -> None:"

    def _add_class(self, name: str, lines: list[str]) -> None:
        self._parts.append(name)
        self.sources.append("\n".join([f"class {name}:", *indented(lines)]))

    def wiring(self) -> list[str]:
        """The tables that `prelude/supplied.py` describes."""
        lines = [
            bracketed("PARTS: list[Any] = [", self._parts, "]"),
            bracketed("JUDGE: list[Rule] = [", self._rules, "]"),
            bracketed("ROUTES: list[tuple[str | None, list[str], Any, Any]] = [", self._routes, "]"),
        ]
        if self.uses_acts:
            self.module.use("Act")
            routes = (f"{literal(act)}: {bracketed('[', found, ']')}" for act, found in self._act_routes.items())
            lines.append(bracketed("ACT_ROUTES: dict[str, list[tuple[Any, Any]]] = {", routes, "}"))
            lines.append(bracketed("ACT_CHECKS: list[Any] = [", self._act_checks, "]"))
        if self._deadlines:
            lines.append(bracketed(f"{self.module.use('DEADLINES')}: list[Any] = [", self._deadlines, "]"))
        return lines
