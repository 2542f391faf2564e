"""Guards an agent of the OpenAI Agents SDK, through its hooks and its tool guardrails."""

from copy import copy
from itertools import takewhile
from typing import Any, Unpack
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

from agents import (
    Agent,
    FunctionTool,
    Handoff,
    RunContextWrapper,
    Tool,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)
from agents.lifecycle import AgentHooksBase
from agents.tool import (
    default_tool_error_function,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from pydantic_core import to_jsonable_python

from bjc.guard.frameworks import FrameworkGuard, parts_of
from bjc.guard.policy import JudgeSource, Options, Policy
from bjc_base.errors import BjcError
from bjc_runtime.traces.parts import content_text

_APPROVABLE = ("function_call", "custom_tool_call", "shell_call", "apply_patch_call")
_DEFAULT_FAILURE = "An error occurred while running the tool"
_FAILED: WeakSet[RunContextWrapper[Any]] = WeakSet()
"""The contexts of the calls that failed."""


def guard(agent: Agent[Any], judge: JudgeSource, **options: Unpack[Options]) -> Agent[Any]:
    """Guards the agent, and those that it hands off to, in place. Returns it."""
    return _AgentGuards(Policy(judge, **options)).attach(agent)


class _FailureWatcher:
    """The SDK hands a guardrail only the text of a failure. So this wraps a callback that is told of it, and notes it.

    The callback's first argument is the call's context, or holds it as `run_context`.
    """

    def __init__(self, callback: Any) -> None:
        self._callback = callback

    def __call__(self, about: Any, *more: Any) -> Any:
        if getattr(about, "is_error", True):
            _FAILED.add(getattr(about, "run_context", about))
        return self._callback(about, *more) if self._callback else None


class _AgentGuards:
    """One policy on some agents. The hooks decide each reply's calls, and the guardrails take their results."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._runs: WeakKeyDictionary[RunContextWrapper[Any], FrameworkGuard] = WeakKeyDictionary()
        self._by_call: WeakValueDictionary[tuple[int, str], FrameworkGuard] = WeakValueDictionary()
        """A tool gets a context of its own, which shares the `usage` of its run's."""
        self._attached: list[object] = []

    def attach(self, agent: Agent[Any]) -> Agent[Any]:
        if any(agent is other for other in self._attached):
            return agent
        self._attached.append(agent)
        agent.hooks = _Hooks(self, agent.hooks)
        agent.tools = [self._guarded_tool(tool) for tool in agent.tools]
        for server in agent.mcp_servers:
            if not isinstance(server.custom_data_extractor, _FailureWatcher):
                server.custom_data_extractor = _FailureWatcher(server.custom_data_extractor)
        agent.handoffs = [self._guarded_handoff(target) for target in agent.handoffs]
        list_mcp_tools = agent.get_mcp_tools

        async def get_mcp_tools(run_context: RunContextWrapper[Any]) -> list[Tool]:
            return [self._guarded_tool(tool) for tool in await list_mcp_tools(run_context)]

        vars(agent)["get_mcp_tools"] = get_mcp_tools
        return agent

    def take_input(self, context: RunContextWrapper[Any], items: list[Any]) -> None:
        if context in self._runs:  # Only what follows the model's last reply is new.
            items = [*takewhile(_is_not_the_models, reversed(items))][::-1]
        else:
            self._runs[context] = FrameworkGuard(self.policy)
        self._runs[context].take_history(parts_of(items))

    def take_reply(self, context: RunContextWrapper[Any], agent: Agent[Any], output: list[Any]) -> None:
        if context not in self._runs:
            self.take_input(context, context.turn_input)
        run = self._runs[context]
        run.take_reply(parts_of(output))
        for call_id in run.decisions:
            self._by_call[id(context.usage), call_id] = run
        for item in output:
            decision = run.decisions.get(getattr(item, "call_id", ""))
            if decision and decision.refused:
                _reject(context, agent, item, decision.reason)
        if not run.decisions:
            run.finish()  # The SDK has no way to send an agent back, so this only reports what is owed.

    def _before(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        """A refused call gets this far only if the SDK knows its tool by another name than the rejection gave."""
        context, call_id, config = data.context, data.context.tool_call_id, data.context.run_config
        if config and config.tool_error_formatter and not isinstance(config.tool_error_formatter, _FailureWatcher):
            config.tool_error_formatter = _FailureWatcher(config.tool_error_formatter)
        run = self._by_call.get((id(context.usage), call_id))
        if run and run.decisions[call_id].refused:
            return ToolGuardrailFunctionOutput.reject_content(run.decisions[call_id].reason)
        return ToolGuardrailFunctionOutput.allow()

    def _after(self, data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        context, call_id = data.context, data.context.tool_call_id
        if run := self._by_call.get((id(context.usage), call_id)):
            text = content_text(to_jsonable_python(data.output, fallback=str))
            failed = context in _FAILED or text.startswith((_DEFAULT_FAILURE, f"Tool '{context.tool_name}' timed out"))
            if notes := run.notes_on_result(call_id, text, error=failed):
                # The call has run. To reject its content is how a guardrail changes what the model is shown.
                return ToolGuardrailFunctionOutput.reject_content(f"{text}\n\n{notes}")
        return ToolGuardrailFunctionOutput.allow()

    def _guarded_tool(self, tool: Tool) -> Tool:
        if not isinstance(tool, FunctionTool):
            return tool
        guarded = copy(tool)
        guarded.tool_input_guardrails = [ToolInputGuardrail(self._before, "bjc"), *(tool.tool_input_guardrails or ())]
        guarded.tool_output_guardrails = [*(tool.tool_output_guardrails or ()), ToolOutputGuardrail(self._after, "bjc")]
        explain = resolve_function_tool_failure_error_function(tool)
        if explain not in (None, default_tool_error_function):
            set_function_tool_failure_error_function(guarded, _FailureWatcher(explain))
        return guarded

    def _guarded_handoff(self, target: Agent[Any] | Handoff[Any, Any]) -> Agent[Any] | Handoff[Any, Any]:
        if isinstance(target, Agent):
            return self.attach(target)
        invoke = target.on_invoke_handoff

        async def on_invoke_handoff(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            return self.attach(await invoke(context, arguments))

        guarded = copy(target)
        guarded.on_invoke_handoff = on_invoke_handoff
        return guarded


class _Hooks(AgentHooksBase[Any, Agent[Any]]):
    """Stands in front of the hooks that the agent already had."""

    def __init__(self, guards: _AgentGuards, others: Any) -> None:
        self._guards = guards
        self._others = others or AgentHooksBase()
        for name in dir(AgentHooksBase):
            if name.startswith("on_") and name not in vars(_Hooks):
                setattr(self, name, getattr(self._others, name))

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: str | None, input_items: list[Any]) -> None:
        self._guards.take_input(context, input_items)
        await self._others.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        await self._others.on_llm_end(context, agent, response)
        self._guards.take_reply(context, agent, response.output)


def _is_not_the_models(item: Any) -> bool:
    return item.get("role") == "user" or str(item.get("type")).endswith("_output")


def _reject(context: RunContextWrapper[Any], agent: Agent[Any], call: Any, reason: str) -> None:
    name = getattr(call, "name", None)
    handoffs = [Handoff.default_tool_name(to) if isinstance(to, Agent) else to.tool_name for to in agent.handoffs]
    if call.type not in _APPROVABLE or name in handoffs:
        # The SDK asks for no approval of a handoff, a computer action or a local shell call, so the run must stop.
        raise BjcError(reason)
    built_in = (tool.name for tool in agent.tools if f"{getattr(tool, 'type', '')}_call" == call.type)
    context.reject_tool(ToolApprovalItem(agent, call, tool_name=name or next(built_in, None)), rejection_message=reason)
