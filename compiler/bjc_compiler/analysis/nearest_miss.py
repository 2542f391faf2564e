"""Finds the event that came closest to what a check wanted. It only explains: verdicts come from the module.

Each event with the wanted action, or one spelt like it, gets a list of its shortfalls: a field that differs, a place
on the wrong side of a limit. The one with the fewest is the nearest miss. A module says only whether a whole pattern
matched, so here each simple condition is tested on its own. Expressions and questions are taken as met.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, product

from bjc_base.masking import Masker
from bjc_base.spelling import same_action
from bjc_base.text import one_line
from bjc_compiler.analysis.conditions import holds, last_key
from bjc_compiler.analysis.patterns import anchor, needed
from bjc_compiler.codegen.prelude.clock import microseconds
from bjc_compiler.codegen.prelude.values import every, text
from bjc_compiler.core.forms import Core, Distance, Paired, Window
from bjc_compiler.core.lower import parts_of
from bjc_grammar import ir
from bjc_grammar.printer import print_condition, print_field
from bjc_runtime.events import Event, kind_of
from bjc_runtime.judging.evidence import knowing_secrets, masked_id
from bjc_runtime.results import Clause

Key = Mapping[str, str]
"""A text for each variable."""
Case = tuple[int, Key]
"""The place of an event that calls for another, and what it binds."""
Shortfalls = dict[int, list[str]]
"""For the event at each place, the ways in which it falls short."""

_MOST_CASES = 20
_MOST_SHOWN = 3


class NearestMisses:
    """Of one trajectory. Events go by their places in it, and all that it says is masked."""

    def __init__(self, events: Sequence[Event], masker: Masker, version: int = 2) -> None:
        self.events = events
        self._masker = masker
        self._version = version
        self.steps: list[int] = []
        self._by_action: dict[str, list[int]] = {}
        step = 0
        for at, event in enumerate(events):
            shares_a_step = at > 0 and event.step is not None and event.step == events[at - 1].step
            if not shares_a_step:
                step += 1
            self.steps.append(step)
            self._by_action.setdefault(event.action, []).append(at)

    def of_pattern(self, pattern: ir.Pattern) -> list[str]:
        """For a pattern that nothing matched."""
        return self._nearest(self._candidates(pattern, {}), 0)

    def of_check(self, core: Core, clause: Clause) -> list[str]:
        """For a check that is false or `na`."""
        if any(matcher.act for part in parts_of(core) for matcher in part.find(ir.Matcher)):
            return []  # Acts have an order of their own within a call, which only the module follows.
        cases, wanted = _cases_of(core), needed(core)
        found = list(self._matches(cases)) if cases else []
        if cases and not found and clause["verdict"] == "na":
            return self.of_pattern(cases)
        if wanted is None or not isinstance(core, Paired | Window):
            return []
        return self._of_cases(core, wanted, found, clause)

    def _of_cases(self, core: Paired | Window, wanted: ir.Pattern, found: list[Case], clause: Clause) -> list[str]:
        """For the cases that the module cites or, if it cites none, the last ones."""
        cited = {citation["eventId"] for citation in clause["citations"]}
        broken = [(at, key) for at, key in found if self._id(at) in cited] or found[::-1]
        misses = [] if broken else self._of_case(core, wanted, None, {})
        for at, key in broken[:_MOST_CASES]:
            misses += self._of_case(core, wanted, at, key)
        return list(dict.fromkeys(misses))[:_MOST_SHOWN]

    def _of_case(self, core: Paired | Window, wanted: ir.Pattern, at: int | None, key: Key) -> list[str]:
        """For the case of the event at that place, or of the whole run."""
        candidates = self._candidates(wanted, key)
        if at is not None:
            start, end = self._limits(core, at, key)
            within = core.within if isinstance(core, Paired) else None
            for place, faults in candidates.items():
                faults += self._misplaced(place, start, end) or self._too_far(place, at, within)
        enough = 1
        if isinstance(core, Window):
            self._mark_repeats(candidates, core.distinct)
            enough = core.low or 0
        faultless = sum(not faults for faults in candidates.values())
        return self._nearest(candidates, at or 0) if faultless < enough else []

    def _id(self, at: int) -> str:
        return masked_id(self.events[at].id, self._masker)

    def _name(self, at: int) -> str:
        return f"{self._masker.text(self.events[at].action)} {self._id(at)}"

    def _nearest(self, candidates: Shortfalls, centre: int) -> list[str]:
        """At most one: the event with the fewest shortfalls and, of those, the closest to that place."""
        misses = [at for at, faults in candidates.items() if faults]
        if not misses:
            return []
        nearest = min(misses, key=lambda at: (len(candidates[at]), abs(at - centre), at))
        return [f"{self._name(nearest)} {', and '.join(candidates[nearest])}"]

    def _candidates(self, pattern: ir.Pattern, key: Key) -> Shortfalls:
        """The events of the pattern's actions, and of those that are spelt like them."""
        found: Shortfalls = {}
        for matcher, (action, places) in product(pattern.matchers, self._by_action.items()):
            is_named = _names(matcher, action)
            # An outcome is on the result, so the call is worth showing only if there is none.
            if matcher.act or (matcher.outcome and f"{action}_result" in self._by_action):
                continue
            if is_named or same_action(matcher.name, action):
                renamed = [] if is_named else [f"is not named {matcher.name}"]
                for at in places:
                    faults = renamed + list(self._unmet(matcher, at, key))
                    found[at] = min(found.get(at, faults), faults, key=len)
        return dict(sorted(found.items()))

    def _unmet(self, matcher: ir.Matcher, at: int, key: Key) -> Iterator[str]:
        """The ways in which the event falls short of the matcher."""
        event = self.events[at]
        if matcher.outcome:
            yield from self._wrong_outcome(matcher, event)
        elif matcher.actor not in (None, event.actor):
            yield f"is by the {event.actor}, not the {matcher.actor}"
        elif matcher.skips_results and kind_of(event) == "result":
            yield "is a result"
        for condition in matcher.conditions:
            if not isinstance(condition, ir.FieldCondition):
                continue
            field, values = condition.field, self._values(condition.field, at, matcher)
            # In version 1 a string is compared only as text, so `n = "2.0"` is false of the number 2.
            if _meets(condition, list(map(text, values)) if self._version == 1 else values, key):
                continue
            name, shown = print_field(field), self._shown(field, values)
            if not values:
                yield f"has no {name}"
            elif isinstance(condition, ir.Bind):
                wanted = self._shown(field, [key[condition.variable]])
                yield f"is for {name} {shown}, not {wanted}"
            else:
                yield f'has {name} "{shown}", which fails `{print_condition(condition)}`'

    def _wrong_outcome(self, matcher: ir.Matcher, event: Event) -> Iterator[str]:
        if kind_of(event) != "result":
            yield "has no result"
        elif event.denied:
            yield "was refused"
        elif bool(event.error) != (matcher.outcome == "failed"):
            yield "failed" if event.error else "did not fail"

    def _values(self, field: ir.Field, at: int, matcher: ir.Matcher | None = None) -> list[object]:
        """The field's values in the event, without those that are missing."""
        event, path = self.events[at], field.path
        if field.own:
            root, path = self._own_field(str(path[0]), at), path[1:]
        elif matcher and matcher.outcome and kind_of(event) == "result":
            root = event.args
        else:
            root = event.metadata
        return [value for value in every(root, *path) if value is not None]

    def _own_field(self, name: str, at: int) -> object:
        event = self.events[at]
        match name:
            case "step":
                return self.steps[at]
            case "time":
                time = microseconds(event.time)
                return None if time is None else time / 1e6
            case "kind":
                return kind_of(event)
            case "value":
                return event.metadata or event.content
            case "error" | "denied" if kind_of(event) == "result":
                return bool(getattr(event, name))
        return getattr(event, name)

    def _shown(self, field: ir.Field, values: Sequence[object]) -> str:
        shown = self._masker_of_run.value(list(map(text, values[:5])), last_key(field))
        return one_line(", ".join(shown), 80)

    @cached_property
    def _masker_of_run(self) -> Masker:
        return knowing_secrets(self._masker, self.events)

    def _matches(self, pattern: ir.Pattern, key: Key | None = None) -> Iterator[Case]:
        """Each event that matches, with each value that it binds."""
        for at, event in enumerate(self.events):
            for matcher in pattern.matchers:
                if _names(matcher, event.action) and not any(self._unmet(matcher, at, key or {})):
                    binds = {bind.variable: bind.field for bind in matcher.find(ir.Bind)}
                    choices = product(*(map(text, self._values(field, at, matcher)) for field in binds.values()))
                    yield from ((at, dict(zip(binds, choice, strict=True))) for choice in islice(choices, _MOST_CASES))

    def _limits(self, core: Paired | Window, at: int, key: Key) -> tuple[int | None, int | None]:
        """The events between which the wanted one must come."""
        if isinstance(core, Window) and core.opens is None:
            return None, at
        limit = core.closes if isinstance(core, Window) else core.limit
        places = [place for place, _ in self._matches(limit, key) if place != at] if limit else []
        if isinstance(core, Paired) and core.side == "earlier":
            return max((place for place in places if self.steps[place] <= self.steps[at]), default=None), at
        return at, next((place for place in places if self.steps[place] > self.steps[at]), None)

    def _misplaced(self, place: int, start: int | None, end: int | None) -> list[str]:
        step = self.steps[place]
        if start is not None and step <= self.steps[start]:
            limit, side = start, "before"
        elif end is not None and step >= self.steps[end]:
            limit, side = end, "after"
        else:
            return []
        return [f"comes {'in the same step as' if step == self.steps[limit] else side} {self._name(limit)}"]

    def _too_far(self, place: int, case: int, within: Distance | None) -> list[str]:
        if within is None:
            return []
        if within.microseconds is None:
            apart, most, unit = float(abs(self.steps[place] - self.steps[case])), within.steps or 0, "steps"
        else:
            one, other = (microseconds(self.events[at].time) for at in (place, case))
            apart = 0 if one is None or other is None else abs(one - other) / 1e6
            most, unit = within.microseconds / 1e6, "seconds"
        return [f"is {apart:g} {unit} from {self._name(case)}, and the limit is {most:g}"] if apart > most else []

    def _mark_repeats(self, candidates: Shortfalls, field: ir.Field | None) -> None:
        if field is None or field.many:
            return
        first: dict[str, int] = {}
        for at, faults in candidates.items():
            if faults:
                continue
            if not (values := self._values(field, at)):
                faults.append(f"has no {print_field(field)}")
            elif (earlier := first.setdefault(text(values[0]), at)) != at:
                faults.append(f"repeats the {print_field(field)} of {self._id(earlier)}")


def _cases_of(core: Core) -> ir.Pattern | None:
    """The events that call for what the check needs. In `count a in 1..2 before b`, that is each b."""
    closes = core.closes if isinstance(core, Window) and core.low else None
    return anchor(core) or closes


def _names(matcher: ir.Matcher, action: str) -> bool:
    return matcher.names(action.removesuffix("_result") if matcher.outcome else action)


def _meets(condition: ir.FieldCondition, values: Sequence[object], key: Key) -> bool:
    if isinstance(condition, ir.Bind) and condition.variable in key:
        return key[condition.variable] in map(text, values)
    if not values and not condition.field.many:
        return holds(condition, None)
    truths = (holds(condition, value) for value in values)
    return all(truths) if condition.negated else any(truths)
