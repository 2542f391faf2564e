"""The judge IR. Nodes are immutable, and where they stand in a file plays no part in their equality."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from bjc_base.wildcards import fits_wildcard

Value = bool | int | float | str
Operator = Literal["=", "!=", "<", "<=", ">", ">="]
NodeT = TypeVar("NodeT", bound="Node")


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

    def find(self, kind: type[NodeT]) -> Iterator[NodeT]:
        """Every node of that kind in this one, itself included."""
        if isinstance(self, kind):
            yield self
        for value in vars(self).values():
            for child in value if isinstance(value, tuple) else (value,):
                if isinstance(child, Node):
                    yield from child.find(kind)

    def rewrite(self, kind: type[NodeT], change: Callable[[NodeT], NodeT]) -> Self:
        """A copy in which `change` has replaced each outermost node of that kind."""

        def rewritten(value: Any) -> Any:
            if isinstance(value, kind):
                return change(value)
            if isinstance(value, Node):
                return value.model_copy(update={name: rewritten(child) for name, child in value})
            return tuple(map(rewritten, value)) if isinstance(value, tuple) else value

        copy: Self = rewritten(self)
        return copy


class Field(Node):
    """A path into an event's metadata or, if `own`, into the event itself (`@args.path`). None is `*`."""

    path: tuple[str | None, ...]
    own: bool = False

    @property
    def many(self) -> bool:
        return None in self.path


class FieldCondition(Node):
    field: Field
    negated: bool = False


def _same_kind(one: Value, other: Value) -> bool:
    """Python takes `true` for 1, and the language does not."""
    return isinstance(one, bool) == isinstance(other, bool)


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
    pass


class Bind(FieldCondition):
    variable: str


class AskEvent(Node):
    question: str
    negated: bool = False


Condition = Compare | OneOf | Contains | Matches | Exists | Bind | AskEvent


class Matcher(Node):
    name: str
    actor: Literal["user", "agent", "tool"] | None = None
    conditions: tuple[Condition, ...] = ()
    quoted: bool = False
    """It stood in backticks, so it is exactly this action: never a wildcard or a `let` name."""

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
        about_results = self.actor == "tool" and self.wildcard and self.name.endswith("*") and self.name != "*"
        return self.name + "_result" if about_results else self.name


class Pattern(Node):
    matchers: tuple[Matcher, ...]


class Within(Node):
    amount: int | float
    unit: Literal["steps", "seconds", "minutes", "hours"]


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


class Has(Node):
    each: Pattern
    conditions: tuple[Condition, ...]


class Scoped(Node):
    pattern: Pattern
    after: Pattern | None = None
    before: Pattern | None = None


class Require(Scoped):
    pass


class Never(Scoped):
    pass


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

    method: Literal["model", "offline", "fallback", "reviewed"]
    digest: str = ""
    """Of the check as it was drafted, which tells whether a person has edited it since."""
    review: str = ""
    """What a person should look at, such as an unconfirmed name."""


class Check(Node):
    quote: str
    form: Form
    drafted: Drafted | None = None


class Trigger(Node):
    on: Pattern | Ask
    description: str | None = None


class Rule(Node):
    name: str
    checks: tuple[Check, ...]
    when: Trigger | None = None
    unless: Trigger | None = None
    source: str | None = None
    """The spec text that it was drafted from."""


class Let(Node):
    name: str
    pattern: Pattern


class Judge(Node):
    behavior: str
    rules: tuple[Rule, ...]
    lets: tuple[Let, ...] = ()


def field_reads(tree: Node) -> Iterator[tuple[Matcher, Field, FieldCondition | None]]:
    """Each field that is read of a matcher's events, with the condition on it if there is one."""
    for node in tree.find(Node):
        match node:
            case Matcher() | Has():
                for matcher in node.each.matchers if isinstance(node, Has) else (node,):
                    yield from ((matcher, c.field, c) for c in node.conditions if isinstance(c, FieldCondition))
            case Sum(field=read) | Count(distinct=Field() as read):
                yield from ((matcher, read, None) for matcher in node.pattern.matchers)
