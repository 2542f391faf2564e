"""Rates with their uncertainty, and agreement between two raters."""

from collections import Counter
from collections.abc import Mapping
from math import sqrt
from typing import NamedTuple

Z_95 = 1.959963984540054


class Rate(NamedTuple):
    """So many out of so many. With a total of 0 it has no value, which is neither 0% nor 100%."""

    hits: int
    total: int

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% Wilson score interval."""
        if not self.total:
            return None
        centre = self.hits + Z_95**2 / 2
        spread = Z_95 * sqrt(self.hits * (self.total - self.hits) / self.total + Z_95**2 / 4)
        weight = self.total + Z_95**2
        return max(0.0, (centre - spread) / weight), min(1.0, (centre + spread) / weight)

    @property
    def span(self) -> str:
        """The interval, as people read it."""
        return "–".join(map(_percent, self.interval or ()))

    def to_dict(self) -> dict[str, object]:
        return {"hits": self.hits, "total": self.total, "value": self.value, "interval": self.interval}

    def __str__(self) -> str:
        counts = f"{self.hits:,}/{self.total:,}"
        return counts if self.value is None else f"{counts} ({_percent(self.value)})"


def _percent(share: float) -> str:
    """A whole percentage that is 0% or 100% only when the share is."""
    if 1e-12 <= share <= 1 - 1e-12:
        share = min(max(share, 0.01), 0.99)
    return f"{share:.0%}"


def cohens_kappa(pairs: Mapping[tuple[str, str], int]) -> float | None:
    """Agreement beyond chance, from how often each pair of ratings occurs. None if both raters only say one thing."""
    first: Counter[str] = Counter()
    second: Counter[str] = Counter()
    for (one, other), count in pairs.items():
        first[one] += count
        second[other] += count
    total = first.total()
    agreed = sum(count for (one, other), count in pairs.items() if one == other)
    by_chance = sum(first[rating] * second[rating] for rating in first)
    return None if by_chance == total**2 else (agreed * total - by_chance) / (total**2 - by_chance)
