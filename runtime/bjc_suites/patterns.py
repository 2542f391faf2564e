"""A suite's regular expressions, which are JavaScript's.

`regress` runs them. bjc's checks for backtracking read only Python's dialect, so they are given a translation.
"""

import re
import warnings
from contextlib import suppress
from functools import cached_property, lru_cache

from bjc_suites.javascript import WHITESPACE, code_units
from bjc_suites.parts import Invalid

_REPEATED_GROUP = re.compile(r"\)[*+{]")
_LONG_TEXT = 400
"""On a longer one, a pattern with several `.*` could stall JavaScript's engine."""
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
_SURROGATE_ESCAPE = r"\\(?:u([dD][89a-fA-F][0-9a-fA-F]{2})|\\)"
_SYNTAX = r"""(?x)
    (?P<word_property> \\p\{[LN][^}]*\} )
  | (?P<not_in_python> \\(?:[pPu]\{[^}]*\} | k<[^>]*> | c[A-Za-z]) )
  | (?P<plain_letter> \\(?![bBdDfnrsStvwW] | u[0-9a-fA-F]{4} | x[0-9a-fA-F]{2}) [^\W\d_] )
  | \\.
  | (?P<look_behind> \(\?<[=!] )
  | (?P<named_group> \(\?<[^>]+> )
  | (?P<class> \[(?:\\. | [^]\\])*\] )
"""
_STAND_INS = {"word_property": r"\w", "not_in_python": r"\ue000", "look_behind": "(?=", "named_group": "("}

_NOT_SHARED = re.compile(r"\{,|\(\?[a-z-]")
"""Python reads `a{,2}` as a repeat, and a group's own flags would change what `.`, `^` and `$` mean."""
_LINE_ENDS = "\n\r\u2028\u2029"
_CLASS_MEMBERS = {
    r"\s": WHITESPACE,
    r"\S": "\0-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff"
    "\u3001-\ufefe\uff00-\U0010ffff",
}


class JavaScriptRegex:
    """One that cannot backtrack exponentially."""

    def __init__(self, source: str, flags: str) -> None:
        from regress import Regex, RegressError

        if set(flags) - set("dgimsuvy") or len(set(flags)) < len(flags) or {"u", "v"} <= set(flags):
            raise Invalid(f"`{flags}` are not valid flags", "flags", hint="use each of d g i m s u v y at most once")
        self._source = source
        self._flags = flags
        self._by_code_point = "u" in flags or "v" in flags
        for_engine = source if self._by_code_point else re.sub(_SURROGATE_ESCAPE, _shifted_escape, source)
        try:
            self._regex = Regex(self._characters(for_engine), flags)
        except RegressError as error:
            raise Invalid(f"this is not a valid JavaScript pattern: {error}", "pattern") from None
        if _REPEATED_GROUP.search(source):  # Nothing else can be exponential, and the analysis is slow.
            _refuse_exponential(source, flags)

    @cached_property
    def _linear(self) -> re.Pattern[str] | None:
        """A quicker search with the same result, if the pattern needs one and Python can read it as JavaScript does."""
        from bjc_base.regex_safety import bounded, regex_problem

        source = self._characters(self._source)
        ignore_case = "i" in self._flags
        is_shared = _in_python(source) == source and not _NOT_SHARED.search(source) and not regex_problem(source)
        flags_differ = "v" in self._flags or "y" in self._flags or (ignore_case and not source.isascii())
        if not is_shared or flags_differ:
            return None
        regex = ("(?ai)" if ignore_case else "(?a)") + _with_javascript_spaces(source, self._flags)
        with warnings.catch_warnings(action="ignore"):
            quicker = bounded(regex).regex
            return None if quicker == regex else re.compile(quicker)

    def found_in(self, text: str) -> bool:
        characters = self._characters(text)
        # Under `iu`, JavaScript takes the long s and the Kelvin sign for ASCII letters.
        if len(text) > _LONG_TEXT and self._linear and "\u017f" not in text and "\u212a" not in text:
            return bool(self._linear.search(characters))
        found = self._regex.find(characters)
        return found is not None and not ("y" in self._flags and found.range().start)

    def _characters(self, text: str) -> str:
        """Without `u`, an emoji is two surrogates. The engine takes none, so private characters stand for them."""
        if text.isascii():
            return text
        units = map(ord, text) if self._by_code_point else code_units(text)
        return "".join(map(_shifted, units))


compile_pattern = lru_cache(maxsize=4096)(JavaScriptRegex)


def _shifted(unit: int) -> str:
    return chr(unit + 0x800 if 0xD800 <= unit <= 0xDFFF else unit)


def _shifted_escape(found: re.Match[str]) -> str:
    return _shifted(int(found[1], 16)) if found[1] else found[0]


def _refuse_exponential(source: str, flags: str) -> None:
    from bjc_base.regex_safety import regex_problem

    python_flags = re.ASCII | sum(flag for letter, flag in _FLAGS.items() if letter in flags)
    with warnings.catch_warnings(action="ignore"), suppress(re.error):
        similar = re.compile(_in_python(source), python_flags)
        if problem := regex_problem(similar.pattern, python_flags):
            message, rewrite = problem
            if similar.pattern != source:
                rewrite = f"mend it as you would /{similar.pattern}/: {rewrite}"
            raise Invalid(message, "pattern", hint=rewrite)


def _in_python(source: str) -> str:
    """A pattern for Python that backtracks as this one does, though it may not match just the same text."""

    def translated(found: re.Match[str]) -> str:
        kind, syntax = found.lastgroup or "", found[0]
        if kind == "class":
            return {"[^]": r"[\s\S]", "[]": r"[^\s\S]"}.get(syntax) or f"[{_in_python(syntax[1:-1])}]"
        if kind == "plain_letter":  # JavaScript reads `\q` as `q`, and Python refuses it.
            return syntax[1]
        return _STAND_INS.get(kind, syntax)

    return re.sub(_SYNTAX, translated, source)


def _with_javascript_spaces(source: str, flags: str) -> str:
    """Spells out `.`, `^`, `$`, `\\s` and `\\S`, since the two languages disagree on spaces and line ends."""
    meanings = {escape: f"[{members}]" for escape, members in _CLASS_MEMBERS.items()}
    meanings["."] = r"[\s\S]" if "s" in flags else f"[^{_LINE_ENDS}]"
    meanings["^"] = f"(?<![^{_LINE_ENDS}])" if "m" in flags else "^"
    meanings["$"] = f"(?![^{_LINE_ENDS}])" if "m" in flags else r"\Z"

    def spelled(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return re.sub(r"\\.", lambda escape: _CLASS_MEMBERS.get(escape[0], escape[0]), found[0])
        return meanings.get(found[0], found[0])

    return re.sub(r"(?s)\\.|\[(?:\\.|[^]\\])*\]|[.^$]", spelled, source)
