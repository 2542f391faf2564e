"""The outputs that grow with a run. Workers encode their pieces, and one process writes them in order."""

from collections.abc import Sequence
from typing import IO

import msgspec

from bjc_base.errors import Diagnostic
from bjc_base.files import Pipe
from bjc_base.masking import Masker
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.evidence import evidence_only
from bjc_runtime.judging.summary import Summary, note_text
from bjc_runtime.results import Judgment
from bjc_runtime.saved import FORMAT, VERSION, JudgeIdentity, SavedRun

_encode = msgspec.json.Encoder().encode
_COMMA = b",\n"


class Output:
    """One judgment a line, unless a subclass says otherwise."""

    def __init__(self, stream: Pipe | IO[bytes]) -> None:
        self.stream = stream

    @staticmethod
    def encode(trajectory: Trajectory, judgment: Judgment, masker: Masker) -> bytes:
        return _encode(judgment) + b"\n"

    def write(self, encoded: bytes) -> None:
        self.stream.write(encoded)

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        """Called only if the run came to its end, so what is cut short does not parse as whole."""


class JsonArray(Output):
    opening = b"[\n"

    @staticmethod
    def encode(trajectory: Trajectory, judgment: Judgment, masker: Masker) -> bytes:
        return _COMMA + _encode(judgment)

    def write(self, encoded: bytes) -> None:
        if encoded and self.opening:
            encoded, self.opening = self.opening + encoded.removeprefix(_COMMA), b""
        self.stream.write(encoded)

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        self.stream.write(b"\n]\n")


class Saved(JsonArray):
    def __init__(self, stream: IO[bytes], judge: JudgeIdentity) -> None:
        super().__init__(stream)
        self.opening = _encode({"format": FORMAT, "version": VERSION, "judge": judge})[:-1] + b',"runs":[\n'

    @staticmethod
    def encode(trajectory: Trajectory, judgment: Judgment, masker: Masker) -> bytes:
        return _COMMA + _encode(SavedRun(evidence_only(trajectory, judgment, masker), len(trajectory.events), judgment))

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        problems = [note_text(problem) for problem in (*summary.problems, *faults)]
        self.stream.write(b'\n],"problems":' + _encode(problems) + b"}\n")
