"""Cases that run the user's own agent, as a Python function or a command, or that name its recorded log."""

import inspect
import json
import re
import sys
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from threading import Lock, Thread
from time import perf_counter
from types import ModuleType
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bjc_base.errors import BjcError
from bjc_models.replies import ToolCall
from bjc_models.running import Late, Program, within
from bjc_runtime.events import Trajectory, kind_of
from bjc_runtime.traces import read_traces
from bjc_suites.parts import Invalid, NotNegative, NotScored, Provider, Reply, Request

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_STARTING_LOOP = Lock()
_LINE_THAT_OPENS_JSON = re.compile(r"(?m)^(?:\{|\[\s*\{)")
_CUT_JSON = re.compile(r'(?m)^(?:\[\s*)?\{\s*"')
_PART_OF_A_LOG = re.compile(r"""["'](role|actor)["']:\s*["'](assistant|agent|tool)["']""")
_ENVELOPE = re.compile(r'\{\s*"output":')
_ENVELOPE_KEYS = {"output", "log", "costUsd"}
_LOGGER_KEYS = {"level", "levelname", "severity"}


class _NoLog(NotScored):
    pass


class _Envelope(Struct, rename="camel", forbid_unknown_fields=True):
    """How an agent says more than its log does."""

    output: str | None = None
    log: Any = None
    cost_usd: NotNegative | None = None


class FunctionAgent(Provider):
    def __init__(self, target: Callable[[dict[str, Any]], Any] | str, folder: Path, timeout: float | None) -> None:
        self.timeout = timeout
        self.function = _import(target, folder) if isinstance(target, str) else target
        if not callable(self.function):
            raise Invalid(f"`{target}` is not a function", hint="write `agent: FILE.py:FUNCTION`")

    def complete(self, request: Request) -> Reply:
        task = deepcopy(_task(request))  # Agents append to the messages that they are given.
        started = perf_counter()
        try:
            answer = within(self.timeout, lambda: self.function(task)) if self.timeout else self.function(task)
            if inspect.iscoroutine(answer):
                answer = _awaited(answer, self.timeout)
        except Late:
            raise _late(self.timeout or 0) from None
        latency = _milliseconds_since(started)
        return replace(Reply(answer) if isinstance(answer, str) else _reply(answer), latency_ms=latency)


def _awaited(coroutine: Coroutine[Any, Any, Any], seconds: float | None) -> Any:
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
        answer, error = within(seconds, future.result) if seconds else future.result()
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


class CommandAgent(Provider):
    def __init__(self, command: str | Sequence[str], folder: Path, timeout: float) -> None:
        try:
            self.program = Program(command, folder)
        except ValueError as error:
            raise Invalid(
                str(error), hint="it runs without a shell, and a path starts from the suite's folder"
            ) from None
        self.timeout = timeout

    def complete(self, request: Request) -> Reply:
        task = json.dumps(_task(request)).encode() + b"\n"
        started = perf_counter()
        try:
            printed = self.program.run(task, self.timeout)
        except Late:
            raise _late(self.timeout) from None
        except ChildProcessError as error:
            raise NotScored(str(error)) from None
        latency = _milliseconds_since(started)
        return replace(_printed_reply(printed.rstrip("\r\n")), latency_ms=latency)


def _printed_reply(printed: str) -> Reply:
    """The log or envelope that a command printed, less any lines of its own logging. With none, the text itself."""
    values, rest = _json_in_lines(printed)
    records = [value for value in values if not (isinstance(value, dict) and value.keys() & _LOGGER_KEYS)]
    reply = _reply_among(records) or _reply_among(values) or _reply_amid_logging(records)
    # In a log of one record a line, any JSON that is left over may be a record that other output ran into.
    damaged = _CUT_JSON.search(rest) or (len(records) > 1 and '{"' in rest)
    if reply and not damaged:
        return reply
    if reply or _holds_part_of_an_answer(printed, rest, records):
        # As text, a tool's result or the prompt would pass for what the agent said.
        raise NotScored("the command printed a log that cannot be read whole; print anything else to standard error")
    return Reply(printed)


def _holds_part_of_an_answer(printed: str, rest: str, records: list[Any]) -> bool:
    buried_envelope = rest.strip() and _ENVELOPE.search(printed)
    return bool(buried_envelope or _PART_OF_A_LOG.search(printed)) or any(_reply_among([each]) for each in records)


def _reply_amid_logging(records: list[Any]) -> Reply | None:
    """One list of messages, or one envelope, is a whole answer. JSON beside it is logging, unless it is a message."""
    whole = [record for record in records if isinstance(record, list) or record.keys() <= _ENVELOPE_KEYS]
    others = [record for record in records if record not in whole]
    return _reply_among(whole) if len(whole) == 1 and not _PART_OF_A_LOG.search(repr(others)) else None


def _json_in_lines(text: str) -> tuple[list[Any], str]:
    """The JSON objects, and lists of them, that start a line; and the rest of the text."""
    values, rest, position = [], [], 0
    for start in _LINE_THAT_OPENS_JSON.finditer(text):
        if start.start() >= position:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder().raw_decode(text, start.start())
                values.append(value)
                rest.append(text[position : start.start()])
                position = end
    return values, "".join(rest) + text[position:]


def _reply_among(values: list[Any]) -> Reply | None:
    try:
        return _reply(values[0] if len(values) == 1 else values)
    except _NoLog:
        return None


def _milliseconds_since(started: float) -> float:
    return round(1000 * (perf_counter() - started), 1)


class RecordedLog(Provider):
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
