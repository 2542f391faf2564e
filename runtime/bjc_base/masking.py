"""The one step that hides secrets in prompts, recordings, reports and saved results."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from bjc_base.errors import BjcError, Diagnostic

MASK = "[masked]"
_SHORTEST_SECRET = 8
_LONGEST_REMEMBERED = 500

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

_SECRET_NAME = r"(?:(?:api|secret|access)[_-]?key|(?:access|auth|refresh)[_-]?token|secret|password)"
_SECRET_VALUE = r"(?=[\w+/.~!@#$%^&*-]{0,64}\d)[\w+/.~!@#$%^&*-]{8,}=*"
_LABELS = ("key", "token", "secret", "password", "bearer", "basic")
_LABELLED = rf"""(?aix)(
    {_SECRET_NAME}\\?["']?\ ?[:=]\ ?\\?["']? | bearer\ (?=\S{{16}}) | authorization\\?["']?:\ ?\\?["']?basic\ +
){_SECRET_VALUE}"""
_URL_PASSWORD = r"(://[^\s/:@\"']{0,100}:)[^\s/@\"']{1,200}(?=@)"

_CARD_START = re.compile(r"[2-6][0-9]{3}[ \xa0-]?[0-9]{4}")
_CARD = rf"""(?ax)(?=[2-6]\d\d\d)(?<!\d\.){_WORD_START}(?=(?P<number>
    \d{{4}}([ \xa0-]?)\d{{4}}\2\d{{4}}\2\d{{4}} | [46]\d{{18}} | 4\d{{12}} | 3\d\d\d([ \xa0-]?)\d{{6}}\3\d{{4,5}}
)(?![0-9A-Za-z]))"""


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _without_cards(text: str) -> str:
    """Candidates may overlap: a year before a card number must not hide it."""
    kept, end = [], 0
    for found in re.finditer(_CARD, text):
        if found.start() >= end and _passes_luhn(found["number"]):
            kept.append(text[end : found.start()])
            end = found.end("number")
    return MASK.join([*kept, text[end:]])


def _without_known_formats(text: str) -> str:
    for prefix in _KEY_FORMATS:
        if prefix in text:
            text = re.sub(_WORD_START + re.escape(prefix) + _KEY_FORMATS[prefix], MASK, text, flags=re.ASCII)
    if "://" in text:
        text = re.sub(_URL_PASSWORD, rf"\1{MASK}", text)
    if any(map(text.lower().__contains__, _LABELS)):
        text = re.sub(_LABELLED, rf"\1{MASK}", text)
    return _without_cards(text) if _CARD_START.search(text) else text


_recently_masked = lru_cache(maxsize=4096)(_without_known_formats)
"""For short texts, such as field names and reasons, which recur throughout a run."""


def _user_pattern(pattern: str) -> re.Pattern[str]:
    from bjc_base.regex_safety import regex_problem

    if problem := regex_problem(pattern):
        message, hint = problem
        raise BjcError(Diagnostic(message, f"--mask {pattern}", hint=hint))
    return re.compile(pattern)


class Masker:
    """Hides well-known key formats, card numbers, the keys in the environment, and what `patterns` match."""

    def __init__(self, patterns: Iterable[str] = (), *, secrets: Iterable[str] = ()) -> None:
        self._patterns = [_user_pattern(pattern) for pattern in patterns]
        own_keys = [os.environ[name].strip() for name in os.environ if name.endswith("_API_KEY")]
        found = {secret for secret in (*secrets, *own_keys) if len(secret) >= _SHORTEST_SECRET}
        self._secrets = sorted(found, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        if len(text) > _SHORTEST_SECRET:
            text = _recently_masked(text) if len(text) <= _LONGEST_REMEMBERED else _without_known_formats(text)
        for pattern in self._patterns:
            text = pattern.sub(lambda found: found[0] and MASK, text)
        return text

    def value(self, value: Any) -> Any:
        """A masked copy of JSON-like data."""
        if isinstance(value, str):
            return self.text(value)
        try:
            if isinstance(value, dict):
                return {self.value(key): self._field(str(key), item) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return [self.value(item) for item in value]
        except RecursionError:
            return MASK  # What is nested too deeply to look through is not shown.
        if type(value) in (int, float) and (masked := self.text(str(value))) != str(value):
            return masked
        return value

    def _field(self, name: str, value: Any) -> Any:
        labelled = isinstance(value, str) and name.lower().endswith(_LABELS) and re.search(f"(?i){_SECRET_NAME}$", name)
        return MASK if labelled and re.match(_SECRET_VALUE, value) else self.value(value)
