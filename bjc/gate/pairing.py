"""Reads two results, of a suite or of a judge, and lines them up case by case."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from bjc.gate.comparison import Pairing
from bjc.gate.sides import Attempt, CheckKey, Side, Sides
from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import read_text
from bjc_base.masking import Masker
from bjc_base.text import counted
from bjc_runtime.compiled import CheckInfo
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.saved import JudgeIdentity, SavedResult, SavedRun, is_saved_result, parse_saved
from bjc_suites.outcomes import RuleOutcome, evidence_line
from bjc_suites.results import CaseResult, SuiteResult, mean_score, parse_result

AnyResult = SuiteResult | SavedResult

_JUDGE_DIFFERS = "The judge itself differs between the two results, so a change may be the judge's and not the agent's."
_NEWLY_SKIPPED = "questions were skipped (--no-llm, noLlm) that the baseline did not skip; judge both in the same way"
_WORST_LAST = ("na", "true", "error", "false")


def read_result(path: str | Path) -> AnyResult:
    return parse_any(read_text(Path(path)), Path(path))


def parse_any(text: str, path: Path) -> AnyResult:
    """The caller reads the file once, as it may be a pipe such as `<(git show main:baseline.json)`."""
    return parse_saved(text, path) if is_saved_result(text) else parse_result(text, path)


def line_up(base: AnyResult, head: AnyResult, key: str | None, tags: Collection[str]) -> Sides:
    if isinstance(base, SuiteResult) and isinstance(head, SuiteResult):
        if key:
            raise BjcError("--key pairs the trajectories of judge results; a suite's cases are paired by their ids")
        return _suite_sides(base, head, tags)
    if isinstance(base, SavedResult) and isinstance(head, SavedResult):
        if tags:
            raise BjcError("--tags selects the cases of a suite, and judge results have none")
        return _judge_sides(base, head, key)
    raise _mismatch("one result is a suite's and the other is a judge's")


def check_baseline(base: AnyResult, suite: str, providers: Mapping[str, str]) -> None:
    """Refuses a baseline that says nothing about this suite. `providers` has the provider of each case id."""
    if not isinstance(base, SuiteResult):
        raise _mismatch("the baseline is a judge's result, not a suite's")
    if base.suite != suite:
        raise _mismatch(f"the baseline is of the suite `{base.suite}`, not `{suite}`")
    for case in base.cases:
        now = providers.get(case.id)
        if now and case.provider and (case.provider == "mock") != (now == "mock"):
            raise _mismatch(f"case `{case.id}` ran on `{case.provider}` in the baseline and runs on `{now}` now")


def _mismatch(problem: str) -> BjcError:
    return BjcError(Diagnostic(f"cannot compare: {problem}", hint="name the right baseline, or save a new one"))


def _suite_sides(base: SuiteResult, head: SuiteResult, tags: Collection[str]) -> Sides:
    check_baseline(base, head.suite, {case.id: case.provider for case in head.cases})

    def selected(case: CaseResult) -> bool:
        return not tags or not set(case.tags).isdisjoint(tags)

    now = {case.id: case for case in head.cases if selected(case)}
    if not now:
        raise BjcError(f"no case of the head has any of the tags {', '.join(tags)}")
    before = {case.id: case for case in base.cases if case.id in now or selected(case)}
    shared = [(case, now[id]) for id, case in before.items() if id in now]
    notes = [*_grader_notes(shared, by_bjc=bool(base.bjc)), *_setup_notes(shared), *head.notes]
    newly_skips = any(new.partly_judged and not old.partly_judged for old, new in shared)
    gaps = [_NEWLY_SKIPPED] if newly_skips else []
    return Sides(
        head.suite, _suite_side(before.values()), _suite_side(now.values()), "case", [*dict.fromkeys(notes)], gaps
    )


def _grader_notes(shared: Iterable[tuple[CaseResult, CaseResult]], *, by_bjc: bool) -> list[str]:
    """Raises if the two sides were graded in ways that cannot be compared. `by_bjc` is about the baseline."""
    notes = []
    for old, new in shared:
        if old.provider == "mock":
            continue
        before, now = _stand_ins(old), _stand_ins(new)
        if by_bjc and any(before[scorer] != now[scorer] for scorer in before.keys() & now.keys()):
            raise _mismatch(f"case `{old.id}` was graded by a model on one side, and by the mock on the other")
        if not by_bjc and "embedding-similarity" in before:
            notes.append("evalgate scored the baseline with hashed embeddings, not real ones: save a new baseline.")
    return notes


def _setup_notes(shared: Sequence[tuple[CaseResult, CaseResult]]) -> list[str]:
    notes = []
    if any(_judges(old) != _judges(new) for old, new in shared if old.scores and new.scores):
        notes.append(_JUDGE_DIFFERS)
    if models := sorted({f"{old.model} to {new.model}" for old, new in shared if old.model not in ("", new.model)}):
        notes.append(f"The model changed: {', '.join(models)}.")
    return notes


def _stand_ins(case: CaseResult) -> dict[str, bool]:
    """For each type of scorer that needs a model, whether the mock took its place."""
    return {score.type: score.stand_in for score in case.scores if score.type in ("llm-judge", "embedding-similarity")}


def _judges(case: CaseResult) -> set[str]:
    return {score.judge for score in case.scores if score.judge}


def _suite_side(cases: Collection[CaseResult]) -> Side:
    runs = {}
    for case in cases:
        repeats = case.runs or (case,)  # A case that ran once is its own run.
        runs[case.id] = [_suite_run(run) for run in repeats]
    met = {case.id: case.passed for case in cases if case.pass_rate is not None and case.error is None}
    return Side(mean_score(cases) or 0.0, runs, {case.id for case in cases if case.sampled}, met)


def _suite_run(run: CaseResult) -> Attempt:
    outcomes = [rule for score in run.scores for rule in score.rules]
    outcomes.sort(key=lambda rule: _WORST_LAST.index(rule.verdict))  # Two judges may have a rule of one name.
    rules = {rule.name: rule for rule in outcomes}
    unjudged = run.error is not None or any(rule.verdict == "error" for rule in outcomes)  # Even beside a failure.
    why = "" if run.passed else run.why
    return Attempt(run.id, run.score, run.passed, run.failed, rules, _check_verdicts(outcomes), why, unjudged)


def _check_verdicts(rules: Iterable[RuleOutcome]) -> dict[CheckKey, str]:
    return {CheckKey(rule.name, check.quote, check.code): check.verdict for rule in rules for check in rule.checks}


def _judge_sides(base: SavedResult, head: SavedResult, key: str | None) -> Sides:
    if base.judge.behavior != head.judge.behavior:
        raise _mismatch(f"the baseline is of the judge `{base.judge.behavior}`, not `{head.judge.behavior}`")
    if not base.runs or not head.runs:
        raise _mismatch(f"the {'head' if base.runs else 'baseline'} has no trajectories")
    notes = [_JUDGE_DIFFERS] if _signature(base.judge) != _signature(head.judge) else []
    notes += [f"The baseline is not whole: {problem}" for problem in base.problems]
    pairing, before, now = _paired(base, head, key)
    if pairing == "none":
        notes.append("The results share few trajectory ids or none, so rates are compared, unpaired.")
    # A rule that only one judge has is weighed by itself, and stays out of each trajectory's own verdict.
    common = {rule["name"] for rule in base.judge.rules} & {rule["name"] for rule in head.judge.rules}
    sides = _judge_side(base, before, common), _judge_side(head, now, common)
    gaps = [*head.problems]
    skipped = _checks(head, skipped=True)
    if skipped and not _checks(base, skipped=True) and skipped & _checks(base, skipped=False):
        gaps.append(_NEWLY_SKIPPED)
    elif skipped:
        notes.append(f"Partly judged: --no-llm skipped {counted(len(skipped), 'check')} that only a model can answer.")
    return Sides(head.judge.behavior, *sides, pairing, notes, gaps)


def _signature(judge: JudgeIdentity) -> tuple[str, list[int]]:
    """`--rule` and `--check` leave the fingerprint as it is, though fewer checks were judged."""
    return judge.fingerprint, [len(rule["checks"]) for rule in judge.rules]


def _paired(base: SavedResult, head: SavedResult, key: str | None) -> tuple[Pairing, list[str], list[str]]:
    """How the runs pair up, and the case of each run of the base and of the head."""
    before = [_key_of(run, key) if key else run.trajectory.id for run in base.runs]
    now = [_key_of(run, key) if key else run.trajectory.id for run in head.runs]
    shared = len(set(before) & set(now))
    if key and not shared:
        raise BjcError(f"the two results share no value of `{key}`: leave out --key to compare their rates")
    if key:
        return "key", before, now
    if shared >= min(len(set(before)), len(set(now))) / 2:
        return "id", before, now
    return "none", ["all"] * len(before), ["all"] * len(now)


def _checks(result: SavedResult, *, skipped: bool) -> set[tuple[str, int | None]]:
    """The checks that some run skipped, or that some run did not, each by its rule's name and its position."""
    found = set()
    for run in result.runs:
        for rule in run.judgment["metaBehaviors"]:
            for clause in rule["clauses"]:
                if clause.get("skipped", False) == skipped:
                    found.add((rule["name"], clause["check"]))
    return found


