"""The latency of a live monitor with 20 rules, and one rule beside invariant-ai.

invariant-ai needs an older `openai`, so install it in an environment of its own and set INVARIANT_PYTHON to that
environment's Python.
"""

import json
import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from time import perf_counter_ns
from typing import Any

from benchmarks.inputs import EXAMPLE, Json, judge_text, trajectories
from benchmarks.measure import at_most, print_table, quickest
from bjc_compiler.build import build_judge
from bjc_compiler.load import load_judge
from bjc_grammar.parse import parse_judge
from bjc_runtime.events import Event, kind_of
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.judge import Judge
from bjc_runtime.traces import read_traces

TOOLS = ("deploy", "run_tests", "probe", "edit_code", "set_flag")
FORMS = (
    "each {0}(service exists, service = $s) preceded by run_tests(service = $s)",
    "each {0} followed by {0}_result within 5 steps",
    'never {0}(service = "vault") after user:message(@content contains "incident")',
    "count {0} <= 3 after user:message before agent:message",
)
SAME_ORDER = "each refund(order = $order) preceded by get_order(order = $order)"
CONFIRMED = 'each cancel preceded by user:message(ask "Agreed?") since cancel'
RENTALS = EXAMPLE.with_name("car-rental")
SAMPLE = 20_000


def _engine(checks: Sequence[str]) -> Engine:
    return Engine(build_judge(parse_judge(judge_text(checks), "benchmark.bj")))


def _microseconds(function: Callable[[Any], object], argument: object) -> float:
    start = perf_counter_ns()
    function(argument)
    return (perf_counter_ns() - start) / 1000


def _latencies() -> Iterator[list[object]]:
    engine = _engine([form.format(tool) for tool in TOOLS for form in FORMS])
    for name, monitor in {
        "Generated module": engine.compiled.module.Monitor(),
        "bjc.load": Judge(engine).monitor(),
    }.items():
        events = cycle(next(trajectories(1, SAMPLE))["events"])
        for earlier in (0, 1_000_000):
            for event in islice(events, earlier):
                monitor.step(event)
            times = [
                (_microseconds(monitor.would_violate, event), _microseconds(monitor.step, event))
                for event in islice(events, SAMPLE)
            ]
            medians = [median(column) for column in zip(*times, strict=True)]
            yield [name, f"{earlier:,}", *(f"{time:.1f} µs" for time in medians), at_most(max(medians), 5)]


def _with_memory() -> Iterator[list[object]]:
    """Each call of the example's runs, on one monitor that has taken those runs over and over."""
    compiled = load_judge(RENTALS)
    events = [event for run in read_traces(RENTALS / "traces") for event in run.events]
    monitor = compiled.module.Monitor(compiled.skip_questions)
    for earlier in (0, 100_000):
        for event in islice(cycle(events), earlier):
            monitor.step(event)
        times = []
        for event in events * 5:
            if kind_of(event) == "call":
                times.append(_microseconds(monitor.would_violate, event))
            monitor.step(event)
        yield ["car-rental", f"{earlier:,}", *(f"{time:.1f} µs" for time in (median(times), mean(times), max(times)))]


def _with_a_question() -> Iterator[list[object]]:
    """The user says yes, and the agent acts. The question is answered at once."""
    monitor = _engine([CONFIRMED]).compiled.module.Monitor(lambda question: True)
    yes, cancel = Event("yes", "user", "message", "Yes."), Event("cancel", "agent", "cancel")
    for earlier in (0, 20_000):
        times = []
        for _ in range(earlier // 2 + 200):
            monitor.step(yes)
            times.append(_microseconds(monitor.would_violate, cancel))
            monitor.step(cancel)
        times = times[-200:]
        yield ["One `ask`", f"{earlier:,}", *(f"{time:.1f} µs" for time in (median(times), mean(times), max(times)))]


def _conversation(orders: int) -> list[Json]:
    """Each order is looked up and refunded. The last call refunds one that was not looked up."""
    calls = [(name, f"o{number}") for number in range(orders) for name in ("get_order", "refund")]
    messages: list[Json] = [{"role": "user", "content": "Refund my orders."}]
    for number, (name, order) in enumerate([*calls, ("refund", "stranger")]):
        call = {"id": f"c{number}", "type": "function", "function": {"name": name, "arguments": {"order": order}}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": "ok"})
    return messages[:-1]


def _beside_invariant(interpreter: str) -> Iterator[list[object]]:
    judge = Judge(_engine([SAME_ORDER]))
    for orders in (5, 20, 80):
        messages = _conversation(orders)
        script = Path(__file__).with_name("invariant_policy.py")
        theirs = json.loads(subprocess.check_output([interpreter, "-P", script], input=json.dumps(messages).encode()))
        monitor = judge.monitor()
        for message in messages[:-1]:
            monitor.step(message)
        assert len(monitor.would_violate(messages[-1])) == len(judge.judge(messages).violations) == 1
        ours = {"guard": partial(monitor.would_violate, messages[-1]), "judge": partial(judge.judge, messages)}
        for job, function in ours.items():
            seconds = quickest(function, repeats=20)
            times = (f"{time * 1000:.3f} ms" for time in (seconds, theirs[job]))
            yield [job, len(messages), *times, f"{theirs[job] / seconds:,.0f}x"]


def main() -> None:
    print_table(["Monitor", "Earlier events", "would_violate, median", "step, median", "Target"], _latencies())
    columns = ["Judge", "Earlier events", "would_violate, median", "Mean", "Slowest"]
    print_table(columns, [*_with_memory(), *_with_a_question()])
    if interpreter := os.environ.get("INVARIANT_PYTHON"):
        print(f"`{SAME_ORDER}`, on chat messages: a guard on the next call, and a verdict on all. The aim is 100x.\n")
        print_table(["Job", "Messages", "bjc", "invariant-ai", "Ratio"], _beside_invariant(interpreter))
    else:
        print("invariant-ai was left out: set INVARIANT_PYTHON to a Python that has it.\n")
