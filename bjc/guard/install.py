"""Puts the guard into a client's settings, takes it out again, and reports on it."""

import json
import os
import re
import shlex
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from bjc.guard.clients import CLIENTS, Json, Moment
from bjc.guard.hook import MODULE, Hook
from bjc.guard.policy import Policy
from bjc.guard.sessions import latest_decisions
from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import read_text, write_files
from bjc_base.text import counted
from bjc_compiler.load import locate_judge
from bjc_runtime.traces.parts import GUARD_NOTICE
from bjc_runtime.traces.values import dig

GRACE_SECONDS = 10
"""The client waits this much longer than the hook allows itself, so that the hook can still refuse."""


def install(judge: Path, client: str, project: Path, **flags: bool) -> Iterator[str]:
    """Yields what to tell the user."""
    if os.name == "nt":
        raise BjcError(Diagnostic("hooks need Linux or macOS", hint="run the client and bjc under WSL"))
    if not project.is_dir():
        raise BjcError(Diagnostic("there is no such folder", str(project)))
    project, protocol = project.resolve(), CLIENTS[client]
    if not judge.is_file():  # A spec that the user named stays the way to its judge, so that any edit to it is noticed.
        judge = locate_judge(judge)
    hook = Hook(client, judge.absolute(), project, _state_folder(project, client), **flags)
    policy = Policy(hook.judge, ask=hook.ask)
    path = project / protocol.settings
    settings = _read_settings(path)
    _, replaced = _installed(settings) or (None, None)
    _remove_ours(settings)
    for event, moment in protocol.events.items():
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        groups.append({"hooks": [_entry(hook, before_a_call=moment is Moment.CALL)]})
    _write_settings(path, settings)
    yield f"Installed the guard for {protocol.title} in {path}."
    if replaced and replaced.judge != hook.judge:
        yield f"It replaces the guard of {replaced.judge}."
    yield from _describe(hook, policy)
    yield protocol.first_use


def uninstall(client: str, project: Path) -> bool:
    """Whether there was a guard to remove."""
    path = project / CLIENTS[client].settings
    settings = _guarded_settings(path)
    if not _remove_ours(settings):
        return False
    if settings or path.is_symlink():
        _write_settings(path, settings)
    else:
        path.unlink()
    shutil.rmtree(_state_folder(project.resolve(), client), ignore_errors=True)
    return True


def status(client: str, project: Path, limit: int) -> tuple[list[str], bool]:
    """The lines to print, which are none if it is not installed, and whether it is in order."""
    protocol = CLIENTS[client]
    settings = _guarded_settings(project / protocol.settings)
    if (found := _installed(settings)) is None:
        return [], True
    python, hook = found
    lines = [f"{protocol.title}: installed in {protocol.settings}"]
    faults = list(_faults(python, hook, settings))
    try:
        lines += _describe(hook, Policy(hook.judge, ask=hook.ask))
    except BjcError as error:
        faults.append(str(error))
    if hook.project != project.resolve():
        lines.append(f"It was installed in {hook.project}. Install it again to give this folder a guard of its own.")
    lines += [f"Out of order: {fault}" for fault in faults]
    lines.append(f"State: {hook.state}")
    decisions = latest_decisions(hook.state, limit)
    lines.append("Latest decisions:" if decisions else f"No decisions yet. {protocol.first_use}")
    for moment, action, subject, rules in decisions:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))
        shown = f"would {action}" if hook.observe and action != "allow" else action
        lines.append(f"  {when}  {shown:7}  {subject}" + (f"  [{rules}]" if rules else ""))
    return lines, not faults


def _faults(python: str, hook: Hook, settings: Json) -> Iterator[str]:
    protocol = CLIENTS[hook.client]
    if not os.path.exists(python):
        yield f"{python} is gone. Install the hook again."
    if missing := protocol.events.keys() - {event for event, _, _ in _our_entries(settings)}:
        yield f"it has no hook for {', '.join(sorted(missing))}. Install the hook again."
    for name in (protocol.settings, *protocol.switches):
        path = hook.project / os.path.expanduser(name)
        if hook.client == "claude" and path.is_file() and re.search(r'"disableAllHooks"\s*:\s*true', read_text(path)):
            yield f"{path} turns all hooks off, with disableAllHooks."


