"""Writes a new judge into the text of the old one, and keeps every byte that need not change.

A rule or check is known by its span, which survives `model_copy`. What a person wrote is never deleted: when it has
to go, it becomes a comment.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bjc_compiler.drafting.marks import has_untouched_triggers, is_untouched, is_untouched_rule
from bjc_grammar import ir
from bjc_grammar.printer import INDENT, print_check, print_definition, print_disposition, print_rule
from bjc_grammar.spelling import write_value
from bjc_grammar.tokens import tokenize
from bjc_grammar.versions import version_needed

RETIRED = "# Retired by `bjc compile`. Restore it or delete it."


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply(text: str, edits: Iterable[Edit]) -> str:
    pieces, at = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[at : edit.start], edit.text]
        at = max(at, edit.end)
    return "".join([*pieces, text[at:]])


def commented(text: str, margin: str = "") -> str:
    """The text as a comment that starts where the text did, after `margin`."""
    lines = (f"{margin}# {line.removeprefix(margin)}".rstrip() for line in text.split("\n"))
    return "\n".join([RETIRED, *lines])


def splice(text: str, old: ir.Judge, new: ir.Judge) -> str:
    if new == old:
        return text
    return apply(text, _Splicer(text).judge(old, new)).rstrip("\n") + "\n"


def _printed_in_a_rule(**part: object) -> str:
    """The lines of a rule's trigger or source, each with a line feed before it."""
    printed = print_rule(ir.Rule(name="", checks=()).model_copy(update=part))
    return printed[printed.index("\n") : printed.rindex("\n")]


