"""What a run comes to, in bounded space: counts, the first findings, and the exit code."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from bjc.reports.groups import Groups
from bjc.reports.tally import Tally, runs_in
from bjc_base.errors import Diagnostic, Exit
from bjc_base.masking import Masker
from bjc_base.text import counted
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.judging.evidence import VERDICT_NAMES, JudgedRun, RuleEvidence, masked_note
from bjc_runtime.near_misses import NamesSeen
from bjc_runtime.results import Judgment, Verdict

MOST_FINDINGS: dict[Verdict, int] = {"false": 20, "error": 5}
MOST_PROBLEMS = 50
# For each thing that a reader must be told of: what is counted, and the remark that the count goes into.
CAVEATS = {
    "files": ("file", "skipped {} with no separate run to judge"),
    "earlier": ("run", "--since left out {}"),
    "untimed": ("run", "--since kept {} with no time in the log"),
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


class CheckVerdict(NamedTuple):
    """What findings are kept by. The rule and the check are given by their positions, and a trigger's is -1."""

    verdict: Verdict
    rule: int
    check: int


class Wanted(NamedTuple):
    """What the reports will show. Nothing else is gathered, since gathering costs as much as judging a short run."""

    checks: bool = True
    """Counts for each check, beside those for each rule."""
    violations: bool = True
    caveats: bool = True
    """Where a model, or the lack of one, limits a verdict."""
    by: str | None = None
    full: frozenset[CheckVerdict] = frozenset()
    """Where there are findings enough already."""


def note_text(note: Diagnostic) -> str:
    """On one line, for a report file."""
    return f"{note.place}: {note.message}" if note.place else note.message


