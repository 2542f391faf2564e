"""A slow, plain interpreter of the language, written from its definition, to compare generated modules with."""

import json
import operator
import re
from fnmatch import fnmatchcase
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from bjc_grammar import ir
from bjc_grammar.resolve import inline_lets

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600}


class Undecided(Exception):
    pass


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


def text(value):
    return value if isinstance(value, str) else re.sub(r"\.0\b", "", json.dumps(value, separators=(",", ":")))


def number(value):
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return None
    return value if type(value) in (int, float) else None


def kind(event):
    return event.get("kind") or (
        "result" if event["actor"] == "tool" else "message" if event["action"] == "message" else "call"
    )


def values(field, placed):
    found = [
        {**placed.event, "kind": kind(placed.event), "step": placed.step} if field.own else placed.event["metadata"]
    ]
    for key in field.path:
        dicts = [value for value in found if isinstance(value, dict)]
        if key is None:
            found = [v for d in dicts for v in d.values()] + [v for x in found if isinstance(x, list) for v in x]
        else:
            found = [value.get(key) for value in dicts]
    return [value for value in found if value is not None]


def equal(value, literal):
    return number(value) == literal if type(literal) in (int, float) else text(value) == text(literal)


def holds_for(condition, value):
    match condition:
        case ir.Compare(operator="=" | "!="):
            return equal(value, condition.value) == (condition.operator == "=")
        case ir.Compare():
            return None if number(value) is None else ORDERINGS[condition.operator](number(value), condition.value)
        case ir.OneOf():
            return any(equal(value, literal) for literal in condition.values)
        case ir.Contains():
            return condition.text in text(value)
        case ir.Matches():
            return bool(re.search(condition.regex, text(value), re.I if condition.ignore_case else 0))
    return True


def every(truths):
    return False if False in truths else None if None in truths else True


def some(truths):
    return True if True in truths else None if None in truths else False


def flip(truth, negated):
    return truth if truth is None else truth != negated


def holds(condition, placed, has=False):
    truths = [holds_for(condition, value) for value in values(condition.field, placed)]
    if not truths and not condition.field.many:
        truths = [None if getattr(condition, "operator", "") in ORDERINGS else False]
    if has:
        return every([flip(truth, condition.negated) for truth in truths])
    return flip(some(truths), condition.negated)


