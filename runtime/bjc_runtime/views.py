"""Events and verdicts as the pages show them. Text is masked whole, and only then cut."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bjc_base.masking import Masker
from bjc_base.text import printable
from bjc_runtime.events import Event, Trajectory, kind_of
from bjc_runtime.judging.evidence import masked_id, repeats_fields, role_of
from bjc_runtime.results import Clause, RuleResult

View = dict[str, Any]

LONGEST_TEXT = 4000
LONGEST_NAME = 300
MOST_FIELDS = 100
MOST_CITATIONS = 5000
MOST_LINES_COMPARED = 1000

_REPLACEMENTS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("oldText", "newText"),
)
"""What coding agents call the two sides of an edit."""
_as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
_PATCH = re.compile(r"\*\*\* Begin Patch|diff --git |--- \S.*\n\+\+\+ ")


def shown(text: str, masker: Masker, limit: int = LONGEST_TEXT) -> str:
    masked = masker.text(text)
    if len(masked) <= limit:
        return _plain(masked)
    return f"{_plain(masked[:limit])}… [{len(masked) - limit:,} more characters left out]"


def event_view(events: Sequence[Event], at: int, masker: Masker) -> View:
    """The event at that position. Its `parts` are `[name, text, style]`: its content, with no name, and its fields."""
    event = events[at]
    parts = []
    if event.content and not repeats_fields(event):
        parts.append(_part("", masker.text(event.content)))
    if event.metadata:
        parts += _fields(masker.value(event.metadata))
    view = {
        "at": at,
        "id": _plain(masked_id(event.id, masker)[:LONGEST_NAME]),
        "actor": event.actor,
        "action": shown(event.action, masker, LONGEST_NAME),
        "kind": kind_of(event),
        "parts": parts,
    }
    if at > 0 and event.step is not None and event.step == events[at - 1].step:
        view["simultaneous"] = True
    if event.error or event.denied:
        view["outcome"] = "refused" if event.denied else "failed"
    if event.agent:
        view["agent"] = shown(event.agent, masker, LONGEST_NAME)
    if event.origin:
        view["origin"] = shown(event.origin, masker, LONGEST_NAME)
    return view


def size_of(event: View) -> int:
    return sum(len(text) for _, text, _ in event["parts"])


def shorten(event: View, limit: int) -> View:
    """Cuts the view's text to about `limit` characters, and counts what it `cut`.

    Each part may take an equal share of the limit, so a long first field does not push out a short second one.
    Cutting to 500 and then to 200 gives the same as cutting to 200.
    """
    if (size := size_of(event)) > limit:
        share = fair_share([len(text) for _, text, _ in event["parts"]], limit)
        event["parts"] = [[name, text[:share], style] for name, text, style in event["parts"]]
        event["cut"] = event.get("cut", 0) + size - size_of(event)
    return event


def fair_share(sizes: Sequence[int], room: int) -> int:
    """The largest limit at which the sizes fit the room, when each is cut to the limit.

    Going up from the smallest, what a small one leaves is shared by the rest: 2, 10 and 50 in 20 become 2, 9 and 9.
    """
    for taken, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - taken)):
            return share
        room -= size
    return max(sizes, default=0)


def subagents_view(trajectory: Trajectory, masker: Masker) -> View:
    """By the `agent` of an event's view."""
    return {
        shown(name, masker, LONGEST_NAME): _present(
            parent=shown(subagent.parent or "", masker, LONGEST_NAME),
            description=shown(subagent.description or "", masker, LONGEST_NAME),
        )
        for name, subagent in trajectory.subagents.items()
    }


def rule_view(result: RuleResult, positions: dict[str, int], masker: Masker) -> View:
    """`positions` says where each cited event stands in its trajectory."""
    clauses = [_clause_view(clause, positions, masker) for clause in result["clauses"]]
    return _present(naReason=result["naReason"], clauses=clauses)


def _clause_view(clause: Clause, positions: dict[str, int], masker: Masker) -> View:
    citations = [
        {
            "at": positions[cited["eventId"]],
            "role": role_of(cited, clause),
            "why": shown(_without_event_name(cited["description"]), masker),
        }
        for cited in clause["citations"][:MOST_CITATIONS]
        if cited["eventId"] in positions
    ]
    return _present(
        check=clause["check"],
        quote=shown(clause["quote"], masker) if clause["check"] is None else None,
        verdict=clause["verdict"],
        naReason=clause["naReason"],
        semantic=clause["kind"] == "semantic" or None,
        reasoning=shown(clause.get("reasoning", ""), masker),
        skipped=clause.get("skipped"),
        verification=clause.get("verification"),
        cases=clause.get("cases"),
        broken=clause.get("broken"),
        citations=citations,
        uncited=len(clause["citations"]) - len(citations) or None,
    )


def _without_event_name(description: str) -> str:
    """It is shown on the event, which has its name already."""
    return re.sub(r"^(?:user|agent|tool) .*?: ", "", description)


def _fields(fields: dict[str, Any]) -> list[list[str]]:
    parts = list(_each_field(fields))
    if len(parts) > MOST_FIELDS:
        parts[MOST_FIELDS:] = [_part("…", "\n".join(f"{name}: {text}" for name, text, _ in parts[MOST_FIELDS:]))]
    return parts


def _each_field(fields: dict[str, Any]) -> Iterator[list[str]]:
    sides = _sides_of_edit(fields)
    for name, value in fields.items():
        if name in sides:
            continue
        if isinstance(value, list) and value and all(map(_sides_of_edit, value)):  # Several edits in one call.
            for edit in value:
                yield from _each_field(edit)
        else:
            yield _part(str(name), value if isinstance(value, str) else _as_json(value))
    if sides:
        old, new = (fields[side].splitlines() for side in sides)
        yield ["", _plain("\n".join(_diff(old, new))), "diff"]


def _sides_of_edit(fields: object) -> tuple[str, ...]:
    """The names of the old text and the new, if these are the fields of an edit."""
    if isinstance(fields, dict):
        for old, new in _REPLACEMENTS:
            if isinstance(fields.get(old), str) and isinstance(fields.get(new), str):
                return old, new
    return ()


def _diff(old: list[str], new: list[str]) -> Iterable[str]:
    """Every line of both sides, each after a space, a - or a +."""
    from difflib import unified_diff

    if max(len(old), len(new)) > MOST_LINES_COMPARED:  # Comparing takes quadratic time.
        return [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    lines = list(unified_diff(old, new, n=MOST_LINES_COMPARED))[3:]  # The first three are headers.
    return lines or [f" {line}" for line in old]


def _part(name: str, text: str) -> list[str]:
    return [_plain(name[:LONGEST_NAME]), _plain(text), "diff" if _PATCH.match(text) else ""]


def _plain(text: str) -> str:
    return text if text.isprintable() else printable(text.replace("\r\n", "\n"))


def _present(**fields: object) -> View:
    return {name: value for name, value in fields.items() if value is not None and value != ""}
