"""A syntax tree's literals and expressions to the IR. Each public method is named for its rule in judge.lark.

A malformed token is reported and replaced by a harmless stand-in, so that the rest is still checked.
"""

import json
import math
from collections.abc import Callable, Collection
from typing import Any

from lark import Token, Transformer, v_args
from lark.tree import Meta

from bjc_grammar import ir
from bjc_grammar.names import DefinedNames
from bjc_grammar.problems import Problems, suggest
from bjc_grammar.spelling import FOREIGN_LITERALS, read_path, read_regex
from bjc_grammar.syntax import span_of

Keys = tuple[ir.Expression, ...]


def with_span(method: Callable[..., object], _rule: str, children: list[object], meta: Meta) -> object:
    """Calls the method of a rule, and gives the node that it built the place of that rule in the text."""
    built = method(*children)
    return built.model_copy(update={"span": span_of(meta)}) if isinstance(built, ir.Node) else built


def with_locals(node: ir.NodeT, names: Collection[str]) -> ir.NodeT:
    """The node in which these names, from `with` or `for`, hide the fields that they were taken for."""

    def resolved(field: Any) -> Any:
        name, *rest = field.path
        if field.own or name not in names:
            return field
        local = ir.Local(name=name, span=field.span)
        return ir.Path(base=local, path=tuple(rest), span=field.span) if rest else local

    return node.rewrite(ir.Field, resolved) if names else node


