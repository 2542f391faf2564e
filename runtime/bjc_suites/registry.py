"""The scorers and providers that a suite can name: bjc's own, those registered from Python, and entry points."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Generic, TypeVar

from bjc_base.errors import did_you_mean
from bjc_suites.mock import Mock
from bjc_suites.parts import Invalid, Provider, Resources, Scorer
from bjc_suites.providers import HostedProvider, UserProvider
from bjc_suites.scorers import behavior, budgets, graded, structured, text

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Entry = TypeVar("Entry")


@cache
def _entry_points(group: str) -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=group)}


class Registry(Generic[Entry]):
    def __init__(self, kind: str, entries: dict[str, Entry]) -> None:
        self.kind = kind
        self.entries = entries

    def names(self) -> list[str]:
        return sorted(self.entries.keys() | _entry_points(f"bjc.{self.kind}s"))

    def find(self, name: str) -> Entry:
        if name not in self.entries:
            point = _entry_points(f"bjc.{self.kind}s").get(name)
            if point is None:
                hint = did_you_mean(name, self.names()) or "`bjc list` shows them all"
                raise Invalid(f"there is no {self.kind} `{name}`", hint=hint)
            try:
                self.entries[name] = point.load()
            except Exception as error:
                raise Invalid(f"the {self.kind} `{name}` cannot be loaded from {point.value}: {error!r}") from None
        return self.entries[name]


SCORERS = Registry[type[Scorer]](
    "scorer",
    {
        "behavior": behavior.Behavior,
        "contains": text.ContainsAll,
        "cost": budgets.Cost,
        "embedding-similarity": graded.EmbeddingSimilarity,
        "exact-match": text.ExactMatch,
        "json-nonempty": structured.JsonNonempty,
        "json-schema": structured.JsonSchema,
        "latency": budgets.Latency,
        "llm-judge": graded.LlmJudge,
        "not-contains": text.ContainsNone,
        "refusal": text.Refusal,
        "regex": text.Regex,
        "rubric": text.Rubric,
        "tool-call": structured.ToolCalls,
        "word-count": budgets.WordCount,
    },
)
PROVIDERS = Registry[Callable[[], Provider] | None](
    "provider", {"anthropic": None, "groq": None, "mock": Mock, "openai": None, "openrouter": None}
)
"""None stands for a provider that the model layer serves."""


def make_provider(resources: Resources, name: str) -> Provider:
    make = PROVIDERS.find(name)
    if make is None:
        return HostedProvider(name, resources.models)
    try:
        provider = make()
        return provider if isinstance(provider, Mock) else UserProvider(provider, resources.options.retries)
    except Exception as error:
        raise Invalid(f"the provider `{name}` cannot be set up: {type(error).__name__}: {error}") from None


def register_scorer(name: str, scorer: type[Scorer]) -> None:
    SCORERS.entries[name] = scorer


def register_provider(name: str, provider: Callable[[], Provider]) -> None:
    """`provider` is a subclass of Provider, or any function that makes one."""
    PROVIDERS.entries[name] = provider
