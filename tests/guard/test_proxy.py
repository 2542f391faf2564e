import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bjc.guard import Guard, Policy
from tests.support.guarded import SHOP, write_judge

SERVER = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]
ASK_FIRST = 'rule "Ask first" { check "waits for a yes" each refund preceded by user:message }'


def test_the_proxy_refuses_a_violating_call_and_passes_all_else_through():
    from mcp import Client, StdioServerParameters, stdio_client

    arguments = ["-m", "bjc", "proxy", str(write_judge(SHOP + ASK_FIRST)), "--", *SERVER]
    proxy = StdioServerParameters(command=sys.executable, args=arguments, env={**os.environ, "SHOP_NAME": "Corner"})

    async def talk(errors):
        async with Client(stdio_client(proxy, errors)) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.is_error, "\n".join(block.text for block in result.content)

            assert [tool.name for tool in (await client.list_tools()).tools] == ["lookup", "refund"]
            assert (await client.read_resource("shop://hours")).contents[0].text == "nine to five"
            assert (await call("lookup", order=404))[0]
            refused, reason = await call("refund", order=404, amount=1)
            assert (refused, 'Rule "Look first"' in reason) == (True, True)
            assert await call("lookup", order=1) == (False, "Corner")
            await asyncio.gather(*(call("refund", order=1, amount=60) for _ in range(3)))
            assert 'Rule "No fraud"' in (await call("lookup", order=13))[1]

    with open("errors.txt", "w") as errors:
        asyncio.run(talk(errors))
    assert Path("refunds.txt").read_text() == "60\n"
    report = Path("errors.txt").read_text()
    assert report.startswith('bjc proxy: cannot enforce "Ask first": "waits for a yes"')
    assert "notes each refund" in report


def test_each_call_of_a_batch_is_judged_and_answered():
    def request(number, method, **params):
        return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}

    def refund(number, amount):
        return request(number, "tools/call", name="refund", arguments={"order": 1, "amount": amount})

    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with_no_id = {key: value for key, value in refund(0, 1).items() if key != "id"}
    batch = [
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        refund(2, 60),
        refund(3, 61),
        request(4, "ping"),
    ]
    lines = [request(1, "initialize", **hello), [*batch, with_no_id, [refund(5, 2)], 7], []]
    judge = write_judge('behavior b rule "Budget" { check "q" sum amount of refund <= 100 }')
    command = [sys.executable, "-m", "bjc", "proxy", judge, "--", *SERVER]
    done = subprocess.run(command, input="\n".join(map(json.dumps, lines)), capture_output=True, text=True, check=True)

    results = {reply["id"]: reply["result"] for reply in map(json.loads, done.stdout.splitlines())}
    assert sorted(results) == [1, 2, 3, 4]
    assert results[2]["content"][0]["text"] == "refunded"
    assert (results[3]["isError"], 'Rule "Budget"' in results[3]["content"][0]["text"]) == (True, True)
    assert Path("refunds.txt").read_text() == "60\n"


def test_a_server_that_cannot_start_is_named(bjc):
    assert "no-such-server" in bjc("proxy", write_judge(), "--", "no-such-server", "-x", code=2).stderr


def test_an_agents_own_mcp_tools_are_guarded():
    from agents import Agent, RunConfig, Runner
    from agents.mcp import MCPServerStdio
    from agents.testing import ScriptedModel, assistant_message, function_call

    from bjc.guard.openai_agents import guard

    calls = [("lookup", 404), ("refund", 404), ("lookup", 1), ("refund", 1)]
    script = [
        [function_call(name, {"order": order, "amount": order % 100}, call_id=f"{name}{order}")]
        for name, order in calls
    ]

    async def run():
        async with MCPServerStdio(
            {"command": SERVER[0], "args": SERVER[1:]}, client_session_timeout_seconds=60
        ) as server:
            agent = Agent("desk", model=ScriptedModel([*script, [assistant_message("Done.")]]), mcp_servers=[server])
            await Runner.run(guard(agent, write_judge()), "Help.", run_config=RunConfig(tracing_disabled=True))

    asyncio.run(run())
    assert Path("refunds.txt").read_text() == "1\n"


@pytest.mark.parametrize(
    ("rule", "is_listed", "action"),
    [
        ('check "q" never *(path contains "..")', False, "block"),
        ('check "q" count * <= 0', False, "block"),
        ('check "q" never wipe | agent:message(@content contains "wipe")', True, "block"),
        ('check "q" never *(@server = "live")', True, "allow"),
        ('check "q" never wipe before user:message', True, "allow"),
        ('check "q" each wipe preceded by user:*', True, "allow"),
        ('unless user:message check "q" never wipe', True, "allow"),
    ],
)
def test_a_check_is_switched_off_only_if_what_the_proxy_cannot_see_could_excuse_a_call(rule, is_listed, action):
    from bjc.guard.proxy import switch_off_unseen_checks

    policy = Policy(write_judge(f'behavior b rule "R" {{ {rule} }}'))
    assert bool(list(switch_off_unseen_checks(policy))) == is_listed
    assert Guard(policy).before_call("wipe", {"path": "../a"}, "1").action == action


@pytest.mark.parametrize(
    ("interim", "method", "params"),
    [
        ({"task": {"taskId": "t"}}, "tasks/result", {"taskId": "t"}),
        ({"resultType": "input_required"}, "tools/call", {"name": "lookup", "arguments": {"order": 1}}),
    ],
)
def test_a_call_that_is_answered_in_a_later_round_counts_once_and_only_then(interim, method, params):
    from mcp import types

    from bjc.guard.proxy import Relay

    relay = Relay(Guard(Policy(write_judge(SHOP + 'rule "Once" { check "q" count lookup <= 1 }'))))

    def exchange(method, params, result):
        refusal = relay.refusal_of(types.JSONRPCRequest(jsonrpc="2.0", id=1, method=method, params=params))
        relay.take_reply(types.JSONRPCResponse(jsonrpc="2.0", id=1, result=result))
        return refusal

    refund = {"name": "refund", "arguments": {"order": 1, "amount": 1}}
    assert exchange("tools/call", {"name": "lookup", "arguments": {"order": 1}}, interim) is None
    assert "Look first" in exchange("tools/call", refund, {})
    assert exchange(method, params, {"content": [{"type": "text", "text": "fine"}]}) is None
    assert exchange("tools/call", refund, {}) is None
