"""The guard of an agent in a Python framework, which shows the model's whole reply before any of its calls runs."""

from collections.abc import Iterable, Sequence
from typing import Any

from bjc.guard.core import Guard, PendingCall
from bjc.guard.policy import Decision, Policy
from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.parts import GUARD_NOTICE, Call, Part, Speech, ToolResult, content_text


class FrameworkGuard(Guard):
    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self.decisions: dict[str, Decision] = {}
        """By id, on the calls of the latest reply."""
        self._decided: dict[str, tuple[str, Any]] = {}
        """The tool and arguments that each decision is about."""

    def take_reply(self, parts: Sequence[Part]) -> None:
        """Decides each call of the reply, in order, so that parallel calls cannot pass a limit together."""
        self.next_step()
        self.agent_said("\n".join(part.text for part in parts if isinstance(part, Speech)))
        ran = {part.id for part in parts if isinstance(part, ToolResult)}  # The provider runs some tools itself.
        self.take_history([part for part in parts if isinstance(part, Call | ToolResult) and part.id in ran])
        self.decisions, self._decided = {}, {}
        for part in parts:
            if isinstance(part, Call) and part.id not in ran:
                self._decide_and_keep(part)

    def decision_on(self, call: Call) -> Decision:
        """For a call that is about to run. It is judged now if other code made it, or changed it after the reply."""
        if self._decided.get(call.id or "") != (call.name, call.arguments):
            self._decide_and_keep(call)
        return self.decisions[call.id or ""]

    def _decide_and_keep(self, call: Call) -> None:
        self.decisions[call.id or ""] = self.decide(call)
        self._decided[call.id or ""] = call.name, call.arguments

    def take_history(self, parts: Sequence[Part]) -> None:
        """It is too late to refuse any of this. A call that a guard refused at the time is left out."""
        for part in _without_refusals(parts):
            if isinstance(part, Speech) and not part.text.startswith(GUARD_NOTICE):
                self._record(self._event_of_speech(part.actor, part.text))
            elif isinstance(part, Call):
                pending = PendingCall(part, self.agent, self.cwd)
                self._record_call(pending, self._event_of(pending))
            elif isinstance(part, ToolResult) and (waiting := self.progress.pending.pop(part.id or "", None)):
                self._record(self._event_of(waiting, part))


def _without_refusals(parts: Sequence[Part]) -> list[Part]:
    refused: set[str | None] = set()
    kept: list[Part] = []
    for part in reversed(parts):  # Backwards, since a refusal is known by its result and ids may recur.
        if isinstance(part, ToolResult) and content_text(part.value).startswith(GUARD_NOTICE):
            refused.add(part.id)
        elif isinstance(part, Call) and part.id in refused:
            refused.remove(part.id)
        else:
            kept.append(part)
    return kept[::-1]


def parts_of(messages: Iterable[Any]) -> list[Part]:
    """The speech, calls and results in a framework's messages, which are dicts or Pydantic models."""
    parts: list[Part] = []
    for message in messages:
        parts += parse_message(message.model_dump(mode="json") if hasattr(message, "model_dump") else message)
    return parts
