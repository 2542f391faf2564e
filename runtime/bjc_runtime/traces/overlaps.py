"""Makes what several inputs hold count once: a subagent's file, and the history that a session took from another."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile

from msgspec.structs import replace

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.log import ReadOptions
from bjc_runtime.traces.reading import read_source
from bjc_runtime.traces.records import UNOPENABLE, head_of
from bjc_runtime.traces.related import family_of, subagent_files
from bjc_runtime.traces.sources import Source, identity, is_url
from bjc_runtime.traces.values import MISSHAPEN

_SUGGESTIVE_NAME = re.compile(r"trajectory|rollout-|session|ses_|/events/|[0-9a-f]{8}-[0-9a-f]{4}-")


def with_overlaps_marked(
    sources: list[Source], options: ReadOptions, is_left_out: Callable[[Trajectory], bool]
) -> list[Source]:
    """The same sources, in order. One that another includes is `covered`, and a fork has its `shared_events`."""
    children: dict[str, set[str]] = {}
    families: dict[str, list[Source]] = {}
    for source in filter(_is_worth_a_look, sources):
        head = head_of(source)
        with suppress(*UNOPENABLE, *MISSHAPEN):  # The file's own turn to be read reports it.
            children[identity(source.path)] = {identity(file.path) for file in subagent_files(source, head)}
            if family := family_of(source, head):
                families.setdefault(family, []).append(source)

    marked: dict[str, Source] = {}
    for sessions in families.values():
        if len({session.size for session in sessions}) > 1:
            marked |= _share_history({session: _history(session, options, is_left_out) for session in sessions})
    subagents = _descendants(children)
    for source in sources:
        if subagents and identity(source.path) in subagents:
            marked[source.path] = replace(source, covered="it is read as part of another file's run")
    return [marked.get(source.path, source) for source in sources]


def _is_worth_a_look(source: Source) -> bool:
    """On a remote store even a quick look is slow, so there a file's name must suggest a coding agent."""
    return source.is_file and (not is_url(source.path) or _SUGGESTIVE_NAME.search(source.path) is not None)


def _descendants(children: dict[str, set[str]]) -> set[str]:
    """Files that only refer to each other have no root, and each is then read."""
    waiting = list(children.keys() - set().union(*children.values()))
    below: set[str] = set()
    while waiting:
        found = children.get(waiting.pop(), set()) - below
        below |= found
        waiting += found
    return below


def _share_history(histories: dict[Source, list[int]]) -> dict[str, Source]:
    """Each event belongs to the longest session that has it.

    Of the sessions abcd, abx and ab, the first is judged whole, the second shares two events, and the third is skipped.
    A mere copy of a session is left as it is.
    """
    marked: dict[str, Source] = {}
    owners: dict[int, Source] = {}
    for session, history in sorted(histories.items(), key=lambda pair: -len(pair[1])):
        shared = len(list(takewhile(owners.__contains__, history)))
        if shared < len(history):
            marked[session.path] = replace(session, shared_events=shared)
            owners |= dict.fromkeys(history[shared:], session)
        elif history and len(histories[owner := owners[history[-1]]]) > shared:
            marked[session.path] = replace(session, covered=f"it is resumed in {owner.name}, which repeats it")
    return marked


def _history(session: Source, options: ReadOptions, is_left_out: Callable[[Trajectory], bool]) -> list[int]:
    """For each event, a hash of it and all before it. A session that will not be judged whole shares nothing."""
    try:
        (run,) = read_source(session, options)
    except (*UNOPENABLE, ValueError):
        return []
    if not isinstance(run, Trajectory) or run.unread or is_left_out(run):
        return []
    has_old_times = (run.metadata or {}).get("agent") != "codex"  # Codex stamps a line anew when it copies it.
    hashes = [0]
    for event in run.events:
        likeness = event.actor, event.action, event.content, event.time if has_old_times else None
        hashes.append(hash((hashes[-1], likeness)))
    return hashes[1:]
