"""`--rule`, `--check` and `--since`: judge by a part of the judge, or judge a part of the logs."""

import re
import time
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_runtime.compiled import Ask, AskedQuestion, CheckInfo, CompiledJudge, RuleInfo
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


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _chosen_checks(rules: Sequence[RuleInfo], names: Sequence[str], quotes: Sequence[str]) -> dict[int, list[int]]:
    """The position of each rule that has a chosen check, with the positions of those checks."""
    named = {_rule_named(rules, name) for name in names}
    for words in quotes:
        if not any(_quotes(check, words) for rule in rules for check in rule["checks"]):
            raise BjcError(Diagnostic(f'no check quotes "{words}"', hint="give a few words from the check's quote"))
    chosen: dict[int, list[int]] = {}
    for rule_at, rule in enumerate(rules):
        for check_at, check in enumerate(rule["checks"]):
            if rule_at in named or any(_quotes(check, words) for words in quotes):
                chosen.setdefault(rule_at, []).append(check_at)
    return chosen


def _rule_named(rules: Sequence[RuleInfo], name: str) -> int:
    names = [rule["name"] for rule in rules]
    if name in names:
        return names.index(name)
    for at, known in enumerate(names):
        if _plain(known) == _plain(name):
            return at
    hint = did_you_mean(name, names) or f"its rules are: {'; '.join(names[:20])}"
    raise BjcError(Diagnostic(f'the judge has no rule "{name}"', hint=hint))


def _quotes(check: CheckInfo, words: str) -> bool:
    return _plain(words) in _plain(check["quote"])


class NarrowedJudge(CompiledJudge):
    """The rules with those names, and the checks whose quotes hold those words.

    It runs the whole module, which may be all that the user has, but asks and reports only what was chosen. Its
    checks are numbered anew: if a rule's third check is the only one chosen, judgments call it check 0.
    """

    def __init__(self, whole: CompiledJudge, names: Sequence[str], quotes: Sequence[str]) -> None:
        vars(self).update(vars(whole))
        self._whole = whole
        self._choice = names, quotes
        self._chosen = _chosen_checks(whole.rules, names, quotes)
        self._chosen_by_name: dict[str, list[int]] = {}
        self._left_out: set[tuple[str, int | None]] = set()
        self._unwanted_quotes: set[tuple[str, str]] = set()
        self.rules = []
        for at, places in self._chosen.items():
            rule = whole.rules[at]
            checks = [rule["checks"][place] for place in places]
            self.rules.append({**rule, "checks": checks})
            self._chosen_by_name[rule["name"]] = places
            for place, check in enumerate(rule["checks"]):
                if place not in places:
                    self._left_out.add((rule["name"], place))
                if all(check["quote"] != chosen["quote"] for chosen in checks):
                    self._unwanted_quotes.add((rule["name"], check["quote"]))
        self.asks = any(rule["asks"] for rule in self.rules)
        self.judge_events = self._judge_events

    def __reduce__(self) -> Any:
        return NarrowedJudge, (self._whole, *self._choice)

    @property
    def remark(self) -> str:
        part, whole = (sum(len(rule["checks"]) for rule in judge.rules) for judge in (self, self._whole))
        return f"this covers only {part} of the judge's {whole} checks"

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
        renumbered = {(name, self._chosen_by_name[name][at]) for name, at in overturned if at is not None}
        judgment = judge(ask, self._left_out | renumbered)
        results = [self._narrowed(judgment["metaBehaviors"][at], places) for at, places in self._chosen.items()]
        return {**judgment, "verdict": self.fold(results), "metaBehaviors": results}

    def _ask_if_chosen(self, ask: Ask, question: AskedQuestion) -> Any:
        if question.rule not in self._chosen_by_name or (question.rule, question.quote) in self._unwanted_quotes:
            return self.skip_questions
        return ask(question)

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
