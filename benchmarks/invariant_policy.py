"""Times invariant-ai on the chat messages in standard input. It runs in invariant-ai's environment, without bjc."""

import json
import os
import sys
from timeit import repeat

from invariant.analyzer import LocalPolicy  # The default `Policy` would send the messages to a remote service.

POLICY = """
from invariant import count

raise "refund of an order that was not looked up" if:
    (refund: ToolCall)
    refund is tool:refund
    count(max=0):
        (lookup: ToolCall) -> refund
        lookup is tool:get_order
        lookup.function.arguments.order == refund.function.arguments.order
"""

os.environ["INVARIANT_MAX_ITERATIONS"] = str(10**9)
messages = json.load(sys.stdin)
policy = LocalPolicy.from_string(POLICY)
jobs = {
    "guard": lambda: policy.analyze_pending(messages[:-1], messages[-1:]),
    "judge": lambda: policy.analyze(messages),
}
assert all(len(job().errors) == 1 for job in jobs.values())
print(json.dumps({name: min(repeat(job, number=1, repeat=2)) for name, job in jobs.items()}))
