"""Each finding is a claim about every trajectory, so random trajectories try to refute it."""

from collections import Counter

import msgspec
from hypothesis import given, settings

from bjc_compiler.analysis.conflicts import LoweredCheck, contradiction, repeats
from bjc_compiler.analysis.examples import examples_for_all
from bjc_compiler.analysis.vacuous import never_fails, never_passes, vacuous_checks
from bjc_compiler.build import build_judge
from bjc_compiler.core.lower import lower
from bjc_grammar.parse import parse_judge
from bjc_runtime.events import Event
from bjc_runtime.traces import trajectory_to_dict
from tests.support import random_judges
from tests.support.random_judges import random_form, random_judge, random_trajectory, randoms

CLASHING = """
    env = "dev"; env = "prod", env = "dev"; n > 2, n < 3; n >= 2, n <= 2, n != 2; n = 2, n != "2"; not n > 1; ok = 1;
    tags.* = "x", tags.* = 1; not tags.* != "x"; not env exists; @kind != "call"; not @content contains "y";
    env != "dev"; not env != "dev"; n = "2.0", n = "2"; n > 1 or env = "dev"; not tags.* exists; @error = false
""".replace("\n", " ").split(";")
PER = ["require {} per turn", "never {} per turn", "count {} >= 2 per turn", "count {} <= 1 per step"]


def crowded_rules(rng, monkeypatch, count):
    """Rules of one check each, over so few names and conditions that their patterns often hold one another."""
    with monkeypatch.context() as patch:
        patch.setattr(random_judges, "NAMES", rng.sample([*random_judges.NAMES, "successful put", "failed put"], 3))
        patch.setattr(random_judges, "CONDITIONS", rng.sample(random_judges.CONDITIONS + CLASHING, 4))
        rules = []
        for at in range(count):
            triggers = [f"{word} {random_judges.pattern(rng)}" for word in ("when", "unless") if rng.random() < 0.2]
            form = random_form(rng)
            if rng.random() < 0.1:
                form = rng.choice(PER).format(random_judges.pattern(rng))
            rules.append(f'rule "{at}" {{ {" ".join(triggers)} check "q" {form} }}')
    return parse_judge("behavior crowded\n" + "\n".join(rules))


def verdict_rows(judge, rng, count):
    """For each random trajectory, the verdict of every rule."""
    compiled = build_judge(judge)
    for _ in range(count):
        run = random_trajectory(rng, longest=rng.choice([2, 4, 10]))
        judgment = compiled.judge_events("t", msgspec.convert(run["events"], list[Event]), run["complete"], None)
        yield [result["verdict"] for result in judgment["metaBehaviors"]]


def test_no_random_trajectory_refutes_a_finding(monkeypatch):
    claims = Counter()

    @settings(max_examples=10)
    @given(randoms)
    def refute(rng):
        judge = crowded_rules(rng, monkeypatch, 30)
        columns = list(zip(*verdict_rows(judge, rng, 120), strict=True))
        for finding in vacuous_checks(judge):
            for claim, impossible in (("fail", {"false"}), ("pass", {"true"}), ("apply", {"true", "false"})):
                if f"can never {claim}" in finding.message:
                    claims[claim] += 1
                    assert impossible.isdisjoint(columns[finding.span.line - 2]), finding.message
        checks = [LoweredCheck.of(rule, rule.checks[0]) for rule in judge.rules]
        for one, first in enumerate(checks):
            for other, second in enumerate(checks):
                if one < other and contradiction(first, second):
                    claims["contradicts"] += 1
                    assert ("true", "true") not in zip(columns[one], columns[other], strict=True), (
                        first.core,
                        second.core,
                    )
                if one != other and repeats(first, second):
                    claims["repeats"] += 1
                    pairs = set(zip(columns[one], columns[other], strict=True))
                    assert not pairs & {("false", "true"), ("false", "na")}, (first.core, second.core)

    refute()
    assert len(claims) == 5, claims


def test_every_example_gets_the_verdict_that_it_claims():
    found = Counter()

    @settings(max_examples=8)
    @given(randoms)
    def confirm(rng):
        judge = parse_judge(random_judge(rng))
        module = build_judge(judge).module
        checks = [(rule, check) for rule in judge.rules for check in rule.checks]
        for (rule, check), examples in zip(checks, examples_for_all(checks), strict=True):
            for example, verdict, proof in zip(examples, ("true", "false"), (never_passes, never_fails), strict=True):
                found[example is not None or proof(lower(check.form)) is not None] += 1
                if example:
                    judgment = module.judge(trajectory_to_dict(example.trajectory)).to_dict()
                    clauses = judgment["metaBehaviors"][judge.rules.index(rule)]["clauses"]
                    assert clauses[rule.checks.index(check)]["verdict"] == verdict
                    assert not proof(lower(check.form))

    confirm()
    assert found[True] > 0.9 * found.total(), found
