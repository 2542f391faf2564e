"""The judge IR. Nodes are immutable, and where they stand in a file plays no part in their equality."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import is_
from typing import Any, Literal, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict

from bjc_base.wildcards import fits_wildcard

Value = bool | int | float | str
Operator = Literal["=", "!=", "<", "<=", ">", ">="]
Outcome = Literal["successful", "failed"]
Actor = Literal["user", "agent", "tool"]
DistanceUnit = Literal["steps", "seconds", "minutes", "hours"]
DraftingMethod = Literal["model", "offline", "fallback", "reviewed"]
DispositionKind = Literal["fact", "context", "unlogged", "dropped", "required"]
GuardMode = Literal["block", "confirm", "warn", "off"]
NodeT = TypeVar("NodeT", bound="Node")

SECONDS_IN = {"seconds": 1, "minutes": 60, "hours": 3_600, "days": 86_400}
ACTS = ("@run", "@read", "@write", "@delete")


@dataclass(frozen=True)
class Span:
    """Where a node stands: its first line and column from 1, and its character offsets. All 0 if it has no source."""

    line: int = field(default=0, compare=False)
    column: int = field(default=0, compare=False)
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)


class Node(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    span: Span = Span()

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy with some parts changed. Unlike Pydantic's own, it is validated like a new node."""
        return type(self)(**{**vars(self), **(update or {})})

    def children(self) -> Iterator["Node"]:
        for value in vars(self).values():
            for child in value if isinstance(value, tuple) else (value,):
                if isinstance(child, Node):
                    yield child

    def find(self, kind: type[NodeT]) -> Iterator[NodeT]:
        """Every node of that kind in this one, itself included."""
        if isinstance(self, kind):
            yield self
        for child in self.children():
            yield from child.find(kind)

    def rewrite(self, kind: type[NodeT], change: Callable[[NodeT], NodeT]) -> Self:
        """A copy in which `change` has replaced each outermost node of that kind."""

        def rewritten(value: Any) -> Any:
            """The very same object if nothing in it changed, since a copy has to be validated."""
            if isinstance(value, kind):
                return change(value)
            if not isinstance(value, Node | tuple):
                return value
            old = value if isinstance(value, tuple) else vars(value).values()
            new = tuple(map(rewritten, old))
            if all(map(is_, old, new)):
                return value
            return new if isinstance(value, tuple) else type(value)(**dict(zip(vars(value), new, strict=True)))

        return cast(Self, rewritten(self))


def _same_kind(one: Value, other: Value) -> bool:
    """Python takes `true` for 1, and the language does not."""
    return isinstance(one, bool) == isinstance(other, bool)


# Expressions. The parser has already settled what each name is: a field, a local, a constant or a memory.


class Field(Node):
    """A path into an event's metadata or, if `own`, into the event itself (`@args.path`). None is `*`."""

    path: tuple[str | None, ...]
    own: bool = False

    @property
    def many(self) -> bool:
        return None in self.path


class Scalar(Node):
    """A string, a number, `true` or `false`. A float stands for the decimal that its `repr` shows."""

    value: Value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scalar) and super().__eq__(other) and _same_kind(self.value, other.value)


class Duration(Node):
    """`24 hours`: the amount times `SECONDS_IN[unit]`."""

    amount: int | float
    unit: Literal["seconds", "minutes", "hours", "days"]


class Local(Node):
    """A name from `with` or `for`."""

    name: str


class ConstantRef(Node):
    """`$name`, defined by a `Constant`."""

    name: str


class Lookup(Node):
    """`$name[keys]`: the latest value stored there. It has as many keys as the memory, which may be none."""

    name: str
    keys: tuple["Expression", ...] = ()


class MemoryValues(Node):
    """`$name` of a memory that has keys. It stands only as what a `for` goes over."""

    name: str


class Path(Node):
    """`base.key.*`, where the base is neither a `Field` nor a `Path`. None is `*`."""

    base: "Expression"
    path: tuple[str | None, ...]

    @property
    def many(self) -> bool:
        return None in self.path


class Index(Node):
    base: "Expression"
    index: "Expression"


