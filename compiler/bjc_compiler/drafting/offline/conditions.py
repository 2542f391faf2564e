"""The conditions on an action's fields that a phrase could mean."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from bjc_compiler.drafting.offline.catalog import COMMAND_FIELDS, CONTENT, PATH_FIELDS, Action, Attribute
from bjc_compiler.drafting.offline.clauses import GAP
from bjc_compiler.drafting.offline.doers import PEOPLE
from bjc_compiler.drafting.offline.evidence import Evidence, Phrase, together
from bjc_compiler.drafting.offline.words import (
    CLOSE,
    FAILURE,
    SAME,
    SUCCESS,
    Words,
    escaped,
    heavy,
    stem,
    stem_set,
    stems,
    tokens,
)
from bjc_grammar import ir

_CONDITION = 0.2
_OUTCOMES = stem_set("status result outcome verdict decision state")
_AMOUNTS = stem_set("amount price cost total value usd fee percent pct")
_NEGATORS = stem_set("outside except besides anything not non")
_SAYING = stem_set("say state announce declare tell mention report ask indicate")
_LAUNCHING = stem_set("launch spawn dispatch")
_BOOLEANS = {"true": "false", "yes": "no"}
_ERROR = ir.Field(path=("error",), own=True)


class Option(NamedTuple):
    condition: ir.Condition
    evidence: Evidence
    field: ir.Field


def named_by(attribute: Attribute, words: Words) -> dict[str, float]:
    return {word: met for term in attribute.words for word, met in words.meeting(term).items() if met >= CLOSE}


def _equals(attribute: Attribute, values: list[str], *, negated: bool = False) -> ir.Condition:
    typed: list[ir.Value] = [{"true": True, "false": False}.get(value, value) for value in values]
    if len(typed) > 1:
        return ir.OneOf(field=attribute.field, values=tuple(typed), negated=negated)
    return ir.Compare(field=attribute.field, operator="!=" if negated else "=", value=typed[0])


def _meeting_value(value: str, words: Words) -> dict[str, float]:
    """The phrase's words for a value, if it has all of them."""
    terms = stems(value)
    if not 0 < len(terms) <= 4 or not (words.meeting(terms[0]) or terms[0] in SUCCESS or terms[0] in FAILURE):
        return {}
    met = [{word: strength for word, strength in words.meeting(term).items() if strength > CLOSE} for term in terms]
    if all(met):
        return {word: strength for each in met for word, strength in each.items()}
    kinds = [kind for kind in (SUCCESS, FAILURE) if set(terms) <= kind]
    return {word: CLOSE for kind in kinds for word in words.stems if word in kind and word != stem("complete")}


def _naming_value(value: str, attribute: Attribute, phrase: Phrase) -> dict[str, float]:
    """A value that is a common word counts only beside its field's name, as in "the first cabin"."""
    if stems(value) or not value.isalpha():
        return _meeting_value(value, phrase.words)
    beside = [after for word, after in pairwise(tokens(phrase.text)) if word == value.lower()]
    return {stem(word): SAME for word in beside if stem(word) in attribute.words}


def stated(action: Action, phrase: Phrase) -> Iterator[Option]:
    """Conditions whose values the phrase names."""
    excepted = Words(phrase.exception[1] if phrase.exception else "")
    for attribute in action.attributes:
        yield from _flags(attribute, phrase, excepted)
        known = [value for value in attribute.values if not attribute.is_prose or value in phrase.literals]
        met = {value: found for value in known if (found := _naming_value(value, attribute, phrase))}
        if any(max(found.values()) > CLOSE for found in met.values()):
            met = {value: found for value, found in met.items() if max(found.values()) > CLOSE}
        groups = [[value] for value in met] + [list(met)] * (
            len(met) > 1 and bool(re.search(r",| (n?or|and) ", phrase.text))
        )
        for values in groups:
            evidence = together(
                [Evidence(named_by(attribute, phrase.words), _CONDITION), *(Evidence(met[value]) for value in values)]
            )
            negated = all(_meeting_value(value, excepted) for value in values)
            if negated:
                evidence = together([evidence, Evidence(dict.fromkeys(_NEGATORS & phrase.heavy, SAME))])
            yield Option(_equals(attribute, values, negated=negated), evidence, attribute.field)
            if unseen := _listed_beside(values, attribute, phrase):
                quoted = set(unseen) <= set(phrase.literals)
                words = dict.fromkeys(stems(" ".join(unseen)), CLOSE)
                guess = Evidence(
                    words, 0.4 * (not quoted), not quoted, (f"unconfirmed: no sample has {', '.join(unseen)}",)
                )
                yield Option(
                    _equals(attribute, values + unseen, negated=negated), together([evidence, guess]), attribute.field
                )
    if action.fails:
        for kind, negated in ((FAILURE, False), (SUCCESS, True)):
            if said := kind.intersection(phrase.heavy):
                failed = ir.Compare(field=_ERROR, operator="=", value=True, negated=negated)
                yield Option(failed, Evidence(dict.fromkeys(said, CLOSE), _CONDITION), _ERROR)


def _listed_beside(values: list[str], attribute: Attribute, phrase: Phrase) -> list[str]:
    """In "USD or EUR", the second is a value too, though no sample has it."""
    for found in re.finditer(r"(?:\S+ ?, )*\S+ ?,? n?or (?!an? |the )\S+", phrase.text):
        items = [item.strip("`'\"“”").replace(GAP, " ") for item in re.split(r" ?, (?:n?or )?| n?or ", found[0])]
        if set(values) <= set(items):
            return [item for item in items if not any(_meeting_value(value, Words(item)) for value in attribute.values)]
    return []


