"""Writes a new judge into the text of the old one, and keeps every byte that need not change.

A rule or check is known by its span, which survives `model_copy`. What a person wrote is never deleted: when it has
to go, it becomes a comment.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from bjc_compiler.drafting.task import has_untouched_triggers, is_untouched, is_untouched_rule
from bjc_grammar import ir
from bjc_grammar.printer import INDENT, print_check, print_rule
from bjc_grammar.tokens import tokenize

RETIRED = "# Retired by `bjc compile`. Restore it or delete it."


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply(text: str, edits: Sequence[Edit]) -> str:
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
    return apply(text, list(_Splicer(text).judge(old, new))).rstrip("\n") + "\n" if new != old else text


class _Splicer:
    def __init__(self, text: str) -> None:
        self.text = text

    def judge(self, old: ir.Judge, new: ir.Judge) -> Iterator[Edit]:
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
                at = self._above_comments(old.rules[0].span.start)
                yield Edit(at, at, f"\n\n{print_rule(rule)}")
        for rule in going.values():
            yield self._removal(rule.span, "", ours=is_untouched_rule(rule))

    def _rule(self, old: ir.Rule, new: ir.Rule) -> Iterator[Edit]:
        was, now = _Outline(self.text, old.span), _Outline.printed(new)
        if old.name != new.name:
            yield Edit(*was.name, now.text[slice(*now.name)])
        after = was.opening
        for before, wanted in ((old.when, "when"), (old.unless, "unless")):
            trigger = getattr(new, wanted)
            if before and trigger != before:
                yield self._removal(before.span, INDENT, ours=has_untouched_triggers(old))
            after = before.span.end if before else after
            if trigger and trigger != before:
                alone = print_rule(ir.Rule(name="", checks=(), **{wanted: trigger}))
                yield self._after(after, alone[alone.index("\n") : alone.rindex("\n")])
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
        if old.source != new.source:
            source = now.text[slice(*now.source)]
            yield Edit(*was.source, source if old.source is not None else f"{INDENT}{source}\n")

    def _check(self, old: ir.Check, new: ir.Check) -> Iterator[Edit]:
        if old.form != new.form:
            yield self._removal(old.span, INDENT, ours=is_untouched(old))
            yield self._after(old.span.end, f"\n{INDENT}{print_check(new)}")
            return
        if old.quote != new.quote:
            printed = print_check(new)
            start, end = _quote_place(self.text[old.span.start : old.span.end])
            yield Edit(old.span.start + start, old.span.start + end, printed[slice(*_quote_place(printed))])
        unmarked = print_check(new.model_copy(update={"drafted": None}))
        mark = print_check(new).removeprefix(unmarked)
        if old.drafted:
            yield Edit(old.drafted.span.start, old.drafted.span.end, mark.lstrip())
        else:
            yield self._after(old.span.end, mark)

    def _after(self, end: int, text: str) -> Edit:
        """Inserts after a statement, and after the comment on its last line."""
        rest = self._rest_of_line(end)
        at = end + len(rest) if rest.strip()[:1] in ("", "#") else end
        return Edit(at, at, text)

    def _rest_of_line(self, end: int) -> str:
        stop = self.text.find("\n", end)
        return self.text[end : stop if stop >= 0 else None]

    def _above_comments(self, start: int) -> int:
        """The end of whatever stands before a rule and the comments that head it."""
        *lines, margin = self.text[:start].split("\n")
        comments = [] if margin.strip() else takewhile(lambda line: line.lstrip().startswith("#"), reversed(lines))
        return len(
            self.text[: start - sum(len(line) + 1 for line in comments) - len(margin) * (not margin.strip())].rstrip()
        )

    def _removal(self, span: ir.Span, margin: str, *, ours: bool) -> Edit:
        written, rest = self.text[span.start : span.end], self._rest_of_line(span.end).strip()
        if not ours or any(token.type == "COMMENT" for token in tokenize(written)):
            return Edit(span.start, span.end, commented(written, margin) + "\n" * (rest[:1] not in ("", "#")))
        return Edit(span.start if rest else len(self.text[: span.start].rstrip()), span.end, "")


def _quote_place(check: str) -> tuple[int, int]:
    quote = next(token for token in tokenize(check) if token.type == "STRING")
    return quote.start_pos or 0, quote.end_pos or 0


class _Outline:
    """The places in a rule's text that the IR has no spans for."""

    def __init__(self, text: str, span: ir.Span) -> None:
        self.text = text
        tokens = [token for token in tokenize(text[span.start : span.end]) if token.type != "COMMENT"]
        places = [(span.start + (token.start_pos or 0), span.start + (token.end_pos or 0)) for token in tokens]
        self.name, self.opening = places[1], places[2][1]
        keyword = -2 - len(list(takewhile(lambda token: token.type == "STRING", reversed(tokens[:-1]))))
        has_source = keyword < -2 and tokens[keyword] == "source"
        self.source = (places[keyword][0], places[-2][1]) if has_source else (places[-1][0], places[-1][0])

    @classmethod
    def printed(cls, rule: ir.Rule) -> "_Outline":
        text = print_rule(rule)
        return cls(text, ir.Span(end=len(text)))
