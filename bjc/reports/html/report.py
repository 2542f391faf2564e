"""Collects judged trajectories into the report, in bounded memory and size."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from bjc.calibration.agreement import Agreement
from bjc.reports.groups import Groups
from bjc.reports.html.rows import Detail, RowMaker, reduce
from bjc.reports.summary import Summary
from bjc.reports.tally import Tally
from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import replacing
from bjc_base.masking import Masker
from bjc_base.pages.page import build_page, page_json
from bjc_compiler.outline import outline_spec
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.saved import JudgeIdentity, SavedRun
from bjc_runtime.views import View, shown

MEGABYTE = 1_000_000
_ASSETS = Path(__file__).with_name("assets")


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
    """Use it as a `Stream` of a judge run, or `add` each run; then `save`.

    Every trajectory is counted. Those that need a look have room of their own, so passing ones cannot crowd them out.
    """

    def __init__(
        self, judge: JudgeIdentity, masker: Masker, *, by: str | None = None, evidence_only: bool = False
    ) -> None:
        """`judge` is masked already. With `evidence_only`, runs have their cited events alone, as in a saved result."""
        self.judge = judge
        self.masker = masker
        self.by = by
        self.evidence_only = evidence_only
        self.room_for_findings = Room(16, 6, 8, 3)
        self.room_for_others = Room(8, 2, 1, 2)
        self.tally = Tally(judge.rules)
        self.groups = Groups(by, judge.rules) if by else None
        self._checks = [len(rule["checks"]) for rule in judge.rules]
        self._rows: list[bytes] = []

    def add(self, run: JudgedRun, saved: SavedRun | None = None) -> None:
        self.tally.add(run.judgment)
        if self.groups:  # Only merging keeps to the limit on groups.
            alone = Groups(self.groups.field, self.judge.rules)
            alone.add(run)
            self.groups.merge(alone)
        self.write(self.encode(run, saved))

    @property
    def encode(self) -> RowMaker:
        return RowMaker(self._checks, self.by, self.room_for_findings.detail, self.room_for_others.detail)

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

    def save(self, path: Path, notes: Sequence[str] = (), agreements: Sequence[Agreement] = ()) -> None:
        """`notes` are what the reader must know, such as broken records."""
        try:
            spec = self._spec()
        except BjcError as error:  # The verdicts do not depend on the spec, so they are still reported.
            spec = []
            notes = [*notes, f"The spec is not shown, since it could not be read:\n{error}"]
        behavior = self.masker.text(self.judge.behavior)
        run = {
            "behavior": behavior,
            "totals": self.tally.to_dict(),
            "by": self.groups and self.groups.to_dict(),
            "rules": [self._rule(rule) for rule in self.judge.rules],
            "evidenceOnly": self.evidence_only,
            "spec": spec,
            "notes": [shown(note, self.masker) for note in notes],
            "calibration": [
                {"rule": self.masker.value(each.rule), "matrix": each.matrix, "figures": each.figures}
                for each in agreements
            ],
        }
        data = [b'{"run":', page_json(run), b',"rows":[', *self._rows, b"]}"]
        with replacing(path) as file:
            file.writelines(build_page(f"{behavior} · bjc report", _ASSETS, data))

    def _spec(self) -> list[View]:
        """Its text is masked once more, since Markdown's escapes can disguise a key."""
        blocks = outline_spec(self.judge.spec, self.judge.rules, self.judge.set_aside)
        for block in blocks:
            for part in block["parts"]:
                part["spans"] = [(self.masker.text(text), tags) for text, tags in part["spans"]]
        return blocks

    def _rule(self, rule: RuleInfo) -> View:
        checks = [
            {key: check.get(key) for key in ("quote", "code", "plain", "semantic", "cases")} for check in rule["checks"]
        ]
        name = self.masker.text(rule["name"])
        return {"name": name, "when": rule["when"], "unless": rule["unless"], "asks": rule["asks"], "checks": checks}
