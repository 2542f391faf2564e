"""One conversation, in each message dialect."""

from tests.support.logs import calls, returns, says, user

ORDERS = {"a": 7, "b": 8}
CHAT = [
    {"role": "system", "content": "Be brief."},
    user("Where are 7 and 8?"),
    calls(*((link, "track", {"order": order}) for link, order in ORDERS.items()), text="Looking."),
    returns("b", "lost"),
    returns("a", '{"city": "Graz"}'),
    says("Graz, and lost."),
]
RESULTS = {"b": "lost", "a": '{"city": "Graz"}'}
ANTHROPIC = [
    user([{"type": "text", "text": "Where are 7 and 8?"}]),
    says(
        [
            {"type": "thinking", "thinking": "Two orders.", "signature": "s"},
            {"type": "text", "text": "Looking."},
            *({"type": "tool_use", "id": link, "name": "track", "input": {"order": n}} for link, n in ORDERS.items()),
        ]
    ),
    user([{"type": "tool_result", "tool_use_id": link, "content": text} for link, text in RESULTS.items()]),
    says([{"type": "text", "text": "Graz, and lost."}]),
]
RESPONSES = [
    user([{"type": "input_text", "text": "Where are 7 and 8?"}]),
    {"type": "reasoning", "summary": []},
    {"type": "message", **says([{"type": "output_text", "text": "<think>Two orders.</think>Looking."}])},
    *(
        {"type": "function_call", "id": "fc_1", "call_id": link, "name": "track", "arguments": f'{{"order": {order}}}'}
        for link, order in ORDERS.items()
    ),
    *({"type": "function_call_output", "call_id": link, "output": text} for link, text in RESULTS.items()),
    says("Graz, and lost."),
]
LANGCHAIN = [
    {"type": "human", "content": "Where are 7 and 8?"},
    {
        "type": "ai",
        "content": "Looking.",
        "tool_calls": [{"id": link, "name": "track", "args": {"order": order}} for link, order in ORDERS.items()],
        "additional_kwargs": {"tool_calls": CHAT[2]["tool_calls"]},
    },
    *({"type": "tool", "tool_call_id": link, "content": text} for link, text in RESULTS.items()),
    {"type": "ai", "content": "Graz, and lost."},
]
CONSTRUCTORS = [{"lc": 1, "type": "constructor", "id": ["m"], "kwargs": message} for message in LANGCHAIN]
STORED = [{"type": message["type"], "data": message} for message in LANGCHAIN]


GEMINI = [
    {"role": "user", "parts": [{"text": "Where are 7 and 8?", "function_call": None, "inline_data": None}]},
    {
        "role": "model",
        "parts": [
            {"text": "Two orders.", "thought": True},
            {"text": "Looking."},
            *({"functionCall": {"id": link, "name": "track", "args": {"order": n}}} for link, n in ORDERS.items()),
        ],
    },
    {"role": "user", "parts": [{"functionResponse": {"id": link, "response": text}} for link, text in RESULTS.items()]},
    {"role": "model", "parts": [{"text": "Graz, and lost."}]},
]
BEDROCK = [
    user([{"text": "Where are 7 and 8?"}]),
    says(
        [
            {"text": "Looking."},
            *({"toolUse": {"toolUseId": link, "name": "track", "input": {"order": n}}} for link, n in ORDERS.items()),
        ]
    ),
    user([{"toolResult": {"toolUseId": link, "content": [{"text": text}]}} for link, text in RESULTS.items()]),
    says([{"text": "Graz, and lost."}]),
]
PYDANTIC = [
    {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": "Where are 7 and 8?"}]},
    {
        "kind": "response",
        "parts": [
            {"part_kind": "text", "content": "Looking."},
            *(
                {"part_kind": "tool-call", "tool_call_id": link, "tool_name": "track", "args": {"order": order}}
                for link, order in ORDERS.items()
            ),
        ],
    },
    {
        "kind": "request",
        "parts": [
            {"part_kind": "tool-return", "tool_call_id": link, "content": text} for link, text in RESULTS.items()
        ],
    },
    {"kind": "response", "parts": [{"part_kind": "text", "content": "Graz, and lost."}]},
]
DIALECTS = [CHAT, ANTHROPIC, RESPONSES, LANGCHAIN, CONSTRUCTORS, STORED, GEMINI, BEDROCK, PYDANTIC]
