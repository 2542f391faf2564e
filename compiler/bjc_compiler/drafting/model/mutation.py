"""Changes real runs in small ways, to show that a check which no sample breaks can fail at all."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace

from bjc_base.wildcards import names_action
from bjc_compiler.drafting.model.disclosure import is_id
from bjc_compiler.spec.wording import words_of
from bjc_grammar import ir
from bjc_runtime.events import Event, Trajectory

_MOST_RUNS = 8
_MOST_FOR_A_RUN = 150
_MANY = 60
"""More than any limit on a count that a spec is likely to set."""
_HUGE = 10**9


def mutants(form: ir.Form, code: str, passing: Sequence[Trajectory], every: Sequence[Trajectory]) -> list[Trajectory]:
    """Copies of the passing runs, each with one change. `form` has its patterns inlined, and `code` is its text."""
    matchers = list(form.find(ir.Matcher))

    def is_named(event: Event) -> bool:
        action = event.action.removesuffix("_result")
        return any(names_action(each.name, action if each.outcome else event.action) for each in matchers)

    examples = {}  # One event of each kind, to put into other runs.
    for run in every:
        for event in filter(is_named, run.events):
            examples[event.action, event.actor] = event
    mutation = _Mutation(code, list(examples.values()))
    found = []
    for run in passing[:: max(1, len(passing) // _MOST_RUNS)][:_MOST_RUNS]:
        named = [at for at, event in enumerate(run.events) if is_named(event)]
        changed = islice(mutation.of_run(run.events, named), _MOST_FOR_A_RUN)
        found += [replace(run, events=events, complete=True) for events in changed]
    return found


class _Mutation:
    def __init__(self, code: str, examples: Sequence[Event]) -> None:
        self._read = words_of(code)
        self._texts = list(dict.fromkeys(re.findall(r'"([^"\\]*)"', code)))
        self._examples = examples

    def of_run(self, events: list[Event], named: Sequence[int]) -> Iterator[list[Event]]:
        for example in self._examples:
            yield [event for event in events if (event.action, event.actor) != (example.action, example.actor)]
            yield events + [replace(example, step=_HUGE)] * _MANY
            yield [replace(example, step=0), *events]
        for at in reversed(named):
            yield [events[at]]
            yield events[:at] + [events[at]] * _MANY + events[at + 1 :]
            for changed in self._of_event(events[at]):
                yield [*events[:at], changed, *events[at + 1 :]]
        # What is remembered may be all that decides, as with the state of a thing that is being changed.
        for key in sorted(self._read):
            if any(key in (event.metadata or {}) for event in events):
                yield from self._with_every(events, key)

    def _with_every(self, events: list[Event], key: str) -> Iterator[list[Event]]:
        holders = {at: event.metadata for at, event in enumerate(events) if event.metadata and key in event.metadata}
        for value in self._of_value(next(iter(holders.values()))[key]):
            changed = list(events)
            for at, fields in holders.items():
                changed[at] = replace(events[at], metadata={**fields, key: value})
            yield changed

    def _of_event(self, event: Event) -> Iterator[Event]:
        yield from (replace(event, metadata=fields) for fields in self._of_value(event.metadata or {}))
        if isinstance(event.args, dict):
            yield from (replace(event, args=arguments) for arguments in self._of_value(event.args))
        yield replace(event, content="other")

    def _of_text(self, text: str) -> list[str]:
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return ["1971" + text[4:], "2996" + text[4:]]
        return [str(_HUGE), "0", "-1"] if re.fullmatch(r"-?[\d.]+", text) else ["other", *self._texts]

    def _of_value(self, value: Any) -> Iterator[Any]:
        if isinstance(value, bool):
            yield not value
        elif isinstance(value, int | float):
            yield from (_HUGE, 0, -1)
        elif isinstance(value, str):
            yield from self._of_text(value)
        elif isinstance(value, list):
            yield from ([], value * _MANY)
            for first in self._of_value(value[0]) if value else ():
                yield from ([first, *value[1:]], [first] * _MANY)
        elif isinstance(value, dict):
            for key in value:
                if is_id(key) or words_of(key) <= self._read:
                    yield {name: item for name, item in value.items() if name != key}
                    yield from ({**value, key: item} for item in self._of_value(value[key]))
