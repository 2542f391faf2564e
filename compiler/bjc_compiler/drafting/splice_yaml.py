"""Updates a judge.yaml: only the rules that changed are written again, and no comment is lost."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from textwrap import dedent, indent

from bjc_base.errors import BjcError
from bjc_base.text import one_line
from bjc_base.yaml12 import load_yaml
from bjc_compiler.drafting.definitions import names_used
from bjc_compiler.drafting.marks import fallback, is_fallback
from bjc_compiler.drafting.splice import Edit, apply, commented
from bjc_compiler.drafting.task import Drafts, DraftTask
from bjc_grammar import ir
from bjc_grammar.judge_yaml import parse_yaml_judge, print_yaml_judge
from bjc_grammar.printer import print_check, print_form


def within_version_1(drafts: Drafts, tasks: Sequence[DraftTask]) -> Drafts:
    """The drafts as a judge.yaml can hold them. A rule that it cannot hold becomes questions."""

    def fitted(rule: ir.Rule, task: DraftTask) -> ir.Rule:
        with suppress(BjcError):
            if not names_used([rule], drafts.definitions):
                _printed(rule)
                return rule
        new = task.new_checks(rule)
        forms = " and ".join(print_form(check.form) for check in new)
        review = f"a judge.yaml cannot hold this, but a judge.bj can: {forms}"
        quoted = {sentence for check in new for sentence in task.section.quoted(check.quote)}
        return task.with_checks([fallback(each, review=review) for each in task.sentences if each in quoted])

    return Drafts(list(map(fitted, drafts.rules, tasks)), drafts.dispositions)


def splice_yaml(text: str, old: ir.Judge, new: ir.Judge) -> str:
    if new == old:
        return text
    text = text.removesuffix("\n") + "\n"
    whole = print_yaml_judge(new)
    spliced = apply(text, _edits(text, old, new))
    with suppress(BjcError):
        if print_yaml_judge(parse_yaml_judge(spliced)) == whole:
            return spliced
    # Flow style, or an anchor that a rewritten rule held, leaves no lines to keep.
    return f"{whole}\n{commented(text.rstrip())}\n"


def _printed(rule: ir.Rule) -> str:
    return dedent(print_yaml_judge(ir.Judge(behavior="rule", rules=(rule,))).partition("metaBehaviors:\n")[2])


def _end_of(first: int, lines: Sequence[str], comments: dict[int, str]) -> int:
    """Where the rule whose dash is on this line ends: after the last that is indented further and is no comment.

    Lines are counted from 0 here, and from 1 in `comments`.
    """
    margin = len(lines[first]) - len(lines[first].lstrip())
    last = first
    for at in range(first + 1, len(lines)):
        if lines[at].strip() in ("", comments.get(at + 1)):
            continue
        if lines[at][: margin + 1].strip():
            break
        last = at
    return last + 1


def _edits(text: str, old: ir.Judge, new: ir.Judge) -> Iterator[Edit]:
    lines, comments = text.split("\n"), load_yaml(text).comments()
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    going = {rule.span.line: rule for rule in old.rules}
    end = old.rules[0].span.line - 1
    margin = " " * (len(lines[end]) - len(lines[end].lstrip(" ")))
    for rule in new.rules:
        first = end  # A new rule goes after the one before it.
        if was := going.pop(rule.span.line, None):
            first = was.span.line - 1
            end = _end_of(first, lines, comments)
        if rule != was:
            kept = [comment for line, comment in comments.items() if first < line <= end]
            written = "\n".join([*kept, *_notes(was, rule), _printed(rule)])
            yield Edit(starts[first], starts[end], indent(written, margin))
    for line in going:
        start, stop = starts[line - 1], starts[_end_of(line - 1, lines, comments)]
        yield Edit(start, stop, f"{margin}{commented(text[start:stop].rstrip(), margin)}\n")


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
