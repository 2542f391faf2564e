"""Keeps a search from stalling: rewrites it to take linear time, or else says how long a text it can afford.

A *gap* is a repeat of one character, such as `.*`, and a *piece* is what stands between gaps. Only whether there is a
match matters, so the first place where a piece fits is as good as any later one, provided that the piece has one width
and the next gap can cross whatever the later place would have covered. Such a piece is matched once, atomically:

    curl.*http.*sh    becomes    (?<!.)(?>.*?curl)(?>.*?http).*sh

which reads each line once, where the original tries every `http` after every `curl`. A group that hides a gap, or
gives a piece several widths, is multiplied out first: `(drop|truncate).*table` is `drop.*table|truncate.*table`.
"""

import re
import warnings
from contextlib import suppress
from functools import lru_cache
from itertools import product
from math import factorial
from typing import NamedTuple

from bjc_base.regex_safety.ambiguity import degree
from bjc_base.regex_safety.automaton import Automaton, TooComplex, alphabet_of, has_fixed_width
from bjc_base.regex_safety.rewrite import TOKEN

_AFFORDABLE_STEPS = 100_000_000
"""About half a second, for the worst text."""
_MOST_BRANCHES = 24
_GAP_REPEAT = re.compile(r"(?:\*|(?P<once>\+)|\{(?P<least>\d+),\})\??")
_PLAIN_GROUP = re.compile(r"(?s)\((?:\?:|(?!\?))(.*)\)")
_GLOBAL_FLAGS = re.compile(r"(?:\(\?[aimsu]+\))*")
_NOT_REWRITTEN = re.compile(r"\\[0-9NUux]|\(\?(?:P=|\(|#|[a-z]*x)")
"""Back-references tie pieces together, and comments and long escapes hide what is a gap."""
_ONE_CHARACTER = re.compile(r"\.|\\[dDsSwW]|\\\W|\[.+\]|[^\\^$()|]", re.DOTALL)


class Bounded(NamedTuple):
    regex: str
    """It is found in the same texts as the original."""
    longest: int | None = None
    """The longest text to try it on, or None for any."""
    needs: str = ""
    """For a longer text: there is no match unless this is found, in linear time. If it is, the test is undecided."""


class _Branch(NamedTuple):
    """One alternative. `gaps[i]` is the character repeated between `pieces[i]` and `pieces[i + 1]`."""

    pieces: list[str]
    gaps: list[str]


@lru_cache(maxsize=4096)
def bounded(regex: str, ignore_case: bool = False) -> Bounded:
    """How to search for a regular expression that is well formed and not exponential."""
    flags = re.IGNORECASE if ignore_case else re.NOFLAG
    with warnings.catch_warnings(action="ignore"):
        power = degree(regex, flags) if re.search("[*+{]", regex) else 1
        if power == 1:
            return Bounded(regex)
        if _NOT_REWRITTEN.search(regex):
            return Bounded(regex, _longest_text(power))
        try:
            return _Rewriter(regex, flags).rewritten()
        except TooComplex:
            return Bounded(regex, _longest_text(power))


def _longest_text(power: int) -> int:
    """A text of n characters can be cut in about n ** power / power! ways."""
    return int(float(f"{(_AFFORDABLE_STEPS * factorial(power)) ** (1 / power):.2g}"))


