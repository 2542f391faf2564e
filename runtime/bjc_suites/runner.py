"""Runs a suite's cases and scores them."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import islice

from msgspec.structs import replace

from bjc_base import __version__
from bjc_base.errors import BjcError
from bjc_base.masking import Masker
from bjc_models.replies import ModelError
from bjc_suites.parts import NotScored, Reply, Scorer, Suite, SuiteCase
from bjc_suites.results import FLOAT_ERROR, VERSION, CaseResult, ScoreResult, SuiteResult, mean_score, runs_needed

Job = tuple[SuiteCase, int]
"""A case, and which of its repeats."""


def run_suite(suite: Suite, *, concurrency: int = 1, watch: Callable[[CaseResult], None] | None = None) -> SuiteResult:
    """Runs every case. One that cannot be run or scored is marked as an error, and the others go on.

    `watch` is called with each run as it ends.
    """
    if concurrency < 1:
        raise BjcError(f"concurrency must be at least 1, not {concurrency}")
    # The mock is instant, and only repeats what the suite itself says. So it needs neither threads nor masking.
    all_mock = all(case.system_name == "mock" for case in suite.cases)
    masker = None if all_mock else suite.resources.models.masker

    def run(job: Job) -> CaseResult:
        case, repeat = job
        result = _run_once(case, repeat, None if case.system_name == "mock" else masker)
        if watch:
            watch(result)
        return result

    jobs = [(case, repeat) for case in suite.cases for repeat in range(case.repeats)]
    try:
        runs = map(run, jobs) if all_mock or concurrency == 1 else iter(_in_threads(run, jobs, concurrency))
        cases = [_joined(list(islice(runs, case.repeats)), case.pass_rate) for case in suite.cases]
    finally:
        suite.resources.finish()
    return _suite_result(suite, cases)


def _suite_result(suite: Suite, cases: list[CaseResult]) -> SuiteResult:
    score, passed = mean_score(cases) or 0.0, sum(case.passed for case in cases)
    return SuiteResult(
        version=str(VERSION),
        suite=suite.name,
        timestamp=datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        threshold=suite.threshold,
        score=score,
        passed=passed == len(cases) and score >= (suite.threshold or 0) - FLOAT_ERROR,
        total=len(cases),
        passed_count=passed,
        latency_ms=_total([case.latency_ms for case in cases]),
        cost_usd=_total([case.cost_usd for case in cases]),
        cases=cases,
        bjc=__version__,
    )


def _in_threads(run: Callable[[Job], CaseResult], jobs: list[Job], count: int) -> list[CaseResult]:
    from concurrent.futures import ThreadPoolExecutor

    from bjc_models.running import result_of

    threads = ThreadPoolExecutor(count)
    try:
        futures = [threads.submit(run, job) for job in jobs]
        return [result_of(future) for future in futures]
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the cases under way.


def _run_once(case: SuiteCase, repeat: int, masker: Masker | None) -> CaseResult:
    request = replace(case.request, repeat=repeat) if repeat else case.request
    try:
        reply = case.system.complete(request)
        scores = [_score(scorer, reply) for scorer in case.scorers]
        score, passed, error = _combined(scores)
    except KeyboardInterrupt:
        raise
    except BaseException as failure:  # Users' agents can raise anything, such as SystemExit or CancelledError.
        reply, scores = Reply(""), []
        score, passed, error = None, False, _message(failure)
    result = CaseResult(
        id=request.id,
        description=case.description,
        model=reply.model or request.model or "",
        provider=case.system_name,
        output=reply.output,
        latency_ms=reply.latency_ms,
        cost_usd=reply.cost_usd,
        score=score,
        passed=passed,
        scores=scores,
        tags=case.tags,
        error=error,
        sampled=case.sampled,
    )
    return _masked(result, reply.masker_from(masker)) if masker else result


def _combined(scores: list[ScoreResult]) -> tuple[float | None, bool, str | None]:
    """The weighted mean, whether all passed, and why there is no mean if a score is missing."""
    passed, earned, weights = True, 0.0, 0.0
    for one in scores:
        if one.score is None:
            return None, False, f"{one.name}: {one.reason}"
        passed = passed and one.passed
        earned += one.score * one.weight
        weights += one.weight
    return earned / weights if weights else 0.0, passed, None


def _score(scorer: Scorer, reply: Reply) -> ScoreResult:
    name = scorer.name or scorer.type
    try:
        got = scorer.score(reply)
        if got.score is not None and not 0 <= got.score <= 1:
            raise NotScored(f"the score {got.score} is not from 0 to 1")
    except Exception as failure:
        return ScoreResult(scorer.type, name, None, False, scorer.weight, _message(failure))
    score = None if got.score is None else float(got.score)
    passed = bool(got.passed) and score is not None
    reason = str(got.reason or "")
    return ScoreResult(scorer.type, name, score, passed, scorer.weight, reason, got.stand_in, got.judge, got.rules)


def _message(failure: BaseException) -> str:
    return str(failure) if isinstance(failure, NotScored | ModelError) else f"{type(failure).__name__}: {failure}"


def _masked(result: CaseResult, masker: Masker) -> CaseResult:
    scores = [replace(score, reason=masker.text(score.reason)) for score in result.scores]
    return replace(result, output=masker.text(result.output), scores=scores, error=masker.value(result.error))


def _joined(runs: Sequence[CaseResult], pass_rate: float | None) -> CaseResult:
    """A repeated case passes if enough of its runs do. Its score is their mean; its latency and cost are their sums."""
    if len(runs) == 1:
        return runs[0]
    worst = min(runs, key=lambda run: (not run.failed, run.passed, run.score or 0))
    passed = sum(run.passed for run in runs) >= runs_needed(len(runs), pass_rate)
    return replace(
        worst,
        passed=passed,
        pass_rate=pass_rate,
        latency_ms=_total([run.latency_ms for run in runs]),
        cost_usd=_total([run.cost_usd for run in runs]),
        score=mean_score(runs),
        error=None if passed else next((run.error for run in runs if run.error), None),
        runs=tuple(replace(run, description=None, tags=(), sampled=False) for run in runs),
    )


def _total(amounts: Sequence[float | None]) -> float | None:
    """Unknown if any part is."""
    return None if None in amounts else sum(filter(None, amounts))
