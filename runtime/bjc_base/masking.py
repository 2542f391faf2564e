"""The one step that hides secrets in prompts, recordings, reports and saved results."""

import json
import os
import re
from bisect import bisect
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from functools import lru_cache
from itertools import pairwise
from typing import Any

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.secret_names import is_secret_field, lower_in_place, may_name_a_secret, named_secrets, with_a_sign

MASK = "[masked]"
_SHORTEST_SECRET = 8
_SHORTEST_LEARNED = 3
_LONGEST_REMEMBERED = 500
_MOST_TRIED_IN_TURN = 500
"""With more learned secrets, it is quicker to look up each piece of a text than to search it for each secret."""

# Each format is tried only on text that holds its prefix, which is far quicker to find than any pattern.
_KEY_FORMATS = {
    "sk-": r"(?:(?:proj|ant|or|svcacct|admin|lf)-|(?=[a-z_-]{0,40}[A-Z0-9]|[a-z]{20}))[\w-]{16,}",
    **dict.fromkeys(("sk_", "rk_"), r"(?:live|test)_\w{10,}"),
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "whsec_", "lsv2_"), r"\w{20,}"),
    **dict.fromkeys(("gsk_", "hf_", "npm_", "xai-", "pplx-"), r"[A-Za-z0-9]{30,}"),
    **dict.fromkeys(("glpat-", "AIza", "ya29.", "pypi-AgE"), r"[\w-]{20,}"),
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16}"),
    "xox": r"[abeprs]-[\w-]{10,}",
    "hooks.slack.com/services/": r"[\w/]{20,}",
    "SG.": r"[\w-]{22}\.[\w-]{20,}",
    "eyJ": r"[\w-]{8,1000}\.eyJ[\w-]{8,}\.[\w-]*",
    "-----BEGIN": r"[ A-Z]{0,20} PRIVATE KEY[ A-Z]{0,6}-----(?s:.*?)(?:-----END[ A-Z]{0,40}-----|\Z)",
}
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?=-))"
"""In encoded text, a word also starts after an escape such as %20."""

