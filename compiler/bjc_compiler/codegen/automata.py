"""Lowers each check to an automaton: a prelude class, its settings, and the patterns wired to its methods."""

from dataclasses import dataclass, field
from typing import Literal

from bjc_compiler.codegen.conditions import read_texts
from bjc_compiler.codegen.python_text import Names, camel_case, literal
from bjc_compiler.describe import (
    describe_conditions,
    describe_measure,
    describe_pattern,
    describe_trigger,
    describe_within,
    variable_words,
)
from bjc_grammar import ir
from bjc_grammar.printer import print_form, print_pattern

Sway = Literal["HELPS", "HARMS", "EITHER", "FIRST"]
_MICROSECONDS = {"seconds": 10**6, "minutes": 60 * 10**6, "hours": 3600 * 10**6}


@dataclass(frozen=True)
class Wire:
    """A pattern, and the automaton's method that takes its hits."""

    role: str
    pattern: ir.Pattern
    sway: Sway
    anchor: bool = False
    things: str = ""
    """An expression for what a hit adds to a count."""
    summed: ir.Field | None = None
    has: tuple[ir.Condition, ...] = ()
    optional: bool = False
    """The call can be left out while the automaton is not `listening`."""


@dataclass
class Machine:
    bases: list[str]
    wires: list[Wire] = field(default_factory=list)
    settings: dict[str, object] = field(default_factory=dict)


@dataclass
class Automaton:
    attribute: str
    label: str
    code: str
    machine: Machine
    asks: bool

    @property
    def name(self) -> str:
        return camel_case(self.attribute)

    @property
    def deferred(self) -> bool:
        return self.asks and bool(self.machine.wires)

    @property
    def has_deadline(self) -> bool:
        return self.machine.bases == ["Followed"] and bool({"steps", "microseconds"} & self.machine.settings.keys())


@dataclass
class LoweredRule:
    name: str
    when: Automaton | None
    unless: Automaton | None
    checks: list[Automaton]

    @property
    def automata(self) -> list[Automaton]:
        return [automaton for automaton in (self.when, self.unless, *self.checks) if automaton]

    @property
    def asks(self) -> bool:
        return any(automaton.asks for automaton in self.automata)


def _may_overlap(first: ir.Pattern, second: ir.Pattern) -> bool:
    return any(
        (a.wildcard and b.wildcard) or a.names(b.name) or b.names(a.name)
        for a in first.matchers
        for b in second.matchers
    )


def _ordering(base: str, form: ir.Preceded | ir.Followed, role: str) -> Machine:
    by = Wire(role, form.by, "HELPS", optional=isinstance(form, ir.Followed))
    machine = Machine([base], [Wire("each", form.each, "HARMS", anchor=True), by])
    machine.settings["wanted"] = describe_pattern(form.by, bindings=False) + describe_within(form.within)
    if form.within and form.within.unit == "steps":
        machine.settings["steps"] = form.within.amount
    elif form.within:
        machine.settings["microseconds"] = round(form.within.amount * _MICROSECONDS[form.within.unit])
    return machine


def _add_lower_bound(machine: Machine, form: ir.Scoped, low: int, things: str) -> None:
    machine.bases.append("AtLeastAfter" if form.after else "AtLeast")
    machine.settings["low"] = low
    one_window = not form.after and not any(form.find(ir.Bind))
    machine.wires.append(Wire("gather", form.pattern, "HELPS", things=things, optional=one_window))
    if form.after:
        machine.wires.append(Wire("open_window", form.after, "EITHER" if form.before else "FIRST", anchor=True))
    if form.before:
        machine.wires.append(Wire("close_window", form.before, "HARMS", anchor=not form.after, optional=one_window))
        if not form.after:
            machine.settings["closes"] = True


