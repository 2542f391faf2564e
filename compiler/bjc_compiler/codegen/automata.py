"""Chooses the automaton of the prelude for each check and trigger, and its settings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import assert_never

from bjc_compiler.core import forms
from bjc_compiler.core.lower import asks_about_events, lower, lower_trigger, roles
from bjc_compiler.describe import describe_measure, describe_pattern, describe_trigger, describe_within
from bjc_grammar import ir
from bjc_grammar.printer import print_form, print_pattern

Settings = dict[str, object]


@dataclass(frozen=True)
class RulePart:
    """A check or a trigger, which becomes one class of the module."""

    place: str
    """In its rule: "when", "unless" or "check 1"."""
    quote: str
    written: ir.Form | ir.Pattern
    """With the judge's own `let` names, for messages."""
    form: ir.Form | ir.Pattern
    core: forms.Core
    reworded: str | None = None

    @property
    def is_trigger(self) -> bool:
        return self.place in ("when", "unless")

    @cached_property
    def code(self) -> str:
        return code_of(self.form)

    @cached_property
    def deferred(self) -> bool:
        """Whether it has a question about single events, so that its automaton must wait for answers."""
        return self.reworded is None and asks_about_events(self.core)

    @cached_property
    def asks(self) -> bool:
        return self.deferred or (self.reworded is None and isinstance(self.core, forms.Ask))

    @cached_property
    def has_deadline(self) -> bool:
        waits = isinstance(self.core, forms.Paired) and self.core.side == "later" and self.core.within is not None
        return waits and self.reworded is None

    @cached_property
    def roles(self) -> list[forms.Role]:
        if self.reworded is None:
            return roles(self.core)
        # A guard cannot say whether a call that could break it does.
        breaking = [role for role in roles(self.core) if role.name in ("each", "count", "close_window")]
        return [replace(role, name="touch", anchor=False) for role in breaking]


def code_of(form: ir.Form | ir.Pattern) -> str:
    return print_pattern(form) if isinstance(form, ir.Pattern) else print_form(form)


def parts_of_rule(written: ir.Rule, rule: ir.Rule) -> list[RulePart]:
    """Its triggers, and then its checks. `rule` is the same as `written`, with its `let` names written out."""
    parts = []
    for place, as_written, trigger in (("when", written.when, rule.when), ("unless", written.unless, rule.unless)):
        if as_written and trigger:
            core = lower_trigger(trigger, excuses=place == "unless")
            parts.append(RulePart(place, describe_trigger(as_written), as_written.on, trigger.on, core))
    for number, (source, check) in enumerate(zip(written.checks, rule.checks, strict=True), 1):
        parts.append(
            RulePart(f"check {number}", check.quote, source.form, check.form, lower(check.form), check.reworded)
        )
    return parts


def automaton_for(part: RulePart) -> tuple[str, Settings]:
    if part.reworded is not None:
        was = f'the spec said "{part.reworded}" when this check was written'
        return "Unconfirmed", {"wanted": f"{was}. See that it still fits, then delete its `reworded` line"}
    match core := part.core:
        case forms.Each():
            return "Has", {}
        case forms.Paired():
            assert isinstance(part.written, ir.Preceded | ir.Followed)
            return _paired(core, part.written)
        case forms.Window():
            assert isinstance(part.written, ir.Scoped)
            return _window(core, part.written)
        case forms.Occurs():
            return "Trigger", {}
        case forms.Ask():
            return "RunQuestion", {"question": core.question}
        case _:
            assert_never(core)


def _paired(core: forms.Paired, written: ir.Preceded | ir.Followed) -> tuple[str, Settings]:
    settings: Settings = {"wanted": describe_pattern(written.by, bindings=False) + describe_within(written.within)}
    if core.within:
        settings |= {unit: amount for unit, amount in vars(core.within).items() if amount is not None}
    if core.side == "earlier":
        return "PrecededSince" if core.limit else "Preceded", settings
    if core.limit:
        settings["closes"] = True
    return "FollowedWithin" if core.within else "Followed", settings


def _window(core: forms.Window, written: ir.Scoped) -> tuple[str, Settings]:
    wanted = describe_pattern(written.pattern, bindings=False)
    settings = _words_for_upper_bound(core, written, wanted) if core.high is not None else {}
    if isinstance(written, ir.Never) and not (core.opens or core.closes or any(core.counted.find(ir.Bind))):
        return "Never", settings
    if isinstance(written, ir.Count | ir.Sum):
        settings["measure"] = describe_measure(written, bindings=False)
    if core.low is not None:
        settings |= {"wanted": wanted, "low": core.low, "closes": core.closes is not None}
    if core.high is None:
        return "AtLeastAfter" if core.opens else "AtLeast", settings
    limits = {"high": core.high, "sums": core.summed is not None, "opens": core.opens is not None}
    settings |= {name: value for name, value in limits.items() if value}
    return _upper_bound(core), settings


def _upper_bound(core: forms.Window) -> str:
    if core.low is not None:
        if core.opens:
            return "BetweenAfter"
        return "BetweenBefore" if core.closes else "Between"
    if core.per_step:
        return "AtMostPerStep"
    return "AtMostIn" if core.opens or core.closes else "AtMost"


def _words_for_upper_bound(core: forms.Window, written: ir.Scoped, wanted: str) -> Settings:
    settings: Settings = {}
    if written.before:
        closer = describe_pattern(written.before, bindings=False)
        settings["until"] = f" without {closer} {'in between' if written.after else 'before it'}"
    # A quoted command says enough, and so does "wipe e1 is not allowed" for `never wipe`.
    names = [matcher.name for matcher in core.counted.matchers if not matcher.wildcard]
    is_obvious = [wanted] == names or all(matcher.act for matcher in core.counted.matchers)
    if isinstance(written, ir.Never) and not is_obvious:
        settings["wanted"] = f": there must be no {wanted}"
    return settings
