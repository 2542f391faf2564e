"""Compares two wordings of a sentence."""

import re
from difflib import SequenceMatcher

from bjc_compiler.spec.normative import FAILURE_LABEL, explains
from bjc_compiler.spec.quotes import code_spans, fold
from bjc_compiler.spec.structure import Section, Sentence

_TOKEN = re.compile(r"`[^`]+`|-?\d+(?:[.,:]\d+)*|[^\W\d_]+|[<>=≤≥≠%$€£¥+/]")
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve once twice half hundred thousand"
_FIGURE = re.compile(rf"\d+(?:[.,]\d+)*|\b(?:{'|'.join(_NUMBER_WORDS.split())})\b")
_IN_MOST_SENTENCES = {"the", "and", "agent", "you", "must", "shoul", "never", "not", "alway", "each", "every", "any"}
_SHARED_WORDS, _SHARED_LETTERS = 0.5, 0.8
_ROOM_FOR_AN_EDIT, _FEWEST_KEPT_WORDS, _SHARE_OF_KEPT_WORDS = 3, 2, 0.6


def spelling(text: str) -> tuple[str, frozenset[str]]:
    """Equal for two texts that differ only in white space and emphasis."""
    return fold(text), frozenset(code_spans(text))


def meaning(text: str) -> tuple[str, ...]:
    """Equal for two texts that differ only in capitals and punctuation too. Any other edit may change a rule."""
    return tuple(token if token.startswith("`") else token.casefold() for token in _TOKEN.findall(text))


def in_full(sentence: Sentence) -> str:
    """The sentence with what it cannot be read without: a label such as "Don't", or its table's header."""
    label = f"{sentence.label}:" if FAILURE_LABEL.fullmatch(sentence.label) else ""
    return " ".join(filter(None, (label, sentence.antecedent, sentence.text)))


def substance(section: Section) -> list[Sentence]:
    """Its sentences, but for those that only give reasons or examples."""
    return [each for each in section.sentences if each.normative or not explains(each.label)]


def figures(text: str) -> set[str]:
    return set(_FIGURE.findall(text.casefold()))


def same_particulars(old: str, new: str) -> bool:
    """Whether two wordings have the same numbers, and the same names in backticks."""
    return (figures(old), code_spans(old)) == (figures(new), code_spans(new))


def is_particular(word: str) -> bool:
    return word.startswith("`") or bool(figures(word))


def replaced_words(quote: str, passage: str) -> list[str] | None:
    """If the passage holds the quote but for a small edit, the quote's words that the edit took away.

    "at most one certificate" in "Use at most two certificate codes" gives ["one"]. An edit that only adds words, such
    as "not", gives []. None means that too few of the words are there, in order and close together.
    """
    words, around = meaning(quote), meaning(passage)
    at_quote, at_passage, _ = SequenceMatcher(None, words, around, autojunk=False).find_longest_match()
    start = at_passage - at_quote  # Where the quote would start, to judge by the longest run of words in common.
    nearby = around[max(0, start - _ROOM_FOR_AN_EDIT) : start + len(words) + _ROOM_FOR_AN_EDIT]
    replaced: list[str] = []
    for step, first, last, _, _ in SequenceMatcher(None, words, nearby, autojunk=False).get_opcodes():
        if step != "equal":
            replaced += words[first:last]
    kept = len(words) - len(replaced)
    return replaced if kept >= max(_FEWEST_KEPT_WORDS, _SHARE_OF_KEPT_WORDS * len(words)) else None


def likeness(old: str, new: str) -> float:
    """Zero for another sentence altogether. Letters catch a mended typo, and words a new order or an added clause."""
    before, after = telling_words(old), telling_words(new)
    words = len(before & after) / (min(len(before), len(after)) or 1)
    compared = SequenceMatcher(None, fold(old), fold(new), autojunk=False)
    if words < _SHARED_WORDS and compared.quick_ratio() < _SHARED_LETTERS:
        return 0
    letters = compared.ratio()
    return words + letters if words >= _SHARED_WORDS or letters >= _SHARED_LETTERS else 0


def telling_words(text: str) -> set[str]:
    """The first letters of each telling word, so that "renews" meets "renewed"."""
    words = re.findall(r"[^\W_]{3,}", text.casefold())
    return {word.removesuffix("s")[:5] for word in words} - _IN_MOST_SENTENCES


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
