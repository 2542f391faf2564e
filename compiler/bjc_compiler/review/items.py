"""What a review is about: each trigger and check, and what an answer makes of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from msgspec import Struct

from bjc_compiler.drafting.marks import print_code
from bjc_compiler.drafting.update import Change
from bjc_grammar import ir
from bjc_grammar.parse import parse_form, parse_pattern
from bjc_grammar.problems import Problems
from bjc_grammar.validate import validate

Part = ir.Check | ir.Trigger


class ReviewAnswer(Struct, frozen=True, omit_defaults=True):
    """A person's answer about a trigger or a check. About a sentence with no check, "keep" means that it is a rule."""

    choice: Literal["keep", "edit", "question", "drop"]
    text: str = ""
    """The new form or pattern of an edit, or the words of a question."""
    sentence: str = ""
    """What a retired check is to quote from now on."""


@dataclass(eq=False)
class Item:
    change: Change
    rule: ir.Rule
    role: Literal["when", "unless", "check"]
    draft: Part
    asked: bool
    """Otherwise it is kept as it stands, unless the reviewer opens it."""
    retired: bool = False
    """It is a person's check whose sentence is gone. It becomes a comment, unless the reviewer keeps it."""
    answer: ReviewAnswer | None = None
    revised: Part | None = None
    """What the answer has made of the draft."""

    @property
    def current(self) -> Part | None:
        """What would be written now. None if it is dropped, or is retired and not kept."""
        if self.answer:
            return self.revised
        return None if self.retired else self.draft

    @property
    def shown(self) -> Part:
        return self.current or self.draft

    @property
    def quote(self) -> str:
        return self.draft.quote if isinstance(self.draft, ir.Check) else ""

    @property
    def key(self) -> str:
        """The same in a later compile that drafts the same thing."""
        return key_of(self.rule.name, "retired" if self.retired else self.role, self.quote, code_of(self.draft))


def key_of(*texts: str) -> str:
    return sha256(ascii(texts).encode()).hexdigest()[:16]


def form_of(part: Part) -> ir.Form | ir.Pattern:
    return part.form if isinstance(part, ir.Check) else part.on


def code_of(part: Part) -> str:
    return print_code(form_of(part))


def list_items(changes: Sequence[Change]) -> list[Item]:
    """After a spec edit, only what changed is asked. Otherwise it is all that nobody has reviewed yet."""
    spec_edited = any(change.status in ("new", "changed", "removed") for change in changes)
    items = []
    for change in changes:
        if change.rule:
            items += _items_of(change, change.rule, spec_edited=spec_edited)
        if rule := change.rule or change.old:
            items += [Item(change, rule, "check", check, asked=True, retired=True) for check in change.retired]
    return items


def _items_of(change: Change, rule: ir.Rule, *, spec_edited: bool) -> list[Item]:
    earlier = change.old.checks if change.old else ()
    triggers, checks = [], []
    for check in rule.checks:
        is_changed = check not in earlier or check.reworded is not None
        checks.append(Item(change, rule, "check", check, is_changed or (not spec_edited and _is_unreviewed(check))))
    for role in ("when", "unless"):
        if trigger := getattr(rule, role):
            is_asked = all(item.asked for item in checks) or trigger != getattr(change.old, role, None)
            triggers.append(Item(change, rule, role, trigger, is_asked))
    return triggers + checks


def answered(part: Part, answer: ReviewAnswer, definitions: Sequence[ir.Definition]) -> Part | None:
    """The part as the answer leaves it. Raises BjcError if the answer's text is not valid there."""
    if answer.choice == "drop":
        return None
    form = form_of(part) if answer.choice == "keep" else _parsed(part, answer, definitions)
    if isinstance(part, ir.Check):
        confirmed = {"form": form, "drafted": part.drafted and ir.Drafted(method="reviewed"), "reworded": None}
        revised: Part = part.model_copy(update=confirmed)
    else:
        # The description spoke of the old trigger.
        revised = part if form == part.on else part.model_copy(update={"on": form, "description": None})
    if form != form_of(part):
        problems = Problems(answer.text)
        validate(revised, definitions, problems)
        problems.raise_any()
    return revised


def _parsed(part: Part, answer: ReviewAnswer, definitions: Sequence[ir.Definition]) -> ir.Form | ir.Pattern:
    if answer.choice == "question":
        return ir.Ask(question=" ".join(answer.text.split()))
    if isinstance(part, ir.Check) or re.match(r'\s*ask\s*"', answer.text):
        return parse_form(answer.text, definitions)
    return parse_pattern(answer.text, definitions)


def _is_unreviewed(check: ir.Check) -> bool:
    return check.drafted is not None and (check.drafted.method != "reviewed" or bool(check.drafted.review))
