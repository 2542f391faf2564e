"""Events, and their place in a run."""

from collections.abc import Mapping
from typing import Any

from bjc_compiler.codegen.prelude.values import text

NO_FIELDS: dict[str, Any] = {}


class Event:
    """One event, checked. Any object with these attributes does as well."""

    __slots__ = ("action", "actor", "agent", "args", "content", "error", "id", "kind", "metadata", "step", "time")

    def __init__(self, given: Mapping[str, Any], position: int) -> None:
        get = given.get
        name, content = get("id"), get("content")
        self.id: str = f"e{position}" if name is None else str(name)
        self.actor: str = get("actor", "")
        self.action: str = get("action", "")
        self.content: str = content if isinstance(content, str) else "" if content is None else text(content)
        self.metadata: dict[str, Any] | None = get("metadata")
        self.kind: str | None = get("kind")
        self.step: object = get("step")
        self.time: object = get("time")
        self.args: object = get("args")
        self.error: bool | None = get("error")
        self.agent: str | None = get("agent")
        if self.actor not in ("user", "agent", "tool") or not self.action or not isinstance(self.action, str):
            raise ValueError(
                f"event {self.id} needs an actor (user, agent or tool) and an action; "
                "for chat messages, use bjc.load(...)"
            )
        if self.metadata is not None and not isinstance(self.metadata, dict):
            raise ValueError(f"the metadata of event {self.id} must be a dict")
        if self.kind not in (None, "message", "call", "result"):
            raise ValueError(f"the kind of event {self.id} must be message, call or result")


def as_event(given: Any, position: int) -> Any:
    if isinstance(given, dict):
        return Event(given, position)
    if hasattr(given, "action"):
        return given
    if isinstance(given, Mapping):
        return Event(given, position)
    raise ValueError(f"event {position} must be a dict")


def kind(event: Event) -> str:
    return event.kind or ("result" if event.actor == "tool" else "message" if event.action == "message" else "call")


class Hit:
    """An event that a check has seen, at the position of its step. It has no __init__, which would double its cost."""

    event: Event
    step = 0
    # These are filled in only by judges that need them. Times are in microseconds.
    index = 0
    time: int | None = None
    floor = 0  # The latest time in earlier steps.
    clock = 0  # The latest time so far.
    answers: dict[str, Any] | None = None


class Latest:
    """The last hit of a pattern, and the last one in a step before that."""

    __slots__ = ("last", "previous")

    def __init__(self, hit: Hit, known: "Latest | None") -> None:
        self.last = hit
        self.previous: Hit | None = known.before(hit.step) if known else None

    def before(self, step: int) -> Hit | None:
        return self.last if self.last.step < step else self.previous
