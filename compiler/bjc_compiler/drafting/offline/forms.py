"""The checks that a reading makes of its patterns."""

import re
from collections.abc import Iterator

from bjc_compiler.drafting.offline.catalog import Action
from bjc_compiler.drafting.offline.clauses import SpecClause
from bjc_compiler.drafting.offline.conditions import measures
from bjc_compiler.drafting.offline.phrases import Binding, Fit, Phrase
from bjc_compiler.drafting.offline.quantities import Quantity
from bjc_compiler.drafting.offline.readings import Reading
from bjc_compiler.drafting.offline.variables import Patterns
from bjc_compiler.drafting.offline.words import Words
from bjc_grammar import ir

Forms = Iterator[tuple[ir.Form, Fit]]


def forms(reading: Reading, clause: SpecClause, patterns: Patterns, subject: Binding, actions: list[Action]) -> Forms:
    """`subject` is what the first slot is bound to."""
    scope = {**patterns, "per": "turn" if clause.per_turn else None}
    match reading.kind, reading.limit:
        case "preceded", _:
            yield from _preceded(ir.Preceded.model_validate({**patterns, "within": clause.within}), clause, actions)
        case "followed", _:
            yield ir.Followed.model_validate({**patterns, "within": clause.within}), Fit()
        case "require", _:
            yield ir.Require.model_validate(scope), Fit()
        case "never", _:
            yield ir.Never.model_validate(scope), Fit()
        case "has", _:
            yield from _has(subject)
        case "sum", Quantity() as limit if len(subject.actions) == 1:
            for field, fit in measures(subject.actions[0], Phrase(reading.slots["pattern"]), measured=True):
                yield ir.Sum.model_validate({**scope, "field": field, "high": limit.value}), fit
        case "count", Quantity() as limit:
            number = max(0, int(limit.value) + {"<": -1, ">": 1}.get(limit.operator, 0))
            bound = {"high" if reading.is_upper_bound else "low": number}
            for distinct, fit in _counted(subject, limit, clause):
                yield ir.Count.model_validate({**scope, **bound, "distinct": distinct}), fit


def _preceded(form: ir.Preceded, clause: SpecClause, actions: list[Action]) -> Forms:
    is_about_now = clause.says("only") and re.search(r"\b(?:is|are) (?!\w+ed\b)", clause.parts.get("when", ""))
    if is_about_now and not form.since and (changes := _changes_of_state(form.by, actions)):
        yield form.model_copy(update={"since": changes}), Fit()
        return
    if form.since or form.within or any(form.find(ir.Bind)) or form.each.matchers[0].act:
        yield form, Fit()
    else:
        yield ir.Require(pattern=form.by, before=form.each), Fit()
        # The same violations, but it holds, and is not idle, where neither event occurs.
        yield ir.Never(pattern=form.each, before=form.by), Fit(penalty=1)
    if not form.since:
        # A new prerequisite for each event is a guess, unless the words ask for one.
        fit = Fit(penalty=-1) if clause.says("its own|fresh|separate") else Fit(guesses=1, penalty=2)
        yield form.model_copy(update={"since": form.each}), fit


def _changes_of_state(state: ir.Pattern, actions: list[Action]) -> ir.Pattern | None:
    """Every result that shows another state. "Only if its status is open" is about the latest, not any earlier one."""
    ties = list(state.find(ir.Bind))
    tests = [each for each in state.find(ir.FieldCondition) if isinstance(each, ir.Compare | ir.OneOf)]
    if len(tests) != 1:
        return None
    fields = [each.field for each in (*ties, *tests)]
    other_state = (ir.Exists(field=tests[0].field), tests[0].model_copy(update={"negated": True}))
    results = [action for action in actions if action.is_result and all(map(action.attribute, fields))]
    return ir.Pattern(matchers=tuple(action.matcher(*ties, *other_state) for action in results)) if results else None


def _has(subject: Binding) -> Forms:
    """The one condition is what the sentence asserts. What a result holds is the tool's doing, not the agent's."""
    matcher, *others = subject.matchers
    if not others and len(matcher.conditions) == 1 and not subject.actions[0].is_result:
        each = ir.Pattern(matchers=(matcher.model_copy(update={"conditions": ()}),))
        yield ir.Has(each=each, conditions=matcher.conditions), Fit()


def _counted(subject: Binding, limit: Quantity, clause: SpecClause) -> Iterator[tuple[ir.Field | None, Fit]]:
    """What is counted: events, or the different values of a field."""
    if not clause.says("distinct|different|unique"):
        # "Refunds are limited to 50" may as well be about an amount.
        counts_nothing = not re.match(r"(?!per\b|in\b|for\b|each\b)\w", limit.noun) and not clause.says("once|twice")
        yield None, Fit(guesses=counts_nothing and any(each.is_numeric for each in subject.actions[0].attributes))
        return
    noun = Words(re.split(r" (?:in|for|per|of|from|on|to|by|with) ", f" {limit.noun} ")[0])
    fixed = {each.field for each in subject.pattern.find(ir.FieldCondition)}
    for attribute in subject.actions[0].attributes:
        if attribute.field not in fixed and all(action.attribute(attribute.field) for action in subject.actions):
            said = attribute.named_in(noun)
            yield attribute.field, Fit(said, guesses=not said)
