"""Where replies are kept: the user's cache, and recordings that are committed beside a judge."""

import json
import threading
from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from bjc_base.errors import BjcError, Diagnostic, refuse_newer
from bjc_base.files import cache_folder, read_text, write_files
from bjc_models.replies import ModelReply

CACHE_FORMAT = 1
RECORDING_FORMAT = 2
VERSION_1_DEFAULTS = {
    "openai": "gpt-5-mini",
    "anthropic": "claude-haiku-4-5",
    "groq": "llama-3.1-8b-instant",
    "openrouter": "openai/gpt-4o-mini",
}
"""What a suite that named no model ran on, when recordings were of version 1."""

Purpose = Literal["questions", "drafting"]


class _CacheEntry(Struct):
    bjc_reply: int
    key: str
    reply: ModelReply


class Cache:
    """One file a reply, each written whole, so that runs can share it and a damaged entry is only a miss."""

    def __init__(self) -> None:
        self.folder = cache_folder("replies")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"

    def get(self, key: str) -> ModelReply | None:
        try:
            entry = msgspec.json.decode(self._path(key).read_bytes(), type=_CacheEntry)
        except (OSError, ValueError, RecursionError, msgspec.DecodeError):
            return None
        return entry.reply if (entry.bjc_reply, entry.key) == (CACHE_FORMAT, key) else None

    def put(self, key: str, reply: ModelReply) -> None:
        write_files({self._path(key): msgspec.json.encode(_CacheEntry(CACHE_FORMAT, key, reply))})


class Recorded(Struct, omit_defaults=True):
    asked: str
    """The question, or the end of the prompt, for whoever reads the file."""
    reply: ModelReply
    altered: bool = False
    """Masking changed what a model under test said, so its scores would not be those of the real reply."""


class _Version(Struct):
    bjc_recording: int


class RecordedModel(Struct):
    name: str
    context: int


class Recording(_Version):
    models: dict[Purpose, RecordedModel]
    """What a replay takes when it is not told, so that it looks for the same keys."""
    replies: dict[str, Recorded]
    """An answer to a question is keyed by that question, and any other reply by its whole request."""


class _Recording1(_Version):
    model: str
    context: int
    replies: dict[str, Recorded]


def read_recording(path: Path) -> Recording:
    text = read_text(path)
    try:
        version = msgspec.json.decode(text, type=_Version).bjc_recording
        refuse_newer("recording", str(path), version, RECORDING_FORMAT)
        if version > 1:
            return msgspec.json.decode(text, type=Recording)
        old = msgspec.json.decode(text, type=_Recording1)
        return Recording(1, dict.fromkeys(get_args(Purpose), RecordedModel(old.model, old.context)), old.replies)
    except (msgspec.DecodeError, RecursionError) as error:
        hint = "name a file that --record wrote, or record to a new one"
        raise BjcError(
            Diagnostic(f"this is not a recording of model replies ({error})", str(path), hint=hint)
        ) from None


class Recorder:
    """Adds replies to a recording, and keeps those that it already holds."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()  # It is written last, and the program may have left the folder by then.
        self._new: dict[str, Recorded] = {}
        self._lock = threading.Lock()
        self._earlier()  # A file of another kind is refused before anything is spent.

    def _earlier(self) -> Recording:
        if self._path.exists() and self._path.stat().st_size:
            return read_recording(self._path)
        return Recording(RECORDING_FORMAT, {}, {})

    def add(self, key: str, recorded: Recorded) -> None:
        with self._lock:
            self._new[key] = recorded

    def save(self, purpose: Purpose, model: RecordedModel) -> None:
        with self._lock:
            if self._new or not self._path.exists():
                earlier = self._earlier()
                replies = dict(sorted((earlier.replies | self._new).items()))
                recording = msgspec.to_builtins(Recording(RECORDING_FORMAT, earlier.models | {purpose: model}, replies))
                write_files({self._path: json.dumps(recording, indent=2, ensure_ascii=False) + "\n"})
                self._new.clear()
