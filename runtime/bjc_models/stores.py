"""Where replies are kept: the user's cache, and recordings that are committed beside a judge."""

import json
import threading
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bjc_base.errors import BjcError, Diagnostic, refuse_newer
from bjc_base.files import cache_folder, read_text, write_files
from bjc_base.masking import Masker
from bjc_models.options import ModelOptions
from bjc_models.replies import ModelError, ModelReply

CACHE_FORMAT = 1
RECORDING_FORMAT = 2

Purpose = Literal["questions", "drafting"]


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()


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
        entry = _CacheEntry(CACHE_FORMAT, key, replace(reply, latency_ms=None))
        write_files({self._path(key): msgspec.json.encode(entry)})


class Recorded(Struct, omit_defaults=True):
    asked: str
    """The question, or the end of the prompt, for whoever reads the file."""
    reply: ModelReply
    altered: bool = False
    """Masking changed what a model under test said, so its scores would not be those of the real reply."""


class RecordedModel(Struct):
    name: str
    context: int


class _Version(Struct):
    bjc_recording: int


class Recording(_Version):
    models: dict[Purpose, RecordedModel]
    """What a replay takes when it is not told, so that it looks for the same keys."""
    replies: dict[str, Recorded]
    """An answer to a question is keyed by that question, and any other reply by its whole request."""


class _Recording1(_Version):
    model: str
    context: int
    replies: dict[str, Recorded]


def _read_recording(path: Path) -> Recording:
    text = read_text(path)
    try:
        version = msgspec.json.decode(text, type=_Version).bjc_recording
        refuse_newer("recording", str(path), version, RECORDING_FORMAT)
        if version > 1:
            return msgspec.json.decode(text, type=Recording)
        old = msgspec.json.decode(text, type=_Recording1)
        return Recording(1, dict.fromkeys(get_args(Purpose), RecordedModel(old.model, old.context)), old.replies)
    except (msgspec.DecodeError, RecursionError) as error:
        message = f"this is not a recording of model replies ({error})"
        hint = "name a file that --record wrote, or record to a new one"
        raise BjcError(Diagnostic(message, str(path), hint=hint)) from None


class ReplyStore:
    """Finds replies in the `--replay` file, or else in the cache. Keeps them in the cache and the `--record` file.

    The cache goes by `key` and by `source`, the server or command that replied. A recording goes by `key` alone, so
    that it replays where no model is set up.
    """

    def __init__(self, options: ModelOptions, masker: Masker, notify: Callable[[str], None]) -> None:
        self._options = options
        self._masker = masker
        self._notify = notify
        self._cache = Cache() if options.cache else None
        self.replaying = _read_recording(Path(options.replay)) if options.replay else None
        # The recording is written last, and the program may have left the folder by then.
        self._record_to = Path(options.record).absolute() if options.record and not options.dry_run else None
        self._unsaved: dict[str, Recorded] = {}
        self._lock = threading.Lock()
        self._recorded_earlier()  # A file of another kind is refused before anything is spent.

    def find(self, key: str, source: object, asked: str) -> ModelReply | None:
        reply = None
        if self.replaying and (recorded := self.replaying.replies.get(key)):
            if recorded.altered:
                file = self._options.replay
                raise ModelError(f"the reply held a secret, which {file} masks; run this without --replay")
            reply = recorded.reply
        elif self._cache and not self.replaying:
            reply = self._cache.get(digest(key, source))
        if reply:
            self.record(key, asked, reply)
        return reply

    def keep(self, key: str, source: object, asked: str, reply: ModelReply) -> None:
        self.record(key, asked, reply)
        if self._cache and not reply.too_long:
            try:
                self._cache.put(digest(key, source), reply)
            except (BjcError, OSError):
                self._notify(f"replies are not cached, as {self._cache.folder} cannot be written; set BJC_CACHE_DIR")

    def record(self, key: str, asked: str, reply: ModelReply, altered: bool = False) -> None:
        if self._record_to:
            ending = " ".join(self._masker.text(asked).split())[-300:]
            with self._lock:
                self._unsaved[key] = Recorded(ending, replace(reply, latency_ms=None), altered)

    def save(self, purpose: Purpose, model: RecordedModel) -> None:
        """Adds the new replies to those that the `--record` file already holds."""
        with self._lock:
            if self._record_to and (self._unsaved or not self._record_to.exists()):
                earlier = self._recorded_earlier()
                replies = dict(sorted((earlier.replies | self._unsaved).items()))
                recording = msgspec.to_builtins(Recording(RECORDING_FORMAT, earlier.models | {purpose: model}, replies))
                write_files({self._record_to: json.dumps(recording, indent=2, ensure_ascii=False) + "\n"})
                self._unsaved.clear()

    def _recorded_earlier(self) -> Recording:
        if self._record_to and self._record_to.exists() and self._record_to.stat().st_size:
            return _read_recording(self._record_to)
        return Recording(RECORDING_FORMAT, {}, {})
