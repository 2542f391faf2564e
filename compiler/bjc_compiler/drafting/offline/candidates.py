"""Builds the checks that a clause could mean, and scores each by how well its words bear it out."""

import heapq
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from bjc_compiler.drafting.offline.binding import Binder, Binding
from bjc_compiler.drafting.offline.catalog import CONTENT, Attribute
from bjc_compiler.drafting.offline.clauses import Clause
from bjc_compiler.drafting.offline.conditions import measures, named_by
from bjc_compiler.drafting.offline.evidence import Evidence, Phrase, Use, together
from bjc_compiler.drafting.offline.quantities import OPPOSITE, Quantity, take_quantity
from bjc_compiler.drafting.offline.readings import UNLIKELY, Reading, is_activity
from bjc_compiler.drafting.offline.variables import sharing
from bjc_compiler.drafting.offline.words import CLOSE, Words, heavy, stem, stems, tokens
from bjc_compiler.drafting.offline.workspace import unchained
from bjc_grammar import ir

_LEAST_COVERAGE = 0.25
_FOR_A_READING = 30
_FOR_A_CLAUSE = 200
_CARRIES = r"has|have|with|without|(?:includ|carr|need|requir|provid|specif|giv|stat|nam|set)\w{0,3}"
_RENEWED = r"its own|fresh|separate|anew|each time|every time|(?:previous|last|prior) one"

Patterns = Mapping[str, ir.Pattern]


@dataclass(frozen=True)
class Candidate:
    form: ir.Form
    when: ir.Pattern | None
    score: float
    doubtful: bool
    """It leaves words unexplained or rests on a guess, so it needs labels to back it."""
    literal: bool
    """It explains every word and phrase, whatever else it assumes."""
    ignored: frozenset[str]
    """The words that it makes nothing of."""
    coverage: float
    """The share of the clause's words that it explains."""
    notes: tuple[str, ...]
    kind: str
    events: tuple[frozenset[tuple[object, ...]], ...]
    """For each slot, its tools and the values that it asks of them."""

    def rivals(self, other: "Candidate") -> bool:
        """Whether the two mean different things, and one is not just a narrower or wider form of the other."""
        pairs = list(zip(self.events, other.events, strict=False))
        return self.kind != other.kind or not (all(a <= b for a, b in pairs) or all(a >= b for a, b in pairs))


def candidates(clause: Clause, readings: Iterable[Reading], binder: Binder) -> list[Candidate]:
    found: dict[object, Candidate] = {}
    possible = [reading for reading in readings if not _falls_short(reading, clause, binder)]
    built = [each for reading in possible for each in _of_reading(reading, clause, binder)]
    built = [each for each in built if each.coverage >= _LEAST_COVERAGE and not _overlooks_a_tool(each, clause, binder)]
    for candidate in sorted(built, key=lambda each: -each.score):
        found.setdefault((candidate.form, candidate.when), candidate)
        if len(found) == _FOR_A_CLAUSE:
            break
    return list(found.values())


def _of_reading(reading: Reading, clause: Clause, binder: Binder) -> Iterator[Candidate]:
    options = [binder.bind(text, _use(reading, slot)) for slot, text in reading.slots.items()]
    sound = (chosen for chosen in product(*options) if len(chosen) < 2 or _differ(chosen[0], chosen[1]))
    for chosen in heapq.nlargest(_FOR_A_READING, sound, key=lambda chosen: sum(each.evidence.score for each in chosen)):
        bindings = dict(zip(reading.slots, chosen, strict=True))
        when = bindings["when"].pattern if "when" in bindings else None
        in_form = {slot: binding for slot, binding in bindings.items() if slot != "when"}
        for patterns, shared in sharing(reading, clause, in_form):
            for form, own in _forms(reading, clause, patterns, chosen[0]):
                yield _scored(form, when, reading, clause, chosen, together([shared, own]))


def _use(reading: Reading, slot: str) -> Use:
    if slot == "by":
        return "prerequisite" if reading.kind == "preceded" else "owed"
    at_least = reading.limit is not None and reading.limit.operator not in ("<", "<=")
    if slot == "pattern" and (at_least or reading.kind == "require"):
        return "owed"
    if slot == "pattern" and reading.kind == "never":
        return "forbidden"
    return "asserted" if reading.kind == "has" else "event"


def _differ(one: Binding, other: Binding) -> bool:
    """Two slots may share a tool only where conditions tell its uses apart."""
    pairs = product(zip(one.actions, one.matchers, strict=True), zip(other.actions, other.matchers, strict=True))
    return all(
        first.tool != second.tool or a.conditions != b.conditions or a.actor != b.actor
        for (first, a), (second, b) in pairs
    )


