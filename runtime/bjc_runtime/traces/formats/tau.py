"""tau-bench and tau2-bench results. A task's hidden instruction and expected actions are never read."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_tools
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import dig, has, pick


def _timeline(messages: Any, path: str) -> Timeline:
    timeline = Timeline()
    timeline.add_messages(messages, path)
    for event in timeline.events:
        if event.kind == "result" and event.error is None and event.content.startswith("Error"):
            event.error = True
    return timeline


def _read_tau(log: Log) -> Iterator[Trajectory]:
    run = log.value
    name = f"task-{run['task_id']}-trial-{run.get('trial') or 0}" if "task_id" in run else log.id
    complete = dig(run, "info", "reward_info") is not None
    yield _timeline(run["traj"], "traj").trajectory(name, complete, metadata=pick(run, "task_id", "trial", "reward"))


def _read_simulation(run: Any, path: str, default_id: str, about: Any = None) -> Trajectory:
    metadata = pick(run, "task_id", "trial", "termination_reason") | pick(run.get("reward_info") or {}, "reward")
    metadata["model"] = dig(about, "agent_info", "llm")
    tools = parse_tools((dig(about, "environment_info", "tool_defs") or {}).values())
    complete = run.get("termination_reason") in ("user_stop", "agent_stop")
    timeline = _timeline(run["messages"], f"{path}messages")
    return timeline.trajectory(str(run.get("id") or default_id), complete, metadata=metadata, tools=tools)


def _read_tau2(log: Log) -> Iterator[Trajectory]:
    runs = log.value.get("simulations", [log.value])
    if len(runs) == 1:  # As each of a large file's is given.
        yield _read_simulation(runs[0], "", log.id, log.value.get("info"))
        return
    for index, run in enumerate(runs):
        with log.reading(log.records[0], f"simulations[{index}]"):
            yield _read_simulation(run, f"simulations[{index}].", f"{log.id}#{index + 1}", log.value.get("info"))


def _is_tau2(value: Any) -> bool:
    return has(value, "simulations") or has(value, "task_id", "termination_reason", "messages")


FORMATS = (Format("tau-bench", lambda value: has(value, "traj"), _read_tau), Format("tau2-bench", _is_tau2, _read_tau2))
