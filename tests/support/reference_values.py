"""Expressions for the reference interpreter, written from the language's definition. It shares no code with bjc's own.

A missing value is None. A node or a function that it does not know raises NotImplementedError.
"""

import json
import operator
import re
from datetime import UTC, datetime
from fractions import Fraction
from itertools import groupby

from bjc_grammar import ir

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}


class Special:
    def __init__(self, name):
        self.name = name

    def __repr__(self):
        return self.name

    def __bool__(self):
        raise TypeError(f"{self.name} is neither true nor false")


UNDECIDED, UNSEEN = Special("UNDECIDED"), Special("UNSEEN")


def special(*values):
    return any(isinstance(value, Special) for value in values)


def every(truths):
    truths = list(truths)
    return False if any(truth is False for truth in truths) else UNDECIDED if special(*truths) else True


def some(truths):
    truths = list(truths)
    return True if any(truth is True for truth in truths) else UNDECIDED if special(*truths) else False


def flip(truth, negated=True):
    return truth if truth is UNDECIDED else truth != negated


def text(value):
    if isinstance(value, str):
        return value
    return re.sub(r"\.0\b", "", json.dumps(value, separators=(",", ":"), default=float))


def parsed(value):
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def number(value):
    value = parsed(value)
    return Fraction(str(value)) if type(value) in (int, float, Fraction) else None


def structure(value):
    return parsed(value) if isinstance(parsed(value), list | dict) else value


def members(value):
    value = structure(value)
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else None


def equal(a, b):
    if a is None or b is None:
        return a is b
    if isinstance(a, str) and isinstance(b, str):
        return a == b
    if None not in (number(a), number(b)):
        return number(a) == number(b)
    x, y = structure(a), structure(b)
    if isinstance(x, list) and isinstance(y, list):
        return len(x) == len(y) and all(map(equal, x, y))
    if isinstance(x, dict) and isinstance(y, dict):
        return set(x) == set(y) and all(equal(x[key], y[key]) for key in x)
    return text(a) == text(b)


def child(value, key):
    value = structure(value)
    if isinstance(value, list):
        place = number(key)
        return value[int(place)] if place in range(-len(value), len(value)) else None
    return value.get(text(key)) if isinstance(value, dict) else None


def spread(value, path):
    if not path:
        return [value]
    if path[0] is not None:
        return spread(child(value, path[0]), path[1:])
    items = members(value)
    return [None] if items is None else [found for item in items for found in spread(item, path[1:])]


def follow(value, path):
    if special(value) or value is None or not path:
        return value
    return spread(value, path) if path[0] is None else follow(child(value, path[0]), path[1:])


def compare(how, left, right):
    if special(left, right) or right is None:
        return UNDECIDED
    if how in ORDERINGS:
        return UNDECIDED if None in (number(left), number(right)) else ORDERINGS[how](number(left), number(right))
    if how == "!=":
        return UNDECIDED if left is None else not equal(left, right)
    if how == "=":
        return equal(left, right)
    if how == "contains":
        return left is not None and text(right) in text(left)
    if how == "in":
        items = structure(right)
        return (
            left is not None and any(equal(left, item) for item in items) if members(items) is not None else UNDECIDED
        )
    raise NotImplementedError(how)


def search(value, node):
    if special(value):
        return UNDECIDED
    return value is not None and bool(re.search(node.regex, text(value), re.I if node.ignore_case else 0))


