"""How an event spells a field that a judge reads. A field is a dotted path, such as `items.*.sku` or `@args.date`."""

from collections.abc import Iterable

from bjc_base.spelling import other_places, same_field
from bjc_runtime.events import Event


def has_field(metadata: object, args: object, field: str) -> bool:
    return _has_path(_root(metadata, args, field), field, "", set())


def other_spellings(event: Event, field: str) -> set[str] | None:
    """The paths in the event that look like the field, renamed or moved. None if it has the field itself."""
    lookalikes: set[str] = set()
    if _has_path(_root(event.metadata, event.args, field), field, "", lookalikes):
        return None
    return lookalikes | {place for place in other_places(field) if _shows(event, place)}


def _root(metadata: object, args: object, field: str) -> object:
    return {"@args": args} if field.startswith("@args") else metadata


def _shows(event: Event, place: str) -> bool:
    """Only where a rule would surely want it: a failed result has no fields, and most calls have a text."""
    if place == "@content":
        return event.action == "message"
    if place == "@error":
        return bool(event.error)
    return has_field(event.metadata, None if event.error else event.args, place)


def _items(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def _has_path(value: object, path: str, above: str, lookalikes: set[str]) -> bool:
    """Whether the value has the path. Where it has a similar one instead, that is added to `lookalikes`."""
    if not path or (isinstance(value, dict) and path in value):
        return True
    key, dot, rest = path.partition(".")
    if key == "*":
        return any(_has_path(item, rest, above + "*.", lookalikes) for item in _items(value))
    if not isinstance(value, dict):
        return False
    if key in value:
        return _has_path(value[key], rest, above + key + dot, lookalikes)
    for other in value:
        if same_field(key, str(other)) and _has_path(value[other], rest, f"{above}{other}{dot}", lookalikes):
            lookalikes.add(f"{above}{other}{dot}{rest}")
    return False


def nested_paths(event: Event, fields: Iterable[str]) -> list[list[str]]:
    """The fields that go on inside one of the event's keys, however it is spelled, each as a list of keys."""
    paths = []
    for field in fields:
        path = field.split(".")
        value, keys = _start_of(path, event)
        if len(keys) <= 1 or not value:
            continue
        if keys[0] == "*" or _has_similar_key(value, keys[0]):
            paths.append(path)
    return paths


def _start_of(path: list[str], event: Event) -> tuple[object, list[str]]:
    return (event.args, path[1:]) if path[0] == "@args" else (event.metadata, path)


def _has_similar_key(value: object, wanted: str) -> bool:
    return isinstance(value, dict) and any(key == wanted or same_field(wanted, str(key)) for key in value)


def first_items_have(event: Event, paths: list[list[str]]) -> bool:
    """A quick look along each path, into only the first item at each `*`. An empty list lacks nothing."""
    for path in paths:
        value, keys = _start_of(path, event)
        for key in keys:
            if key == "*" and isinstance(value, list | dict):
                if not value:
                    break
                value = value[0] if isinstance(value, list) else next(iter(value.values()))
            elif isinstance(value, dict) and key in value:
                value = value[key]
            else:
                return False
    return True
