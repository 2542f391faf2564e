"""`--by FIELD`: splits the counts by a fact about each run."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from bjc.reports.tally import Tally
from bjc_base.errors import Diagnostic
from bjc_base.text import one_line
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Event, Trajectory
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.traces.values import dig, seconds

PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
UNKNOWN, OTHERS = "(unknown)", "(others)"
MOST_GROUPS = 200
MOST_FIELDS = 30


def _epoch_seconds(time: object) -> float | None:
    """None if it is no time. A log's author may have written anything."""
    try:
        return seconds(time)
    except (TypeError, ValueError, OverflowError):
        return None


def started(trajectory: Trajectory) -> float | None:
    stated = (trajectory.metadata or {}).get("started")
    return _epoch_seconds(stated or _first_time(trajectory.events))


def last_active(trajectory: Trajectory) -> float | None:
    """A session that began last week and went on today is one of today's."""
    return _epoch_seconds(_first_time(reversed(trajectory.events))) or started(trajectory)


def _first_time(events: Iterable[Event]) -> object:
    return next((event.time for event in events if event.time is not None), None)


def group_of(run: JudgedRun, field: str) -> str:
    metadata = run.trajectory.metadata or {}
    value = metadata[field] if field in metadata else dig(metadata, *field.split("."))
    if value is None and field in PERIODS:
        value = _period(started(run.trajectory), field)
    if value is None or value == "":
        return UNKNOWN
    if isinstance(value, float) and str(value).endswith(".0"):  # Some logs write a reward as 1, and others as 1.0.
        value = int(value)
    value = run.masker.value(value, field)  # A field's name can show that it is a secret.
    return one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str), 200)


def _period(time: float | None, field: str) -> str | None:
    try:
        return None if time is None else datetime.fromtimestamp(time, UTC).strftime(PERIODS[field])
    except (ValueError, OverflowError, OSError):
        return None


def _in_order(name: str) -> tuple[bool, float, str]:
    """Numbers by size, then text, and what has no value last."""
    is_number = name.removeprefix("-").replace(".", "", 1).isdecimal()
    return name in (UNKNOWN, OTHERS), float(name) if is_number else float("inf"), name


class Groups:
    def __init__(self, field: str, rules: Sequence[RuleInfo]) -> None:
        self.field = field
        self._rules = rules
        self._tallies: dict[str, Tally] = {}
        self._other_fields: dict[str, None] = {}
        """What runs without the field have in its place, in the order met."""

    def add(self, run: JudgedRun) -> None:
        name = group_of(run, self.field)
        self._tally(name).add(run.judgment)
        if name == UNKNOWN and len(self._other_fields) < MOST_FIELDS:
            self._other_fields |= dict.fromkeys(run.trajectory.metadata or ())

    def merge(self, later: "Groups") -> None:
        """The first MOST_GROUPS values keep a group of their own, so a field such as an id cannot fill memory."""
        for name, tally in later._tallies.items():
            has_room = name in self._tallies or len(self._tallies) < MOST_GROUPS
            self._tally(name if has_room else OTHERS).merge(tally)
        if len(self._other_fields) < MOST_FIELDS:
            self._other_fields |= later._other_fields

    @property
    def tallies(self) -> dict[str, Tally]:
        return {name: self._tallies[name] for name in sorted(self._tallies, key=_in_order)}

    def to_dict(self) -> dict[str, object]:
        groups = [{"name": name, **tally.to_dict()} for name, tally in self.tallies.items()]
        return {"field": self.field, "groups": groups}

    def warning(self) -> Diagnostic | None:
        if list(self._tallies) != [UNKNOWN]:
            return None
        lacking = "a time" if self.field in PERIODS else f"`{self.field}` in its metadata"
        fields = ", ".join(map(str, list(self._other_fields)[:MOST_FIELDS]))
        hint = f"these runs have: {fields}" if fields else "these runs have no metadata"
        return Diagnostic(f"--by {self.field} splits nothing: no run has {lacking}", hint=hint, severity="warning")

    def _tally(self, name: str) -> Tally:
        if name not in self._tallies:
            self._tallies[name] = Tally(self._rules)
        return self._tallies[name]
