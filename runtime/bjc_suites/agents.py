"""Cases that run the user's own agent, as a Python function or a command, or that name its recorded log."""

import inspect
import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from copy import deepcopy
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread
from time import perf_counter
from types import ModuleType
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bjc_base.errors import BjcError
from bjc_runtime.events import Trajectory, kind_of
from bjc_runtime.traces import read_traces
from bjc_suites.parts import Invalid, NotNegative, NotScored, Provider, Reply, Request, ToolCall


class _NoLog(NotScored):
    pass


class _Envelope(Struct, rename="camel", forbid_unknown_fields=True):
    """How an agent says more than its log does."""

    output: str | None = None
    log: Any = None
    cost_usd: NotNegative | None = None


class Function(Provider):
    def __init__(self, target: Callable[[dict[str, Any]], Any] | str, folder: Path, timeout: float | None) -> None:
        self.timeout = timeout
        self.function = _import(target, folder) if isinstance(target, str) else target
        if not callable(self.function):
            raise Invalid(f"`{target}` is not a function", hint="write `agent: FILE.py:FUNCTION`")

    def complete(self, request: Request) -> Reply:
        task = deepcopy(_task(request))  # Agents append to the messages that they are given.
        started = perf_counter()
        answer = _within(self.timeout, lambda: self._call(task)) if self.timeout else self._call(task)
        latency = _milliseconds_since(started)
        return replace(Reply(answer) if isinstance(answer, str) else _reply(answer), latency_ms=latency)

    def _call(self, task: dict[str, Any]) -> Any:
        answer = self.function(task)
        if inspect.iscoroutine(answer):
            import asyncio

            return asyncio.run(answer)
        return answer


def _within(seconds: float, call: Callable[[], Any]) -> Any:
    """Python cannot stop a function, so a late one is left behind, in a thread that does not delay the exit."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    thread = Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome.done():
        raise _late(seconds)
    return outcome.result()


def _late(seconds: float) -> NotScored:
    return NotScored(f"the agent ran past its {seconds:g} s; raise `timeoutSeconds`")


def _import(target: str, folder: Path) -> Any:
    module, _, name = target.rpartition(":")
    if not module:
        raise Invalid(f"`{target}` names no function", hint="write FILE.py:FUNCTION or MODULE:FUNCTION")
    file = (folder / module).resolve() if module.endswith(".py") else None
    for root in [file.parent] if file else [Path.cwd(), folder.resolve()]:
        if str(root) not in sys.path:
            sys.path.insert(0, str(root))
    try:
        return getattr(_run_module(file, file.read_bytes()), name) if file else resolve_name(target)
    except (Exception, SystemExit) as error:
        raise Invalid(f"cannot load the agent `{target}`: {type(error).__name__}: {error}") from None


@cache
def _run_module(file: Path, source: bytes) -> ModuleType:
    """Once for all its cases, and under a name of its own, as two suites may each have an agent.py."""
    module = ModuleType(f"_bjc_agent_{hash(file):x}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(source, file, "exec"), vars(module))
    return module


class Command(Provider):
    def __init__(self, command: str | Sequence[str], folder: Path, timeout: float) -> None:
        try:
            self.words = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise Invalid(f"cannot split the command into words: {error}") from None
        self.folder = folder
        self.timeout = timeout
        program = self.words[0] if self.words else ""
        if not shutil.which(folder.resolve() / program if "/" in program else program):
            raise Invalid(f"there is no program `{program}` to run", hint="a path starts from the suite's folder")

    def complete(self, request: Request) -> Reply:
        task = json.dumps(_task(request)).encode() + b"\n"
        started = perf_counter()
        try:
            done = subprocess.run(self.words, input=task, capture_output=True, cwd=self.folder, timeout=self.timeout)
        except subprocess.TimeoutExpired:
            raise _late(self.timeout) from None
        latency = _milliseconds_since(started)
        if done.returncode:
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise NotScored(f"the command exited with {done.returncode}: {last_line}")
        printed = done.stdout.decode("utf-8-sig", errors="replace").rstrip("\r\n")
        try:
            return replace(_reply(_records(printed)), latency_ms=latency)
        except (ValueError, _NoLog):  # Then it is the answer itself.
            return Reply(printed, latency_ms=latency)


def _milliseconds_since(started: float) -> float:
    return round(1000 * (perf_counter() - started), 1)


def _records(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return [json.loads(line) for line in text.split("\n") if line.strip()]


class Log(Provider):
    """Each trajectory in the log is one run of the case."""

    def __init__(self, path: Path) -> None:
        self.trajectories = list(read_traces(path))
        if not self.trajectories:
            raise Invalid(f"{path} holds no agent run", hint="see what bjc reads with `bjc events`")

    def complete(self, request: Request) -> Reply:
        return _reply_in(self.trajectories[request.repeat])


def _task(request: Request) -> dict[str, Any]:
    last = request.messages[-1]["content"]
    return {
        "id": request.id,
        "prompt": last if request.prompt is None else request.prompt,
        "messages": request.messages,
        "vars": request.vars,
        "model": request.model,
        "temperature": request.temperature,
        "maxTokens": request.max_tokens,
        "tools": request.tools,
        "repeat": request.repeat,
    }


def _reply(answer: Any) -> Reply:
    try:
        envelope = msgspec.convert(answer, _Envelope)
    except msgspec.ValidationError:
        envelope = _Envelope(log=answer)
    only_text = envelope.log is None and envelope.output is not None
    reply = Reply("") if only_text else _reply_in(_trajectory(envelope.log))
    reply.output = reply.output if envelope.output is None else envelope.output
    reply.cost_usd = envelope.cost_usd
    return reply


def _trajectory(log: Any) -> Trajectory:
    if isinstance(log, Trajectory):
        return log
    # `read_traces` would take a string for the name of a file.
    if (
        not log
        or not isinstance(log, dict | list)
        or (isinstance(log, list) and any(isinstance(item, str) for item in log))
    ):
        raise _NoLog(f"the agent returned {log!r}, which is neither text nor a log")
    try:
        found = list(read_traces(log, complete=not (isinstance(log, dict) and log.get("complete") is False)))
    except BjcError as error:
        raise _NoLog(
            f"the agent returned no text, and no log that can be read: {error.diagnostics[0].message}"
        ) from None
    if len(found) != 1:
        raise (NotScored if found else _NoLog)(f"the agent's log holds {len(found)} runs, and a case takes one")
    return found[0]


def _reply_in(trajectory: Trajectory) -> Reply:
    own = [event for event in trajectory.events if event.actor == "agent"]
    said = [event.content for event in own if kind_of(event) == "message" and not event.agent]
    calls = [ToolCall(event.action, event.metadata or {}) for event in own if kind_of(event) == "call"]
    return Reply(said[-1] if said else "", tool_calls=calls, trajectory=trajectory)
