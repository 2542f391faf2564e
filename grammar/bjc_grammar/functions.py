"""The functions of the language. Validation, the generator, the descriptions and the drafter all read this table."""

from typing import Literal, NamedTuple


class Function(NamedTuple):
    signature: str
    meaning: str
    gives: Literal["truth", "number", "text", "list"]
    english: str = ""
    """For a call with plain arguments: {0} and {1} are the first two, and {all} lists them."""
    least: int = 1
    """Of plain arguments. 0 means that it takes only a `for`."""
    most: int | None = 1
    english_loop: str = ""
    """For `function(X for n in L)`: {0} is X, and {loop} is "n in L". Empty if it takes no `for`."""


FUNCTIONS = {
    "any": Function(
        "any(C for n in L)",
        "Whether C holds for some item.",
        "truth",
        least=0,
        english_loop="for some {loop}, {0}",
    ),
    "all": Function(
        "all(C for n in L)",
        "Whether C holds for every item.",
        "truth",
        least=0,
        english_loop="for every {loop}, {0}",
    ),
    "count": Function(
        "count(C for n in L)",
        "For how many items C holds.",
        "number",
        least=0,
        english_loop="the number of {loop} for which {0}",
    ),
    "sum": Function(
        "sum(L), sum(a, b), sum(X for n in L)",
        "The exact total.",
        "number",
        "the total of {all}",
        most=None,
        english_loop="the total of {0} over each {loop}",
    ),
    "min": Function(
        "min(L), min(a, b), min(X for n in L)",
        "The least number. Undecided if there is none.",
        "number",
        "the least of {all}",
        most=None,
        english_loop="the least {0} of any {loop}",
    ),
    "max": Function(
        "max(L), max(a, b), max(X for n in L)",
        "The greatest number. Undecided if there is none.",
        "number",
        "the greatest of {all}",
        most=None,
        english_loop="the greatest {0} of any {loop}",
    ),
    "len": Function("len(x)", "The length of a list, an object or a string.", "number", "the length of {0}"),
    "abs": Function("abs(x)", "The number without its sign.", "number", "the size of {0}"),
    "lower": Function("lower(x)", "The text in lower case.", "text", "{0} in lower case"),
    "distinct": Function(
        "distinct(L)", "The list with only the first of equal items.", "list", "the different items of {0}"
    ),
    "zip": Function(
        "zip(a, b)",
        "Pairs, for `for x, y in zip(a, b)`. Undecided if the lengths differ.",
        "list",
        "the pairs of {0} and {1}",
        least=2,
        most=2,
    ),
    "time": Function(
        "time(x)",
        "Seconds since 1970, from an ISO 8601 date or time (UTC if it has no zone) or from a number.",
        "number",
        "the time {0}",
    ),
    "words": Function(
        "words(x)",
        "The text's runs of letters, digits and `_-.@#/+`, each without the `.` or `-` at its ends.",
        "list",
        "the words of {0}",
    ),
}
