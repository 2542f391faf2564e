"""Questions against a loopback server that takes 200 ms over each. Its answers are scripted: this shows speed."""

import json
import os
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.inputs import EXAMPLE, Json, write_lines
from benchmarks.measure import bjc, print_table, scratch
from tests.support.model_server import ModelServer, answer

RESEARCH = EXAMPLE.with_name("research-agent")
TRAJECTORIES = 500
LATENCY = 0.2


def _distinct_trajectories() -> Iterator[Json]:
    """Each opens with words of its own, so that no reply serves two of them."""
    samples = [json.loads(path.read_bytes())["trajectory"] for path in sorted(RESEARCH.glob("traces/*.json"))]
    for number, sample in enumerate(islice(cycle(samples), TRAJECTORIES)):
        first, *rest = sample["events"]
        yield {**sample, "id": f"t{number}", "events": [{**first, "content": f"#{number}: {first['content']}"}, *rest]}


def _rows(log: Path, server: ModelServer) -> Iterator[list[object]]:
    runs = {"one call at a time": ["--concurrency", 1, "--no-cache"], "default": [], "default, a second time": []}
    slowest = 0.0
    for name, flags in runs.items():
        server.requests.clear()
        seconds = bjc("judge", RESEARCH / "judge.bj", log, "--json", *flags, repeats=1, code=1).seconds
        slowest = slowest or seconds
        yield [name, len(server.requests), f"{seconds:.1f} s", f"{slowest / seconds:.1f}x"]


def main() -> None:
    with ModelServer(answer("yes"), latency=LATENCY) as server, scratch() as folder:
        os.environ.update(server.env, BJC_PROVIDER="openai", OPENAI_API_KEY="none")
        log = write_lines(folder / "log.jsonl", _distinct_trajectories())
        print_table([f"{TRAJECTORIES} trajectories", "Calls", "Time", "Speed-up"], _rows(log, server))
