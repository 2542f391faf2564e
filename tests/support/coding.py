"""Builds a coding agent's session from a few steps."""

from bjc_runtime.events import Event, Trajectory

PROJECT = "/srv/shop"


def use(tool, arguments, output="", *, error=False, denied=False, agent=None, answered=True):
    """A call and its result. `arguments` is text for a tool that takes free text."""
    metadata = None if isinstance(arguments, str) else arguments
    call = {"actor": "agent", "action": tool, "metadata": metadata, "content": "" if metadata else str(arguments)}
    result = {"actor": "tool", "action": f"{tool}_result", "content": output, "args": metadata}
    result |= {"error": error or None, "denied": denied or None}
    return [event | {"agent": agent} for event in ([call, result] if answered else [call])]


def sh(command, output="", **outcome):
    return use("Bash", {"command": command}, output, **outcome)


def user(text, **fields):
    return [{"actor": "user", "action": "message", "content": text, **fields}]


def session(*steps, cwd=PROJECT):
    events = [event for step in steps for event in step]
    return Trajectory("run", True, [Event(f"e{n}", **{"cwd": cwd} | event) for n, event in enumerate(events, 1)])