def _key_of(run: SavedRun, key: str) -> str:
    metadata = run.trajectory.metadata or {}
    value: object = metadata
    for part in [key] if key in metadata else key.removeprefix("metadata.").split("."):
        value = value.get(part) if isinstance(value, dict) else None
    if value is None and key in ("id", "description", "source"):
        value = getattr(run.trajectory, key)
    if value is None:
        fields = ", ".join(metadata) or "none"
        raise BjcError(Diagnostic(f"trajectory `{run.trajectory.id}` has no `{key}`", hint=f"its fields: {fields}"))
    return str(value)


def _judge_side(saved: SavedResult, keys: Iterable[str], common: set[str]) -> Side:
    masker = Masker()
    cases: dict[str, list[Attempt]] = {}
    checks = {rule["name"]: rule["checks"] for rule in saved.judge.rules}
    for key, run in zip(keys, saved.runs, strict=True):
        cases.setdefault(key, []).append(_judged_run(JudgedRun(run.trajectory, run.judgment, masker), checks, common))
    score = mean_score([run for runs in cases.values() for run in runs]) or 0.0
    return Side(score, cases, {key for key, runs in cases.items() if len(runs) > 1})


def _judged_run(run: JudgedRun, checks: Mapping[str, list[CheckInfo]], common: set[str]) -> Attempt:
    results = run.judgment["metaBehaviors"]
    outcomes = [RuleOutcome.of(each, checks.get(each["name"], []), run, with_evidence=False) for each in results]
    rules = {rule.name: rule for rule in outcomes}
    broken = [name for name, rule in rules.items() if rule.verdict == "false" and name in common]
    errors = [f"{each['name']}: {evidence_line(each, run)}" for each in results if each["verdict"] == "error"]
    passed = not broken and not errors
    score = None if errors and not broken else float(passed)
    why = " | ".join(broken + errors)
    return Attempt(
        run.trajectory.id, score, passed, bool(broken), rules, _check_verdicts(outcomes), why, bool(errors), run
    )
