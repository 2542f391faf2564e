"""The event model: what every log is read into, and what judges run on."""

from typing import Any, Literal
from zlib import crc32

from msgspec import Struct, field, json

Actor = Literal["user", "agent", "tool"]
Kind = Literal["message", "call", "result"]


class Event(Struct, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    id: str
    actor: Actor
    action: str
    content: str = ""
    metadata: dict[str, Any] | None = None
    kind: Kind | None = None
    step: int | float | str | None = None
    time: float | str | None = None
    args: Any = None
    error: bool | None = None
    agent: str | None = None
    origin: str | None = None
    """Where in the log it came from."""
    denied: bool | None = None
    """On a result: the user or the harness refused the call, so it did not run."""
    unparsed: bool | None = None
    """On a call and its result: the call had arguments that could not be read, so each of them is undecided."""
    cwd: str | None = None
    """The working folder, where the log gives one. The first of a run is its project."""
    server: str | None = None
    """On a call and its result: the MCP server that has the tool."""
    acts: list[dict[str, Any]] | None = None
    """What a coding agent's call did: the commands that it ran, and the files that it read, wrote or deleted."""


def kind_of(event: Event) -> Kind:
    if event.kind or event.actor == "tool":
        return event.kind or "result"
    return "message" if event.action == "message" else "call"


class Tool(Struct, omit_defaults=True):
    """A tool that the agent was offered, whether or not it called it."""

    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None


class Expected(Struct, omit_defaults=True):
    """Known verdicts, each "true", "false" or "na"."""

    verdict: str | None = None
    rules: dict[str, str] = {}


class Subagent(Struct, omit_defaults=True):
    parent: str | None = None
    """The subagent that started it, or None for the main agent."""
    description: str | None = None
    call: str | None = None
    """The id of the event that started it."""


class Trajectory(Struct, omit_defaults=True):
    id: str
    complete: bool
    events: list[Event]
    description: str | None = None
    metadata: dict[str, Any] | None = None
    """Facts about the run that are not events, such as a task id."""
    expected: Expected | None = None
    tools: tuple[Tool, ...] = ()
    unread: str | None = None
    """Why the run's tool activity could not be read. Rules about tools are then `error`."""
    unread_messages: str | None = field(default=None, name="unheard")
    """Why some of what was said in it could not be read. Rules about messages are then `error`.

    Its key in JSON is the one that stored files have.
    """
    source: str | None = None
    subagents: dict[str, Subagent] = {}
    """By the name that their events have as `agent`."""
    lacks_prompt: bool = False
    """Whether its log starts after the user's prompt. Rules that can match the user's words are then `error`."""
    shared_events: int = 0
    """How many of its first events are also in another of the inputs that it was read with."""


def run_digest(trajectory: Trajectory) -> str:
    """Tells apart runs with one id: eight hex digits that depend on what happened, and not on where the log lies."""
    happened = [(event.action, event.content or event.metadata) for event in trajectory.events]
    try:
        encoded = json.encode(happened, enc_hook=str)
    except (UnicodeError, RecursionError):
        encoded = ascii([(event.action, event.content) for event in trajectory.events]).encode()
    return f"{crc32(encoded):08x}"
