"""Events, and what checks keep of them."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from bjc_compiler.codegen.prelude.supplied import USES_TEXT
from bjc_compiler.codegen.prelude.truth import Undecided
from bjc_compiler.codegen.prelude.values import container, from_json, text

Event = SimpleNamespace
Json = dict[str, Any]
Hit = Json  # What a check keeps of an event: its id, actor, action, `place` from 1, and `moment`, which is its step.
BLANK = dict.fromkeys(["id", "actor", "action", "content", "metadata", "kind", "step", "time", "args", "error"])
BLANK |= dict.fromkeys(["agent", "server", "denied", "unparsed", "acts"])


def as_event(source: Any, place: int) -> Any:
    """A dict, checked. An object that has an event's attributes does as it is."""
    if hasattr(source, "action"):
        return source
    event = Event(**{**BLANK, **source}) if isinstance(source, Mapping) else Event(**BLANK)
    event.id = f"e{place}" if event.id is None else str(event.id)
    if event.actor not in ("user", "agent", "tool") or not event.action or not isinstance(event.action, str):
        raise ValueError(
            f"event {event.id} needs an actor (user, agent or tool) and an action; for chats, use bjc.load"
        )
    if not isinstance(event.metadata, dict | None) or event.kind not in (None, "message", "call", "result"):
        raise ValueError(f"event {event.id}: its metadata must be a dict, and its kind message, call or result")
    if USES_TEXT:
        event.content = "" if event.content is None else text(event.content)
    return event


def kind(event: Event) -> Any:
    if event.kind or event.actor == "tool":
        return event.kind or "result"
    return "message" if event.action == "message" else "call"


class Unread(Undecided):
    """Stands for the arguments of a call and for each of them, so that even `==` on one is undecided."""

    def __eq__(self, other: object) -> Any:
        return self


UNREAD = Unread("its arguments could not be read")


def fields_of(event: Event) -> Any:
    if event.metadata and not event.unparsed:
        return event.metadata
    # A call whose arguments are anywhere but in its metadata would slip past every rule that reads them.
    misplaced = event.metadata is None and (event.args or str(event.content).startswith("{"))
    if (event.unparsed or misplaced) and kind(event) == "call":
        return UNREAD
    return event.metadata or {}


def arguments_of(event: Event) -> Any:
    """Of the call that a result answers."""
    if event.unparsed:
        return UNREAD
    arguments = container(event.args)
    return arguments if isinstance(arguments, dict) else {}


def given_arguments(event: Event) -> Any:
    return UNREAD if event.unparsed else event.args


def value_of(event: Event) -> Any:
    fields = fields_of(event)
    return fields if fields or fields is UNREAD else from_json(event.content)


def flag(event: Event, value: object) -> object:
    """On a result, `@error` and `@denied` are false unless the log says otherwise."""
    return False if value is None and kind(event) == "result" else value


def successful(event: Event) -> bool:
    return kind(event) == "result" and not event.error and not event.denied


def failed(event: Event) -> bool:
    return kind(event) == "result" and bool(event.error) and not event.denied


def went_wrong(event: Event) -> bool:
    return bool(event.error or event.denied) and kind(event) == "result"
