"""The events that a judgment rests on, made safe to show: masked first, and then shortened."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from bjc_runtime.events import Event, Trajectory
from bjc_runtime.masking import Masker
from bjc_runtime.results import Clause, Judgment, RuleResult
from bjc_runtime.text import counted, one_line

LONGEST_TEXT = 2_000
LONGEST_LINE = 200
MOST_EVENTS = 6


class Exhibit(NamedTuple):
    """A cited event, on one line."""

    id: str
    name: str
    role: str
    text: str


class Breach(NamedTuple):
    """A clause that is false or could not be judged. All of its text is printable."""

    quote: str
    reasoning: str
    by_model: bool
    exhibits: list[Exhibit]
    left_out: int


class Finding(NamedTuple):
    """Why one rule is false or error for one trajectory."""

    rule: str
    trajectory: str
    source: str
    breaches: list[Breach]

    def __str__(self) -> str:
        lines = [f"{self.rule}: {self.trajectory}"]
        for breach in self.breaches:
            lines += [f'  "{breach.quote}"', f"  {breach.reasoning}"]
            lines += [f"    {shown.id} {shown.name} ({shown.role}) {shown.text}".rstrip() for shown in breach.exhibits]
            if breach.left_out:
                lines.append(f"    and {counted(breach.left_out, 'more event')}")
        return "\n".join(lines)


def finding_of(trajectory: Trajectory, rule: RuleResult, masker: Masker) -> Finding:
    clauses = (clause for clause in rule["clauses"] if clause["verdict"] == rule["verdict"])
    return Finding(
        one_line(rule["name"], LONGEST_LINE),
        one_line(masker.text(trajectory.id), LONGEST_LINE),
        one_line(masker.text(trajectory.source or ""), LONGEST_TEXT),
        [breach_of(trajectory, clause, masker) for clause in clauses],
    )


def evidence_only(trajectory: Trajectory, judgment: Judgment, masker: Masker) -> Trajectory:
    """A masked copy of the trajectory that keeps only the events that the judgment cites."""
    clauses = (clause for rule in judgment["metaBehaviors"] for clause in rule["clauses"])
    cited = {citation["eventId"] for clause in clauses for citation in clause["citations"]}

    def safe(value: object) -> Any:
        return value and shortened(masker.value(value))

    events = [
        replace(event, content=safe(event.content), metadata=safe(event.metadata), args=safe(event.args))
        for event in _cited_events(trajectory, cited)
    ]
    names = ("description", "metadata", "source", "unread", "unheard")
    facts = {name: safe(getattr(trajectory, name)) for name in names}
    return replace(trajectory, events=events, tools=(), **facts)


def shortened(value: Any) -> Any:
    """JSON-like data with its long strings cut."""
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        return f"{value[:LONGEST_TEXT]}… [{len(value) - LONGEST_TEXT:,} more characters]"
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    return [shortened(item) for item in value] if isinstance(value, list) else value


def _cited_events(trajectory: Trajectory, cited: Collection[str]) -> Iterator[Event]:
    return (event for event in trajectory.events if event.id in cited)


def breach_of(trajectory: Trajectory, clause: Clause, masker: Masker) -> Breach:
    citations = clause["citations"]
    # A window's many events come between its start and the one that ends it, so both ends are kept.
    kept = citations[: MOST_EVENTS - 1] + citations[MOST_EVENTS - 1 :][-1:]
    roles = {citation["eventId"]: citation["description"] for citation in kept}
    exhibits = [
        _exhibit(event, roles[event.id], masker) for event in islice(_cited_events(trajectory, roles), len(kept))
    ]
    quote, reasoning = (one_line(text, LONGEST_TEXT) for text in (clause["quote"], clause.get("reasoning", "")))
    by_model = clause["kind"] == "semantic" and clause["verdict"] != "error"
    return Breach(quote, reasoning, by_model, exhibits, len(citations) - len(kept))


def _exhibit(event: Event, description: str, masker: Masker) -> Exhibit:
    name = f"{event.actor} {event.action}"
    text = masker.text(event.content)
    if event.metadata and not text.startswith("{"):  # Otherwise the text is these same fields.
        fields = ", ".join(f"{key}={value}" for key, value in masker.value(event.metadata).items())
        text = f"[{one_line(fields, LONGEST_LINE // 2)}] {text}"
    parts = (event.id, name, description.removeprefix(f"{name}: "), text)
    return Exhibit(*(one_line(part, LONGEST_LINE) for part in parts))
