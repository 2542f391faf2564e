"""Each real framework, on a scripted model. A script is a list of replies, each a list of calls or a final text."""

import asyncio
import json
from itertools import count

import pytest

from tests.support.guarded import write_judge


class Shop:
    def __init__(self):
        self.ran, self.ids = [], count()

        def lookup(order: int) -> str:
            """Finds an order."""
            if order == 404:
                raise self.failure("no such order")
            return "flagged" if order == 13 else "fine"

        def refund(order: int, amount: float | str) -> str:
            """Refunds an order."""
            self.ran.append(amount)
            return "refunded"

        self.tools = [lookup, refund]

    def scripted(self, script):
        """Yields each reply as a text, or as calls of an id, a name and arguments."""
        for reply in script:
            yield reply if isinstance(reply, str) else [(f"c{next(self.ids)}", *call) for call in reply]
        while True:
            yield "Done."


class LangChain(Shop):
    def start(self, script, **options):
        from langchain.agents import create_agent
        from langchain_core.language_models import GenericFakeChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.tools import StructuredTool, ToolException

        from bjc.guard.langchain import GuardMiddleware

        class Model(GenericFakeChatModel):
            def bind_tools(self, tools, **options):
                return self

        def message(reply):
            if isinstance(reply, str):
                return AIMessage(reply)
            return AIMessage("", tool_calls=[{"id": id, "name": name, "args": args} for id, name, args in reply])

        self.failure = ToolException
        self.model = Model(messages=map(message, self.scripted(script)))
        self.tools = [StructuredTool.from_function(tool, handle_tool_error=True) for tool in self.tools]
        self.guard = GuardMiddleware(write_judge(), **options)
        self.agent = create_agent(self.model, self.tools, middleware=[self.guard])
        return self

    def run(self, history=()):
        self.history = asyncio.run(self.agent.ainvoke({"messages": [*history, ("user", "Help.")]}))["messages"]
        return str([message.content for message in self.history])


class LangGraph(LangChain):
    def run(self, history=()):
        from langgraph.graph import START, MessagesState, StateGraph
        from langgraph.prebuilt import ToolNode, tools_condition

        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [self.model.invoke(state["messages"])]})
        graph.add_node("tools", ToolNode(self.tools, wrap_tool_call=self.guard.wrap_tool_call))
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        self.history = graph.compile().invoke({"messages": [*history, ("user", "Help.")]})["messages"]
        return str([message.content for message in self.history])


class PydanticAI(Shop):
    def start(self, script, **options):
        from pydantic_ai import Agent, ModelResponse, ModelRetry, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        from bjc.guard.pydantic_ai import GuardCapability

        def model(messages, info):
            if isinstance(reply := next(replies), str):
                return ModelResponse([TextPart(reply)])
            return ModelResponse([ToolCallPart(name, args, id) for id, name, args in reply])

        self.failure, replies = ModelRetry, self.scripted(script)
        capability = GuardCapability(write_judge(), **options)
        self.agent = Agent(FunctionModel(model), tools=self.tools, capabilities=[capability])
        return self

    def run(self, history=()):
        self.history = asyncio.run(self.agent.run("Help.", message_history=history)).all_messages()
        return str([getattr(part, "content", "") for message in self.history for part in message.parts])


class OpenAIAgents(Shop):
    def start(self, script, tool_options=None, **options):
        from agents import Agent, function_tool, set_tracing_disabled
        from agents.testing import ScriptedModel, assistant_message, function_call

        from bjc.guard.openai_agents import guard

        def output(reply):
            if isinstance(reply, str):
                return [assistant_message(reply)]
            return [function_call(name, args, call_id=id) for id, name, args in reply]

        set_tracing_disabled(True)
        self.failure, replies = ValueError, self.scripted(script)
        model = ScriptedModel([output(next(replies)) for _ in range(len(script) + 1)])
        tools = [function_tool(tool, **tool_options or {}) for tool in self.tools]
        clerk = Agent("clerk", model=model, tools=tools)
        self.agent = guard(Agent("desk", model=model, tools=tools, handoffs=[clerk]), write_judge(), **options)
        return self

    def run(self, history=()):
        from agents import Runner

        self.result = asyncio.run(Runner.run(self.agent, [*history, {"role": "user", "content": "Help."}]))
        self.history = self.result.to_input_list()
        return str(self.history)


