"""Judges trajectories with one compiled judge. Every command and the library get their verdicts here."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Self

from bjc_base.files import print_err, print_out
from bjc_base.masking import Masker
from bjc_base.wildcards import fits_wildcard
from bjc_models.options import ModelOptions
from bjc_runtime.compiled import Ask, CompiledJudge, RuleInfo
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.redaction import Redactor
from bjc_runtime.judging.workers import Item, Outcome, map_ahead
from bjc_runtime.results import Clause, Judgment, mark_partly_judged

if TYPE_CHECKING:
    from bjc_models.model import Model

AHEAD_PER_CALL = 8
"""Enough trajectories wait behind a slow answer that the other calls do not run dry."""


def _gap(rule: RuleInfo, trajectory: Trajectory) -> str | None:
    """What the rule needs and the log did not give."""
    if trajectory.unread and rule["about_tools"]:
        return f"the run's tool activity could not be read: {trajectory.unread}"
    about_messages = any(fits_wildcard(name, "message") for name in rule["actions"])
    if trajectory.unread_messages and (rule["asks"] or about_messages):
        return f"the run's messages could not all be read: {trajectory.unread_messages}"
    if trajectory.lacks_prompt and (rule["asks"] or rule.get("about_user", about_messages)):
        return "this stream leaves out the user's prompt: give the saved session instead"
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
            import bjc_models.model

            self.model = model or bjc_models.model.Model(options)
        self.masker = self.model.masker if self.model else Masker(options.mask)
        self._redactor = Redactor(self.masker, compiled.rules)

    def judge(self, trajectory: Trajectory) -> Judgment:
        if self.compiled.acts is not None:
            from bjc_runtime.acts import with_acts

            trajectory = with_acts(trajectory, self.compiled.acts)
        if self.model is None:
            judgment = self.compiled.judge_events(trajectory.id, trajectory.events, trajectory.complete, self.ask)
        else:
            from bjc_runtime.semantic import judge_with_model

            judgment = judge_with_model(self.compiled, trajectory, self.model, self.ask)
        if trajectory.shared_events and judgment["verdict"] == "false":
            from bjc_runtime.judging.forks import discount_shared_history

            discount_shared_history(judgment, trajectory, self.compiled)
        return self.finished(judgment, trajectory)

    def finished(self, judgment: Judgment, trajectory: Trajectory) -> Judgment:
        """The module's judgment, with an error for what the log could not show, and masked."""
        if trajectory.unread or trajectory.unread_messages or trajectory.lacks_prompt:
            self._mark_gaps(judgment, trajectory)
        if self.compiled.asks:
            mark_partly_judged(judgment)
        self._redactor.redact(judgment, trajectory)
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

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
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

    def print_usage(self) -> None:
        """What a command spent on a model. In a dry run, this is an estimate and the command's only output."""
        if self.options.dry_run:
            print_out(self.model.usage if self.model else "dry run: this run needs no model call")
        elif self.model and self.model.usage:
            print_err(self.model.usage)

    def _mark_gaps(self, judgment: Judgment, trajectory: Trajectory) -> None:
        """A rule that needs what the log did not give is `error`, whatever the module made of the rest."""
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
