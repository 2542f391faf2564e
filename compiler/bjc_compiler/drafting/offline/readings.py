"""The forms that a clause's cues propose, each with the phrases that would fill it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bjc_compiler.drafting.offline.clauses import RUN_IN_WHICH, Clause
from bjc_compiler.drafting.offline.doers import is_a_persons_act, what_is_requested
from bjc_compiler.drafting.offline.quantities import OPPOSITE, Quantity, take_quantity
from bjc_compiler.spec.normative import EXEMPTION

Kind = Literal["preceded", "followed", "require", "never", "has", "count", "sum"]

UNLIKELY = 0.5
"""A reading that costs this much needs labels to back it."""

_SCENE = 1.5
_GATES = r"first|prior|earlier|unless|not|having|(?:approv|verif|confirm|consent|check|authori|permi|pass|sign)\w*"
_BEFOREHAND = r"first|beforehand|in advance|(?:must|should) (?:already )?have (?:been|\w+ed)"
_HALTS = r"halts?|suspends?|pauses?|withholds?|holds? off|declines?|stops?|blocks?|alone|away|untouched"
_TOTAL = "total|totall?ing|combined|cumulative|cumulatively|sum|aggregate|altogether|overall|add up|together"
_EVERY = re.compile(
    r"\b(?:each|every|all|any) ((?:(?!(?:is|are|must|should|gets?|has|with|in|to|by|using)\b)\S+ ?)+)", re.I
)


@dataclass(frozen=True)
class Reading:
    kind: Kind
    slots: dict[str, str]
    """A phrase for each of the form's patterns, by its name in the IR, and perhaps one for the rule's `when`."""
    cost: float = 0
    limit: Quantity | None = None

    @property
    def is_ordered(self) -> bool:
        return len(self.slots.keys() - {"when"}) > 1


def readings(clause: Clause) -> Iterator[Reading]:
    if clause.says(EXEMPTION):
        return
    if not clause.negative and clause.says(_HALTS):
        yield from (replace(each, cost=each.cost + UNLIKELY) for each in _prohibitions(clause))
    for reading in (*_limits(clause), *(_prohibitions(clause) if clause.negative else _duties(clause))):
        yield reading
        if reading.kind == "preceded":
            yield from _counted(reading, clause)


def blind_readings(clause: Clause) -> Iterator[Reading]:
    """For wording with no known cue: the clause's events in each simple form, for the labels to choose among."""
    if any(map(is_a_persons_act, clause.parts.values())):
        return
    words = " ".join([clause.main, *clause.parts.values()])
    for kind in ("preceded", "followed"):
        yield Reading(kind, {"each": words, "by": words}, UNLIKELY)
    yield Reading("never", {"pattern": words, "after": words}, UNLIKELY)
    yield Reading("never", {"pattern": words}, UNLIKELY)


def is_activity(phrase: str) -> bool:
    """ "When rolling out a release" sets the scene, and is no event."""
    return bool(re.match(r"\w+ing\b", phrase))


def _scopes(reading: Reading, clause: Clause) -> Iterator[Reading]:
    """The reading over the whole run, and in each window that the clause could mean."""
    parts = clause.parts
    start, end = (
        parts.get("after") or parts.get("when"),
        parts.get("until") or parts.get("before") or parts.get("without"),
    )
    if set(parts) == {"when"} and clause.says(RUN_IN_WHICH):  # It picks runs, and says nothing of order.
        yield replace(reading, slots=reading.slots | {"when": parts["when"]})
        return
    cost = _SCENE * is_activity(parts.get("when", "")) * ("after" not in parts)
    if start:
        yield replace(reading, slots=reading.slots | {"after": start}, cost=reading.cost + cost)
    if start and end:
        yield replace(reading, slots=reading.slots | {"after": start, "before": end}, cost=reading.cost + cost)
    if end and reading.kind != "never":
        yield replace(reading, slots=reading.slots | {"before": end})
    yield reading


def _limits(clause: Clause) -> Iterator[Reading]:
    limit, counted = take_quantity(clause.main)
    if not limit:
        return
    if limit.operator == "=":
        limit = limit._replace(operator=">=" if clause.negative or not clause.says("limits?|caps?|only|may") else "<=")
    if clause.negative:
        limit = limit._replace(operator=OPPOSITE[limit.operator])
    if not limit.measured and ("before" not in clause.parts or limit.operator in ("<", "<=")):
        yield from _scopes(Reading("count", {"pattern": counted}, 0, limit), clause)
    if limit.operator == "<=":
        cost = -UNLIKELY if clause.says(_TOTAL) else 0 if clause.whole_run and limit.measured else 1
        yield from _scopes(Reading("sum", {"pattern": counted}, cost, limit), clause)


def _counted(reading: Reading, clause: Clause) -> Iterator[Reading]:
    """A prerequisite that must be there several times: "three healthy hosts"."""
    limit, counted = take_quantity(reading.slots["by"])
    if limit and not limit.measured and limit.operator in ("=", ">=", ">"):
        anytime = clause.whole_run or clause.says("supported|backed|justified|rests?")
        ordered = not anytime or clause.says("before(?:hand)?|prior|first|earlier|after|until|preceded")
        for slot, cost in (("before", 0.1 * (not ordered)), ("when", 0.1 * ordered)):
            yield Reading("count", {"pattern": counted, slot: reading.slots["each"]}, reading.cost + cost, limit)


