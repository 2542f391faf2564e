"""Finds the checks that the head has lost. A rule's verdict hides that while another of its checks applies."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Literal, NamedTuple

from bjc.gate.noise import Loss, loss_of
from bjc.gate.sides import Attempt, CheckKey, Sides

_SAME_CHECK = (("rule", "quote", "code"), ("rule", "code"), ("code",), ("rule", "quote"), ("quote",), ("rule",))
"""What two checks must share to count as one, surest first. So a check may be moved, reworded or rewritten."""


class LostCheck(NamedTuple):
    rule: str
    quote: str
    loss: Loss | Literal["removed"]


def lost_checks(sides: Sides) -> list[LostCheck]:
    before, now = _checks(sides.base.runs), _checks(sides.head.runs)
    successors = _successors(before, now)
    # This leaves out a rule that is gone whole, which is reported by itself, and an older suite result's rules.
    rules_with_checks = {check.rule for check in now}
    lost = []
    for old in before:
        new = successors.get(old)
        if new is None:
            if old.rule in rules_with_checks:
                lost.append(LostCheck(old.rule, old.quote, "removed"))
            continue
        # A check that was broken wherever it applied is no loss: the agent may just have stopped doing that.
        was_kept = any(run.checks.get(old) == "true" for run in sides.base.runs)
        if was_kept and (loss := loss_of(partial(_verdict, old, new), sides, among=len(before))):
            lost.append(LostCheck(new.rule, new.quote, loss))
    return lost


def _checks(runs: Sequence[Attempt]) -> list[CheckKey]:
    return list(dict.fromkeys(check for run in runs for check in run.checks))


def _successors(before: list[CheckKey], now: list[CheckKey]) -> dict[CheckKey, CheckKey]:
    """Pairs them one to one, so that a check that stays cannot stand in for a like one that went."""
    successors: dict[CheckKey, CheckKey] = {}
    unpaired = list(now)
    for fields in _SAME_CHECK:
        key = attrgetter(*fields)
        for old in before:
            alike = (new for new in unpaired if key(new) == key(old))
            if old not in successors and (new := next(alike, None)):
                successors[old] = new
                unpaired.remove(new)
    return successors


def _verdict(old: CheckKey, new: CheckKey, run: Attempt) -> str | None:
    return run.checks.get(old) or run.checks.get(new)