@v_args(wrapper=with_span)
class ExpressionBuilder(Transformer[Token, Any]):
    def __init__(self, text: str, names: DefinedNames, problems: Problems) -> None:
        super().__init__(visit_tokens=False)
        self._text = text
        self._names = names
        self._problems = problems

    def choice(self, condition: ir.Expression, then: ir.Expression, otherwise: ir.Expression | None) -> ir.If:
        return ir.If(condition=condition, then=then, otherwise=otherwise)

    def disjunction(self, *operands: ir.Expression) -> ir.Logic:
        return ir.Logic(operator="or", operands=operands)

    def conjunction(self, *operands: ir.Expression) -> ir.Logic:
        return ir.Logic(operator="and", operands=operands)

    def negated(self, operand: ir.Expression) -> ir.Not:
        return ir.Not(operand=operand)

    def comparison(self, left: ir.Expression, operator: Token, right: ir.Expression) -> ir.Comparison:
        # The text is looked at, since `null` in backticks is a real field.
        written = self._text[right.span.start : right.span.end] if isinstance(right, ir.Field) else ""
        if hint := FOREIGN_LITERALS.get(written):
            self._problems.add(right.span, f"`{written}` is not a value in this language", hint)
        return ir.Comparison(operator=operator.value, left=left, right=right)

    def search(self, operand: ir.Expression, regex: Token) -> ir.Search:
        body, _, flags = regex[1:].rpartition("/")
        if flags not in ("", "i"):
            hint = r"the only flag is `i`; write others inside, as in /(?s).../, and a slash as \/"
            self._report(regex, f"unknown regular expression flags `{flags}`", hint)
        return ir.Search(operand=operand, regex=read_regex(body), ignore_case=flags == "i")

    def present(self, operand: ir.Expression) -> ir.Present:
        return ir.Present(operand=operand)

    def arithmetic(self, left: ir.Expression, operator: Token, right: ir.Expression) -> ir.Arithmetic:
        return ir.Arithmetic(operator=operator.value, left=left, right=right)

    def path(self, base: ir.Expression, keys: Token) -> ir.Field | ir.Path:
        path = self._path(keys)
        if isinstance(base, ir.Field | ir.Path):
            return base.model_copy(update={"path": base.path + path})
        return ir.Path(base=base, path=path)

    def keys(self, *keys: ir.Expression) -> Keys:
        return keys

    def index(self, base: ir.Expression, keys: Keys) -> ir.Lookup | ir.Index:
        if isinstance(base, ir.MemoryValues):
            return ir.Lookup(name=base.name, keys=keys)
        is_undefined = isinstance(base, ir.ConstantRef) and base.name not in self._names.constants
        if len(keys) > 1 and not is_undefined:
            self._problems.add(keys[1].span, "only a memory with keys takes several", "write x[a][b]")
        return ir.Index(base=base, index=keys[0])

    def scalar(self, token: Token) -> ir.Scalar:
        if token.type == "STRING":
            return ir.Scalar(value=self._string(token))
        return ir.Scalar(value=self._number(token) if token.type == "NUMBER" else token == "true")

    def duration(self, amount: Token, word: Token) -> ir.Duration:
        unit: Any = word.removesuffix("s") + "s"
        return ir.Duration(amount=self._number(amount), unit=unit)

    def reference(self, variable: Token) -> ir.ConstantRef | ir.Lookup | ir.MemoryValues:
        """A name that is not defined is taken for a constant, until it turns out to be a variable or a mistake."""
        name = variable[1:]
        if name not in self._names.memories:
            return ir.ConstantRef(name=name)
        return ir.MemoryValues(name=name) if self._names.memories[name] else ir.Lookup(name=name)

    def question(self, text: Token) -> ir.Question:
        return ir.Question(question=self._string(text))

    def call(self, function: Token, *arguments: ir.Expression) -> ir.Call:
        return ir.Call(function=function.value, arguments=arguments)

    def aggregate(self, function: Token, item: ir.Expression, loop: ir.Loop) -> ir.Aggregate:
        return ir.Aggregate(function=function.value, item=with_locals(item, loop.names), loop=loop)

    def list_of(self, *items: ir.Expression) -> ir.ListOf:
        return ir.ListOf(items=items)

    def comprehension(self, item: ir.Expression, loop: ir.Loop) -> ir.Comprehension:
        return ir.Comprehension(item=with_locals(item, loop.names), loop=loop)

    def pair(self, key: Token, value: ir.Expression) -> tuple[Token, ir.Expression]:
        return key, value

    def object_of(self, *pairs: tuple[Token, ir.Expression]) -> ir.ObjectOf:
        values: dict[str, ir.Expression] = {}
        for key, value in pairs:
            if values.setdefault(self._string(key), value) is not value:
                self._report(key, f"this object already has the key {key}", "remove one")
        return ir.ObjectOf(keys=tuple(values), values=tuple(values.values()))

    def group(self, inner: ir.Expression) -> ir.Expression:
        return inner

    def loop(self, *parts: Any) -> ir.Loop:
        *words, over, where = parts
        names = tuple(map(self._local_name, words))
        return ir.Loop(names=names, over=over, where=where and with_locals(where, names))

    def field(self, text: Token) -> ir.Field:
        return ir.Field(path=self._path(text), own=text.startswith("@"))

    def _report(self, token: Token, message: str, hint: str) -> None:
        self._problems.add(span_of(token), message, hint)

    def _choice(self, word: Token, what: str, choices: tuple[str, ...]) -> Any:
        if word in choices:
            return word.value
        self._report(word, f"`{word}` is not {what}", suggest(word, choices))
        return choices[0]

    def _path(self, token: Token) -> tuple[str | None, ...]:
        if path := read_path(token[1:] if token.startswith(("@", ".")) else token):
            return path
        hint = "join keys with single dots; a key is a word, `*`, or in backticks"
        if "*" in token.replace(".*", ""):
            hint = "to multiply, put spaces around `*`"
        self._report(token, "this is not a field", hint)
        return (token.value,)

    def _local_name(self, token: Token) -> str:
        match read_path(token):
            case (str(name),):
                return name
        self._report(token, f"`{token}` cannot name a value", "use one word, such as `item`")
        return str(token)

    def _string(self, token: Token | None) -> str:
        """Empty if the string is optional and was left out."""
        if token is None:
            return ""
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