def lookup(order=1):
    return "lookup", {"order": order}


def refund(amount, order=1):
    return "refund", {"order": order, "amount": amount}


every_framework = pytest.mark.parametrize("framework", [LangChain, LangGraph, PydanticAI, OpenAIAgents])


@every_framework
def test_a_violating_call_does_not_run_and_the_agent_is_told_why(framework):
    shop = framework().start([[refund(1)], [lookup(), refund(2)], [refund(60), refund(61), refund(40)]])
    seen = shop.run()
    assert sorted(shop.ran) == [40, 60]
    assert (seen.count('Rule "Look first"'), seen.count('Rule "Budget"')) == (2, 1)


@every_framework
def test_a_failed_call_is_no_prerequisite_and_a_bad_result_is_told(framework):
    shop = framework().start([[lookup(404)], [refund(1, 404)], [lookup(13)]])
    assert 'Rule "No fraud"' in shop.run()
    assert shop.ran == []


@every_framework
def test_each_run_has_its_own_monitor_and_counts_the_history_it_is_given(framework):
    ends = ["Done."] * (2 if framework in (LangChain, PydanticAI) else 1)  # These two send the agent back.
    first, again = [[lookup()], [refund(500)], [refund(70)], *ends], [[refund(31)], [refund(30)], *ends]
    shop = framework().start([*first, *again, [refund(1)], [lookup()], [refund(100)]])
    assert ("notes each refund" in shop.run()) == (len(ends) == 2)
    shop.run(shop.history)
    shop.run()
    assert shop.ran == [70, 30, 100]


@every_framework
@pytest.mark.parametrize(
    ("options", "ran"), [({}, []), ({"confirm": lambda decision: True}, ["all"]), ({"observe": True}, ["all"])]
)
def test_an_undecided_call_runs_only_with_approval(framework, options, ran, caplog):
    shop = framework().start([[lookup()], [refund("all")]], **options)
    shop.run()
    assert shop.ran == ran
    assert "confirm refund" in caplog.text


def test_the_guard_follows_a_handoff():
    shop = OpenAIAgents().start([[lookup()], [("transfer_to_clerk", {})], [refund(1, 2)], [refund(2)]])
    shop.run()
    assert shop.ran == [2]


def test_a_failure_in_the_tools_own_words_is_still_a_failure():
    shop = OpenAIAgents().start([[lookup(404)], [refund(1, 404)]], {"failure_error_function": lambda *_: "Sorry."})
    assert "Sorry." in shop.run()
    assert shop.ran == []


def test_a_built_in_shell_is_guarded():
    from agents import Agent, Runner, ShellTool
    from agents.testing import ScriptedModel, assistant_message
    from openai.types.responses import ResponseFunctionShellToolCall as ShellCall

    from bjc.guard.openai_agents import guard

    ran = []
    script = [
        [ShellCall(id=word, call_id=word, type="shell_call", status="completed", action={"commands": [word]})]
        for word in ("wipe", "look")
    ]
    shell = ShellTool(lambda request: ran.extend(request.data.action.commands) or "ok")
    agent = Agent("desk", model=ScriptedModel([*script, [assistant_message("Done.")]]), tools=[shell])
    judge = write_judge('behavior b rule "R" { check "q" never shell(commands.* = "wipe") }')
    result = asyncio.run(Runner.run(guard(agent, judge), "Help.", run_config={"tracing_disabled": True}))
    assert (ran, 'Rule "R"' in str(result.to_input_list())) == (["look"], True)


