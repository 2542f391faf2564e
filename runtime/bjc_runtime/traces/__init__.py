"""Reads agent logs, in any known format, into trajectories of events."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from bjc_base.errors import BjcError
from bjc_runtime.events import Trajectory, kind_of

if TYPE_CHECKING:
    from bjc_runtime.traces.timeline import MessageReader
else:

    def __getattr__(name: str) -> object:
        """Native trajectories need no dialect, so a quick start does not import them."""
        if name != "MessageReader":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from bjc_runtime.traces.timeline import MessageReader

        return MessageReader


__all__ = ["MessageReader", "read_traces", "trajectory_to_dict"]


def read_traces(*inputs: object, format: str | None = None, complete: bool | None = None) -> Iterator[Trajectory]:
    """The runs in files, folders, globs, URLs, `-`, or in-memory messages and dicts. Raises on a broken record."""
    # Imported here, so that a hook, which reads one message in a fresh process, does not pay for reading files.
    from bjc_runtime.traces.partitions import Broken, ReadOptions, plan, read_partition

    for partition in plan(inputs, ReadOptions(format, complete)):
        for item in read_partition(partition):
            if isinstance(item, Broken):
                raise BjcError(item.diagnostic)
            if isinstance(item, Trajectory):
                yield item


def trajectory_to_dict(trajectory: Trajectory) -> dict[str, Any]:
    """The native JSON form, with every event's `kind` spelled out."""
    plain: dict[str, Any] = msgspec.to_builtins(trajectory)
    plain.pop("shared_events", None)  # It holds only beside the same inputs.
    for written, event in zip(plain["events"], trajectory.events, strict=True):
        written["kind"] = kind_of(event)
    return plain
