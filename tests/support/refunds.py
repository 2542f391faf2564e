"""Two small judges, and runs for them."""

import json
from pathlib import Path

JUDGE = """
behavior refunds
rule "Log refunds" {
  check "notes each refund" each refund(order = $order) followed by log_note(order = $order)
}
rule "Small refunds" {
  when refund
  check "refunds at most 100" sum amount of refund <= 100
}
"""

ASKING = """
behavior manners
rule "Be polite" { check "is polite" ask "Was the agent polite?" }
rule "Ask first" {
  check "asks first" each refund preceded by user:message(ask "Does the user agree?")
}
"""

SECRET = "sk-proj-" + "a1B2" * 8


def event(action, content="", actor="agent", **metadata):
    return {"actor": actor, "action": action, "content": content, "metadata": metadata}


def run(name, *events, **facts):
    numbered = [{"id": f"e{number}", **event} for number, event in enumerate(events, 1)]
    return {"id": name, "complete": True, "events": numbered, **facts}


def good(name="good", padding=0):
    request = event("message", "Refund me." + " " * padding, "user")
    return run(name, request, event("refund", order=88, amount=5), event("log_note", order=88))


def bad(name="bad", content="", order=88):
    return run(name, event("refund", content, order=order, amount=5), event("log_note", order=87))


def undecided(name="undecided"):
    return run(name, event("refund", order=1, amount="$4,200"), event("log_note", order=1))


def idle(name="idle"):
    return run(name, event("message", "Hello.", "user"))


def lines(runs):
    return "".join(json.dumps(run) + "\n" for run in runs)


def log(*runs, name="log.jsonl"):
    Path(name).write_text(lines(runs))
    return name


def many(count=600):
    """About 20 kB a run, so that a few hundred fill several partitions."""
    return [bad(f"t{number}") if number % 7 == 3 else good(f"t{number}", 20_000) for number in range(count)]


def call(name, call_id="c", **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def calling(*calls):
    return {"role": "assistant", "content": None, "tool_calls": list(calls)}
