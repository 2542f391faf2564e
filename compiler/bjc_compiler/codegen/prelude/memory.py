"""What `remember` stores.

Each place holds a cell: the latest value, the hit that stored it, and the cell as it stood before that hit's step. So
a check, which sees only earlier steps, and a `remember`, which sees every write, each need one lookup. With writes of
1 in step 2, and of 5 and 6 in step 3, the cell is [6, hit, [1, hit, None]]: a check reads 1 in step 3, and then 6.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from bjc_compiler.codegen.prelude.checks import Stateful
from bjc_compiler.codegen.prelude.events import Hit, Json
from bjc_compiler.codegen.prelude.truth import Undecided, Unseen
from bjc_compiler.codegen.prelude.values import text

PLACE_JOINER = ",\u200b "  # Between the keys of one place. It reads as a comma, and no real key holds it.


def place_of(keys: Sequence[Any]) -> Any:
    """The text of the keys. If one has no value, there is no such place."""
    if set(map(type, keys)) == {str}:
        return PLACE_JOINER.join(keys)
    for key in keys:
        if isinstance(key, Undecided) and not isinstance(key, Unseen):
            return key
    for key in keys:
        if key is None or isinstance(key, Unseen):
            return Unseen("a key is missing") if key is None else key
    return PLACE_JOINER.join(map(text, keys))


class Memory(Stateful):
    """Every memory of the judge. Call `seen_from` before reading it."""

    def start(self) -> None:
        self.tables: dict[str, dict[str, list[Any]]] = {}

    def seen_from(self, hit: Hit, own_step: bool = False) -> Self:
        """Starts the reads and writes for one event. What they find is `recalled`, to be cited."""
        self.reader = hit
        self.horizon = math.inf if own_step else hit["moment"]
        self.recalled: list[tuple[str, str, Hit]] = []
        return self

    def store(self, name: str, keys: Sequence[Any], value: Any, matched: Any = True) -> None:
        place = keys[0] if len(keys) == 1 and type(keys[0]) is str else place_of(keys)
        if value is None or matched is False or isinstance(place, Undecided):
            return
        if matched is not True or isinstance(value, Undecided):
            why = (value if matched is True else matched).why
            value = Undecided(why if why.startswith("$") else f"${name} could not be worked out: {why}")
            self.recalled.clear()
        table, hit = self.tables.get(name) or self.table(name), self.reader
        earlier = None
        if place in table:
            old_value, old_hit, earlier = table[place]
            if old_hit["moment"] < hit["moment"]:
                earlier = [old_value, old_hit, None]
        if self.state.trying:
            self.put(table, place, [value, hit, earlier])
        else:
            table[place] = [value, hit, earlier]

    def table(self, name: str) -> dict[str, list[Any]]:
        if name not in self.tables:
            self.put(self.tables, name, {})
        return self.tables[name]

    def store_under_each(self, name: str, keys: Iterable[Any], value: object) -> None:
        """A quicker `store` for a memory that is a set, such as the words that the user typed."""
        table, new_cell, trying = self.table(name), [value, self.reader, None], self.state.trying
        for key in keys:
            # A place that holds this value already keeps the hit that first stored it.
            if type(key) is not str or trying or table.setdefault(key, new_cell)[0] is not value:
                self.store(name, [key], value)

    def get(self, name: str, *keys: Any) -> Any:
        place = keys[0] if len(keys) == 1 and type(keys[0]) is str else place_of(keys)
        if self.undecided:
            return Undecided(self.undecided["reasoning"])
        if isinstance(place, Undecided):
            return place
        cell = self.tables[name].get(place) if name in self.tables else None
        while cell:
            value, source, cell = cell
            if source["moment"] < self.horizon:
                self.recalled.append((name, place, source))
                return value
        where = place and " for " + place[:200].replace(PLACE_JOINER, ", ")
        return Unseen(f"no {name}{where} before {self.reader['id']}")

    def values(self, name: str) -> Iterator[Any]:
        if self.undecided:
            yield self.get(name)
        for place in list(self.tables.get(name, ())):
            if not isinstance(value := self.get(name, place), Unseen):
                yield value

    def sources(self) -> dict[str, Hit]:
        """The places that were read, each with the event that filled it. Of many, the first and the last."""
        recalled = self.recalled if len(self.recalled) <= 60 else self.recalled[:30] + self.recalled[-30:]
        return {self.label(name, place): source for name, place, source in recalled}

    def label(self, name: str, *keys: Any) -> str:
        known = ["?" if key is None or isinstance(key, Undecided) else text(key)[:200] for key in keys]
        return f"${name}[{', '.join(known).replace(PLACE_JOINER, ', ')}]".removesuffix("[]")

    def origin(self, name: str, *keys: Any) -> str:
        """The id of the event that filled a place, for a message."""
        if isinstance(self.get(name, *keys), Undecided):
            return ""
        _, _, source = self.recalled[-1]
        return f" ({source['id']})"

    def saved(self) -> Json:
        return {"tables": self.tables, "undecided": self.undecided}
