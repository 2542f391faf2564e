"""Finds the files that belong to one run: those of its subagents, and the session that it continues.

Planning asks this of every input, so it looks only at the start of each file, with patterns, and imports no reader.
"""

import os
import re
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from bjc_runtime.traces.log import Log, ReadOptions
from bjc_runtime.traces.records import head_of, load_beside, scanning
from bjc_runtime.traces.sources import Source, beside, identity, is_url
from bjc_runtime.traces.values import as_text, dig

_AGENT_FILE = re.compile(r"(?:^|[/\\])agent-([^/\\]+)\.jsonl(?:\.gz|\.zst)?$")
_SESSION_ID = re.compile(rb'"sessionId"\s*:\s*"([^"]+)"')
_LINE_ID = re.compile(rb'"uuid"\s*:\s*"([^"]+)"')
_FIRST_ID = re.compile(rb'"id"\s*:\s*"([^"]+)"')
_PARENT_ID = {
    "claude-code": _SESSION_ID,
    "codex": re.compile(rb'\A[^\n]*?"thread_spawn"\s*:\s*\{[^}]*?"parent_thread_id"\s*:\s*"([^"]+)"'),
    "opencode": re.compile(rb'"parentID"\s*:\s*"(ses_[^"]+)"'),
}
"""Where a subagent's file, which lies among those of other sessions, names its parent."""
_CHILD_NAME = {"claude-code": _AGENT_FILE, "codex": re.compile("^rollout-"), "opencode": re.compile(r"\.json\b")}
_OPENCODE = re.compile(rb'\s*\{\s*"info"\s*:\s*\{[^}]*"ses_')
_DATED_FOLDER = re.compile(r"(.*)[/\\](\d{4})[/\\]([01]\d)[/\\]([0-3]\d)")
_LONGEST_SESSION = 32
"""In days. A Codex subagent that starts later than this is reported as missing."""
_EVENT_FILE = re.compile(r"(?:event-)?(\d+)[-.]")
_FIRST_EVENT = re.compile(r"[/\\]events[/\\](?:event-)?0+(?:-[^/\\]+)?\.json$")
_FORKED_FROM = re.compile(rb'"forked_from_id"\s*:\s*"([\w-]+)"')
_HISTORY_BASE = re.compile(rb'"history_base"\s*:\s*\{[^}]*?"thread_id"\s*:\s*"([\w-]+)"')


def _found(pattern: re.Pattern[bytes], head: bytes) -> str:
    found = pattern.search(head)
    return found[1].decode(errors="replace") if found else ""


def _is_rollout(head: bytes) -> bool:
    return b'"session_meta"' in head[:200]


def _naming_parent(agent: str, folder: str, parent: str) -> list[Source]:
    """The files in a folder that name this session as their parent."""
    # The state is only a key of the cache, so that a local folder is indexed again when it changes.
    state = None if is_url(folder) else (identity(folder), os.stat(folder or ".").st_mtime_ns)
    return _by_parent(agent, folder, state).get(parent, []) if parent else []


@lru_cache(maxsize=1024)
def _by_parent(agent: str, folder: str, state: object) -> dict[str, list[Source]]:
    index: dict[str, list[Source]] = {}
    for file in beside(Source(os.path.join(folder, ""), "", 0), ""):
        if _CHILD_NAME[agent].search(file.label) and (parent := _found(_PARENT_ID[agent], head_of(file))):
            index.setdefault(parent, []).append(file)
    return index


def claude_agent(source: Source) -> str | None:
    """The subagent whose file this is."""
    found = _AGENT_FILE.search(source.path) if "agent-" in source.path else None
    return found[1] if found else None


def claude_subagents(session: Source, session_id: str) -> list[Source]:
    """They are in `SESSION/subagents/`, or in older versions beside the session."""
    if not session.is_file or claude_agent(session):
        return []
    files: list[Source] = []
    for name in sorted({os.path.basename(session.path).partition(".jsonl")[0], session_id} - {""}):
        files += filter(claude_agent, beside(session, f"{name}/subagents", deep=True))
        files += _naming_parent("claude-code", os.path.dirname(session.path), name)
    return files


def claude_subagent_elsewhere(session: Source, agent: str) -> list[Source]:
    """The subagents in the history that a resumed session copied are in the earlier session's folder."""
    name = f"agent-{agent}.jsonl"
    return _nearby(session, f"*/subagents/{name}", name)[:1] if agent.isalnum() else []


def _nearby(source: Source, *patterns: str) -> list[Source]:
    """The other local files that match, from a file's folder."""
    from glob import glob

    if not source.is_file or is_url(source.path):
        return []
    folder = os.path.dirname(source.path)
    files = []
    for pattern in patterns:
        for match in sorted(glob(pattern, root_dir=folder or None)):
            files.append(Source(os.path.normpath(os.path.join(folder, match)), os.path.basename(match), 0))
    return [file for file in files if file.label != os.path.basename(source.path)]


