import json

from bjc_runtime.traces import read_traces
from bjc_runtime.traces.partitions import ReadOptions, plan, read_partition


def one(*inputs, **options):
    (trajectory,) = read_traces(*inputs, **options)
    return trajectory


def items(*inputs, **options):
    """Trajectories, with what was broken or skipped."""
    return [item for partition in plan(inputs, ReadOptions(**options)) for item in read_partition(partition)]


def outline(trajectory):
    """Steps are apart by `|`. An event is marked `!` if failed, `-` if denied, `?` if unparsed, and with its agent."""
    steps = {}
    for event in trajectory.events:
        name = f"{event.actor}:{event.action}" if event.actor == "user" or event.kind == "message" else event.action
        steps.setdefault(event.step, []).append(
            name
            + "!" * bool(event.error)
            + "-" * bool(event.denied)
            + "?" * bool(event.unparsed)
            + f"[{event.agent}]" * bool(event.agent)
        )
    return " | ".join(map(" ".join, steps.values()))


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def native(name="t", **event):
    return {"id": name, "complete": True, "events": [{"id": "e1", "actor": "agent", "action": "pay", **event}]}


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def calls(*listed, text=None):
    """Each call is (id, name, arguments)."""
    made = [{"id": link, "function": {"name": name, "arguments": json.dumps(args)}} for link, name, args in listed]
    return {"role": "assistant", "content": text, "tool_calls": made}


def returns(link, text):
    return {"role": "tool", "tool_call_id": link, "content": text}
