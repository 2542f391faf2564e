"""Turns what a user names (files, folders, globs, URLs, stdin, values in memory) into things to open."""

import io
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from msgspec import Struct, structs

from bjc_base.errors import BjcError, Diagnostic
from bjc_runtime.traces.values import plain

STDIN = "-"
_LOG_SUFFIX = re.compile(r"\.(?:(?:jsonl?|ndjson|traj|pb|binpb)(?:\.gz|\.zst)?|gz|zst|eval)$", re.IGNORECASE)
_LOG_CONTENT = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*+(?:\[\s*+)?\{\s*+"|\x1f\x8b|\x28\xb5\x2f\xfd|SQLite format 3.*agent_messages', re.DOTALL
)
"""How a log with any other name opens, such as `run.jsonl.1` or `agent.log`."""
_NOT_LOGS = (".git", ".venv", "node_modules")
_CLAUDE_CODE_EXTRA = re.compile(r"(.+)/(?:tool-results|workflows|subagents/(?:model-calls|.+/journal\.jsonl))")
_WILDCARD = re.compile(r"[*?[]")


class Source(Struct, frozen=True):
    path: str
    label: str
    """Names runs that have no id: the path below the folder that was given, without its suffix."""
    size: int | None = None
    """None for a stream, which can be read only once."""
    found: bool = False
    """Whether it came from a folder or a glob, where a file that holds no run is no error."""
    data: bytes | None = None
    given: str = ""
    """The path as the user wrote it, once `path` has been made absolute."""
    shared_events: int = 0
    """See `Trajectory`."""
    covered: str = ""
    """Why it is not to be read, if another input holds all of it."""

    @property
    def is_file(self) -> bool:
        """Whether it can be opened again, and may have other files beside it."""
        return self.size is not None and self.data is None

    @property
    def name(self) -> str:
        return "<stdin>" if self.path == STDIN else _legible(self.given or self.path)

    def anchored(self) -> "Source":
        """The same source, for a process with another working folder."""
        return self if self.path == STDIN else structs.replace(self, path=identity(self.path), given=self.path)


def _legible(path: str) -> str:
    return path if path.isascii() else os.fsencode(path).decode(errors="replace")


def _label(path: str) -> str:
    return _legible(_LOG_SUFFIX.sub("", path).replace(os.sep, "/"))


def is_url(path: str) -> bool:
    return "://" in path


def find_sources(inputs: Iterable[object]) -> list[Source]:
    """Every source in input order, each file once. An input that names nothing is an error before any is read."""
    sources: dict[object, Source] = {}
    for place, given in enumerate(inputs):
        if not isinstance(given, str | os.PathLike):
            sources[place] = _in_memory(given, f"run-{place + 1}")
            continue
        path = os.fspath(given)
        for source in _remote(path) if is_url(path) else _local(path):
            sources.setdefault(source.path if is_url(source.path) else os.path.realpath(source.path), source)
    uses = Counter(source.label for source in sources.values())
    return [
        source if uses[source.label] == 1 else structs.replace(source, label=_label(source.path))
        for source in sources.values()
    ]


def identity(path: str) -> str:
    return path if is_url(path) else os.path.abspath(path)


def _in_memory(value: object, label: str) -> Source:
    import json

    data = value if isinstance(value, bytes) else json.dumps(value, default=plain).encode()
    return Source(f"<{label}>", label, len(data), data=data)


def _local(path: str) -> Iterator[Source]:
    if path == STDIN:
        yield Source(STDIN, "stdin")
        return
    path = os.path.expanduser(path)
    if os.path.isdir(path):
        yield from _found(_walk(path), path)
    elif os.path.exists(path):
        yield Source(path, _label(os.path.basename(path)), os.path.getsize(path) if os.path.isfile(path) else None)
    else:
        from glob import glob

        matches = sorted(glob(path, recursive=True))
        if not matches:
            raise _missing(path)
        root = os.path.dirname(_WILDCARD.split(path)[0])
        for match in matches:
            yield from _found(_walk(match) if os.path.isdir(match) else [match], root)


def _missing(path: str) -> BjcError:
    problem = "no file matches this pattern" if _WILDCARD.search(path) else "no such file or folder"
    return BjcError(Diagnostic(problem, _legible(path), hint="give a log file, a folder of logs, or - for stdin"))


def _walk(folder: str, visited: set[str] | None = None) -> Iterator[str]:
    """The files that may be logs. Links are followed, and each folder is entered once."""
    visited = set() if visited is None else visited
    visited.add(os.path.realpath(folder))
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise BjcError(Diagnostic(f"cannot list this folder: {error.strerror}", _legible(folder))) from None
    for entry in entries:
        if _holds_no_logs(entry):
            continue
        if not os.path.isdir(entry):
            # A broken link is kept, so that it is reported. A pipe or a device would block.
            if (os.path.isfile(entry) or not os.path.exists(entry)) and _may_be_log(entry.path):
                yield entry.path
        elif os.path.realpath(entry) not in visited:
            yield from _walk(entry.path, visited)


def _holds_no_logs(entry: os.DirEntry[str]) -> bool:
    """Beside its subagents, Claude Code keeps a session's long outputs and bookkeeping in a folder of its name."""
    extra = _CLAUDE_CODE_EXTRA.fullmatch(entry.path.replace(os.sep, "/"))
    return entry.name in _NOT_LOGS or (extra is not None and os.path.exists(f"{extra[1]}.jsonl"))


def _may_be_log(path: str) -> bool:
    if os.path.basename(path).startswith("._"):  # What macOS keeps about the file of the same name.
        return False
    if _LOG_SUFFIX.search(path):
        return True
    try:
        with opened(Source(path, "")) as stream:
            return _LOG_CONTENT.match(stream.read(4096)) is not None
    except OSError:
        return ".json" in os.path.basename(path)


def _found(paths: Iterable[str], root: str) -> Iterator[Source]:
    for path in paths:
        size = os.path.getsize(path) if os.path.exists(path) else 0
        yield Source(path, _label(path.removeprefix(root).lstrip(os.sep)), size, found=True)


def filesystem(path: str) -> tuple[Any, str]:
    """The fsspec file system of a URL or a local path, and the path within it."""
    from fsspec.core import url_to_fs  # type: ignore[import-untyped]

    try:
        system, inner = url_to_fs(path)
    except (ImportError, ValueError) as error:
        raise BjcError(Diagnostic(f"cannot open this URL: {error}", path)) from None
    return system, inner


@contextmanager
def _store_errors() -> Iterator[None]:
    """Each store's library raises errors of its own, such as for missing credentials."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.partition(".")[0] in ("builtins", "zlib", "gzip", "bjc_base", "bjc_runtime"):
            raise
        raise OSError(str(error) or type(error).__name__) from None


def _remote(url: str) -> list[Source]:
    try:
        with _store_errors():
            return list(_listed(url))
    except OSError as error:
        hint = "check the address, and the credentials for this store"
        raise BjcError(Diagnostic(f"cannot read this URL: {error}", url, hint=hint)) from None


def _listed(url: str) -> Iterator[Source]:
    system, path = filesystem(url)
    if system.isfile(path):
        yield Source(url, _label(path.partition("?")[0].rpartition("/")[2]), system.size(path))
        return
    root, *wild = _WILDCARD.split(path)
    matches: dict[str, Any] = system.glob(path, detail=True) if wild else {path: {"type": "directory"}}
    files = {name: entry for name, entry in matches.items() if entry["type"] == "file"}
    for folder in matches.keys() - files.keys():
        for name, entry in system.find(folder, detail=True).items():
            if entry["type"] == "file" and _may_be_log(system.unstrip_protocol(name)):
                files[name] = entry
    if not files:
        raise _missing(url)
    root = root.rpartition("/")[0] if wild else root
    for name, entry in sorted(files.items()):
        yield Source(system.unstrip_protocol(name), _label(name.removeprefix(root).lstrip("/")), entry["size"], True)


def beside(source: Source, folder: str, deep: bool = False) -> list[Source]:
    """The files in a folder at or below a file's own, each labelled with its name. A log cannot point elsewhere."""
    if not source.is_file or os.path.isabs(folder) or ".." in re.split(r"[/\\]", folder):
        return []
    paths = _files_in(os.path.join(os.path.dirname(source.path), folder), deep)
    files = [Source(path, os.path.basename(path), 0) for path in paths]
    return [file for file in files if _LOG_SUFFIX.search(file.label) and not file.label.startswith("._")]


def _files_in(folder: str, deep: bool) -> Iterable[str]:
    if folder.startswith(("http://", "https://")):  # A web server lists nothing.
        return []
    if is_url(folder):
        system, inner = filesystem(folder)
        with _store_errors():
            return map(system.unstrip_protocol, system.find(inner, maxdepth=None if deep else 1))
    if not os.path.isdir(folder or "."):
        return []
    if deep:
        return _walk(folder)
    return filter(os.path.isfile, [os.path.join(folder, name) for name in sorted(os.listdir(folder or "."))])


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    """Its bytes as they are stored."""
    if source.path == STDIN and source.data is None:
        yield sys.stdin.buffer if sys.stdin else io.BytesIO()
    elif source.data is not None:
        yield io.BytesIO(source.data)
    elif is_url(source.path):
        system, path = filesystem(source.path)
        with _store_errors(), system.open(path, "rb") as stream:
            yield stream
    else:
        with open(source.path, "rb") as stream:
            yield stream
