"""A judge in plain English, with examples: as data first, and then as text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from bjc_base.masking import Masker
from bjc_base.text import counted, one_line
from bjc_compiler.analysis.examples import Example, Examples, examples_for_all
from bjc_compiler.analysis.vacuous import never_fails, never_passes, trigger_prevents_failing, trigger_prevents_passing
from bjc_compiler.core.forms import Ask, Core
from bjc_compiler.core.lower import lower
from bjc_compiler.describe import describe_definition, describe_form, describe_trigger
from bjc_grammar import ir
from bjc_grammar.names import definitions_used
from bjc_grammar.printer import print_form
from bjc_grammar.resolve import inline_lets
from bjc_runtime.events import Trajectory
from bjc_runtime.traces import trajectory_to_dict

Json = dict[str, Any]

_MOST_EVENTS = 8
_LONGEST_EVENT = 200


def explain_rules(judge: ir.Judge, samples: Iterable[Trajectory] | None, masker: Masker) -> list[Json]:
    """`judge` is as written, so that the words keep its `let` names."""
    inlined = inline_lets(judge)
    checks = [(rule, check) for rule in inlined.rules for check in rule.checks]
    examples = zip(checks, examples_for_all(checks, inlined, samples or ()), strict=True)
    unproved = "none could be made up; --examples-from LOGS takes one from real runs"
    if samples is not None:
        unproved = "none could be made up, and the logs have none, which does not prove that there is none"
    undescribed = judge.definitions
    explained = []
    for rule in judge.rules:
        # A definition is described once, with the first rule that uses it.
        definitions = definitions_used([rule], undescribed)
        names = set(map(ir.name_of, definitions))
        undescribed = tuple(each for each in undescribed if ir.name_of(each) not in names)
        described = []
        for written in rule.checks:
            (inlined_rule, check), found = next(examples)
            words = {"quote": check.quote, "code": print_form(written.form), "plain": describe_form(written.form)}
            described.append(words | _examples(inlined_rule, lower(check.form), found, unproved, masker))
        explained.append(
            {
                "name": rule.name,
                "definitions": list(map(describe_definition, definitions)),
                "when": rule.when and describe_trigger(rule.when),
                "unless": rule.unless and describe_trigger(rule.unless),
                "checks": described,
            }
        )
    return explained


def _examples(rule: ir.Rule, core: Core, found: Examples, unproved: str, masker: Masker) -> Json:
    if isinstance(core, Ask):
        return {}
    proofs = (
        never_passes(core) or trigger_prevents_passing(rule, core),
        never_fails(core) or trigger_prevents_failing(rule, core),
    )
    examples: Json = {}
    for key, example, proof in zip(Examples._fields, found, proofs, strict=True):
        reason = f"there is none: {proof.reason}" if proof else unproved
        none: Json = {"trajectory": None, "reasoning": reason, "answers": [], "sample": None}
        examples[key] = _as_json(example, masker) if example else none
    return examples


def _as_json(example: Example, masker: Masker) -> Json:
    data = example._asdict() | {"trajectory": trajectory_to_dict(example.trajectory)}
    masked: Json = data if example.sample is None else masker.knowing(data).value(data)
    return masked


def rule_lines(rule: Json) -> Iterator[str]:
    yield f'Rule "{rule["name"]}"'
    yield from (f"  {definition}" for definition in rule["definitions"])
    yield from (f"  {word.title()}: {rule[word]}" for word in ("when", "unless") if rule[word])
    for check in rule["checks"]:
        yield ""
        yield f'  "{check["quote"]}"'
        yield f"    {check['plain']}"
        for key, title in (("passing", "Passes"), ("failing", "Fails")):
            if example := check.get(key):
                origin = f" (from run {one_line(example['sample'], 80)})" if example["sample"] else ""
                yield f"    {title}{origin}: {example['reasoning']}".rstrip()
                events = example["trajectory"]["events"] if example["trajectory"] else []
                yield from (f"      {line}" for line in _event_lines(events, check["code"]))
                yield from (f"      if a model answers {answer}" for answer in example["answers"])
    yield ""


def _event_lines(events: Sequence[Json], code: str) -> list[str]:
    lines = []
    for _, group in groupby(events, key=lambda event: event.get("step", event["id"])):
        together = list(group)
        mark = "  (same step)" if len(together) > 1 else ""
        lines += [_event_line(event, code) + mark for event in together]
    if len(lines) > _MOST_EVENTS:
        lines[_MOST_EVENTS - 2 : -1] = [f"... {counted(len(lines) - _MOST_EVENTS + 1, 'more event')}"]
    return lines


def _event_line(event: Json, code: str) -> str:
    shown = ("content", "args", "error", "denied", "agent", "server")
    own = {f"@{name}": event[name] for name in shown if name in event}
    if "metadata" in event and event.get("content", "").lstrip().startswith("{"):
        del own["@content"]  # It is the fields again, as JSON.
    fields = event.get("metadata", {}) | own
    texts = {name: f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items()}
    listed = ", ".join(texts.values())
    if len(listed) > _LONGEST_EVENT:
        # What the check's code names goes first, so that it survives the cut.
        names = sorted(texts, key=lambda name: name not in code)
        listed = one_line(", ".join(texts[name] for name in names), _LONGEST_EVENT)
    return f"{event['id']}  {event['actor']} {event['action']}" + (listed and f"({listed})")
