"""A regular expression as an automaton with one path for each way that a backtracking engine can match.

A position is one character test in the expression. A set of characters is a bit mask over a sample alphabet.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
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
    """Nothing else can stop it."""


class Part(NamedTuple):
    first: Sequence[Way] = ()
    last: Sequence[Way] = ()
    empty: Sequence[Way] = ()


class State(NamedTuple):
    """About to read one of `characters` at a position."""

    position: int
    characters: int


Move = tuple[int, tuple[State, ...]]
"""The characters read, and the states that they lead to. A state is listed once for each way to it."""


@dataclass
class Position:
    characters: int
    loop: int = 0
    """The same for all positions in one outermost repeat, and 0 outside any."""
    unbounded: bool = False
    apart: bool = False
    """It is in a look-around, which no repeat outside it leads through."""
    follows: list[tuple[Way, Sequence[Way]]] = field(default_factory=list)


_NOTHING = Part(empty=[Way()])
_UNKNOWN_TEST = Part(empty=[Way(sure=False)])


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
        self._copies = 1
        self._tests: dict[tuple[str, int], int] = {}
        self._groups: dict[int, int] = {}
        self._moves: dict[State, list[Move]] = {}
        parsed = parse_regex(regex, flags)
        opening = self._position(ANY if searching else EDGE)
        self.start = State(0, self.positions[0].characters)
        if searching:
            self._loop(opening, 0, unbounded=True)
        body = self._sequence(parsed, parsed.state.flags, final=False)
        self.matched |= _unconditional(body.last)
        self.end = len(self.positions)
        self._join(self._join(opening, body), self._position(EDGE))

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS or len(self.positions) > _MOST_POSITIONS:
            raise TooComplex

    def moves(self, state: State) -> list[Move]:
        if state not in self._moves:
            targets: dict[int, list[State]] = {}
            for out, entries in self.positions[state.position].follows:
                self.spend(len(entries))
                for entry in entries:
                    read = state.characters & out.before & entry.before
                    upcoming = self.positions[entry.position].characters & out.after & entry.after
                    if read and upcoming:
                        targets.setdefault(read, []).append(State(entry.position, upcoming))
            self._moves[state] = [(read, tuple(states)) for read, states in targets.items()]
        return self._moves[state]

    def _position(self, characters: int) -> Part:
        self.spend(1)
        self.positions.append(Position(characters))
        ways = [Way(len(self.positions) - 1)]
        return Part(ways, ways)

    def _link(self, last: Sequence[Way], first: Sequence[Way]) -> None:
        for way in last:
            self.positions[way.position].follows.append((way, first))

    def _join(self, left: Part, right: Part) -> Part:
        self.spend(len(left.first) + (1 + len(left.empty) + len(right.empty)) * (len(left.last) + len(right.first)))
        self._link(left.last, right.first)
        empty = _through(left.empty, right.empty)
        return Part(
            [*left.first, *_through(right.first, left.empty)],
            [*right.last, *_through(left.last, right.empty)],
            [way for way in set(empty) for _ in range(min(2, empty.count(way)))],  # Two are enough to be ambiguous.
        )

    def _loop(self, body: Part, first_position: int, unbounded: bool) -> None:
        self._link(body.last, body.first)
        self._loops += 1
        for position in self.positions[first_position:]:
            if not position.apart:
                position.loop = self._loops
                position.unbounded |= unbounded

    def _sequence(self, items: Any, flags: int, final: bool) -> Part:
        """`final` means that an atomic group ends here, so what matches here is never given back."""
        part = _NOTHING
        for index, item in enumerate(items):
            ends = final and all(str(op).endswith("REPEAT") and value[0] == 0 for op, value in items[index + 1 :])
            part = self._join(part, self._item(item, flags, ends))
        return part

    def _item(self, item: Item, flags: int, final: bool) -> Part:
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
        return Part()

    def _either(self, alternatives: Iterable[Part]) -> Part:
        return Part(*([way for ways in side for way in ways] for side in zip(*alternatives, strict=True)))

    def _repeat(self, repeat: tuple[int, int, Any], flags: int, final: bool) -> Part:
        low, high, items = repeat
        if _is_single(items):
            short = high <= _MOST_UNROLLED or low == high <= _NEARLY_UNBOUNDED
            return (self._unrolled if short else self._looped)(low, high, items, flags, final)
        around = self._copies
        if high <= 1 or around * high <= (_MOST_UNROLLED_LOOPS if _is_long(items) else _MOST_UNROLLED):
            self._copies *= high
            part = self._unrolled(low, high, items, flags, final)
        elif low > 1 and around * low <= _MOST_UNROLLED:  # Owed rounds stand apart, so that the loop can always end.
            self._copies *= low
            self.exact &= high == _parser.MAXREPEAT
            owed = self._unrolled(low - 1, low - 1, items, flags, final=False)
            part = self._join(owed, self._looped(1, high, items, flags, final=False))
        else:
            part = self._looped(low, high, items, flags, final)
        self._copies = around
        return part

    def _unrolled(self, low: int, high: int, items: Any, flags: int, final: bool) -> Part:
        part = _NOTHING
        for copy in range(high, 0, -1):
            part = self._join(self._sequence(items, flags, final and copy >= low), part)
            part = self._either([part, _NOTHING]) if copy > low else part
        return part

    def _looped(self, low: int, high: int, items: Any, flags: int, final: bool) -> Part:
        start, single = len(self.positions), _is_single(items)
        self.exact &= not final and low <= 1 and high == _parser.MAXREPEAT
        part = self._sequence(items, flags, final and low <= 1)
        if part.empty and low > _MOST_UNROLLED:  # Any of the rounds that it owes may be the empty one.
            part = self._join(part, self._sequence(items, flags, final=False))
        if single or not final or low > 1:
            self._loop(part, start, unbounded=high > _NEARLY_UNBOUNDED)
        part = self._join(part, Part(empty=[Way(), *part.empty]))  # The engine also tries one last, empty round.
        if low > 1:  # It may still owe rounds.
            part = self._join(part, _UNKNOWN_TEST)
        part = part if low else self._either([part, _NOTHING])
        if single and final and high == _parser.MAXREPEAT:
            return self._join(part, Part(empty=[Way(after=~self.positions[start].characters)]))
        return part

    def _look_around(self, assertion: tuple[int, Any], flags: int, negated: bool) -> Part:
        """Its own repeats are checked apart. What it says of the neighbouring character narrows the gap."""
        direction, items = assertion
        start = len(self.positions)
        part = self._sequence(items, flags, final=False)
        characters = self._opening_characters(part)
        single = _is_single(items)
        self.exact &= single
        self.matched |= _unconditional(part.last)
        for position in self.positions[start:]:
            position.apart = True
        if part.empty or (not single and (negated or direction < 0)):
            return _UNKNOWN_TEST
        allowed = ~characters if negated else characters
        return Part(empty=[Way(after=allowed, sure=single) if direction > 0 else Way(before=allowed)])

    def _boundary(self, name: str, flags: int) -> Part:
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
        return Part(empty=[Way(before=before, after=after) for before, after in sides[name]])

    def _opening_characters(self, part: Part) -> int:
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
