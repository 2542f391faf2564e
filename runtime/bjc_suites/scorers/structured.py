"""Scorers for JSON output and tool calls."""

import json
from typing import Any, NoReturn

from msgspec import field

from bjc_models.replies import ToolCall
from bjc_suites.javascript import WHITESPACE, as_text
from bjc_suites.parts import Invalid, NotNegative, Reply, Scalar, Score, Scorer, below, pass_or_fail
from bjc_suites.schemas import Schema, compile_schema
from bjc_suites.suite_file import slip_for


def _not_json(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")


_parse = json.JSONDecoder(parse_constant=_not_json).decode


class JsonSchema(Scorer):
    schema: Schema = True

    def __post_init__(self) -> None:
        with below("schema"):
            self.violations = compile_schema(self.schema)

    def score(self, reply: Reply) -> Score:
        try:
            value = _parse(reply.output)
        except ValueError as error:
            return Score(0.0, False, f"not JSON: {error}")
        problems = self.violations(value)
        return Score(0.0, False, problems) if problems else self.score_valid(value)

    def score_valid(self, value: Any) -> Score:
        return Score(1.0, True, "valid")


class JsonNonempty(JsonSchema):
    min_keys: NotNegative = 1
    reject_blank_strings: bool = True
    reject_nulls: bool = True

    def score_valid(self, value: Any) -> Score:
        leaves = self._leaves(value)
        return pass_or_fail(leaves >= self.min_keys, f"{leaves} filled in, of the {self.min_keys:g} needed")

    def _leaves(self, value: Any) -> int:
        if isinstance(value, dict | list):
            return sum(map(self._leaves, value.values() if isinstance(value, dict) else value))
        if isinstance(value, str):
            return bool(value.strip(WHITESPACE)) or not self.reject_blank_strings
        return value is not None or not self.reject_nulls


class ToolCalls(Scorer):
    allowed_tools: list[Scalar]
    schemas: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.allowed_tools:
            raise Invalid("`allowedTools` is empty", "allowedTools")
        self.allowed = [*map(as_text, self.allowed_tools)]
        self.violations = {}
        unchecked = frozenset(self.allowed).difference(self.schemas)
        for tool, schema in self.schemas.items():
            with below("schemas", tool):
                if tool not in self.allowed and (meant := slip_for(tool, unchecked)):
                    raise Invalid(f"`{tool}` is not an allowed tool", hint=f"did you mean `{meant}`?")
                self.violations[tool] = compile_schema(schema)

    def score(self, reply: Reply) -> Score:
        calls = reply.tool_calls or _written_call(reply.output)
        if not calls:
            return Score(0.0, False, "no tool was called, and the output is not a JSON object with a `name`")
        problems = "; ".join(filter(None, map(self._problem, calls)))
        return pass_or_fail(not problems, problems or f"called {', '.join(call.name for call in calls)}")

    def _problem(self, call: ToolCall) -> str:
        if call.name not in self.allowed:
            return f"`{call.name}` is not an allowed tool"
        if not isinstance(call.arguments, dict):
            return f"the arguments of `{call.name}` are not an object"
        problems = self.violations[call.name](call.arguments) if call.name in self.violations else ""
        return problems and f"`{call.name}`: {problems}"


def _written_call(output: str) -> list[ToolCall]:
    try:
        call = _parse(output)
    except ValueError:
        return []
    named = isinstance(call, dict) and isinstance(call.get("name"), str)
    return [ToolCall(call["name"], call.get("arguments"))] if named else []
