"""sum f of A <= N"""

from collections.abc import Sequence
from decimal import Context, Decimal
from typing import Any

from bjc_compiler.codegen.prelude.at_most import Additions, AtMost, AtMostIn, Tally
from bjc_compiler.codegen.prelude.truth import Doubt
from bjc_compiler.codegen.prelude.values import number

# Sums are exact, so that 0.1 + 0.2 is within 0.3 in any order.
EXACT = Context(prec=1000)


def amounts(values: Sequence[object], field: str) -> list[Decimal] | Doubt:
    found = []
    for value in values or (None,):
        if (amount := number(value)) is None:
            return Doubt(field, value)
        found.append(Decimal(repr(amount)))
    return found


class SumTally(Tally):
    def total_with(self, additions: Additions) -> Any:
        total = self.total
        for _, things in additions:
            for amount in things:
                total = EXACT.add(total, amount)
        return total

    def add(self, additions: Additions) -> None:
        self.total = self.total_with(additions)
        self.counted.update((hit, hit) for hit, _ in additions)


class Sum(AtMost):
    """sum f of A <= N, over the whole run."""

    tally = SumTally

    def __init__(self) -> None:
        super().__init__()
        self.high = Decimal(self.high)


class SumIn(Sum, AtMostIn):
    """A sum in a scope."""
