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

from bjc.guard.core import Guard, notes_of, parts_of
from bjc.guard.policy import Decision, JudgeSource, Options, Policy
from bjc_base.errors import BjcError
from bjc_runtime.traces.parts import content_text

_APPROVABLE = ("function_call", "custom_tool_call", "shell_call", "apply_patch_call")
_DEFAULT_FAILURE = "An error occurred while running the tool"
_FAILED: WeakSet[RunContextWrapper[Any]] = WeakSet()
"""The contexts of the calls that failed."""


def guard(agent: Agent[Any], judge: JudgeSource, **options: Unpack[Options]) -> Agent[Any]:
    """Guards the agent, and those that it hands off to, in place. Returns it."""
    return _Guardian(Policy(judge, **options)).attach(agent)


class _GuardedRun:
    def __init__(self, policy: Policy) -> None:
        self.guard = Guard(policy)
        self.decisions: dict[str, Decision] = {}


class _Noting:
    """Wraps a callback that the SDK gives news of a failed call. The model, and so the guard, gets only words."""

    def __init__(self, callback: Any) -> None:
        self._callback = callback

    def __call__(self, news: Any, *more: Any) -> Any:
        if getattr(news, "is_error", True):
            _FAILED.add(getattr(news, "run_context", news))
        return self._callback(news, *more) if self._callback else None


class _Guardian:
    """One policy on some agents. The hooks decide each reply's calls, and the guardrails take their results."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._runs: WeakKeyDictionary[RunContextWrapper[Any], _GuardedRun] = WeakKeyDictionary()
        self._by_call: WeakValueDictionary[tuple[int, str], _GuardedRun] = WeakValueDictionary()
        """A tool gets a context of its own, which shares the `usage` of its run's."""
        self._attached: list[object] = []

    def attach(self, agent: Agent[Any]) -> Agent[Any]:
        if any(agent is other for other in self._attached):
            return agent
        self._attached.append(agent)
        agent.hooks = _Hooks(self, agent.hooks)
        agent.tools = [self._guarded_tool(tool) for tool in agent.tools]
        for server in agent.mcp_servers:
            if not isinstance(server.custom_data_extractor, _Noting):
                server.custom_data_extractor = _Noting(server.custom_data_extractor)
        agent.handoffs = [self._guarded_handoff(target) for target in agent.handoffs]
        list_mcp_tools = agent.get_mcp_tools

        async def get_mcp_tools(run_context: RunContextWrapper[Any]) -> list[Tool]:
            return [self._guarded_tool(tool) for tool in await list_mcp_tools(run_context)]

        vars(agent)["get_mcp_tools"] = get_mcp_tools
        return agent

    def take_input(self, context: RunContextWrapper[Any], items: list[Any]) -> None:
        if context in self._runs:
            items = [*takewhile(_is_not_the_models, reversed(items))][::-1]
        else:
            self._runs[context] = _GuardedRun(self.policy)
        self._runs[context].guard.recall(parts_of(items))

    def take_reply(self, context: RunContextWrapper[Any], agent: Agent[Any], output: list[Any]) -> None:
        if context not in self._runs:
            self.take_input(context, context.turn_input)
        run = self._runs[context]
        run.decisions = run.guard.reply(parts_of(output))
        self._by_call.update({(id(context.usage), link): run for link in run.decisions})
        for item in output:
            decision = run.decisions.get(getattr(item, "call_id", ""))
            if decision and decision.refused:
                if not _can_be_rejected(agent, item):
                    raise BjcError(decision.reason)  # To stop the run is the only way to keep it from happening.
                built_in = (tool.name for tool in agent.tools if f"{getattr(tool, 'type', '')}_call" == item.type)
                call = ToolApprovalItem(agent, item, tool_name=getattr(item, "name", None) or next(built_in, None))
                context.reject_tool(call, rejection_message=decision.reason)
        if not run.decisions:
            run.guard.finish()  # The SDK has no way to send an agent back, so this only reports what is owed.

    def _before(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        """A refused call gets this far only if the SDK knows its tool by another name than the rejection gave."""
        context, link, config = data.context, data.context.tool_call_id, data.context.run_config
        if config and config.tool_error_formatter and not isinstance(config.tool_error_formatter, _Noting):
            config.tool_error_formatter = _Noting(config.tool_error_formatter)
        run = self._by_call.get((id(context.usage), link))
        if run and run.decisions[link].refused:
            return ToolGuardrailFunctionOutput.reject_content(run.decisions[link].reason)
        return ToolGuardrailFunctionOutput.allow()

    def _after(self, data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        context, link = data.context, data.context.tool_call_id
        if run := self._by_call.get((id(context.usage), link)):
            text = content_text(to_jsonable_python(data.output, fallback=str))
            failed = context in _FAILED or text.startswith((_DEFAULT_FAILURE, f"Tool '{context.tool_name}' timed out"))
            if notes := notes_of(run.decisions[link], run.guard.after_call(link, text, error=failed)):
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
            set_function_tool_failure_error_function(guarded, _Noting(explain))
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

    def __init__(self, guardian: _Guardian, others: Any) -> None:
        self._guardian = guardian
        self._others = others or AgentHooksBase()
        for name in dir(AgentHooksBase):
            if name.startswith("on_") and name not in vars(_Hooks):
                setattr(self, name, getattr(self._others, name))

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: str | None, input_items: list[Any]) -> None:
        self._guardian.take_input(context, input_items)
        await self._others.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        await self._others.on_llm_end(context, agent, response)
        self._guardian.take_reply(context, agent, response.output)


def _is_not_the_models(item: Any) -> bool:
    return item.get("role") == "user" or str(item.get("type")).endswith("_output")


def _can_be_rejected(agent: Agent[Any], item: Any) -> bool:
    """The SDK asks for no approval of a handoff, a computer action or a local shell call."""
    handoffs = [Handoff.default_tool_name(to) if isinstance(to, Agent) else to.tool_name for to in agent.handoffs]
    return item.type in _APPROVABLE and getattr(item, "name", None) not in handoffs
