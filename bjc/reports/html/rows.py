"""One run as a row of the report's data, at one of several levels of detail.

Workers make the rows, but only the process that joins them knows how much room is left, so a worker may have made
more than fits. `reduce` then cuts the row down, to the very row that the worker would have made had it known. That is
why the report is the same for any number of workers.
"""

from collections.abc import Sequence
from enum import IntEnum

from msgspec import Struct

from bjc.reports.groups import group_of
from bjc.reports.tally import clauses_by_check, was_skipped
from bjc_base.masking import Masker
from bjc_base.pages.page import page_json
from bjc_runtime.events import Trajectory, run_digest
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.results import Clause, Judgment, RuleResult
from bjc_runtime.saved import SavedRun
from bjc_runtime.views import (
    LONGEST_NAME,
    LONGEST_TEXT,
    View,
    event_view,
    fair_share,
    rule_view,
    shorten,
    shown,
    size_of,
    subagents_view,
)

MOST_EVENTS = 20_000
MOST_TEXT = 12_000_000
"""Characters in one run."""
SHORTEST_TEXT = 300
MOST_EVIDENCE = 40


class Detail(IntEnum):
    WHOLE = 0
    BRIEF = 1
    """Every event, with its text cut."""
    EVIDENCE = 2
    """The first cited events."""
    VERDICTS = 3
    UNLISTED = 4


_VERDICT_KEYS = ("id", "digest", "verdicts", "checks", "labels", "group")


class RowMaker(Struct):
    """The report's encoder. Verdicts and labels are a letter each, which assets/data.js reads."""

    checks: Sequence[int]
    """How many each rule has."""
    by: str | None
    detail_of_findings: Detail
    detail_of_others: Detail

    def __call__(self, run: JudgedRun, saved: SavedRun | None = None) -> bytes:
        """A line: a digit for whether the run needs a look, a digit for its detail, and its JSON."""
        labels = _labels(run)
        needs_look = run.judgment["verdict"] in ("false", "error") or _disagrees(labels, run.judgment)
        detail = self.detail_of_findings if needs_look else self.detail_of_others
        if detail == Detail.UNLISTED:
            return b""
        row = self._verdicts(run)
        row["digest"] = saved.digest if saved else run_digest(run.trajectory)
        if any(labels):
            row["labels"] = "".join(label[0] if label else "-" for label in labels)
        if detail < Detail.VERDICTS:
            row |= _contents(run, detail)
            if saved:
                _restore_positions(row, saved)
        return b"%d%d%s\n" % (needs_look, detail, page_json(reduce(row, detail)))

    def _verdicts(self, run: JudgedRun) -> View:
        verdicts, checks = _letter(run.judgment), ""
        for result, count in zip(run.judgment["metaBehaviors"], self.checks, strict=True):
            verdicts += "s" if was_skipped(result) else _letter(result)
            checks += "".join(map(_check_letter, clauses_by_check(result, count)))
        run_id = shown(run.judgment["trajectoryId"], run.masker, LONGEST_NAME)
        row = {"id": run_id, "verdicts": verdicts, "checks": checks}
        if self.by:
            row["group"] = group_of(run, self.by)
        return row


def _letter(judged: Judgment | RuleResult) -> str:
    return "p" if "partlyJudged" in judged else judged["verdict"][0]


def _check_letter(clause: Clause | None) -> str:
    if clause is None:
        return "n"
    return "s" if "skipped" in clause else clause["verdict"][0]


def _labels(run: JudgedRun) -> list[str | None]:
    """The known verdict of the whole run, and then of each rule."""
    if (expected := run.trajectory.expected) is None:
        return []
    return [expected.verdict, *(expected.rules.get(result["name"]) for result in run.judgment["metaBehaviors"])]


def _disagrees(labels: Sequence[str | None], judgment: Judgment) -> bool:
    if not labels:
        return False
    verdicts = [judgment["verdict"], *(result["verdict"] for result in judgment["metaBehaviors"])]
    return any(label not in (None, verdict) for label, verdict in zip(labels, verdicts, strict=True))


