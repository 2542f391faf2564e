"""A suite's regular expressions, which are JavaScript's."""

import re
import warnings
from contextlib import suppress
from functools import cached_property, lru_cache

from bjc_suites.javascript import code_units
from bjc_suites.parts import Invalid

_REPEATED_GROUP = re.compile(r"\)[*+{]")
_LONG_TEXT = 400
"""On a longer one, a pattern with several `.*` could stall JavaScript's engine."""
_READ_DIFFERENTLY = re.compile(r"[^\S \t\n]|\ufeff")
"""The two languages disagree on which of these are spaces and line ends."""
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
_SURROGATE_ESCAPE = r"\\(?:u([dD][89a-fA-F][0-9a-fA-F]{2})|\\)"
_SYNTAX = r"""(?x)
    \\(?:[pPu]\{[^}]*\} | k<[^>]*> | c[A-Za-z] | u[0-9a-fA-F]{4} | x[0-9a-fA-F]{2} | .)  # an escape
  | \(\?<(?:[=!] | [^>]+>)  # a look-behind or a named group
  | \[(?:\\. | [^]\\])*\]  # a class
"""


class JavaScriptRegex:
    """A JavaScript regular expression that cannot backtrack exponentially."""

    def __init__(self, source: str, flags: str) -> None:
        from regress import Regex, RegressError

        if set(flags) - set("dgimsuvy") or len(set(flags)) < len(flags) or {"u", "v"} <= set(flags):
            raise Invalid(f"`{flags}` are not valid flags", "flags", hint="use each of d g i m s u v y at most once")
        self.source = source
        self.sticky = "y" in flags
        self.by_code_point = "u" in flags or "v" in flags
        if not self.by_code_point:
            source = re.sub(
                _SURROGATE_ESCAPE, lambda found: _shifted(int(found[1], 16)) if found[1] else found[0], source
            )
        try:
            self.regex = Regex(self._characters(source), flags)
        except RegressError as error:
            raise Invalid(f"this is not a valid JavaScript pattern: {error}", "pattern") from None
        if _REPEATED_GROUP.search(source):  # Nothing else can be exponential, and the analysis is slow.
            _refuse_exponential(self.source, flags)
        self._inline_flags = "".join(letter for letter in _FLAGS if letter in flags)

    @cached_property
    def _linear(self) -> re.Pattern[str] | None:
        """The same search in linear time, if Python reads the pattern as JavaScript does."""
        from bjc_base.regex_safety import bounded, regex_problem

        source = self.source
        is_shared = source.isascii() and "{," not in source and re.sub(_SYNTAX, _in_python, source) == source
        regex = f"(?a{self._inline_flags}){source}"
        if self.sticky or self.by_code_point or not is_shared or regex_problem(regex):
            return None
        with warnings.catch_warnings(action="ignore"):
            return re.compile(bounded(regex).regex)

    def found_in(self, text: str) -> bool:
        ends_alike = not ("$" in self.source and text.endswith("\n"))  # Python's `$` matches before a last line feed.
        if len(text) > _LONG_TEXT and ends_alike and self._linear and not _READ_DIFFERENTLY.search(text):
            return bool(self._linear.search(self._characters(text)))
        found = self.regex.find(self._characters(text))
        return found is not None and not (self.sticky and found.range().start)

    def _characters(self, text: str) -> str:
        """Without `u`, an emoji is two surrogates. The engine takes none, so private characters stand for them."""
        if text.isascii():
            return text
        units = map(ord, text) if self.by_code_point else code_units(text)
        return "".join(map(_shifted, units))


def _refuse_exponential(source: str, flags: str) -> None:
    from bjc_base.regex_safety import regex_problem

    python_flags = re.ASCII | sum(flag for letter, flag in _FLAGS.items() if letter in flags)
    with warnings.catch_warnings(action="ignore"), suppress(re.error):
        similar = re.compile(re.sub(_SYNTAX, _in_python, source), python_flags)
        if problem := regex_problem(similar.pattern, python_flags):
            message, rewrite = problem
            if similar.pattern != source:
                rewrite = f"mend it as you would /{similar.pattern}/: {rewrite}"
            raise Invalid(message, "pattern", hint=rewrite)


def _in_python(found: re.Match[str]) -> str:
    """Python syntax that backtracks as this does, though it may not match just the same text."""
    syntax = found[0]
    if syntax.startswith("(?<"):
        return "(" if syntax.endswith(">") else "(?="  # Python cannot look behind by a varying width.
    if syntax.startswith("["):
        return {"[^]": r"[\s\S]", "[]": r"[^\s\S]"}.get(syntax) or "[" + re.sub(_SYNTAX, _in_python, syntax[1:-1]) + "]"
    if syntax[1] in "pP" and len(syntax) > 2:
        return r"\w" if syntax[1] == "p" and syntax[3] in "LN" else r"\ue000"
    if len(syntax) > 2:
        return r"\ue000" if syntax[1] in "kc" or "{" in syntax else syntax
    return syntax[1] if syntax[1].isalpha() and syntax[1] not in "bBdDfnrsStvwW" else syntax


compile_pattern = lru_cache(maxsize=4096)(JavaScriptRegex)


def _shifted(unit: int) -> str:
    return chr(unit + 0x800 if 0xD800 <= unit <= 0xDFFF else unit)
