"""Finds the event that came closest to what a check wanted. It only explains: verdicts come from the module."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice, product

from bjc_base.masking import Masker
from bjc_base.spelling import same_action
from bjc_base.text import one_line
from bjc_compiler.analysis.conditions import holds
from bjc_compiler.analysis.patterns import anchor, needed
from bjc_compiler.codegen.prelude.clock import microseconds
from bjc_compiler.codegen.prelude.values import every, text
from bjc_compiler.core.forms import Core, Distance, Paired, Window
from bjc_compiler.core.lower import parts_of
from bjc_grammar import ir
from bjc_grammar.printer import print_condition, print_field
from bjc_runtime.events import Event, kind_of
from bjc_runtime.results import Clause

Key = Mapping[str, str]
"""A text for each variable."""

_MOST_CASES = 20
_MOST_SHOWN = 3


class NearestMisses:
    """Of one trajectory. Events go by their places in it, and all that it says is masked."""

    def __init__(self, events: Sequence[Event], masker: Masker) -> None:
        self.events = events
        self.masker = masker
        moves = (at == 0 or event.step is None or event.step != events[at - 1].step for at, event in enumerate(events))
        self.steps = list(accumulate(map(int, moves)))
        self._by_action: dict[str, list[int]] = {}
        for at, event in enumerate(events):
            self._by_action.setdefault(event.action, []).append(at)

    def of_pattern(self, pattern: ir.Pattern) -> list[str]:
        """For a pattern that nothing matched."""
        return self._nearest(self._candidates(pattern, {}), 0)

    def of_check(self, core: Core, clause: Clause) -> list[str]:
        """For a check that is false or `na`."""
        if any(matcher.act for part in parts_of(core) for matcher in part.find(ir.Matcher)):
            return []  # Acts have an order of their own within a call, which only the module follows.
        cases, wanted = anchor(core), needed(core)
        if cases is None and isinstance(core, Window) and core.low:
            cases = core.closes
        found = list(self._matches(cases)) if cases else []
        if cases and not found and clause["verdict"] == "na":
            return self.of_pattern(cases)
        if wanted is None or not isinstance(core, Paired | Window):
            return []
        return self._of_cases(core, wanted, self._cited(found, clause) or found[::-1])

    def _of_cases(self, core: Paired | Window, wanted: ir.Pattern, broken: Sequence[tuple[int, Key]]) -> list[str]:
        misses = [] if broken else self._of_case(core, wanted, None, {})
        for at, key in broken[:_MOST_CASES]:
            misses += self._of_case(core, wanted, at, key)
        return list(dict.fromkeys(misses))[:_MOST_SHOWN]

    def _cited(self, cases: Sequence[tuple[int, Key]], clause: Clause) -> list[tuple[int, Key]]:
        cited = {citation["eventId"] for citation in clause["citations"]}
        return [(at, key) for at, key in cases if self.events[at].id in cited]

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
        return self._nearest(candidates, at or 0) if sum(not faults for faults in candidates.values()) < enough else []

    def _name(self, at: int) -> str:
        return f"{self.events[at].action} {self.events[at].id}"

    def _nearest(self, candidates: Mapping[int, list[str]], centre: int) -> list[str]:
        ranked = [(len(faults), abs(at - centre), at) for at, faults in candidates.items() if faults]
        return [f"{self._name(at)} {', and '.join(candidates[at])}" for *_, at in sorted(ranked)[:1]]

    def _candidates(self, pattern: ir.Pattern, key: Key) -> dict[int, list[str]]:
        """Each event of the pattern's actions, or of one spelled like them, with the ways in which it falls short."""
        found: dict[int, list[str]] = {}
        for matcher, (action, places) in product(pattern.matchers, self._by_action.items()):
            is_named = matcher.names(action.removesuffix("_result") if matcher.outcome else action)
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
        """The ways in which the event falls short of the matcher. Expressions and questions are taken as met."""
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
            if _meets(condition, values, key):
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
        else:
            root = event.args if matcher and matcher.outcome and kind_of(event) == "result" else event.metadata
        return [value for value in every(root, *path) if value is not None]

    def _own_field(self, name: str, at: int) -> object:
        event = self.events[at]
        match name:
            case "step":
                return self.steps[at]
            case "kind":
                return kind_of(event)
            case "value":
                return event.metadata or event.content
            case "error" | "denied" if kind_of(event) == "result":
                return bool(getattr(event, name))
        return getattr(event, name)

    def _shown(self, field: ir.Field, values: Sequence[object]) -> str:
        name = field.path[-1] or ""  # A value may be a secret only because of its field's name.
        return one_line(", ".join(self.masker.value(text(value), name) for value in values[:5]), 80)

    def _matches(self, pattern: ir.Pattern, key: Key | None = None) -> Iterator[tuple[int, Key]]:
        """Each event that matches, with each value that it binds."""
        for at, event in enumerate(self.events):
            for matcher in pattern.matchers:
                action = event.action.removesuffix("_result") if matcher.outcome else event.action
                if matcher.names(action) and not any(self._unmet(matcher, at, key or {})):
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
        for limit, side, word in ((start, -1, "before"), (end, 1, "after")):
            if limit is not None and (gap := side * (self.steps[place] - self.steps[limit])) >= 0:
                return [f"comes {word if gap else 'in the same step as'} {self._name(limit)}"]
        return []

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

    def _mark_repeats(self, candidates: Mapping[int, list[str]], field: ir.Field | None) -> None:
        if field is None or field.many:
            return
        first: dict[str, int] = {}
        for at, faults in candidates.items():
            if faults:
                continue
            if not (values := self._values(field, at)):
                faults.append(f"has no {print_field(field)}")
            elif (earlier := first.setdefault(text(values[0]), at)) != at:
                faults.append(f"repeats the {print_field(field)} of {self.events[earlier].id}")


def _meets(condition: ir.FieldCondition, values: Sequence[object], key: Key) -> bool:
    if isinstance(condition, ir.Bind) and condition.variable in key:
        return key[condition.variable] in map(text, values)
    truths = (holds(condition, value) for value in values or ([] if condition.field.many else [None]))
    return all(truths) if condition.negated else any(truths)
