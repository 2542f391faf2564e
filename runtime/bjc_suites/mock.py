"""The mock provider: free, instant and deterministic, with evalgate's outputs, latencies and costs."""

import re
from collections.abc import Callable, Mapping, Sequence

from bjc_suites.javascript import WHITESPACE, code_units, words
from bjc_suites.parts import Provider, Reply, Request

_VERBS: dict[str, Callable[[str], str]] = {
    "exactly": str,
    "echo": str,
    "json": str,
    "uppercase": str.upper,
    "lowercase": str.lower,
    "reverse": lambda body: body[::-1],
}
_BLANKS = "[{}]*+".format(WHITESPACE.replace("\n", ""))
_DIRECTIVE = re.compile(rf"^{_BLANKS}((?ai:{'|'.join(_VERBS)})){_BLANKS}:{_BLANKS}(.*)", re.MULTILINE)
_BUCKETS = 64
_USD_PER_1000_TOKENS = 0.002
_32_BITS = 0xFFFFFFFF


class Mock(Provider):
    """`fixtures` gives the reply to a prompt that holds a text, in any case. `degrade` spoils every other reply."""

    embeds = True

    def __init__(self, *, fixtures: Mapping[str, str] | None = None, degrade: bool = False) -> None:
        self._fixtures = fixtures or {}
        self._degrade = degrade

    def complete(self, request: Request) -> Reply:
        prompt = request.prompt
        if prompt is None:
            prompt = "\n".join(f"{message['role']}: {message['content']}" for message in request.messages)
        seed = _fnv1a(prompt)
        output = self._output(prompt, seed)
        cost = (_tokens(prompt) + _tokens(output)) / 1000 * _USD_PER_1000_TOKENS
        return Reply(output, request.model or "mock", int(5 + 50 * _mulberry32(seed) + 0.5), cost)

    def _output(self, prompt: str, seed: int) -> str:
        for text, reply in self._fixtures.items():
            if text.lower() in prompt.lower():
                return reply
        directives = _DIRECTIVE.findall(prompt)
        verb, body = directives[-1] if directives else ("echo", f"mock response for prompt hash {seed}")
        if self._degrade:
            body = f"{body[:-1] or body} [oops]" if body else "?"
        return _VERBS[verb.lower()](body)

    def samples(self, request: Request) -> bool:
        return False

    def embed(self, texts: Sequence[str], model: str | None) -> list[list[float]]:
        vectors = [[0.0] * _BUCKETS for _ in texts]
        for vector, text in zip(vectors, texts, strict=True):
            for word in words(text):
                vector[_fnv1a(word) % _BUCKETS] += 1
        return vectors


def _fnv1a(text: str) -> int:
    """The 32-bit hash of that name."""
    digest = 2166136261
    for unit in code_units(text):
        digest = (digest ^ unit) * 16777619 & _32_BITS
    return digest


def _mulberry32(seed: int) -> float:
    """The first draw of the random number generator of that name."""
    state = (seed + 0x6D2B79F5) & _32_BITS
    state = (state ^ state >> 15) * (state | 1) & _32_BITS
    state ^= (state + (state ^ state >> 7) * (state | 61)) & _32_BITS
    return (state ^ state >> 14) / 2**32


def _tokens(text: str) -> int:
    return (len(code_units(text)) + 3) // 4 or 1
