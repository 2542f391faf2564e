"""Cases that run the user's own agent, as a Python function or a command, or that name its recorded log."""

import inspect
import json
import math
import sys
from collections.abc import Callable, Coroutine, Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from threading import Lock, Thread
from time import perf_counter
from types import ModuleType
from typing import TYPE_CHECKING, Any

from bjc_models.running import ExternalProgram, Late, result_of, within
from bjc_runtime.traces import read_traces
from bjc_suites.agent_answers import logged_reply, printed_reply, returned_reply
from bjc_suites.parts import Invalid, NotScored, Provider, Reply, Request

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_COMMAND_TIMEOUT_SECONDS = 300
_STARTING_LOOP = Lock()


class _Agent(Provider):
    timeout: float | None

    def run(self, task: dict[str, Any]) -> Any:
        raise NotImplementedError

    def read(self, answer: Any) -> Reply:
        return returned_reply(answer)

    def complete(self, request: Request) -> Reply:
        task = {
            "id": request.id,
            "prompt": request.messages[-1]["content"] if request.prompt is None else request.prompt,
            "messages": request.messages,
            "vars": request.vars,
            "model": request.model,
            "temperature": request.temperature,
            "maxTokens": request.max_tokens,
            "tools": request.tools,
            "repeat": request.repeat,
        }
        task = deepcopy(task)  # Agents append to the messages that they are given.
        started = perf_counter()
        try:
            answer = self.run(task)
        except Late:
            raise NotScored(f"the agent ran past its {self.timeout:g} s; raise `timeoutSeconds`") from None
        latency_ms = round(1000 * (perf_counter() - started), 1)
        reply = self.read(answer)
        reply.latency_ms = latency_ms
        return reply


class CommandAgent(_Agent):
    timeout: float

    def __init__(self, command: str | Sequence[str], folder: Path, timeout: float | None) -> None:
        self.timeout = timeout or _COMMAND_TIMEOUT_SECONDS
        try:
            self._program = ExternalProgram(command, folder)
        except ValueError as error:
            hint = "it runs without a shell, and a path starts from the suite's folder"
            raise Invalid(str(error), hint=hint) from None

    def run(self, task: dict[str, Any]) -> str:
        try:
            return self._program.run(json.dumps(task).encode() + b"\n", self.timeout)
        except ChildProcessError as error:
            raise NotScored(str(error)) from None

    def read(self, answer: str) -> Reply:
        return printed_reply(answer.rstrip("\r\n"))


class FunctionAgent(_Agent):
    def __init__(self, target: Callable[[dict[str, Any]], Any] | str, folder: Path, timeout: float | None) -> None:
        self.timeout = timeout
        self._function = _import(target, folder) if isinstance(target, str) else target
        if not callable(self._function):
            raise Invalid(f"`{target}` is not a function", hint="write `agent: FILE.py:FUNCTION`")

    def run(self, task: dict[str, Any]) -> Any:
        answer = within(self.timeout, lambda: self._function(task)) if self.timeout else self._function(task)
        if inspect.iscoroutine(answer):
            return _awaited(answer, self.timeout or math.inf)
        return answer


def _awaited(coroutine: Coroutine[Any, Any, Any], seconds: float) -> Any:
    """All cases share one event loop, since an agent's connections belong to the loop that opened them."""
    import asyncio

    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await coroutine, None
        except (SystemExit, KeyboardInterrupt) as error:  # These would stop the loop, and strand every other case.
            return None, error

    with _STARTING_LOOP:
        future = asyncio.run_coroutine_threadsafe(outcome(), _shared_loop())
    try:
        answer, error = result_of(future, seconds)
    finally:
        future.cancel()
    if error:
        raise error
    return answer


@cache
def _shared_loop() -> "AbstractEventLoop":
    import asyncio

    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _import(target: str, folder: Path) -> Any:
    module, _, name = target.rpartition(":")
    if not module:
        raise Invalid(f"`{target}` names no function", hint="write FILE.py:FUNCTION or MODULE:FUNCTION")
    file = (folder / module).resolve() if module.endswith(".py") else None
    roots = [file.parent] if file else [Path.cwd(), folder.resolve()]
    for root in map(str, roots):
        if root not in sys.path:
            sys.path.insert(0, root)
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


class RecordedLog(Provider):
    """Each trajectory in the log is one run of the case."""

    def __init__(self, path: Path) -> None:
        self.trajectories = list(read_traces(path))
        if not self.trajectories:
            raise Invalid(f"{path} holds no agent run", hint="see what bjc reads with `bjc events`")

    def complete(self, request: Request) -> Reply:
        return logged_reply(self.trajectories[request.repeat])