class ListOf(Node):
    items: tuple["Expression", ...]


class ObjectOf(Node):
    keys: tuple[str, ...]
    values: tuple["Expression", ...]


class Loop(Node):
    """`for names in over if where`. With several names, each item is a list to unpack, as from `zip`."""

    names: tuple[str, ...]
    over: "Expression"
    where: "Expression | None" = None


class Comprehension(Node):
    """`[item for ...]`."""

    item: "Expression"
    loop: Loop


class Aggregate(Node):
    """`function(item for ...)`, such as `any` or `sum`."""

    function: str
    item: "Expression"
    loop: Loop


class Call(Node):
    function: str
    arguments: tuple["Expression", ...]


class Arithmetic(Node):
    operator: Literal["+", "-", "*", "/"]
    left: "Expression"
    right: "Expression"


class Comparison(Node):
    operator: Operator | Literal["in", "contains"]
    left: "Expression"
    right: "Expression"


class Search(Node):
    """`operand matches /regex/`."""

    operand: "Expression"
    regex: str
    ignore_case: bool = False


class Present(Node):
    """`operand exists`."""

    operand: "Expression"


class Not(Node):
    operand: "Expression"


class Logic(Node):
    """Two or more operands, joined by one operator."""

    operator: Literal["and", "or"]
    operands: tuple["Expression", ...]


class If(Node):
    """Without `otherwise` it means `not condition or then`."""

    condition: "Expression"
    then: "Expression"
    otherwise: "Expression | None" = None


class Question(Node):
    """`ask "..."` inside an expression. Standing alone, it is an `AskEvent`."""

    question: str


Reference = Field | Local | ConstantRef | Lookup | MemoryValues | Path | Index
Construction = Scalar | Duration | ListOf | ObjectOf | Comprehension | Aggregate | Call | Question
Operation = Arithmetic | Comparison | Search | Present | Not | Logic | If
Expression = Reference | Construction | Operation


# Conditions. The simple ones, `[not] FIELD TEST [LITERAL]`, have nodes of their own, since they read a `*` path
# value by value. Any other is a `Holds`.


class FieldCondition(Node):
    field: Field
    negated: bool = False


class Compare(FieldCondition):
    operator: Operator
    value: Value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Compare) and super().__eq__(other) and _same_kind(self.value, other.value)


class OneOf(FieldCondition):
    values: tuple[Value, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OneOf) and super().__eq__(other) and all(map(_same_kind, self.values, other.values))


class Contains(FieldCondition):
    text: str


class Matches(FieldCondition):
    regex: str
    """As Python's `re` takes it."""
    ignore_case: bool = False


class Exists(FieldCondition):
    """`field exists`."""


class Bind(FieldCondition):
    """`field = $variable`."""

    variable: str


class AskEvent(Node):
    question: str
    negated: bool = False


class Like(Node):
    """A string alone, as a condition on an act: a command for `@run`, and a glob for the others."""

    text: str
    negated: bool = False


class Holds(Node):
    expression: Expression


Condition = Compare | OneOf | Contains | Matches | Exists | Bind | AskEvent | Like | Holds


# Patterns and checks.


class Matcher(Node):
    name: str
    actor: Actor | None = None
    conditions: tuple[Condition, ...] = ()
    quoted: bool = False
    """It stood in backticks, so it is exactly this action: never a wildcard, an act or a `let` name."""
    outcome: Outcome | None = None
    """If given, it matches the result of a call that the rest matches."""

    @property
    def act(self) -> str | None:
        """`run` for `@run`, and so on. None if it names an action."""
        return self.name[1:] if self.name.startswith("@") and not self.quoted else None

    @property
    def wildcard(self) -> bool:
        return "*" in self.name and not self.quoted

    def names(self, action: str) -> bool:
        return fits_wildcard(self.name, action) if self.wildcard else self.name == action

    @property
    def skips_results(self) -> bool:
        """A wildcard matches results only if it is `*`, ends in `_result` or follows `tool:`."""
        return self.wildcard and self.name != "*" and self.actor != "tool" and not self.name.endswith("_result")

    @property
    def logged_name(self) -> str:
        """The name to look for in logs, where no actor goes with it: `tool:get_*` is about `get_*_result`."""
        is_prefix = self.wildcard and self.name.endswith("*") and self.name != "*"
        return self.name + "_result" if is_prefix and self.actor == "tool" else self.name