def _scored(
    form: ir.Form, when: ir.Pattern | None, reading: Reading, clause: Clause, chosen: Sequence[Binding], extra: Evidence
) -> Candidate:
    evidence = together([extra, *(binding.evidence for binding in chosen)])
    # A word counts once for the check, and a little more for each slot that it helps to fill.
    gain = evidence.score + 0.2 * sum(binding.evidence.score for binding in chosen)
    scene = heavy(clause.parts["when"]) if is_activity(clause.parts.get("when", "")) else frozenset()
    words = (clause.heavy_words() - scene).union(*(binding.words for binding in chosen))
    met = {word for word, strength in evidence.explained.items() if strength >= CLOSE}
    dropped = [role for role in _unused(reading, clause) if role != "when" or not (scene or "before" in clause.parts)]
    dropped += [text for text in clause.literals if not set(stems(text)) <= met]
    ignored = frozenset(words - set(evidence.explained))
    return Candidate(
        form,
        when,
        gain - reading.cost - 0.4 * len(set(dropped) - {"when"}),
        doubtful=bool(words - met or dropped) or evidence.guessed or reading.cost >= UNLIKELY,
        literal=not (words - met or dropped),
        ignored=ignored,
        coverage=1 - len(ignored) / len(words) if words else 1,
        notes=evidence.notes or _untested(ignored, clause),
        kind=reading.kind,
        events=(*map(_events, chosen), frozenset((bind.field,) for bind in form.find(ir.Bind))),
    )


def _untested(ignored: frozenset[str], clause: Clause) -> tuple[str, ...]:
    """One stray word is usual. More may be a demand that the labels happen not to show."""
    words = dict.fromkeys(
        token for token in tokens(" ".join([clause.main, *clause.parts.values()])) if stem(token) in ignored
    )
    return (f"it fits the labels, but makes nothing of the words: {', '.join(words)}",) * (len(words) > 2)


def _unused(reading: Reading, clause: Clause) -> list[str]:
    """The clause's phrases that fill no slot. Each limits the rule in a way that the check would miss."""
    used = " ".join(reading.slots.values())
    return [role for role, text in clause.parts.items() if text not in used and take_quantity(text)[1] not in used]


def _falls_short(reading: Reading, clause: Clause, binder: Binder) -> bool:
    """Whether it leaves out an order, a time limit, a number, or a phrase that plainly names an event."""
    if clause.within and reading.kind not in ("preceded", "followed"):
        return True
    used = heavy(" ".join(reading.slots.values()))
    for role, text in clause.parts.items():
        if role in _unused(reading, clause):
            repeated = reading.is_ordered and heavy(text.partition(",")[0]) <= used
            if role in clause.order and not repeated:
                return True
            limit, named = take_quantity(text)[0], any(not each.evidence.guessed for each in binder.bind(text)[:1])
            if (limit and limit.operator != "=") or (named and role != "when" and heavy(text) - used):
                return True
    return False


def _overlooks_a_tool(candidate: Candidate, clause: Clause, binder: Binder) -> bool:
    """Whether the clause names a tool in full that the check makes nothing of."""
    words = clause.heavy_words() - (heavy(clause.parts.get("when", "")) - heavy(clause.main))
    return any(named <= words and named & candidate.ignored for named in binder.tools.values())


def _events(binding: Binding) -> frozenset[tuple[object, ...]]:
    """A call and its result are one event here, and so are two wordings of one message."""
    tools = frozenset((action.tool, action.actor) for action in binding.actions)
    tests = [each for matcher in binding.matchers for each in matcher.conditions if not isinstance(each, ir.Matches)]
    return frozenset({(tools,), *((test,) for test in tests)})


