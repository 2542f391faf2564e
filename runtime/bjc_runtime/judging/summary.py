"""What a run comes to, in bounded space: counts, the first findings, and the exit code."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from bjc_base.errors import Diagnostic, Exit
from bjc_base.masking import Masker
from bjc_base.text import counted
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.evidence import Finding, finding_of
from bjc_runtime.near_misses import NamesSeen
from bjc_runtime.results import Judgment, Verdict

VERDICT_NAMES: dict[Verdict, str] = {"true": "pass", "false": "fail", "na": "n/a", "error": "error"}
MOST_FINDINGS: dict[Verdict, int] = {"false": 20, "error": 5}
MOST_PROBLEMS = 50
CAVEATS = {
    "files": ("file", "skipped {} with no separate run to judge"),
    "skipped": ("check", "--no-llm skipped {} that only a model can answer"),
    "leftOut": (
        "rule result",
        "tool events were shortened or left out to fit the model for {}; see `leftOut` in --json",
    ),
    "disagreements": ("rule result", "samples disagreed for {}; see `disagreements` in --json"),
    "overturned": ("failed check", "--verify overturned {}"),
}

_NOTHING_APPLIED = Diagnostic(
    "no rule applied to any trajectory, which is not a pass",
    hint="compare the judge's names with `bjc events --vocabulary TRACES`, or pass --allow-na",
)
_ALL_SKIPPED = Diagnostic(
    "no rule could be judged without a model, which is not a pass", hint="leave out --no-llm, or pass --allow-na"
)

Place = tuple[Verdict, int]
"""A verdict and a rule's position."""


def note_text(note: Diagnostic) -> str:
    """On one line, for a report file."""
    return f"{note.place}: {note.message}" if note.place else note.message


class Summary:
    """Each batch of a run fills its own, and `merge` joins them in input order."""

    def __init__(self, behavior: str, rules: Sequence[RuleInfo], full: frozenset[Place] = frozenset()) -> None:
        self.behavior = behavior
        self.rules = rules
        self.full = full
        """Where no more findings are wanted. Later batches are told, so that they do not gather them in vain."""
        self.verdicts: Counter[Verdict] = Counter()
        self.rule_verdicts = [dict.fromkeys(VERDICT_NAMES, 0) for _ in rules]  # Quicker to add to than Counters.
        self.findings: defaultdict[Place, list[Finding]] = defaultdict(list)
        self.names = NamesSeen(rules)
        self.caveats: Counter[str] = Counter()
        """How often each of CAVEATS holds."""
        self.skipping: set[str] = set()
        """The rules of which --no-llm skipped some part."""
        self.broken = 0
        self.problems: list[Diagnostic] = []

    def add(self, trajectory: Trajectory, judgment: Judgment, masker: Masker) -> None:
        self.verdicts[judgment["verdict"]] += 1
        self.names.add(trajectory)
        for position, rule in enumerate(judgment["metaBehaviors"]):
            verdict = rule["verdict"]
            self.rule_verdicts[position][verdict] += 1
            if verdict in MOST_FINDINGS and (verdict, position) not in self.full:
                self._keep((verdict, position), [finding_of(trajectory, rule, masker)])

    def add_caveats(self, judgment: Judgment) -> None:
        """Counts where a model, or the lack of one, limits a verdict."""
        for rule in judgment["metaBehaviors"]:
            self.caveats.update(rule.keys() & CAVEATS.keys())
            for clause in rule["clauses"]:
                if "skipped" in clause:
                    self.caveats["skipped"] += 1
                    self.skipping.add(rule["name"])
                self.caveats["overturned"] += clause.get("verification") == "overturned"

    def add_broken(self, problem: Diagnostic) -> None:
        self.broken += 1
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append(problem)

    def merge(self, later: "Summary") -> None:
        self.verdicts += later.verdicts
        for counts, more in zip(self.rule_verdicts, later.rule_verdicts, strict=True):
            for verdict in more:
                counts[verdict] += more[verdict]
        for place, findings in later.findings.items():
            self._keep(place, findings)
        self.names.merge(later.names)
        self.caveats += later.caveats
        self.skipping |= later.skipping
        self.broken += later.broken
        self.problems = (self.problems + later.problems)[:MOST_PROBLEMS]

    def _keep(self, place: Place, findings: list[Finding]) -> None:
        most = MOST_FINDINGS[place[0]]
        self.findings[place] = (self.findings[place] + findings)[:most]
        if len(self.findings[place]) == most:
            self.full |= {place}

    def total(self, verdict: Verdict) -> int:
        """How many rule results had the verdict."""
        return sum(counts[verdict] for counts in self.rule_verdicts)

    def first_findings(self, verdict: Verdict) -> list[Finding]:
        """A bounded list, rule by rule, in which a rule that fails often does not crowd out the others."""
        by_rule = [self.findings.get((verdict, position), []) for position in range(len(self.rules))]
        in_turn = filter(None, chain.from_iterable(zip_longest(*by_rule)))
        chosen = {id(finding) for finding in islice(in_turn, MOST_FINDINGS[verdict])}
        return [finding for findings in by_rule for finding in findings if id(finding) in chosen]

    @property
    def headline(self) -> str:
        counts = ", ".join(f"{self.verdicts[verdict]:,} {name}" for verdict, name in VERDICT_NAMES.items())
        return f"{counted(self.verdicts.total(), 'trajectory', 'trajectories')}: {counts}"

    @property
    def nothing_applied(self) -> bool:
        return self.verdicts["na"] == self.verdicts.total()

    def exit_code(self, *, no_fail: bool, allow_na: bool) -> Exit:
        if self.broken or not self.verdicts:
            return Exit.BAD_INPUT
        if self.verdicts["false"] and not no_fail:
            return Exit.FAIL
        if self.total("error") or self.names.near_misses() or (self.nothing_applied and not allow_na):
            return Exit.NOT_JUDGED
        return Exit.PASS

    def error_reasons(self) -> list[str]:
        """The first errors, each reason once: a missing model gives every trajectory the same one."""
        reasons = {
            breach.reasoning: f'{finding.trajectory}, rule "{finding.rule}": {breach.reasoning}'
            for finding in reversed(self.first_findings("error"))
            for breach in finding.breaches
        }
        return list(reversed(reasons.values()))

    def faults(self, *, allow_na: bool) -> list[Diagnostic]:
        """Why the run is no pass, whatever its verdicts."""
        faults = [miss.fault for miss in self.names.near_misses()]
        if self.broken:
            faults.append(Diagnostic(f"{counted(self.broken, 'record')} could not be read; the rest were judged"))
        if self.nothing_applied and not allow_na:
            faults.append(_ALL_SKIPPED if self.skipping else _NOTHING_APPLIED)
        return faults

    def remarks(self) -> list[Diagnostic]:
        remarks = [
            f'rule "{rule["name"]}" '
            + ("was not judged: it needs a model" if rule["name"] in self.skipping else "applied to no trajectory")
            for rule, counts in zip(self.rules, self.rule_verdicts, strict=True)
            if counts["na"] == self.verdicts.total()
        ]
        for name, (noun, template) in CAVEATS.items():
            if self.caveats[name]:
                remarks.append(template.format(counted(self.caveats[name], noun)))
        return [Diagnostic(remark, severity="note") for remark in remarks]