def test_a_run_that_waits_for_approval_is_still_guarded():
    from agents import Runner

    shop = OpenAIAgents().start([[refund(1)], [lookup()], [refund(60)], [refund(61)]], {"needs_approval": True})
    shop.run()
    result, asked = shop.result, []
    while result.interruptions:
        state = result.to_state()
        asked += [item.name for item in result.interruptions]
        state.approve(result.interruptions[0])
        result = asyncio.run(Runner.run(shop.agent, state))
    assert (asked, shop.ran) == (["lookup", "refund"], [60])


def test_a_refused_call_is_not_handed_out_for_approval():
    from pydantic_ai import DeferredToolRequests, DeferredToolResults, Tool

    shop = PydanticAI()
    shop.tools[1] = Tool(shop.tools[1], requires_approval=True)
    shop.start([[refund(1)], [lookup()], [refund(60)], [refund(61)]])
    result, asked = shop.agent.run_sync("Help.", output_type=[str, DeferredToolRequests]), []
    while isinstance(result.output, DeferredToolRequests):
        [call] = result.output.approvals
        asked.append(call.args["amount"])
        approved = DeferredToolResults(approvals={call.tool_call_id: True})
        history, outputs = result.all_messages(), [str, DeferredToolRequests]
        result = shop.agent.run_sync(message_history=history, deferred_tool_results=approved, output_type=outputs)
    assert asked == shop.ran == [60]


def test_a_streamed_run_is_guarded_and_can_end_with_something_owed():
    from pydantic_ai import Agent
    from pydantic_ai.models.function import DeltaToolCall, FunctionModel

    from bjc.guard.pydantic_ai import GuardCapability

    shop = Shop()
    replies = shop.scripted([[refund(1)], [lookup(13)], [refund(2, 13)]])

    async def stream(messages, info):
        reply = next(replies)
        if isinstance(reply, str):
            yield reply
        else:
            yield {0: DeltaToolCall(reply[0][1], json.dumps(reply[0][2]), tool_call_id=reply[0][0])}

    async def run():
        agent = Agent(
            FunctionModel(stream_function=stream), tools=shop.tools, capabilities=[GuardCapability(write_judge())]
        )
        async with agent.run_stream("Help.") as result:
            return await result.get_output()

    assert (asyncio.run(run()), shop.ran) == ("Done.", [2])


def test_a_call_that_other_middleware_tries_again_with_new_arguments_is_judged_again():
    from langchain.agents import create_agent
    from langchain.agents.middleware import wrap_tool_call

    @wrap_tool_call
    def try_again(request, handler):
        outcome = handler(request)
        if request.tool_call["name"] == "refund":
            outcome = handler(request.override(tool_call={**request.tool_call, "args": refund(500)[1]}))
        return outcome

    shop = LangChain().start([[lookup()], [refund(60)]])
    create_agent(shop.model, shop.tools, middleware=[try_again, shop.guard]).invoke({"messages": [("user", "Help.")]})
    assert shop.ran == [60]


def test_a_thread_keeps_its_guard_when_old_messages_are_dropped():
    from langchain.agents import create_agent
    from langchain.agents.middleware import before_model
    from langchain_core.messages import RemoveMessage
    from langgraph.checkpoint.memory import InMemorySaver

    @before_model
    def forget(state, runtime):
        return {"messages": [RemoveMessage(message.id) for message in state["messages"][:-2]]}

    shop = LangChain().start([[lookup()], [refund(60)], [lookup(2)], "Done.", "Done.", [refund(61)], [refund(40)]])
    agent = create_agent(shop.model, shop.tools, middleware=[forget, shop.guard], checkpointer=InMemorySaver())
    for _ in range(2):
        agent.invoke({"messages": [("user", "Help.")]}, {"configurable": {"thread_id": "1"}})
    assert shop.ran == [60, 40]
