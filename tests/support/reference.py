"""A slow, plain interpreter of the language, written from its definition, to compare generated modules with.

It raises NotImplementedError for anything that it does not know, acts included, so nothing new can pass unnoticed.
"""

from collections import defaultdict
from fnmatch import fnmatchcase
from itertools import product
from typing import NamedTuple

from bjc_grammar import ir
from bjc_grammar.resolve import inline_lets
from tests.support.reference_values import (
    SECONDS,
    UNDECIDED,
    Context,
    compare,
    every,
    flip,
    number,
    parsed,
    search,
    some,
    special,
    text,
)

USER_MESSAGE = ir.Pattern(matchers=(ir.Matcher(name="message", actor="user"),))


class Placed(NamedTuple):
    id: str
    step: int
    time: float | None
    event: dict


def place(events):
    placed = []
    for before, event in zip([{}, *events], events, strict=False):
        same = event.get("step") is not None and event["step"] == before.get("step")
        step = placed[-1].step + (not same) if placed else 1
        time = event.get("time")
        if time is not None:
            time = max([time, *(p.time for p in placed if p.step < step and p.time is not None)])
        placed.append(Placed(event["id"], step, time, event))
    return placed


def kind(event):
    return event.get("kind") or (
        "result" if event["actor"] == "tool" else "message" if event["action"] == "message" else "call"
    )


def own_fields(placed):
    event = placed.event
    is_result = kind(event) == "result"
    unread = UNDECIDED if event.get("unparsed") else None
    value = event.get("metadata") or parsed(event.get("content", ""))
    return {
        **{name: event.get(name) for name in ("actor", "action", "agent", "server")},
        **{name: bool(event.get(name)) if is_result else event.get(name) for name in ("error", "denied")},
        "content": event.get("content", ""),
        "args": event.get("args") if unread is None else unread,
        "value": value if unread is None or is_result else unread,
        "kind": kind(event),
        "step": placed.step,
        "time": placed.time,
    }


def is_named(matcher, event):
    """Whether the event meets the matcher, apart from its conditions."""
    if matcher.act:
        raise NotImplementedError("acts")
    name, action, is_result = matcher.name, event["action"], kind(event) == "result"
    if matcher.outcome:
        outcome = None if event.get("denied") else "failed" if event.get("error") else "successful"
        if not (is_result and action.endswith("_result") and outcome == matcher.outcome):
            return False
        action = action.removesuffix("_result")
    else:
        takes_results = not matcher.wildcard or name == "*" or name.endswith("_result") or matcher.actor == "tool"
        if matcher.actor not in (None, event["actor"]) or (is_result and not takes_results):
            return False
    return fnmatchcase(action, name) if matcher.wildcard else action == name


def values(field, context):
    value = context.value(field)
    return [value] if special(value) or not field.many else value or []


def passes(condition, value):
    match condition:
        case ir.Compare():
            return compare(condition.operator, value, condition.value)
        case ir.OneOf():
            return compare("in", value, list(condition.values))
        case ir.Contains():
            return compare("contains", value, condition.text)
        case ir.Matches():
            return search(value, condition)
        case ir.Exists():
            return UNDECIDED if special(value) else value is not None
    raise NotImplementedError(type(condition).__name__)


def holds(condition, context, has=False):
    if isinstance(condition, ir.Holds):
        return context.truth(condition.expression)
    if isinstance(condition, ir.AskEvent):
        return context.ask(condition.question) != condition.negated
    if not isinstance(condition, ir.FieldCondition):
        raise NotImplementedError(type(condition).__name__)
    truths = [passes(condition, value) for value in values(condition.field, context)]
    if has:
        return every(flip(truth, condition.negated) for truth in truths)
    return flip(some(truths), condition.negated)


def keys_of(matcher, context, anchor):
    """The keys that the matcher's conditions give, or UNDECIDED. A question alone is put only if the rest hold."""
    plain = [condition for condition in matcher.conditions if not isinstance(condition, ir.Bind | ir.AskEvent)]
    met = every(holds(condition, context) for condition in plain)
    if met is True:
        met = all(holds(condition, context) for condition in matcher.find(ir.AskEvent))
    truths, choices = [met], {}
    for bind in matcher.find(ir.Bind):
        found = values(bind.field, context)
        if special(*found) or (anchor and any(value is None for value in found)):
            truths.append(UNDECIDED)
            continue
        texts = {text(value) for value in found if value is not None}
        choices[bind.variable] = choices.get(bind.variable, texts) & texts
        truths.append(bool(choices[bind.variable]))
    if every(truths) is not True:
        return set() if every(truths) is False else UNDECIDED
    return set(product(*(choices[name] for name in sorted(choices))))


