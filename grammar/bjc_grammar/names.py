"""What each `$name` of a judge stands for."""

from collections.abc import Iterable
from typing import NamedTuple

from bjc_grammar import ir


class DefinedNames(NamedTuple):
    constants: set[str]
    memories: dict[str, int]
    """How many keys each has, by its first `remember`."""

    @classmethod
    def of(cls, definitions: Iterable[ir.Definition]) -> "DefinedNames":
        names = cls(set(), {})
        for definition in definitions:
            if isinstance(definition, ir.Constant):
                names.constants.add(definition.name)
            elif isinstance(definition, ir.Remember):
                names.memories.setdefault(definition.name, len(definition.keys))
        return names

    def spelt(self) -> list[str]:
        return [f"${name}" for name in sorted({*self.constants, *self.memories})]

    def one_slip_from(self, typed: str) -> str | None:
        """A defined name that differs only in case, by one letter, or by a swap of two."""
        close = (name for name in (*self.constants, *self.memories) if _is_one_slip(typed.lower(), name.lower()))
        return min(close, default=None)


def _is_one_slip(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    at = next((index for index, letter in enumerate(shorter) if letter != longer[index]), len(shorter))
    if len(shorter) < len(longer):
        return shorter[at:] == longer[at + 1 :]
    is_swap = shorter[at : at + 2] == longer[at : at + 2][::-1]
    rest = at + (2 if is_swap else 1)
    return shorter[rest:] == longer[rest:]