def _preceded(each: str, by: str, clause: Clause, cost: float = 0) -> Iterator[Reading]:
    yield Reading("preceded", {"each": each, "by": by}, cost)
    since = clause.parts.get("since") or clause.parts.get("after")
    if since and since not in (each, by):
        yield Reading("preceded", {"each": each, "by": by, "since": since}, cost + UNLIKELY * ("until" in clause.parts))


def _followed(each: str, by: str, clause: Clause, cost: float = 0) -> Iterator[Reading]:
    yield Reading("followed", {"each": each, "by": by}, cost)
    if (before := clause.parts.get("before")) and before != each:
        yield Reading("followed", {"each": each, "by": by, "before": before}, cost)


def _prohibitions(clause: Clause) -> Iterator[Reading]:
    main, parts = clause.main, clause.parts
    yield from _scopes(Reading("never", {"pattern": main}), clause)
    if "when" in parts:
        yield Reading("never", {"pattern": f"{main} {parts['when']}"}, 0.4)
        yield Reading("never", {"pattern": main, "when": parts["when"]}, UNLIKELY)
    for role in ("before", "until", "without"):
        if needed := parts.get(role):
            yield from _preceded(main, needed, clause)
    if needed := parts.get("without"):
        # "No refund without a note" does not say which comes first, and "without approval" does.
        cost = -UNLIKELY if clause.says("leaves?|left|goes|afterwards?") else UNLIKELY * clause.says(_GATES)
        yield from _followed(main, needed, clause, cost)
        yield Reading("has", {"each": f"{main} {needed}"}, 0.1)
        yield Reading("require", {"pattern": needed}, UNLIKELY)
    if skipped := re.search(r"\b(?:skips?|omits?|forgets?|bypass(?:es)?) (.*)", main):
        yield from _duties(replace(clause, main=skipped[1], negative=False))


def _duties(clause: Clause) -> Iterator[Reading]:
    main, parts = clause.main, clause.parts
    only = clause.says("only(?! then)|solely|exclusively")
    if "before" in parts:
        yield from _preceded(parts["before"], main, clause)
    if needed := parts.get("needs"):
        yield from _preceded(main, needed, clause)
        yield from _followed(
            main, needed, clause, -UNLIKELY if clause.says("afterwards?|subsequent|later") else UNLIKELY
        )
        if clause.says("requires?|needs?|with"):
            yield Reading("has", {"each": f"{main} {needed}"}, 0.4)
    if sequel := parts.get("then"):
        ordering = clause.says("first|only then")
        yield from _preceded(sequel, main, clause, UNLIKELY * (not ordering))
        yield from _followed(main, sequel, clause, UNLIKELY * ordering)
    if clause.says(RUN_IN_WHICH) and set(parts) == {"when"}:
        if not take_quantity(main)[0]:
            yield from _scopes(Reading("require", {"pattern": main}), clause)
        return
    for role in ("after", "when"):
        if occasion := parts.get(role):
            yield from _on_occasion(clause, occasion, only=only, scene=role == "when" and is_activity(occasion))
    if every := _EVERY.search(main) or re.match(
        r"(.*? (?:that )?(?:the agent|it) \w+s) (?:must|should|is|are)\b", main
    ):
        rest = main.replace(every[1], " ")
        yield from _followed(every[1], rest, clause, 0.2 + UNLIKELY * ("before" in parts))
        yield from _preceded(every[1], rest, clause, 0.2 + UNLIKELY)
    universal = only or every or take_quantity(main)[0] or clause.says("always")
    yield Reading("has", {"each": main}, 0 if universal else 0.2)
    if not only and (not every or clause.says("(?:every|each) (?:session|conversation|run)")):
        yield Reading("require", {"pattern": main}, 0.2 if clause.whole_run else UNLIKELY)


def _on_occasion(clause: Clause, occasion: str, *, only: bool, scene: bool) -> Iterator[Reading]:
    """ "It logs a note after a refund" owes a note. "It refunds only after a check" owes no refund."""
    main = clause.main
    yield Reading("has", {"each": f"{occasion} {main}" if clause.fronted else f"{main} {occasion}"}, 0.1)
    if only or clause.says("may|can"):
        yield from _preceded(main, occasion, clause, UNLIKELY * (not only))
        return
    beforehand = clause.says(_BEFOREHAND) and "before" not in clause.parts
    plain = clause.fronted or clause.says("each|every|whenever|always|any")
    scene = scene or ("before" in clause.parts and "after" not in clause.parts and clause.says("first|leads? to"))
    cost = _SCENE if scene else UNLIKELY * (beforehand or not plain)
    yield from _followed(occasion, main, clause, cost)
    deed = what_is_requested(occasion) if beforehand else occasion
    yield from _preceded(deed, main, clause, cost + UNLIKELY if not beforehand or "before" in clause.parts else 0)
    one_will_do = clause.at_least_once and not clause.says("each|every|whenever|any")
    yield Reading("require", {"pattern": main, "after": occasion}, cost + (-0.1 if one_will_do else 0.4))
    unordered = clause.says("at some point|(?:either|any) order|anywhere")
    yield Reading("require", {"pattern": main, "when": occasion}, -UNLIKELY if unordered else cost + UNLIKELY)
    if not clause.fronted:
        yield from _preceded(main, occasion, clause, UNLIKELY)
