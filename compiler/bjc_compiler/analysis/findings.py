"""What the lint passes report."""

from enum import Enum
from typing import NamedTuple

from bjc_grammar.ir import Span

FAULT, NOTE = "error", "note"


class Code(Enum):
    FRONT_MATTER = "front-matter", FAULT
    SPEC_NAME = "spec-name", FAULT
    SPEC_DESCRIPTION = "spec-description", FAULT
    SPEC_METADATA = "spec-metadata", FAULT
    PLAIN_POLICY = "plain-policy", NOTE
    NO_JUDGE = "no-judge", NOTE
    NO_SPEC = "no-spec", NOTE
    INVALID_SPEC = "invalid-spec", FAULT
    INVALID_JUDGE = "invalid-judge", FAULT
    QUOTE_NOT_IN_SPEC = "quote-not-in-spec", FAULT
    UNCOVERED_SENTENCE = "uncovered-sentence", NOTE
    NEAR_MISS = "near-miss", FAULT
    UNSEEN_ACTION = "unseen-action", NOTE
    UNSEEN_FIELD = "unseen-field", NOTE
    UNSEEN_VALUE = "unseen-value", NOTE
    NEVER_MATCHES = "never-matches", FAULT
    NEVER_FAILS = "never-fails", FAULT
    NEVER_PASSES = "never-passes", FAULT
    POINTLESS_TRIGGER = "pointless-trigger", FAULT
    CONTRADICTS = "contradicts", FAULT
    REPEATS = "repeats", NOTE
    UNUSED_LET = "unused-let", NOTE
    SLOW_REGEX = "slow-regex", NOTE

    def __init__(self, label: str, severity: str) -> None:
        self.label = label
        self.severity = severity


class Finding(NamedTuple):
    """Something wrong at a place in a judge or a spec, and what to do about it."""

    code: Code
    span: Span
    message: str
    hint: str
