"""Keeps an unfinished review's answers in the user's cache, so that the next one starts where it stopped."""

from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from bjc_base.errors import BjcError, refuse_newer
from bjc_base.files import cache_folder, write_files
from bjc_compiler.review.items import Answer

VERSION = 1


class _Stored(msgspec.Struct):
    version: int
    answers: msgspec.Raw = msgspec.Raw(b"{}")


class SavedAnswers:
    def __init__(self, judge: Path) -> None:
        self.path = cache_folder("reviews") / f"{sha256(bytes(judge.resolve())).hexdigest()[:16]}.json"
        self.failed = False
        """The last save did not reach the disk."""

    def load(self) -> dict[str, Answer]:
        """By each item's key. A damaged file is a miss."""
        try:
            stored = msgspec.json.decode(self.path.read_bytes(), type=_Stored)
            refuse_newer("review answers", str(self.path), stored.version, VERSION)
            return msgspec.json.decode(stored.answers, type=dict[str, Answer])
        except (OSError, ValueError):
            return {}

    def save(self, answers: Mapping[str, Answer]) -> None:
        try:
            write_files({self.path: msgspec.json.encode({"version": VERSION, "answers": answers})})
            self.failed = False
        except BjcError:  # A read-only cache must not end the review.
            self.failed = True

    def forget(self) -> None:
        with suppress(OSError):
            self.path.unlink()