class Run:
    def __init__(self, trajectory, oracle):
        self.events = place(trajectory["events"])
        self.complete = trajectory["complete"]
        self.oracle = oracle
        self.idle = "na:not_applicable" if self.complete else "na:insufficient_evidence"
        self.owed = "broken" if self.complete else "open"

    def meets(self, conditions, placed, has=False):
        plain = [c for c in conditions if not isinstance(c, ir.Bind | ir.AskEvent)]
        return every([holds(condition, placed, has) for condition in plain])

    def answers(self, conditions, placed):
        asks = [condition for condition in conditions if isinstance(condition, ir.AskEvent)]
        return all(self.oracle(ask.question, placed.id) != ask.negated for ask in asks)

    def keys(self, matcher, placed, anchor):
        """The keys that the matcher binds, or None if it is undecided."""
        event, name = placed.event, matcher.name
        if not (fnmatchcase(event["action"], name) if matcher.wildcard else event["action"] == name):
            return set()
        takes_results = not matcher.wildcard or name == "*" or name.endswith("_result") or matcher.actor == "tool"
        if matcher.actor not in (None, event["actor"]) or (kind(event) == "result" and not takes_results):
            return set()
        truths, choices = [self.meets(matcher.conditions, placed)], {}
        for bind in matcher.find(ir.Bind):
            texts = set(map(text, values(bind.field, placed)))
            if texts:
                choices[bind.variable] = choices.get(bind.variable, texts) & texts
            truths.append(bool(choices[bind.variable]) if texts else None if anchor and not bind.field.many else False)
        if not every(truths):
            return None if every(truths) is None else set()
        return set(product(*(choices[name] for name in sorted(choices))))

    def hits(self, pattern, anchor=False):
        """Each matching event, with its keys."""
        found = []
        for placed in self.events if pattern else ():
            results = [(matcher, self.keys(matcher, placed, anchor)) for matcher in pattern.matchers]
            sure = any(keys and not any(matcher.find(ir.AskEvent)) for matcher, keys in results)
            if not sure and any(keys is None for _, keys in results):
                raise Undecided
            keys = {key for m, keys in results if keys and self.answers(m.conditions, placed) for key in keys}
            found += [(placed, keys)] if keys else []
        return found

    def candidates(self, pattern, anchor=False):
        """The events that match if every question is answered as they need."""
        return [p for p in self.events if any(self.keys(matcher, p, anchor) for matcher in pattern.matchers)]

    def near(self, within, first, second):
        if within is None or within.unit == "steps":
            return within is None or second.step - first.step <= within.amount
        if None in (first.time, second.time):
            return None
        return second.time - first.time <= within.amount * SECONDS[within.unit]

    def preceded(self, form, each, by, since):
        for b in each:
            floor = max([c.step for c in since if c.step <= b.step and c is not b], default=0)
            found = some([self.near(form.within, a, b) for a in by if floor < a.step < b.step])
            yield {True: "holds", None: "open", False: "broken"}[found]

    def followed(self, form, each, by, before):
        for a in each:
            end = min([c.step for c in before if c.step > a.step], default=None)
            late = min([e.step for e in self.events if self.near(form.within, a, e) is False], default=None)
            in_reach = [b for b in by if a.step < b.step < (end or 1e9) and b.step <= (late or 1e9)]
            found = some([self.near(form.within, a, b) for b in in_reach])
            yield "holds" if found else "open" if found is None else "broken" if end or late else self.owed

    def windows(self, form, after, before):
        start = min([x.step for x in after], default=None) if form.after else 0
        while start is not None:
            end = min([y.step for y in before if y.step > start], default=None)
            yield start, end
            start = min([x.step for x in after if end and x.step >= end], default=None)

    def size(self, form, events):
        if isinstance(form, ir.Sum):
            return sum(Fraction(str(number(value))) for e in events for value in values(form.field, e))
        if getattr(form, "distinct", None):
            return len({text(value) for event in events for value in values(form.distinct, event)})
        return len(events)

    def bounded(self, form, counted, after, before):
        low = 1 if isinstance(form, ir.Require) else getattr(form, "low", None)
        high = 0 if isinstance(form, ir.Never) else getattr(form, "high", None)
        for start, end in self.windows(form, after, before):
            inside = [a for a in counted if start < a.step < (end or 1e9)]
            edges = [a for a in counted if (a.step == start and a not in after) or (a.step == end and a not in before)]
            if high is not None and self.size(form, inside + edges) > Fraction(str(high)):
                yield "broken"
            elif low is not None and form.before and not form.after and end is None:
                continue
            elif low is not None and self.size(form, inside) < low:
                yield "broken" if end else self.owed
            else:
                yield "holds"

    def has(self, form):
        if any(self.meets(form.conditions, p, has=True) is None for p in self.candidates(form.each)):
            raise Undecided
        for placed, _ in self.hits(form.each):
            met = self.meets(form.conditions, placed, has=True) and self.answers(form.conditions, placed)
            yield "holds" if met else "broken"

    def cases(self, form):
        if isinstance(form, ir.Has):
            return list(self.has(form))
        if isinstance(form, ir.Preceded):
            judge, patterns, anchor = self.preceded, (form.each, form.by, form.since), 0
        elif isinstance(form, ir.Followed):
            judge, patterns, anchor = self.followed, (form.each, form.by, form.before), 0
        else:
            lower = isinstance(form, ir.Require) or getattr(form, "low", None) is not None
            judge, patterns = self.bounded, (form.pattern, form.after, form.before)
            anchor = (1 if form.after else 2) if lower else 0
        hits = [self.hits(pattern, role == anchor) for role, pattern in enumerate(patterns)]
        for placed in self.candidates(form.pattern, True) if isinstance(form, ir.Sum) else ():
            if None in map(number, values(form.field, placed) or [None]):
                raise Undecided
        bound = {key for found in hits for _, keys in found for key in keys if key} or {()}
        return [
            case
            for key in bound
            for case in judge(form, *([p for p, keys in found if key in keys or () in keys] for found in hits))
        ]

    def check(self, form):
        try:
            cases = self.cases(form)
        except Undecided:
            return "error"
        for case, verdict in (("broken", "false"), ("open", "na:insufficient_evidence"), ("holds", "true")):
            if case in cases:
                return verdict
        return self.idle

    def rule(self, rule):
        if not self.events:
            return "na:insufficient_evidence"
        try:
            when, unless = (trigger and self.hits(trigger.on) for trigger in (rule.when, rule.unless))
        except Undecided:
            return "error"
        if unless or when == []:
            return "na:not_applicable" if unless else self.idle
        verdicts = [self.check(check.form) for check in rule.checks]
        return next((verdict for verdict in ("false", "error", "true") if verdict in verdicts), verdicts[0])


def interpret(judge, trajectory, oracle=None):
    """Each rule's verdict. `oracle(question, event_id)` answers the questions about single events."""
    run = Run(trajectory, oracle)
    return {rule.name: run.rule(rule) for rule in inline_lets(judge).rules}
