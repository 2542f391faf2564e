"""What a suite is made of, and what a new scorer or provider builds on."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from bjc_base.errors import Diagnostic
from bjc_base.masking import Masker
from bjc_models.options import ModelOptions
from bjc_models.replies import ToolCall
from bjc_runtime.events import Trajectory
from bjc_suites.outcomes import RuleOutcome

if TYPE_CHECKING:
    from bjc_models.model import Model
    from bjc_runtime.compiled import CompiledJudge

LoadJudge = Callable[[Path], "CompiledJudge"]
Scalar = str | bool | int | float
Text = Annotated[str, Meta(min_length=1)]
NotNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max)]


class Invalid(Exception):
    """A mistake in a suite, at a path of keys below the part that is being read."""

    def __init__(self, message: str, *path: str | int, hint: str = "") -> None:
        super().__init__(message)
        self.path = path
        self.hint = hint


@contextmanager
def below(*path: str | int) -> Iterator[None]:
    """Places the mistakes that the block finds below these keys."""
    try:
        yield
    except Invalid as mistake:
        mistake.path = (*path, *mistake.path)
        raise


class NotScored(Exception):
    """A provider, an agent or a scorer gave no answer. The case is then an error, with this as its message."""


class Request(Struct, gc=False):
    """What a case sends, with its variables filled in."""

    id: str
    prompt: str | None
    given_messages: list[dict[str, Any]] | None = None
    model: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    tools: list[dict[str, Any]] | None = None
    vars: dict[str, Scalar] = {}
    repeat: int = 0
    """Which run of the case this is, from 0."""

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self.given_messages or [{"role": "user", "content": self.prompt}]


class Reply(Struct, gc=False):
    output: str
    model: str = ""
    latency_ms: float | None = None
    cost_usd: float | None = None
    tool_calls: Sequence[ToolCall] = ()
    trajectory: Trajectory | None = None

    def masker_from(self, masker: Masker) -> Masker:
        """A masker that also hides the secrets of the run behind this reply, which its output may repeat."""
        events = self.trajectory.events if self.trajectory else ()
        return masker.knowing([[event.content, event.metadata, event.args] for event in events])


class Provider:
    """Answers requests, from several threads at once."""

    embeds: bool = False
    """Whether it has `embed`."""

    def complete(self, request: Request) -> Reply:
        raise NotImplementedError

    def samples(self, request: Request) -> bool:
        """Whether it may answer this request differently each time."""
        return bool(request.temperature)

    def embed(self, texts: Sequence[str], model: str | None) -> Sequence[Sequence[float]]:
        raise NotImplementedError


class Score(Struct, gc=False):
    score: float | None
    """From 0 to 1, or None if the output could not be scored."""
    passed: bool
    reason: str = ""
    stand_in: bool = False
    judge: str | None = None
    rules: tuple[RuleOutcome, ...] = ()


def pass_or_fail(passed: bool, reason: str) -> Score:
    return Score(float(passed), passed, reason)


class Scorer(Struct, rename="camel", kw_only=True, dict=True):
    """A subclass's fields are its options in a suite. One named `expected` defaults to the case's.

    `__post_init__` may raise ValueError or Invalid to refuse the options.
    """

    type: str
    name: str = ""
    weight: NotNegative = 1.0

    def prepare(self, case: "SuiteCase", resources: "Resources") -> None:
        """Fetches what scoring needs, before any case runs."""

    def score(self, reply: Reply) -> Score:
        raise NotImplementedError


class SuiteCase(Struct, gc=False):
    request: Request
    system: Provider
    """What is under test."""
    system_name: str
    """A provider's name, "agent" or "log"."""
    provider: str | None
    """The provider that grades, where a scorer needs a model."""
    grading_model: str | None
    scorers: list[Scorer]
    repeats: int
    pass_rate: float | None
    """The share of its runs that must pass; None for all."""
    sampled: bool
    description: str | None
    tags: tuple[str, ...]


class Resources:
    """What the cases of one suite share. Each judge and provider is made once, when a case first needs it."""

    def __init__(
        self,
        folder: Path,
        load_judge: LoadJudge,
        make_provider: Callable[["Resources", str], Provider],
        options: ModelOptions,
        all_mock: bool,
    ) -> None:
        self.folder = folder
        """What the suite's paths start from."""
        self.load_judge = cache(load_judge)
        self.provider = cache(partial(make_provider, self))
        self.options = options
        self._all_mock = all_mock

    def grading_provider(self, case: SuiteCase, chosen: str | None) -> str | None:
        """The provider for a scorer that has `chosen` one, or has not. `--provider mock` keeps every call offline."""
        return "mock" if self._all_mock else chosen or case.provider

    @cached_property
    def models(self) -> "Model":
        from bjc_models.model import Model

        # --model names the model under test, which is not the one that grades it.
        return Model(replace(self.options, model=None))

    def finish(self) -> None:
        """Writes the recording and reports the usage, if a model was called."""
        if "models" in vars(self) and self.models.usage:
            self.models.save()
            self.models.say_once(str(self.models.usage))


class Suite(Struct):
    name: str
    threshold: float | None
    cases: list[SuiteCase]
    resources: Resources
    warnings: list[Diagnostic]
