"""Suggests a safe form of an exponential regular expression, by trying small edits and checking each."""

import re
from collections.abc import Iterator
from itertools import islice

from bjc_base.regex_safety.ambiguity import is_exponential, reachable
from bjc_base.regex_safety.automaton import Automaton, MatchState, Move, TooComplex

_LONGEST = 400
_MOST_TRIED = 80
_REPEAT = r"(?:[*+]|\{\d*,?\d*\})\??"
TOKEN = re.compile(rf"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:P?<\w+>|[:=!>])?|(?P<repeat>{_REPEAT})\+?|.")
_BRANCH = r"(?:\\.|[^()|\\])*"

Subsets = tuple[frozenset[MatchState], frozenset[MatchState]]


def suggest_rewrite(regex: str, flags: int) -> str:
    if len(regex) <= _LONGEST:
        original = Automaton(regex, flags)
        for edited in islice(reachable([regex], _simplified), 1, _MOST_TRIED):
            if original.exact and _is_safe(edited, flags, like=original):
                return f"write /{edited}/, which matches the same texts"
        for edited in _possessive(regex):
            if _is_safe(edited, flags):
                return f"write /{edited}/, if that repeat need never give back what it has matched"
    return r"leave one way to match each text: write /^\w+(\s\w+)*$/, say, in place of /^(\w+\s?)+$/"


def _repeats(regex: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(regex) if token["repeat"]]


def _simplified(regex: str) -> Iterator[str]:
    """With one repeat or one alternative fewer."""
    for repeat in _repeats(regex):
        for replacement in ("", "?"):
            yield regex[: repeat.start()] + replacement + regex[repeat.end() :]
    yield re.sub(r"\((?:\?:)?(?:\.\|\\s|\\s\|\.)\)", lambda _: r"[\s\S]", regex)
    for branch in (*re.finditer(rf"\|{_BRANCH}", regex), *re.finditer(rf"(?<=[(:])(?!\?){_BRANCH}\|", regex)):
        yield regex[: branch.start()] + regex[branch.end() :]


def _possessive(regex: str) -> Iterator[str]:
    for repeat in _repeats(regex):
        yield regex[: repeat.start()] + repeat["repeat"].rstrip("?") + "+" + regex[repeat.end() :]


def _is_safe(regex: str, flags: int, like: Automaton | None = None) -> bool:
    try:
        re.compile(regex, flags)
        automaton = Automaton(regex, flags, alphabet=like.alphabet if like else "")
        return not is_exponential(automaton) and (like is None or _same_texts(like, automaton))
    except (re.error, TooComplex, RecursionError):
        return False


def _same_texts(one: Automaton, other: Automaton) -> bool:
    """Runs both on every text at once, as sets of states. They differ if one can end where the other cannot."""

    def moves(automaton: Automaton, states: frozenset[MatchState]) -> list[Move]:
        return [move for state in states for move in automaton.moves(state)]

    def step(possible: list[Move], character: int) -> frozenset[MatchState]:
        return frozenset(target for read, targets in possible if read & character for target in targets)

    def after(subsets: Subsets) -> Iterator[Subsets]:
        ours, theirs = subsets
        our_moves, their_moves = moves(one, ours), moves(other, theirs)
        # Characters that the same moves can read lead to the same states, so one of each kind will do.
        kinds = {}
        for bit in range(len(one.alphabet) + 1):
            kinds[tuple(read >> bit & 1 for read, _ in our_moves + their_moves)] = 1 << bit
        for character in kinds.values():
            other.spend(100 * (len(ours) + len(theirs)))
            yield step(our_moves, character), step(their_moves, character)

    def has_ended(automaton: Automaton, states: frozenset[MatchState]) -> bool:
        return any(state.position == automaton.end for state in states)

    pairs = reachable([(frozenset([one.start]), frozenset([other.start]))], after)
    return all(has_ended(one, ours) == has_ended(other, theirs) for ours, theirs in pairs)
