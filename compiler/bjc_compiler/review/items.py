"""What a review is about: each trigger and check, and what an answer makes of it."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Literal, NamedTuple

from msgspec import Struct

from bjc_compiler.drafting.update import Change
from bjc_grammar import ir
from bjc_grammar.parse import parse_form, parse_pattern
from bjc_grammar.printer import print_form, print_pattern
from bjc_grammar.problems import Problems
from bjc_grammar.validate import validate

Part = ir.Check | ir.Trigger


class Answer(Struct, frozen=True):
    choice: Literal["keep", "edit", "question", "drop"]
    text: str = ""
    """The new form or pattern of an edit, or the words of a question."""


class Item(NamedTuple):
    rule: ir.Rule
    role: Literal["when", "unless", "check"]
    part: Part
    asked: bool
    """Otherwise it is kept as it stands, unless the reviewer opens it."""

    @property
    def key(self) -> str:
        """The same in a later compile that drafts the same thing."""
        quote = self.part.quote if isinstance(self.part, ir.Check) else ""
        return sha256(ascii((self.rule.name, self.role, quote, code_of(self.part))).encode()).hexdigest()[:16]


def form_of(part: Part) -> ir.Form | ir.Pattern:
    return part.form if isinstance(part, ir.Check) else part.on


def code_of(part: Part) -> str:
    form = form_of(part)
    return print_pattern(form) if isinstance(form, ir.Pattern) else print_form(form)


def list_items(changes: Sequence[Change]) -> Iterator[Item]:
    """After a spec edit, only what changed is asked. Otherwise it is all that nobody has reviewed yet."""
    spec_edited = any(change.status in ("new", "changed", "removed") for change in changes)
    for change in changes:
        if (rule := change.rule) is None:
            continue
        earlier = change.old.checks if change.old else ()
        asked = [check not in earlier or (not spec_edited and _is_unreviewed(check)) for check in rule.checks]
        for role in ("when", "unless"):
            if trigger := getattr(rule, role):
                yield Item(rule, role, trigger, all(asked) or trigger != getattr(change.old, role, None))
        yield from (Item(rule, "check", check, is_asked) for check, is_asked in zip(rule.checks, asked, strict=True))


def answered(part: Part, answer: Answer | None, lets: Sequence[ir.Let]) -> Part | None:
    """The part as the answer leaves it. Raises BjcError if the answer's text is not valid there."""
    if answer is None:
        return part
    if answer.choice == "drop":
        return None
    form = form_of(part) if answer.choice == "keep" else _parsed(part, answer, lets)
    if isinstance(part, ir.Check):
        revised: Part = part.model_copy(
            update={"form": form, "drafted": part.drafted and ir.Drafted(method="reviewed")}
        )
    else:
        # The description spoke of the old trigger.
        revised = part if form == part.on else part.model_copy(update={"on": form, "description": None})
    if form != form_of(part):
        problems = Problems(answer.text)
        validate(revised, lets, problems)
        problems.raise_any()
    return revised


def _parsed(part: Part, answer: Answer, lets: Sequence[ir.Let]) -> ir.Form | ir.Pattern:
    if answer.choice == "question":
        return ir.Ask(question=" ".join(answer.text.split()))
    if isinstance(part, ir.Check) or re.match(r'\s*ask\s*"', answer.text):
        return parse_form(answer.text, lets)
    return parse_pattern(answer.text, lets)


def _is_unreviewed(check: ir.Check) -> bool:
    return check.drafted is not None and (check.drafted.method != "reviewed" or bool(check.drafted.review))
