"""Events and verdicts as the pages show them: masked, and of bounded size."""

import json
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from bjc_base.masking import Masker
from bjc_base.text import printable
from bjc_runtime.events import Event, kind_of
from bjc_runtime.results import Citation, Clause, RuleResult

View = dict[str, Any]

LONGEST_TEXT = 4000
LONGEST_NAME = 300
MOST_FIELDS = 30
MOST_CITATIONS = 40


def shown(text: str, masker: Masker, limit: int = LONGEST_TEXT) -> str:
    return _cut(masker.text(text), limit)


def event_view(events: Sequence[Event], at: int, masker: Masker, limit: int) -> View:
    """The event at that position, with about `limit` characters of its content at most."""
    event = events[at]
    repeated = bool(event.metadata) and _parsed(event.content) == event.metadata
    return _present(
        at=at,
        id=shown(event.id, masker, LONGEST_NAME),
        actor=event.actor,
        action=shown(event.action, masker, LONGEST_NAME),
        kind=kind_of(event),
        simultaneous=(at > 0 and event.step is not None and event.step == events[at - 1].step) or None,
        text="" if repeated else shown(event.content, masker, limit),
        fields=_fields(masker.value(event.metadata), limit) if event.metadata else None,
        error=event.error or None,
        agent=shown(event.agent or "", masker, LONGEST_NAME),
        origin=shown(event.origin or "", masker, LONGEST_NAME),
    )


def shown_citations(clause: Clause) -> list[Citation]:
    """The last is kept too: it is often the event that ends a window or passes a limit."""
    citations = clause["citations"]
    return citations[:MOST_CITATIONS] + citations[MOST_CITATIONS:][-1:]


def rule_view(result: RuleResult, positions: dict[str, int], masker: Masker) -> View:
    """`positions` says where each event that the page has stands in its trajectory."""
    clauses = [_clause_view(clause, positions, masker) for clause in result["clauses"]]
    return _present(naReason=result["naReason"], clauses=clauses)


def _clause_view(clause: Clause, positions: dict[str, int], masker: Masker) -> View:
    citations = [
        {"at": positions[cited["eventId"]], "role": shown(_role(cited["description"]), masker, LONGEST_NAME)}
        for cited in shown_citations(clause)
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
        citations=citations,
        uncited=len(clause["citations"]) - len(citations) or None,
    )


def _role(description: str) -> str:
    """A citation's description without the event's name, since it is shown on the event."""
    return re.sub(r"^(?:user|agent|tool) .*?: ", "", description)


def _fields(metadata: dict[str, Any], limit: int) -> list[tuple[str, str]]:
    fields = []
    for name, value in islice(metadata.items(), MOST_FIELDS):
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        fields.append((_cut(str(name), LONGEST_NAME), _cut(text, max(limit, 80))))
        limit -= len(text)
    if len(metadata) > MOST_FIELDS:
        fields.append(("…", f"[{len(metadata) - MOST_FIELDS:,} more fields left out]"))
    return fields


def _parsed(content: str) -> object:
    try:
        return json.loads(content) if content.startswith("{") else None
    except (ValueError, RecursionError):
        return None


def _cut(masked: str, limit: int) -> str:
    rest = f"… [{len(masked) - limit:,} more characters left out]" if len(masked) > limit else ""
    return printable(masked[:limit].replace("\r\n", "\n")) + rest


def _present(**fields: object) -> View:
    return {name: value for name, value in fields.items() if value is not None and value != ""}
