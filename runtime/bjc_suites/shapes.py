"""The keys of a suite file, and the filling in of its variables."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from bjc_suites.javascript import WHITESPACE, as_text
from bjc_suites.parts import NotNegative, Scalar, Text
from bjc_suites.results import Share

Count = Annotated[int, Meta(gt=0)]
Filled = Annotated[list[Any], Meta(min_length=1)]


class SharedKeys(Struct, rename="camel", kw_only=True, gc=False):
    """What a suite sets for all its cases, and a case for itself."""

    description: str | None = None
    provider: str | None = None
    model: str | None = None
    vars: dict[str, Any] | None = None
    temperature: NotNegative | None = None
    max_tokens: Count | None = None
    repeats: Count | None = None
    pass_rate: Annotated[float, Meta(gt=0, le=1)] | None = None
    agent: Any = None
    command: str | list[Scalar] | None = None
    timeout_seconds: Annotated[float, Meta(gt=0, le=1_000_000)] | None = None


class SuiteShape(SharedKeys):
    name: Text
    cases: Filled
    threshold: Share | None = None


class MessageShape(Struct):
    role: Text
    content: str | list[dict[str, Any]] | None


class ToolShape(Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: Text
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None


class InputShape(Struct, gc=False):
    prompt: str | None = None
    messages: list[dict[str, Any]] | None = None
    tools: list[ToolShape] | None = None


class CaseShape(SharedKeys):
    id: Text
    scorers: Filled
    input: dict[str, Any] | None = None
    expected: str | None = None
    tags: tuple[Scalar, ...] | None = None
    log: Text | None = None


_PLACEHOLDER = re.compile(r"\{\{" f"[{WHITESPACE}]*([A-Za-z0-9_.-]+)[{WHITESPACE}]*" r"\}\}")


def fill(text: str, variables: Mapping[str, Scalar]) -> str:
    """One pass, in which an unknown name stays as it is written."""
    if "{{" not in text:
        return text
    return _PLACEHOLDER.sub(lambda found: as_text(variables.get(found[1], found[0])), text)


def fill_options(value: Any, variables: Mapping[str, Scalar]) -> Any:
    """Fills every string. One that is a single placeholder takes the variable's own type."""
    if isinstance(value, str):
        whole = "{{" in value and _PLACEHOLDER.fullmatch(value)
        return variables.get(whole[1], value) if whole else fill(value, variables)
    if isinstance(value, dict):
        return {key: fill_options(item, variables) for key, item in value.items()}
    return [fill_options(item, variables) for item in value] if isinstance(value, list) else value
