"""Reading people's text files, and writing files so that a failure leaves the old ones whole."""

import io
import os
import sys
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from bjc_base.ci_commands import defused
from bjc_base.errors import BjcError, Diagnostic
from bjc_base.text import printable

_LONGEST_DRAFT_SECONDS = 24 * 60 * 60


def read_text(path: Path, hint: str = "save it as UTF-8") -> str:
    """UTF-8 text with no byte-order mark and with LF line ends. `hint` is for a file in another encoding."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BjcError(Diagnostic("this is not UTF-8 text", str(path), line, hint=hint)) from None
    except OSError as error:
        raise BjcError(Diagnostic(f"cannot read it: {error.strerror}", str(path))) from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` only if the block ends well."""
    if (standard := standard_stream(path)) or (path.exists() and not path.is_file()):
        with _opened(os.dup(standard) if standard else path, "w", path) as stream:  # Neither may be replaced.
            yield stream
        return
    target = path.resolve()
    draft = target.with_name(f".{_machine()}-{os.getpid()}-{os.urandom(4).hex()}.bjc-tmp")
    with _writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned_drafts(target.parent)
    stream = _opened(draft, "x", path)
    try:
        with stream:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield stream
            stream.flush()
            with _writing(path):
                os.fsync(stream.fileno())
        with _writing(path):
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _machine() -> str:
    """Tells apart the machines that share a folder, since a process id means something only on its own."""
    return f"{zlib.crc32(os.uname().nodename.encode()):08x}" if os.name == "posix" else "0"


@cache  # Once for each folder: the cache's holds thousands of files.
def _clear_abandoned_drafts(folder: Path) -> None:
    """Removes what a killed run left half written."""
    with suppress(OSError):
        for draft in folder.glob(".*.bjc-tmp"):
            if _writer_is_gone(draft) or time.time() - draft.stat().st_mtime > _LONGEST_DRAFT_SECONDS:
                draft.unlink()


def _writer_is_gone(draft: Path) -> bool:
    machine, _, rest = draft.name[1:].partition("-")
    process = rest.partition("-")[0]
    if os.name != "posix" or machine != _machine() or not process.isdecimal():
        return False
    try:
        os.kill(int(process), 0)  # Signal 0 only asks whether it exists.
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False


def standard_stream(path: Path) -> int | None:
    """The descriptor that a name such as /dev/stdout stands for, even if the shell sent it to a file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BjcError(Diagnostic(f"cannot write it: {error.strerror}", str(path))) from None


def _opened(file: Path | int, mode: str, shown: Path) -> BinaryIO:
    """Its errors name `shown`. The system's would not say which of several outputs failed."""

    class Named(io.FileIO):
        def write(self, data: Any) -> int:
            with _writing(shown):
                return super().write(data)

    with _writing(shown):
        return io.BufferedWriter(Named(file, mode))


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Writes every file in full before it replaces any."""
    with ExitStack() as stack:
        for path, content in contents.items():
            with _writing(path):
                stream = stack.enter_context(replacing(path))
            stream.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
            stream.flush()


def refuse_overwriting(written: Sequence[Path], read: Sequence[Path]) -> None:
    taken = {path.resolve() for path in read}
    for path in written:
        if str(path) == "-":
            raise BjcError(Diagnostic("an output needs a file's name, not -", hint="name a file, or /dev/stdout"))
        if path.resolve() in taken and not path.is_char_device():
            message = "this file is already an input or another output of this run"
            raise BjcError(Diagnostic(message, str(path), hint="write to another name"))
        taken.add(path.resolve())


class Pipe:
    """A standard stream whose reader may leave. That is no error, and must not change the exit code."""

    def __init__(self, stream: TextIO | None) -> None:
        self.stream = stream
        self.is_terminal = stream is not None and stream.isatty()

    def write(self, data: bytes) -> None:
        if self.stream is None:
            return
        try:
            while data:  # Under PYTHONUNBUFFERED, a write may take only a part.
                data = data[self.stream.buffer.write(data) :]
            self.stream.buffer.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())  # Python flushes it again on exit.
            self.stream = None

    def print(self, text: object) -> None:
        self.write(f"{defused(str(text))}\n".encode(errors="backslashreplace"))


def print_out(*lines: object) -> None:
    """Prints text that may be other people's, so that it drives neither the terminal nor a CI runner."""
    for line in lines:
        Pipe(sys.stdout).print(printable(str(line)))


def print_err(*lines: object) -> None:
    """As `print_out`, to standard error."""
    for line in lines:
        Pipe(sys.stderr).print(printable(str(line)))


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, or in BJC_CACHE_DIR. It may not exist yet, and may be read-only."""
    if chosen := os.environ.get("BJC_CACHE_DIR"):
        return Path(chosen, name)
    from platformdirs import user_cache_path

    return user_cache_path("bjc") / name
