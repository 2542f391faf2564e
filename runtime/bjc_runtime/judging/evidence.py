"""The events that a judgment rests on, made safe to show: masked first, and then shortened."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from bjc_base.errors import Diagnostic
from bjc_base.masking import MASK, Masker
from bjc_base.text import counted, one_line
from bjc_runtime.events import Event, Trajectory
from bjc_runtime.results import Citation, Clause, Judgment, RuleResult, Verdict

LONGEST_TEXT = 2_000
LONGEST_LINE = 200
MOST_EVENTS = 6
VERDICT_NAMES: dict[Verdict, str] = {"true": "pass", "false": "fail", "na": "n/a", "error": "error"}

_CONTEXT_IN_VERSION_1 = (
    "starts the window",
    "nothing before this counts",
    "came while that was still owed",
    "counts, but is not enough",
    "the run ends here",
)


class Exhibit(NamedTuple):
    """A cited event, on one line."""

    id: str
    name: str
    role: str
    """What it has to do with the check, in words."""
    text: str
    is_violation: bool


class Breach(NamedTuple):
    """A clause that is false or could not be judged. All of its text is printable."""

    quote: str
    reasoning: str
    by_model: bool
    exhibits: list[Exhibit]
    left_out: int


class RuleEvidence(NamedTuple):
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


def role_of(citation: Citation, clause: Clause) -> str:
    """Modules and saved results of version 1 give no role, so there it is told from the words."""
    if "role" in citation:
        return citation["role"]
    if clause["verdict"] != "false":
        return "undecided" if clause["verdict"] == "error" else "context"
    # An event that broke the check and is also context for a later case was described as context alone.
    subjects = [case.split()[1:2] for case in clause.get("reasoning", "").split("; ")]
    is_context = citation["description"].endswith(_CONTEXT_IN_VERSION_1) and [citation["eventId"]] not in subjects
    return "context" if is_context else "violation"


def masked_text(text: str, masker: Masker) -> str:
    return _cut(masker.text(text))


def masked_id(name: str, masker: Masker) -> str:
    """An id that holds a secret also gets a digest, so that it stays distinct, and is the same in the next run."""
    if (masked := masker.text(name)) == name:
        return name
    from hashlib import sha256

    return f"{masked}-{sha256(name.encode(errors='backslashreplace')).hexdigest()[:8]}"


def masked_note(note: Diagnostic, masker: Masker) -> Diagnostic:
    texts: dict[str, Any] = {
        name: masker.text(getattr(note, name)) for name in ("message", "file", "source_line", "hint")
    }
    return note._replace(**texts)


def cited_positions(events: Sequence[Event], ids: Collection[str], masker: Masker) -> Iterator[tuple[str, int]]:
    """Each of those ids, as a judgment gives it, with the position of its event."""
    if any(MASK in name for name in ids):
        names = (event.id if event.id in ids else masked_id(event.id, masker) for event in events)
        return ((name, at) for at, name in enumerate(names) if name in ids)
    return ((event.id, at) for at, event in enumerate(events) if event.id in ids)


def finding_of(trajectory: Trajectory, rule: RuleResult, masker: Masker) -> RuleEvidence:
    clauses = (clause for clause in rule["clauses"] if clause["verdict"] == rule["verdict"])
    return RuleEvidence(
        one_line(rule["name"], LONGEST_LINE),
        one_line(masked_id(trajectory.id, masker), LONGEST_LINE),
        one_line(masker.text(trajectory.source or ""), LONGEST_TEXT),
        [breach_of(trajectory, clause, masker) for clause in clauses],
    )


def knowing_secrets(masker: Masker, events: Iterable[Event]) -> Masker:
    """Also hides these events' secrets where they are quoted without the name that gave them away."""
    origins: list[object] = []
    for event in events:
        is_the_fields = event.metadata and event.content.startswith("{")
        origins += (None if is_the_fields else event.content, event.metadata, event.args)
    return masker.knowing([origin for origin in origins if origin])


def cited_ids(judgment: Judgment) -> set[str]:
    clauses = (clause for rule in judgment["metaBehaviors"] for clause in rule["clauses"])
    return {citation["eventId"] for clause in clauses for citation in clause["citations"]}


def evidence_only(trajectory: Trajectory, judgment: Judgment, masker: Masker) -> tuple[Trajectory, list[int]]:
    """A masked copy of the trajectory that keeps only the events that the judgment cites, and where those stood."""
    cited = list(cited_positions(trajectory.events, cited_ids(judgment), masker))
    masker = knowing_secrets(masker, trajectory.events if cited else ())

    def safe(owner: object, *names: str) -> dict[str, Any]:
        return {name: shortened(masker.value(value)) for name in names if (value := getattr(owner, name))}

    events = []
    for name, at in cited:
        event = trajectory.events[at]
        fields = safe(event, "action", "content", "metadata", "args", "step", "agent", "origin", "cwd", "server")
        events.append(replace(event, id=name, acts=None, **fields))
    subagents = {
        masker.text(name): replace(subagent, **safe(subagent, "parent", "description", "call"))
        for name, subagent in trajectory.subagents.items()
    }
    facts = safe(trajectory, "description", "metadata", "source", "unread", "unread_messages")
    kept = replace(trajectory, id=judgment["trajectoryId"], events=events, tools=(), subagents=subagents, **facts)
    return kept, [at for _, at in cited]


def shortened(value: Any) -> Any:
    """JSON-like data with its long strings cut."""
    if isinstance(value, str):
        return _cut(value)
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    return [shortened(item) for item in value] if isinstance(value, list) else value


def _cut(text: str) -> str:
    extra = len(text) - LONGEST_TEXT
    return f"{text[:LONGEST_TEXT]}… [{extra:,} more characters]" if extra > 0 else text


def breach_of(trajectory: Trajectory, clause: Clause, masker: Masker) -> Breach:
    citations = clause["citations"]
    # Violations come before context. The last is kept too: it is often the one that passes a limit.
    ranked = sorted(citations, key=lambda citation: role_of(citation, clause) != "violation")
    kept = ranked if len(ranked) <= MOST_EVENTS else [*ranked[: MOST_EVENTS - 1], citations[-1]]
    by_id = {citation["eventId"]: citation for citation in kept}
    found = list(islice(cited_positions(trajectory.events, by_id, masker), len(by_id)))
    masker = knowing_secrets(masker, trajectory.events if found else ())
    exhibits = [_exhibit(trajectory.events[at], by_id[name], clause, masker) for name, at in found]
    quote, reasoning = (one_line(text, LONGEST_TEXT) for text in (clause["quote"], clause.get("reasoning", "")))
    by_model = clause["kind"] == "semantic" and clause["verdict"] != "error"
    return Breach(quote, reasoning, by_model, exhibits, len(citations) - len(by_id))


def _exhibit(event: Event, citation: Citation, clause: Clause, masker: Masker) -> Exhibit:
    name = f"{event.actor} {masker.text(event.action)}"
    text = masker.text(event.content)
    if event.metadata and not text.startswith("{"):  # Otherwise the text is these same fields.
        fields = ", ".join(f"{key}={value}" for key, value in masker.value(event.metadata).items())
        text = f"[{one_line(fields, LONGEST_LINE // 2)}] {text}"
    role = citation["description"].removeprefix(f"{name}: ")
    if event.origin:
        role += f" [{masker.text(event.origin)}]"
    event_id, name, role, text = (one_line(part, LONGEST_LINE) for part in (citation["eventId"], name, role, text))
    return Exhibit(event_id, name, role, text, role_of(citation, clause) == "violation")
