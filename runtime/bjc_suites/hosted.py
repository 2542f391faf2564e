"""The providers that the model layer serves: openai, anthropic, groq and openrouter."""

from collections.abc import Sequence

from bjc_models.endpoints import PROVIDERS
from bjc_models.model import Model
from bjc_suites.parts import Invalid, NotScored, Provider, Reply, Request, ToolCall

_EMBEDDING_MODELS = {"openai": "text-embedding-3-small", "openrouter": "openai/text-embedding-3-small"}


class Hosted(Provider):
    def __init__(self, name: str, models: Model) -> None:
        self.name = name
        self.model = models.using(name)
        self.embeds = name in _EMBEDDING_MODELS
        if not self.model.available:
            hint = f"set {PROVIDERS[name].key_variable}, or try the suite with --provider mock"
            raise Invalid(f"the provider `{name}` is not set up", hint=hint)

    def complete(self, request: Request) -> Reply:
        model = self.model.using(self.name, request.model)
        reply = model.chat(
            request.messages,
            tools=request.tools or (),
            temperature=request.temperature,
            max_tokens=request.max_tokens,
            sample=request.repeat,
        )
        if reply.cut and not (reply.text.strip() or reply.tool_calls):
            raise NotScored("the model ran out of tokens before it gave any output; raise `maxTokens`")
        calls = [ToolCall(call.name, call.arguments) for call in reply.tool_calls]
        return Reply(reply.text, reply.model or model.name, reply.latency_ms, reply.cost, calls)

    def samples(self, request: Request) -> bool:
        return request.temperature != 0

    def embed(self, texts: Sequence[str], model: str | None) -> list[list[float]]:
        return self.model.using(self.name, model or _EMBEDDING_MODELS[self.name]).embed(texts)
