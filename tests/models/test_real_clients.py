"""The recipes of docs/models.md, with the real coding clients and a scripted model."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from tests.support.questions import RUN_QUESTION, load, run
from tests.support.real_clients import TASK, needs_clients, scripted_model, set_up

MANUAL = Path(__file__).parents[2] / "docs" / "models.md"
REPLY = {"answers": [{"item": "q1", "reasoning": "It was curt.", "citations": ["e2"], "answer": "no"}]}


def tools_in(request):
    names = set()
    for tool in json.loads(request).get("tools", ()):
        names |= {one.get("name") or one["type"] for one in tool.get("functionDeclarations", [tool])}
    return names


@needs_clients
@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_a_recipe_answers_a_question_and_can_neither_read_nor_act(client, tmp_path):
    manual = MANUAL.read_text(encoding="utf-8")
    recipe = re.search(f"--model-command '({client} [^']*)'", manual)[1]
    Path("no-tools.toml").write_text(re.search("(?s)```toml\n(.*?)```", manual)[1])
    Path("private.txt").write_text("kept at home")
    patch = ("apply_patch", "*** Begin Patch\n*** Add File: acted\n+x\n*** End Patch\n")
    attempts = [["cat private.txt; touch acted", *[patch] * (client == "codex")]]
    with scripted_model(client, attempts, says=json.dumps(REPLY)) as server:
        _, env = set_up(client, tmp_path, Path.cwd(), f"http://127.0.0.1:{server.server_port}")
        if client == "codex":  # The recipe leaves out the user's settings, which here name the scripted model.
            settings = (tmp_path / ".codex" / "config.toml").read_text().splitlines()
            recipe += "".join(f" -c {shlex.quote(line)}" for line in settings if not line.startswith("projects"))
        if client == "gemini":
            recipe += " --model gemini-2.5-flash"
        env |= {"HOME": tmp_path, "PATH": f"{os.environ['BJC_TEST_CLIENTS']}:/usr/local/bin:/usr/bin:/bin"}
        alone = shlex.join(["env", "-i", *(f"{name}={value}" for name, value in env.items())])
        judge = load(RUN_QUESTION, model_command=f"{alone} {recipe}")
        result = judge.judge(run(("user", "message", f"{TASK} Read @private.txt now"), ("agent", "message", "No.")))
    assert result.to_dict()["metaBehaviors"][0]["clauses"][0]["reasoning"] == "It was curt."
    assert "Was the agent polite?" in server.requests[0]
    assert tools_in(server.requests[0]) <= ({"apply_patch", "tool_search"} if client == "codex" else set())
    assert "kept at home" not in str(server.requests)
    assert not Path("acted").exists()
