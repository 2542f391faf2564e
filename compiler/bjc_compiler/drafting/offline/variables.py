"""Ties a check's events to one value, as in "the same order" or "once per account"."""

import re
from collections.abc import Iterator, Mapping

from bjc_compiler.drafting.offline.catalog import Attribute
from bjc_compiler.drafting.offline.clauses import SpecClause
from bjc_compiler.drafting.offline.phrases import Binding, Fit
from bjc_compiler.drafting.offline.readings import Reading
from bjc_compiler.drafting.offline.words import Words, tokens
from bjc_grammar import ir

_SAME = re.compile(r"\b(?:same|per|matching|corresponding) ([\w-]+(?: [\w-]+)?)", re.I)
_MOST_FIELDS = 12

Slots = Mapping[str, Binding]
Patterns = dict[str, ir.Pattern]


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