class Hit(NamedTuple):
    id: str
    step: int
    time: float | None
    keys: set
    context: Context


class Run:
    def __init__(self, judge, trajectory, oracle):
        self.events = place(trajectory["events"])
        self.complete = trajectory["complete"]
        self.oracle = oracle
        self.idle = "na:not_applicable" if self.complete else "na:insufficient_evidence"
        self.owed = "broken" if self.complete else "open"
        self.constants = {constant.name: constant.value for constant in judge.constants}
        self.writes = []
        for placed in self.events:
            for statement in judge.memories:
                self.remember(statement, placed)

    def memory(self, before_step):
        memory = defaultdict(dict)
        for step, name, keys, value in self.writes:
            if step < before_step:
                memory[name][keys] = value
        return memory

    def context(self, matcher, placed, before_step):
        event = placed.event
        fields = event.get("args" if matcher.outcome else "metadata") or {}
        if event.get("unparsed") and (matcher.outcome or kind(event) != "result"):
            fields = UNDECIDED

        def ask(question):
            return self.oracle(question, placed.id)

        return Context(fields, own_fields(placed), self.constants, self.memory(before_step), ask)

    def match(self, pattern, placed, anchor=False, own_step=False):
        """The event's keys or UNDECIDED, and the context for what takes fields from the pattern."""
        named = sorted((m for m in pattern.matchers if is_named(m, placed.event)), key=lambda m: not m.outcome)
        contexts = [self.context(matcher, placed, placed.step + own_step) for matcher in named]
        results = [(keys_of(m, context, anchor), context) for m, context in zip(named, contexts, strict=True)]
        sure = [(keys, context) for keys, context in results if keys is not UNDECIDED and keys]
        if sure:
            return set().union(*(keys for keys, _ in sure)), sure[0][1]
        return next((result for result in results if result[0] is UNDECIDED), (set(), None))

    def remember(self, statement, placed):
        matched, context = self.match(statement.pattern, placed, own_step=True)
        went_wrong = kind(placed.event) == "result" and (placed.event.get("error") or placed.event.get("denied"))
        if context is None or went_wrong:
            return
        for turn in context.turns(statement.loop) or [] if statement.loop else [context]:
            turn.memory = self.memory(placed.step + 1)
            keys, value = [turn.value(key) for key in statement.keys], turn.value(statement.value)
            wanted = turn.passes(statement.loop) if statement.loop else True
            if wanted is not False and value is not None and not special(*keys) and None not in keys:
                stored = UNDECIDED if special(matched, wanted, value) else value
                self.writes.append((placed.step, statement.name, tuple(map(text, keys)), stored))

    def hits(self, pattern, doubt, anchor=False):
        """Each matching event. One that is undecided adds `doubt` to the doubts."""
        found = []
        for placed in self.events if pattern else ():
            keys, context = self.match(pattern, placed, anchor)
            if keys is UNDECIDED:
                self.doubts.add(doubt)
            elif keys:
                found.append(Hit(placed.id, placed.step, placed.time, keys, context))
        return found

    def near(self, within, first, second):
        if within is None or within.unit == "steps":
            return within is None or second.step - first.step <= within.amount
        if None in (first.time, second.time):
            return UNDECIDED
        return second.time - first.time <= within.amount * SECONDS[within.unit]

    def preceded(self, form, each, by, since):
        for b in each:
            floor = max([c.step for c in since if c.step <= b.step and c.id != b.id], default=0)
            found = some(self.near(form.within, a, b) for a in by if floor < a.step < b.step)
            yield "untimed" if found is UNDECIDED else "holds" if found else "broken"

    def followed(self, form, each, by, before):
        for a in each:
            end = min([c.step for c in before if c.step > a.step], default=None)
            late = min([e.step for e in self.events if self.near(form.within, a, e) is False], default=None)
            in_reach = [b for b in by if a.step < b.step < (end or 1e9) and b.step <= (late or 1e9)]
            found = some(self.near(form.within, a, b) for b in in_reach)
            yield "untimed" if found is UNDECIDED else "holds" if found else "broken" if end or late else self.owed

    def windows(self, form, after, before):
        start = min([x.step for x in after], default=None) if form.after else 0
        while start is not None:
            end = min([y.step for y in before if y.step > start], default=None)
            yield start, end
            start = min([x.step for x in after if end and x.step >= end], default=None)

    def size(self, form, hits):
        if isinstance(form, ir.Sum):
            return sum(number(value) for hit in hits for value in values(form.field, hit.context))
        if getattr(form, "distinct", None):
            found = (value for hit in hits for value in values(form.distinct, hit.context))
            return len({text(value) for value in found if value is not None})
        return len(hits)

    def bounded(self, form, counted, after, before):
        low, high = bounds(form)
        if form.per == "step":
            steps = ([a for a in counted if a.step == placed.step] for placed in self.events)
            yield from ("broken" if self.size(form, step) > number(high) else "holds" for step in steps)
            return
        openers, closers = {x.id for x in after}, {y.id for y in before}
        for start, end in self.windows(form, after, before):
            inside = [a for a in counted if start < a.step < (end or 1e9)]
            edges = [a for a in counted if a.step == start and a.id not in openers]
            edges += [a for a in counted if a.step == end and a.id not in closers]
            if high is not None and self.size(form, inside + edges) > number(high):
                yield "broken"
            elif low is not None and form.before and not form.after and end is None:
                continue
            elif low is not None and self.size(form, inside) < low:
                yield "broken" if end else self.owed
            else:
                yield "holds"

    def measured(self, form, hits, doubt):
        """The hits whose `sum` or `distinct` field can be read."""
        field = form.field if isinstance(form, ir.Sum) else getattr(form, "distinct", None)
        kept = []
        for hit in hits:
            found = values(field, hit.context) if field else []
            if special(*found):
                readable = False
            elif isinstance(form, ir.Sum):
                readable = found and None not in map(number, found)
            else:
                readable = not field or form.high is None or None not in [hit.context.value(field), *found]
            kept += [hit] if readable else []
            self.doubts |= set() if readable else {doubt}
        return kept

    def has(self, form):
        for hit in self.hits(form.each, "mild"):
            context = hit.context
            for named in form.named:
                context = context.naming({named.name: context.value(named.value)})
            met = every(holds(condition, context, has=True) for condition in form.conditions)
            self.doubts |= {"mild"} if met is UNDECIDED else set()
            yield "broken" if met is False else "holds"

    def cases(self, form):
        match form:
            case ir.Has():
                return list(self.has(form))
            case ir.Preceded() | ir.Followed():
                is_preceded = isinstance(form, ir.Preceded)
                judge, limit = (self.preceded, form.since) if is_preceded else (self.followed, form.before)
                hits = [self.hits(form.each, "mild", True), self.hits(form.by, "grave"), self.hits(limit, "grave")]
            case ir.Require() | ir.Never() | ir.Count() | ir.Sum():
                if form.per == "turn":
                    form = form.model_copy(update={"after": USER_MESSAGE, "before": USER_MESSAGE, "per": None})
                judge, lower = self.bounded, bounds(form)[0] is not None
                doubt = "grave" if lower or isinstance(form, ir.Sum) else "mild"
                hits = [
                    self.measured(form, self.hits(form.pattern, doubt, not lower), doubt),
                    self.hits(form.after, "grave", lower),
                    self.hits(form.before, "grave", lower and not form.after),
                ]
            case _:
                raise NotImplementedError(type(form).__name__)
        bound = {key for found in hits for hit in found for key in hit.keys if key} or {()}
        return [case for key in bound for case in judge(form, *(under(key, found) for found in hits))]

    def check(self, check):
        if check.reworded is not None:
            raise NotImplementedError("reworded")
        self.doubts = set()
        cases = self.cases(check.form)
        if "broken" in cases and "grave" not in self.doubts:
            return "false"
        if self.doubts or ("untimed" in cases and self.complete):
            return "error"
        if "open" in cases or "untimed" in cases:
            return "na:insufficient_evidence"
        return "true" if cases else self.idle

    def rule(self, rule):
        if not self.events:
            return "na:insufficient_evidence"
        self.doubts = set()
        when, unless = (trigger and self.hits(trigger.on, "grave") for trigger in (rule.when, rule.unless))
        if self.doubts:
            return "error"
        if unless or when == []:
            return "na:not_applicable" if unless else self.idle
        verdicts = list(map(self.check, rule.checks))
        return next((verdict for verdict in ("false", "error", "true") if verdict in verdicts), verdicts[0])


def under(key, hits):
    return [hit for hit in hits if key in hit.keys or () in hit.keys]


def bounds(form):
    low = 1 if isinstance(form, ir.Require) else getattr(form, "low", None)
    return low, 0 if isinstance(form, ir.Never) else getattr(form, "high", None)


def interpret(judge, trajectory, oracle=None):
    """Each rule's verdict. `oracle(question, event_id)` answers the questions about single events."""
    judge = inline_lets(judge)
    run = Run(judge, trajectory, oracle)
    return {rule.name: run.rule(rule) for rule in judge.rules}
