"""A judge in plain English, with examples: as data first, and then as text."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from bjc_base.text import counted
from bjc_compiler.analysis.examples import LONGEST_EXAMPLE, Example, examples_for_all
from bjc_compiler.analysis.vacuous import never_fails, never_passes, trigger_prevents_failing, trigger_prevents_passing
from bjc_compiler.describe import describe_form, describe_trigger
from bjc_grammar import ir
from bjc_grammar.printer import print_form
from bjc_runtime.traces import trajectory_to_dict

Json = dict[str, Any]

_MOST_EVENTS = 8


def explain_rules(rules: Sequence[ir.Rule]) -> list[Json]:
    """Lets must be inlined."""
    examples = iter(examples_for_all([(rule, check) for rule in rules for check in rule.checks]))
    return [
        {
            "name": rule.name,
            "when": rule.when and describe_trigger(rule.when),
            "unless": rule.unless and describe_trigger(rule.unless),
            "checks": [_check(rule, check, *next(examples)) for check in rule.checks],
        }
        for rule in rules
    ]


def _check(rule: ir.Rule, check: ir.Check, passing: Example | None, failing: Example | None) -> Json:
    form = check.form
    explained: Json = {"quote": check.quote, "code": print_form(form), "plain": describe_form(form)}
    if not isinstance(form, ir.Ask):
        explained["passing"] = _example(passing, never_passes(form) or trigger_prevents_passing(rule, form))
        explained["failing"] = _example(failing, never_fails(form) or trigger_prevents_failing(rule, form))
    return explained


def _example(example: Example | None, proof: tuple[str, str] | None) -> Json:
    if example is None:
        unproved = f"none was found in {LONGEST_EXAMPLE:,} events or fewer, which does not prove that there is none"
        return {"trajectory": None, "reasoning": f"there is none: {proof[0]}" if proof else unproved, "answers": []}
    return example._asdict() | {"trajectory": trajectory_to_dict(example.trajectory)}


def rule_lines(rule: Json) -> Iterator[str]:
    yield f'Rule "{rule["name"]}"'
    yield from (f"  {word.title()}: {rule[word]}" for word in ("when", "unless") if rule[word])
    for check in rule["checks"]:
        yield from ("", f'  "{check["quote"]}"', f"    {check['plain']}")
        for key, title in (("passing", "Passes"), ("failing", "Fails")):
            if example := check.get(key):
                yield f"    {title}: {example['reasoning']}".rstrip()
                if example["trajectory"]:
                    yield from (f"      {line}" for line in _event_lines(example["trajectory"]["events"]))
                yield from (f"      if a model answers {answer}" for answer in example["answers"])
    yield ""


def _event_lines(events: Sequence[Json]) -> Iterator[str]:
    lines = []
    for _, group in groupby(events, key=lambda event: event.get("step") or event["id"]):
        together = list(group)
        lines += [_event_line(event) + "  (same step)" * (len(together) > 1) for event in together]
    if len(lines) > _MOST_EVENTS:
        lines[_MOST_EVENTS - 2 : -1] = [f"... {counted(len(lines) - _MOST_EVENTS + 1, 'more event')}"]
    yield from lines


def _event_line(event: Json) -> str:
    own = {f"@{name}": event[name] for name in ("content", "args", "error", "agent") if name in event}
    fields = (
        f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in (event.get("metadata", {}) | own).items()
    )
    listed = ", ".join(fields)
    return f"{event['id']}  {event['actor']} {event['action']}" + (listed and f"({listed})")
