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


class Reply(Struct, frozen=True, omit_defaults=True):
    """A person's answer about a trigger or a check. About a sentence with no check, "keep" means that it is a rule."""

    choice: Literal["keep", "edit", "question", "drop"]
    text: str = ""
    """The new form or pattern of an edit, or the words of a question."""
    sentence: str = ""
    """What a retired check is to quote from now on."""


class Item(NamedTuple):
    change: Change
    rule: ir.Rule
    role: Literal["when", "unless", "check"]
    part: Part
    asked: bool
    """Otherwise it is kept as it stands, unless the reviewer opens it."""
    retired: bool = False
    """It is a person's check whose sentence is gone. It becomes a comment, unless the reviewer keeps it."""

    @property
    def quote(self) -> str:
        return self.part.quote if isinstance(self.part, ir.Check) else ""

    @property
    def key(self) -> str:
        """The same in a later compile that drafts the same thing."""
        return key_of(self.rule.name, "retired" if self.retired else self.role, self.quote, code_of(self.part))


def key_of(*texts: str) -> str:
    return sha256(ascii(texts).encode()).hexdigest()[:16]


def form_of(part: Part) -> ir.Form | ir.Pattern:
    return part.form if isinstance(part, ir.Check) else part.on


def code_of(part: Part) -> str:
    form = form_of(part)
    return print_pattern(form) if isinstance(form, ir.Pattern) else print_form(form)


def list_items(changes: Sequence[Change]) -> Iterator[Item]:
    """After a spec edit, only what changed is asked. Otherwise it is all that nobody has reviewed yet."""
    spec_edited = any(change.status in ("new", "changed", "removed") for change in changes)
    for change in changes:
        if change.rule:
            yield from _items_of(change, change.rule, spec_edited=spec_edited)
        if rule := change.rule or change.old:
            yield from (Item(change, rule, "check", check, asked=True, retired=True) for check in change.retired)


def _items_of(change: Change, rule: ir.Rule, *, spec_edited: bool) -> Iterator[Item]:
    earlier = change.old.checks if change.old else ()
    checks = []
    for check in rule.checks:
        is_changed = check not in earlier or check.reworded is not None
        checks.append(Item(change, rule, "check", check, is_changed or (not spec_edited and _is_unreviewed(check))))
    for role in ("when", "unless"):
        if trigger := getattr(rule, role):
            is_asked = all(item.asked for item in checks) or trigger != getattr(change.old, role, None)
            yield Item(change, rule, role, trigger, is_asked)
    yield from checks


def answered(part: Part, reply: Reply, definitions: Sequence[ir.Definition]) -> Part | None:
    """The part as the reply leaves it. Raises BjcError if the reply's text is not valid there."""
    if reply.choice == "drop":
        return None
    form = form_of(part) if reply.choice == "keep" else _parsed(part, reply, definitions)
    if isinstance(part, ir.Check):
        confirmed = {"form": form, "drafted": part.drafted and ir.Drafted(method="reviewed"), "reworded": None}
        revised: Part = part.model_copy(update=confirmed)
    else:
        # The description spoke of the old trigger.
        revised = part if form == part.on else part.model_copy(update={"on": form, "description": None})
    if form != form_of(part):
        problems = Problems(reply.text)
        validate(revised, definitions, problems)
        problems.raise_any()
    return revised


def _parsed(part: Part, reply: Reply, definitions: Sequence[ir.Definition]) -> ir.Form | ir.Pattern:
    if reply.choice == "question":
        return ir.Ask(question=" ".join(reply.text.split()))
    if isinstance(part, ir.Check) or re.match(r'\s*ask\s*"', reply.text):
        return parse_form(reply.text, definitions)
    return parse_pattern(reply.text, definitions)


def _is_unreviewed(check: ir.Check) -> bool:
    return check.drafted is not None and (check.drafted.method != "reviewed" or bool(check.drafted.review))