def claude_origin(session: Source, compaction: str) -> Source | None:
    """A fork of a compacted session opens with the compaction. What came before is in the session that goes past it."""
    for file in _nearby(session, "*.jsonl"):
        if _found(_LINE_ID, head_of(file)) not in ("", compaction):
            with scanning(file) as (chunks, _):
                if any(f'"{compaction}"'.encode() in (chunk.data or b"") for chunk in chunks):
                    return file
    return None


def codex_origin(rollout: Source, head: bytes) -> Source | None:
    """The rollout that this one was forked or rewound from. It may be of any earlier day, or archived."""
    about = head.partition(b"\n")[0]
    origin = _found(_HISTORY_BASE, about) or _found(_FORKED_FROM, about)
    if not origin:
        return None
    folders = ["."]
    if _DATED_FOLDER.fullmatch(identity(os.path.dirname(rollout.path))):
        folders += ["../../../*/*/*", "../../../../archived_sessions"]
    return next(iter(_nearby(rollout, *(f"{folder}/rollout-*{origin}.jsonl*" for folder in folders))), None)


def family_of(source: Source, head: bytes) -> str:
    """What a session and its forks have in common: their first line's id, or the first rollout. Else empty."""
    origin, opening = None, ""
    if _is_rollout(head) and b'"subagent"' not in head.partition(b"\n")[0]:
        origin, opening = codex_origin(source, head), identity(source.path)
    elif b'"parentUuid"' in head and not claude_agent(source) and (line := _LINE_ID.search(head)):
        opening = line[1].decode(errors="replace")
        if b'"compact_boundary"' in head[: line.start()]:
            origin = claude_origin(source, opening)
    return family_of(origin, head_of(origin)) if origin else opening


def codex_subagents(rollout: Source, thread: str) -> list[Source]:
    """Rollouts are filed by day, so a subagent's may be in the folder of a later one."""
    if not rollout.is_file:
        return []
    folders = [os.path.dirname(rollout.path)]
    if not is_url(rollout.path) and (dated := _DATED_FOLDER.fullmatch(identity(folders[0]))):
        root, *numbers = dated.groups()
        day = date(*map(int, numbers))
        later = (os.path.join(root, f"{day + timedelta(days):%Y/%m/%d}") for days in range(1, _LONGEST_SESSION))
        folders += filter(os.path.isdir, later)
    return [file for folder in folders for file in _naming_parent("codex", folder, thread)]


def gemini_subagents(session: Source, session_id: str) -> list[Source]:
    """They are in a folder that is named for the session."""
    return beside(session, session_id) if session_id else []


def opencode_subagents(export: Source, session_id: str) -> list[Source]:
    return _naming_parent("opencode", os.path.dirname(export.path), session_id) if export.is_file else []


def openhands_events(opening: Source) -> list[Source]:
    """A conversation may be stored an event to a file. Its first file stands for it, and these are the others."""
    if not _FIRST_EVENT.search(identity(opening.path)):
        return []
    numbered = [(int(found[1]), file) for file in beside(opening, "") if (found := _EVENT_FILE.match(file.label))]
    return [file for number, file in sorted(numbered, key=lambda pair: pair[0]) if number]


def atif_steps(run: dict[str, Any]) -> list[dict[str, Any]]:
    """Without those that it copied from the run that it continues."""
    return [step for step in run["steps"] if not step.get("is_copied_context")]


def atif_results(step: dict[str, Any]) -> list[dict[str, Any]]:
    return dig(step, "observation", "results") or []


def atif_references(step: dict[str, Any]) -> list[dict[str, Any]]:
    """To the trajectories of the subagents that it started."""
    return [reference for result in atif_results(step) for reference in result.get("subagent_trajectory_ref") or ()]


def atif_file(parent: Source, reference: dict[str, Any]) -> Source | None:
    """The subagent's file, if it is in or below the parent's folder."""
    folder, _, name = as_text(reference.get("trajectory_path")).removeprefix("./").rpartition("/")
    return next((file for file in beside(parent, folder) if file.label == name), None) if name else None


def _atif_subagents(parent: Source) -> list[Source]:
    steps = atif_steps(load_beside(Log(parent, ReadOptions(), ""), parent).value)
    files = [atif_file(parent, reference) for step in steps for reference in atif_references(step)]
    return [file for file in files if file]


def subagent_files(source: Source, head: bytes) -> list[Source]:
    """The files that this one's reader will include."""
    if _is_rollout(head):
        return codex_subagents(source, _found(_FIRST_ID, head))
    if b'"projectHash"' in head[:200]:
        return gemini_subagents(source, _found(_SESSION_ID, head))
    if _OPENCODE.match(head):
        return opencode_subagents(source, _found(_FIRST_ID, head))
    if b'"source"' in head and b'"actor"' not in head and (events := openhands_events(source)):
        return events
    if b'"ATIF-v' in head and source.path.endswith(".json"):
        return _atif_subagents(source)
    is_session = ".jsonl" in source.path and b'"sessionId"' in head
    return claude_subagents(source, _found(_SESSION_ID, head)) if is_session else []
