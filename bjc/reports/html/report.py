"""Collects judged trajectories into the report, in bounded memory and size."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bjc.calibration.agreement import Agreement
from bjc_base.files import replacing
from bjc_base.masking import Masker
from bjc_base.pages.page import build_page, page_json
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Event, Expected, Trajectory
from bjc_runtime.judging.evidence import cited_positions
from bjc_runtime.results import Judgment
from bjc_runtime.views import (
    LONGEST_NAME,
    LONGEST_TEXT,
    View,
    event_view,
    rule_view,
    shown,
    shown_citations,
)

TITLE_ENDING = " · bjc report"
MOST_EVENTS = 1500
SHORTEST_TEXT = 200
TIMELINE_SHARE = 0.04
"""Of the room that is left, what one timeline's text may take. So later ones are shortened, and not left out."""


@dataclass
class Room:
    """What one class of trajectories may still take: rows in the map, then bytes of each level of detail."""

    rows: int
    timelines: int
    evidence: int


class HtmlReport:
    """`add` each trajectory as it is judged, then `write`. It masks what it keeps.

    Every trajectory is counted. Those that need a look have room of their own, so passing ones cannot crowd them out.
    """

    def __init__(
        self, behavior: str, rules: Sequence[RuleInfo], masker: Masker, *, evidence_only: bool = False
    ) -> None:
        """`evidence_only` says that trajectories come with their cited events alone, as from a saved result."""
        self.behavior = behavior
        self.rules = rules
        self.masker = masker
        self.evidence_only = evidence_only
        self.room_for_findings = Room(rows=30_000, timelines=8_000_000, evidence=10_000_000)
        self.room_for_others = Room(rows=20_000, timelines=4_000_000, evidence=1_000_000)
        self.totals: Counter[str] = Counter()
        self.rule_totals: list[Counter[str]] = [Counter() for _ in rules]
        self.check_totals: list[list[Counter[str]]] = [[Counter() for _ in rule["checks"]] for rule in rules]
        self.skipping_rules: set[int] = set()
        self.rows: list[str] = []
        self.digest = 0
        """Tells this report's marks from those of others in a browser's storage."""

    def add(self, trajectory: Trajectory, judgment: Judgment) -> None:
        """Labels, for a calibration, are read from `trajectory.expected`."""
        self._count(judgment)
        verdicts = _letters([judgment["verdict"], *(result["verdict"] for result in judgment["metaBehaviors"])])
        labels = self._labels(trajectory.expected)
        disagrees = any(label not in ("-", verdict) for label, verdict in zip(labels, verdicts, strict=False))
        room = self.room_for_findings if disagrees or verdicts[0] in "fe" else self.room_for_others
        if not room.rows:
            return
        room.rows -= 1
        row = {
            "id": shown(judgment["trajectoryId"], self.masker, LONGEST_NAME),
            "verdicts": verdicts,
            **({"labels": labels} if labels else {}),
        }
        if room.timelines > 0:
            text = page_json(row | self._timeline(trajectory, judgment, int(room.timelines * TIMELINE_SHARE)))
            room.timelines -= len(text)
        elif room.evidence > 0:
            text = page_json(row | self._evidence(trajectory, judgment))
            room.evidence -= len(text)
        else:
            text = page_json(row)
        self.rows.append(f",{text}" if self.rows else text)
        self.digest = zlib.crc32(text.encode(), self.digest)

    def write(
        self, path: Path, *, spec: Sequence[View] = (), notes: Sequence[str] = (), agreements: Sequence[Agreement] = ()
    ) -> None:
        """`spec` is from `bjc_compiler.outline`. `notes` are what the reader must know, such as broken records."""
        mask = self.masker.text
        run = {
            "digest": self.digest,
            "behavior": mask(self.behavior),
            "totals": self.totals,
            "rules": [self._rule(at) for at in range(len(self.rules))],
            "evidenceOnly": self.evidence_only,
            "spec": [{**block, "parts": [self._masked_part(part) for part in block["parts"]]} for block in spec],
            "notes": [shown(note, self.masker) for note in notes],
            "calibration": [
                {"rule": each.rule and mask(each.rule), "matrix": each.matrix, "figures": each.figures}
                for each in agreements
            ],
        }
        data = ['{"run":', page_json(run), ',"rows":[', *self.rows, "]}"]
        with replacing(path) as stream:
            stream.writelines(build_page(mask(self.behavior) + TITLE_ENDING, Path(__file__).with_name("assets"), data))

    def _masked_part(self, part: View) -> View:
        return {**part, "spans": [(self.masker.text(text), tags) for text, tags in part["spans"]]}

    def _rule(self, at: int) -> View:
        rule, mask = self.rules[at], self.masker.text
        checks = [
            {
                "quote": mask(check["quote"]),
                "code": mask(check["code"]),
                "plain": mask(check["plain"]),
                "semantic": check["semantic"],
                "totals": totals,
            }
            for check, totals in zip(rule["checks"], self.check_totals[at], strict=True)
        ]
        return {
            "name": mask(rule["name"]),
            "when": mask(rule["when"] or ""),
            "unless": mask(rule["unless"] or ""),
            "asks": rule["asks"],
            "skipped": at in self.skipping_rules,
            "totals": self.rule_totals[at],
            "checks": checks,
        }

    def _count(self, judgment: Judgment) -> None:
        self.totals[judgment["verdict"]] += 1
        for at, result in enumerate(judgment["metaBehaviors"]):
            self.rule_totals[at][result["verdict"]] += 1
            for clause in result["clauses"]:
                if clause["check"] is not None:
                    self.check_totals[at][clause["check"]][clause["verdict"]] += 1
                if clause.get("skipped"):
                    self.skipping_rules.add(at)

    def _labels(self, expected: Expected | None) -> str:
        if expected is None:
            return ""
        return _letters([expected.verdict, *(expected.rules.get(rule["name"]) for rule in self.rules)])

    def _timeline(self, trajectory: Trajectory, judgment: Judgment, characters: int) -> View:
        cited = _cited(trajectory.events, judgment, ("true", "false", "na", "error"), self.masker)
        deciding = set(cited.values())
        kept = _around(deciding, len(trajectory.events))
        ample, brief = (
            min(max(characters // (len(each) or 1), SHORTEST_TEXT), LONGEST_TEXT) for each in (deciding, kept)
        )
        limits = {at: ample if at in deciding else brief for at in kept}
        return {**self._detail(trajectory, judgment, cited, limits), "timeline": True}

    def _evidence(self, trajectory: Trajectory, judgment: Judgment) -> View:
        cited = _cited(trajectory.events, judgment, (judgment["verdict"], "error"), self.masker)
        return self._detail(trajectory, judgment, cited, dict.fromkeys(sorted(cited.values()), SHORTEST_TEXT))

    def _detail(
        self, trajectory: Trajectory, judgment: Judgment, cited: dict[str, int], limits: dict[int, int]
    ) -> View:
        """`limits` has the position of each event to keep, and how much of its text."""
        return {
            "description": shown(trajectory.description or "", self.masker, LONGEST_NAME),
            "source": shown(trajectory.source or "", self.masker, LONGEST_NAME),
            "complete": trajectory.complete,
            "results": [rule_view(result, cited, self.masker) for result in judgment["metaBehaviors"]],
            "events": [event_view(trajectory.events, at, self.masker, limit) for at, limit in limits.items()],
            "length": len(trajectory.events),
        }


def _cited(events: Sequence[Event], judgment: Judgment, verdicts: Sequence[str], masker: Masker) -> dict[str, int]:
    """By its id, the position of each event that a clause with one of the verdicts cites."""
    ids = {
        citation["eventId"]
        for result in judgment["metaBehaviors"]
        for clause in result["clauses"]
        if clause["verdict"] in verdicts
        for citation in shown_citations(clause)
    }
    return dict(cited_positions(events, ids, masker))


def _letters(verdicts: Sequence[str | None]) -> str:
    """One character for each verdict: t, f, n or e, and - for none."""
    return "".join(verdict[0] if verdict else "-" for verdict in verdicts)


def _around(cited: set[int], length: int) -> Sequence[int]:
    """Every position or, in a very long run, those near its ends and near the cited ones."""
    if length <= MOST_EVENTS:
        return range(length)
    centres = cited | {0, length - 1}
    reach = MOST_EVENTS // len(centres) // 2
    return sorted({at for centre in centres for at in range(max(centre - reach, 0), min(centre + reach + 1, length))})
