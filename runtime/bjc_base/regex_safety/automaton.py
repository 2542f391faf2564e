"""A regular expression as an automaton with one path for each way that a backtracking engine can match.

This is Glushkov's construction. A *position* is one character test in the expression. Each part of the expression
becomes a `Fragment`, which lists the positions that can come first and last in it. To join two fragments is to let
the first positions of the right one follow the last positions of the left one.

Invariant: unlike in the textbook, a link that is made twice is kept twice, since the engine tries both. In `(a+)+`
each `+` links the one position to itself, so n letters have 2 ** (n - 1) paths.

A set of characters is a bit mask over a sample alphabet. An assertion such as `\\b` is no position: it narrows the
characters that may stand on each side of a link.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from re import _compiler, _parser  # type: ignore[attr-defined]  # The only parser of Python's own dialect.
from typing import Any, NamedTuple

EDGE = 1
"""A made-up character that stands before and after the text."""
ANY = -1

_MOST_UNROLLED = 8
"""Copies of a part, in all. More are taken for a loop, since their ways multiply as a loop's do."""
_MOST_UNROLLED_LOOPS = 3
_MOST_POSITIONS = 20_000
_MOST_STEPS = 3_000_000
_NEARLY_UNBOUNDED = 1_000
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "IN", "ANY")

Item = tuple[Any, Any]
"""An operator of the parsed expression and its argument."""


class TooComplex(Exception):
    pass


class Way(NamedTuple):
    """A way into, out of or across a part, with the characters that assertions allow on each side of that gap."""

    position: int = -1
    before: int = ANY
    after: int = ANY
    sure: bool = True
    """No test that is left out of the automaton, such as a long look-ahead, can block it."""


class Fragment(NamedTuple):
    first: Sequence[Way] = ()
    last: Sequence[Way] = ()
    empty: Sequence[Way] = ()
    """The ways to cross it and read nothing."""


class MatchState(NamedTuple):
    """About to read one of `characters` at a position."""

    position: int
    characters: int


Move = tuple[int, tuple[MatchState, ...]]
"""The characters read, and the states that they lead to. A state is listed once for each way to it."""


@dataclass
class Position:
    characters: int
    loop: int = 0
    """The same for all positions in one outermost repeat, and 0 outside any."""
    unbounded: bool = False
    in_look_around: bool = False
    """Then no repeat outside the look-around leads through it."""
    follows: list[tuple[Way, Sequence[Way]]] = field(default_factory=list)
    """Each way out of it, with the ways into the positions that can come next."""


_NOTHING = Fragment(empty=[Way()])
_UNKNOWN_TEST = Fragment(empty=[Way(sure=False)])


def alphabet_of(regex: str) -> str:
    """Latin-1, a digit, letter, space and symbol from beyond it, and whatever else the expression names."""
    escaped = (int(digits[1:], 16) for digits in re.findall(r"\\(u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})", regex))
    spelt = "".join(re.findall(r"\\N\{[^}]*\}", regex)).encode().decode("unicode_escape", "ignore")
    return "".join(sorted({*map(chr, range(256)), *"\u0663\u4e00\u2003\u2603", *regex, *map(chr, escaped), *spelt}))


def _through(ways: Iterable[Way], gaps: Sequence[Way]) -> list[Way]:
    return [
        Way(way.position, way.before & gap.before, way.after & gap.after, way.sure and gap.sure)
        for way in ways
        for gap in gaps
    ]


def _unconditional(ways: Iterable[Way]) -> set[int]:
    return {way.position for way in ways if way.sure and way.before == way.after == ANY}


def _is_single(items: Any) -> bool:
    return len(items) == 1 and str(items[0][0]) in _ONE_CHARACTER


def _is_optional(item: Item) -> bool:
    operator, value = item
    return str(operator).endswith("REPEAT") and value[0] == 0


def _is_long(items: Any) -> bool:
    """Whether it can match a text of almost any length."""
    return bool(items.getwidth()[1] > _NEARLY_UNBOUNDED)


def parse_regex(regex: str, flags: int = 0) -> Any:
    """A sequence of `Item`s. This module is bjc's only user of `re._parser`."""
    return _parser.parse(regex, flags)


def has_fixed_width(regex: str, flags: int) -> bool:
    shortest, longest = parse_regex(regex, flags).getwidth()
    return bool(shortest == longest)


