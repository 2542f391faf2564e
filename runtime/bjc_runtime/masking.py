"""The one step that hides secrets in prompts, recordings, reports and saved results."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from bjc_runtime.errors import BjcError, Diagnostic

MASK = "[masked]"
_SHORTEST_SECRET = 8

# A key starts a word, or follows an escape such as \n or %20 in encoded text.
_KEY = r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:
    sk-(?:(?:proj|ant|or|svcacct|admin|lf)-[\w-]{16,}|(?=[a-z_-]{0,40}[A-Z0-9]|[a-z]{20})[\w-]{16,})
  | [sr]k_(?:live|test)_\w{10,} | whsec_\w{20,}
  | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{20,}
  | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w.-]{20,}
  | xox[abeprs]-[\w-]{10,} | xapp-\d-[\w-]{10,} | hooks\.slack\.com/services/[\w/]{20,}
  | (?:gsk_|hf_|npm_|xai-|pplx-)[A-Za-z0-9]{30,} | lsv2_\w{30,} | pypi-AgE[\w-]{30,} | SG\.[\w-]{20,}\.[\w-]{20,}
  | (?<![_-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*
)"""
_PRIVATE_KEY = r"-----BEGIN[ A-Z]{0,20} PRIVATE KEY[ A-Z]{0,6}-----(?s:.*?)(?:-----END[ A-Z]{0,40}-----|\Z)"
_SECRET_NAME = r"(?:api[_-]?key|(?:secret|access)[_-]?key|(?:access|auth|refresh)[_-]?token|secret|password)"
_SECRET_VALUE = r"(?=[\w+/.~!@#$%^&*-]{0,64}\d)[\w+/.~!@#$%^&*-]{8,}=*"
_LABELLED = rf"""(?ix)(
    {_SECRET_NAME}\\?["']?\ ?[:=]\ ?\\?["']?
  | bearer\ (?=\S{{16}}) | authorization\\?["']?:\ ?\\?["']?basic\ +
){_SECRET_VALUE}"""
_URL_PASSWORD = r"(://[^\s/:@\"']{0,100}:)[^\s/@\"']{1,200}(?=@)"
_CARD = r"""(?x)(?<!\d)(?<!\d\.)(?:(?<![A-Za-z])|(?<=\\[nrt]))(?:
    [2-6]\d{3}([ \xa0-]?)\d{4}\1\d{4}\1\d{4} | [46]\d{18} | 4\d{12} | 3\d{3}([ \xa0-]?)\d{6}\2\d{4,5}
)(?![0-9A-Za-z])"""

# Most text holds none of these, which is far quicker to find out than to try each format.
_CLUE = r"\d\d\d\d|[-_](?:[\w-]{10}|----)|[A-Za-z0-9]{16}|eyJ|ya29|://|hooks\.|SG\."
_LABEL_CLUES = ("key", "token", "secret", "password", "bearer", "basic")


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _user_pattern(pattern: str) -> re.Pattern[str]:
    from bjc_runtime.regex_safety import regex_problem

    if problem := regex_problem(pattern):
        message, hint = problem
        raise BjcError(Diagnostic(message, f"--mask {pattern}", hint=hint))
    return re.compile(pattern)


class Masker:
    """Hides well-known key formats, card numbers, the keys in the environment, and what `patterns` match."""

    def __init__(self, patterns: Iterable[str] = (), *, secrets: Iterable[str] = ()) -> None:
        self._patterns = [_user_pattern(pattern) for pattern in patterns]
        own_keys = [value.strip() for name, value in os.environ.items() if name.endswith("_API_KEY")]
        found = {secret for secret in (*secrets, *own_keys) if len(secret) >= _SHORTEST_SECRET}
        self._secrets = sorted(found, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        if len(text) > _SHORTEST_SECRET:
            text = self._without_known_formats(text)
        for pattern in self._patterns:
            text = pattern.sub(lambda found: found[0] and MASK, text)
        return text

    def value(self, value: Any) -> Any:
        """A masked copy of JSON-like data."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.value(key): self._field(key, item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if type(value) in (int, float) and (masked := self.text(str(value))) != str(value):
            return masked
        return value

    def _field(self, key: object, value: Any) -> Any:
        if isinstance(value, str) and re.search(f"(?i){_SECRET_NAME}$", str(key)) and re.match(_SECRET_VALUE, value):
            return MASK
        return self.value(value)

    @cached_property
    def _clue(self) -> re.Pattern[str]:
        return re.compile(_CLUE)

    def _without_known_formats(self, text: str) -> str:
        if self._clue.search(text):
            text = re.sub(_PRIVATE_KEY, MASK, text)
            text = re.sub(_KEY, MASK, text, flags=re.VERBOSE | re.ASCII)
            text = re.sub(_URL_PASSWORD, rf"\1{MASK}", text)
            text = re.sub(_CARD, lambda found: MASK if _passes_luhn(found[0]) else found[0], text)
        if any(map(text.lower().__contains__, _LABEL_CLUES)):
            text = re.sub(_LABELLED, rf"\1{MASK}", text)
        return text
