"""A syntax tree's statements and checks to the IR. Each public method is named for its rule in judge.lark."""

from typing import Any, get_args

from lark import Token, v_args

from bjc_grammar import ir
from bjc_grammar.build_expressions import ExpressionBuilder, Keys, with_locals, with_span
from bjc_grammar.spelling import ACTORS, VERSION, is_bare, read_name
from bjc_grammar.tokens import tokenize
from bjc_grammar.versions import version_needed

Bounds = tuple[int | None, int | None]
Scope = dict[str, Any]
"""The `after`, `before` and `per` of a form."""


class _Source(ir.Node):
    """A `source` statement, until its rule takes the text and the span."""

    text: str


@v_args(wrapper=with_span)
class Builder(ExpressionBuilder):
    def judge(self, version: int | None, behavior: str | None, *items: ir.Node) -> ir.Judge:
        def all_of(kind: type[ir.NodeT]) -> tuple[ir.NodeT, ...]:
            return tuple(item for item in items if isinstance(item, kind))

        judge = ir.Judge(
            behavior=behavior or "",
            rules=all_of(ir.Rule),
            lets=all_of(ir.Let),
            constants=all_of(ir.Constant),
            memories=all_of(ir.Remember),
            dispositions=all_of(ir.Disposition),
        )
        return judge.model_copy(update={"version": version or version_needed(judge)})

    def version(self, number: Token) -> int:
        if number in ("1", "2"):
            return int(number)
        self._report(number, f"there is no version {number}", f"write `version {VERSION}`")
        return VERSION

    def behavior(self, name: Token) -> str:
        return self._string(name) if name.type == "STRING" else self._name(name)

    def let(self, name: Token, pattern: ir.Pattern) -> ir.Let:
        if any(mark in name for mark in "`*@"):
            self._report(name, "a `let` name holds only letters, digits, `_`, `.` and `-`", "choose another name")
        return ir.Let(name=name.value, pattern=pattern)

    def constant(self, variable: Token, value: ir.Expression) -> ir.Constant:
        return ir.Constant(name=variable[1:], value=value)

    def remember(
        self, variable: Token, keys: Keys | None, value: ir.Expression, loop: ir.Loop | None, pattern: ir.Pattern
    ) -> ir.Remember:
        names = loop.names if loop else ()
        keys = tuple(with_locals(key, names) for key in keys or ())
        return ir.Remember(name=variable[1:], keys=keys, value=with_locals(value, names), loop=loop, pattern=pattern)

    def disposition(
        self, quote: Token, kind: Token, reason: Token | None, drafted: ir.Drafted | None
    ) -> ir.Disposition:
        chosen = self._choice(kind, "a reason to have no check", get_args(ir.DispositionKind))
        return ir.Disposition(quote=self._string(quote), kind=chosen, reason=self._string(reason), drafted=drafted)

    def rule(self, name: str, *statements: object) -> ir.Rule:
        checks = []
        by_keyword: dict[str, Any] = {}  # A rule may have only one of each of the other statements.
        for node in statements:
            if isinstance(node, ir.Check):
                checks.append(node)
            elif isinstance(node, ir.Trigger | ir.Guard | _Source):
                keyword = next(tokenize(self._text[node.span.start : node.span.end])).value
                if (first := by_keyword.setdefault(keyword, node)) is not node:
                    message = f"this rule already has a `{keyword}`, on line {first.span.line}"
                    hint = "join the patterns with `|`" if isinstance(node, ir.Trigger) else "keep one"
                    self._problems.add(node.span, message, hint)
        if source := by_keyword.pop("source", None):
            by_keyword.update(source=source.text, source_span=source.span)
        return ir.Rule(name=name, checks=tuple(checks), **by_keyword)

    def when(self, on: ir.Pattern | ir.Ask, description: Token | None) -> ir.Trigger:
        return ir.Trigger(on=on, description=description and self._string(description))

    unless = when

    def guard(self, mode: Token, advice: Token | None) -> ir.Guard:
        chosen = self._choice(mode, "a way to guard", get_args(ir.GuardMode))
        return ir.Guard(mode=chosen, advice=self._string(advice))

    def source(self, *parts: Token) -> _Source:
        return _Source(text="".join(map(self._string, parts)))

    def rule_head(self, text: Token) -> str:
        return self._string(text)

    check_head = reworded = rule_head

    def check(self, quote: str, form: ir.Form, drafted: ir.Drafted | None, reworded: str | None) -> ir.Check:
        return ir.Check(quote=quote, form=form, drafted=drafted, reworded=reworded)

    def drafted(self, method: Token, digest: Token | None, review: Token | None) -> ir.Drafted:
        chosen = self._choice(method, "a way of drafting", get_args(ir.DraftingMethod))
        return ir.Drafted(method=chosen, digest=self._string(digest), review=self._string(review))

    def form(self, form: ir.Form) -> ir.Form:
        return form

    def preceded(
        self, each: ir.Pattern, by: ir.Pattern, since: ir.Pattern | None, within: ir.Within | None
    ) -> ir.Preceded:
        return ir.Preceded(each=each, by=by, since=since, within=within)

    def followed(
        self, each: ir.Pattern, by: ir.Pattern, before: ir.Pattern | None, within: ir.Within | None
    ) -> ir.Followed:
        return ir.Followed(each=each, by=by, before=before, within=within)

    def has(self, each: ir.Pattern, named: tuple[ir.Named, ...] | None, *tests: ir.Expression) -> ir.Has:
        names = {value.name for value in named or ()}
        conditions = tuple(self._condition(with_locals(test, names)) for test in tests)
        return ir.Has(each=each, conditions=conditions, named=named or ())

    def names(self, *named: ir.Named) -> tuple[ir.Named, ...]:
        earlier: set[str] = set()
        resolved = []
        for value in named:
            if value.name in earlier:
                self._problems.add(value.span, f"`{value.name}` already names a value here", "rename one")
            resolved.append(with_locals(value, earlier))
            earlier.add(value.name)
        return tuple(resolved)

    def named(self, name: Token, value: ir.Expression) -> ir.Named:
        return ir.Named(name=self._local_name(name), value=value)

    def require(self, pattern: ir.Pattern, scope: Scope) -> ir.Require:
        return ir.Require(pattern=pattern, **scope)

    def never(self, pattern: ir.Pattern, scope: Scope) -> ir.Never:
        return ir.Never(pattern=pattern, **scope)

    def count(self, pattern: ir.Pattern, distinct: ir.Field | None, bounds: Bounds, scope: Scope) -> ir.Count:
        return ir.Count(pattern=pattern, distinct=distinct, low=bounds[0], high=bounds[1], **scope)

    def sum(self, field: ir.Field, pattern: ir.Pattern, high: Token, scope: Scope) -> ir.Sum:
        return ir.Sum(field=field, pattern=pattern, high=self._number(high), **scope)

    def scope(self, after: ir.Pattern | None, before: ir.Pattern | None, per: Token | None) -> Scope:
        return {"after": after, "before": before, "per": per and self._choice(per, "a scope", ("turn", "step"))}

    def ask(self, question: Token) -> ir.Ask:
        return ir.Ask(question=self._string(question))

    def within(self, amount: Token, word: Token) -> ir.Within:
        units = get_args(ir.DistanceUnit)
        plural = word.update(value=word + "s") if word + "s" in units else word
        unit = self._choice(plural, "a unit", units)
        return ir.Within(amount=self._whole(amount) if plural == "steps" else self._number(amount), unit=unit)

    def at_most(self, high: Token) -> Bounds:
        return None, self._whole(high)

    def at_least(self, low: Token) -> Bounds:
        return self._whole(low), None

    def between(self, low: Token, high: Token) -> Bounds:
        return self._whole(low), self._whole(high)

    def pattern(self, *matchers: ir.Matcher) -> ir.Pattern:
        return ir.Pattern(matchers=matchers)

    def matcher(self, outcome: Token | None, actor: Token | None, name: Token, *tests: ir.Expression) -> ir.Matcher:
        is_act = name.startswith("@")
        return ir.Matcher(
            outcome=outcome.value if outcome else None,
            actor=self._choice(actor, "an actor", ACTORS) if actor else None,
            name=self._act(name) if is_act else self._name(name),
            quoted=not (is_act or is_bare(name)),
            conditions=tuple(map(self._condition, tests)),
        )

    def _condition(self, test: ir.Expression) -> ir.Condition:
        """The simple condition that the expression is, as `not n > 5` is. Any other is a `Holds`."""
        negated = isinstance(test, ir.Not)
        inner = test.operand if isinstance(test, ir.Not) else test
        simple = self._simple(inner)
        # In `has`, `not a.* = 1` says that no value is 1. Parentheses suggest "not all are", so that is not simple.
        reads_many = isinstance(simple, ir.FieldCondition) and simple.field.many
        is_ambiguous = negated and reads_many and self._text[inner.span.start] == "("
        if simple is None or is_ambiguous:
            return ir.Holds(expression=test, span=test.span)
        return simple.model_copy(update={"negated": negated, "span": test.span})

    def _simple(self, test: ir.Expression) -> ir.Condition | None:
        match test:
            case ir.Question():
                return ir.AskEvent(question=test.question)
            case ir.Scalar(value=str(text)):
                return ir.Like(text=text)
            case ir.Present(operand=ir.Field() as field):
                return ir.Exists(field=field)
            case ir.Search(operand=ir.Field() as field):
                return ir.Matches(field=field, regex=test.regex, ignore_case=test.ignore_case)
            case ir.Comparison(left=ir.Field() as field):
                return self._simple_comparison(field, test.operator, test.right)
        return None

    def _simple_comparison(self, field: ir.Field, operator: Any, right: ir.Expression) -> ir.Condition | None:
        match operator, right:
            case "in", ir.ListOf(items=items):
                values = tuple(item.value for item in items if isinstance(item, ir.Scalar))
                return ir.OneOf(field=field, values=values) if values and len(values) == len(items) else None
            case "contains", ir.Scalar(value=value):
                if not isinstance(value, str):
                    self._problems.add(right.span, "`contains` takes a string", "put it in double quotes")
                return ir.Contains(field=field, text=str(value))
            case "=", ir.ConstantRef(name=name) if name not in self._names.constants:
                return ir.Bind(field=field, variable=name)
            case _, ir.Scalar(value=value) if operator != "in":
                return ir.Compare(field=field, operator=operator, value=value)
        return None

    def _act(self, name: Token) -> str:
        if name == "@denied":
            self._report(name, "`@denied` is a field of results, not an act", "write `*_result(@denied = true)`")
            return ir.ACTS[0]
        return str(self._choice(name, "an act", ir.ACTS))

    def _name(self, token: Token) -> str:
        name = read_name(token.value)
        if name is None:
            self._report(token, "this is not a name", "put all of it in backticks; a field goes in parentheses")
        return token.value if name is None else name

    def _whole(self, token: Token) -> int:
        number = self._number(token)
        if number < 0 or number != int(number):
            self._report(token, f"expected a whole number, found `{token}`", "events and steps count 0, 1, 2...")
            return 1
        return int(number)