def _describe(hook: Hook, policy: Policy) -> Iterator[str]:
    modes = [rule["guard"] for rule in policy.rules.values()]
    tally = ", ".join(f"{modes.count(mode)} {mode}" for mode in ("block", "confirm", "warn", "off") if mode in modes)
    yield f"Judge: {hook.judge} ({counted(len(modes), 'rule')}: {tally})"
    if hook.observe:
        yield "It only observes: nothing is blocked, and the agent is told nothing."
    if not hook.ask and (asking := [name for name, rule in policy.rules.items() if rule["asks"]]):
        yield f"Questions are not asked without --ask, so these are enforced only in part: {', '.join(asking)}."
    protocol, shells = CLIENTS[hook.client], {client.shell for client in CLIENTS.values()}
    for name, rule in policy.rules.items():
        if (named := shells & rule["actions"].keys()) and protocol.shell not in named:
            yield f'"{name}" names {min(named)}, but the shell here is {protocol.shell}. @run fits any.'
    if hook.unprotected:
        yield "The agent may change the judge and the hook's settings."


def _state_folder(project: Path, client: str) -> Path:
    """It goes into the command, so that it does not depend on the environment that a client gives its hooks."""
    root = Path(os.environ.get("BJC_STATE_DIR") or user_state_path("bjc")).absolute()
    return root / "hooks" / f"{project.name}-{zlib.crc32(os.fsencode(project)):08x}-{client}"


def _entry(hook: Hook, before_a_call: bool) -> Json:
    protocol = CLIENTS[hook.client]
    # -P keeps the project's own files from being imported in the place of bjc's.
    command = shlex.join([sys.executable, "-P", "-m", MODULE, *hook.arguments])
    timeout = (hook.seconds + GRACE_SECONDS) * protocol.timeout_units_per_second
    if hook.observe or not before_a_call:
        if hook.client == "gemini":  # It takes the shell's 127, for a Python that is gone, as an order to stop.
            command += " || exit 1"
        return {"type": "command", "command": command, "timeout": timeout}
    # The shell refuses the call even if Python or bjc has been removed.
    message = shlex.quote(f"{GUARD_NOTICE} the guard failed, so no call may run. {hook.way_out}")
    command += f" || {{ printf '%s\\n' {message} >&2; exit 2; }}"
    return {"type": "command", "command": command, "timeout": timeout, **protocol.call_options}


def _our_entries(settings: Json) -> Iterator[tuple[str, Json, Json]]:
    """Each with its event and its group. Settings are like {"hooks": {EVENT: [{"hooks": [ENTRY]}]}}."""
    for event, groups in settings.get("hooks", {}).items():
        for group in _as_list(groups):  # Gemini CLI keeps options of its own beside the events.
            for entry in _as_list(dig(group, "hooks")):
                if f" -m {MODULE} " in str(dig(entry, "command")):
                    yield event, group, entry


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _installed(settings: Json) -> tuple[str, Hook] | None:
    """The Python that runs the hook, and the hook."""
    for _, _, entry in _our_entries(settings):
        try:
            words = [*shlex.split(entry["command"]), "||"]
            return words[0], Hook.from_arguments(words[words.index(MODULE) + 1 : words.index("||")])
        except ValueError:
            continue  # Edited by hand. `status` reports the events that are left with no hook.
    return None


def _remove_ours(settings: Json) -> bool:
    """Also drops each list that this leaves empty."""
    ours = list(_our_entries(settings))
    for event, group, entry in ours:
        group["hooks"].remove(entry)
        if not group["hooks"]:
            settings["hooks"][event].remove(group)
        if not settings["hooks"][event]:
            del settings["hooks"][event]
        if not settings["hooks"]:
            del settings["hooks"]
    return bool(ours)


def _guarded_settings(path: Path) -> Json:
    """Empty unless they hold a guard, so that those of another client need not be plain JSON."""
    return _read_settings(path) if path.is_file() and MODULE in read_text(path) else {}


def _read_settings(path: Path) -> Json:
    text = read_text(path) if path.exists() else ""
    try:
        settings = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        hint = "bjc rewrites this file, so it must be plain JSON, with no comments or trailing commas"
        problem = Diagnostic(f"this is not JSON: {error.msg}", str(path), error.lineno, error.colno, hint=hint)
        raise BjcError(problem) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    events = chain.from_iterable(client.events for client in CLIENTS.values())
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in events):
        hint = 'write {"hooks": {EVENT: [...]}}'
        raise BjcError(Diagnostic("these are not a client's settings", str(path), hint=hint))
    return dict(settings)


def _write_settings(path: Path, settings: Json) -> None:
    write_files({path: json.dumps(settings, indent=2, ensure_ascii=False) + "\n"})
