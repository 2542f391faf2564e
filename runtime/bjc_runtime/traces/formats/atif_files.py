"""Follows an ATIF trajectory's references to the files of its subagents."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bjc_runtime.traces.log import MISSHAPEN, Log, ReadOptions
from bjc_runtime.traces.records import UNOPENABLE, load_beside
from bjc_runtime.traces.sources import Source, beside, identity, is_url, opened
from bjc_runtime.traces.values import as_text, dig

_HEAD_BYTES = 1 << 16


def own_steps(run: dict[str, Any]) -> list[dict[str, Any]]:
    return [step for step in run["steps"] if not step.get("is_copied_context")]


def observations(step: dict[str, Any]) -> list[dict[str, Any]]:
    return dig(step, "observation", "results") or []


def references(step: dict[str, Any]) -> list[dict[str, Any]]:
    return [reference for result in observations(step) for reference in result.get("subagent_trajectory_ref") or ()]


def referred_file(parent: Source, reference: dict[str, Any]) -> Source | None:
    """The subagent's file, if it is in or below the parent's folder."""
    folder, _, name = as_text(reference.get("trajectory_path")).removeprefix("./").rpartition("/")
    return next((file for file in beside(parent, folder) if file.label == name), None) if name else None


def _is_atif(source: Source) -> bool:
    """A quick look. On a remote store even that is slow, so there it is taken only where the name suggests it."""
    if source.size is None or not source.path.endswith(".json"):
        return False
    if is_url(source.path) and "trajectory" not in source.path:
        return False
    with opened(source) as stream:
        return b'"ATIF-v' in stream.read(_HEAD_BYTES)


def _children(parent: Source) -> Iterator[str]:
    with suppress(*UNOPENABLE, *MISSHAPEN):  # The file's own turn to be read reports it.
        if _is_atif(parent):
            for step in own_steps(load_beside(Log(parent, ReadOptions(), ""), parent).value):
                files = (referred_file(parent, reference) for reference in references(step))
                yield from (identity(file.path) for file in files if file)


def within_parents(sources: list[Source]) -> set[str]:
    """The paths of the subagent files whose parents are among the same sources, and so include them."""
    children = {identity(source.path): files for source in sources if (files := set(_children(source)))}
    # Files that only refer to each other have no root, and each is then read.
    waiting = list(children.keys() - set().union(*children.values()))
    included: set[str] = set()
    while waiting:
        found = children.get(waiting.pop(), set()) - included
        included |= found
        waiting += found
    return {source.path for source in sources if included and identity(source.path) in included}
