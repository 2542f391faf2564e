"""Finds regular expressions that backtrack badly, by looking for ambiguity in their automata."""

import re
import warnings
from functools import lru_cache
from typing import NamedTuple

from bjc_base.regex_safety.ambiguity import is_exponential
from bjc_base.regex_safety.automaton import Automaton, TooComplex
from bjc_base.regex_safety.linear import bounded as bounded
from bjc_base.regex_safety.rewrite import suggest_rewrite


class RegexProblem(NamedTuple):
    message: str
    hint: str


@lru_cache(maxsize=4096)
def regex_problem(regex: str, flags: int = 0) -> RegexProblem | None:
    """Why to refuse a regular expression, if it is malformed or exponential."""
    with warnings.catch_warnings(action="ignore"):
        try:
            re.compile(regex, flags)
            if not re.search("[*+{]", regex) or not is_exponential(Automaton(regex, flags)):
                return None
        except (re.error, OverflowError, ValueError) as error:
            hint = "put a backslash before a mark that stands for itself"
            return RegexProblem(f"this is not a regular expression: {error}", hint)
        except (TooComplex, RecursionError):
            message = "this regular expression is too complex to check for backtracking"
            return RegexProblem(message, "split it into simpler ones")
        message = "this regular expression can backtrack exponentially: a repeat in it matches one text in several ways"
        return RegexProblem(message, suggest_rewrite(regex, flags))


def backtracking(regex: str, flags: int = 0) -> RegexProblem | None:
    """How a search for a well-formed regular expression can take more than linear time, if it can."""
    if problem := regex_problem(regex, flags):
        return problem
    longest = bounded(regex, bool(flags & re.IGNORECASE)).longest
    if longest is None:
        return None
    message = (
        "this regular expression can take quadratic time, or more, "
        f"so a text of over {longest:,} characters that nearly matches is undecided"
    )
    return RegexProblem(message, r"bound the repeat, as in `.{0,200}`, or anchor it with `^` or `\b`")
