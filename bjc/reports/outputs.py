"""The outputs that grow with a run. Workers encode their pieces, and one process writes them in order."""

from collections.abc import Callable, Sequence
from typing import IO, Protocol

import msgspec

from bjc.reports.groups import started
from bjc.reports.summary import Summary, note_text
from bjc_base.ci_commands import defused_json
from bjc_base.errors import Diagnostic
from bjc_base.files import Pipe
from bjc_runtime.digest import run_digest
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.saved import FORMAT, VERSION, JudgeIdentity, SavedRun

Encoder = Callable[[JudgedRun], bytes]

_encode = msgspec.json.Encoder().encode
_COMMA = b",\n"


class Output(Protocol):
    def encoder(self) -> Encoder:
        """What workers are to run on each trajectory of the next partition."""

    def write(self, encoded: bytes) -> None:
        """Takes what the encoder made of some trajectories, joined."""

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        """Called only if the run came to its end, so what is cut short does not parse as whole."""


class JsonLines:
    def __init__(self, stream: Pipe | IO[bytes]) -> None:
        self.stream = stream

    @staticmethod
    def encode(run: JudgedRun) -> bytes:
        return _encode(run.judgment) + b"\n"

    def encoder(self) -> Encoder:
        return self.encode

    def write(self, encoded: bytes) -> None:
        self.stream.write(defused_json(encoded))

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        """The last line needs nothing after it."""


class JsonArray(JsonLines):
    opening = b"[\n"

    @staticmethod
    def encode(run: JudgedRun) -> bytes:
        return _COMMA + _encode(run.judgment)

    def write(self, encoded: bytes) -> None:
        if encoded and self.opening:
            encoded, self.opening = self.opening + encoded.removeprefix(_COMMA), b""
        super().write(encoded)

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        self.stream.write(b"\n]\n")


class Saved(JsonArray):
    def __init__(self, stream: IO[bytes], judge: JudgeIdentity) -> None:
        super().__init__(stream)
        self.opening = _encode({"format": FORMAT, "version": VERSION, "judge": judge})[:-1] + b',"runs":[\n'

    @staticmethod
    def encode(run: JudgedRun) -> bytes:
        trajectory = run.trajectory
        evidence, positions = run.evidence_only()
        saved = SavedRun(
            evidence, len(trajectory.events), run.judgment, positions, run_digest(trajectory), started(trajectory)
        )
        return _COMMA + _encode(saved)

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        ending: dict[str, object] = {
            "problems": [note_text(problem) for problem in (*summary.problems, *faults)],
            "notes": [note_text(remark) for remark in summary.remarks()],
            "totals": summary.tally.to_dict(),
        }
        if summary.groups:
            ending |= {"by": summary.groups.field, "groups": summary.groups.to_dict()["groups"]}
        self.stream.write(b"\n]," + _encode(ending)[1:] + b"\n")
