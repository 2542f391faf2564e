"""What a test is told when its runs do not follow a judge."""

from collections.abc import Sequence

from bjc_runtime.judging.judge import Judge
from bjc_runtime.judging.result import Result

_MOST_SHOWN = 10


def failure_of(judge: Judge, runs: Sequence[object], complete: bool | None, allow_na: bool) -> str:
    """The failure message with its evidence, or "" if the runs pass."""
    results = list(judge.judge_all(runs, complete=complete))
    if not results:
        return "there is no run to judge"
    if failures := [result for result in results if result.verdict in ("false", "error")]:
        return _with_evidence(f"{len(failures)} of {len(results)} runs did not pass {judge.behavior}", failures)
    if misses := judge.near_misses(results):
        return "\n".join(misses)
    unfinished = [result.trajectory for result in results if complete is None and not result.trajectory.complete]
    if owing := [result for result in judge.judge_all(unfinished, complete=True) if result.verdict == "false"]:
        return _with_evidence(
            "a run looks unfinished, and fails if it is over; if it is not, set complete=False", owing
        )
    if not allow_na and not any(results):
        return f"no rule of {judge.behavior} applied, which is not a pass; set allow_na if none should"
    return ""


def _with_evidence(heading: str, results: Sequence[Result]) -> str:
    return "\n\n".join([heading, *map(str, results[:_MOST_SHOWN])])
