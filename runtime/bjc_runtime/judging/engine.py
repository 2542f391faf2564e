"""Judges trajectories with one compiled judge. Every command and the library get their verdicts here."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Self

from bjc_runtime.compiled import Ask, CompiledJudge, RuleInfo
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.evidence import shortened
from bjc_runtime.judging.ordered import Item, Result, map_ahead
from bjc_runtime.masking import Masker
from bjc_runtime.model_options import ModelOptions
from bjc_runtime.results import Clause, Judgment

if TYPE_CHECKING:
    from bjc_runtime.models import Model

AHEAD_PER_CALL = 8
"""Enough trajectories wait behind a slow answer that the other calls do not run dry."""


def _gap(rule: RuleInfo, trajectory: Trajectory) -> str | None:
    """What the rule needs and the log did not give."""
    if trajectory.unread and rule["about_tools"]:
        return f"the run's tool activity could not be read: {trajectory.unread}"
    if trajectory.unheard and (rule["asks"] or any(fnmatchcase("message", name) for name in rule["actions"])):
        return f"the run's messages could not all be read: {trajectory.unheard}"
    return None


class Engine:
    """Safe to share between threads. Use it in a `with` block, so that a recording of answers is written.

    Questions go to `ask` if it is given, and otherwise to `model`, which by default is made from `options`.
    """

    def __init__(
        self,
        compiled: CompiledJudge,
        options: ModelOptions | None = None,
        *,
        model: "Model | None" = None,
        ask: Ask | None = None,
    ) -> None:
        self.compiled = compiled
        self.options = options = options or (model.options if model else ModelOptions())
        self.ask = compiled.skip_questions if options.no_llm else ask
        self.model: Model | None = None
        """None if no verdict can depend on one. Only such an engine can be sent to a worker."""
        if options.verify or (compiled.asks and self.ask is None):
            from bjc_runtime import models

            self.model = model or models.Model(options)
        self.masker = self.model.masker if self.model else Masker(options.mask)

    def judge(self, trajectory: Trajectory) -> Judgment:
        """Its reasoning is masked, so it is safe to show."""
        if self.model is None:
            judgment = self.compiled.judge_events(trajectory.id, trajectory.events, trajectory.complete, self.ask)
        else:
            from bjc_runtime.semantic import judge_with_model

            judgment = judge_with_model(self.compiled, trajectory, self.model, self.ask)
        if trajectory.unread or trajectory.unheard:
            self._doubt(judgment, trajectory)
        for rule in judgment["metaBehaviors"]:
            for clause in rule["clauses"]:
                if "reasoning" in clause:
                    clause["reasoning"] = shortened(self.masker.text(clause["reasoning"]))
        return judgment

    @property
    def live_ask(self) -> Ask | None:
        """The `ask` for a run that is still growing."""
        if self.ask or self.model is None:
            return self.ask
        from bjc_runtime.semantic import live_ask

        return live_ask(self.compiled, self.model)

    def stream(self, trajectories: Iterable[Trajectory]) -> Iterator[tuple[Trajectory, Judgment]]:
        """In input order. Where a model is asked, several trajectories are judged at once."""
        return self.map(lambda trajectory: (trajectory, self.judge(trajectory)), trajectories)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Applies a function that judges: in threads, if it may have to wait for a model."""
        if self.model is None:
            yield from map(function, items)
            return
        from concurrent.futures import ThreadPoolExecutor

        threads = ThreadPoolExecutor(self.options.concurrency)
        try:
            yield from map_ahead(threads, function, items, self.options.concurrency * AHEAD_PER_CALL)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _doubt(self, judgment: Judgment, trajectory: Trajectory) -> None:
        for rule, result in zip(self.compiled.rules, judgment["metaBehaviors"], strict=True):
            if gap := _gap(rule, trajectory):
                clause = Clause(
                    kind="predicate",
                    quote=rule["checks"][0]["quote"],
                    verdict="error",
                    naReason=None,
                    citations=[],
                    check=None,
                    reasoning=f"{gap}. See it with `bjc events`.",
                )
                result.update({"verdict": "error", "naReason": None, "clauses": [clause]})
        judgment["verdict"] = self.compiled.fold(judgment["metaBehaviors"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.model:
            self.model.save()