def _flags(attribute: Attribute, phrase: Phrase, excepted: Words) -> Iterator[Option]:
    """ "A forced push" is `force = true`, and "an unencrypted copy" is `encrypted = false`."""
    for yes, no in _BOOLEANS.items():
        if attribute.values and set(attribute.values) <= {yes, no}:
            said = named_by(attribute, phrase.words)
            if not said and set(attribute.words) <= SUCCESS:
                said = dict.fromkeys(SUCCESS & phrase.heavy, CLOSE)
            denied = {word: SAME for word in phrase.heavy if word.startswith("un") and word[2:] in attribute.words}
            if set(attribute.words) <= SUCCESS:
                denied |= dict.fromkeys(FAILURE & phrase.heavy, CLOSE)
            if said and (named_by(attribute, excepted) or no in phrase.words.stems):
                denied |= said | dict.fromkeys({"not", "non", no} & phrase.heavy, SAME)
            if denied or said:
                evidence = Evidence(denied or said | dict.fromkeys({yes} & phrase.heavy, SAME), _CONDITION)
                yield Option(_equals(attribute, [no if denied else yes]), evidence, attribute.field)


def measures(action: Action, phrase: Phrase, *, measured: bool) -> Iterator[tuple[ir.Field, Evidence]]:
    """The numeric fields that a limit could be about."""
    numeric = [attribute for attribute in action.attributes if attribute.is_numeric]
    for attribute in numeric:
        said = named_by(attribute, phrase.words)
        likely = said or (measured and (len(numeric) == 1 or _AMOUNTS.intersection(attribute.words)))
        yield attribute.field, Evidence(said, _CONDITION if likely else 1, guessed=not likely)


def compared(action: Action, phrase: Phrase) -> Iterator[Option]:
    if quantity := phrase.quantity:
        for place, evidence in measures(action, phrase, measured=quantity.measured):
            yield Option(ir.Compare(field=place, operator=quantity.operator, value=quantity.value), evidence, place)


def present(action: Action, phrase: Phrase) -> Iterator[Option]:
    """ "Every refund has a reason"."""
    for attribute in action.attributes * (not action.is_result):
        said = named_by(attribute, phrase.words)
        if len(said) >= len(attribute.words) > 0 and not set(said) <= {*action.words, "id"}:
            yield Option(ir.Exists(field=attribute.field), Evidence(said, 2 * _CONDITION), attribute.field)


def implied(action: Action, section: Words, *, needed: bool) -> Iterator[Option]:
    """Conditions that the phrase leaves unsaid: a verification that counts is one that passed."""
    for attribute in action.attributes:
        if not 2 <= len(attribute.values) <= 5 or attribute.is_id or attribute.is_numeric or attribute.is_prose:
            continue
        discussed = [value for value in attribute.values if SAME in _meeting_value(value, section).values()]
        for value in attribute.values:
            good = bool(stems(value)) and set(stems(value)) <= SUCCESS
            good = good or (value in _BOOLEANS and set(attribute.words) <= SUCCESS)
            if good and needed and action.is_result:
                cost = -0.2 if discussed else 0.5
            elif value in discussed or (value in _BOOLEANS and named_by(attribute, section)):
                cost = 0.7
            elif action.is_result and (_OUTCOMES.intersection(attribute.words) or len(attribute.values) == 2):
                cost = 1.2
            else:
                continue
            yield Option(_equals(attribute, [value]), Evidence({}, cost, guessed=cost > 0), attribute.field)


def launched(action: Action, phrase: Phrase) -> Evidence:
    """In "launches a subagent with `Task`", the field `subagent_type` shows that this is all that the tool does."""
    things = {each.words[0] for each in action.attributes if each.words[1:] in (("type",), ("kind",))} & phrase.heavy
    return Evidence(dict.fromkeys(things | (_LAUNCHING & phrase.heavy), CLOSE) if things else {})


def _saying(place: ir.Field, text: str) -> ir.Matches:
    """Only escaped text goes in, so the expression cannot backtrack."""
    words = " ".join(map(escaped, text.split()))
    return ir.Matches(field=place, regex=r"\b" * text[0].isalnum() + words, ignore_case=True)


def worded(action: Action, phrase: Phrase) -> Iterator[Option]:
    """Words of the phrase that stand in some of the action's free text: a message that says "change freeze"."""
    topic = phrase.heavy - set(action.words) - PEOPLE - _SAYING
    quoted = [text.strip() for text in phrase.literals if text.strip() not in ("", action.name)]
    for wording in quoted or [each for each in phrase.wordings if 2 * len(heavy(each)) >= len(topic) > 0]:
        for place, texts in action.texts.items():
            # What the agent writes in passing, as in a to-do list, is not what it does.
            in_passing = action.by_agent and not action.is_speech and place.path[0] not in COMMAND_FIELDS + PATH_FIELDS
            if in_passing and not (quoted or phrase.heavy.intersection(action.words)):
                continue
            if any(wording.lower() in text for text in texts):
                cost = 0.4 if action.by_user or (quoted and place != CONTENT) else 0.8
                note = f'it goes by the words "{wording}", so other wordings slip past'
                evidence = Evidence(dict.fromkeys(stems(wording), SAME if quoted else 0.6), cost, True, (note,))
                yield Option(_saying(place, wording), evidence, place)