def _contents(run: JudgedRun, detail: Detail) -> View:
    trajectory, judgment, masker = run.trajectory, run.judgment, run.run_masker
    cited = dict(run.cited_positions())
    results = [rule_view(result, cited, masker) for result in judgment["metaBehaviors"]]
    if detail == Detail.EVIDENCE:
        kept: Sequence[int] = _evidence_in(results)
    else:
        kept = _around(set(cited.values()), len(trajectory.events))
    events = [event_view(trajectory.events, at, masker) for at in kept]
    sizes = [size_of(event) for event in events]
    if sum(sizes) > MOST_TEXT:
        _shorten_all(events, results, max(fair_share(sizes, MOST_TEXT), SHORTEST_TEXT))
    return {
        "description": shown(trajectory.description or "", masker, LONGEST_NAME),
        "source": shown(trajectory.source or "", masker, LONGEST_NAME),
        "facts": _facts(trajectory, masker),
        "complete": trajectory.complete,
        "subagents": subagents_view(trajectory, masker),
        "results": results,
        "events": events,
        "length": len(trajectory.events),
    }


def _facts(trajectory: Trajectory, masker: Masker) -> list[str]:
    """The short values of the run's metadata."""
    if not trajectory.metadata:
        return []
    short = {name: value for name, value in trajectory.metadata.items() if isinstance(value, str | int | float)}
    facts = [f"{name}: {value}" for name, value in masker.value(short).items() if value != ""]
    return [shown(fact, masker) for fact in facts if len(fact) <= 100][:12]


def _restore_positions(row: View, saved: SavedRun) -> None:
    """A saved run has only its cited events. Version 1 did not say where they stood, but an id such as e7 does."""
    positions = saved.positions or _positions_in_ids(saved)
    row["length"] = saved.event_count
    if len(positions) != len(saved.trajectory.events):
        row["unplaced"] = True
        return
    for event in row["events"]:
        event["at"] = positions[event["at"]]
    for citation in _citations_in(row["results"]):
        citation["at"] = positions[citation["at"]]


def _positions_in_ids(saved: SavedRun) -> list[int]:
    numbers = [event.id.removeprefix("e") for event in saved.trajectory.events]
    positions = [int(number) - 1 for number in numbers if number.isdecimal() and len(number) < 10]
    is_plausible = positions == sorted(set(positions)) and all(0 <= at < saved.event_count for at in positions)
    return positions if is_plausible else []


def reduce(row: View, detail: Detail) -> View:
    """Cuts a row down to that level, from any higher one."""
    if detail >= Detail.VERDICTS:
        return {key: value for key, value in row.items() if key in _VERDICT_KEYS}
    if detail == Detail.BRIEF:
        _shorten_all(row["events"], row["results"], SHORTEST_TEXT)
    elif detail == Detail.EVIDENCE:
        kept = set(_evidence_in(row["results"]))
        row["events"] = [shorten(event, SHORTEST_TEXT) for event in row["events"] if event["at"] in kept]
    return row


def _shorten_all(events: list[View], results: list[View], limit: int) -> None:
    """Cited events keep more of their text."""
    cited = {citation["at"] for citation in _citations_in(results)}
    for event in events:
        shorten(event, max(limit, LONGEST_TEXT) if event["at"] in cited else limit)


def _citations_in(results: list[View]) -> list[View]:
    citations = []
    for result in results:
        for clause in result["clauses"]:
            citations += clause["citations"]
    return citations


def _evidence_in(results: list[View]) -> list[int]:
    """The positions of the first cited events, of which violations come first."""
    ranked = sorted(_citations_in(results), key=lambda citation: citation["role"] not in ("violation", "undecided"))
    return sorted({citation["at"] for citation in ranked[:MOST_EVIDENCE]})


def _around(cited: set[int], length: int) -> Sequence[int]:
    """Every position or, in a very long run, those near its ends and near the cited ones."""
    if length <= MOST_EVENTS:
        return range(length)
    centres = cited | {0, length - 1}
    reach = MOST_EVENTS // len(centres) // 2
    return sorted({at for centre in centres for at in range(max(centre - reach, 0), min(centre + reach + 1, length))})
