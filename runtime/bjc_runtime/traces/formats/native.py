"""bjc's own trajectories, alone or paired with their known verdicts."""

from collections.abc import Iterator
from typing import Any, get_args

import msgspec

from bjc_base.spelling import spelled_verdict
from bjc_runtime.events import Actor, Event, Expected, Kind, Trajectory, kind_of
from bjc_runtime.traces.log import Format, Log, Unreadable
from bjc_runtime.traces.values import as_text, embedded, first, first_text, has


class _Action(msgspec.Struct, gc=False):
    actor: msgspec.Raw


class _Opening(msgspec.Struct):
    events: list[_Action]


_FIELDS = msgspec.structs.fields(Trajectory)
_FACTS = ("metadata", "tools", "unread", "unread_messages", "source", "subagents", "lacks_prompt")
_NOT_ARGUMENTS = {*Event.__struct_fields__, "timestamp", "ts", "type", "index", "duration", "duration_ms", "call_id"}
_WORDS = {"actor": get_args(Actor), "kind": get_args(Kind)}
_decode = msgspec.json.Decoder(Trajectory).decode
_decode_opening = msgspec.json.Decoder(_Opening).decode


def opens(data: memoryview) -> bool:
    """Recognises a trajectory, which may be very long, without decoding its events."""
    try:
        return bool(_decode_opening(data).events)
    except (ValueError, RecursionError):
        return False


def read_strictly(data: memoryview) -> Trajectory | None:
    """The hot path: straight into the structs. It gives None for whatever needs a closer look."""
    try:
        trajectory = _decode(data)
    except (ValueError, RecursionError):
        return None
    return None if trajectory.expected is not None else _with_distinct_ids(trajectory)


def _with_distinct_ids(trajectory: Trajectory) -> Trajectory:
    """A repeated id would make evidence ambiguous, so each repeat gains its position: `e1#7`."""
    taken = {event.id for event in trajectory.events}
    if len(taken) < len(trajectory.events):
        seen = set()
        for position, event in enumerate(trajectory.events, 1):
            if event.id in seen:
                while event.id in taken:
                    event.id += f"#{position}"
                taken.add(event.id)
            seen.add(event.id)
    return trajectory


def _recognises(value: Any) -> bool:
    run = value["trajectory"] if has(value, "trajectory") else value
    if not has(run, "events") or not isinstance(events := run["events"], list):
        return False
    return "complete" in run or (_is_event(events[0]) if events else "id" in run)


def _is_event(value: Any) -> bool:
    """OpenHands' events also have an `action`, and a `source` for an actor."""
    return has(value, "actor") or (has(value, "action") and not has(value, "source"))


def _read(log: Log) -> Iterator[Trajectory]:
    run = log.value["trajectory"] if has(log.value, "trajectory") else log.value
    if not isinstance(first(run, "events"), list):
        raise Unreadable("a trajectory needs a list of `events`", "write {id, complete, events}")
    name = as_text(run.get("id")) or log.id
    complete = _flag(run.get("complete")) if log.options.complete is None else log.options.complete
    if not isinstance(complete, bool):
        hint = 'add "complete": true (or false, if the run was cut short), or pass --complete or --incomplete'
        raise Unreadable(f"trajectory `{name}` does not say whether it is complete", hint)
    events = [_event(event, position, name) for position, event in enumerate(run["events"], 1)]
    trajectory = Trajectory(name, complete, events, first_text(run, "description"))
    trajectory.expected = read_expected(first(log.value, "expected") or run.get("expected"))
    for field in _FIELDS:
        if field.name in _FACTS and field.encode_name in run:
            try:
                setattr(trajectory, field.name, msgspec.convert(run[field.encode_name], field.type))
            except msgspec.ValidationError:
                continue  # Another program's key of the same name, which no rule can read.
    yield _with_distinct_ids(trajectory)


def _read_events(log: Log) -> Iterator[Trajectory]:
    """One run, an event to a record. Nothing marks its end, so it is complete if the agent has the last word."""
    events = []
    for position, record in enumerate(log.records, 1):
        with log.reading(record):
            events.append(event := _event(record.value, position, log.id))
            event.origin = event.origin or record.origin
    complete = bool(events) and (events[-1].actor, kind_of(events[-1])) == ("agent", "message")
    yield _with_distinct_ids(Trajectory(log.id, complete, events))


def _flag(value: Any) -> Any:
    return {"true": True, "false": False, "1": True, "0": False}.get(as_text(value).strip().lower(), value)


def _event(event: Any, position: int, trajectory: str) -> Event:
    try:
        return read_event(event, f"e{position}")
    except ValueError as error:
        hint = 'an event is {"id", "actor", "action", "content", "metadata"}'
        raise Unreadable(f"event {position} of trajectory `{trajectory}`: {error}", hint) from None


def read_event(event: Any, default_id: str) -> Event:
    try:
        return msgspec.convert(event, Event)
    except msgspec.ValidationError:
        if not isinstance(event, dict):
            raise
    fields = {key: value for key, value in event.items() if value is not None and key in Event.__struct_fields__}
    fields["id"] = as_text(event.get("id")) or default_id
    _loosen(fields)
    fields["metadata"] = embedded(event.get("metadata")) or None
    read = msgspec.convert(fields, Event)
    if read.metadata is None and kind_of(read) == "call":
        # Its arguments may be under a key that is not known.
        others = [event[key] for key in event.keys() - _NOT_ARGUMENTS]
        read.unparsed = any(value not in (None, "", {}) for value in others) or read.unparsed
    return read


def _loosen(fields: dict[str, Any]) -> None:
    """Takes values as people write them: `"Tool"` for an actor, an object for content, `"false"` for a flag."""
    for key in fields.keys() & {"content", "agent", "origin"}:
        fields[key] = as_text(fields[key])
    for key, allowed in _WORDS.items():
        if key in fields:
            fields[key] = as_text(fields[key]).strip().lower()
            if fields[key] not in allowed:
                raise ValueError(f"its {key} is `{fields[key][:40]}`, and must be one of {', '.join(allowed)}")
    for key in fields.keys() & {"error", "denied"}:
        fields[key] = bool(_flag(fields[key]))


def read_expected(labels: Any) -> Expected | None:
    if labels is None:
        return None
    if not isinstance(labels, dict):
        return Expected(_verdict(labels))
    rules = first(labels, "metaBehaviorVerdicts", "rules") or {}
    verdict = None if labels.get("verdict") is None else _verdict(labels["verdict"])
    return Expected(verdict, {name: _verdict(label) for name, label in rules.items() if label is not None})


def _verdict(label: Any) -> str:
    if (verdict := spelled_verdict(as_text(label))) is None:
        raise Unreadable(f"the expected verdict `{as_text(label)[:40]}` is not known", "write true, false or na")
    return verdict


FORMAT = Format("native", _recognises, _read)
FORMATS = (FORMAT, Format("native", lambda value: has(value, "actor", "action"), _read_events, whole_file=True))
