"""Keeps an unfinished review's answers in the user's cache, so that the next one starts where it stopped."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import msgspec

from bjc_base.errors import BjcError, refuse_newer
from bjc_base.files import cache_folder, write_files
from bjc_compiler.review.items import ReviewAnswer

VERSION = 2


class _AnswersFile(msgspec.Struct):
    version: int
    answers: msgspec.Raw = msgspec.Raw(b"{}")


class SavedAnswers:
    def __init__(self, judge: Path) -> None:
        self.path = cache_folder("reviews") / f"{sha256(bytes(judge.resolve())).hexdigest()[:16]}.json"
        self._unsaved: dict[str, ReviewAnswer | None] = {}

    def load(self) -> dict[str, ReviewAnswer]:
        """By each item's key. A damaged file is a miss."""
        try:
            stored = msgspec.json.decode(self.path.read_bytes(), type=_AnswersFile)
            refuse_newer("review answers", str(self.path), stored.version, VERSION)
            return msgspec.json.decode(stored.answers, type=dict[str, ReviewAnswer])
        except (OSError, ValueError):
            return {}

    def update(self, changes: Mapping[str, ReviewAnswer | None]) -> None:
        """None removes a answer. The others stay: they may be about a draft made with other samples, or with none."""
        self._unsaved |= changes
        answers = {key: answer for key, answer in (self.load() | self._unsaved).items() if answer}
        try:
            if answers:
                write_files({self.path: msgspec.json.encode({"version": VERSION, "answers": answers})})
            else:
                self.path.unlink(missing_ok=True)
        except (BjcError, OSError):
            return  # A read-only cache must not end the review.
        self._unsaved.clear()

    @property
    def failed(self) -> bool:
        """Whether some change has not reached the disk."""
        return bool(self._unsaved)