def _add_upper_bound(machine: Machine, form: ir.Scoped, high: float, things: str) -> None:
    summed = form.field if isinstance(form, ir.Sum) else None
    overlaps = any(_may_overlap(form.pattern, scope) for scope in (form.after, form.before) if scope)
    machine.bases.append(
        ("SumIn" if summed else "AtMostIn") if form.after or form.before else ("Sum" if summed else "AtMost")
    )
    machine.settings["high"] = repr(high) if summed else high
    # The scope comes first, so that the automaton knows whether a counted event is itself an X or a Y.
    if form.after:
        machine.settings["opens"] = True
        machine.wires.append(Wire("after", form.after, "EITHER" if summed or overlaps else "HARMS"))
    if form.before:
        machine.wires.append(Wire("before", form.before, "EITHER" if summed else "HELPS"))
    if overlaps:
        machine.settings["overlaps"] = True
    sway: Sway = "EITHER" if summed else "HARMS"
    machine.wires.append(Wire("count", form.pattern, sway, anchor=True, things=things, summed=summed))


def _bounded(form: ir.Require | ir.Never | ir.Count | ir.Sum) -> Machine:
    low = form.low if isinstance(form, ir.Count) else 1 if isinstance(form, ir.Require) else None
    high = form.high if isinstance(form, ir.Count | ir.Sum) else 0 if isinstance(form, ir.Never) else None
    things = read_texts(form.distinct) if isinstance(form, ir.Count) and form.distinct else "(hit,)"
    machine = Machine([], settings={"wanted": describe_pattern(form.pattern, bindings=False)})
    if isinstance(form, ir.Count | ir.Sum):
        machine.settings["measure"] = describe_measure(form, bindings=False)
    if low is not None:
        _add_lower_bound(machine, form, low, things)
    if high is not None:
        _add_upper_bound(machine, form, high, things)
    return machine


def _machine(form: ir.Form | ir.Pattern) -> Machine:
    match form:
        case ir.Pattern():
            return Machine(["Trigger"], [Wire("occur", form, "HELPS", optional=True)])
        case ir.Ask():
            return Machine(["RunQuestion"], settings={"question": form.question})
        case ir.Has():
            wire = Wire("each", form.each, "HARMS", has=form.conditions)
            return Machine(["Has"], [wire], {"wanted": describe_conditions(form.conditions)})
        case ir.Preceded():
            machine = _ordering("Preceded", form, "earlier")
            if form.since:
                machine.settings["resets"] = True
                machine.wires.append(Wire("since", form.since, "HARMS"))
            return machine
        case ir.Followed():
            machine = _ordering("Followed", form, "follower")
            if form.before:
                machine.settings["closes"] = True
                machine.wires.append(Wire("before", form.before, "HARMS"))
            return machine
    return _bounded(form)


def _automaton(attribute: str, label: str, form: ir.Form | ir.Pattern, identity: dict[str, object]) -> Automaton:
    machine = _machine(form)
    asks = isinstance(form, ir.Ask) or any(form.find(ir.AskEvent))
    machine.settings = identity | machine.settings
    if variables := tuple(variable_words(form).values()):
        machine.settings["variables"] = variables
        if shared := tuple(wire.role for wire in machine.wires if not any(wire.pattern.find(ir.Bind))):
            machine.settings["shared"] = shared
    code = print_pattern(form) if isinstance(form, ir.Pattern) else print_form(form)
    return Automaton(attribute, label, code, machine, asks)


def _lower_rule(place: int, rule: ir.Rule, stem: str) -> LoweredRule:
    def part(role: str, form: ir.Form | ir.Pattern, **identity: object) -> Automaton:
        label = f"rule {literal(rule.name)}, {role}"
        return _automaton(f"{stem}_{role.replace(' ', '_')}", label, form, {"rule": place, **identity})

    def gate(role: str, trigger: ir.Trigger | None) -> Automaton | None:
        return part(role, trigger.on, quote=describe_trigger(trigger)) if trigger else None

    checks = [part(f"check {n + 1}", check.form, index=n, quote=check.quote) for n, check in enumerate(rule.checks)]
    return LoweredRule(rule.name, gate("when", rule.when), gate("unless", rule.unless), checks)


def lower(judge: ir.Judge) -> list[LoweredRule]:
    """Takes a judge whose `let` names have been inlined."""
    names = Names()
    return [_lower_rule(place, rule, names.claim(rule.name)) for place, rule in enumerate(judge.rules)]