def _forms(
    reading: Reading, clause: Clause, patterns: Patterns, subject: Binding
) -> Iterator[tuple[ir.Form, Evidence]]:
    plain = Evidence()
    match reading.kind, reading.limit:
        case "preceded", _:
            each, by = patterns["each"], patterns["by"]
            yield from _preceded({**patterns, "each": unchained(each, by, each)}, clause)
        case "followed", _:
            each, by = patterns["each"], patterns["by"]
            patterns = {**patterns, "each": unchained(each, each, by)}
            yield ir.Followed.model_validate({**patterns, "within": clause.within}), plain
            if "before" not in patterns:
                own = Evidence(cost=-0.1 if clause.says("its own|separate") else 0.7, guessed=True)
                yield ir.Followed.model_validate({**patterns, "within": clause.within, "before": patterns["each"]}), own
        case "require", _:
            yield ir.Require.model_validate(patterns), plain
        case "never", _:
            yield ir.Never.model_validate(patterns), plain
        case "has", _:
            # What a result holds is the tool's doing, and "only if its status is open" is seldom about an argument.
            doubts = (subject.actions[0].is_result, "when" in clause.parts)
            unsure = Evidence(cost=0.3 * all(doubts), guessed=any(doubts))
            yield from ((form, together([own, unsure])) for form, own in _has(patterns["each"], clause))
        case "sum", Quantity() as limit if len(subject.actions) == 1:
            for place, evidence in measures(
                subject.actions[0], Phrase(reading.slots["pattern"]), measured=limit.measured
            ):
                yield ir.Sum.model_validate({**patterns, "field": place, "high": limit.value}), evidence
        case "count", Quantity() as limit:
            step = {"<": -1, ">": 1}.get(limit.operator, 0)
            bound = {"high" if limit.operator in ("<", "<=") else "low": max(0, int(limit.value) + step)}
            for distinct, evidence in _distinct(subject, limit, clause):
                yield ir.Count.model_validate({**patterns, **bound, "distinct": distinct}), evidence


def _preceded(patterns: Patterns, clause: Clause) -> Iterator[tuple[ir.Form, Evidence]]:
    each, by = patterns["each"], patterns["by"]
    form = ir.Preceded.model_validate({**patterns, "within": clause.within})
    if form.since or form.within or any(form.find(ir.Bind)):
        yield form, Evidence()
    else:
        yield ir.Require(pattern=by, before=each), Evidence()
    if not form.since:
        renewed = clause.says(_RENEWED)
        yield form.model_copy(update={"since": each}), Evidence(cost=-0.05 if renewed else 0.7, guessed=True)
    if not form.since and not form.within and (any(by.find(ir.Bind)) or not any(each.find(ir.Bind))):
        # The same violations, but it holds, and is not idle, where neither event occurs.
        yield ir.Never(pattern=each, before=by), Evidence(cost=0.25)


def _has(pattern: ir.Pattern, clause: Clause) -> Iterator[tuple[ir.Form, Evidence]]:
    """The last condition is what the sentence asserts, and any others pick the events."""
    matcher = pattern.matchers[0]
    if len(pattern.matchers) > 1 or not matcher.conditions:
        return
    *picking, asserted = matcher.conditions
    if isinstance(asserted, ir.Exists) and not clause.says(_CARRIES):
        return
    each = ir.Pattern(matchers=(matcher.model_copy(update={"conditions": tuple(picking)}),))
    yield ir.Has(each=each, conditions=(asserted,)), Evidence(guessed=bool(picking) and not _is_limit(asserted))
    if picking:
        bare = ir.Pattern(matchers=(matcher.model_copy(update={"conditions": ()}),))
        yield ir.Has(each=bare, conditions=matcher.conditions), Evidence(cost=0.1, guessed=True)
    broken: ir.Condition
    if isinstance(asserted, ir.Compare) and _is_limit(asserted):
        broken = asserted.model_copy(update={"operator": OPPOSITE[asserted.operator]})
    else:
        broken = asserted.model_copy(update={"negated": not asserted.negated})
    never = ir.Pattern(matchers=(matcher.model_copy(update={"conditions": (*picking, broken)}),))
    yield ir.Never(pattern=never), Evidence(cost=0.1, guessed=bool(picking))


def _is_limit(condition: ir.Condition) -> bool:
    return isinstance(condition, ir.Compare) and condition.operator not in ("=", "!=")


def _distinct(subject: Binding, limit: Quantity, clause: Clause) -> Iterator[tuple[ir.Field | None, Evidence]]:
    """What is counted: events, or the different values of a field."""
    different = clause.says("distinct|different|unique|independent")
    yield None, Evidence(cost=0.6 * different, guessed=different)
    noun = Words(re.split(r" (?:in|for|per|of|from|on|to|by|with) ", f" {limit.noun} ")[0])
    fixed = {each.field for matcher in subject.matchers for each in matcher.find(ir.FieldCondition)}
    first, *others = subject.actions
    for attribute in (*first.attributes, Attribute(CONTENT, ())):
        if attribute.field in fixed or not all(
            attribute.field in (each.field for each in action.attributes) for action in others
        ):
            continue
        said = named_by(attribute, noun)
        if said or different:
            cost = (
                (0 if said else 1.2 if attribute.field == CONTENT else 0.4)
                + 0.4 * (not different)
                + 0.8 * (attribute.is_numeric and not attribute.is_id)
            )
            yield attribute.field, Evidence(said, cost, guessed=not (said and different))
