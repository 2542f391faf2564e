"""The state of a client's session between hooks, each of which is a process of its own.

A session is one SQLite file. A hook holds its write lock from start to end, so overlapping hooks go in turn and a
killed one changes nothing. The events are only appended to. They are read again only if the judge has changed.
"""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from bjc.guard.core import Guard, Progress
from bjc.guard.policy import Decision, Policy
from bjc.guard.transcripts import SpeechReader
from bjc_base.errors import BjcError, Diagnostic, refuse_newer
from bjc_runtime.events import Event
from bjc_runtime.judging.monitor import Monitor

STATE_FORMAT = 1
DAYS_KEPT = 14
_SCHEMA = f"""
    PRAGMA user_version = {STATE_FORMAT};
    CREATE TABLE state (state BLOB, monitor TEXT);
    CREATE TABLE events (event BLOB);
    CREATE TABLE decisions (time REAL, action TEXT, subject TEXT, rules TEXT);
    INSERT INTO state VALUES (NULL, NULL);
"""


class SessionState(msgspec.Struct):
    progress: Progress = msgspec.field(default_factory=Progress)
    speech: SpeechReader = msgspec.field(default_factory=SpeechReader)
    begun: bool = False
    """Whether the guard has taken what the session did before its first hook."""
    backlog: list[dict[str, Any]] = []
    """Prompts and results that came while the judge could not be loaded."""
    answered: list[str] = []
    """The latest calls whose results have been taken, which a client may report again."""


class Session:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # A new file has a row of nulls. With no row it is damaged, and so fails to decode.
        state, monitor = database.execute("SELECT state, monitor FROM state").fetchone() or (b"", None)
        self._saved_monitor: str | None = monitor
        self.state = SessionState() if state is None else msgspec.json.decode(state, type=SessionState)
        self._guard: Guard | None = None
        self._events_stored = 0

    def guard(self, policy: Policy) -> Guard:
        try:
            monitor = Monitor(policy.engine, self._saved_monitor, earlier=self._events)
        except BjcError as error:
            raise sqlite3.DataError(error.diagnostics[0].message) from None
        self._events_stored = len(monitor.events)
        self._guard = Guard(policy, monitor, self.state.progress)
        return self._guard

    def note(self, subject: str, decision: Decision) -> None:
        rules = ", ".join(dict.fromkeys(violation.rule for violation in decision.violations))
        self._database.execute("INSERT INTO decisions VALUES (?,?,?,?)", (time.time(), decision.action, subject, rules))

    def save(self) -> None:
        encode = msgspec.json.encode
        if self._guard:
            monitor = self._guard.monitor
            new = [(encode(event),) for event in monitor.events[self._events_stored :]]
            self._database.executemany("INSERT INTO events VALUES (?)", new)
            self._saved_monitor = monitor.save(events=False)
        self._database.execute("UPDATE state SET state = ?, monitor = ?", (encode(self.state), self._saved_monitor))

    def _events(self, ids: Sequence[str] | None) -> list[Event]:
        """All of them, or only these. The event e7 is in row 7."""
        query = "SELECT event FROM events ORDER BY rowid"
        if ids is not None:
            rows = ",".join(str(int(name.removeprefix("e"))) for name in ids)
            query = f"SELECT event FROM events WHERE rowid IN ({rows}) ORDER BY rowid"
        decode = msgspec.json.Decoder(Event).decode
        return [decode(event) for (event,) in self._database.execute(query)]


@contextmanager
def locked_session(folder: Path, session_id: str, seconds: int) -> Iterator[Session]:
    """Waits that long for the lock. What the block does is kept only if it ends well."""
    name = "".join(letter if letter.isalnum() or letter == "-" else f"_{ord(letter):x}_" for letter in session_id)
    path = folder / f"{name[:200]}.session"
    if not path.exists():
        _create(path)
    try:
        with closing(sqlite3.connect(path, timeout=seconds, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("BEGIN IMMEDIATE")
            refuse_newer("hook state", str(path), database.execute("PRAGMA user_version").fetchone()[0], STATE_FORMAT)
            session = Session(database)
            yield session
            session.save()
            database.execute("COMMIT")
    except (sqlite3.Error, msgspec.DecodeError) as error:
        hint = "delete this file, and the guard will read the session again from the client's log"
        raise BjcError(Diagnostic(f"the session's state is damaged ({error})", str(path), hint=hint)) from None


def _create(path: Path) -> None:
    """The file appears whole or not at all, so that an empty one is known to be damaged."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    for old in path.parent.iterdir():
        with suppress(OSError):  # Another hook may be clearing up too.
            if time.time() - old.stat().st_mtime > DAYS_KEPT * 86_400 and ".session" in old.name:
                old.unlink()
    draft = path.with_name(f"{path.name}-{os.getpid()}")
    draft.touch(0o600)
    with closing(sqlite3.connect(draft)) as database:
        database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")
    with suppress(FileExistsError):  # A parallel hook was first.
        os.link(draft, path)
    draft.unlink()


def latest_decisions(folder: Path, limit: int) -> list[tuple[float, str, str, str]]:
    """The time, action, subject and rules of each, oldest first."""
    found: list[tuple[float, str, str, str]] = []
    for path in folder.glob("*.session"):
        try:
            with closing(sqlite3.connect(path)) as database:
                found += database.execute("SELECT * FROM decisions ORDER BY rowid DESC LIMIT ?", (limit,))
        except sqlite3.Error as error:
            found.append((path.stat().st_mtime, "fault", f"{path} is damaged ({error}): delete it", ""))
    return sorted(found)[-limit:]
