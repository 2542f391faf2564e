"""The checks that a reading makes of its events, with variables for "the same order" or "once per account"."""

import re
from collections.abc import Iterator, Mapping

from bjc_compiler.drafting.offline.catalog import Action, Attribute
from bjc_compiler.drafting.offline.clauses import SpecClause
from bjc_compiler.drafting.offline.phrases import Binding, Fit, Phrase, measures
from bjc_compiler.drafting.offline.quantities import Quantity
from bjc_compiler.drafting.offline.readings import Reading
from bjc_compiler.drafting.offline.words import Words, tokens
from bjc_grammar import ir

_SAME = re.compile(r"\b(?:same|per|matching|corresponding) ([\w-]+(?: [\w-]+)?)", re.I)
_MOST_FIELDS = 12

Forms = Iterator[tuple[ir.Form, Fit]]
Slots = Mapping[str, Binding]
Patterns = dict[str, ir.Pattern]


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


def with_variables(reading: Reading, clause: SpecClause, bindings: Slots) -> Iterator[tuple[Patterns, Fit]]:
    """The patterns as they are, and with a variable on each field that the words let them share."""
    the_same = " ".join(_SAME.findall(clause.text))
    subject, *others = bindings.values()
    attributes = [each for each in subject.actions[0].attributes[:_MOST_FIELDS] if not each.field.many]
    # "It can be changed only once" may well mean once for each order.
    once_each = clause.says("once") and not clause.whole_run and any(each.is_id for each in attributes)
    plain = {slot: binding.pattern for slot, binding in bindings.items()}
    yield plain, Fit(guesses=bool(the_same) or (reading.is_upper_bound and once_each))
    if not others and not reading.is_upper_bound:
        return
    for attribute in attributes:
        if (fit := _tying(attribute, clause, the_same)) and (tied := _all_tied(bindings, attribute)):
            yield plain | tied, fit


def _all_tied(bindings: Slots, attribute: Attribute) -> Patterns:
    """Empty unless the first two patterns both have the field. A later one, such as `since`, need not."""
    tied = {slot: pattern for slot, binding in bindings.items() if (pattern := _tied(binding, attribute))}
    return tied if all(slot in tied for slot in list(bindings)[:2]) else {}


def _tying(attribute: Attribute, clause: SpecClause, the_same: str) -> Fit | None:
    """Labels alone put no variable on a field that no word names."""
    if said := attribute.named_in(Words(the_same)):
        return Fit(said)
    said = attribute.named_in(Words(clause.text)) - {"id"}
    if said and clause.says("that|those|it|its|them|their"):
        return Fit(said, penalty=-1)
    if said or (the_same and attribute.is_id):
        return Fit(said, guesses=1, penalty=1)
    return None


def _tied(binding: Binding, attribute: Attribute) -> ir.Pattern | None:
    variable = "_".join(token for token in tokens(attribute.field.path[-1] or "") if token != "id") or "id"
    matchers = []
    for action, matcher in zip(binding.actions, binding.matchers, strict=True):
        alike = [each.field for each in action.attributes if each.words == attribute.words and each.values]
        field = min(alike, key=lambda each: len(each.path), default=None)
        if field is None or any(each.field == field for each in matcher.find(ir.FieldCondition)):
            return None
        bind = ir.Bind(field=field, variable=variable)
        matchers.append(matcher.model_copy(update={"conditions": (bind, *matcher.conditions)}))
    return ir.Pattern(matchers=tuple(matchers))
