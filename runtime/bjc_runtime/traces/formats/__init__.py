"""The known formats. A module is imported only when those before it have not recognised a record."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import chain
from typing import Any

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_runtime.traces.log import Format
from bjc_runtime.traces.values import MISSHAPEN

ENTRY_POINT_GROUP = "bjc.formats"

# In order of recognition: the general message wrappers would also take several of the others.
_MODULES = (
    *("native", "tau", "claude_code", "codex", "codex_stream", "gemini_cli", "atif", "inspect_ai", "cursor"),
    *("opencode", "swe_agent", "openhands", "adk", "langfuse", "langsmith", "braintrust", "agents_sdk", "otel"),
    *("gemini_stream", "messages"),
)
_ALIASES = {
    **dict.fromkeys(("openai", "openai-chat", "openai-responses", "anthropic", "anthropic-messages"), "messages"),
    **dict.fromkeys(("langchain", "gemini", "bedrock", "pydantic-ai", "vercel"), "messages"),
    "mlflow": "otel",
    "claude-agent-sdk": "claude-code",
}
_BARE_CHAT_KEYS = {"id", "model", "tools", "messages", "complete", "role", "content"}
"""No other format takes a record that has only these, so the others need not be imported and tried first."""


@cache
def _built_in(module: str) -> tuple[Format, ...]:
    formats: tuple[Format, ...] = import_module(f"{__name__}.{module}").FORMATS
    return formats


@cache
def _plugins() -> list[Format]:
    from importlib.metadata import entry_points

    formats = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            formats.append(entry.load())
        except Exception as error:
            message = f"the log format `{entry.name}` ({entry.value}) failed to load: {error}"
            raise BjcError(Diagnostic(message, hint="fix or uninstall its package")) from error
    return formats


def _all() -> Iterator[Format]:
    for module in _MODULES:
        yield from _built_in(module)
    yield from _plugins()


def known_names() -> list[str]:
    return list(dict.fromkeys(known.name for known in _all()))


def candidates(name: str | None) -> Iterator[Format]:
    """The formats that `--format` leaves to choose from. There is at least one."""
    name = _ALIASES.get(name or "", name)
    if name is not None and not any(known.name == name for known in _all()):
        names = known_names()
        hint = f"{did_you_mean(name, names)} The known formats are {', '.join(names)}".lstrip()
        raise BjcError(Diagnostic(f"unknown log format `{name}`", hint=hint))
    return _all() if name is None else (known for known in _all() if known.name == name)


def forced(name: str | None) -> Format | None:
    """The format that `--format` gives to what none recognises."""
    return next(candidates(name)) if name else None


def recognise(value: Any, name: str | None) -> Format | None:
    is_bare_chat = name is None and type(value) is dict and _BARE_CHAT_KEYS.issuperset(value)
    for known in chain(_built_in("messages") if is_bare_chat else (), candidates(name)):
        try:
            if known.recognises(value):
                return known
        except MISSHAPEN:
            continue
    return None
