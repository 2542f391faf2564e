"""Collects judged trajectories into the report, in bounded memory and size."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from bjc.reports.groups import Groups
from bjc.reports.html.rows import Detail, RowMaker, reduce
from bjc.reports.summary import Summary
from bjc.reports.tally import Tally
from bjc_base.errors import Diagnostic
from bjc_base.files import replacing
from bjc_base.masking import Masker
from bjc_base.pages.page import build_page, page_json
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.results import Judgment
from bjc_runtime.saved import SavedRun
from bjc_runtime.views import View, shown

if TYPE_CHECKING:
    from bjc.calibration.agreement import Agreement

MEGABYTE = 1_000_000


class Room:
    """The bytes that one class of trajectories may still take at each level of detail. The best is used up first."""

    def __init__(self, *megabytes: float) -> None:
        self._left = [size * MEGABYTE for size in megabytes]
        self.detail = Detail.WHOLE

    def take(self, size: int) -> None:
        self._left[self.detail] -= size
        if self._left[self.detail] <= 0:
            self.detail = Detail(self.detail + 1)


class HtmlReport:
    """Use it as an output of a judge run, or `add` each trajectory; then `save`. It masks what it keeps.

    Every trajectory is counted. Those that need a look have room of their own, so passing ones cannot crowd them out.
    """

    def __init__(
        self,
        behavior: str,
        rules: Sequence[RuleInfo],
        masker: Masker,
        *,
        by: str | None = None,
        evidence_only: bool = False,
    ) -> None:
        """`evidence_only` says that trajectories come with their cited events alone, as from a saved result."""
        self.behavior = behavior
        self.rules = rules
        self.masker = masker
        self.evidence_only = evidence_only
        self.room_for_findings = Room(16, 6, 8, 3)
        self.room_for_others = Room(8, 2, 1, 2)
        self.tally = Tally(rules)
        self.groups = Groups(by, rules) if by else None
        self._checks = [len(rule["checks"]) for rule in rules]
        self._rows: list[bytes] = []

    def add(self, trajectory: Trajectory, judgment: Judgment, saved: SavedRun | None = None) -> None:
        """Labels, for a calibration, are read from `trajectory.expected`."""
        self.tally.add(judgment)
        if self.groups:
            alone = Groups(self.groups.field, self.rules)
            alone.add(trajectory, judgment, self.masker)
            self.groups.merge(alone)
        self.write(self.encoder()(JudgedRun(trajectory, judgment, self.masker), saved))

    def encoder(self) -> RowMaker:
        details = (self.room_for_others.detail, self.room_for_findings.detail)
        return RowMaker(self._checks, self.groups.field if self.groups else None, details)

    def write(self, encoded: bytes) -> None:
        for line in encoded.split(b"\n")[:-1]:
            needs_look, detail, row = int(line[:1]), int(line[1:2]), line[2:]
            room = self.room_for_findings if needs_look else self.room_for_others
            if room.detail == Detail.UNLISTED:
                continue
            if room.detail > detail:
                row = page_json(reduce(msgspec.json.decode(row), room.detail))
            room.take(len(row))
            self._rows.append(b"," + row if self._rows else row)

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        self.tally, self.groups = summary.tally, summary.groups

    def save(
        self,
        path: Path,
        *,
        spec: Sequence[View] = (),
        notes: Sequence[str] = (),
        agreements: Sequence["Agreement"] = (),
    ) -> None:
        """`spec` is from `bjc_compiler.outline`. `notes` are what the reader must know, such as broken records."""
        mask = self.masker.text
        run = {
            "behavior": mask(self.behavior),
            "totals": self.tally.to_dict(),
            "by": self.groups and self.groups.to_dict(),
            "rules": [self._rule(rule) for rule in self.rules],
            "evidenceOnly": self.evidence_only,
            "spec": [{**block, "parts": [self._masked_part(part) for part in block["parts"]]} for block in spec],
            "notes": [shown(note, self.masker) for note in notes],
            "calibration": [
                {"rule": each.rule and mask(each.rule), "matrix": each.matrix, "figures": each.figures}
                for each in agreements
            ],
        }
        data = [b'{"run":', page_json(run), b',"rows":[', *self._rows, b"]}"]
        with replacing(path) as stream:
            stream.writelines(
                build_page(mask(self.behavior) + " · bjc report", Path(__file__).with_name("assets"), data)
            )

    def _masked_part(self, part: View) -> View:
        return {**part, "spans": [(self.masker.text(text), tags) for text, tags in part["spans"]]}

    def _rule(self, rule: RuleInfo) -> View:
        def masked(fields: Mapping[str, object], *names: str) -> View:
            return {name: self.masker.value(fields.get(name)) for name in names}

        checks = [masked(check, "quote", "code", "plain", "semantic", "cases") for check in rule["checks"]]
        return {**masked(rule, "name", "when", "unless", "asks"), "checks": checks}