class _Splicer:
    def __init__(self, text: str) -> None:
        self.text = text

    def judge(self, old: ir.Judge, new: ir.Judge) -> Iterator[Edit]:
        if version_needed(new) > old.version:
            yield self._version(new.version)  # Even if it is the same: a file that states none takes what it needs.
        yield from self._definitions(old, new)
        yield from self._rules(old, new)
        yield from self._dispositions(old, new)

    def _version(self, version: int) -> Edit:
        first, second, *_ = (token for token in tokenize(self.text) if token.type != "COMMENT")
        if first == "version":
            return Edit(second.start_pos or 0, second.end_pos or 0, str(version))
        return Edit(first.start_pos or 0, first.start_pos or 0, f"version {version}\n")

    def _definitions(self, old: ir.Judge, new: ir.Judge) -> Iterator[Edit]:
        """A definition has no mark, so any may be a person's."""
        for definition in old.definitions:
            if definition not in new.definitions:
                yield self._removal(definition.span, ours=False)
        added = "".join(f"\n{print_definition(each)}" for each in new.definitions if each not in old.definitions)
        if added and old.definitions:
            yield self._after(max(each.span.end for each in old.definitions), added)
        elif added:
            yield self._before(old.rules[0], f"\n{added}")

    def _dispositions(self, old: ir.Judge, new: ir.Judge) -> Iterator[Edit]:
        going = {line.span.start: line for line in old.dispositions if line not in new.dispositions}
        added = []
        for line in new.dispositions:
            if line in old.dispositions:
                continue
            if was := going.pop(line.span.start, None):
                yield Edit(was.span.start, was.span.end, print_disposition(line))
            else:
                added.append(print_disposition(line))
        for line in going.values():
            yield self._removal(line.span, ours=is_untouched(line))
        if added:
            end = len(self.text.rstrip())
            follows_others = any(line in new.dispositions for line in old.dispositions)
            yield Edit(end, end, ("\n" if follows_others else "\n\n") + "\n".join(added))

    def _rules(self, old: ir.Judge, new: ir.Judge) -> Iterator[Edit]:
        going = {rule.span.start: rule for rule in old.rules}
        previous = None
        for rule in new.rules:
            if rule.span.end and (was := going.pop(rule.span.start, None)):
                previous = was
                if rule != was:
                    yield from self._rule(was, rule)
            elif previous:
                yield self._after(previous.span.end, f"\n\n{print_rule(rule)}")
            else:
                yield self._before(old.rules[0], f"\n\n{print_rule(rule)}")
        for rule in going.values():
            yield self._removal(rule.span, ours=is_untouched_rule(rule))

    def _rule(self, old: ir.Rule, new: ir.Rule) -> Iterator[Edit]:
        _, name, opening, *_, closing = self._tokens(old.span)
        if old.name != new.name:
            yield Edit(name.start, name.end, write_value(new.name))
        heads = [part.span.end for part in (old.when, old.unless) if part]
        yield from self._triggers(old, new, opening.end)
        yield from self._checks(old, new, max([opening.end, *heads]))
        if old.source != new.source:
            source = _printed_in_a_rule(source=new.source).strip()
            if old.source is None:
                yield Edit(closing.start, closing.start, f"{INDENT}{source}\n")
            else:
                yield Edit(old.source_span.start, old.source_span.end, source)

    def _triggers(self, old: ir.Rule, new: ir.Rule, after: int) -> Iterator[Edit]:
        for keyword, before, trigger in (("when", old.when, new.when), ("unless", old.unless, new.unless)):
            if before and trigger != before:
                yield self._removal(before.span, INDENT, ours=has_untouched_triggers(old))
            after = before.span.end if before else after
            if trigger and trigger != before:
                yield self._after(after, _printed_in_a_rule(**{keyword: trigger}))

    def _checks(self, old: ir.Rule, new: ir.Rule, after: int) -> Iterator[Edit]:
        going = {check.span.start: check for check in old.checks}
        for check in new.checks:
            if check.span.end and (kept := going.pop(check.span.start, None)):
                after = kept.span.end
                if check != kept:
                    yield from self._check(kept, check)
            else:
                yield self._after(after, f"\n{INDENT}{print_check(check)}")
        for check in going.values():
            yield self._removal(check.span, INDENT, ours=is_untouched(check))

    def _check(self, old: ir.Check, new: ir.Check) -> Iterator[Edit]:
        if old.form != new.form:
            yield self._removal(old.span, INDENT, ours=is_untouched(old))
            yield self._after(old.span.end, f"\n{INDENT}{print_check(new)}")
            return
        tokens = self._tokens(old.span)
        if old.quote != new.quote:
            yield Edit(tokens[1].start, tokens[1].end, write_value(new.quote))
        if (old.drafted, old.reworded) == (new.drafted, new.reworded):
            return
        # The marks are the last things in a check. They are written anew, with any comment among them kept above.
        unmarked = print_check(new.model_copy(update={"drafted": None, "reworded": None}))
        marks = print_check(new).removeprefix(unmarked)
        if not (old.drafted or old.reworded is not None):
            yield self._after(old.span.end, marks)
            return
        start = old.drafted.span.start if old.drafted else tokens[-2].start
        comments = (token for token in tokenize(self.text[start : old.span.end]) if token.type == "COMMENT")
        yield Edit(start, old.span.end, "".join(f"{each}\n{INDENT * 2}" for each in comments) + marks.lstrip())

    def _tokens(self, span: ir.Span) -> list[ir.Span]:
        """The places of a statement's words and marks, for which the IR has no spans."""
        tokens = (token for token in tokenize(self.text[span.start : span.end]) if token.type != "COMMENT")
        return [
            ir.Span(start=span.start + (token.start_pos or 0), end=span.start + (token.end_pos or 0))
            for token in tokens
        ]

    def _after(self, end: int, text: str) -> Edit:
        """Inserts after a statement, and after the comment on its last line."""
        rest = self._rest_of_line(end)
        at = end + len(rest) if rest.strip()[:1] in ("", "#") else end
        return Edit(at, at, text)

    def _rest_of_line(self, end: int) -> str:
        stop = self.text.find("\n", end)
        return self.text[end : stop if stop >= 0 else None]

    def _before(self, rule: ir.Rule, text: str) -> Edit:
        """Inserts after whatever stands before a rule and the comments that head it."""
        lines = self.text[: rule.span.start].split("\n")
        if not lines[-1].strip():  # The rule begins its line.
            lines.pop()
            while lines and lines[-1].lstrip().startswith("#"):
                lines.pop()
        at = len("\n".join(lines).rstrip())
        return Edit(at, at, text)

    def _removal(self, span: ir.Span, margin: str = "", *, ours: bool) -> Edit:
        """Deletes a statement of bjc's own. A person's, or one that holds a comment, is commented out."""
        written, rest = self.text[span.start : span.end], self._rest_of_line(span.end).strip()
        if not ours or any(token.type == "COMMENT" for token in tokenize(written)):
            code_follows = rest[:1] not in ("", "#")
            return Edit(span.start, span.end, commented(written, margin) + ("\n" if code_follows else ""))
        # With nothing after it on its line, the line goes too.
        start = span.start if rest else len(self.text[: span.start].rstrip())
        return Edit(start, span.end, "")