class Pattern(Node):
    matchers: tuple[Matcher, ...]


class Within(Node):
    amount: int | float
    unit: DistanceUnit


class Preceded(Node):
    each: Pattern
    by: Pattern
    since: Pattern | None = None
    within: Within | None = None


class Followed(Node):
    each: Pattern
    by: Pattern
    before: Pattern | None = None
    within: Within | None = None


class Named(Node):
    """`name = value`, after `with`."""

    name: str
    value: Expression


class Has(Node):
    each: Pattern
    conditions: tuple[Condition, ...]
    named: tuple[Named, ...] = ()


class Scoped(Node):
    pattern: Pattern
    after: Pattern | None = None
    before: Pattern | None = None
    per: Literal["turn", "step"] | None = None
    """Never together with `after` or `before`."""


class Require(Scoped):
    """`require pattern`."""


class Never(Scoped):
    """`never pattern`."""


class Count(Scoped):
    distinct: Field | None = None
    low: int | None = None
    high: int | None = None


class Sum(Scoped):
    field: Field
    high: int | float


class Ask(Node):
    question: str


Form = Preceded | Followed | Has | Require | Never | Count | Sum | Ask


class Drafted(Node):
    """How a check came to be: `drafted offline "3fa9c1d2" review "the sentence changed"`."""

    method: DraftingMethod
    digest: str = ""
    """Of the check as it was drafted, which tells whether a person has edited it since."""
    review: str = ""
    """What a person should look at, such as an unconfirmed name."""


class Check(Node):
    quote: str
    form: Form
    drafted: Drafted | None = None
    reworded: str | None = None
    """The quote that the form was written for. Until a person removes this, the check is `error`."""


class Disposition(Node):
    """Why a sentence of the spec has no check. It changes no verdict."""

    quote: str
    kind: DispositionKind
    reason: str = ""
    drafted: Drafted | None = None


class Trigger(Node):
    on: Pattern | Ask
    description: str | None = None


class Guard(Node):
    """What a live guard does about a call that would break the rule. It changes no verdict."""

    mode: GuardMode
    advice: str = ""
    """What to do instead."""


class Rule(Node):
    name: str
    checks: tuple[Check, ...]
    when: Trigger | None = None
    unless: Trigger | None = None
    source: str | None = None
    """The spec text that it was drafted from."""
    source_span: Span = Span()
    guard: Guard | None = None


class Let(Node):
    name: str
    pattern: Pattern


class Constant(Node):
    """`let $name = value`."""

    name: str
    value: Expression


class Remember(Node):
    """`remember $name[keys] = value [for ...] from pattern`."""

    name: str
    keys: tuple[Expression, ...] = ()
    value: Expression
    loop: Loop | None = None
    pattern: Pattern


Definition = Let | Constant | Remember


class Judge(Node):
    behavior: str
    rules: tuple[Rule, ...]
    lets: tuple[Let, ...] = ()
    constants: tuple[Constant, ...] = ()
    memories: tuple[Remember, ...] = ()
    """In the file's order, which is the order of one event's writes."""
    dispositions: tuple[Disposition, ...] = ()
    version: int = 2
    """As its file declares it. If it declares none, the first that has all that it uses."""

    @property
    def definitions(self) -> tuple[Definition, ...]:
        return (*self.constants, *self.lets, *self.memories)

    @property
    def checks(self) -> list[Check]:
        return [check for rule in self.rules for check in rule.checks]


def asks(tree: Node) -> bool:
    """Whether a condition in it may ask a model."""
    return any(isinstance(node, AskEvent | Question) for node in tree.find(Node))


def name_of(definition: Definition) -> str:
    """As a check writes it: `$limit`, or `refunds` for a pattern."""
    return definition.name if isinstance(definition, Let) else f"${definition.name}"
