"""A large file of spans is read a few runs at a time, and gives what it gives when read whole."""

import gzip
import json
import pickle
import random

import pytest

from bjc_runtime.events import Trajectory
from bjc_runtime.traces import chunks
from bjc_runtime.traces.partitions import Broken, plan, read_partition
from tests.support.logs import items, write_lines
from tests.support.spans import EXPORTS, RUN, sdk_dump

ROWS = ["otlp-genai", "sdk_dump-openinference", "langfuse-rows", "langsmith", "braintrust", "agents-sdk"]


def mixed(name, count=6):
    """The rows of several runs, shuffled, and some of them written twice."""
    rows = []
    for run in range(count):
        text = json.dumps(EXPORTS[name])
        for word in ("T", *(span[0] for span in RUN)):
            text = text.replace(f'"{word}"', f'"{word}-{run}"')
        rows += json.loads(text)
    rows += rows[::7]
    random.Random(0).shuffle(rows)
    return rows


def shared_out(path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_BYTES", 3000)
        partitions = [pickle.loads(pickle.dumps(partition.anchored())) for partition in plan([path])]
    assert len(partitions) > 1
    return [item for partition in partitions for item in read_partition(partition)]


@pytest.mark.parametrize("name", ROWS)
def test_lines_and_arrays_give_the_same_runs_in_the_same_order(tmp_path, name):
    array = tmp_path / "spans.json"
    array.write_text(json.dumps(mixed(name), indent=1))
    for path in (array, write_lines(tmp_path / "spans.jsonl", mixed(name))):
        assert [run.complete for run in items(path)] == [True] * 6
        assert shared_out(path) == items(path)


@pytest.mark.parametrize("name", ROWS)
def test_a_fault_is_reported_once_and_a_half_written_line_leaves_every_run_incomplete(tmp_path, name):
    lines = [*map(json.dumps, mixed(name)), '{"id": "']
    lines[3:3] = ['{"spanId": "x", "attributes": 1}', "{broken"]
    path = tmp_path / "spans.jsonl"
    path.write_text("\n".join(lines))
    read = shared_out(path)
    assert read == items(path)
    assert [item.diagnostic.line for item in read if isinstance(item, Broken)] == [5, 4]
    assert [item.complete for item in read if isinstance(item, Trajectory)] == [False] * 6


def test_a_record_may_hold_several_runs_and_a_run_several_traces(tmp_path):
    spans = [span for at in range(24) for span in sdk_dump(RUN, trace=f"T{at}", **{"session.id": f"S{at // 2}"})]
    spans[20:20] = [{"span_id": "ping", "trace_id": "health", "attributes": {}}]
    pages = [{"spans": spans[at : at + 4]} for at in range(0, len(spans), 4)]
    pages[9]["spans"].append({"spanId": "x", "attributes": 1})
    path = write_lines(tmp_path / "spans.jsonl", pages)
    broken, *runs = read = shared_out(path)
    assert read == items(path)
    assert (broken.diagnostic.line, [run.id for run in runs]) == (10, [f"S{at}" for at in range(12)])


def test_compressed_spans_are_shared_out_too(tmp_path):
    plain = write_lines(tmp_path / "spans.jsonl", mixed("langfuse-rows"))
    packed = tmp_path / "spans.jsonl.gz"
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    assert [run.events for run in shared_out(packed)] == [run.events for run in items(plain)]
