"""A suite's result, which is also its baseline: evalgate's file, with keys added."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Protocol

import msgspec
from msgspec import Meta, Struct

from bjc_base.errors import BjcError, Diagnostic, Exit, refuse_newer
from bjc_base.files import write_files
from bjc_suites.outcomes import RuleOutcome

VERSION = 1
FLOAT_ERROR = 1e-9
"""Scores closer than this are equal."""

Share = Annotated[float, Meta(ge=0, le=1)]


class _InResultFile(Struct, rename="camel", omit_defaults=True, gc=False):
    pass


class ScoreResult(_InResultFile):
    type: str
    name: str
    score: Share | None
    """None if the scorer could not give one; `reason` then says why."""
    passed: bool
    weight: float
    reason: str
    stand_in: bool = False
    """Word overlap or hashed embeddings took the place of a model."""
    judge: str | None = None
    """The fingerprint of a `behavior` scorer's judge."""
    rules: tuple[RuleOutcome, ...] = ()


SKIPPED_QUESTIONS = " (`noLlm` skips the judge's questions)"
"""Ends the reason of a score that is only partly judged. Stored results have these words."""


def runs_needed(runs: int, pass_rate: float | None) -> int:
    return max(1, math.ceil(runs * (pass_rate or 1) - FLOAT_ERROR))


class CaseResult(_InResultFile, kw_only=True):
    id: str
    description: str | None = None
    model: str
    provider: str
    output: str
    latency_ms: float | None
    cost_usd: float | None
    score: Share | None
    """None if nothing could be scored."""
    passed: bool
    scores: list[ScoreResult]
    tags: tuple[str, ...] = ()
    error: str | None = None
    sampled: bool = False
    """Whether another run of the same system may score differently."""
    runs: tuple["CaseResult", ...] = ()
    """Each run of a case that ran more than once. The case shows the worst one's output and scores."""
    pass_rate: Share | None = None
    """The share of `runs` that had to pass; None for all."""

    @property
    def failures(self) -> list[ScoreResult]:
        return [score for score in self.scores if not score.passed and score.score is not None]

    @property
    def failed(self) -> bool:
        """Whether it is known to fail, which an error alone does not show."""
        if self.runs:
            return sum(not run.failed for run in self.runs) < runs_needed(len(self.runs), self.pass_rate)
        return not self.passed and (self.error is None or bool(self.failures))

    @property
    def partly_judged(self) -> bool:
        return any(score.reason.endswith(SKIPPED_QUESTIONS) for score in self.scores)

    @property
    def why(self) -> str:
        reasons = [f"{score.name}: {score.reason}" for score in self.failures]
        return " | ".join([*reasons, self.error] if self.error else reasons)


class SuiteResult(_InResultFile, kw_only=True):
    version: str
    suite: str
    timestamp: str
    threshold: Share | None = None
    score: Share
    passed: bool
    total: int
    passed_count: int
    latency_ms: float | None
    cost_usd: float | None
    cases: Annotated[list[CaseResult], Meta(min_length=1)]
    bjc: str | None = None
    """The release that wrote it; None in a file of evalgate's."""

    @property
    def errors(self) -> list[CaseResult]:
        return [case for case in self.cases if case.error is not None]

    @property
    def notes(self) -> list[str]:
        """What a reader must know to trust the scores."""
        notes = []
        total = len(self.cases)
        if partly := sum(case.partly_judged for case in self.cases):
            notes.append(f"Partly judged: `noLlm` skipped a judge's questions in {partly:,} of {total:,} cases.")
        if mocked := sum(case.provider == "mock" for case in self.cases):
            notes.append(f"{mocked:,} of {total:,} cases ran on the mock provider: no model answered them.")
        if kinds := {score.type for case in self.cases for score in case.scores if score.stand_in}:
            stand_ins = "word overlap or hashed embeddings stand in"
            notes.append(f"Under the mock provider no model grades {' or '.join(sorted(kinds))}: {stand_ins}.")
        return notes

    @property
    def exit_code(self) -> Exit:
        if self.passed:
            return Exit.PASS
        return Exit.NOT_JUDGED if self.errors and not any(case.failed for case in self.cases) else Exit.FAIL

    def to_json(self) -> bytes:
        return indented_json(self)

    def save(self, path: str | Path) -> None:
        write_files({Path(path): self.to_json()})


class _Scored(Protocol):
    @property
    def score(self) -> float | None: ...


def mean_score(items: Iterable[_Scored]) -> float | None:
    """The mean of the scores that there are."""
    scores = [item.score for item in items if item.score is not None]
    return sum(scores) / len(scores) if scores else None


def indented_json(value: object) -> bytes:
    try:
        return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"
    except UnicodeEncodeError:  # A lone surrogate can only be written as an escape.
        return json.dumps(msgspec.to_builtins(value), indent=2).encode() + b"\n"


# A comparison needs only the suite's name and each case's id, score and verdict, so the rest may be absent.
_UNKNOWN = {"latencyMs": None, "costUsd": None}
_BARE_CASE: dict[str, Any] = {**_UNKNOWN, "model": "", "provider": "", "output": "", "scores": []}
_BARE_RESULT = {**_UNKNOWN, "timestamp": "", "passed": False, "total": 0, "passedCount": 0}


def parse_result(text: str, path: Path) -> SuiteResult:
    """Reads what `bjc run --out`, `bjc baseline` or evalgate saved."""

    def refusal(problem: str) -> BjcError:
        hint = "save one with `bjc baseline SUITE --out FILE` or `bjc judge JUDGE TRACES --out FILE`"
        return BjcError(Diagnostic(f"this is not a saved result: {problem}", str(path), hint=hint))

    try:
        data: Any = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise refusal(f"it is not valid JSON ({error})") from None
    if not isinstance(data, dict):
        raise refusal("it is not a JSON object")
    version = str(data.get("version", VERSION))
    if not version.isdecimal():
        raise refusal(f"its version is {version}")
    refuse_newer("suite result", str(path), int(version), VERSION)
    if isinstance(data.get("cases"), list):
        data["cases"] = [_BARE_CASE | case if isinstance(case, dict) else case for case in data["cases"]]
    try:
        result = msgspec.convert(_BARE_RESULT | data | {"version": version}, SuiteResult, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise refusal(str(error)) from None
    if len({case.id for case in result.cases}) < len(result.cases):
        raise refusal("two cases have the same id")
    return result