class Automaton:
    def __init__(self, regex: str, flags: int, *, searching: bool = False, alphabet: str = "") -> None:
        self.alphabet = alphabet or alphabet_of(regex)
        self.positions: list[Position] = []
        self.matched: set[int] = set()
        """Positions after which the match cannot fail."""
        self.exact = True
        """It matches just what the expression does: nothing had to be approximated."""
        self._steps = self._loops = 0
        self._copies = 1  # How often the repeats around it unroll the part that is being built.
        self._tests: dict[tuple[str, int], int] = {}
        self._groups: dict[int, int] = {}  # The characters that each group can start with, for back-references.
        self._moves: dict[MatchState, list[Move]] = {}
        parsed = parse_regex(regex, flags)
        opening = self._position(ANY if searching else EDGE)
        self.start = MatchState(0, self.positions[0].characters)
        if searching:  # A search is a match with `.*` before it.
            self._loop(opening, 0, unbounded=True)
        body = self._sequence(parsed, parsed.state.flags, final=False)
        self.matched |= _unconditional(body.last)
        self.end = len(self.positions)
        self._join(self._join(opening, body), self._position(EDGE))

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS or len(self.positions) > _MOST_POSITIONS:
            raise TooComplex

    def moves(self, state: MatchState) -> list[Move]:
        if state not in self._moves:
            targets: dict[int, list[MatchState]] = {}
            for out, entries in self.positions[state.position].follows:
                self.spend(len(entries))
                for entry in entries:
                    read = state.characters & out.before & entry.before
                    upcoming = self.positions[entry.position].characters & out.after & entry.after
                    if read and upcoming:
                        targets.setdefault(read, []).append(MatchState(entry.position, upcoming))
            self._moves[state] = [(read, tuple(states)) for read, states in targets.items()]
        return self._moves[state]

    def _position(self, characters: int) -> Fragment:
        self.spend(1)
        self.positions.append(Position(characters))
        ways = [Way(len(self.positions) - 1)]
        return Fragment(ways, ways)

    def _link(self, last: Sequence[Way], first: Sequence[Way]) -> None:
        for way in last:
            self.positions[way.position].follows.append((way, first))

    def _join(self, left: Fragment, right: Fragment) -> Fragment:
        self.spend(len(left.first) + (1 + len(left.empty) + len(right.empty)) * (len(left.last) + len(right.first)))
        self._link(left.last, right.first)
        empty = _through(left.empty, right.empty)
        return Fragment(
            [*left.first, *_through(right.first, left.empty)],
            [*right.last, *_through(left.last, right.empty)],
            [way for way in set(empty) for _ in range(min(2, empty.count(way)))],  # Two are enough to be ambiguous.
        )

    def _loop(self, body: Fragment, first_position: int, unbounded: bool) -> None:
        self._link(body.last, body.first)
        self._loops += 1
        for position in self.positions[first_position:]:
            if not position.in_look_around:
                position.loop = self._loops
                position.unbounded |= unbounded

    def _sequence(self, items: Any, flags: int, final: bool) -> Fragment:
        """`final` means that an atomic group ends here, so what matches here is never given back."""
        part = _NOTHING
        for index, item in enumerate(items):
            ends = final and all(map(_is_optional, items[index + 1 :]))
            part = self._join(part, self._item(item, flags, ends))
        return part

    def _item(self, item: Item, flags: int, final: bool) -> Fragment:
        operator, value = item
        match str(operator):
            case name if name in _ONE_CHARACTER:
                return self._position(self._test(item, flags))
            case "SUBPATTERN":
                group, added, removed, items = value
                part = self._sequence(items, (flags | added) & ~removed, final)
                self._groups[group] = self._opening_characters(part)
                return part
            case "BRANCH":
                return self._either(self._sequence(items, flags, final) for items in value[1])
            case "GROUPREF_EXISTS":
                branches = self._either(self._sequence(items or (), flags, final) for items in value[1:])
                return self._join(_UNKNOWN_TEST, branches)
            case "GROUPREF":
                self.exact = False
                return self._position(self._groups.get(value, 0))
            case "ATOMIC_GROUP":
                return self._sequence(value, flags, final=True)
            case "MAX_REPEAT" | "POSSESSIVE_REPEAT" as name:
                return self._repeat(value, flags, final or name == "POSSESSIVE_REPEAT")
            case "MIN_REPEAT":
                return self._repeat(value, flags, final=False)
            case "ASSERT" | "ASSERT_NOT" as name:
                return self._look_around(value, flags, negated=name == "ASSERT_NOT")
            case "AT":
                return self._boundary(str(value), flags)
        return Fragment()

    def _either(self, alternatives: Iterable[Fragment]) -> Fragment:
        firsts, lasts, empties = zip(*alternatives, strict=True)
        return Fragment([*chain(*firsts)], [*chain(*lasts)], [*chain(*empties)])

    def _repeat(self, repeat: tuple[int, int, Any], flags: int, final: bool) -> Fragment:
        """A small count is written out as copies, and a large one becomes a loop."""
        low, high, items = repeat
        if _is_single(items):
            short = high <= _MOST_UNROLLED or low == high <= _NEARLY_UNBOUNDED
            build = self._unrolled if short else self._looped
            return build(low, high, items, flags, final)
        around = self._copies
        most_copies = _MOST_UNROLLED_LOOPS if _is_long(items) else _MOST_UNROLLED
        if high <= 1 or around * high <= most_copies:
            self._copies *= high
            part = self._unrolled(low, high, items, flags, final)
        elif low > 1 and around * low <= _MOST_UNROLLED:  # `(x){3,}` is `xx(x)+`, whose loop may end after any round.
            self._copies *= low
            self.exact &= high == _parser.MAXREPEAT
            required = self._unrolled(low - 1, low - 1, items, flags, final=False)
            part = self._join(required, self._looped(1, high, items, flags, final=False))
        else:
            part = self._looped(low, high, items, flags, final)
        self._copies = around
        return part

    def _unrolled(self, low: int, high: int, items: Any, flags: int, final: bool) -> Fragment:
        part = _NOTHING
        for copy in range(high, 0, -1):
            part = self._join(self._sequence(items, flags, final and copy >= low), part)
            part = self._either([part, _NOTHING]) if copy > low else part
        return part

    def _looped(self, low: int, high: int, items: Any, flags: int, final: bool) -> Fragment:
        start, single = len(self.positions), _is_single(items)
        self.exact &= not final and low <= 1 and high == _parser.MAXREPEAT
        part = self._sequence(items, flags, final and low <= 1)
        if part.empty and low > _MOST_UNROLLED:  # Any of the required rounds may be the empty one.
            part = self._join(part, self._sequence(items, flags, final=False))
        if single or not final or low > 1:
            self._loop(part, start, unbounded=high > _NEARLY_UNBOUNDED)
        part = self._join(part, Fragment(empty=[Way(), *part.empty]))  # The engine also tries one last, empty round.
        if low > 1:  # It cannot end before the required rounds, which are not counted.
            part = self._join(part, _UNKNOWN_TEST)
        part = part if low else self._either([part, _NOTHING])
        if single and final and high == _parser.MAXREPEAT:  # `a*+` ends only where no `a` follows.
            return self._join(part, Fragment(empty=[Way(after=~self.positions[start].characters)]))
        return part

    def _look_around(self, assertion: tuple[int, Any], flags: int, negated: bool) -> Fragment:
        """Its own repeats are checked apart. What it says of the neighbouring character narrows the gap."""
        direction, items = assertion
        start = len(self.positions)
        part = self._sequence(items, flags, final=False)
        characters = self._opening_characters(part)
        single = _is_single(items)
        self.exact &= single
        self.matched |= _unconditional(part.last)
        for position in self.positions[start:]:
            position.in_look_around = True
        # `(?=ab)` needs an "a" next. `(?!ab)` does not rule one out, and `(?<=ab)` says nothing by its first letter.
        settles_the_neighbour = single or (direction > 0 and not negated)
        if part.empty or not settles_the_neighbour:
            return _UNKNOWN_TEST
        allowed = ~characters if negated else characters
        return Fragment(empty=[Way(after=allowed, sure=single) if direction > 0 else Way(before=allowed)])

    def _boundary(self, name: str, flags: int) -> Fragment:
        word = self._test(_parser.parse(r"\w")[0], flags)
        line_edge = EDGE | self._test(_parser.parse(r"\n")[0], flags)
        sides = {
            "AT_BEGINNING": [(line_edge if flags & re.MULTILINE else EDGE, ANY)],
            "AT_BEGINNING_STRING": [(EDGE, ANY)],
            "AT_END": [(ANY, line_edge if flags & re.MULTILINE else EDGE)],
            "AT_END_STRING": [(ANY, EDGE)],
            "AT_BOUNDARY": [(word, ~word), (~word, word)],
            "AT_NON_BOUNDARY": [(word, word), (~word, ~word)],
        }
        return Fragment(empty=[Way(before=before, after=after) for before, after in sides[name]])

    def _opening_characters(self, part: Fragment) -> int:
        characters = 0
        for way in part.first:
            characters |= self.positions[way.position].characters
        return characters

    def _test(self, item: Item, flags: int) -> int:
        key = repr(item), flags
        if key not in self._tests:
            test = _compiler.compile(_parser.SubPattern(_parser.State(), [item]), flags)
            self._tests[key] = sum(2 << found.start() for found in test.finditer(self.alphabet))
        return self._tests[key]
