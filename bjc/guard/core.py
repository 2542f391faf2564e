"""The guard of one run. Hooks, adapters and the proxy all tell it what happens, and do as it decides."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bjc.guard.policy import BROKEN, OWED, Decision, Policy, log_decision
from bjc_base.text import one_line
from bjc_runtime.events import Event, kind_of
from bjc_runtime.judging.monitor import Monitor
from bjc_runtime.judging.result import Violation
from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.parts import Call, Speaker, Speech, ToolResult
from bjc_runtime.traces.timeline import MessageReader
from bjc_runtime.traces.values import as_text, embedded

MOST_PENDING = 256
"""Some clients never report a call that failed to start. The oldest are forgotten, so that state stays small."""


class PendingCall(Struct):
    """A call whose result has not come."""

    call: Call
    agent: str | None
    cwd: str | None
    recorded: bool = False
    """False while the user is being asked: such a call counts only once its result shows that it ran."""
    told: list[str] = []
    """The quotes of the checks that the call itself broke, which its result does not report again."""
    warning: str = ""
    """What the agent is to be told about the call, though it may run."""


class Progress(Struct):
    """All that a guard keeps beside its monitor. A hook stores it, so the names of its fields must stay."""

    step: int = 0
    joinable: tuple[str, str | None] | None = None
    """The kind and agent of the last event. Another like it shares its step, as parallel calls and results do."""
    pending: dict[str, PendingCall] = {}
    unsaid: list[Violation] = []
    """What the agent's messages broke, until there is a chance to tell it."""
    reminded: set[str] = set()
    """What the agent has been told that it owes."""
    sent_back: bool = False
    """Whether the agent has been sent back in this turn."""


