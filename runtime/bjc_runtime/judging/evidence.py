"""The events that a judgment rests on, made safe to show: masked first, and then shortened."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct, json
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


class JudgedRun(Struct, dict=True):
    """A trajectory and its judgment. Every output is made from one, so the run is searched for secrets only once."""

    trajectory: Trajectory
    judgment: Judgment
    masker: Masker

    @cached_property
    def run_masker(self) -> Masker:
        """Also hides a password from one event where another repeats it. Making it costs as much as judging."""
        return knowing_secrets(self.masker, self.trajectory.events)

    def finding(self, rule: RuleResult, only: Clause | None = None) -> RuleEvidence:
        """The evidence of the clauses that gave the rule its verdict, or of `only` one clause."""
        clauses = [only] if only else [clause for clause in rule["clauses"] if clause["verdict"] == rule["verdict"]]
        return RuleEvidence(
            one_line(rule["name"], LONGEST_LINE),
            one_line(masked_id(self.trajectory.id, self.masker), LONGEST_LINE),
            one_line(self.masker.text(self.trajectory.source or ""), LONGEST_TEXT),
            [self.breach(clause) for clause in clauses],
        )

    def breach(self, clause: Clause) -> Breach:
        citations = clause["citations"]
        # Violations come before context. The last is kept too: it is often the one that passes a limit.
        ranked = sorted(citations, key=lambda citation: role_of(citation, clause) != "violation")
        kept = ranked if len(ranked) <= MOST_EVENTS else [*ranked[: MOST_EVENTS - 1], citations[-1]]
        by_id = {citation["eventId"]: citation for citation in kept}
        exhibits = []
        for event_id, at in islice(self._positions(by_id), len(by_id)):
            exhibits.append(_exhibit(self.trajectory.events[at], by_id[event_id], clause, self.run_masker))
        reasoning = clause.get("reasoning", "")
        if exhibits and self.run_masker is not self.masker:  # The engine hid only the secrets of the cited events.
            reasoning = self.run_masker.text(reasoning)
        return Breach(
            quote=one_line(clause["quote"], LONGEST_TEXT),
            reasoning=one_line(reasoning, LONGEST_TEXT),
            by_model=clause["kind"] == "semantic" and clause["verdict"] != "error",
            exhibits=exhibits,
            left_out=len(citations) - len(by_id),
        )

    def cited_positions(self) -> list[tuple[str, int]]:
        """The id and position of each event that the judgment cites, in the order of the run."""
        clauses = (clause for rule in self.judgment["metaBehaviors"] for clause in rule["clauses"])
        return list(self._positions({citation["eventId"] for clause in clauses for citation in clause["citations"]}))

    def evidence_only(self) -> tuple[Trajectory, list[int]]:
        """A masked copy of the trajectory that keeps only the cited events, and where those stood."""
        trajectory, cited = self.trajectory, self.cited_positions()
        may_repeat_a_secret = cited or trajectory.description or trajectory.metadata or trajectory.subagents
        masker = self.run_masker if may_repeat_a_secret else self.masker

        def safe(owner: object, *names: str) -> dict[str, Any]:
            return {name: _cut(masker.value(value)) for name in names if (value := getattr(owner, name))}

        events = []
        for event_id, at in cited:
            event = trajectory.events[at]
            fields = safe(event, "action", "content", "metadata", "args", "step", "agent", "origin", "cwd", "server")
            events.append(replace(event, id=event_id, acts=None, **fields))
        subagents = {
            masker.text(name): replace(subagent, **safe(subagent, "parent", "description", "call"))
            for name, subagent in trajectory.subagents.items()
        }
        facts = safe(trajectory, "description", "metadata", "source", "unread", "unread_messages")
        run_id = self.judgment["trajectoryId"]
        kept = replace(trajectory, id=run_id, events=events, tools=(), subagents=subagents, **facts)
        return kept, [at for _, at in cited]

    def _positions(self, ids: Collection[str]) -> Iterator[tuple[str, int]]:
        """Finds events by the ids that the judgment gives them, which are masked if they hold a secret."""
        some_are_masked = any(MASK in event_id for event_id in ids)
        for at, event in enumerate(self.trajectory.events):
            if event.id in ids:
                yield event.id, at
            elif some_are_masked and (masked := masked_id(event.id, self.masker)) in ids:
                yield masked, at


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


def role_of(citation: Citation, clause: Clause) -> str:
    """Modules and saved results of version 1 give no role, so there it is told from the words."""
    if "role" in citation:
        return citation["role"]
    if clause["verdict"] != "false":
        return "undecided" if clause["verdict"] == "error" else "context"
    # An event that broke the check and is also context for a later case was described as context alone.
    # The reasoning still names it, as the second word of a case: "refund e1 has no ...; refund e4 has no ...".
    subjects = [case.split()[1:2] for case in clause.get("reasoning", "").split("; ")]
    is_context = citation["description"].endswith(_CONTEXT_IN_VERSION_1) and [citation["eventId"]] not in subjects
    return "context" if is_context else "violation"


def knowing_secrets(masker: Masker, events: Iterable[Event]) -> Masker:
    """Also hides these events' secrets where they are quoted without the name that gave them away."""
    origins: list[object] = []
    for event in events:
        origins += (None if repeats_fields(event) else event.content, event.metadata, event.args)
    return masker.knowing([origin for origin in origins if origin])


def repeats_fields(event: Event) -> bool:
    """Whether the content is only the fields as JSON, or was that before a saved result cut it."""
    if not (event.metadata and event.content.startswith("{")):
        return False
    try:
        return bool(json.decode(event.content) == event.metadata)
    except (ValueError, RecursionError):
        return event.content.endswith(" more characters]")


def masked_text(text: str, masker: Masker) -> str:
    return str(_cut(masker.text(text)))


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


def _cut(value: Any) -> Any:
    """JSON-like data with its long strings cut."""
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        return f"{value[:LONGEST_TEXT]}… [{len(value) - LONGEST_TEXT:,} more characters]"
    if isinstance(value, dict):
        return {key: _cut(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_cut(item) for item in value]
    return value
