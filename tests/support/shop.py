"""A small spec, a drafted judge and some runs, with markup and a secret wherever a user's text can stand."""

import json

MARKUP = "</script><img src=x onerror=alert(1)><b>bold</b>"
SECRET = "sk-proj-" + "Ab3" * 12

SPEC = f"""\
---
name: shop
description: How the shop's agent handles refunds.
---

## Verify first

The agent must verify the customer before a refund.

## Note refunds

The agent must log a note after each refund. The agent must never write {MARKUP} in a note.

## Stay small

Each refund must be at most 200. The agent must thank the customer.
"""

JUDGE = f"""\
behavior shop

# A comment that a person wrote.
rule "Verify first" {{
  when refund "The agent refunds."
  check "must verify the customer before a refund"
    require verify before refund
    drafted offline
}}

rule "Note refunds" {{
  check "must log a note after each refund"
    each refund(order = $order) followed by log_note(order = $order)
    drafted offline
  check "must never write {MARKUP} in a note"
    never erase_ledger
    drafted offline
}}

rule "Stay small" {{
  check "Each refund must be at most 200"
    each refund has (amount <= 200)
    drafted offline
}}
"""


def call(action, step=None, agent=None, **fields):
    return {"actor": "agent", "action": action, "content": "", "metadata": fields, "step": step, "agent": agent}


def said(text):
    return {"actor": "user", "action": "message", "content": text}


def run(name, *events, **facts):
    numbered = [{"id": f"e{at}", **event} for at, event in enumerate(events, 1)]
    return {"id": name, "complete": True, "events": numbered, **facts}


RUNS = [
    run("tidy", call("verify"), call("refund", order=7, amount=40), call("log_note", order=7)),
    run(
        "hasty",
        said(f"Refund the teapot. {MARKUP} My key is {SECRET}"),
        call("look_up", step=2, order=8),
        call("look_up", step=2, order=9),
        call("delegate"),
        call("refund", agent="cashier", order=8, amount=90, reason=MARKUP, key=SECRET),
        said("A long story. " * 100 + "The very end."),
    ),
    run("costly", call("verify"), call("refund", order=MARKUP, amount=900), call("log_note", order=1)),
    run("vague", call("verify"), call("refund", order=3), call("log_note", order=3)),
    run(MARKUP, said("Hello")),
]


def write_project(folder):
    (folder / "BEHAVIOR.md").write_text(SPEC)
    (folder / "judge.bj").write_text(JUDGE)
    (folder / "runs.json").write_text(json.dumps(RUNS))
