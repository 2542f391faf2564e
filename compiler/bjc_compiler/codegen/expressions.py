"""Expressions as Python.

Generated code never raises on a value from a log. A missing value is None, and an undecided one is an `Undecided` that
every helper passes on. Where an operator needs a certain kind of value, the operand is wrapped in a helper such as
`as_number`, which is given the operand as written, so that its message can name it.
"""

import ast
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, assert_never

from bjc_base.regex_safety import bounded
from bjc_compiler.codegen.context import TRUE, Code, Kind, Module, Scope
from bjc_compiler.codegen.python_text import Names, bracketed, literal
from bjc_compiler.core.forms import VALUE, Spread, Test
from bjc_grammar import ir
from bjc_grammar.functions import FUNCTIONS, Function
from bjc_grammar.printer import print_expression

_READERS = {
    "value": "given",
    "truth": "as_truth",
    "number": "as_number",
    "text": "as_text",
    "list": "as_list",
    "collection": "as_collection",
}
_ORDERINGS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_OPERATIONS = {"+": "add", "-": "sub", "*": "mul"}
_WORDS_OF_JSON = ("true", "false", "NaN", "Infinity", "-Infinity")
_ALWAYS_TEXT = ("content", "actor", "action")


def _scalar(value: ir.Value) -> Code:
    kinds: dict[type, Kind] = {bool: "truth", str: "text"}
    return Code(literal(value), kinds.get(type(value), "number"), sure=True)


def _is_plain_text(text: str) -> bool:
    """Whether `=` compares this literal only as text, since it is no number, list or object."""
    return not re.match(r"\s*[\[{]|-?\d[\d.eE+-]*\Z", text)


def _is_costly(expression: ir.Node) -> bool:
    return any(isinstance(node, ir.Loop | ir.Question | ir.Search | ir.Call) for node in expression.find(ir.Node))


def _reads_memory(expression: ir.Expression) -> bool:
    return any(isinstance(node, ir.Lookup | ir.MemoryValues) for node in expression.find(ir.Node))


def _python_can_join(truths: Sequence[Code]) -> bool:
    """Python's `and` stops at an undecided operand, though a later one may settle it: `undecided and False` is false.

    Its `or` forgets one. So they serve only if no undecided operand can come before one that is decided.
    """
    return all(truth.sure for truth in truths[:-1]) or all(truth.on_arguments for truth in truths)


