"""Ties a check's events to one value, as in "the same order" or "once per account"."""

import re
from collections.abc import Iterator, Mapping

from bjc_compiler.drafting.offline.binding import Binding
from bjc_compiler.drafting.offline.catalog import Action, Attribute
from bjc_compiler.drafting.offline.clauses import Clause
from bjc_compiler.drafting.offline.conditions import named_by
from bjc_compiler.drafting.offline.evidence import Evidence
from bjc_compiler.drafting.offline.readings import Reading
from bjc_compiler.drafting.offline.words import CLOSE, Words, stems, tokens
from bjc_grammar import ir

_NOUN = r" ((?:[\w-]+)(?: (?!(?:is|was|has|and|or|in|at|to|for|with|before|after|more)\b)[\w-]+)?)"
_INSISTS = re.compile(
    r"\b(?:same|per|matching|corresponding|any (?:one|single|given)|(?:for|on|to|of) (?:a single|a given|one))" + _NOUN,
    re.I,
)
_HINTS = re.compile(rf"\b(?:that|those|each|every|its|their|a|an|any){_NOUN}", re.I)
_MOST_FIELDS = 12
_REFERS_BACK = r"that|those|it|its|them|their"


def sharing(
    reading: Reading, clause: Clause, bindings: Mapping[str, Binding]
) -> Iterator[tuple[dict[str, ir.Pattern], Evidence]]:
    """The patterns as they are, and with a variable on each field that the words let them share."""
    insisted, hinted = (Words(" ".join(cue.findall(clause.text))) for cue in (_INSISTS, _HINTS))
    firm = bool(_INSISTS.search(clause.text))
    upper = reading.limit is not None and reading.limit.operator in ("<", "<=")
    subject, *others = bindings.values()
    # "It can be changed only once" may well mean once for each order.
    once = (
        upper
        and clause.says("once")
        and not clause.whole_run
        and any(each.is_id for each in subject.actions[0].attributes)
    )
    yield {slot: binding.pattern for slot, binding in bindings.items()}, Evidence(cost=0.8 * firm, guessed=firm or once)
    if reading.kind == "has" or (len(bindings) == 1 and not upper):
        return
    for attribute in subject.actions[0].attributes[:_MOST_FIELDS]:
        if (
            attribute.field.many
            or not attribute.values
            or (attribute.is_numeric and not attribute.is_id and not named_by(attribute, insisted))
        ):
            continue
        tied = {slot: pattern for slot, binding in bindings.items() if (pattern := _tied(binding, attribute))}
        if not set(list(bindings)[:2]) <= set(tied):
            continue
        patterns = {slot: tied.get(slot, binding.pattern) for slot, binding in bindings.items()}
        if said := named_by(attribute, insisted):
            yield patterns, Evidence(said)
        elif (
            (said := named_by(attribute, hinted))
            and set(said) != {"id"}
            and (
                clause.says(_REFERS_BACK)
                if others
                else clause.says("each|any") or not set(said) <= set(subject.actions[0].words)
            )
        ):
            yield patterns, Evidence(said, -0.35, guessed=not others)
        elif firm and len(subject.actions[0].attributes) == 1 and set(insisted.stems) <= set(subject.actions[0].words):
            yield patterns, Evidence()
        elif firm and attribute.is_id:
            yield patterns, Evidence(dict.fromkeys(insisted.stems, CLOSE / 2), 0.2, guessed=True)
        elif set(named_by(attribute, Words(clause.text))) - {"id"}:
            yield patterns, Evidence(cost=0.9 - 0.35 * bool(said or attribute.is_id), guessed=True)


def _counterpart(action: Action, attribute: Attribute) -> Attribute | None:
    """The action's field of the same name, or else one that holds mostly the same values."""
    alike = [each for each in action.attributes if each.words == attribute.words and each.values]
    values = set(attribute.values)
    alike += [
        each
        for each in action.attributes
        if 2 * len(values & set(each.values)) > max(2, min(len(values), len(each.values)))
    ]
    return min(alike, key=lambda each: (each.words != attribute.words, len(each.field.path)), default=None)


def _tied(binding: Binding, attribute: Attribute) -> ir.Pattern | None:
    key = attribute.field.path[-1] or ""
    variable = "_".join(token for token in tokens(key) if stems(token) != ("id",)) or "id"
    matchers = []
    for action, matcher in zip(binding.actions, binding.matchers, strict=True):
        own = _counterpart(action, attribute)
        if own is None or any(each.field == own.field for each in matcher.find(ir.FieldCondition)):
            return None
        bind = ir.Bind(field=own.field, variable=variable)
        matchers.append(matcher.model_copy(update={"conditions": (bind, *matcher.conditions)}))
    return ir.Pattern(matchers=tuple(matchers))
