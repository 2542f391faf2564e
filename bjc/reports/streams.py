"""The outputs that grow with a run. Workers encode their pieces, and one process writes them in order."""

from collections.abc import Callable, Sequence
from typing import IO, Protocol

import msgspec

from bjc.reports.groups import started
from bjc.reports.summary import Summary, note_text
from bjc_base.ci_commands import defused_json
from bjc_base.errors import Diagnostic
from bjc_base.files import Pipe
from bjc_runtime.events import run_digest
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.saved import FORMAT, VERSION, JudgeIdentity, SavedRun

Encoder = Callable[[JudgedRun], bytes]

_to_json = msgspec.json.Encoder().encode
_COMMA = b",\n"


class Stream(Protocol):
    @property
    def encode(self) -> Encoder:
        """It is sent to the workers with each partition, so it cannot be a method of the open stream."""

    def write(self, encoded: bytes) -> None:
        """Takes what `encode` made of some runs, joined."""

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        """Called only if the run came to its end, so what is cut short does not parse as whole."""


class JsonLines:
    def __init__(self, file: Pipe | IO[bytes]) -> None:
        self.file = file

    @staticmethod
    def encode(run: JudgedRun) -> bytes:
        return _to_json(run.judgment) + b"\n"

    def write(self, encoded: bytes) -> None:
        self.file.write(defused_json(encoded))

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        """The last line needs nothing after it."""


class JsonArray(JsonLines):
    """A worker cannot know which run is the first, so each gets a comma, and the opening takes the first's place."""

    opening = b"[\n"

    @staticmethod
    def encode(run: JudgedRun) -> bytes:
        return _COMMA + _to_json(run.judgment)

    def write(self, encoded: bytes) -> None:
        if encoded and self.opening:
            encoded = self.opening + encoded.removeprefix(_COMMA)
            self.opening = b""
        super().write(encoded)

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        self.file.write(b"\n]\n")


class Saved(JsonArray):
    """The file of `--out`: one object, with the array of runs in its middle."""

    def __init__(self, file: IO[bytes], judge: JudgeIdentity) -> None:
        super().__init__(file)
        start = _to_json({"format": FORMAT, "version": VERSION, "judge": judge})
        self.opening = start.removesuffix(b"}") + b',"runs":[\n'

    @staticmethod
    def encode(run: JudgedRun) -> bytes:
        whole = run.trajectory
        evidence, positions = run.evidence_only()
        saved = SavedRun(evidence, len(whole.events), run.judgment, positions, run_digest(whole), started(whole))
        return _COMMA + _to_json(saved)

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        ending: dict[str, object] = {
            "problems": [note_text(problem) for problem in (*summary.problems, *faults)],
            "notes": [note_text(remark) for remark in summary.remarks()],
            "totals": summary.tally.to_dict(),
        }
        if summary.groups:
            ending |= {"by": summary.groups.field, "groups": summary.groups.to_dict()["groups"]}
        self.file.write(b"\n]," + _to_json(ending).removeprefix(b"{") + b"\n")
