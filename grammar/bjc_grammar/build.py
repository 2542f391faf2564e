"""A syntax tree to the IR. Each method is named for its rule in judge.lark.

A malformed token is reported and replaced by a harmless stand-in, so that the rest is still checked.
"""

import json
import math
from collections.abc import Callable
from typing import Any

from lark import Token, Transformer, v_args
from lark.tree import Meta

from bjc_grammar import ir
from bjc_grammar.problems import Problems, suggest
from bjc_grammar.spelling import ACTORS, VERSION, is_bare, read_name, read_path, read_regex
from bjc_grammar.syntax import span_of

Bounds = tuple[int | None, int | None]
Scope = ir.Pattern | None

_UNITS = ("steps", "seconds", "minutes", "hours")
_METHODS = ("model", "offline", "fallback", "reviewed")


def _with_span(method: Callable[..., object], _rule: str, children: list[object], meta: Meta) -> object:
    built = method(*children)
    return built.model_copy(update={"span": span_of(meta)}) if isinstance(built, ir.Node) else built


@v_args(wrapper=_with_span)
class Builder(Transformer[Token, Any]):
    def __init__(self, problems: Problems) -> None:
        super().__init__(visit_tokens=False)
        self._problems = problems

    def judge(self, _version: None, behavior: str | None, *items: ir.Let | ir.Rule) -> ir.Judge:
        rules = tuple(item for item in items if isinstance(item, ir.Rule))
        lets = tuple(item for item in items if isinstance(item, ir.Let))
        return ir.Judge(behavior=behavior or "", rules=rules, lets=lets)

    def version(self, number: Token) -> None:
        if number != str(VERSION):
            self._report(number, f"there is no version {number}", f"write `version {VERSION}`")

    def behavior(self, name: Token) -> str:
        return self._string(name) if name.type == "STRING" else self._name(name)

    def let(self, name: Token, pattern: ir.Pattern) -> ir.Let:
        if any(mark in name for mark in "`*@"):
            self._report(name, "a `let` name holds only letters, digits, `_`, `.` and `-`", "choose another name")
        return ir.Let(name=name.value, pattern=pattern)

    def rule(self, name: str, when: ir.Trigger | None, unless: ir.Trigger | None, *rest: Any) -> ir.Rule:
        *checks, source, _end = rest
        return ir.Rule(name=name, when=when, unless=unless, checks=tuple(checks), source=source)

    def trigger(self, on: ir.Pattern | ir.Ask, description: Token | None) -> ir.Trigger:
        return ir.Trigger(on=on, description=description and self._string(description))

    def source(self, *parts: Token) -> str:
        return "".join(map(self._string, parts))

    rule_head = check_head = source

    def check(self, quote: str, form: ir.Form, drafted: ir.Drafted | None) -> ir.Check:
        return ir.Check(quote=quote, form=form, drafted=drafted)

    def drafted(self, method: Token, *notes: Token | None) -> ir.Drafted:
        digest, review = (self._string(note) if note else "" for note in notes)
        return ir.Drafted(method=self._choice(method, "a way of drafting", _METHODS), digest=digest, review=review)

    def form(self, form: ir.Form) -> ir.Form:
        return form

    def preceded(self, each: ir.Pattern, by: ir.Pattern, since: Scope, within: ir.Within | None) -> ir.Preceded:
        return ir.Preceded(each=each, by=by, since=since, within=within)

    def followed(self, each: ir.Pattern, by: ir.Pattern, before: Scope, within: ir.Within | None) -> ir.Followed:
        return ir.Followed(each=each, by=by, before=before, within=within)

    def has(self, each: ir.Pattern, *conditions: ir.Condition) -> ir.Has:
        return ir.Has(each=each, conditions=conditions)

    def require(self, pattern: ir.Pattern, after: Scope, before: Scope) -> ir.Require:
        return ir.Require(pattern=pattern, after=after, before=before)

    def never(self, pattern: ir.Pattern, after: Scope, before: Scope) -> ir.Never:
        return ir.Never(pattern=pattern, after=after, before=before)

    def count(
        self, pattern: ir.Pattern, distinct: ir.Field | None, bounds: Bounds, after: Scope, before: Scope
    ) -> ir.Count:
        return ir.Count(pattern=pattern, distinct=distinct, low=bounds[0], high=bounds[1], after=after, before=before)

    def sum(self, field: ir.Field, pattern: ir.Pattern, high: Token, after: Scope, before: Scope) -> ir.Sum:
        return ir.Sum(field=field, pattern=pattern, high=self._number(high), after=after, before=before)

    def ask(self, question: Token) -> ir.Ask:
        return ir.Ask(question=self._string(question))

    def within(self, amount: Token, word: Token) -> ir.Within:
        unit = self._choice(word.update(value=word + "s") if word + "s" in _UNITS else word, "a unit", _UNITS)
        return ir.Within(amount=self._whole(amount) if word in ("step", "steps") else self._number(amount), unit=unit)

    def at_most(self, high: Token) -> Bounds:
        return None, self._whole(high)

    def at_least(self, low: Token) -> Bounds:
        return self._whole(low), None

    def between(self, low: Token, high: Token) -> Bounds:
        return self._whole(low), self._whole(high)

    def pattern(self, *matchers: ir.Matcher) -> ir.Pattern:
        return ir.Pattern(matchers=matchers)

    def matcher(self, actor: Token | None, name: Token, *conditions: ir.Condition) -> ir.Matcher:
        chosen = self._choice(actor, "an actor", ACTORS) if actor else None
        return ir.Matcher(actor=chosen, name=self._name(name), quoted=not is_bare(name), conditions=conditions)

    def condition(self, negation: Token | None, test: ir.Condition) -> ir.Condition:
        return test.model_copy(update={"negated": True}) if negation else test

    def compare(self, field: ir.Field, operator: Token, value: Token) -> ir.Compare | ir.Bind:
        if value.type == "VARIABLE" and operator == "=":
            return ir.Bind(field=field, variable=value[1:])
        return ir.Compare(field=field, operator=operator.value, value=self._value(value))

    def one_of(self, field: ir.Field, *values: Token) -> ir.OneOf:
        return ir.OneOf(field=field, values=tuple(map(self._value, values)))

    def contains(self, field: ir.Field, text: Token) -> ir.Contains:
        value = self._value(text)
        if text.type not in ("STRING", "VARIABLE"):
            self._report(text, "`contains` takes a string", f'write "{text}"')
        return ir.Contains(field=field, text=str(value))

    def matches(self, field: ir.Field, regex: Token) -> ir.Matches:
        body, _, flags = regex[1:].rpartition("/")
        if flags not in ("", "i"):
            hint = r"the only flag is `i`; write others inside, as in /(?s).../, and a slash as \/"
            self._report(regex, f"unknown regular expression flags `{flags}`", hint)
        return ir.Matches(field=field, regex=read_regex(body), ignore_case=flags == "i")

    def exists(self, field: ir.Field) -> ir.Exists:
        return ir.Exists(field=field)

    def ask_event(self, question: Token) -> ir.AskEvent:
        return ir.AskEvent(question=self._string(question))

    def field(self, text: Token) -> ir.Field:
        if path := read_path(text.removeprefix("@")):
            return ir.Field(path=path, own=text.startswith("@"))
        self._report(text, "this is not a field", "join keys with single dots; a key is a word, `*`, or in backticks")
        return ir.Field(path=(text.value,))

    def _report(self, token: Token, message: str, hint: str) -> None:
        self._problems.add(span_of(token), message, hint)

    def _choice(self, word: Token, what: str, choices: tuple[str, ...]) -> Any:
        if word in choices:
            return word.value
        self._report(word, f"`{word}` is not {what}", suggest(word, choices))
        return choices[0]

    def _name(self, token: Token) -> str:
        name = read_name(token.value)
        if name is None:
            self._report(token, "this is not a name", "put all of it in backticks; a field goes in parentheses")
        return token.value if name is None else name

    def _value(self, token: Token) -> ir.Value:
        if token.type == "VARIABLE":
            self._report(token, "a variable can only be bound, with `=`", f"write `FIELD = {token}`, or use a literal")
            return 0
        if token.type == "STRING":
            return self._string(token)
        return self._number(token) if token.type == "NUMBER" else token == "true"

    def _string(self, token: Token) -> str:
        try:
            return str(json.loads(token, strict=False))
        except json.JSONDecodeError as error:
            at = ir.Span(span_of(token).line, span_of(token).column + error.pos)
            self._problems.add(at, "this is not a JSON escape", r"write a backslash as \\")
            return token[1:-1]

    def _number(self, token: Token) -> int | float:
        if not math.isfinite(float(token)):
            self._report(token, "this number is too large", "to compare it as text, put it in double quotes")
            return 1
        try:
            number: int | float = json.loads(token)
        except json.JSONDecodeError:
            self._report(token, "a number cannot start with 0", f'drop the zero, or write "{token}" for the text')
            return 1
        return number

    def _whole(self, token: Token) -> int:
        number = self._number(token)
        if number < 0 or number != int(number):
            self._report(token, f"expected a whole number, found `{token}`", "events and steps count 0, 1, 2...")
            return 1
        return int(number)
