"""The shape of a model's reply, and how a correction joins the draft before it."""

import re
from typing import Literal

from msgspec import Struct

from bjc_models.replies import object_schema


class ProposedCheck(Struct):
    id: str
    sentences: list[int]
    form: str
    quote: str = ""
    stands: str = ""
    """Why the model keeps it, though it was shown samples that speak against it."""


class SentenceWithoutCheck(Struct):
    sentence: int
    kind: Literal["fact", "context", "unlogged"]
    reason: str = ""


class ProposedTriggers(Struct):
    sentence: int
    when: str = ""
    unless: str = ""


class Proposal(Struct):
    checks: list[ProposedCheck]
    definitions: list[str] = []
    others: list[SentenceWithoutCheck] = []
    triggers: list[ProposedTriggers] = []

    def __post_init__(self) -> None:
        if len({check.id for check in self.checks}) < len(self.checks):
            raise ValueError("each check needs an id of its own")

    def corrected(self, correction: "Proposal") -> "Proposal":
        """What the correction names takes the place of its namesake. A check with an empty form is withdrawn."""
        redefined = set(map(defined_name, correction.definitions))
        kept = [text for text in self.definitions if defined_name(text) not in redefined]
        checks = {check.id: check for check in (*self.checks, *correction.checks)}
        others = {other.sentence: other for other in (*self.others, *correction.others)}
        triggers = {each.sentence: each for each in (*self.triggers, *correction.triggers)}
        return Proposal(
            [check for check in checks.values() if check.form.strip()],
            [*kept, *correction.definitions],
            list(others.values()),
            list(triggers.values()),
        )


def defined_name(statement: str) -> str:
    """Empty if it does not even start like a definition."""
    found = re.match(r"\s*(?:let|remember)\s+(\$?[\w-]+)", statement)
    return found[1] if found else ""


def _list(items: object) -> dict[str, object]:
    return {"type": "array", "items": items}


_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_KIND = {"type": "string", "enum": ["fact", "context", "unlogged"]}
SCHEMA = object_schema(
    definitions=_list(_TEXT),
    checks=_list(object_schema(id=_TEXT, sentences=_list(_NUMBER), quote=_TEXT, form=_TEXT, stands=_TEXT)),
    others=_list(object_schema(sentence=_NUMBER, kind=_KIND, reason=_TEXT)),
    triggers=_list(object_schema(sentence=_NUMBER, when=_TEXT, unless=_TEXT)),
)
