"""Finds the event that came closest to what a check wanted. It only explains: verdicts come from the module."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice, product

from bjc_base.masking import Masker
from bjc_base.spelling import same_action
from bjc_base.text import one_line
from bjc_compiler.analysis.conditions import holds
from bjc_compiler.analysis.patterns import bounds, demands, distinct_field
from bjc_compiler.analysis.vacuous import anchor, needed
from bjc_compiler.codegen.prelude.clock import microseconds
from bjc_compiler.codegen.prelude.values import every, text
from bjc_grammar import ir
from bjc_grammar.printer import print_condition, print_field
from bjc_runtime.events import Event, kind_of
from bjc_runtime.results import Clause

Key = Mapping[str, str]
"""A text for each variable."""

_MOST_CASES = 20
_MOST_SHOWN = 3
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600}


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

    def of_check(self, form: ir.Form, clause: Clause) -> list[str]:
        """For a check that is false or `na`."""
        cases, wanted = anchor(form), needed(form)
        if cases is None and isinstance(form, ir.Scoped) and bounds(form)[0]:
            cases = form.before
        found = list(self._matches(cases)) if cases else []
        if cases and not found and clause["verdict"] == "na":
            return self.of_pattern(cases)
        if wanted is None:
            return []
        cited = {citation["eventId"] for citation in clause["citations"]}
        broken: Sequence[tuple[int | None, Key]] = [
            (at, key) for at, key in found if self.events[at].id in cited
        ] or found[::-1]
        misses: list[str] = []
        for at, key in broken[:_MOST_CASES] or [(None, {})]:
            candidates = self._candidates(wanted, key)
            if at is not None:
                start, end = self._limits(form, at, key)
                for place, faults in candidates.items():
                    faults += self._misplaced(form, place, start, end, at)
            self._mark_repeats(candidates, distinct_field(form))
            enough = bounds(form)[0] if isinstance(form, ir.Scoped) else 1
            if sum(not faults for faults in candidates.values()) < enough:
                misses += self._nearest(candidates, at or 0)
        return list(dict.fromkeys(misses))[:_MOST_SHOWN]

    def _name(self, at: int) -> str:
        return f"{self.events[at].action} {self.events[at].id}"

    def _nearest(self, candidates: Mapping[int, list[str]], centre: int) -> list[str]:
        ranked = [(len(faults), abs(at - centre), at) for at, faults in candidates.items() if faults]
        return [f"{self._name(at)} {', and '.join(candidates[at])}" for *_, at in sorted(ranked)[:1]]

    def _candidates(self, pattern: ir.Pattern, key: Key) -> dict[int, list[str]]:
        """Each event of the pattern's actions, or of one spelled like them, with the ways in which it falls short."""
        found: dict[int, list[str]] = {}
        for matcher, (action, places) in product(pattern.matchers, self._by_action.items()):
            if matcher.names(action) or same_action(matcher.name, action):
                renamed = [] if matcher.names(action) else [f"is not named {matcher.name}"]
                for at in places:
                    faults = renamed + list(self._unmet(matcher, at, key))
                    found[at] = min(found.get(at, faults), faults, key=len)
        return dict(sorted(found.items()))

    def _unmet(self, matcher: ir.Matcher, at: int, key: Key) -> Iterator[str]:
        if matcher.actor not in (None, self.events[at].actor):
            yield f"is by the {self.events[at].actor}, not the {matcher.actor}"
        if matcher.skips_results and kind_of(self.events[at]) == "result":
            yield "is a result"
        for condition in matcher.conditions:
            if isinstance(condition, ir.AskEvent) or self._meets(condition, at, key):
                continue
            field, values = condition.field, self._values(condition.field, at)
            name, shown = print_field(field), self._shown(field, values)
            if not values:
                yield f"has no {name}"
            elif isinstance(condition, ir.Bind):
                wanted = self._shown(field, [key[condition.variable]])
                yield f"is for {name} {shown}, not {wanted}"
            else:
                yield f'has {name} "{shown}", which fails `{print_condition(condition)}`'

    def _meets(self, condition: ir.FieldCondition, at: int, key: Key) -> bool:
        values = self._values(condition.field, at)
        if isinstance(condition, ir.Bind) and condition.variable in key:
            return key[condition.variable] in map(text, values)
        truths = (holds(condition, value) for value in values or ([] if condition.field.many else [None]))
        return all(truths) if condition.negated else any(truths)

    def _values(self, field: ir.Field, at: int) -> list[object]:
        event = self.events[at]
        if not field.own:
            return every(event.metadata, *field.path)
        name = str(field.path[0])
        root = self.steps[at] if name == "step" else kind_of(event) if name == "kind" else getattr(event, name)
        return every(root, *field.path[1:])

    def _shown(self, field: ir.Field, values: Sequence[object]) -> str:
        name = field.path[-1] or ""  # A value may be a secret only because of its field's name.
        return one_line(", ".join(self.masker.value({name: text(value)})[name] for value in values[:5]), 80)

    def _matches(self, pattern: ir.Pattern, key: Key | None = None) -> Iterator[tuple[int, Key]]:
        """Each event that matches, with each value that it binds."""
        for at, event in enumerate(self.events):
            for matcher in pattern.matchers:
                conditions = (c for c in demands(matcher) if isinstance(c, ir.FieldCondition))
                if matcher.names(event.action) and all(self._meets(c, at, key or {}) for c in conditions):
                    binds = {c.variable: c.field for c in matcher.conditions if isinstance(c, ir.Bind)}
                    choices = product(*(map(text, self._values(field, at)) for field in binds.values()))
                    yield from ((at, dict(zip(binds, choice, strict=True))) for choice in islice(choices, _MOST_CASES))

    def _limits(self, form: ir.Form, at: int, key: Key) -> tuple[int | None, int | None]:
        """The events between which the wanted one must come."""
        if isinstance(form, ir.Preceded):
            resets = (place for place, _ in self._matches(form.since, key)) if form.since else ()
            return max(
                (place for place in resets if place != at and self.steps[place] <= self.steps[at]), default=None
            ), at
        if isinstance(form, ir.Scoped) and form.after is None:
            return None, at
        closer = form.before if isinstance(form, ir.Scoped | ir.Followed) else None
        closers = (place for place, _ in self._matches(closer, key)) if closer else ()
        return at, next((place for place in closers if self.steps[place] > self.steps[at]), None)

    def _misplaced(self, form: ir.Form, place: int, start: int | None, end: int | None, case: int) -> list[str]:
        for limit, side, word in ((start, -1, "before"), (end, 1, "after")):
            if limit is not None and (gap := side * (self.steps[place] - self.steps[limit])) >= 0:
                return [f"comes {word if gap else 'in the same step as'} {self._name(limit)}"]
        if not isinstance(form, ir.Preceded | ir.Followed) or form.within is None:
            return []
        amount, unit = form.within.amount, form.within.unit
        if unit == "steps":
            apart: float = abs(self.steps[place] - self.steps[case])
        else:
            one, other = (microseconds(self.events[at].time) for at in (place, case))
            apart = 0 if one is None or other is None else abs(one - other) / 1e6 / _SECONDS[unit]
        return [f"is {apart:g} {unit} from {self._name(case)}, and the limit is {amount}"] if apart > amount else []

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
