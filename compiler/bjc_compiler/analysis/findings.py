"""What the lint passes report."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from bjc_base.errors import Diagnostic
from bjc_grammar.ir import Matcher, Pattern, Span

FAULT, NOTE = "error", "note"


class Lint(Enum):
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
    UNSHARED_FIELD = "unshared-field", NOTE
    MISSING_STAR = "missing-star", FAULT
    EMPTY_MEMORY = "empty-memory", NOTE
    NEVER_EXISTS = "never-exists", NOTE
    UNDECIDED = "undecided", NOTE
    MAY_FAIL = "may-fail", NOTE
    NO_SUCH_FIELD = "no-such-field", FAULT
    DIFFERENT_ITEMS = "different-items", NOTE
    AMOUNT_AS_VARIABLE = "amount-as-variable", NOTE
    NEVER_SUCCESSFUL = "never-successful", FAULT
    REWORDED = "reworded", FAULT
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

    code: Lint
    span: Span
    message: str
    hint: str


def place_in(pattern: Pattern, matcher: Matcher) -> Span:
    """Where the matcher stands in the pattern. If a `let` name brought it in, that is the whole pattern."""
    return matcher.span if pattern.span.start <= matcher.span.start < pattern.span.end else pattern.span


def placed(findings: Iterable[Finding], file: str, text: str) -> list[Diagnostic]:
    """Each finding once, with the line of `text` that it is about."""
    lines = dict(enumerate(text.split("\n"), 1))
    return in_order(
        Diagnostic(message, file, span.line, span.column, lines.get(span.line, ""), hint, code.severity, code.label)
        for code, span, message, hint in findings
    )


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(dict.fromkeys(diagnostics), key=lambda found: (found.line, found.column))
