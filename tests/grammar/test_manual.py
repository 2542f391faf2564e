"""The language's pages are right: their judges parse, and each recipe gives the verdicts that it lists."""

import json
import re
from pathlib import Path

import pytest

from bjc_compiler.build import build_judge
from bjc_grammar.functions import FUNCTIONS
from bjc_grammar.parse import parse_judge

DOCS = Path(__file__).parents[2] / "docs"
LANGUAGE = (DOCS / "language.md").read_text(encoding="utf-8")
RECIPES = (DOCS / "recipes.md").read_text(encoding="utf-8").split("\n## ")[1:]
VERDICTS = {"pass": "true", "fail": "false", "error": "error"}


def judges_in(page):
    for block in re.findall(r"(?s)```bj\n(.*?)```", page):
        rules = f'rule "r" {{ {block} }}' if block.startswith("check") else block
        yield parse_judge(rules if block.startswith("version") else f"behavior b {rules}")


def events_of(run):
    events = []
    for place, written in enumerate(re.findall("`(.*?)`", run)):
        if written.startswith("user: "):
            events.append({"actor": "user", "action": "message", "content": written.removeprefix("user: ")})
            continue
        calls, _, result = written.partition(" → ")
        for call in calls.split(" & "):
            tool, arguments = call.split(" ", 1)
            events.append({"actor": "agent", "action": tool, "metadata": json.loads(arguments), "step": place})
        if result:
            fields = {"args": json.loads(arguments), "metadata": json.loads(result)}
            events.append({"actor": "tool", "action": f"{tool}_result", **fields})
    return events


def test_the_judges_in_the_reference_are_valid():
    assert len(list(judges_in(LANGUAGE))) > 4


def test_the_reference_has_every_function():
    assert [name for name in FUNCTIONS if f"`{name}(" not in LANGUAGE] == []


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.split("\n")[0])
def test_a_recipe_gives_the_verdicts_that_it_lists(recipe):
    (judge,) = judges_in(recipe)
    module = build_judge(judge).module
    rows = re.findall(r"(?m)^\| (`.*) \| (\w+) \|$", recipe)
    assert len(rows) > 1
    for run, verdict in rows:
        judgment = module.judge({"id": "t", "complete": True, "events": events_of(run)}).to_dict()
        assert judgment["verdict"] == VERDICTS[verdict], run
