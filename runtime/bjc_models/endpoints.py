"""Which server is called, and which key may go to it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_base.files import read_text

SET_UP_HINT = "set OPENAI_API_KEY, or OPENAI_BASE_URL and --model for a local server, or give --model-command"


class ProviderInfo(NamedTuple):
    key_variable: str
    url_variable: str
    default_url: str
    default_model: str
    """For questions and suites, which make many calls."""
    drafting_model: str
    """Drafting happens once, so it gets a stronger one."""


_GPT = ("gpt-6-luna", "gpt-6.2-sol")
PROVIDERS = {
    "openai": ProviderInfo("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1", *_GPT),
    "braintrust": ProviderInfo(
        "BRAINTRUST_API_KEY", "BRAINTRUST_GATEWAY_BASE_URL", "https://gateway.braintrust.dev", *_GPT
    ),
    "anthropic": ProviderInfo(
        "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com", "claude-haiku-5-5", "claude-sonnet-5-6"
    ),
    "groq": ProviderInfo(
        "GROQ_API_KEY", "GROQ_BASE_URL", "https://api.groq.com/openai/v1", "openai/gpt-oss-20b", "openai/gpt-oss-120b"
    ),
    "openrouter": ProviderInfo(
        "OPENROUTER_API_KEY",
        "OPENROUTER_BASE_URL",
        "https://openrouter.ai/api/v1",
        *(f"openai/{name}" for name in _GPT),
    ),
}
_FOUND_UNASKED = ("openai", "braintrust")
"""A key for any other provider is often there for the agent's sake, and is no consent to send logs to it."""


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    key: str = field(default="", repr=False)
    provider: str = "openai"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    dotenv: Path | None = None
    """The `.env` that named the URL, if one did."""

    def __post_init__(self) -> None:
        provider = PROVIDERS[self.provider]
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and self.url.isprintable()
        except ValueError:
            usable = False
        if not usable:
            raise BjcError(f"{provider.url_variable} must be a URL such as http://localhost:11434/v1")
        if not (self.key.isascii() and self.key.isprintable()):
            raise BjcError(f"{provider.key_variable} holds a character that no key has; copy the key again")

    def __str__(self) -> str:
        """The URL without the parts that can hold a secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    @property
    def identity(self) -> tuple[str, str]:
        """Endpoints that agree in this share a connection and cached replies."""
        return self.provider, self.url

    @property
    def key_hint(self) -> str:
        variable = PROVIDERS[self.provider].key_variable
        if self.dotenv:
            return f"check {variable} in {self.dotenv}: a URL from that file gets no key from anywhere else"
        return f"{'check' if self.key else 'set'} {variable}"


def _filled(values: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value.strip() for name, value in values.items() if value and value.strip()}


class Environment:
    """The environment, and beneath it the nearest `.env`."""

    def __init__(self) -> None:
        self._environment = _filled(os.environ)
        candidates = (folder / ".env" for folder in (Path.cwd(), *Path.cwd().parents))
        self._dotenv = next(filter(os.path.isfile, candidates), None)
        self._file: dict[str, str] = {}
        if self._dotenv:
            from dotenv import dotenv_values

            # Expanding ${NAME} would let the file send the environment's secrets to its own URL.
            self._file = _filled(dotenv_values(stream=StringIO(read_text(self._dotenv)), interpolate=False))

    def get(self, name: str) -> str:
        return self._environment.get(name) or self._file.get(name, "")

    @property
    def keys_in_file(self) -> list[str]:
        return [self._file.get(provider.key_variable, "") for provider in PROVIDERS.values()]

    def provider(self) -> str:
        """The provider for judging and drafting."""
        if chosen := self.get("BJC_PROVIDER"):
            return chosen
        for source in (self._environment, self._file):
            by_url = [name for name in _FOUND_UNASKED if PROVIDERS[name].url_variable in source]
            by_key = [name for name in _FOUND_UNASKED if PROVIDERS[name].key_variable in source]
            if found := by_url + by_key:
                return found[0]
        return "openai"

    def model(self, provider: str) -> str:
        return self.get("BJC_MODEL") or (self.get("BRAINTRUST_MODEL") if provider == "braintrust" else "")

    def endpoint(self, name: str) -> Endpoint | None:
        """Where that provider is called, or None if it has neither a key nor a URL of its own."""
        if name not in PROVIDERS:
            hint = did_you_mean(name, PROVIDERS) or f"use one of {', '.join(PROVIDERS)}"
            raise BjcError(Diagnostic(f"there is no provider `{name}`", hint=hint))
        key_variable, url_variable, default_url, *_ = PROVIDERS[name]
        url = (self.get(url_variable) or default_url).rstrip("/")
        url_is_from_file = url != default_url and url_variable not in self._environment
        # A `.env` may be a stranger's, so its URL gets no other key. Nor does its key go to a URL other than its own.
        key = ""
        if self._file.get(url_variable, url).rstrip("/") == url:
            key = self._file.get(key_variable, "")
        if not url_is_from_file:
            key = self._environment.get(key_variable, key)
        if not key and url == default_url:
            return None
        headers = {"x-title": "bjc", "http-referer": self.get("OPENROUTER_REFERER")} if name == "openrouter" else {}
        return Endpoint(url, key, name, _filled(headers), self._dotenv if url_is_from_file else None)
