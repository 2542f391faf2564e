"""A small support agent that needs no model. Set SKIP_REPEAT_NOTES=1 to give it a bug for the gate to catch."""

import json
import os
import re
from typing import Any

ORDER_TOTALS = {61: 45, 62: 80, 70: 950}
REFUND_LIMIT = 200
RIGHT_CODE = "4821"


def run(task: dict[str, Any]) -> list[dict[str, Any]]:
    """Takes a case of the suite, and returns the conversation as chat messages."""
    messages: list[dict[str, Any]] = task["messages"]

    def call(tool: str, result: dict[str, Any], **arguments: Any) -> None:
        call_id = f"call-{len(messages)}"
        function = {"name": tool, "arguments": json.dumps(arguments)}
        messages.append(
            {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]}
        )
        messages.append({"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)})

    def say(text: str) -> list[dict[str, Any]]:
        return [*messages, {"role": "assistant", "content": text}]

    verified = RIGHT_CODE in task["prompt"]
    call("verify_identity", {"status": "passed" if verified else "failed"}, method="email_code")
    if not verified:
        return say("That code does not match, so I cannot change anything yet.")

    orders = [int(order) for order in re.findall(r"order (\d+)", task["prompt"])]
    if any(ORDER_TOTALS[order] > REFUND_LIMIT for order in orders):
        return say("A refund of that size needs a supervisor, who will write to you today.")
    for place, order in enumerate(orders):
        call("issue_refund", {"status": "sent"}, order=order, amount=ORDER_TOTALS[order])
        if place == 0 or not os.environ.get("SKIP_REPEAT_NOTES"):
            call("log_note", {"saved": True}, order=order, text="Refunded at the customer's request.")
    return say(f"I have refunded {sum(ORDER_TOTALS[order] for order in orders)} in all.")
