"""Writes a class for each check and trigger, one for the memories, and the tables that wire them to events."""

from collections import defaultdict
from collections.abc import Sequence

from bjc_compiler.codegen.automata import Part, automaton_for, code_of
from bjc_compiler.codegen.context import Module
from bjc_compiler.codegen.handlers import Handler, actions_of, memory_handlers, role_handlers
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

    def add_rule(self, name: str, parts: Sequence[Part]) -> None:
        classes = {part.place: self._add_part(name, part, alone=len(parts) == 1) for part in parts}
        triggers = [f"{place}={classes.pop(place)}" for place in ("when", "unless") if place in classes]
        kind = "TriggeredRule" if triggers else "Rule"
        if any(part.asks for part in parts):
            kind = "AskingRule"
        arguments = [f"RULES[{len(self._rules)}]", *classes.values(), *triggers]
        self._rules.append(bracketed(f"{self.module.use(kind)}(", arguments, ")"))

    def _add_part(self, rule: str, part: Part, alone: bool) -> str:
        stem = " ".join(rule.split()[:6])
        name = camel_case(self.module.names.claim(rule if alone else f"{stem} {part.place}"))
        sees_acts = any(matcher.act for matcher in matchers_of(part, self._memories))
        if part.place.startswith("check"):
            lines = [comment(f'"{part.quote}"'), comment(code_of(part.written))]
        else:
            lines = [comment(f"{part.place} {code_of(part.written)}")]
        lines += self._constructor(self._automaton(rule, part))
        methods = Names()
        for role in part.roles:
            for handler in role_handlers(self.module, part, role, sees_acts):
                lines += self._method(name, methods, role.name, handler)
        self._add_class(name, lines)
        if sees_acts:
            self._act_checks.append(name)
        if part.has_deadline:
            self._deadlines.append(name)
        return name

    def _automaton(self, rule: str, part: Part) -> str:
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
            arguments |= {"excuses": "True"} if part.place == "unless" else {}
        return bracketed(f"{automaton}(", ["state", *map("=".join, arguments.items())], ")")

    def add_memories(self, written: Sequence[ir.Remember]) -> None:
        name = camel_case(self.module.names.claim("memories"))
        lines = ['"""Fills the memories. For one event, the methods run in this order."""']
        lines += self._constructor(f"state.memory = {self.module.use('Memory')}(state)")
        methods = Names()
        for source, statement in zip(written, self._memories, strict=True):
            for handler in memory_handlers(self.module, statement):
                quoted = handler._replace(body=[comment(print_definition(source)), *handler.body])
                lines += self._method(name, methods, statement.name, quoted)
        self._add_class(name, lines)

    def _constructor(self, automaton: str) -> list[str]:
        return ["", "def __init__(self, state: RunState) -> None:", *indented([f"self.check = {automaton}"])]

    def _method(self, owner: str, methods: Names, purpose: str, handler: Handler) -> list[str]:
        first = handler.matchers[0]
        name = methods.claim(f"on {first.name if len(handler.matchers) == 1 and first.name != '*' else purpose}")
        if first.act:
            for act in dict.fromkeys(matcher.name for matcher in handler.matchers):
                self._act_routes[act].append(f"({owner}, {owner}.{name})")
        else:
            routes = list(dict.fromkeys(map(actions_of, handler.matchers)))
            actors = {None if matcher.outcome else matcher.actor for matcher in handler.matchers}
            only_actor = actors.pop() if len(actors) == 1 else None
            self._routes.append(f"({literal(only_actor)}, {literal(routes)}, {owner}, {owner}.{name})")
        return ["", f"def {name}(self, event: Event, hit: Hit) -> None:", *indented(handler.body)]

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
