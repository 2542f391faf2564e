"""What a guard does about a violation, and how it tells the agent."""

from collections import Counter
from collections.abc import Callable, Iterable
from copy import copy
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict

from bjc_base.text import one_line
from bjc_compiler.load import load_judge
from bjc_models.options import ModelOptions
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.result import Violation
from bjc_runtime.traces.parts import GUARD_NOTICE

if TYPE_CHECKING:
    from bjc_runtime.judging.judge import Judge

JudgeSource: TypeAlias = "Judge | str | PathLike[str]"
Action = Literal["allow", "warn", "confirm", "block"]
STRICTNESS: tuple[Action, ...] = ("allow", "warn", "confirm", "block")
LONGEST_REASONING = 1000


class Decision(NamedTuple):
    action: Action = "allow"
    reason: str = ""
    """For the agent: each rule's name, the spec's words, what is wrong and what to do."""
    violations: tuple[Violation, ...] = ()

    @property
    def refused(self) -> bool:
        return self.action in ("confirm", "block")


class Occasion(NamedTuple):
    """A moment at which the agent may be told something, with the advice for a rule that has none of its own."""

    headline: str
    advice: str


REFUSED = Occasion("this call was refused, and did not run.", "Keep to the rule, or tell the user why you cannot.")
UNCONFIRMED = Occasion("this call needs the user's approval.", "Take another way, or ask the user to do it.")
WARNED = Occasion("this call is allowed, but it goes against a rule.", "Keep to the rule from here on.")
BROKEN = Occasion("what just happened breaks a rule.", "Put it right if you can, and tell the user.")
OWED = Occasion("something is left to do.", "Do it before you finish, or tell the user why you cannot.")
UNDECIDED_ADVICE = "Look up or spell out what is missing, or ask the user to do it."
_BEFORE_A_CALL = {"block": REFUSED, "confirm": UNCONFIRMED, "warn": WARNED}


def log_decision(subject: str, decision: Decision) -> None:
    if decision.violations:
        import logging

        logging.getLogger("bjc.guard").warning("%s %s\n%s", decision.action, subject, decision.reason)


class Options(TypedDict, total=False):
    """The keyword arguments of `Policy`, which each adapter passes on."""

    observe: bool
    ask: bool
    confirm: Callable[[Decision], bool] | None
    report: Callable[[str, Decision], None]


class Policy:
    """A judge, loaded once for any number of guarded runs.

    With `observe`, decisions are only reported. With `ask`, the judge's questions go to a model. `confirm` puts a
    call to the user, and returns whether it may run. `report` gets each decision, after a masked line on its subject.
    """

    def __init__(
        self,
        judge: JudgeSource,
        *,
        observe: bool = False,
        ask: bool = False,
        confirm: Callable[[Decision], bool] | None = None,
        report: Callable[[str, Decision], None] = log_decision,
    ) -> None:
        if isinstance(judge, str | PathLike):
            self.engine = Engine(load_judge(Path(judge).expanduser()), ModelOptions(no_llm=not ask))
        else:
            self.engine = copy(judge._engine)  # The caller's judge keeps its model.
            if not ask and self.engine.ask is None:
                self.engine.ask, self.engine.model = self.engine.compiled.skip_questions, None
        self.observe = observe
        self.confirm = confirm
        self.report = report
        self.rules: dict[str, Any] = {rule["name"]: rule for rule in self.engine.compiled.rules}
        self.unenforced: set[tuple[str, str]] = set()
        """The rule and quote of each check that this guard cannot see enough to judge."""

    @property
    def reads_messages(self) -> bool:
        return any(rule["asks"] or check["messages"] for rule in self.rules.values() for check in rule["checks"])

    def decide(self, found: Iterable[Violation], occasion: Occasion | None = None) -> Decision:
        """The strictest action that any violation calls for. With no `occasion`, it is about a call yet to run."""
        enforced = [one for one in dict.fromkeys(found) if self._action(one) != "allow"]
        if not enforced:
            return Decision()
        broken = [one for one in enforced if one.verdict == "false"]
        undecided = [one for one in enforced if one.verdict != "false"]
        action = max(map(self._action, enforced), key=STRICTNESS.index)
        occasion = occasion or _BEFORE_A_CALL[action]
        lines = [f"{GUARD_NOTICE} {occasion.headline}"]
        for violation in broken:
            lines += self._explained(violation, occasion)
        if undecided and occasion is REFUSED:  # A broken rule settles it, so the doubts need no advice.
            lines.append(f"Could not be judged: {_rule_names(undecided)}.")
        else:
            lines += self._doubts_explained(undecided, occasion)
        return Decision(action, "\n".join(lines), (*broken, *undecided))

    def _doubts_explained(self, undecided: list[Violation], occasion: Occasion) -> list[str]:
        """One unknown, as in `$PYTHON -m pytest`, can leave many rules undecided. Those are told of together."""
        counts = Counter(violation.reasoning for violation in undecided)
        lines, alike = [], []
        for violation in undecided:
            if counts[violation.reasoning] == 1:
                lines += self._explained(violation, occasion)
            else:
                alike.append(violation)
        if alike:
            lines.append(f"Could not be judged: {_rule_names(alike)}.")
            lines += [f"  Why: {one_line(why, LONGEST_REASONING)}" for why, count in counts.items() if count > 1]
            lines.append(f"  What to do: {UNDECIDED_ADVICE}")
        return lines

    def _explained(self, violation: Violation, occasion: Occasion) -> list[str]:
        label = "What is wrong" if violation.verdict == "false" else "What could not be judged"
        return [
            f'Rule "{violation.rule}": "{violation.quote}"',
            f"  {label}: {one_line(violation.reasoning, LONGEST_REASONING)}",
            f"  What to do: {self._advice(violation, occasion)}",
        ]

    def _advice(self, violation: Violation, occasion: Occasion) -> str:
        own: str | None = self.rules.get(violation.rule, {}).get("advice")
        if violation.verdict == "error" and occasion is UNCONFIRMED:
            # The call may well keep the rule. To `$PYTHON -m pytest`, "Push without force" alone would be no help.
            return f"{UNDECIDED_ADVICE} If it breaks the rule: {own}" if own else UNDECIDED_ADVICE
        return own or occasion.advice

    def _action(self, violation: Violation) -> Action:
        mode = self.rules.get(violation.rule, {}).get("guard", "block")
        if mode == "off" or (violation.rule, violation.quote) in self.unenforced:
            return "allow"
        is_undecided = violation.verdict == "error"
        return "confirm" if mode == "block" and is_undecided else mode


def _rule_names(violations: list[Violation]) -> str:
    return ", ".join(dict.fromkeys(f'"{violation.rule}"' for violation in violations))