class Writer:
    """Writes the expressions of one method."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.reads: set[str] = set()
        """Which of `fields`, `arguments`, `memory`, `budget` and `says` the code needs."""
        self._names: Names | None = None
        self._items: dict[tuple[tuple[str, ...], int], str] = {}
        self._charges = 0

    def local(self, name: str) -> str:
        self._names = self._names or Names(self.module.reserved)
        return self._names.claim(name)

    def opening(self, own_step: bool = False) -> list[str]:
        """The statements that must come before the code."""
        lines = []
        for name in ("fields", "arguments"):
            if name in self.reads:
                lines.append(f"{name} = {self.call(f'{name}_of', 'event')}")
        if "memory" in self.reads:
            arguments = ["hit", "own_step=True"] if own_step else ["hit"]
            lines.append(f"memory = {self.method('self.check.state.memory.seen_from', *arguments)}")
        if "budget" in self.reads:
            lines.append(f"budget = {self.call('Budget')}")
        return lines

    def call(self, helper: str, *arguments: str) -> str:
        return bracketed(f"{self.module.use(helper)}(", arguments, ")")

    def method(self, dotted_name: str, *arguments: str) -> str:
        """A call of a method of the prelude, such as `memory.get`. The linker copies only those that are called."""
        self.module.methods.add(dotted_name.rpartition(".")[2])
        return bracketed(f"{dotted_name}(", arguments, ")")

    def label(self, expression: ir.Expression, scope: Scope) -> str:
        renamed = scope.labels.get(expression.name) if isinstance(expression, ir.Local) else None
        return literal(renamed or print_expression(expression)[:200])

    def read_as(self, kind: Kind, expression: ir.Expression, scope: Scope) -> Code:
        """Code whose value is of this kind, or else undecided."""
        code = self.write(expression, scope)
        is_a_value = kind == "value" and code.kind != "any"
        is_a_collection = kind == "collection" and code.kind == "list"
        if kind in (code.kind, "any") or is_a_value or is_a_collection:
            return code
        return Code(self.call(_READERS[kind], code.text, self.label(expression, scope)), kind)

    def test(self, test: Test, scope: Scope) -> Code:
        if isinstance(test, ir.Like):
            return self._like(test)
        if isinstance(test, Spread):
            return self._spread(test, scope)
        return self.read_as("truth", test, scope)

    def _like(self, like: ir.Like) -> Code:
        """A folder that is deleted whole matches a glob for what is in it, but is not excused by one."""
        code = Code(self.call("fits", "event", literal(like.text), f"partly={not like.negated}"), "truth")
        return self.negation(code) if like.negated else code

    def _spread(self, spread: Spread, scope: Scope) -> Code:
        name = self.local("item")
        inner = replace(scope, names={VALUE: Code(name)}, labels={VALUE: print_expression(spread.field)})
        tests = f"{self.write(spread.test, inner).text} for {name} in {self.values(spread.field, scope)}"
        code = Code(f"{self.module.use('all_of' if spread.every else 'any_of')}({tests})", "truth")
        return self.negation(code) if spread.negated else code

    def values(self, read: ir.Field, scope: Scope) -> str:
        """The list of a field's values: one, unless its path has a `*`."""
        if not read.many:
            return f"[{self.write(read, scope).text}]"
        star = read.path.index(None)
        start = self.write(ir.Field(path=read.path[:star], own=read.own), scope)
        return self.call("every", start.text, *map(literal, read.path[star:]))

    def write(self, expression: ir.Expression, scope: Scope) -> Code:
        if isinstance(expression, ir.Reference):
            return self._reference(expression, scope)
        if isinstance(expression, ir.Construction):
            return self._construction(expression, scope)
        return self._operation(expression, scope)

    def _reference(self, expression: ir.Reference, scope: Scope) -> Code:
        match expression:
            case ir.Field():
                return self._own_field(expression.path) if expression.own else self._field(expression.path, scope)
            case ir.Local():
                return scope.names[expression.name]
            case ir.ConstantRef():
                return self.module.constants[expression.name]
            case ir.Lookup():
                self.reads.add("memory")
                keys = (self.write(key, scope).text for key in expression.keys)
                return Code(self.method("memory.get", literal(expression.name), *keys))
            case ir.MemoryValues():
                self.reads.add("memory")
                return Code(self.method("memory.values", literal(expression.name)), "collection")
            case ir.Path():
                return self._path(self.write(expression.base, scope), expression.path)
            case ir.Index():
                base, key = (self.write(part, scope).text for part in (expression.base, expression.index))
                return Code(self.call("index", base, key, self.label(expression.index, scope)))
            case _:
                assert_never(expression)

    def _field(self, path: Sequence[str | None], scope: Scope) -> Code:
        self.reads.add(scope.fields)
        if not path or path[0] is None:
            return self._path(Code(scope.fields), path)
        return self._path(Code(f"{scope.fields}.get({literal(path[0])})"), path[1:])

    def _own_field(self, path: Sequence[str | None]) -> Code:
        match name := path[0]:
            case "args":
                return self._path(Code(self.call("given_arguments", "event")), path[1:])
            case "value":
                return self._path(Code(self.call("value_of", "event")), path[1:])
            case "kind":
                return Code(self.call("kind", "event"), "text", sure=True)
            case "step":
                return Code('int(hit["moment"])', "number", sure=True)
            case "time":
                self.module.use("keep_time")
                return Code(self.call("time_of", "hit"))
            case "error" | "denied":
                return Code(self.call("flag", "event", f"event.{name}"))
            case "agent" | "server":
                return Code(f"event.{name}")
        assert name in _ALWAYS_TEXT, name
        if name == "content":
            self.module.use("text")  # With it, the module turns content of any type into text.
        return Code(f"event.{name}", "text", sure=True)

    def _path(self, base: Code, path: Sequence[str | None]) -> Code:
        star = path.index(None) if None in path else len(path)
        if star:
            base = Code(self.call("at", base.text, *map(literal, path[:star])))
        return Code(self.call("flat", base.text, *map(literal, path[star + 1 :]))) if star < len(path) else base

    def _construction(self, expression: ir.Construction, scope: Scope) -> Code:
        match expression:
            case ir.Scalar():
                return _scalar(expression.value)
            case ir.Duration():
                unit = ir.SECONDS_IN[expression.unit]
                if isinstance(expression.amount, int):
                    return _scalar(expression.amount * unit)
                return self._arithmetic(literal(expression.amount), "*", str(unit))  # Exactly, as floats would not.
            case ir.ListOf() | ir.ObjectOf() | ir.Comprehension():
                code = self._collection(expression, scope)
                return Code(self.call("within_size", code.text), code.kind) if _reads_memory(expression) else code
            case ir.Aggregate():
                return self._aggregate(FUNCTIONS[expression.function], expression, scope)
            case ir.Call():
                return self._call(FUNCTIONS[expression.function], expression.arguments, scope)
            case ir.Question():
                self.reads.add("says")
                return Code(f"says({literal(expression.question)})", "truth", sure=True)
            case _:
                assert_never(expression)

    def _collection(self, expression: ir.ListOf | ir.ObjectOf | ir.Comprehension, scope: Scope) -> Code:
        match expression:
            case ir.ListOf():
                items = [self.write(item, scope) for item in expression.items]
                return self._built("list_of", bracketed("[", (item.text for item in items), "]"), items, "list")
            case ir.ObjectOf():
                values = [self.write(value, scope) for value in expression.values]
                pairs = {literal(key): value.text for key, value in zip(expression.keys, values, strict=True)}
                display = bracketed("{", map(": ".join, pairs.items()), "}")
                return self._built("object_of", display, values, "collection")
            case ir.Comprehension():
                return Code(self.call("list_of", self._each(expression.item, expression.loop, scope, "any")), "list")

    def _built(self, helper: str, display: str, parts: list[Code], kind: Kind) -> Code:
        sure = all(part.sure for part in parts)
        return Code(display if sure else self.call(helper, display), kind, sure)

    def _python(self, function: Function) -> str:
        names = (node.id for node in ast.walk(ast.parse(function.python)) if isinstance(node, ast.Name))
        self.module.helpers.update(names)
        return function.python

    def _aggregate(self, function: Function, aggregate: ir.Aggregate, scope: Scope) -> Code:
        if function.takes == "truths":
            return Code(bracketed(f"{self._python(function)}(", [self.truths(aggregate, scope)], ")"), function.gives)
        numbers = self.call("list_of", self._each(aggregate.item, aggregate.loop, scope, "number"))
        return Code(self.call("call", self._python(function), numbers), function.gives)

    def truths(self, aggregate: ir.Aggregate, scope: Scope) -> str:
        """What `any`, `all` or `count` judges for each item, with the `if` of its `for` worked in."""
        condition, where = aggregate.item, aggregate.loop.where
        if where and FUNCTIONS[aggregate.function].passed_over:
            condition = ir.If(condition=where, then=condition)
        elif where:
            condition = ir.Logic(operator="and", operands=(where, condition))
        return self._each(condition, aggregate.loop.model_copy(update={"where": None}), scope, "truth")

    def _call(self, function: Function, arguments: Sequence[ir.Expression], scope: Scope) -> Code:
        assert function.takes != "truths"
        if function.takes != "numbers":
            values = [self._charged(function.takes, argument, scope) for argument in arguments]
        elif len(arguments) == 1:
            items = self._charged("list", arguments[0], scope)
            values = [self.call("numbers_in", items, self.label(arguments[0], scope))]
        else:
            numbers = (self.read_as("number", argument, scope).text for argument in arguments)
            values = [self.call("list_of", bracketed("[", numbers, "]"))]
        return Code(self.call("call", self._python(function), *values), function.gives)

    def _charged(self, kind: Kind, expression: ir.Expression, scope: Scope) -> str:
        """A value that is gone through. If a loop does so for each of its items, that is charged to the budget."""
        code = self.read_as(kind, expression, scope)
        reads_the_item = any(local.name in scope.looping for local in expression.find(ir.Local))
        own_item = isinstance(expression, ir.Local | ir.Path) and reads_the_item
        is_small = kind == "number" or (code.sure and kind != "collection")
        if not scope.looping or own_item or is_small:
            return code.text
        self.reads.add("budget")
        self._charges += 1
        return self.method("budget.charge", code.text)

    def loop(self, loop: ir.Loop, scope: Scope) -> tuple[str, Scope]:
        """The Python name for an item, and the scope inside the loop."""
        # Loops that stand apart can share a name. The depth keeps nested ones from doing so.
        if (loop.names, scope.depth) not in self._items:
            self._items[loop.names, scope.depth] = self.local("_".join(loop.names))
        item = self._items[loop.names, scope.depth]
        if len(loop.names) == 1:
            names = {loop.names[0]: Code(item)}
        else:
            parts = self.call("unpacked", item, str(len(loop.names)))
            names = {name: Code(f"{parts}[{place}]") for place, name in enumerate(loop.names)}
        return item, replace(scope, names=scope.names | names, looping=frozenset(loop.names), depth=scope.depth + 1)

    def _each(self, body: ir.Expression, loop: ir.Loop, scope: Scope, kind: Kind) -> str:
        over = self._charged("collection", loop.over, scope)
        item, inner = self.loop(loop, scope)
        charges = self._charges
        value = self.read_as(kind, body, inner).text
        if loop.where:
            value = self.call("choose", self.read_as("truth", loop.where, inner).text, value)
        values = self.call("each", over, f"lambda {item}: {value}")
        return self.method("budget.limit", values) if self._charges > charges else values

    def _operation(self, expression: ir.Operation, scope: Scope) -> Code:
        match expression:
            case ir.Arithmetic():
                left, right = (self.read_as("number", side, scope).text for side in (expression.left, expression.right))
                return self._arithmetic(left, expression.operator, right)
            case ir.Comparison():
                return self._comparison(expression, scope)
            case ir.Search():
                return self._search(expression, scope)
            case ir.Present():
                return Code(self.call("exists", self.write(expression.operand, scope).text), "truth")
            case ir.Not():
                return self.negation(self.read_as("truth", expression.operand, scope))
            case ir.Logic():
                # Questions go last, so that none is asked once another operand has settled it.
                operands = sorted(expression.operands, key=lambda operand: any(operand.find(ir.Question)))
                codes = [self.read_as("truth", operand, scope) for operand in operands]
                return self.joined(expression.operator, codes, lazily=any(map(_is_costly, operands[1:])))
            case ir.If():
                return self._choice(expression, scope)
            case _:
                assert_never(expression)

    def _arithmetic(self, left: str, operator: str, right: str) -> Code:
        if operator == "/":
            return Code(self.call("divide", left, right), "number")
        return Code(self.call("calculate", left, self.module.use(_OPERATIONS[operator]), right), "number")

    def _choice(self, choice: ir.If, scope: Scope) -> Code:
        if choice.otherwise is None:
            return self.write(ir.Logic(operator="or", operands=(ir.Not(operand=choice.condition), choice.then)), scope)
        condition = self.read_as("truth", choice.condition, scope)
        then, otherwise = self.write(choice.then, scope), self.write(choice.otherwise, scope)
        kind = then.kind if then.kind == otherwise.kind else "any"
        return Code(self.call("choose", condition.text, then.text, otherwise.text), kind)

    def negation(self, code: Code) -> Code:
        return Code(self.call("negate", code.text), "truth", code.sure)

    def joined(self, operator: Literal["and", "or"], codes: Sequence[Code], lazily: bool = False) -> Code:
        """`and` or `or` of truths."""
        if operator == "or" and TRUE in codes:
            return TRUE
        codes = list(dict.fromkeys(code for code in codes if code != TRUE))
        if len(codes) < 2:
            return codes[0] if codes else TRUE
        if _python_can_join(codes):
            return Code(f" {operator} ".join(code.operand for code in codes), "truth", codes[-1].sure, loose=True)
        if lazily:
            return self._joined_lazily(operator, codes)
        return self._any_or_all(operator, [code.text for code in codes])

    def _any_or_all(self, operator: str, truths: list[str]) -> Code:
        helper = self.module.use("all_of" if operator == "and" else "any_of")
        return Code(bracketed(f"{helper}([", truths, "])"), "truth")

    def _joined_lazily(self, operator: str, codes: Sequence[Code]) -> Code:
        """`(truth := first) is not False and all_of([truth, second])`, which skips `second` if it cannot matter."""
        goes_on = "is not False and" if operator == "and" else "is True or"
        names = {self.local("truth"): code for code in codes[:-1]}
        steps = [f"({name} := {code.text}) {goes_on}" for name, code in names.items()]
        steps.append(self._any_or_all(operator, [*names, codes[-1].text]).text)
        return Code(" ".join(steps), "truth", loose=True)

    def _comparison(self, comparison: ir.Comparison, scope: Scope) -> Code:
        operator, left, right = comparison.operator, comparison.left, comparison.right
        if operator in _ORDERINGS:
            first, second = self.read_as("number", left, scope), self.read_as("number", right, scope)
            return Code(self.call("compare", first.text, self.module.use(_ORDERINGS[operator]), second.text), "truth")
        if operator == "contains":
            whole, part = self.write(left, scope), self.read_as("text", right, scope)
            if whole.kind == "text" and whole.sure and part.sure:
                return Code(f"{part.text} in {whole.text}", "truth", sure=True)
            return Code(self.call("contains", self._charged("any", left, scope), part.text), "truth")
        if operator == "!=":
            return self.negation(self._equality(self.read_as("value", left, scope), right, scope))
        value = self.write(left, scope)
        if operator == "=":
            is_argument = isinstance(left, ir.Field) and not (left.own or left.path[1:] or scope.of_act)
            return self._equality(value, right, scope, is_argument)
        if isinstance(right, ir.ListOf) and (texts := self._texts(right.items)):
            return self._one_of(value, texts)
        return Code(self.call("among", value.text, self._charged("collection", right, scope)), "truth")

    def _equality(self, value: Code, right: ir.Expression, scope: Scope, is_argument: bool = False) -> Code:
        if not (texts := self._texts([right])):
            return Code(self.call("equal", value.text, self.read_as("value", right, scope).text), "truth")
        if is_argument and _is_plain_text(texts[0]) and texts[0] not in _WORDS_OF_JSON:
            # Only a string has this text.
            return Code(f"{value.text} == {literal(texts[0])}", "truth", on_arguments=True)
        return self._one_of(value, texts)

    def _texts(self, choices: Sequence[ir.Expression]) -> list[str]:
        """Their texts, if they are all literals that compare as text. In version 1, every string does."""
        texts = []
        for choice in choices:
            value = choice.value if isinstance(choice, ir.Scalar) else None
            if isinstance(value, bool):
                texts.append(json.dumps(value))
            elif isinstance(value, str) and (self.module.version == 1 or _is_plain_text(value)):
                texts.append(value)
            else:
                return []
        return texts

    def _one_of(self, value: Code, texts: list[str]) -> Code:
        if value.kind == "text" and value.sure:
            test = f"== {literal(texts[0])}" if len(texts) == 1 else f"in {literal(tuple(texts))}"
            return Code(f"{value.text} {test}", "truth", sure=True)
        return Code(self.call("one_of", value.text, *map(literal, texts)), "truth")

    def _search(self, search: ir.Search, scope: Scope) -> Code:
        regex, longest, needs = bounded(search.regex, search.ignore_case)
        arguments = [self._charged("any", search.operand, scope), self.module.regex(regex, search.ignore_case)]
        if longest is None:
            return Code(self.call("matches", *arguments), "truth")
        limits = [str(longest), self.module.regex(needs, search.ignore_case)]
        return Code(self.call("matches_if_short", *arguments, *limits), "truth")


def define_constant(module: Module, constant: ir.Constant) -> None:
    module.definitions[constant.name] = constant.value
    writer = Writer(module)
    code = writer.write(constant.value, Scope())
    name = module.names.claim(constant.name).upper()
    module.assignments += [*writer.opening(), f"{name}: {module.use('Any')} = {code.text}"]
    module.constants[constant.name] = Code(name, code.kind, code.sure)
