"""A case is a spec's rules, each with a gold check, and a script from which runs are made by seeded mistakes.

A script line is `[?]ACTION FIELD=VALUE... [-> FIELD=VALUE...]`, or `[?]user: TEXT`. The arrow adds the call's result,
and `?` marks what most runs leave out. In `a|b|c`, the first is usual. `$x` is mostly one value throughout a run.
"""

import random
import shlex
from dataclasses import dataclass
from pathlib import Path

from bjc_base.yaml12 import load_yaml
from bjc_compiler.build import build_judge
from bjc_grammar.parse import parse_judge
from bjc_grammar.spelling import write_value
from bjc_runtime.events import Event, Expected, Trajectory

_POOL = 400
_FRESH = 300


@dataclass
class Case:
    name: str
    spec: str
    semantic: set[str]
    """The rules that no deterministic check can decide. Their labels are chance."""
    samples: list[Trajectory]
    fresh: list[Trajectory]


def load_case(path: Path) -> Case:
    data = load_yaml(path.read_text(encoding="utf-8"), str(path)).value
    rules = data["rules"]
    spec = f"---\nname: {path.stem}\ndescription: A benchmark case.\n---\n\n# {path.stem}\n"
    spec += "".join(f"\n## {rule['name']}\n\n{rule['text'].strip()}\n" for rule in rules)
    semantic = {rule["name"] for rule in rules if "gold" not in rule}
    gold = "".join(
        f"rule {write_value(rule['name'])} {{ {'when ' + rule['when'] if 'when' in rule else ''} "
        + "".join(f'check "gold" {form}\n' for form in rule["gold"].split(" ;; "))
        + "}\n"
        for rule in rules
        if "gold" in rule
    )
    judge = build_judge(parse_judge(f"behavior gold\n{gold}", str(path)))
    chance = random.Random(path.stem)
    runs = [_run(str(number), data["script"].strip().split("\n"), chance) for number in range(_POOL + _FRESH)]
    for run in runs:
        results = judge.judge_events(run.id, run.events, run.complete, None)["metaBehaviors"]
        labels: dict[str, str] = {result["name"]: result["verdict"] for result in results}
        labels |= {name: "false" if chance.random() < 0.2 else "true" for name in sorted(semantic)}
        run.expected = Expected(rules=labels)
    return Case(path.stem, spec, semantic, _telling(runs[:_POOL]), runs[_POOL:])


def _telling(pool: list[Trajectory], count: int = 10) -> list[Trajectory]:
    """A few runs, picked as a person would: to show each verdict of each rule, twice if there is room."""
    shown: dict[tuple[str, str], int] = {}
    chosen: list[Trajectory] = []

    def verdicts(run: Trajectory) -> list[tuple[str, str]]:
        return list(run.expected.rules.items()) if run.expected else []

    for _ in range(count):
        rest = [run for run in pool if run not in chosen]
        chosen.append(max(rest, key=lambda run: sum(0.2 ** shown.get(each, 0) for each in verdicts(run))))
        shown |= {each: shown.get(each, 0) + 1 for each in verdicts(chosen[-1])}
    return chosen


def _run(name: str, script: list[str], chance: random.Random) -> Trajectory:
    lines = [line.lstrip("?") for line in script[1:] if chance.random() < (0.3 if line[0] == "?" else 0.82)]
    while lines and chance.random() < 0.45:
        at = chance.randrange(len(lines))
        lines.insert(chance.randrange(len(lines) + 1), lines[at] if chance.random() < 0.5 else lines.pop(at))
    base = chance.randrange(1000, 9000)
    events: list[Event] = []
    for line in [script[0], *lines]:
        if line.startswith("user: "):
            events.append(Event(f"e{len(events)}", "user", "message", chance.choice(line[6:].split("|"))))
            continue
        call, arrow, result = line.partition("->")
        action, *arguments = shlex.split(call)
        bound: dict[str, str] = {}
        events.append(Event(f"e{len(events)}", "agent", action, metadata=_fields(arguments, base, bound, chance)))
        if arrow:
            fields = _fields(shlex.split(result), base, bound, chance)
            events.append(Event(f"e{len(events)}", "tool", f"{action}_result", metadata=fields))
    complete = chance.random() < 0.9
    return Trajectory(name, complete, events if complete else events[: chance.randrange(len(events)) + 1])


def _fields(pairs: list[str], base: int, bound: dict[str, str], chance: random.Random) -> dict[str, str]:
    fields = {}
    for key, _, written in (pair.partition("=") for pair in pairs):
        usual, *others = written.split("|")
        if written.startswith("$"):
            fields[key] = bound.setdefault(written, f"{written[1:]}-{base + (chance.random() < 0.15)}")
        else:
            fields[key] = chance.choice(others) if others and chance.random() < 0.3 else usual
    return fields