def time(value):
    if number(value) is not None:
        return number(value)
    try:
        moment = datetime.fromisoformat(text(value))
    except ValueError:
        return UNDECIDED
    return number((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


def words(value):
    runs = groupby(text(value), lambda letter: letter.isalnum() or letter in "_-.@#/+")
    return [word for inside, run in runs if inside and (word := "".join(run).strip(".-"))]


def reduce(name, values):
    amounts = [number(value) for value in values]
    if None in amounts or (name != "sum" and not amounts):
        return UNDECIDED
    return {"sum": sum, "min": min, "max": max}[name](amounts)


def apply(name, arguments):
    if special(*arguments) or any(argument is None for argument in arguments):
        return UNDECIDED
    first, *others = map(structure, arguments)
    if name in ("sum", "min", "max"):
        return reduce(name, arguments) if others else reduce(name, first) if isinstance(first, list) else UNDECIDED
    if name in ("zip", "distinct") and not all(isinstance(value, list) for value in (first, *others)):
        return UNDECIDED
    match name:
        case "len":
            return len(first) if isinstance(first, list | dict | str) else UNDECIDED
        case "abs":
            return UNDECIDED if number(first) is None else abs(number(first))
        case "lower":
            return text(arguments[0]).lower()
        case "words":
            return words(arguments[0])
        case "time":
            return time(arguments[0])
        case "zip":
            return list(map(list, zip(first, others[0], strict=True))) if len(first) == len(others[0]) else UNDECIDED
        case "distinct":
            kept = []
            for item in first:
                kept += [] if any(equal(item, other) for other in kept) else [item]
            return kept
    raise NotImplementedError(name)


class Context:
    """What an expression can read. `memory` has, for each name, the value under each tuple of keys."""

    def __init__(self, fields=None, own=None, constants=None, memory=None, ask=None, names=None):
        self.fields, self.own, self.constants, self.memory, self.ask = fields, own, constants, memory, ask
        self.names = names or {}

    def naming(self, names):
        return Context(self.fields, self.own, self.constants, self.memory, self.ask, self.names | names)

    def truth(self, node):
        value = self.value(node)
        return value if isinstance(value, bool) else UNDECIDED

    def turns(self, loop):
        """A context for each item, or None if the `for` cannot take its value."""
        over = self.value(loop.over)
        items = None if special(over) else members(over)
        if items is None:
            return None
        width = len(loop.names)
        rows = [[item] if width == 1 else structure(item) for item in items]
        rows = [row if isinstance(row, list) and len(row) == width else [UNDECIDED] * width for row in rows]
        return [self.naming(dict(zip(loop.names, row, strict=True))) for row in rows]

    def passes(self, loop):
        return self.truth(loop.where) if loop.where else True

    def collect(self, node):
        turns = self.turns(node.loop)
        if turns is None or special(*(turn.passes(node.loop) for turn in turns)):
            return UNDECIDED
        values = [turn.value(node.item) for turn in turns if turn.passes(node.loop)]
        return UNDECIDED if special(*values) else values

    def aggregate(self, node):
        if node.function in ("sum", "min", "max"):
            values = self.collect(node)
            return UNDECIDED if values is UNDECIDED else reduce(node.function, values)
        turns = self.turns(node.loop)
        if turns is None:
            return UNDECIDED
        pairs = [(turn.passes(node.loop), turn.truth(node.item)) for turn in turns]
        if node.function == "all":
            return every(some([flip(passes), truth]) for passes, truth in pairs)
        truths = list(map(every, pairs))
        if node.function == "count":
            return UNDECIDED if special(*truths) else sum(truths)
        if node.function == "any":
            return some(truths)
        raise NotImplementedError(node.function)

    def by_keys(self, keys, find):
        if any(key is UNDECIDED for key in keys):
            return UNDECIDED
        return UNSEEN if any(key is None or key is UNSEEN for key in keys) else find()

    def value(self, node):
        match node:
            case ir.Scalar():
                return node.value
            case ir.Duration():
                return number(node.amount) * SECONDS[node.unit]
            case ir.Field(own=True):
                return follow(self.own[node.path[0]], node.path[1:])
            case ir.Field():
                return follow(self.fields, node.path)
            case ir.Local():
                return self.names[node.name]
            case ir.ConstantRef():
                return Context(constants=self.constants).value(self.constants[node.name])
            case ir.Lookup():
                keys = [self.value(key) for key in node.keys]
                return self.by_keys(keys, lambda: self.memory[node.name].get(tuple(map(text, keys)), UNSEEN))
            case ir.MemoryValues():
                return list(self.memory[node.name].values())
            case ir.Path():
                return follow(self.value(node.base), node.path)
            case ir.Index():
                base, key = self.value(node.base), self.value(node.index)
                if base is UNDECIDED:
                    return base
                return self.by_keys([key], lambda: base if base is UNSEEN else child(base, key))
            case ir.ListOf():
                items = [self.value(item) for item in node.items]
                return UNDECIDED if special(*items) else items
            case ir.ObjectOf():
                items = [self.value(item) for item in node.values]
                return UNDECIDED if special(*items) else dict(zip(node.keys, items, strict=True))
            case ir.Comprehension():
                return self.collect(node)
            case ir.Aggregate():
                return self.aggregate(node)
            case ir.Call():
                return apply(node.function, [self.value(argument) for argument in node.arguments])
            case ir.Question():
                return self.ask(node.question)
        return self.operation(node)

    def operation(self, node):
        match node:
            case ir.Arithmetic():
                left, right = (None if special(v) else number(v) for v in map(self.value, (node.left, node.right)))
                if None in (left, right) or (node.operator == "/" and right == 0):
                    return UNDECIDED
                return ARITHMETIC[node.operator](left, right)
            case ir.Comparison():
                return compare(node.operator, self.value(node.left), self.value(node.right))
            case ir.Search():
                return search(self.value(node.operand), node)
            case ir.Present():
                value = self.value(node.operand)
                return value if value is UNDECIDED else value is not None and value is not UNSEEN
            case ir.Not():
                return flip(self.truth(node.operand))
            case ir.Logic():
                return {"and": every, "or": some}[node.operator](map(self.truth, node.operands))
            case ir.If(otherwise=None):
                return some([flip(self.truth(node.condition)), self.truth(node.then)])
            case ir.If():
                condition = self.truth(node.condition)
                return condition if special(condition) else self.value(node.then if condition else node.otherwise)
        raise NotImplementedError(type(node).__name__)
