"""`--rule`, `--check` and `--since`: judge by a part of the judge, or judge a part of the logs."""

import re
import time
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_runtime.compiled import Ask, CompiledJudge, Question, RuleInfo
from bjc_runtime.events import Event
from bjc_runtime.results import Judgment, RuleResult

Places = Collection[tuple[str, int | None]]
"""Checks, each by its rule's name and its place in the rule."""

_SECONDS_IN = {"h": 3600, "hour": 3600, "d": 86400, "day": 86400, "w": 7 * 86400, "week": 7 * 86400}


def parse_since(text: str) -> float:
    """In seconds since 1970. A date or time with no zone is local, since a person typed it."""
    if age := re.fullmatch(r"(\d{1,6}) *(h|d|w|hour|day|week)s?(?: ago)?", text.strip().lower()):
        return time.time() - int(age[1]) * _SECONDS_IN[age[2]]
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError, OSError):
        hint = "write a date such as 2026-01-31, a time such as 2026-01-31T09:00Z, or an age such as 12h, 7d or 2w"
        raise BjcError(Diagnostic(f"--since {text} is not a time", hint=hint)) from None


def narrowed(whole: CompiledJudge, names: Sequence[str], quotes: Sequence[str]) -> CompiledJudge:
    """The rules with those names, and the checks whose quotes hold those words."""
    chosen = {place for name in names for place in _checks_of_rule(whole.rules, name)}
    chosen |= {place for words in quotes for place in _checks_quoting(whole.rules, words)}
    kept: dict[int, list[int]] = {}
    for rule, check in sorted(chosen):
        kept.setdefault(rule, []).append(check)
    return NarrowedJudge(whole, kept)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _checks_of_rule(rules: Sequence[RuleInfo], name: str) -> list[tuple[int, int]]:
    names = [rule["name"] for rule in rules]
    for at, known in enumerate(names):
        if known == name or (name not in names and _plain(known) == _plain(name)):
            return [(at, check) for check in range(len(rules[at]["checks"]))]
    hint = did_you_mean(name, names) or f"its rules are: {'; '.join(names[:20])}"
    raise BjcError(Diagnostic(f'the judge has no rule "{name}"', hint=hint))


def _checks_quoting(rules: Sequence[RuleInfo], words: str) -> list[tuple[int, int]]:
    found = []
    for at, rule in enumerate(rules):
        found += [(at, place) for place, check in enumerate(rule["checks"]) if _plain(words) in _plain(check["quote"])]
    if not found:
        raise BjcError(Diagnostic(f'no check quotes "{words}"', hint="give a few words from the check's quote"))
    return found


class NarrowedJudge(CompiledJudge):
    """Runs the whole module, which may be all that the user has, but asks and reports only what was chosen."""

    def __init__(self, whole: CompiledJudge, kept: dict[int, list[int]]) -> None:
        """`kept` has the place of each chosen rule, with the places of its chosen checks."""
        vars(self).update(vars(whole))
        self._whole = whole
        self._kept = kept
        self.rules = []
        self._places: dict[str, list[int]] = {}
        self._left_out: set[tuple[str, int | None]] = set()
        self._unwanted_quotes: set[tuple[str, str]] = set()
        for at, places in kept.items():
            rule = whole.rules[at]
            checks = [rule["checks"][place] for place in places]
            self.rules.append({**rule, "checks": checks})
            self._places[rule["name"]] = places
            others = [place for place in range(len(rule["checks"])) if place not in places]
            self._left_out |= {(rule["name"], place) for place in others}
            quotes = {rule["checks"][place]["quote"] for place in others} - {check["quote"] for check in checks}
            self._unwanted_quotes |= {(rule["name"], quote) for quote in quotes}
        self.asks = any(rule["asks"] for rule in self.rules)
        self.judge_events = self._judge_events

    def __reduce__(self) -> Any:
        return NarrowedJudge, (self._whole, self._kept)

    def prepare(self, trajectory_id: str, events: Sequence[Event], complete: bool) -> Callable[..., Judgment]:
        return partial(self._judgment, self._whole.prepare(trajectory_id, events, complete))

    def _judge_events(
        self, trajectory_id: str, events: Sequence[Event], complete: bool, ask: Ask | None, overturned: Places = ()
    ) -> Judgment:
        return self.prepare(trajectory_id, events, complete)(ask, overturned)

    def _judgment(self, judge: Callable[..., Judgment], ask: Ask | None, overturned: Places = ()) -> Judgment:
        if ask is not None and ask is not self.skip_questions:
            ask = partial(self._ask_if_chosen, ask)
        # The failure of a check that was not chosen must not stop the questions of one that was.
        set_aside = self._left_out | {(name, self._places[name][at]) for name, at in overturned if at is not None}
        judgment = judge(ask, set_aside)
        results = [self._narrowed(judgment["metaBehaviors"][at], places) for at, places in self._kept.items()]
        return {**judgment, "verdict": self.fold(results), "metaBehaviors": results}

    def _ask_if_chosen(self, ask: Ask, question: Question) -> Any:
        is_chosen = question.rule in self._places and (question.rule, question.quote) not in self._unwanted_quotes
        return ask(question) if is_chosen else self.skip_questions

    def _narrowed(self, result: RuleResult, places: list[int]) -> RuleResult:
        triggers = [clause for clause in result["clauses"] if clause["check"] is None]
        if len(triggers) == len(result["clauses"]):
            return result
        checks = []
        for clause in result["clauses"]:
            if clause["check"] is not None and clause["check"] in places:
                clause["check"] = places.index(clause["check"])
                checks.append(clause)
        verdict = self.fold(triggers + checks)
        reason = checks[0]["naReason"] if checks else "insufficient_evidence"
        return {
            **result,
            "verdict": verdict,
            "naReason": reason if verdict == "na" else None,
            "clauses": triggers + checks,
        }
