"""A generated module, as the runtime sees it."""

import sys
from collections.abc import Callable, Mapping, Sequence
from types import CodeType, ModuleType
from typing import Any, Literal, NotRequired, Protocol, TypedDict

from bjc_runtime.errors import BjcError, Diagnostic, refuse_newer
from bjc_runtime.events import Event
from bjc_runtime.results import Judgment, Verdict

MODULE_FORMAT = 1


class CheckInfo(TypedDict):
    quote: str
    code: str
    plain: str
    semantic: bool


class RuleInfo(TypedDict):
    name: str
    when: str | None
    unless: str | None
    checks: list[CheckInfo]
    actions: dict[str, list[str]]
    """Each action or wildcard that the rule names, with the dotted metadata paths that it reads there."""
    about_tools: bool
    asks: bool


class Question(Protocol):
    """What a module passes to `ask`."""

    kind: Literal["check", "trigger", "event"]
    text: str
    rule: str
    quote: str
    complete: bool
    choices: tuple[str, ...]

    @property
    def events(self) -> Sequence[Event]:
        """What the answer may rest on. For a question about one event, that event is the last."""


class Answer(TypedDict):
    answer: str
    reasoning: NotRequired[str]
    citations: NotRequired[list[str]]


Ask = Callable[[Question], Answer | Mapping[str, Any] | str | bool | None]
"""Answers one of `question.choices`. If it raises, the check is `error` and carries the exception's message."""


class CompiledJudge:
    """Loads a generated module from its source, which is also all that a worker process needs of it."""

    def __init__(self, source: str, origin: str = "<judge>", code: CodeType | None = None) -> None:
        self.source = source
        self.origin = origin
        self.module = ModuleType(f"_bjc_judge_{hash(source):x}")
        sys.modules[self.module.__name__] = self.module
        exec(code or compile(source, origin, "exec"), vars(self.module))
        if not hasattr(self.module, "BJC_FORMAT"):
            raise BjcError(Diagnostic("this is not a module that bjc generated", origin))
        refuse_newer("module", origin, self.module.BJC_FORMAT, MODULE_FORMAT)
        self.behavior: str = self.module.BEHAVIOR
        self.fingerprint: str = self.module.FINGERPRINT
        """Changes when what the judge checks changes, and not with its comments or layout."""
        self.rules: list[RuleInfo] = self.module.RULES
        self.asks = any(rule["asks"] for rule in self.rules)
        self.judge_events: Callable[[str, Sequence[Event], bool, Ask | None], Judgment] = self.module.judge_events
        """Takes a trajectory's id, its events, whether it is complete, and `ask`."""
        self.skip_questions: Ask = self.module.skip_questions
        """The `ask` of `--no-llm`."""
        self.fold: Callable[[Sequence[Mapping[str, Any]]], Verdict] = self.module.fold
        """The verdict of several clauses or rules together."""

    def __reduce__(self) -> tuple[type["CompiledJudge"], tuple[str, str]]:
        return CompiledJudge, (self.source, self.origin)
