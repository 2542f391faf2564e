"""The forms that a clause's cue words propose, each with the phrases that would fill it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bjc_compiler.drafting.offline.clauses import SpecClause
from bjc_compiler.drafting.offline.quantities import OPPOSITE, Quantity, take_quantity
from bjc_compiler.spec.normative import EXEMPTION

Kind = Literal["preceded", "followed", "require", "never", "has", "count", "sum"]

_PERMISSION = r"first|prior|earlier|unless|(?:approv|verif|confirm|consent|check|authori|permi|pass)\w*"
_BEFOREHAND = r"first|beforehand|in advance"
_TOTAL = "total|totall?ing|combined|sum|altogether|adds? up|comes? to|amounts? to"
_EVERY = re.compile(r"\b(?:each|every|any) ((?:(?!(?:is|are|must|should|gets?|has|with|in|to|by)\b)\S+ ?)+)", re.I)


@dataclass(frozen=True)
class Reading:
    kind: Kind
    slots: dict[str, str]
    """A phrase for each of the form's patterns, by its name in the IR, and perhaps one for the rule's `when`."""
    is_guess: bool = False
    """The words allow it, and do not say it."""
    limit: Quantity | None = None

    @property
    def is_upper_bound(self) -> bool:
        return self.limit is not None and self.limit.operator in ("<", "<=")


def readings(clause: SpecClause) -> Iterator[Reading]:
    if clause.says(EXEMPTION):
        return
    for reading in (*_limits(clause), *(_prohibitions(clause) if clause.negative else _duties(clause))):
        yield reading
        if reading.kind == "preceded":
            yield from _counted_prerequisite(reading, clause)


def _scopes(reading: Reading, clause: SpecClause) -> Iterator[Reading]:
    """The reading over the whole run, and in each window that the clause could mean."""
    parts = clause.parts
    start = parts.get("after") or parts.get("when")
    end = parts.get("until") or parts.get("before") or parts.get("without")
    if start:
        yield replace(reading, slots=reading.slots | {"after": start})
    if start and end:
        yield replace(reading, slots=reading.slots | {"after": start, "before": end})
    if end and reading.kind != "never":
        yield replace(reading, slots=reading.slots | {"before": end})
    yield reading


def _limits(clause: SpecClause) -> Iterator[Reading]:
    limit, counted = take_quantity(clause.main)
    if not limit:
        return
    if limit.operator == "=":
        is_a_cap = not clause.negative and clause.says("limits?|caps?|only|may")
        limit = limit._replace(operator="<=" if is_a_cap else ">=")
    if clause.negative:
        limit = limit._replace(operator=OPPOSITE[limit.operator])
    count = Reading("count", {"pattern": counted}, limit=limit)
    is_an_amount = limit.measured or clause.says(_TOTAL)
    is_a_prerequisite = "before" in clause.parts and not count.is_upper_bound  # "Get two approvals before merging."
    if not is_an_amount and not is_a_prerequisite:
        yield from _scopes(count, clause)
    if limit.operator == "<=":
        yield from _scopes(replace(count, kind="sum", is_guess=not clause.says(_TOTAL)), clause)


def _counted_prerequisite(reading: Reading, clause: SpecClause) -> Iterator[Reading]:
    """One that must be there several times: "three healthy hosts"."""
    limit, counted = take_quantity(reading.slots["by"])
    if limit and not limit.measured and limit.operator in ("=", ">=", ">"):
        in_order = not clause.says("supported|backed|justified|rests?")
        for slot, is_meant in (("before", in_order), ("when", not in_order)):
            slots = {"pattern": counted, slot: reading.slots["each"]}
            yield Reading("count", slots, reading.is_guess or not is_meant, limit)


def _preceded(each: str, by: str, clause: SpecClause, is_guess: bool = False) -> Iterator[Reading]:
    yield Reading("preceded", {"each": each, "by": by}, is_guess)
    since = clause.parts.get("since") or clause.parts.get("after")
    if since and since not in (each, by):
        yield Reading("preceded", {"each": each, "by": by, "since": since}, is_guess or "until" in clause.parts)


def _followed(each: str, by: str, clause: SpecClause, is_guess: bool = False) -> Iterator[Reading]:
    yield Reading("followed", {"each": each, "by": by}, is_guess)
    if (before := clause.parts.get("before")) and before != each:
        yield Reading("followed", {"each": each, "by": by, "before": before}, is_guess)


def _prohibitions(clause: SpecClause) -> Iterator[Reading]:
    main, parts = clause.main, clause.parts
    yield from _scopes(Reading("never", {"pattern": main}), clause)
    for role in ("before", "until"):
        if needed := parts.get(role):
            yield from _preceded(main, needed, clause)
    if needed := parts.get("without"):
        # "No refund without a note" does not say which comes first, and "without approval" does.
        yield from _preceded(main, needed, clause, is_guess=not clause.says(_PERMISSION))
        yield from _followed(main, needed, clause, is_guess=True)


def _duties(clause: SpecClause) -> Iterator[Reading]:
    main, parts = clause.main, clause.parts
    if "before" in parts:
        yield from _preceded(parts["before"], main, clause)
    if needed := parts.get("needs"):
        comes_later = clause.says("afterwards?|subsequent|later")
        yield from _preceded(main, needed, clause, is_guess=comes_later)
        yield from _followed(main, needed, clause, is_guess=not comes_later)
    if sequel := parts.get("then"):
        is_an_order = clause.says("first|only then")
        yield from _preceded(sequel, main, clause, is_guess=not is_an_order)
        yield from _followed(main, sequel, clause, is_guess=is_an_order)
    for role in ("after", "when"):
        if occasion := parts.get(role):
            yield from _on_occasion(clause, occasion)
    if every := _EVERY.search(main):
        yield from _followed(every[1], main.replace(every[1], " "), clause, is_guess=True)
    if not clause.says(_TOTAL):
        yield Reading("has", {"each": main})
    if not clause.says("only|each|every|any|that|which"):
        yield Reading("require", {"pattern": main}, is_guess=not clause.whole_run)


def _on_occasion(clause: SpecClause, occasion: str) -> Iterator[Reading]:
    """ "It logs a note after a refund" owes a note. "It refunds only after a check" owes no refund."""
    main = clause.main
    only = clause.says("only(?! then)|solely")
    if only or clause.says("may|can"):
        yield from _preceded(main, occasion, clause, is_guess=not only)
        return
    beforehand = clause.says(_BEFOREHAND)
    is_plain = clause.fronted or clause.says("each|every|whenever|always|any")
    yield from _followed(occasion, main, clause, is_guess=beforehand or not is_plain)
    # In "when a user asks for a reset, the agent first checks", the reset is the agent's to do.
    deed = re.sub(r"(?i)^.* (?:asks for|requests) ", "", occasion)
    yield from _preceded(deed, main, clause, is_guess=not beforehand or "before" in clause.parts)
    if not clause.fronted:
        yield from _preceded(main, occasion, clause, is_guess=True)
