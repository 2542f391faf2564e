"""The two kinds of ambiguity that make backtracking slow, found by walking several paths in step."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import combinations, product
from typing import TypeVar

from bjc_base.regex_safety.automaton import Automaton, MatchState, Move, TooComplex

NodeT = TypeVar("NodeT", bound=Hashable)
Pair = tuple[MatchState, MatchState]
Triple = tuple[MatchState, MatchState, MatchState]

_MOST_BOUNDED_REPEATS = 2
"""Each `.{0,200}` multiplies the work by a constant, and more than this many multiply it by too much."""


def reachable(starts: Iterable[NodeT], successors: Callable[[NodeT], Iterable[NodeT]]) -> Iterator[NodeT]:
    """A breadth-first search."""
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    for node in pending:
        yield node
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                pending.append(successor)


class _Loops:
    """The states inside repeats, and the moves that stay in the same outermost repeat.

    A position after which the match cannot fail is left out: the engine never comes back from it.
    """

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self.moves: dict[MatchState, list[Move]] = {}
        every = (MatchState(index, at.characters) for index, at in enumerate(automaton.positions))
        self.states = list(reachable(filter(self.loop_of, every), self._explore))

    def loop_of(self, state: MatchState) -> int:
        return 0 if state.position in self._automaton.matched else self._automaton.positions[state.position].loop

    def _explore(self, state: MatchState) -> list[MatchState]:
        loop = self.loop_of(state)
        self.moves[state] = [
            (read, tuple(target for target in targets if self.loop_of(target) == loop))
            for read, targets in self._automaton.moves(state)
        ]
        return [target for _, targets in self.moves[state] for target in targets]


def _on_same_character(pairs: Iterable[Pair]) -> Iterator[Pair]:
    return ((one, other) for one, other in pairs if one.characters & other.characters)


def is_exponential(automaton: Automaton) -> bool:
    """Whether two paths in one repeat can part and meet again on the same text, so that each round doubles them.

    Every pair that is visited is two states that different paths reach on the same text. In `(a|aa)+`, the paths part
    on the first `a`. After two letters one has gone round twice and the other once, and both start the next round.
    """
    loops = _Loops(automaton)
    crossed: set[tuple[tuple[MatchState, ...], tuple[MatchState, ...]]] = set()

    def after(moves: Iterable[tuple[Move, Move]]) -> Iterator[Pair]:
        for (read, targets), (other_read, other_targets) in moves:
            automaton.spend(1)
            if read & other_read and (targets, other_targets) not in crossed:
                crossed.add((targets, other_targets))
                automaton.spend(len(targets) * len(other_targets))
                yield from _on_same_character(product(targets, other_targets))

    def partings() -> Iterator[Pair]:
        for targets in {targets for moves in loops.moves.values() for _, targets in moves}:
            automaton.spend(len(targets) ** 2 // 2)
            yield from _on_same_character(combinations(targets, 2))
        for moves in loops.moves.values():
            yield from after(combinations(moves, 2))

    pairs = reachable(partings(), lambda pair: after(product(loops.moves[pair[0]], loops.moves[pair[1]])))
    return any(one.position == other.position for one, other in pairs)


def degree(regex: str, flags: int) -> int:
    """The power of a text's length that a search can take: 1 is linear, and 2 is quadratic.

    A repeat adds one if some text can go round an earlier repeat, lead from there to it, and go round it with no match.
    A search tries every starting point, so it counts as the first repeat. In `a.*b.*c` the text `abab...` does that for
    both `.*`, so the degree is 3. What is too complex to tell counts as quadratic.
    """
    try:
        automaton = Automaton(regex, flags, searching=True)
        loops = _Loops(automaton)
        unbounded = [state for state in loops.states if automaton.positions[state.position].unbounded]
        slow_repeats = _retried(automaton, loops, unbounded)
        if len(unbounded) < len(loops.states):
            with_bounded = _retried(automaton, loops, loops.states)
            if with_bounded - slow_repeats > _MOST_BOUNDED_REPEATS:
                slow_repeats = with_bounded
    except TooComplex:
        return 2
    return 1 + slow_repeats


def _retried(automaton: Automaton, loops: _Loops, states: list[MatchState]) -> int:
    """How many of these states' repeats are run again for each way that an earlier one can end.

    Three paths read the same text: one stays in the early repeat, one passes to the late one, and one stays in that.
    """

    def after(triple: Triple) -> Iterator[Triple]:
        early, passing, late = triple
        for moves in product(loops.moves[early], automaton.moves(passing), loops.moves[late]):
            (read, stays), (read_between, passes), (read_later, arrives) = moves
            automaton.spend(10 + 10 * len(stays) * len(passes) * len(arrives))
            if read & read_between & read_later:
                yield from product(stays, passes, arrives)

    retried: set[int] = set()
    for early, late in product(states, repeat=2):
        repeat = loops.loop_of(late)
        if loops.loop_of(early) >= repeat or repeat in retried:
            continue
        if (early, late, late) in reachable([(early, early, late)], after):
            retried.add(repeat)
    return len(retried)
