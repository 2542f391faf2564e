"""The tables of a judge run, in plain words, for the terminal and Markdown to lay out."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bjc.reports.groups import Groups
from bjc.reports.tally import Counts, Tally
from bjc_base.masking import Masker
from bjc_base.text import counted, one_line
from bjc_runtime.compiled import RuleInfo

LONGEST_QUOTE = 80
GROUPS_IN_A_TABLE = 4
MOST_GROUPS_SHOWN = 24


class Row(NamedTuple):
    """A rule, or one of its checks."""

    name: str
    is_check: bool
    counts: Counts
    cases: str
    """Such as "3 of 17 commits"."""
    caveat: str

    @property
    def is_worth_a_line(self) -> bool:
        """A check that held wherever it applied adds nothing to its rule's line."""
        return not self.is_check or any(self.counts[name] for name in ("false", "error", "skipped"))


def rows_of(rules: Sequence[RuleInfo], tally: Tally, masker: Masker) -> Iterator[Row]:
    """A rule with one check has one row."""
    for rule, counts, of_checks in zip(rules, tally.rules, tally.checks, strict=True):
        checks = []
        for check, check_counts in zip(rule["checks"], of_checks, strict=True):
            quote = one_line(masker.text(check["quote"]), LONGEST_QUOTE)
            cases = _cases(check_counts, masker.text(str(check.get("cases") or "cases")))
            skipped = f"skipped in {check_counts['skipped']:,}" if check_counts["skipped"] else ""
            checks.append(Row(f'"{quote}"', True, check_counts, cases, skipped))
        name = one_line(masker.text(rule["name"]), 200)
        if len(checks) == 1:
            yield checks[0]._replace(name=name, is_check=False, counts=counts)
        else:
            yield Row(name, False, counts, "", _skipped_checks(of_checks))
            yield from checks


def passes(counts: Counts) -> str:
    """So that no table shows a partly judged pass as a whole one."""
    passed, partly = counts["true"], counts["partly"]
    if not partly:
        return f"{passed:,}"
    return f"{passed:,} partly" if partly == passed else f"{passed:,} ({partly:,} partly)"


def _cases(counts: Counts, unit: str) -> str:
    if counts["cases"]:
        return f"{counts['broken']:,} of {counts['cases']:,} {unit}"
    return counted(counts["broken"], "time") if counts["broken"] else ""  # A ban has no cases but its violations.


def _skipped_checks(of_checks: Sequence[Counts]) -> str:
    skipped = sum(check["skipped"] > 0 for check in of_checks)
    return f"{skipped} of {counted(len(of_checks), 'check')} skipped" if skipped else ""


def group_tables(rules: Sequence[RuleInfo], groups: Groups, masker: Masker) -> Iterator[list[list[str]]]:
    """Each has a header, and a column for each of a few groups. A check that was never broken gets no row."""
    shown = dict(islice(groups.tallies.items(), MOST_GROUPS_SHOWN))
    lines = [
        [f"failing runs by {one_line(groups.field, LONGEST_QUOTE)}", *shown],
        ["any rule", *(_rate(tally.runs) for tally in shown.values())],
    ]
    for in_each_group in zip(*(rows_of(rules, tally, masker) for tally in shown.values()), strict=True):
        first = in_each_group[0]
        if not first.is_check or any(row.counts["false"] for row in in_each_group):
            label = f"  {first.name}" if first.is_check else first.name
            lines.append([label, *(_rate(row.counts) for row in in_each_group)])
    for start in range(0, len(shown), GROUPS_IN_A_TABLE):
        yield [[label, *cells[start : start + GROUPS_IN_A_TABLE]] for label, *cells in lines]


def groups_left_out(groups: Groups) -> str:
    count = len(groups.tallies)
    return f"Showing {MOST_GROUPS_SHOWN} of {count:,} groups. --html has more." if count > MOST_GROUPS_SHOWN else ""


def _rate(counts: Counts) -> str:
    """Of the runs that passed or failed. Those that were not judged in full are named, and not hidden in the rate."""
    decided = counts["true"] + counts["false"]
    rate = f"{counts['false']:,} of {decided:,} ({counts['false'] / decided:.0%})" if decided else "-"
    if counts["partly"]:
        rate += f", {counts['partly']:,} partly judged"
    if counts["error"]:
        rate += f", {counts['error']:,} error"
    return rate
