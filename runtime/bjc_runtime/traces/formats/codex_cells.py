"""The calls that Codex makes from the JavaScript of an `exec` cell.

The rollout has a record of each one that ran to its end. The others are found in the cell's code.
"""

import re
from math import inf
from typing import Any

from bjc_runtime.traces.formats.codex_items import item_folder, item_result
from bjc_runtime.traces.parts import Call, Gap, Part, ToolResult, is_refusal
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import MISSHAPEN, Time, as_text, decode, first

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`"""
_TOKEN = re.compile(rf"//[^\n]*+|/\*.*?(?:\*/|\Z)|({_STRING}|-?\d[\d.]*+|[\w$]++|\S)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_RECORDED_NAMES = {
    "web__run": "web_search",
    "image_gen__imagegen": "image_generation",
    "multi_agent_v1__wait_agent": "wait",
}
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


class Cells:
    """Adds the calls of a rollout's cells to its timeline, each once.

    Say a cell's code runs `a` and `b`, and only `a` has a record when the cell's output comes. Then `b` is added from
    the code, with an id made up for it. If its record comes after all, that is only its result.
    """

    def __init__(self, timeline: Timeline) -> None:
        self.open: dict[str | None, tuple[str, list[Call]]] = {}
        """For each cell that has no output yet, its code and the calls that were recorded since it began."""
        self.last_start: float = 0
        """When the latest cell began, in seconds."""
        self._timeline = timeline
        self._unrecorded: dict[str, str] = {}
        """The id made up for each call that was read from code, by its likeness."""
        self._results: list[Part] = []
        """They are held until something follows them in time, so that calls which ran side by side share a step."""
        self._last_end_ms: float = 0

    def take_results(self) -> list[Part]:
        results, self._results = self._results, []
        return results

    def add_recorded(self, call: Call, item: dict[str, Any], event: dict[str, Any], time: Time) -> None:
        result = item_result(item)
        is_from_earlier = not self.open or event.get("started_at_ms", inf) < self.last_start * 1000
        if is_from_earlier and (made_up := self._unrecorded.pop(_likeness(call), None)):
            result.id = made_up
            self._results.append(result)
            return
        origin = f"item {call.id}"
        call.joins = bool(self._results) and event.get("started_at_ms", inf) < self._last_end_ms
        if not call.joins:
            self._timeline.add(self.take_results(), time, origin)
        self._last_end_ms = max(self._last_end_ms, event.get("completed_at_ms", 0))
        (added,) = self._timeline.add([call], time, origin)
        added.cwd = item_folder(item) or added.cwd
        self._results.append(result)
        for _, recorded in self.open.values():
            recorded.append(call)

    def close(self, link: str | None, output: str) -> list[Part]:
        """The calls in a cell's code that have no record: they were refused, failed early, or have not ended."""
        code, recorded = self.open.pop(link)
        names, likenesses = {call.name for call in recorded}, set(map(_likeness, recorded))
        missing: list[Part] = []
        for call in written_calls(code):
            if isinstance(call, Gap):
                missing += [] if recorded else [call]
            elif call.name not in names or (_is_literal_command(call) and _likeness(call) not in likenesses):
                call.id = self._unrecorded[_likeness(call)] = f"{link}.{len(missing)}"
                missing.append(call)
        error = output.partition("Script error:\n")[2] if output.startswith("Script failed") else ""
        if error and missing and isinstance(stopped := missing[0], Call):  # The cell stopped at the first of them.
            self._unrecorded.pop(_likeness(stopped), None)
            missing.append(ToolResult(error, stopped.id, error=True, denied=is_refusal(error)))
        elif is_refusal(error):
            missing.append(Gap("a call in an `exec` cell was refused, and the log does not say what it was"))
        return missing


def _is_literal_command(call: Call) -> bool:
    return call.name == "exec_command" and isinstance(call.arguments, dict)


def _likeness(call: Call) -> str:
    return f"{call.name} {as_text(first(call.arguments, 'cmd') or call.arguments)}"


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
