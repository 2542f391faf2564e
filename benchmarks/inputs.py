"""Seeded logs of any size, made by joining the sessions of the staged-deploys example."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

Json = dict[str, Any]

EXAMPLE = Path(__file__).parents[1] / "examples/staged-deploys"
JUDGE = EXAMPLE / "judge.bj"


def labelled_sessions(example: Path = EXAMPLE) -> list[Json]:
    return [json.loads(path.read_bytes()) for path in sorted(example.glob("*/*.json"))]


def trajectories(count: int, length: int = 39, example: Path = EXAMPLE) -> Iterator[Json]:
    random = Random(1)
    sessions = [pair["trajectory"]["events"] for pair in labelled_sessions(example)]
    for number in range(count):
        joined: list[Json] = []
        while len(joined) < length:
            joined += random.choice(sessions)
        events = [{**event, "id": f"e{position}"} for position, event in enumerate(joined[:length], 1)]
        yield {"id": f"t{number}", "complete": True, "events": events}


def write_array(path: Path, records: Iterable[object]) -> Path:
    with path.open("w") as stream:
        for position, record in enumerate(records):
            stream.write((", " if position else "[") + json.dumps(record))
        stream.write("]")
    return path


def write_lines(path: Path, records: Iterable[object]) -> Path:
    with path.open("w") as stream:
        stream.writelines(json.dumps(record) + "\n" for record in records)
    return path


def write_folder(path: Path, documents: Iterable[object]) -> Path:
    path.mkdir()
    for number, document in enumerate(documents):
        (path / f"{number:06}.json").write_text(json.dumps(document))
    return path


def judge_text(checks: Iterable[str]) -> str:
    """A judge with a rule for each check."""
    rules = (f'rule "Rule {number}" {{ check "clause {number}" {check} }}\n' for number, check in enumerate(checks))
    return "behavior benchmark\n" + "".join(rules)
