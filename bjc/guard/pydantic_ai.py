"""Guards a Pydantic AI agent."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, Self, Unpack

from pydantic_ai import ModelRetry, RunContext, messages
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed

from bjc.guard.frameworks import FrameworkGuard
from bjc.guard.policy import JudgeSource, Options, Policy
from bjc_runtime.traces.parts import Call, Part, Speech, ToolResult
from bjc_runtime.traces.values import embedded


class GuardCapability(AbstractCapability[Any]):
    """For `Agent(..., capabilities=[GuardCapability("judge.bj")])`. Each run gets a copy with its own guard."""

    def __init__(self, judge: JudgeSource, **options: Unpack[Options]) -> None:
        super().__init__()
        self.guard = FrameworkGuard(Policy(judge, **options))
        self._latest: messages.ModelMessage | None = None
        """The last reply that the guard took."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        fresh = copy(self)
        fresh.guard = FrameworkGuard(self.guard.policy)
        return fresh

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: messages.ToolCallPart, tool_def: Any, args: Any
    ) -> Any:
        """A call is refused this early so that it is never handed out, to be approved or to be run elsewhere."""
        self._catch_up(ctx.messages)
        decision = self.guard.decision_on(Call(call.tool_name, embedded(call.args), call.tool_call_id))
        if decision.refused:
            raise ToolFailed(decision.reason)
        return args

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: messages.ToolCallPart, tool_def: Any, args: Any, result: Any
    ) -> Any:
        """A failure does not come here. It is taken later, from the run's messages."""
        value = result.return_value if isinstance(result, messages.ToolReturn) else result
        output = messages.ToolReturnPart(call.tool_name, value, call.tool_call_id).model_response_str()
        if notes := self.guard.notes_on_result(call.tool_call_id, output, error=None):
            ctx.enqueue(notes)
        return result

    async def before_node_run(self, ctx: RunContext[Any], *, node: Any) -> Any:
        if isinstance(getattr(node, "model_response", None), messages.ModelResponse):
            self._catch_up(ctx.messages)
        return node

    async def after_output_process(self, ctx: RunContext[Any], *, output_context: Any, output: Any) -> Any:
        """Sends the agent back if something is owed, unless that would use up its retries."""
        if not ctx.partial_output:
            self._catch_up(ctx.messages)
            decision = self.guard.finish()
            if decision.refused and ctx.retry < ctx.max_retries:
                raise ModelRetry(decision.reason)
        return output

    def _catch_up(self, history: list[messages.ModelMessage]) -> None:
        """Takes what has happened since the last reply that the guard saw, and decides the latest reply."""
        replies = (place for place in range(len(history) - 1, -1, -1) if history[place].kind == "response")
        latest = next(replies, None)
        if latest is None or history[latest] is self._latest:
            return
        # A history processor may have copied or dropped that reply, so it is not looked for by identity.
        known = next(replies, -1) if self._latest else -1
        self.guard.take_history(list(_parts(history[known + 1 : latest])))
        self._latest = history[latest]
        self.guard.take_reply(list(_parts([history[latest]])))


def _parts(history: Iterable[messages.ModelMessage]) -> Iterator[Part]:
    for message in history:
        for part in message.parts:
            if isinstance(part, messages.UserPromptPart):
                said = [part.content] if isinstance(part.content, str) else part.content
                yield Speech("user", "\n".join(item for item in said if isinstance(item, str)))
            elif isinstance(part, messages.TextPart):
                yield Speech("agent", part.content)
            elif isinstance(part, messages.BaseToolCallPart):
                yield Call(part.tool_name, embedded(part.args), part.tool_call_id)
            elif isinstance(part, messages.BaseToolReturnPart):
                text = part.content if isinstance(part.content, str) else part.model_response_str()
                yield ToolResult(text, part.tool_call_id, error=part.outcome != "success")
            elif isinstance(part, messages.RetryPromptPart) and part.tool_name:
                yield ToolResult(part.model_response(), part.tool_call_id, error=True)
