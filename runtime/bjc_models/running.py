"""Waits a bounded time for a function or a program, and leaves no program running when bjc ends."""

import atexit
import math
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

T = TypeVar("T")

_RUNNING: set["subprocess.Popen[bytes]"] = set()
_STARTING = threading.RLock()
_LONGEST_SPELL = 0.1
_WINDING_DOWN = 2.0
"""Seconds after a signal in which threads may not yet have heard of it, and must not start their next program."""
_signalled_at = -_WINDING_DOWN


class Late(Exception):
    """The time ran out."""


def within(seconds: float, call: Callable[[], T]) -> T:
    """Python cannot stop a function, so a late one is left behind, in a thread that does not delay the exit."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return result_of(outcome, seconds)


def result_of(future: Future[T], seconds: float = math.inf) -> T:
    """Waits in short spells: a signal that reaches another thread is handled only once the main one wakes."""
    deadline = time.monotonic() + seconds
    while not future.done():
        if (left := deadline - time.monotonic()) <= 0:
            raise Late
        wait([future], min(left, _LONGEST_SPELL))
    return future.result()


class ExternalProgram:
    """A command that is run without a shell, in `folder`. Raises ValueError if there is no such program."""

    def __init__(self, command: str | Sequence[str], folder: Path) -> None:
        try:
            self.words = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise ValueError(f"cannot split the command into words: {error}") from None
        self._folder = folder.resolve()
        name = self.words[0] if self.words else ""
        if not shutil.which(self._folder / name if "/" in name else name):
            raise ValueError(f"there is no program `{name}` to run")
        _stop_programs_on_signals()

    def run(self, given: bytes, seconds: float, most_bytes: int = -1) -> str:
        """The start of what it prints. Raises Late, or ChildProcessError if it fails.

        It gets a process group of its own, so that whatever it starts can be stopped with it.
        """
        # With files for pipes, a helper that the program leaves behind cannot keep us waiting for the end of output.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(given)
            stdin.seek(0)
            with _STARTING:
                if time.monotonic() - _signalled_at < _WINDING_DOWN:
                    raise ChildProcessError("the run was interrupted")
                process = subprocess.Popen(
                    self.words, stdin=stdin, stdout=stdout, stderr=stderr, cwd=self._folder, start_new_session=True
                )
                _RUNNING.add(process)
            try:
                code = within(seconds, process.wait)
            except BaseException:
                _kill(process)
                raise
            finally:
                _RUNNING.discard(process)
            stdout.seek(0)
            stderr.seek(0)
            printed = stdout.read(most_bytes).decode("utf-8-sig", errors="replace")
            if code:
                last_line = (stderr.read().decode(errors="replace").strip() or printed.strip()).rpartition("\n")[2]
                raise ChildProcessError(f"the command exited with {code}: {last_line}")
            return printed


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


@atexit.register
def _kill_all() -> None:
    with _STARTING:
        for process in list(_RUNNING):
            _kill(process)


def _stop_programs_on_signals() -> None:
    """Programs in their own groups miss the signals that end bjc, so each handler first kills them."""
    if threading.current_thread() is not threading.main_thread():
        return
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP"):
            earlier = signal.getsignal(number)
            if earlier not in (signal.SIG_IGN, None) and not isinstance(earlier, _KillFirst):
                signal.signal(number, _KillFirst(earlier))


class _KillFirst:
    def __init__(self, earlier: object) -> None:
        self._earlier = earlier

    def __call__(self, number: int, frame: object) -> None:
        global _signalled_at
        _signalled_at = time.monotonic()
        _kill_all()
        if callable(self._earlier):
            self._earlier(number, frame)
        else:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
