"""The calls that await a result, and which of them a result belongs to."""

from collections.abc import Hashable
from heapq import heappop, heappush
from typing import NamedTuple

from bjc_runtime.events import Event

_ANY = ("any",)
_WITHOUT_OWN_ID = ("without its own id",)


class _Queued(NamedTuple):
    """The first call of the latest step is least."""

    minus_step: int
    number: int
    call: Event
    keys: list[Hashable]
    """The heaps that it is in."""


class UnansweredCalls:
    """A result goes with the latest call of its id. Failing that, it goes by its tool's name, and then by order.

    Each call is in exactly one of two places. Nearly all have an id of their own, and only ever enter `_by_id`. When a
    result needs more than that, every call there moves to the heaps, one heap for each way in which it can be asked
    for. A call moves once, so no log is quadratic. A call that is answered through one heap stays in the others until
    it comes to their top: `_open` says which entries still count.

    After calls a(1), b(2), a result with no id moves both, and takes b from the heap of all calls. A result with the
    id 1 then finds a in the heap of that id.
    """

    def __init__(self, earlier: "UnansweredCalls | None" = None) -> None:
        self._earlier = earlier
        """For a trial: calls that results may also belong to, and that must stay unanswered."""
        self._by_id: dict[str, Event] = {}
        self._heaps: dict[Hashable, list[_Queued]] = {}
        self._open: dict[int, tuple[str | None, Event]] = {}
        self._count = 0

    def links(self) -> list[tuple[str | None, Event]]:
        """Each call with its id, oldest first."""
        return [*self._open.values(), *self._by_id.items()]

    def __contains__(self, link: object) -> bool:
        return link in self._by_id or self._top(link) is not None or link in (self._earlier or ())

    def add(self, link: str | None, call: Event) -> None:
        if link and link not in self._by_id and link not in self._heaps:
            self._by_id[link] = call
        else:
            self._move_to_heaps()
            self._push(link, call)

    def take(self, link: str | None, name: str | None, keep: bool = False) -> Event | None:
        if link is not None and link in self._by_id:
            return self._by_id[link] if keep else self._by_id.pop(link)
        self._move_to_heaps()
        by_order = _WITHOUT_OWN_ID if link else _ANY
        entry = self._top((link, name)) or self._top(link) or self._top(("name", name) if name else by_order)
        if entry is None:
            return self._earlier.take(link, name, keep=True) if self._earlier else None
        if not keep:
            del self._open[entry.number]
            for key in entry.keys:
                self._top(key)
        return entry.call

    def _move_to_heaps(self) -> None:
        for link, call in self._by_id.items():
            self._push(link, call)
        self._by_id.clear()

    def _push(self, link: str | None, call: Event) -> None:
        keys: list[Hashable] = [_ANY, ("name", call.action)]
        if link:
            keys += [link, (link, call.action)]
        # Some logs give a call the id of its Responses item, and its result the id of the call.
        if not link or link.startswith("fc_"):
            keys.append(_WITHOUT_OWN_ID)
        self._count += 1
        self._open[self._count] = link, call
        entry = _Queued(-int(call.step or 0), self._count, call, keys)
        for key in keys:
            heappush(self._heaps.setdefault(key, []), entry)

    def _top(self, key: Hashable) -> _Queued | None:
        """Clears away the answered calls above it."""
        heap = self._heaps.get(key)
        while heap and heap[0].number not in self._open:
            heappop(heap)
        if heap:
            return heap[0]
        self._heaps.pop(key, None)
        return None
