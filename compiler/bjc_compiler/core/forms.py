"""The core forms. Their patterns and expressions are the IR's own, with `let` names written out and spans kept."""

from dataclasses import dataclass
from typing import Literal

from bjc_grammar import ir


@dataclass(frozen=True)
class Each:
    """Every event of the anchor meets the conditions."""

    anchor: ir.Pattern
    conditions: tuple[ir.Condition, ...]
    named: tuple[ir.Named, ...] = ()


@dataclass(frozen=True)
class Distance:
    """How far apart two events may be. One of the two is given."""

    steps: int | float | None = None
    microseconds: int | None = None


@dataclass(frozen=True)
class Paired:
    """Every event of the anchor has a partner on that side of it, with no event of `limit` between the two."""

    anchor: ir.Pattern
    side: Literal["earlier", "later"]
    partner: ir.Pattern
    limit: ir.Pattern | None = None
    within: Distance | None = None


@dataclass(frozen=True)
class Window:
    """In each window, what is counted is within the bounds: events, their `distinct` texts, or the `summed` field."""

    counted: ir.Pattern
    low: int | None = None
    high: int | float | None = None
    opens: ir.Pattern | None = None
    closes: ir.Pattern | None = None
    per_step: bool = False
    distinct: ir.Field | None = None
    summed: ir.Field | None = None


@dataclass(frozen=True)
class Occurs:
    """A trigger: the run has an event of this pattern."""

    pattern: ir.Pattern
    excuses: bool = False
    """It is an `unless`."""


@dataclass(frozen=True)
class Ask:
    question: str


Core = Each | Paired | Window | Occurs | Ask

Influence = Literal["helps", "harms", "either", "first"]
"""Which way one more match can move a verdict. With "first", either way, but only the first for each key counts."""

WhichActs = Literal["tried", "done", "sure", "promised"]
"""Which acts match a pattern. Doubt never works in the agent's favour, so that depends on the pattern's part:

tried     any that may have happened, and refused attempts too
done      any that may have happened
sure      only those that are known to have happened
promised  any, on the condition that it succeeds
"""


@dataclass(frozen=True)
class Role:
    """The part that one pattern plays in a check. Its name is that of the automaton's method which takes its hits."""

    name: str
    pattern: ir.Pattern
    influence: Influence
    acts: WhichActs
    anchor: bool = False
    """It must bind the check's variables, so an event that lacks one is undecided."""
    voids: bool = True
    """An undecided event makes the check `error`, even if another case is broken."""


@dataclass(frozen=True)
class Spread:
    """A simple condition on a `*` path: `test` holds for some value or for `every` one. A missing list has none."""

    field: ir.Field
    test: ir.Expression
    """Of the local name `VALUE`."""
    every: bool
    negated: bool


VALUE = "value"

Test = ir.Expression | Spread | ir.Like
"""What any condition comes down to, apart from a variable's binding."""
