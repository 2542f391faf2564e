"""The program that a client runs for each event, with the payload on stdin and the reply on stdout.

Every client lets a call run if its hook crashes or is slow, so any fault here becomes a refusal. It starts once for
each call, and so does without the command line's parser.
"""

import gc
import os
import signal
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self

import msgspec

from bjc.guard.clients import CLIENTS, Json, Moment, Payload
from bjc.guard.core import Guard
from bjc.guard.policy import Decision, Policy
from bjc.guard.protection import Protection
from bjc.guard.sessions import Session, locked_session
from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import cache_folder
from bjc_base.masking import Masker
from bjc_compiler.load import locate_judge
from bjc_runtime.events import Event, kind_of
from bjc_runtime.traces.parts import GUARD_NOTICE
from bjc_runtime.traces.values import as_text, decode, dig

MODULE = "bjc.guard.hook"
_FLAGS = ("observe", "ask", "unprotected")
_HARMLESS_EVENTS = ("SessionEnd", "SubagentStart", "Notification", "PreCompact", "PostCompact", "PreCompress")


class Hook(NamedTuple):
    """An installed guard. All of it is in the command that the client runs."""

    client: str
    judge: Path
    project: Path
    state: Path
    observe: bool = False
    ask: bool = False
    unprotected: bool = False

    @classmethod
    def from_arguments(cls, arguments: list[str]) -> Self:
        client, judge, project, state, *flags = arguments
        if client not in CLIENTS or {flag.removeprefix("--") for flag in flags} - set(_FLAGS):
            raise ValueError(f"unknown arguments: {' '.join(arguments)}")
        chosen = {flag: f"--{flag}" in flags for flag in _FLAGS}
        return cls(client, Path(judge), Path(project), Path(state), **chosen)

    @property
    def arguments(self) -> list[str]:
        flags = [f"--{flag}" for flag in _FLAGS if getattr(self, flag)]
        return [self.client, str(self.judge), str(self.project), str(self.state), *flags]

    @property
    def seconds(self) -> int:
        """How long it may take. The client is told to wait a little longer."""
        return 240 if self.ask else 50

    @property
    def way_out(self) -> str:
        return (
            f"To the user: in {self.project}, `bjc hook status` checks it, `bjc hook install JUDGE --client "
            f"{self.client}` sets the guard up again, and `bjc hook uninstall --client {self.client}` removes it."
        )


def respond(hook: Hook, given: Any) -> Json:
    """The reply to one payload."""
    if (event := as_text(dig(given, "hook_event_name"))) in _HARMLESS_EVENTS:
        return {}
    try:
        if event not in CLIENTS[hook.client].events:
            raise BjcError(f"this is not a payload that bjc knows from {CLIENTS[hook.client].title}")
        return _respond(hook, msgspec.convert(given, Payload))
    except BjcError as error:
        return _out_of_order(hook, given, str(error))
    except Exception as error:
        return _out_of_order(hook, given, f"cannot handle this {event}: {type(error).__name__}: {error}")


def _out_of_order(hook: Hook, given: Any, fault: str) -> Json:
    """Raises BjcError if it is not known what kind of reply would stop the agent."""
    moment = CLIENTS[hook.client].events.get(as_text(dig(given, "hook_event_name")))
    effect = "nothing is being observed" if hook.observe else "no call may run"
    message = Masker().text(f"{GUARD_NOTICE} the guard is out of order, so {effect}.\n{fault}\n{hook.way_out}")
    if hook.observe:
        return {"systemMessage": message}
    if moment is None:
        raise BjcError(message)
    if moment is Moment.CALL:
        return {**CLIENTS[hook.client].refusal(message), "systemMessage": message}
    if moment is Moment.STOP and not given.get("stop_hook_active"):
        return {"decision": "block", "reason": message}
    return {"systemMessage": message}


def _respond(hook: Hook, payload: Payload) -> Json:
    client = CLIENTS[hook.client]
    with locked_session(hook.state, payload.session_id, hook.seconds) as session:
        try:
            policy = Policy(hook.judge, observe=hook.observe, ask=hook.ask, report=session.note)
        except BjcError as error:
            fault = error
            if client.events[payload.hook_event_name] is Moment.CALL:
                session.note(f"{payload.tool_name}: the judge could not be loaded", Decision("block"))
            else:  # It has happened all the same, and counts once the judge is repaired.
                session.state.backlog.append(msgspec.to_builtins(payload))
        else:
            guard = _guard_of(session, policy, hook, payload)
            return client(guard, session.state, payload).answer()
    raise fault  # Outside the block, so that the session is saved.


def _guard_of(session: Session, policy: Policy, hook: Hook, payload: Payload) -> Guard:
    """The session's guard, up to date with all that came before the payload."""
    client, state = CLIENTS[hook.client], session.state
    guard = session.guard(policy)
    missed = [msgspec.convert(given, Payload) for given in state.backlog]
    if not state.begun:
        state.begun = True
        opening = missed[0] if missed else payload
        if not missed or opening.source == "resume":  # Otherwise the log would repeat what was missed.
            guard.recall_events(_history(opening))
            state.speech.skip(opening.transcript_path)
    for earlier in missed:
        with suppress(ValueError, KeyError):  # A malformed one would otherwise fail every hook from now on.
            client(guard, state, earlier).answer()
    state.backlog = []
    if not hook.unprotected:
        guard.own_rules = lambda call: _protection(hook, policy, Path(payload.cwd)).violations(call)
    return guard


def _protection(hook: Hook, policy: Policy, cwd: Path) -> Protection:
    """The client may be running in a copy of the project, such as a git worktree, with the settings of that copy."""
    client = CLIENTS[hook.client]
    names = [*client.switches, *(other.settings for other in CLIENTS.values())]
    files = [folder / os.path.expanduser(name) for folder, name in product({hook.project, cwd}, names)]
    folders = [hook.state, cache_folder("judges")]
    return Protection(locate_judge(hook.judge), [*files, hook.judge], folders, policy.engine.compiled.acts)


def _history(payload: Payload) -> list[Event]:
    """What a session did before the guard knew it: it was resumed or forked, or its state was cleared away."""
    path = Path(payload.transcript_path or "")
    if payload.source in ("startup", "clear") or not path.is_file() or not path.stat().st_size:
        return []
    from bjc_runtime.traces import read_traces

    try:
        events = [event for run in read_traces(path) for event in run.events]
    except BjcError as error:
        problem = f"the session so far cannot be read: {error.diagnostics[0].message}"
        raise BjcError(Diagnostic(problem, str(path), hint="start a new session")) from None
    while events and (kind_of(events[-1]) == "call" or events[-1].content == payload.prompt):
        events.pop()  # The log may be ahead, and hold what is being asked about now.
    return events


def _exit_with(reply: Json) -> NoReturn:
    sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n" if reply else b"")
    sys.stdout.flush()
    os._exit(0)  # Taking the modules down would add a tenth to each call.


def main() -> None:
    gc.disable()  # The process is too short-lived to need it.
    hook = Hook.from_arguments(sys.argv[1:])
    try:
        given = decode(sys.stdin.buffer.read())
    except (ValueError, RecursionError):
        given = None
    signal.signal(signal.SIGALRM, lambda *_: _exit_with(_out_of_order(hook, given, "it took too long to decide")))
    signal.alarm(hook.seconds)
    try:
        _exit_with(respond(hook, given))
    except BjcError as error:
        print(error.args[0], file=sys.stderr)
        sys.exit(2)  # Every client takes this, with a message, for a refusal.


if __name__ == "__main__":
    main()
