"""Reads agent logs, in any known format, into trajectories of events.

A log passes through these files, in this order:

1. `sources` finds what the inputs name. `related` and `overlaps` tell which files belong to one run.
2. `partitions` and `shares` cut the work into pieces that any process can read.
3. `records` opens a file, `chunks` finds its JSON records, and `archives` makes records of what is not text.
4. `reading` recognises the format, and runs its reader from `formats/`. `log` is what a reader is given.
5. The reader makes `parts` (speech, calls and results), mostly with `dialects` and `blocks`, or with `spans/`.
6. `timeline` makes events of the parts.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from bjc_base.errors import BjcError
from bjc_runtime.events import Trajectory, kind_of


def read_traces(*inputs: object, format: str | None = None, complete: bool | None = None) -> Iterator[Trajectory]:
    """The runs in files, folders, globs, URLs, `-`, or in-memory messages and dicts. Raises on a broken record."""
    # Imported here, so that a hook, which reads one message in a fresh process, does not pay for reading files.
    from bjc_runtime.traces.log import Broken, ReadOptions
    from bjc_runtime.traces.partitions import plan, read_partition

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