class Summary:
    """Each batch of a run fills its own, and `merge` joins them in input order."""

    def __init__(self, behavior: str, rules: Sequence[RuleInfo], masker: Masker, wanted: Wanted) -> None:
        self.behavior = behavior
        self.rules = rules
        self.masker = masker
        self.wanted = wanted
        self.tally = Tally(rules)
        self.groups = Groups(wanted.by, rules) if wanted.by else None
        self.findings: defaultdict[CheckVerdict, list[RuleEvidence]] = defaultdict(list)
        """Each is about one check in one run."""
        self.found: Counter[Verdict] = Counter()
        """How many findings there were, kept or not."""
        self.names = NamesSeen(rules)
        self.caveats: Counter[str] = Counter()
        """How often each of CAVEATS holds."""
        self.skipping: set[str] = set()
        """The rules of which --no-llm skipped some part."""
        self.broken = 0
        """How many records could not be read. `problems` has the first of them."""
        self.problems: list[Diagnostic] = []
        self.judge_faults: list[Diagnostic] = []
        """What is proved of the judge whatever the logs, such as that a check can never pass."""
        self.narrowing = ""
        """Says so, if only a part of the judge was used."""

    def __getstate__(self) -> dict[str, object]:
        """A worker sends back only what it found. Its masker holds the keys in its environment."""
        return {**vars(self), "masker": None}

    def add(self, run: JudgedRun) -> None:
        judgment, wanted = run.judgment, self.wanted
        if wanted.checks:
            self.tally.add(judgment)
        else:
            self.tally.add_verdicts(judgment)
        if wanted.caveats:
            self._add_caveats(judgment)
        if self.groups:
            self.groups.add(run)
        self.names.add(run.trajectory)
        if judgment["verdict"] in MOST_FINDINGS:
            for position, result in enumerate(judgment["metaBehaviors"]):
                if result["verdict"] == "error" or (result["verdict"] == "false" and wanted.violations):
                    self._add_findings(run, position)

    def _add_findings(self, run: JudgedRun, position: int) -> None:
        result = run.judgment["metaBehaviors"][position]
        for clause in result["clauses"]:
            if (verdict := clause["verdict"]) in MOST_FINDINGS:
                self.found[verdict] += 1
                place = CheckVerdict(verdict, position, -1 if clause["check"] is None else clause["check"])
                if place not in self.wanted.full:
                    self._keep(place, [run.finding(result, only=clause)])

    def _add_caveats(self, judgment: Judgment) -> None:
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
            self.problems.append(masked_note(problem, self.masker))

    def merge(self, later: "Summary") -> None:
        self.tally.merge(later.tally)
        if self.groups and later.groups:
            self.groups.merge(later.groups)
        for place, findings in later.findings.items():
            self._keep(place, findings)
        self.found += later.found
        self.names.merge(later.names)
        self.caveats += later.caveats
        self.skipping |= later.skipping
        self.broken += later.broken
        self.problems = (self.problems + later.problems)[:MOST_PROBLEMS]

    def _keep(self, place: CheckVerdict, findings: list[RuleEvidence]) -> None:
        most = MOST_FINDINGS[place.verdict]
        self.findings[place] = (self.findings[place] + findings)[:most]
        if len(self.findings[place]) == most:
            self.wanted = self.wanted._replace(full=self.wanted.full | {place})

    @property
    def judged(self) -> int:
        return runs_in(self.tally.runs)

    def total(self, name: str) -> int:
        """How many rule results had that verdict, or were "partly" judged."""
        return sum(counts[name] for counts in self.tally.rules)

    def first_findings(self, verdict: Verdict) -> list[RuleEvidence]:
        """A bounded list, check by check, in which a check that fails often does not crowd out the others.

        Checks take turns until the list is full: with room for 5, checks with 9 findings and with 2 get 3 and 2.
        """
        by_check = [self.findings[place] for place in sorted(self.findings) if place.verdict == verdict]
        in_turn = filter(None, chain.from_iterable(zip_longest(*by_check)))
        chosen = {id(finding) for finding in islice(in_turn, MOST_FINDINGS[verdict])}
        return [finding for finding in chain.from_iterable(by_check) if id(finding) in chosen]

    @property
    def headline(self) -> str:
        runs = self.tally.runs
        counts = [f"{runs[verdict]:,} {name}" for verdict, name in VERDICT_NAMES.items()]
        if runs["partly"]:
            counts[0] += f" ({runs['partly']:,} only partly judged)"
        return f"{counted(self.judged, 'trajectory', 'trajectories')}: {', '.join(counts)}"

    def exit_code(self, *, no_fail: bool, allow_na: bool) -> Exit:
        if self.broken or not self.judged:
            return Exit.BAD_INPUT
        if self.tally.runs["false"] and not no_fail:
            return Exit.FAIL
        if self.total("error") or self.faults(allow_na=allow_na):
            return Exit.NOT_JUDGED
        return Exit.PASS

    def error_reasons(self) -> list[Diagnostic]:
        """The first errors, each reason once: a missing model gives every trajectory the same one."""
        reasons: dict[str, str] = {}
        for finding in self.first_findings("error"):
            reasoning = finding.breaches[0].reasoning
            reasons.setdefault(reasoning, f'{finding.trajectory}, rule "{finding.rule}": {reasoning}')
        return [Diagnostic(reason) for reason in reasons.values()]

    def faults(self, *, allow_na: bool) -> list[Diagnostic]:
        """Why the run is no pass, whatever its verdicts."""
        faults = [miss.fault for miss in self.names.near_misses()]
        if self.judge_faults:
            message = f"the judge has {counted(len(self.judge_faults), 'fault')}, so its verdicts cannot be trusted"
            faults.append(Diagnostic(message, hint="`bjc check JUDGE` lists them"))
        if self.broken:
            faults.append(Diagnostic(f"{counted(self.broken, 'record')} could not be read; the rest were judged"))
        if self.tally.runs["na"] == self.judged and not allow_na:
            faults.append(_ALL_SKIPPED if self.skipping else _NOTHING_APPLIED)
        return [masked_note(fault, self.masker) for fault in faults]

    def remarks(self) -> list[Diagnostic]:
        remarks = [self.narrowing] if self.narrowing else []
        for rule, counts in zip(self.rules, self.tally.rules, strict=True):
            if counts["na"] < self.judged:
                continue
            fate = "was not judged: it needs a model" if rule["name"] in self.skipping else "applied to no trajectory"
            remarks.append(f'rule "{rule["name"]}" {fate}')
        for name, (noun, template) in CAVEATS.items():
            if self.caveats[name]:
                remarks.append(template.format(counted(self.caveats[name], noun)))
        notes = [Diagnostic(remark, severity="note") for remark in remarks]
        if self.groups and (warning := self.groups.warning()):
            notes.append(warning)
        return [masked_note(note, self.masker) for note in notes]
