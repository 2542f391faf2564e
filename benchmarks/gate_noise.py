"""How often the gate fails an unchanged noisy agent, and how large a drop it catches: python -m benchmarks.gate_noise

The agent is simulated. Each case breaks each rule at a rate of its own, which is the same in the base and the head.
Each rule has a second check, and the judge has further rules, that apply in few runs and are always kept.
"""

from collections import Counter
from itertools import cycle
from random import Random
from typing import NamedTuple

from bjc.gate.compare import compare
from bjc_runtime.results import Verdict
from bjc_suites.outcomes import CheckOutcome, RuleOutcome
from bjc_suites.results import CaseResult, ScoreResult, SuiteResult


class Design(NamedTuple):
    cases: int
    repeats: int
    rules: int
    noise: float
    """How often a run breaks a rule, on average."""


DESIGNS = (
    Design(5, 3, 1, 0.2),
    Design(10, 3, 5, 0.1),
    Design(20, 5, 5, 0.05),
    Design(20, 5, 5, 0.2),
    Design(20, 5, 20, 0.05),
    Design(50, 5, 5, 0.05),
    Design(200, 1, 5, 0.05),
)
DROPS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
POWER = 0.8
RARE = (0.005, 0.02, 0.1)
"""How often each of the further rules applies. The second checks take these rates in turn, from the last."""


def _rule(name: str, kept: bool, second_applies: bool) -> RuleOutcome:
    verdict: Verdict = "true" if kept else "false"
    checks = CheckOutcome("first", 1, verdict), CheckOutcome("second", 2, "true" if second_applies else "na")
    return RuleOutcome(name, verdict, checks=checks)


def _run(id: str, rates: list[float], random: Random) -> CaseResult:
    kept = [random.random() >= rate for rate in rates]
    rules = []
    for place, (each, rate) in enumerate(zip(kept, cycle(reversed(RARE)))):
        rules.append(_rule(f"rule {place}", each, random.random() < rate))
    rules += [RuleOutcome(f"rare {rate}", "true" if random.random() < rate else "na") for rate in RARE]
    return _case(id, kept, tuple(rules))


def _case(
    id: str, verdicts: list[bool], rules: tuple[RuleOutcome, ...], runs: tuple[CaseResult, ...] = ()
) -> CaseResult:
    score, passed = sum(verdicts) / len(verdicts), all(verdicts)
    scores = [ScoreResult("behavior", "behavior", score, passed, 1, "", rules=rules)]
    unmeasured = {"model": "", "provider": "agent", "output": "", "latency_ms": None, "cost_usd": None}
    return CaseResult(id=id, score=score, passed=passed, scores=scores, sampled=True, runs=runs, **unmeasured)


def _result(rates: list[list[float]], repeats: int, random: Random) -> SuiteResult:
    cases = []
    for number, of_case in enumerate(rates):
        runs = tuple(_run(str(number), of_case, random) for _ in range(repeats))
        cases.append(_case(str(number), [run.passed for run in runs], (), runs))
    unused = {"score": 0, "passed": False, "total": 0, "passed_count": 0, "latency_ms": None, "cost_usd": None}
    return SuiteResult(version="1", suite="simulated", timestamp="", cases=cases, **unused)


def verdicts(design: Design, drop: float, trials: int) -> Counter[str]:
    """The gate's verdicts when the head breaks the first rule more often, by `drop`."""
    random = Random(f"{design} {drop}")
    found: Counter[str] = Counter()
    for _ in range(trials):
        rates = [
            [random.betavariate(0.5, 0.5 / design.noise - 0.5) for _ in range(design.rules)]
            for _ in range(design.cases)
        ]
        worse = [[first + (1 - first) * drop / (1 - design.noise), *others] for first, *others in rates]
        found[compare(_result(rates, design.repeats, random), _result(worse, design.repeats, random)).verdict] += 1
    return found


def main() -> None:
    print("| Cases | Repeats | Rules | Noise | False alarms | Inconclusive | Drop caught 80% of the time |")
    print("|---|---|---|---|---|---|---|")
    for design in DESIGNS:
        same = verdicts(design, 0, 1000)
        caught = next(
            (f"{100 * drop:g} points" for drop in DROPS if verdicts(design, drop, 100)["fail"] >= POWER * 100), "none"
        )
        shares = [f"{same[verdict] / same.total():.2%}" for verdict in ("fail", "inconclusive")]
        print("|", " | ".join([*map(str, design[:3]), f"{design.noise:.0%}", *shares, caught]), "|", flush=True)


if __name__ == "__main__":
    main()
