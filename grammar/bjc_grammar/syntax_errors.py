"""Words for a syntax error: what was expected, what was found, and the likely mistake."""

import unicodedata

from lark import Token

from bjc_base.errors import did_you_mean
from bjc_base.text import one_line
from bjc_grammar.spelling import KEYWORDS, RESERVED
from bjc_grammar.tokens import END, literal_kinds

# What a message calls each thing that may be expected, in the order in which it lists them.
_CALLED = {
    "NAME": "a name",
    "STRING": "a string",
    "NUMBER": "a number",
    "VARIABLE": "a $name",
    "REGEX": "a /regular expression/",
    **{word: f"`{word}`" for word in sorted(KEYWORDS)},
    **{mark: f"`{mark}`" for mark in ("=", "!=", "<", "<=", ">", ">=", "+", "-", "/", "..", *":,|()[]{}")},
    "_CLOSE_OBJECT": "`}`",
    END: "the end of the text",
}
# So many tokens can start a value, or go on with one, that a message names them together.
_STARTS_A_VALUE = {"NAME", "STRING", "NUMBER", "VARIABLE", "true", "false", "ask", "if", "not", "(", "["}
_OPERATORS = {"or", "and", "in", "contains", "matches", "exists", "=", "!=", "<", "<=", ">", ">=", *"+-/(["}
_UNCLOSED = {'"': "string", "`": "name in backticks", "/": "regular expression"}

# One expected token is enough to tell where the parser is.
_A_VALUE, _AN_OPERATOR, _END_OF_A_FORM = "true", "and", "drafted"

# What was found ("" is the end of the text), something that was expected in its place (None is anything), and advice.
_MISTAKES = (
    (("'", "“", "”", "‘", "’"), None, 'text goes in straight double quotes: "like this"'),
    (("≤", "≥", "≠"), None, "write `<=`, `>=` or `!=`"),
    (("=",), _A_VALUE, "equality is a single `=`"),
    (("-",), _A_VALUE, "to negate a value, write `0 - x`"),
    (("AND", "&"), "and", "write `and`"),
    (("OR", "|"), "or", "write `or`; `|` joins whole matchers"),
    (("or", "OR", ","), "|", "join alternatives with `|`"),
    (("not",), "contains", "`not` goes first: `not FIELD in [...]`"),
    (("is",), "exists", "write `x = y`, `x exists` or `not x exists`"),
    (("if", "?"), ")", "a choice is written `if C then X else Y`"),
    (("%",), None, "there is no `%`: for 25% of x, write `0.25 * x`"),
    (("seconds", "minutes", "hours", "days"), "+", "a unit follows only a number: write `n * 1 day`"),
    (("[",), "=", "`let` defines a constant; to store values from the run, write `remember`"),
    (("for",), _AN_OPERATOR, "one `for` goes in brackets or in a function: `[X for n in L]`, `any(C for n in L)`"),
    (("=", "<", "<=", ">", ">="), _AN_OPERATOR, "join two comparisons with `and`"),
    (("has",), _AN_OPERATOR, "finish the value before `has`"),
    (("where", "with", "if"), "|", "conditions go in parentheses: `pay(n > 5)`; `with` goes only before `has`"),
    (("where", "with"), _END_OF_A_FORM, "conditions go in parentheses; `with` goes only before `has`"),
    (("<", ">", "="), "distinct", "a count is bounded by `<= N`, `>= N` or `in N..M`"),
    (("after",), _END_OF_A_FORM, "`after` goes before `before`, in `require`, `never`, `count` and `sum`"),
    (("within", "since"), _END_OF_A_FORM, "write `each B preceded by A since C within N steps`, in that order"),
    (("rule", "let", "remember", "sentence", ""), "}", "close the rule with `}`"),
    (("rule", "let", "remember", ""), "from", "end `remember` with `from PATTERN`"),
    (("check", "when", "unless", "guard"), "rule", 'it belongs inside `rule "NAME" { ... }`'),
    (("version", "behavior"), "rule", "a judge starts with `version 2` and then one `behavior NAME`"),
    (("each", "require", "never", "count", "sum", "ask"), "check", 'start each check with `check "a quote"`'),
    ((":",), None, "a colon follows only an actor, as in `user:message`"),
)


def explain(found: Token, previous: Token, expected_kinds: set[str]) -> tuple[str, str]:
    """The message and the hint."""
    if found.startswith("//"):
        return "unexpected `//`", "a comment starts with `#`"
    if found.type == "STRAY" and (what := _UNCLOSED.get(found[0])):
        return f"this {what} is not closed", f"it ends with {found[0]} on the same line"
    if found.type == "STRAY" and unicodedata.category(found[0]) == "Cf":
        return f"unexpected invisible character U+{ord(found[0]):04X}", "delete it, or type the line again"
    spelt = {kind: text for text, kind in literal_kinds().items()}
    expected = {spelt.get(kind, kind) for kind in expected_kinds}
    shown = _CALLED[END] if found.type == END else f"`{one_line(found, 40)}`"
    return f"expected {_choices(expected)}, found {shown}", _hint(found, previous, expected)


def _choices(expected: set[str]) -> str:
    together = []
    if _A_VALUE in expected:
        together, expected = ["a value"], expected - _STARTS_A_VALUE
    elif _AN_OPERATOR in expected:
        together, expected = ["an operator"], expected - _OPERATORS
    *others, last = together + [words for token, words in _CALLED.items() if token in expected]
    return f"{', '.join(others)} or {last}" if others else last


def _hint(found: Token, previous: Token, expected: set[str]) -> str:
    if previous.type == "NAME" and previous.value in ("if", "not") and _AN_OPERATOR in expected:
        return f"here, put `{previous} ...` in parentheses"
    if previous.value == "has" and "(" in expected:
        return "put the conditions in parentheses: `has (n <= 5)`"
    for texts, instead, advice in _MISTAKES:
        if found.value in texts and (instead is None or instead in expected):
            return advice
    if "+" in expected and found.startswith(("-", "*")):
        return "`-` and `*` stand between spaces"
    if hint := _wrong_kind(found, expected):
        return hint
    if ")" in expected and found.line != previous.line:
        return "a `,` or `)` may be missing from the line before"
    return ""


def _wrong_kind(found: Token, expected: set[str]) -> str:
    """Advice where a word, a number or a string stands in the place of another."""
    if found.value in RESERVED and "NAME" in expected and _A_VALUE not in expected:
        return f"a name is missing before the keyword; if `{found}` is the name, put it in backticks"
    match found.type:
        case "VARIABLE" if expected == {"NAME"}:
            return f"this name takes no `$`: write `{found[1:]}`"
        case "NAME" if close := did_you_mean(found, sorted(KEYWORDS & expected)):
            return close
        case "NAME" if "UNIT" in expected:
            return "a duration is in seconds, minutes, hours or days"
        case "NAME" if "STRING" in expected and "}" not in expected:
            return "put text in double quotes"
        case "NUMBER" if "NAME" in expected:
            return "put a name that is a number in backticks"
        case "STRING" if "NAME" in expected:
            return "a name takes no double quotes; put an unusual one in backticks"
        case "STRING" if "REGEX" in expected:
            return "put a regular expression between slashes: /like this/"
        case "VARIABLE" if "NUMBER" in expected:
            return "a bound is a plain number"
    return ""