class _Rewriter:
    def __init__(self, regex: str, flags: int) -> None:
        self._body = _GLOBAL_FLAGS.sub("", regex, count=1)
        self._prefix = regex.removesuffix(self._body)
        self._flags = re.compile(regex, flags).flags
        self._alphabet = alphabet_of(regex)

    def rewritten(self) -> Bounded:
        best = self._joined(_branches(self._body))
        if best.longest and "(?P<" not in self._body:  # A group's name may not be repeated.
            with suppress(TooComplex):
                other = self._joined(_branches("|".join(_multiplied_out(self._body))))
                if other.longest is None or other.longest > best.longest:
                    return other
        return best

    def _joined(self, branches: list[_Branch]) -> Bounded:
        written = [self._written(branch) for branch in branches]
        regex = self._prefix + "|".join(text for text, _ in written)
        power = max(power for _, power in written)
        if power == 1:
            return Bounded(regex)
        needs = "|".join(map(self._needs, branches))
        return Bounded(regex, _longest_text(power), rf"{self._prefix}\A(?:{needs})")

    def _written(self, branch: _Branch) -> tuple[str, int]:
        """The branch with its atomic pieces, and its degree."""
        pieces, gaps = branch
        # `retried` is the branch less the gaps that are never tried again, so its degree is that of the result.
        text = retried = pieces[0]
        if gaps and self._fits_first(pieces[0], crossed_by=gaps[0]):
            text = f"(?<!{gaps[0]})(?>{gaps[0]}*?{pieces[0]})"
            retried = r"\A" + pieces[0]
        for place, gap in enumerate(gaps, 1):
            piece = pieces[place]
            if place < len(gaps) and self._fits_first(piece, crossed_by=gaps[place], skipped=gap):
                text += f"(?>{gap}*?{piece})"
                retried += piece
            else:
                text += f"{gap}*{piece}"
                retried += f"{gap}*{piece}"
        return text, degree(retried, self._flags)

    def _fits_first(self, piece: str, *, crossed_by: str, skipped: str = "") -> bool:
        covered = self._characters(skipped + piece)
        return has_fixed_width(piece, self._flags) and not covered & ~self._characters(crossed_by)

    def _characters(self, regex: str) -> int:
        characters = 0
        for position in Automaton(regex, self._flags, alphabet=self._alphabet).positions[1:-1]:
            characters |= position.characters
        return characters

    def _needs(self, branch: _Branch) -> str:
        quick = [piece for piece in branch.pieces if degree(piece, self._flags) == 1]
        return "".join(f"(?=(?s:.*?){piece})" for piece in quick)


def _multiplied_out(regex: str) -> list[str]:
    """Alternatives with no plain group in them: `(a|b)c?(d)?` gives `ac?d`, `ac?`, `bc?d` and `bc?`."""
    done: list[str] = []
    growing = [""]
    for atom, repeat in _items(regex):
        if atom == "|":
            done, growing = [*done, *growing], [""]
            continue
        options = [atom + repeat]
        if repeat in ("", "?") and (group := _PLAIN_GROUP.fullmatch(atom)):
            options = _multiplied_out(group[1]) + ([""] if repeat else [])
        growing = [start + option for start, option in product(growing, options)]
        if len(done) + len(growing) > _MOST_BRANCHES:
            raise TooComplex
    return done + growing


def _branches(regex: str) -> list[_Branch]:
    branches = [_Branch([""], [])]
    for atom, repeat in _items(regex):
        pieces, gaps = branches[-1]
        if atom == "|":
            branches.append(_Branch([""], []))
        elif (gap := _GAP_REPEAT.fullmatch(repeat)) and _ONE_CHARACTER.fullmatch(atom):
            pieces[-1] += atom * (1 if gap["once"] else int(gap["least"] or 0))
            gaps.append(atom)
            pieces.append("")
        else:
            pieces[-1] += atom + repeat
    return [_trimmed(branch) for branch in branches]


def _trimmed(branch: _Branch) -> _Branch:
    """A gap at either end need cross nothing: `.*foo` is found where `foo` is, and `\\w+@` where `\\w@` is."""
    pieces, gaps = branch
    while gaps and pieces[0] in ("", gaps[0]):
        pieces, gaps = [pieces[0] + pieces[1], *pieces[2:]], gaps[1:]
    while gaps and not pieces[-1]:
        pieces, gaps = pieces[:-1], gaps[:-1]
    return _Branch(pieces, gaps)


def _items(regex: str) -> list[tuple[str, str]]:
    """Each top-level character, class or whole group, with the repeat that follows it."""
    items: list[tuple[str, str]] = []
    depth = 0
    for token in TOKEN.finditer(regex):
        text = token[0]
        if depth:
            items[-1] = (items[-1][0] + text, "")
        elif token["repeat"] or (text in ("?", "+") and items):
            items[-1] = (items[-1][0], items[-1][1] + text)
        else:
            items.append((text, ""))
        depth += text.startswith("(") - (text == ")")
    return items
