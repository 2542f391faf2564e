"""A scriptable model server on loopback, which speaks OpenAI's APIs and Anthropic's.

    with ModelServer(answer("yes")) as server:
        bjc("judge", ..., env=server.env)
        assert len(server.requests) == 2

The script's items are used in order, and the last one repeats. An item is text, a dict (sent as JSON text), a
`Response`, or a function from the `Received` request to one of those.
"""

import json
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    path: str
    headers: dict
    """Names are in lower case."""
    body: dict

    @property
    def prompt(self):
        return "\n".join(str(message["content"]) for message in self.body.get("messages", ()))

    @property
    def event_ids(self):
        """The events that a judge's question shows."""
        return re.findall(r"(?m)^\[([^\]\s]+)\] ", self.prompt)

    @property
    def items(self):
        """What a judge wants answered, such as `q1` or `q2:e5`, each with its question."""
        questions = dict(re.findall(r"(?m)^(q\d+)\. (.*)", self.prompt))
        listed = re.search(r"(?m)^Items to answer: (.*)", self.prompt)[1].split(", ")
        return {item: questions[item.partition(":")[0]] for item in listed}


@dataclass
class Response:
    text: str | dict = ""
    tool_calls: list = field(default_factory=list)
    """Pairs of a name and its arguments."""
    embeddings: list | None = None
    cut: bool = False
    tokens: tuple | None = None
    """In and out. By default, a quarter of the characters."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: dict | bytes | None = None
    """Sent as it is, in the place of a model's reply."""
    delay: float = 0
    drip: float = 0
    """Seconds between the bytes of the body."""


def failure(status, message="scripted failure", retry_after=0.01):
    return Response(status=status, body={"error": {"message": message}}, headers={"Retry-After": str(retry_after)})


def answer(choice, reasoning="Scripted.", citations=None):
    """Answers all of a judge's questions, each by default citing the event that it is about, or the last one shown.

    `choice` may be a function of the question and that event's line. If it gives None, the question is passed over.
    """

    def reply(request):
        answers = []
        for item, question in request.items.items():
            event = item.partition(":")[2] or request.event_ids[-1]
            line = re.search(rf"(?m)^\[{event}\] .*", request.prompt)[0]
            if chosen := choice(question, line) if callable(choice) else choice:
                cited = [event] if citations is None else citations
                answers.append({"item": item, "reasoning": reasoning, "citations": cited, "answer": chosen})
        return {"answers": answers}

    return reply


def _reply_body(request, response):
    text = response.text if isinstance(response.text, str) else json.dumps(response.text)
    tokens_in, tokens_out = response.tokens or (len(request.prompt) // 4 + 1, len(text) // 4 + 1)
    model = request.body["model"]
    if request.path.endswith("/embeddings"):
        vectors = response.embeddings or [
            [float(text.lower().count(letter)) for letter in "etaoinshrdlu"] for text in request.body["input"]
        ]
        data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return {"object": "list", "model": model, "data": data, "usage": {"prompt_tokens": tokens_in}}
    if request.path.endswith("/responses"):
        output = [{"type": "reasoning"}, {"type": "message", "content": [{"type": "output_text", "text": text}]}]
        for n, (name, arguments) in enumerate(response.tool_calls):
            output.append(
                {"type": "function_call", "call_id": f"c{n}", "name": name, "arguments": json.dumps(arguments)}
            )
        usage = {"input_tokens": tokens_in, "output_tokens": tokens_out}
        return {"object": "response", "model": model, "status": "completed", "output": output, "usage": usage}
    if request.path.endswith("/messages"):
        calls = response.tool_calls
        uses = [{"type": "tool_use", "id": f"toolu_{n}", "name": c[0], "input": c[1]} for n, c in enumerate(calls)]
        return {
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [{"type": "text", "text": text}] * bool(text) + uses,
            "stop_reason": "max_tokens" if response.cut else "tool_use" if uses else "end_turn",
            "usage": {"input_tokens": tokens_in, "output_tokens": tokens_out},
        }
    message = {"role": "assistant", "content": text}
    if response.tool_calls:
        message["content"] = text or None
        message["tool_calls"] = [
            {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (name, arguments) in enumerate(response.tool_calls)
        ]
    finish = "length" if response.cut else "tool_calls" if response.tool_calls else "stop"
    return {
        "object": "chat.completion",
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": tokens_in, "completion_tokens": tokens_out},
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Received(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        response = self.server.respond(request)
        sent = _reply_body(request, response) if response.body is None else response.body
        data = sent if isinstance(sent, bytes) else json.dumps(sent).encode()
        try:
            self.send_response(response.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **response.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            for piece in [data[n : n + 1] for n in range(len(data))] if response.drip else [data]:
                self.wfile.write(piece)
                time.sleep(response.drip)
        except ConnectionError:  # The client gave up on a stall.
            self.close_connection = True

    def log_message(self, *arguments):
        pass


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, *script, latency=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = list(script) or [answer("yes")]
        self.latency = latency
        self.requests = []
        self.most_at_once = 0
        self.root = f"http://127.0.0.1:{self.server_port}"
        """The base URL for the anthropic provider."""
        self.url = f"{self.root}/v1"
        self.env = {"OPENAI_BASE_URL": self.url}
        self._at_once = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            item = self.script.pop(0) if len(self.script) > 1 else self.script[0]
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        item = item(request) if callable(item) else item
        response = item if isinstance(item, Response) else Response(item)
        self._closing.wait(self.latency + response.delay)
        with self._lock:
            self._at_once -= 1
        return response

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may hang up.
            super().handle_error(request, address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self.shutdown()
        self.server_close()
