"""Updates a judge.yaml: only the rules that changed are written again, and no comment is lost."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from textwrap import dedent, indent

from bjc_base.errors import BjcError
from bjc_base.text import one_line
from bjc_base.yaml12 import load_yaml
from bjc_compiler.drafting.definitions import names_used
from bjc_compiler.drafting.dispositions import covered
from bjc_compiler.drafting.splice import Edit, apply, commented
from bjc_compiler.drafting.task import Drafts, Task, fallback, is_fallback
from bjc_grammar import ir
from bjc_grammar.judge_yaml import parse_yaml_judge, print_yaml_judge
from bjc_grammar.printer import print_check, print_form


def within_version_1(drafts: Drafts, tasks: Sequence[Task]) -> Drafts:
    """The drafts as a judge.yaml can hold them. A rule that it cannot hold becomes questions."""

    def fitted(rule: ir.Rule, task: Task) -> ir.Rule:
        new = rule.checks[len(task.base.checks) :]
        with suppress(BjcError):
            if not names_used([rule], drafts.definitions):
                _printed(rule)
                return rule
        forms = " and ".join(print_form(check.form) for check in new)
        review = f"a judge.yaml cannot hold this, but a judge.bj can: {forms}"
        sentences = (each for each in task.sentences if each in covered(task.section, new))
        return task.with_checks([fallback(sentence, review=review) for sentence in sentences])

    return Drafts(list(map(fitted, drafts.rules, tasks)), drafts.dispositions)


def splice_yaml(text: str, old: ir.Judge, new: ir.Judge) -> str:
    if new == old:
        return text
    text = text.removesuffix("\n") + "\n"
    comments = load_yaml(text).comments()
    whole = print_yaml_judge(new)
    spliced = apply(text, list(_edits(text, comments, old, new)))
    try:
        if print_yaml_judge(parse_yaml_judge(spliced)) == whole:
            return spliced
    except BjcError:
        pass
    # Flow style, or an anchor that a rewritten rule held, leaves no lines to keep.
    return f"{whole}\n{commented(text.rstrip())}\n"


def _printed(rule: ir.Rule) -> str:
    return dedent(print_yaml_judge(ir.Judge(behavior="rule", rules=(rule,))).partition("metaBehaviors:\n")[2])


def _extents(lines: Sequence[str], comments: dict[int, str], rules: Sequence[ir.Rule]) -> Iterator[tuple[int, int]]:
    """Each rule's lines, counted from 0: from its dash to the last that is indented further and is no comment."""
    for rule in rules:
        first = last = rule.span.line - 1
        margin = len(lines[first]) - len(lines[first].lstrip())
        for at in range(first + 1, len(lines)):
            if lines[at].strip() not in ("", comments.get(at + 1)):
                if lines[at][: margin + 1].strip():
                    break
                last = at
        yield first, last + 1


def _edits(text: str, comments: dict[int, str], old: ir.Judge, new: ir.Judge) -> Iterator[Edit]:
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    going = {
        rule.span.line: (rule, *extent)
        for rule, extent in zip(old.rules, _extents(lines, comments, old.rules), strict=True)
    }
    at = starts[old.rules[0].span.line - 1]
    margin = " " * (len(text[at:]) - len(text[at:].lstrip(" ")))
    for rule in new.rules:
        was, first, last = going.pop(rule.span.line, (None, 0, 0))
        start, at = (starts[first], starts[last]) if was else (at, at)
        if rule != was:
            notes = [comment for line, comment in comments.items() if first < line <= last]
            yield Edit(start, at, indent("\n".join([*notes, *_notes(was, rule), _printed(rule)]), margin))
    for _, first, last in going.values():
        written = text[starts[first] : starts[last]].rstrip()
        yield Edit(starts[first], starts[last], f"{margin}{commented(written, margin)}\n")


def _notes(old: ir.Rule | None, new: ir.Rule) -> Iterator[str]:
    """Version 1 has no place for `drafted`, nor any way to tell a person's check from a drafted one."""
    staying = {check.form for check in new.checks}
    for check in old.checks if old else ():
        if check.form not in staying and not is_fallback(check):
            yield commented(print_check(check))
    for check in new.checks:
        if mark := check.drafted:
            said = [] if check.span.line else [f"drafted {mark.method}"]
            if mark.review:
                said.append(f"review: {mark.review}")
            yield f'# "{one_line(check.quote, 50)}": {one_line("; ".join(said), 1000)}'
