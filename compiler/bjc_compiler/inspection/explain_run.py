"""Why one trajectory got its verdicts: as data first, and then as text."""

from collections.abc import Iterator

from bjc_base.text import counted, one_line
from bjc_compiler.analysis.nearest_miss import NearestMisses
from bjc_compiler.analysis.patterns import trigger_pattern
from bjc_compiler.core.lower import lower
from bjc_compiler.describe import describe_form, describe_trigger
from bjc_compiler.inspection.explain_rules import Json
from bjc_grammar import ir
from bjc_runtime.judging.evidence import VERDICT_NAMES, JudgedRun
from bjc_runtime.results import Clause, RuleResult

_NA_REASONS = {None: "", "not_applicable": " (not applicable)", "insufficient_evidence": " (insufficient evidence)"}


def explain_run(written: ir.Judge, inlined: ir.Judge, run: JudgedRun) -> Json:
    """Takes the judge as written, and with its lets inlined. All that it takes from the log is masked."""
    trajectory, judgment = run.trajectory, run.judgment
    misses = NearestMisses(trajectory.events, run.masker, written.version)
    results = {result["name"]: result for result in judgment["metaBehaviors"]}
    rules = []
    for rule, inlined_rule in zip(written.rules, inlined.rules, strict=True):
        result = results[rule.name]
        summary = {key: value for key, value in result.items() if key != "clauses"}
        rules.append(summary | {"parts": list(_parts(rule, inlined_rule, result, run, misses))})
    return {
        "trajectoryId": run.masker.text(trajectory.id),
        "verdict": judgment["verdict"],
        "complete": trajectory.complete,
        "rules": rules,
    }


def _parts(
    rule: ir.Rule, inlined: ir.Rule, result: RuleResult, run: JudgedRun, misses: NearestMisses
) -> Iterator[Json]:
    """What decided the rule: its triggers, and then each check."""
    if not run.trajectory.events:
        yield {"reasoning": "the trajectory has no events"}
        return
    when = trigger_pattern(inlined.when)
    if rule.when and when and (result["triggered"] or not result["clauses"]):
        state = "the rule applies" if result["triggered"] else "this never happened, so the rule does not apply"
        nearest = [] if result["triggered"] else misses.of_pattern(when)
        yield {"plain": f"When: {describe_trigger(rule.when)}", "reasoning": state, "nearestMisses": nearest}
    for clause in result["clauses"]:
        part = _clause(rule, clause, run)
        fell_short = clause["verdict"] in ("false", "na") and not clause.get("skipped")
        if fell_short and clause["check"] is not None:
            part["nearestMisses"] = misses.of_check(lower(inlined.checks[clause["check"]].form), clause)
        yield part


def _clause(rule: ir.Rule, clause: Clause, run: JudgedRun) -> Json:
    breach = run.breach(clause)
    form = None if clause["check"] is None else rule.checks[clause["check"]].form
    return {
        "quote": clause["quote"],
        "plain": form and describe_form(form),
        "verdict": clause["verdict"],
        "naReason": clause["naReason"],
        "reasoning": run.run_masker.text(breach.reasoning) or _default_reasoning(clause, form),
        "events": [exhibit._asdict() for exhibit in breach.exhibits],
        "moreEvents": breach.left_out,
        "nearestMisses": [],
    }


def _default_reasoning(clause: Clause, form: ir.Form | None) -> str:
    """Why, where the module saw no need to say."""
    if form is None:
        return "`unless` excuses this run" if clause["verdict"] == "na" and clause["citations"] else ""
    if clause["verdict"] == "true":
        return "" if clause["citations"] else "no event broke it"
    return "" if isinstance(form, ir.Ask) else "no event called for this check"


def run_lines(run: Json) -> Iterator[str]:
    cut_short = "" if run["complete"] else ", and the run is not complete"
    yield f"{one_line(run['trajectoryId'], 200)}: {_verdict(run)}{cut_short}"
    for rule in run["rules"]:
        yield ""
        yield f'  Rule "{rule["name"]}": {_verdict(rule)}'
        for part in rule["parts"]:
            if "quote" in part:
                yield f'    "{part["quote"]}": {_verdict(part)}'
            indent = " " * (6 if "quote" in part else 4)
            if part.get("plain"):
                yield indent + part["plain"]
            if part["reasoning"]:
                yield f"      Why: {part['reasoning']}"
            for event in part.get("events", ()):
                yield f"        {event['id']}  {event['name']}  ← {event['role']}"
            if part.get("moreEvents"):
                yield f"        and {counted(part['moreEvents'], 'more event')}"
            yield from (f"      Nearest miss: {miss}" for miss in part.get("nearestMisses", ()))
    yield ""


def _verdict(result: Json) -> str:
    return VERDICT_NAMES[result["verdict"]] + _NA_REASONS[result.get("naReason")]