_CARD_START = re.compile(r"[2-6][0-9]{3}[ \xa0-]?[0-9]{4}")
_CARD = rf"""(?ax)(?=[2-6]\d\d\d)(?<!\d\.){_WORD_START}(?=(?P<number>
    \d{{4}}([ \xa0-]?)\d{{4}}\2\d{{4}}\2\d{{4}} | [46]\d{{18}} | 4\d{{12}} | 3\d\d\d([ \xa0-]?)\d{{6}}\3\d{{4,5}}
)(?![0-9A-Za-z]))"""


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _without_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Spans that overlap become one mask."""
    kept, masked_to = [], 0
    for start, end in sorted(spans):
        if start >= masked_to:
            kept.append(text[masked_to:start])
        masked_to = max(masked_to, end)
    return MASK.join([*kept, text[masked_to:]])


def _without_cards(text: str) -> str:
    """Candidates may overlap: a year before a card number must not hide it."""
    candidates = re.finditer(_CARD, text)
    return _without_spans(text, (found.span("number") for found in candidates if _passes_luhn(found["number"])))


def _without_known_formats(text: str) -> str:
    for prefix in _KEY_FORMATS:
        if prefix in text:
            text = re.sub(_WORD_START + re.escape(prefix) + _KEY_FORMATS[prefix], MASK, text, flags=re.ASCII)
    text = _without_spans(text, named_secrets(text))
    return _without_cards(text) if _CARD_START.search(text) else text


_recently_masked = lru_cache(maxsize=4096)(_without_known_formats)
"""For short texts, such as field names and reasons, which recur throughout a run."""


def _named_items(value: dict[Any, Any] | list[Any] | tuple[Any, ...], name: str) -> Iterable[tuple[Any, Any]]:
    """Each item, with the name that tells whether it is a secret. `name` is that of the whole.

    X is named `password` in {"password": [X]}, ["--password", X] and {"name": "password", "value": X}.
    """
    if isinstance(value, dict):
        if "value" not in value:
            return value.items()
        label = value.get("name") or value.get("key") or name
        return [(label if key == "value" else key, item) for key, item in value.items()]
    named = []
    for before, item in pairwise([None, *value]):
        follows_option = isinstance(before, str) and before.startswith("-")
        named.append((before if follows_option else name, item))
    return named


def _secrets_in(data: Any) -> set[str]:
    """The values in JSON-like data that only their name shows to be secrets.

    Most data has none. A quick pass over its keys and texts shows that, and so saves pairing each value with its name.
    """
    keys, texts = _keys_and_texts(data)
    secrets = set()
    long_texts = [text for text in texts if len(text) > _SHORTEST_SECRET]
    for text in with_a_sign(long_texts):
        for start, end in named_secrets(text):
            secrets.add(text[start:end])
    has_other_names = "value" in keys or any(text.startswith("-") for text in texts)
    if has_other_names or any(may_name_a_secret(str(key)) for key in keys):
        secrets.update(_secret_fields(data))
    return secrets


def _keys_and_texts(data: Any) -> tuple[set[object], set[str]]:
    keys: set[object] = set()
    texts = set()
    values = [data]
    for value in values:  # The list grows as it is read.
        if isinstance(value, str):
            texts.add(value)
        elif isinstance(value, dict):
            keys.update(value)
            values += value.values()
        elif isinstance(value, (list, tuple)):
            values += value
    return keys, texts


def _secret_fields(data: Any) -> Iterator[str]:
    pending = [("", data)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, (dict, list, tuple)):
            pending += _named_items(value, name)
        elif is_secret_field(str(name), value):
            yield str(value)


def _places(openings: Collection[str], text: str) -> Iterator[tuple[int, str]]:
    """Where the text has each of these starts of secrets."""
    if len(openings) <= _MOST_TRIED_IN_TURN:
        for opening in filter(text.__contains__, openings):
            yield from ((found.start(), opening) for found in re.finditer(re.escape(opening), text))
        return
    for size in range(_SHORTEST_LEARNED, _SHORTEST_SECRET + 1):
        yield from ((at, piece) for at in range(len(text)) if (piece := text[at : at + size]) in openings)


def _quotations(secrets: dict[str, list[str]], text: str) -> Iterator[tuple[int, int]]:
    """Where the text has one of the secrets, or as much of one as a message had room for.

    `secrets` lists them by their first 8 characters, or by the whole of a shorter one. From each such opening, the mask
    runs as far as the text agrees with a secret: for `hunter2-and-more`, all of `hunter2-an` in "got hunter2-an...".
    """
    covered = range(0)
    for start, opening in _places(secrets, text):
        end = start + len(opening)
        if len(opening) < _SHORTEST_SECRET:  # The PIN 1234 is not in order 912345.
            if not re.search(r"\w", text[start - 1 : start] + text[end : end + 1]):
                yield start, end
        elif start not in covered or end - 1 not in covered:
            # Of sorted texts, a neighbour shares the longest start.
            place = bisect(secrets[opening], text[start : start + _LONGEST_REMEMBERED])
            for secret in secrets[opening][max(place - 1, 0) : place + 1]:
                quoted = os.path.commonprefix([secret, text[start : start + len(secret)]])
                end = start + len(quoted)
                # The word "password" does not give away "password123", unless it was cut there.
                if quoted == secret or not quoted.isalpha() or text.startswith(("...", "…"), end):
                    covered = range(start, end)
                    yield start, end


def _user_pattern(pattern: str) -> re.Pattern[str]:
    from bjc_base.regex_safety import regex_problem

    if problem := regex_problem(pattern):
        raise BjcError(Diagnostic(problem.message, f"--mask {pattern}", hint=problem.hint))
    return re.compile(pattern)


class Masker:
    """Hides well-known key formats, card numbers, the keys in the environment, and what `patterns` match."""

    def __init__(self, patterns: Iterable[str] = (), *, secrets: Iterable[str] = ()) -> None:
        self._patterns = [_user_pattern(pattern) for pattern in patterns]
        own_keys = [os.environ[name].strip() for name in os.environ if name.endswith("_API_KEY")]
        found = {secret for secret in (*secrets, *own_keys) if len(secret) >= _SHORTEST_SECRET}
        self._secrets = sorted(found, key=len, reverse=True)
        self._learned: dict[str, list[str]] = {}
        """In lower case and sorted, by their openings."""

    def knowing(self, data: Any) -> "Masker":
        """A masker that also hides the secrets in this JSON-like data wherever they are quoted without their name."""
        secrets = {secret for secret in _secrets_in(data) if len(secret) >= _SHORTEST_LEARNED}
        if not secrets:
            return self
        escaped = {json.dumps(secret, ensure_ascii=False)[1:-1] for secret in secrets}
        spellings = secrets.union(escaped, *self._learned.values())
        masker = copy(self)
        masker._learned = {}
        for secret in sorted(set(map(lower_in_place, spellings))):
            masker._learned.setdefault(secret[:_SHORTEST_SECRET], []).append(secret)
        return masker

    def text(self, text: str) -> str:
        if self._learned:
            text = _without_spans(text, _quotations(self._learned, lower_in_place(text)))
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        if len(text) > _SHORTEST_SECRET:
            text = _recently_masked(text) if len(text) <= _LONGEST_REMEMBERED else _without_known_formats(text)
        for pattern in self._patterns:
            text = pattern.sub(lambda found: found[0] and MASK, text)
        return text

    def value(self, value: Any, name: str = "") -> Any:
        """A masked copy of JSON-like data, which stands under that name."""
        if name and is_secret_field(name, value):
            return MASK
        if isinstance(value, str):
            return self.text(value)
        try:
            if isinstance(value, dict):
                return dict(zip(map(self.value, value), self._items(value, name), strict=True))
            if isinstance(value, list | tuple):
                return self._items(value, name)
        except RecursionError:
            return MASK  # What is nested too deeply to look through is not shown.
        if type(value) in (int, float) and (masked := self.text(str(value))) != str(value):
            return masked
        return value

    def _items(self, value: Any, name: str) -> list[Any]:
        return [self.value(item, str(its_name)) for its_name, item in _named_items(value, name)]
