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
    takes: Literal["value", "number", "text", "list", "numbers", "truths"] = "value"
    """What each argument is read as; one that cannot be is undecided. "numbers" and "truths" come as one sequence."""
    python: str = ""
    """An expression for the Python function, such as `str.lower`. It may name what is in `codegen/prelude`."""
    passed_over: bool = False
    """With "truths": what an item counts as if the `if` of the `for` is false for it."""


FUNCTIONS = {
    "any": Function(
        "any(C for n in L)",
        "Whether C holds for some item.",
        "truth",
        least=0,
        english_loop="for some {loop}, {0}",
        takes="truths",
        python="any_of",
    ),
    "all": Function(
        "all(C for n in L)",
        "Whether C holds for every item.",
        "truth",
        least=0,
        english_loop="for every {loop}, {0}",
        takes="truths",
        python="all_of",
        passed_over=True,
    ),
    "count": Function(
        "count(C for n in L)",
        "For how many items C holds.",
        "number",
        least=0,
        english_loop="the number of {loop} for which {0}",
        takes="truths",
        python="count_true",
    ),
    "sum": Function(
        "sum(L), sum(a, b), sum(X for n in L)",
        "The exact total.",
        "number",
        "the total of {all}",
        most=None,
        english_loop="the total of {0} over each {loop}",
        takes="numbers",
        python="total",
    ),
    "min": Function(
        "min(L), min(a, b), min(X for n in L)",
        "The least number. Undecided if there is none.",
        "number",
        "the least of {all}",
        most=None,
        english_loop="the least {0} of any {loop}",
        takes="numbers",
        python="least",
    ),
    "max": Function(
        "max(L), max(a, b), max(X for n in L)",
        "The greatest number. Undecided if there is none.",
        "number",
        "the greatest of {all}",
        most=None,
        english_loop="the greatest {0} of any {loop}",
        takes="numbers",
        python="greatest",
    ),
    "len": Function(
        "len(x)",
        "The length of a list, an object or a string.",
        "number",
        "the length of {0}",
        takes="value",
        python="length",
    ),
    "abs": Function(
        "abs(x)",
        "The number without its sign.",
        "number",
        "the size of {0}",
        takes="number",
        python="abs",
    ),
    "lower": Function(
        "lower(x)",
        "The text in lower case.",
        "text",
        "{0} in lower case",
        takes="text",
        python="str.lower",
    ),
    "distinct": Function(
        "distinct(L)",
        "The list with only the first of equal items.",
        "list",
        "the different items of {0}",
        takes="list",
        python="distinct",
    ),
    "zip": Function(
        "zip(a, b)",
        "Pairs, for `for x, y in zip(a, b)`. Undecided if the lengths differ.",
        "list",
        "the pairs of {0} and {1}",
        least=2,
        most=2,
        takes="list",
        python="pairs",
    ),
    "time": Function(
        "time(x)",
        "Seconds since 1970, from an ISO 8601 date or time (UTC if it has no zone) or from a number.",
        "number",
        "the time {0}",
        takes="value",
        python="seconds",
    ),
    "words": Function(
        "words(x)",
        "The text's runs of letters, digits and `_-.@#/+`, each without the `.` or `-` at its ends.",
        "list",
        "the words of {0}",
        takes="text",
        python="WORD.findall",
    ),
}
