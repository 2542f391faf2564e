"""Whether a drop is more than noise: an exact permutation test that exchanges runs only within a case.

If nothing changed, which of a case's runs fell to the head is chance. So the number of bad runs there follows the
hypergeometric distribution, and the total over all cases follows the convolution of those.

Say that one case has three good runs in the base and three bad ones in the head. Of the 20 ways to put three of the six
in the head, one is that bad, so p is 1/20. With two such cases, p is 1/400.
"""

from collections.abc import Iterable, Sequence
from math import erfc, exp, lgamma, prod, sqrt
from typing import NamedTuple

from bjc_suites.results import FLOAT_ERROR

_EXACT_UP_TO_VARIANCE = 100
"""Past this the normal curve is as good, and the exact sum is slow."""


class Contingency(NamedTuple):
    """The 2x2 table of one case: its runs by side, and by whether they are good or bad."""

    base_runs: int
    head_runs: int
    base_bad: int
    head_bad: int

    @classmethod
    def of(cls, base: Sequence[float], head: Sequence[float]) -> "Contingency":
        """A run is bad if it is below the mean of both sides, a line that does not depend on which side is which."""
        line = (sum(base) + sum(head)) / (len(base) + len(head)) - FLOAT_ERROR
        return cls(len(base), len(head), sum(value < line for value in base), sum(value < line for value in head))

    @property
    def bad(self) -> int:
        return self.base_bad + self.head_bad

    @property
    def runs(self) -> int:
        return self.base_runs + self.head_runs

    @property
    def variance(self) -> float:
        return self.base_runs * self.head_runs * self.bad * (self.runs - self.bad) / (self.runs**2 * (self.runs - 1))

    @property
    def possible(self) -> range:
        """How many of the bad runs could have fallen to the head."""
        return range(max(0, self.bad - self.base_runs), min(self.bad, self.head_runs) + 1)

    def chance(self, head_bad: int) -> float:
        """The chance that so many of them do, if nothing changed."""
        ways = _log_ways(self.head_runs, head_bad) + _log_ways(self.base_runs, self.bad - head_bad)
        return exp(ways - _log_ways(self.runs, self.bad))


def _log_ways(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)


def p_value(tables: Iterable[Contingency]) -> float:
    """The chance that an unchanged system puts at least this many of the bad runs in the head."""
    varying = [table for table in tables if table.bad]
    observed = sum(table.head_bad for table in varying)
    variance = sum(table.variance for table in varying)
    if variance > _EXACT_UP_TO_VARIANCE:
        expected = sum(table.bad * table.head_runs / table.runs for table in varying)
        return erfc((observed - 0.5 - expected) / sqrt(2 * variance)) / 2
    totals = {0: 1.0}  # The chance of each number of bad runs in the head, over the tables so far.
    for table in varying:
        summed: dict[int, float] = {}
        for count in table.possible:
            chance = table.chance(count)
            for total, so_far in totals.items():
                summed[total + count] = summed.get(total + count, 0.0) + so_far * chance
        totals = {total: chance for total, chance in summed.items() if chance > 1e-18}
    return min(1.0, sum((chance for total, chance in totals.items() if total >= observed), 0.0))


def least_p_value(tables: Iterable[Contingency]) -> float:
    """The p-value that these runs would give at their most lopsided."""
    return prod(table.chance(table.possible[-1]) for table in tables)


def corrected_level(tests: Iterable[Sequence[Contingency]], false_alarms: float) -> float:
    """The p-value to beat so that all the tests together keep to `false_alarms`.

    This is Bonferroni's correction, with Tarone's saving: a test that cannot reach the level takes no share of it.
    """
    return false_alarms / max(1, sum(least_p_value(tables) <= false_alarms for tables in tests))
