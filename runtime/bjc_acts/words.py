"""How the shell turns a word into arguments, and how text that cannot be worked out is carried along.

Unknown text is kept in place between ⟨ and ⟩, with where it came from: `/tmp/⟨$name⟩.log`, or `⟨$(curl)⟩` for what
curl printed. So it passes through variables, pipes and `sh -c` like any other text.
"""

import re
from fnmatch import fnmatchcase

from bjc_acts.nodes import Unparsable

UNKNOWN = "⟨"
"""A text that holds this is not wholly known."""
ANYTHING = "⟨?⟩"
"""Unknown text of unknown origin."""

_MOST_WORDS = 1000
_LONGEST_TRIM = 1000
_BRACES = r"\{([^{},]*,[^{}]*|\d+\.\.\d+)\}"
# Quoted blanks, braces and commas are swapped for private-use characters until the word has been split.
_STAND_INS = {" ": "\ue000", "\t": "\ue001", "\n": "\ue002", "{": "\ue003", "}": "\ue004", ",": "\ue005"}
_EMPTY_QUOTES = "\ue006"


def value_of(variable: str) -> str:
    """Stands for the value of a variable that the call did not set."""
    return f"⟨${variable}⟩" if variable else ANYTHING


def output_of(program: str) -> str:
    """Stands for what a program printed."""
    return f"⟨$({program})⟩" if re.fullmatch(r"[\w.+-]+", program) else ANYTHING


def programs_behind(text: str) -> list[str]:
    """The programs whose output is part of the text."""
    return list(dict.fromkeys(re.findall(r"⟨\$\((.*?)\)⟩", text)))


def is_download(text: str) -> bool:
    return output_of("curl") in text or output_of("wget") in text


def quote(text: str) -> str:
    """Keeps `split_word` from splitting the text or expanding its braces."""
    for special, stand_in in _STAND_INS.items():
        text = text.replace(special, stand_in)
    return text or _EMPTY_QUOTES


def unquote(text: str) -> str:
    if text.isascii():
        return text
    for special, stand_in in _STAND_INS.items():
        text = text.replace(stand_in, special)
    return text.replace(_EMPTY_QUOTES, "")


def split_word(text: str) -> list[str]:
    """Expands a word's braces, and splits it at its unquoted blanks. A range, such as `{1..9}`, becomes `*`."""
    if text.isascii() and "{" not in text:  # Nearly every word: nothing in it is quoted or expands.
        return text.split()
    waiting, done = [text], []
    while waiting:
        text = waiting.pop()
        braces = re.search(_BRACES, text)
        if braces is None:
            done += text.split()
            continue
        choices = braces[1].split(",") if "," in braces[1] else ["*"]
        for choice in reversed(choices):
            waiting.append(text[: braces.start()] + choice + text[braces.end() :])
        if len(waiting) + len(done) > _MOST_WORDS:
            raise Unparsable
    return [unquote(argument) for argument in done]


def trimmed(value: str, operator: str, pattern: str) -> str:
    """`${value#pattern}` cuts the shortest start that fits, and `%` the shortest end. Doubled, they cut the longest."""
    lengths = range(min(len(value), _LONGEST_TRIM) + 1)
    for length in reversed(lengths) if len(operator) == 2 else lengths:
        if operator.startswith("#"):
            cut, kept = value[:length], value[length:]
        else:
            kept, cut = value[: len(value) - length], value[len(value) - length :]
        if fnmatchcase(cut, pattern):
            return kept
    return value
