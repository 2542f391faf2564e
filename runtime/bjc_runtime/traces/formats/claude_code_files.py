"""Finds the files in which Claude Code keeps a session's subagents, beside it or in `SESSION/subagents/`."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from bjc_runtime.traces.records import UNOPENABLE, scanning
from bjc_runtime.traces.sources import Source, beside, identity, is_url

_AGENT_FILE = re.compile(r"(?:^|[/\\])(?:([^/\\]+)[/\\]subagents[/\\](?:.+[/\\])?)?agent-([^/\\]+)\.jsonl(?:\.gz)?$")
_SESSION_ID = re.compile(rb'"sessionId"\s*:\s*"([^"]+)"')


def agent_of(source: Source) -> str | None:
    found = _AGENT_FILE.search(source.path) if "agent-" in source.path else None
    return found[2] if found else None


def _session_id(source: Source) -> str:
    try:
        with scanning(source) as (chunks, _):
            found = next(filter(None, (_SESSION_ID.search(chunk.data or b"") for chunk in islice(chunks, 2))), None)
    except UNOPENABLE:
        return ""  # The file's own turn to be read reports it.
    return found[1].decode(errors="replace") if found else ""


def _names(session: Source) -> set[str]:
    return {os.path.basename(session.path).partition(".jsonl")[0], _session_id(session)} - {""}


def _home(source: Source) -> tuple[str, str]:
    """The folder and the name of the session that a subagent's file belongs to."""
    path = identity(source.path)
    found = _AGENT_FILE.search(path)
    if found and found[1]:
        return path[: found.start()], found[1]
    return os.path.dirname(path), _session_id(source)


def subagent_files(session: Source) -> list[Source]:
    if session.size is None or session.data is not None or agent_of(session):
        return []
    names = _names(session)
    nested = [file for name in sorted(names) for file in beside(session, f"{name}/subagents", deep=True)]
    folder = os.path.dirname(session.path)
    state = object() if is_url(folder) else (identity(folder), os.stat(folder or ".").st_mtime_ns)
    siblings = [file for name, file in _loose_agents(folder, state) if name in names]
    return [file for file in nested if agent_of(file)] + siblings


@lru_cache(maxsize=1)
def _loose_agents(folder: str, state: object) -> list[tuple[str, Source]]:
    """Each with its session's name. A folder of many sessions is listed once, and again when `state` changes."""
    files = beside(Source(os.path.join(folder, ""), "", 0), "")
    return [(_session_id(file), file) for file in files if agent_of(file)]


def within_sessions(sources: Iterable[Source]) -> set[str]:
    """The paths of the subagent files whose sessions are among the same sources, and so include them."""
    files = [source for source in sources if source.size is not None and ".jsonl" in source.path]
    homes = {source.path: _home(source) for source in files if agent_of(source)}
    folders = {folder for folder, _ in homes.values()}
    sessions = {
        (folder, name)
        for source in files
        if folders and not agent_of(source) and (folder := os.path.dirname(identity(source.path))) in folders
        for name in _names(source)
    }
    return {path for path, home in homes.items() if home in sessions}
