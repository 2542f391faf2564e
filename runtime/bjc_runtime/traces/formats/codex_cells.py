"""Finds the calls that the JavaScript of a Codex `exec` cell makes, for those that the rollout has no record of."""

import re
from typing import Any

from bjc_runtime.traces.parts import Call, Gap
from bjc_runtime.traces.values import MISSHAPEN, as_text, decode

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`"""
_TOKEN = re.compile(rf"//[^\n]*+|/\*.*?(?:\*/|\Z)|({_STRING}|-?\d[\d.]*+|[\w$]++|\S)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_RECORDED_NAMES = {
    "web__run": "web_search",
    "image_gen__imagegen": "image_generation",
    "multi_agent_v1__wait_agent": "wait",
}
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def written_calls(code: str) -> list[Call | Gap]:
    """Each `tools.NAME(...)`. Arguments that are not a literal are kept as text, which marks them as not read."""
    tokens = [token for token in _TOKEN.findall(code) if token] + [""] * 4
    constants: dict[str, str] = {}
    calls: list[Call | Gap] = []
    for at, token in enumerate(tokens):
        if token == "const" and tokens[at + 2] == "=" and tokens[at + 4] == ";":
            constants[tokens[at + 1]] = tokens[at + 3]
        elif token == "tools" and tokens[at + 1] == "." and tokens[at + 3] == "(":
            calls.append(_call(tokens[at + 2], _arguments(tokens, at + 4), constants))
        elif _may_reach_tools(token, tokens[at - 1]):
            calls.append(Gap("an `exec` cell uses tools in a way that the log does not record"))
    return calls


def _may_reach_tools(token: str, previous: str) -> bool:
    if token.startswith("`"):
        return "await tools." in token
    return token in ("tools", "globalThis", "eval", "Function") and previous != "."


def _arguments(tokens: list[str], start: int) -> list[str]:
    """The tokens up to the first parenthesis. A literal holds none, so whatever is cut short there was not one."""
    end = start
    while tokens[end] not in ("(", ")", ""):
        end += 1
    return tokens[start : end + (tokens[end] != ")")]


def _call(name: str, tokens: list[str], constants: dict[str, str]) -> Call:
    name, server = _RECORDED_NAMES.get(name, name), None
    if name.startswith("mcp__"):
        server, _, name = name.removeprefix("mcp__").partition("__")
    else:
        name = name.rpartition("__")[2]  # A record names the tool without its namespace.
    try:
        arguments = _literal(tokens, constants)
    except MISSHAPEN:
        return Call(name, "".join(tokens), server=server)
    return Call(name, arguments, server=server, free_text=name == "apply_patch")


def _literal(tokens: list[str], constants: dict[str, str]) -> Any:
    """Rewrites it as JSON: `{cmd: 'ls',}` becomes `{"cmd":"ls"}`."""
    pieces = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if following != ":":
            token = constants.get(token, token)
        if token[:1] in ('"', "'", "`") and len(token) > 1:
            if token[0] == "`" and "${" in token:
                raise ValueError("a template")
            pieces.append(as_text([_ESCAPE.sub(_unescaped, token[1:-1])])[1:-1])
        elif following == ":":
            pieces.append(f'"{token}"')
        elif token != "," or following not in ("}", "]", ""):
            pieces.append(token)
    return decode("".join(pieces) or "{}")


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code, 16)) if code else _ESCAPED.get(escape[3], escape[3])
