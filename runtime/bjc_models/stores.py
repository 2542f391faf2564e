"""Where replies are kept: the user's cache, and recordings that are committed beside a judge."""

import json
import threading
from pathlib import Path

import msgspec
from msgspec import Struct

from bjc_base.errors import BjcError, Diagnostic, refuse_newer
from bjc_base.files import cache_folder, read_text, write_files
from bjc_models.replies import Reply

CACHE_FORMAT = 1
RECORDING_FORMAT = 1


class _CacheEntry(Struct):
    bjc_reply: int
    key: str
    reply: Reply


class Cache:
    """One file a reply, each written whole, so that runs can share it and a damaged entry is only a miss."""

    def __init__(self) -> None:
        self.folder = cache_folder("replies")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"

    def get(self, key: str) -> Reply | None:
        try:
            entry = msgspec.json.decode(self._path(key).read_bytes(), type=_CacheEntry)
        except (OSError, ValueError, RecursionError, msgspec.DecodeError):
            return None
        return entry.reply if (entry.bjc_reply, entry.key) == (CACHE_FORMAT, key) else None

    def put(self, key: str, reply: Reply) -> None:
        write_files({self._path(key): msgspec.json.encode(_CacheEntry(CACHE_FORMAT, key, reply))})


class Recorded(Struct, omit_defaults=True):
    asked: str
    """The end of the prompt, for whoever reads the file."""
    reply: Reply
    altered: bool = False
    """Masking changed what a model under test said, so its scores would not be those of the real reply."""


class _Version(Struct):
    bjc_recording: int


class Recording(_Version):
    model: str
    """With `context`, what a replay takes when it is not told, so that it makes the same requests."""
    context: int
    replies: dict[str, Recorded]


def read_recording(path: Path) -> Recording:
    text = read_text(path)
    try:
        refuse_newer("recording", str(path), msgspec.json.decode(text, type=_Version).bjc_recording, RECORDING_FORMAT)
        return msgspec.json.decode(text, type=Recording)
    except (msgspec.DecodeError, RecursionError) as error:
        hint = "name a file that --record wrote, or record to a new one"
        raise BjcError(
            Diagnostic(f"this is not a recording of model replies ({error})", str(path), hint=hint)
        ) from None


class Recorder:
    """Adds replies to a recording, and keeps those that it already holds."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._new: dict[str, Recorded] = {}
        self._lock = threading.Lock()
        self._earlier()  # A file of another kind is refused before anything is spent.

    def _earlier(self) -> dict[str, Recorded]:
        return read_recording(self._path).replies if self._path.exists() and self._path.stat().st_size else {}

    def add(self, key: str, recorded: Recorded) -> None:
        with self._lock:
            self._new[key] = recorded

    def save(self, model: str, context: int) -> None:
        with self._lock:
            if self._new or not self._path.exists():
                replies = dict(sorted((self._earlier() | self._new).items()))
                recording = msgspec.to_builtins(Recording(RECORDING_FORMAT, model, context, replies))
                write_files({self._path: json.dumps(recording, indent=2, ensure_ascii=False) + "\n"})
                self._new.clear()
