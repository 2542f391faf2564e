"""Finds the files that belong to one run: those of its subagents, and the session that it continues."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from bjc_runtime.traces.log import Log, ReadOptions
from bjc_runtime.traces.records import UNOPENABLE, head_of, load_beside
from bjc_runtime.traces.sources import Source, beside, identity, is_url
from bjc_runtime.traces.values import MISSHAPEN, as_text, dig, has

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
_SUGGESTIVE_NAME = re.compile(r"trajectory|rollout-|session|ses_|/events/|[0-9a-f]{8}-[0-9a-f]{4}-")


def _found(pattern: re.Pattern[bytes], head: bytes) -> str:
    found = pattern.search(head)
    return found[1].decode(errors="replace") if found else ""


def _is_file(source: Source) -> bool:
    return source.size is not None and source.data is None


def _naming_parent(agent: str, folder: str, parent: str) -> list[Source]:
    # A local folder's index holds until the folder changes.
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
    if not _is_file(session) or claude_agent(session):
        return []
    files: list[Source] = []
    for name in sorted({os.path.basename(session.path).partition(".jsonl")[0], session_id} - {""}):
        files += filter(claude_agent, beside(session, f"{name}/subagents", deep=True))
        files += _naming_parent("claude-code", os.path.dirname(session.path), name)
    return files


def claude_subagent_elsewhere(session: Source, agent: str) -> list[Source]:
    """The subagents in the history that a resumed session copied are in the earlier session's folder."""
    from glob import escape, glob

    if not _is_file(session) or is_url(session.path) or not agent.isalnum():
        return []
    folder, name = escape(os.path.dirname(session.path)), f"agent-{agent}.jsonl"
    paths = glob(os.path.join(folder, "*", "subagents", name)) + glob(os.path.join(folder, name))
    return [Source(path, name, 0) for path in sorted(paths)[:1]]


def codex_subagents(rollout: Source, thread: str) -> list[Source]:
    """Rollouts are filed by day, so a subagent's may be in the folder of a later one."""
    if not _is_file(rollout):
        return []
    folders = [os.path.dirname(rollout.path)]
    if not is_url(rollout.path) and (dated := _DATED_FOLDER.fullmatch(identity(folders[0]))):
        day = date(*map(int, dated.groups()[1:]))
        later = (os.path.join(dated[1], f"{day + timedelta(days):%Y/%m/%d}") for days in range(1, _LONGEST_SESSION))
        folders += filter(os.path.isdir, later)
    return [file for folder in folders for file in _naming_parent("codex", folder, thread)]


def gemini_subagents(session: Source, session_id: str) -> list[Source]:
    return beside(session, session_id) if session_id else []


def opencode_subagents(export: Source, session_id: str) -> list[Source]:
    return _naming_parent("opencode", os.path.dirname(export.path), session_id) if _is_file(export) else []


def openhands_events(opening: Source) -> list[Source]:
    """A conversation may be stored an event to a file. Its first file stands for it, and these are the others."""
    if not _FIRST_EVENT.search(identity(opening.path)):
        return []
    numbered = [(int(found[1]), file) for file in beside(opening, "") if (found := _EVENT_FILE.match(file.label))]
    return [file for number, file in sorted(numbered, key=lambda pair: pair[0]) if number]


def own_steps(run: dict[str, Any]) -> list[dict[str, Any]]:
    """Of an ATIF trajectory, as are the next three."""
    return [step for step in run["steps"] if not step.get("is_copied_context")]


def observations(step: dict[str, Any]) -> list[dict[str, Any]]:
    return dig(step, "observation", "results") or []


def references(step: dict[str, Any]) -> list[dict[str, Any]]:
    return [reference for result in observations(step) for reference in result.get("subagent_trajectory_ref") or ()]


def referred_file(parent: Source, reference: dict[str, Any]) -> Source | None:
    """The subagent's file, if it is in or below the parent's folder."""
    folder, _, name = as_text(reference.get("trajectory_path")).removeprefix("./").rpartition("/")
    return next((file for file in beside(parent, folder) if file.label == name), None) if name else None


def _atif_subagents(parent: Source) -> list[Source]:
    steps = own_steps(load_beside(Log(parent, ReadOptions(), ""), parent).value)
    files = [referred_file(parent, reference) for step in steps for reference in references(step)]
    return [file for file in files if file]


def _subagent_files(source: Source, head: bytes) -> list[Source]:
    """The files that this one's reader will include."""
    if b'"session_meta"' in head[:200]:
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


def included_in_others(sources: list[Source]) -> dict[str, str]:
    """The paths of the sources that others among them include, each with the reason."""
    children: dict[str, set[str]] = {}
    same_opening: dict[str, list[Source]] = {}
    for source in filter(_is_file, sources):
        if is_url(source.path) and not _SUGGESTIVE_NAME.search(source.path):
            continue  # On a remote store, even a quick look is slow.
        head = head_of(source)
        with suppress(*UNOPENABLE, *MISSHAPEN):  # The file's own turn to be read reports it.
            children[identity(source.path)] = {identity(file.path) for file in _subagent_files(source, head)}
        if b'"parentUuid"' in head and not claude_agent(source) and (opening := _found(_LINE_ID, head)):
            same_opening.setdefault(opening, []).append(source)
    subagents = _descendants(children)
    reason = "it is read as part of another file's run"
    included = {source.path: reason for source in sources if subagents and identity(source.path) in subagents}
    for sessions in same_opening.values():
        if len(sessions) > 1:
            included |= _continued(sessions)
    return included


def _descendants(children: dict[str, set[str]]) -> set[str]:
    """Files that only refer to each other have no root, and each is then read."""
    waiting = list(children.keys() - set().union(*children.values()))
    below: set[str] = set()
    while waiting:
        found = children.get(waiting.pop(), set()) - below
        below |= found
        waiting += found
    return below


def _continued(sessions: Iterable[Source]) -> dict[str, str]:
    """Claude Code may resume a session in a new file, which starts with a copy of the old one."""
    continued: dict[str, str] = {}
    kept: list[tuple[Source, set[int]]] = []
    for session, lines in sorted(((each, _messages(each)) for each in sessions), key=lambda pair: -len(pair[1])):
        if later := next((other for other, all_lines in kept if lines and lines < all_lines), None):
            continued[session.path] = f"it is resumed in {later.name}, which repeats it"
        else:
            kept.append((session, lines))
    return continued


def _messages(session: Source) -> set[int]:
    """A hash of each message with its id and time. Bookkeeping is not always copied."""
    log = load_beside(Log(session, ReadOptions(), ""), session)
    lines = [record.value for record in log.records if has(record.value, "uuid", "message")]
    hashes = {hash(as_text([line["uuid"], line.get("timestamp"), dig(line, "message", "content")])) for line in lines}
    return set() if log.broken or log.cut_short else hashes
