"""The conditions on an action's fields that a phrase could mean."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bjc_compiler.drafting.offline.catalog import Action, Attribute
from bjc_compiler.drafting.offline.phrases import Fit, Phrase
from bjc_compiler.drafting.offline.words import FAILURE, SUCCESS, Words, stem_set, stems
from bjc_grammar import ir

_AMOUNTS = stem_set("amount price cost total value")
_YES_AND_NO = (("true", "false"), ("yes", "no"))
_MOST_OUTCOMES = 5
_ERROR = ir.Field(path=("error",), own=True)


class Option(NamedTuple):
    """A condition that a phrase could mean."""

    condition: ir.Compare | ir.OneOf | ir.Exists
    fit: Fit


def _equals(attribute: Attribute, *values: str) -> ir.Compare | ir.OneOf:
    typed: list[ir.Value] = [{"true": True, "false": False}.get(value, value) for value in values]
    if len(typed) > 1:
        return ir.OneOf(field=attribute.field, values=tuple(typed))
    return ir.Compare(field=attribute.field, operator="=", value=typed[0])


def _naming(value: str, attribute: Attribute, phrase: Phrase) -> frozenset[str]:
    """The phrase's words for a value, if it has all of them."""
    terms = stems(value)
    if not terms:  # A common word counts only beside its field's name, as in "the first cabin".
        beside = re.search(rf"\b{re.escape(value)} (\w+)", phrase.text, re.I) if value.isalpha() else None
        return stem_set(beside[1]).intersection(attribute.words) if beside else frozenset()
    met = [phrase.same_as(term) for term in terms]
    if all(met):
        return frozenset().union(*met)
    for outcomes in (SUCCESS, FAILURE):  # "Succeeds" names the value "passed".
        if outcomes.issuperset(terms):
            return outcomes.intersection(phrase.stems)
    return frozenset()


def stated_conditions(action: Action, phrase: Phrase) -> Iterator[Option]:
    """Conditions whose values the phrase names."""
    for attribute in action.attributes:
        yield from _flags(attribute, phrase)
        known = [value for value in attribute.values if not attribute.is_prose or value in phrase.literals]
        named = {value: words for value in known if (words := _naming(value, attribute, phrase))}
        field = Fit(attribute.named_in(phrase), penalty=1)
        for value, words in named.items():
            yield Option(_equals(attribute, value), field + Fit(words))
        if len(named) > 1 and re.search(r",| n?or ", phrase.text):
            yield Option(_equals(attribute, *named), field + Fit(frozenset().union(*named.values())))
    if action.fails:
        for kind, failed in ((FAILURE, True), (SUCCESS, False)):
            if said := kind & phrase.content:
                yield Option(ir.Compare(field=_ERROR, operator="=", value=failed), Fit(said, penalty=2))


def _flags(attribute: Attribute, phrase: Phrase) -> Iterator[Option]:
    """ "A forced push" is `force = true`, and "a failed test run" is `passed = false`."""
    for yes, no in _YES_AND_NO:
        if attribute.values and set(attribute.values) <= {yes, no}:
            is_outcome = SUCCESS.issuperset(attribute.words)
            if is_outcome and FAILURE & phrase.content:
                yield Option(_equals(attribute, no), Fit(FAILURE & phrase.content, penalty=1))
            elif said := attribute.named_in(phrase) or (is_outcome and SUCCESS & phrase.content):
                yield Option(_equals(attribute, yes), Fit(said, penalty=1))


def measures(action: Action, phrase: Phrase, *, measured: bool) -> Iterator[tuple[ir.Field, Fit]]:
    """The numeric fields that a limit could be about. `measured` means that the limit has a unit."""
    numeric = [each for each in action.attributes if each.is_numeric and not each.is_id]
    for attribute in numeric:
        said = attribute.named_in(phrase)
        is_the_amount = len(numeric) == 1 or _AMOUNTS.intersection(attribute.words)
        likely = said or (measured and is_the_amount)
        yield attribute.field, Fit(said, guesses=not likely, penalty=not said)


def limit_conditions(action: Action, phrase: Phrase) -> Iterator[Option]:
    if quantity := phrase.quantity:
        for place, fit in measures(action, phrase, measured=quantity.measured):
            yield Option(ir.Compare(field=place, operator=quantity.operator, value=quantity.value), fit)


def presence_conditions(action: Action, phrase: Phrase) -> Iterator[Option]:
    """ "Every refund has a reason"."""
    if action.is_result or not re.search(r"\b(?:has|have|with|(?:includ|carr|need|requir)\w+)\b", phrase.text):
        return
    for attribute in action.attributes:
        said = attribute.named_in(phrase)
        if len(said) >= len(attribute.words) > 0 and not said <= {*action.words, "id"}:
            yield Option(ir.Exists(field=attribute.field), Fit(said, penalty=2))


def implied_outcomes(action: Action, section: Words) -> Iterator[Option]:
    """What a prerequisite leaves unsaid: a verification that counts is one that passed."""
    for attribute in action.attributes:
        if attribute.is_id or attribute.is_numeric or not 2 <= len(attribute.values) <= _MOST_OUTCOMES:
            continue
        for value in attribute.values:
            terms = attribute.words if value in ("true", "yes") else stems(value)
            is_good = bool(terms) and SUCCESS.issuperset(terms)
            is_discussed = bool(terms) and all(map(section.same_as, terms))
            if is_good and is_discussed:  # It is then likelier than the bare call, whatever that returned.
                yield Option(_equals(attribute, value), Fit(penalty=-2))
            else:
                yield Option(_equals(attribute, value), Fit(guesses=1, penalty=not (is_good or is_discussed)))
