"""Collects judged trajectories into the report, in bounded memory and size."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Expected, Trajectory
from bjc_runtime.files import write_files
from bjc_runtime.masking import Masker
from bjc_runtime.reports.html.page import ASSETS, build_page, page_json
from bjc_runtime.reports.html.views import LONGEST_NAME, LONGEST_TEXT, View, event_views, rule_view, shown
from bjc_runtime.results import Judgment

MOST_EVENTS = 1500
TIMELINE_CHARACTERS = 400_000
EVIDENCE_TEXT = 240


class Room:
    """What one class of trajectories may still take: rows in the map, then characters of each level of detail."""

    def __init__(self, rows: int, timelines: int, evidence: int) -> None:
        self.rows = rows
        self.timelines = timelines
        self.evidence = evidence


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
        self.room_for_findings = Room(rows=30_000, timelines=6_000_000, evidence=8_000_000)
        self.room_for_others = Room(rows=20_000, timelines=3_000_000, evidence=1_000_000)
        self.totals: Counter[str] = Counter()
        self.rule_totals: list[Counter[str]] = [Counter() for _ in rules]
        self.check_totals: list[list[Counter[str]]] = [[Counter() for _ in rule["checks"]] for rule in rules]
        self.rows: list[str] = []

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
            "id": shown(trajectory.id, self.masker, LONGEST_NAME),
            "verdicts": verdicts,
            **({"labels": labels} if labels else {}),
        }
        if room.timelines > 0 and not self.evidence_only:
            text = page_json(row | self._detail(trajectory, judgment, timeline=True))
            room.timelines -= len(text)
        elif room.evidence > 0:
            text = page_json(row | self._detail(trajectory, judgment, timeline=False))
            room.evidence -= len(text)
        else:
            text = page_json(row)
        self.rows.append(text)

    def write(
        self,
        path: Path,
        *,
        spec: Sequence[Mapping[str, Any]] = (),
        notes: Sequence[str] = (),
        calibration: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        """Writes the page.

        `spec` is what `bjc_compiler.outline.outline_spec(text, rules)` gives. `notes` are what the reader must know
        of the run, such as broken records and near misses. `calibration` has an item for each labelled rule and one
        for whole trajectories: `{"rule": name or None, "matrix": {label: {verdict: count}}, "figures": {name: text}}`.
        """
        rules = [
            {
                **self.masker.value({"name": rule["name"], "when": rule["when"], "unless": rule["unless"]}),
                "asks": rule["asks"],
                "totals": totals,
                "checks": [
                    {**self.masker.value(check), "totals": counts}
                    for check, counts in zip(rule["checks"], check_totals, strict=True)
                ],
            }
            for rule, totals, check_totals in zip(self.rules, self.rule_totals, self.check_totals, strict=True)
        ]
        rows = ",".join(self.rows)
        run = {
            "digest": f"{zlib.crc32(rows.encode()):08x}",
            "behavior": self.behavior,
            "totals": self.totals,
            "rules": rules,
            "evidenceOnly": self.evidence_only,
            "spec": self.masker.value(list(spec)),
            "notes": [shown(note, self.masker) for note in notes],
            "calibration": self.masker.value(list(calibration)),
        }
        data = f'{{"run":{page_json(run)},"rows":[{rows}]}}'
        page = build_page(f"{self.behavior} · bjc report", ASSETS / "report", data)
        write_files({path: page})

    def _count(self, judgment: Judgment) -> None:
        self.totals[judgment["verdict"]] += 1
        for result, totals, checks in zip(judgment["metaBehaviors"], self.rule_totals, self.check_totals, strict=True):
            totals[result["verdict"]] += 1
            for clause in result["clauses"]:
                if clause["check"] is not None:
                    checks[clause["check"]][clause["verdict"]] += 1

    def _labels(self, expected: Expected | None) -> str:
        if expected is None:
            return ""
        return _letters([expected.verdict, *(expected.rules.get(rule["name"]) for rule in self.rules)])

    def _detail(self, trajectory: Trajectory, judgment: Judgment, *, timeline: bool) -> View:
        events = trajectory.events
        positions = {event.id: at for at, event in enumerate(events)}
        results = [rule_view(result, positions, self.masker) for result in judgment["metaBehaviors"]]
        cited = {cited["at"] for result in results for clause in result["clauses"] for cited in clause["citations"]}
        kept = _around(cited, len(events)) if timeline else sorted(cited)
        limit = min(LONGEST_TEXT, TIMELINE_CHARACTERS // max(len(kept), 1)) if timeline else EVIDENCE_TEXT
        return {
            "description": shown(trajectory.description or "", self.masker, LONGEST_NAME),
            "source": shown(trajectory.source or "", self.masker, LONGEST_NAME),
            "complete": trajectory.complete,
            "results": results,
            "events": event_views(events, kept, self.masker, limit),
            "length": len(events),
            "timeline": timeline,
        }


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