class Guard:
    """Its monitor is given only what really happened. A refused call spends no budget and meets no prerequisite."""

    def __init__(self, policy: Policy, monitor: Monitor | None = None, progress: Progress | None = None) -> None:
        self.policy = policy
        self.monitor = monitor or Monitor(policy.engine)
        self.progress = progress or Progress()
        self.agent: str | None = None
        """The subagent that the next events come from."""
        self.cwd: str | None = None
        self.own_rules: Callable[[Event], list[Violation]] = lambda call: []
        """What a call breaks apart from the judge."""

    def user_said(self, text: str) -> None:
        self._take_message("user", text)

    def agent_said(self, text: str) -> None:
        self._take_message("agent", text)

    def before_call(self, tool: str, arguments: Any, call_id: str) -> Decision:
        """Run the call unless the decision is `refused`. The arguments are a dict, or its JSON."""
        return self.decide(Call(tool, embedded(arguments), call_id))

    def decide(self, call: Call, *, can_confirm: bool = False) -> Decision:
        """With `can_confirm`, the caller puts a `confirm` to the user."""
        pending = PendingCall(call, self.agent, self.cwd)
        event = self._event_of(pending)
        decision = self.policy.decide([*self.own_rules(event), *self.monitor.would_violate(event)])
        pending.told = [violation.quote for violation in decision.violations]
        decision = self._reported(event, decision)
        if decision.action == "confirm" and self.policy.confirm and self.policy.confirm(decision):
            decision = Decision(violations=decision.violations)
        if not decision.refused:
            pending.warning = decision.reason
            self._record_call(pending, event)
        elif decision.action == "confirm" and can_confirm:
            self._await_result(pending)
        return decision

    def after_call(self, call_id: str, output: Any, *, error: bool | None = None, denied: bool = False) -> Decision:
        """What to tell the agent about a result. `denied` means that someone else refused the call."""
        pending = self.progress.pending.pop(call_id, None)
        if pending is None or (denied and not pending.recorded):
            return Decision()
        if not pending.recorded:
            self._record(self._event_of(pending))
        event = self._event_of(pending, ToolResult(output, call_id, error=error, denied=denied))
        decision = self._judge_result(event, pending)
        self._record(event)
        return decision

    def notes_on_result(self, call_id: str, output: Any, *, error: bool | None, denied: bool = False) -> str:
        """Like `after_call`, for an agent that could not be warned before the call: the text to add to its result."""
        pending = self.progress.pending.get(call_id)
        warning = pending.warning if pending else ""
        decision = self.after_call(call_id, output, error=error, denied=denied)
        return "\n".join(filter(None, (warning, decision.reason)))

    def peek_at_output(self, call_id: str, output: Any) -> Decision:
        """For a call of which it is not known whether it succeeded. It stays pending, and so is no prerequisite."""
        pending = self.progress.pending[call_id]
        self.next_step()
        return self._judge_result(self._event_of(pending, ToolResult(output, call_id)), pending)

    def expect(self, call: Call) -> None:
        """Notes a call that ran without being put to the guard, so that its result is taken."""
        if (call.id or "") not in self.progress.pending:
            self._await_result(PendingCall(call, self.agent, self.cwd))

    def finish(self) -> Decision:
        """Whether to send the agent back. That happens at most once in a turn, and once for each thing owed."""
        progress = self.progress
        found = [*progress.unsaid, *self.monitor.owed()]
        new = [violation for violation in found if _reminder(violation) not in progress.reminded]
        decision = self.policy.decide(new, OWED)
        if not decision.violations:
            return decision
        progress.reminded.update(map(_reminder, new))
        progress.unsaid = []
        if decision.refused:
            decision = decision._replace(action="warn" if progress.sent_back else "block")
            progress.sent_back = True
        return self._reported(None, decision)

    @property
    def is_among_calls(self) -> bool:
        """Whether the last event was a call, which the next may be parallel to."""
        return self.progress.joinable is not None and self.progress.joinable[0] == "call"

    def next_step(self) -> None:
        """Says that the next call was not chosen together with the last."""
        self.progress.joinable = None

    def recall_events(self, events: Sequence[Event]) -> None:
        """Takes history from a log, which it is too late to refuse. A call that was refused then is left out."""
        refused: list[tuple[str, Any]] = []
        happened = []
        for event in reversed(events):  # Backwards, since a refusal is marked on the call's result.
            if event.denied:
                refused.append((event.action.removesuffix("_result"), event.args))
            elif kind_of(event) == "call" and (key := (event.action, event.metadata)) in refused:
                refused.remove(key)
            else:
                happened.append(event)
        for event in reversed(happened):
            self._record(replace(event, id=f"e{self.monitor.count + 1}"))
        self.next_step()

    def _take_message(self, actor: Speaker, text: str) -> None:
        for part in parse_message({"role": actor, "content": text}):  # This drops what a client or a guard injects.
            if isinstance(part, Speech):
                event = self._event_of_speech(actor, part.text)
                if actor == "agent":
                    self.progress.unsaid += self.monitor.would_violate(event)
                self._record(event)

    def _judge_result(self, event: Event, pending: PendingCall) -> Decision:
        found = [one for one in self.monitor.would_violate(event) if one.quote not in pending.told]
        decision = self.policy.decide([*self.progress.unsaid, *found], BROKEN)
        self.progress.unsaid = []
        if not decision.violations:
            return decision
        return self._reported(event, decision._replace(action="warn"))

    def _event_of_speech(self, actor: Speaker, text: str) -> Event:
        return self._as_next(Event("", actor, "message", text, kind="message", agent=self.agent, cwd=self.cwd))

    def _event_of(self, pending: PendingCall, result: ToolResult | None = None) -> Event:
        """The event of a call or of its result, as a log reader would make it."""
        event = MessageReader().add([pending.call, result] if result else [pending.call])[-1]
        return self._as_next(replace(event, agent=pending.agent, cwd=pending.cwd))

    def _as_next(self, event: Event) -> Event:
        """With the id, step and time that it has if it is recorded now."""
        shares_step = event.kind != "message" and self.progress.joinable == (event.kind, event.agent)
        step = self.progress.step if shares_step else self.progress.step + 1
        return replace(event, id=f"e{self.monitor.count + 1}", step=step, time=time.time())

    def _record_call(self, pending: PendingCall, event: Event) -> None:
        self._record(event)
        pending.recorded = True
        self._await_result(pending)

    def _record(self, event: Event) -> None:
        self.monitor.step(event)
        if event.actor == "user":
            self.progress.sent_back = False
        self.progress.step = event.step if isinstance(event.step, int) else self.progress.step + 1
        self.progress.joinable = (kind_of(event), event.agent)

    def _await_result(self, pending: PendingCall) -> None:
        waiting = self.progress.pending
        waiting[pending.call.id or ""] = pending
        if len(waiting) > MOST_PENDING:
            del waiting[next(iter(waiting))]

    def _reported(self, event: Event | None, decision: Decision) -> Decision:
        """Reports what the rules call for, and returns what to do, which is nothing for a guard that only observes."""
        subject = "the end of the turn"
        is_shown = (
            decision.violations or self.policy.report is not log_decision
        )  # Masking is slow, so it waits for this.
        if event and is_shown:
            masker = self.policy.engine.masker.knowing([event.metadata, event.args])
            arguments = event.content if event.kind == "call" else as_text(event.args)  # Never a tool's output.
            subject = one_line(masker.text(f"{event.action} {arguments[:10_000]}"), 120)
        self.policy.report(subject, decision)
        return Decision(violations=decision.violations) if self.policy.observe else decision


def _reminder(violation: Violation) -> str:
    return f"{violation.rule} {violation.reasoning}"
