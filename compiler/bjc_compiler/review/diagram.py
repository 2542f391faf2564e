"""A check as a few boxes along the arrow of time."""

from typing import Literal, NamedTuple, assert_never

from bjc_compiler.describe import describe_within
from bjc_compiler.review.items import Part
from bjc_grammar import ir
from bjc_grammar.printer import print_condition, print_expression, print_field, print_pattern

Tone = Literal["given", "needed", "forbidden", "model", "memory", "edge"]


class Box(NamedTuple):
    caption: str
    label: str
    tone: Tone
    link: str = ""
    """What stands on the arrow that leads to it."""


_ASKED = Box("a model", "is asked", "model")


def diagram_of(part: Part, role: str) -> list[Box]:
    boxes = _form_boxes(part.form) if isinstance(part, ir.Check) else _trigger_boxes(part, role)
    memories = (f"${each.name}" for each in part.find(ir.Node) if isinstance(each, ir.Lookup | ir.MemoryValues))
    if remembered := ", ".join(dict.fromkeys(memories)):
        boxes.insert(0, Box("remembered earlier", remembered, "memory"))
    return boxes


def _form_boxes(form: ir.Form) -> list[Box]:
    match form:
        case ir.Preceded():
            each = _boxes("each", form.each, link=describe_within(form.within).strip())
            return _boxes("the last", form.since) + _boxes("must come first", form.by, "needed") + each
        case ir.Followed():
            follower = _boxes("must follow", form.by, "needed", describe_within(form.within).strip())
            return _boxes("each", form.each) + follower + _boxes("the next", form.before)
        case ir.Has():
            named = [f"{each.name} = {print_expression(each.value)}" for each in form.named]
            naming = [Box("with", "\n".join(named), "given")] if named else []
            conditions = Box("must have", "\n".join(map(print_condition, form.conditions)), "needed")
            return [*_boxes("each", form.each), *naming, conditions]
        case ir.Require() | ir.Never() | ir.Count() | ir.Sum():
            return _window_boxes(form)
        case ir.Ask():
            return [Box("", "the run", "edge"), _ASKED, Box("must answer", "yes", "needed")]
    assert_never(form)


def _window_boxes(form: ir.Require | ir.Never | ir.Count | ir.Sum) -> list[Box]:
    start = _boxes("after", form.after) or [Box("", f"a {form.per} starts" if form.per else "start", "edge")]
    end = _boxes("before", form.before) or [Box("", "it ends" if form.per else "end", "edge")]
    return start + _boxes(_bound(form), form.pattern, "forbidden" if isinstance(form, ir.Never) else "needed") + end


def _trigger_boxes(trigger: ir.Trigger, role: str) -> list[Box]:
    outcome = Box("the rule", "applies" if role == "when" else "does not apply", "needed")
    if isinstance(trigger.on, ir.Ask):
        return [_ASKED, outcome._replace(link="if yes")]
    return [*_boxes("anywhere in the run", trigger.on), outcome]


def _boxes(caption: str, pattern: ir.Pattern | None, tone: Tone = "given", link: str = "") -> list[Box]:
    return [Box(caption, print_pattern(pattern), tone, link)] if pattern else []


def _bound(form: ir.Require | ir.Never | ir.Count | ir.Sum) -> str:
    match form:
        case ir.Require():
            return "at least one"
        case ir.Never():
            return "never"
        case ir.Sum():
            return f"total {print_field(form.field)} at most {form.high}"
    limits = {"at least": form.low, "at most": form.high}
    words = ", ".join(f"{bound} {limit}" for bound, limit in limits.items() if limit is not None)
    return f"{words} different {print_field(form.distinct)}" if form.distinct else words
