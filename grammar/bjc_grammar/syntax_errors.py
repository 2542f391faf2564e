"""Words for a syntax error: what was expected, what was found, and the likely mistake."""

from lark import Token

from bjc_base.errors import did_you_mean
from bjc_base.text import one_line
from bjc_grammar.spelling import KEYWORDS, RESERVED
from bjc_grammar.tokens import END, MARKS

_TERMINALS = {
    "NAME": "a name",
    "STRING": "a string",
    "NUMBER": "a number",
    "VARIABLE": "a $name",
    "REGEX": "a /regular expression/",
    **{word.upper(): f"`{word}`" for word in sorted(KEYWORDS)},
    **{kind: f"`{mark}`" for mark, kind in MARKS.items()},
    "_CLOSE_OBJECT": "`}`",
    END: "the end of the text",
}
# So many tokens can start a value, or go on with one, that a message names them together.
_STARTS_A_VALUE = {"NAME", "STRING", "NUMBER", "VARIABLE", "TRUE", "FALSE", "ASK", "IF", "NOT", "LPAR", "LSQB"}
_OPERATORS = {"OR", "AND", "IN", "CONTAINS", "MATCHES", "EXISTS", "LPAR", "LSQB"}
_OPERATORS |= {MARKS[mark] for mark in ("=", "!=", "<", "<=", ">", ">=", "+", "-", "/")}
_UNCLOSED = {'"': "string", "`": "name in backticks", "/": "regular expression"}

# What was found, something that was expected in its place, and the advice.
_MISTAKES = (
    (("'", "“", "”", "‘", "’"), "", 'text goes in straight double quotes: "like this"'),
    (("=",), "TRUE", "equality is a single `=`"),
    (("-",), "TRUE", "to negate a value, write `0 - x`"),
    (("AND", "&"), "AND", "write `and`"),
    (("OR", "|"), "OR", "write `or`; `|` joins whole matchers"),
    (("or", "OR", ","), "VBAR", "join alternatives with `|`"),
    (("not",), "CONTAINS", "`not` goes first: `not FIELD in [...]`"),
    (("is",), "EXISTS", "write `x = y`, `x exists` or `not x exists`"),
    (("if", "?"), "RPAR", "a choice is written `if C then X else Y`"),
    (("%",), "", "there is no `%`: for 25% of x, write `0.25 * x`"),
    (("seconds", "minutes", "hours", "days"), "PLUS", "a unit follows only a number: write `n * 1 day`"),
    (("[",), "EQUAL", "`let` defines a constant; to store values from the run, write `remember`"),
    (("for",), "AND", "one `for` goes in brackets or in a function: `[X for n in L]`, `any(C for n in L)`"),
    (("=", "<", "<=", ">", ">="), "AND", "join two comparisons with `and`"),
    (("has",), "AND", "finish the value before `has`"),
    (("where", "with", "if"), "VBAR", "conditions go in parentheses: `pay(n > 5)`; `with` goes only before `has`"),
    (("where", "with"), "DRAFTED", "conditions go in parentheses; `with` goes only before `has`"),
    (("<", ">", "="), "DISTINCT", "a count is bounded by `<= N`, `>= N` or `in N..M`"),
    (("after",), "DRAFTED", "`after` goes before `before`, in `require`, `never`, `count` and `sum`"),
    (("within", "since"), "DRAFTED", "write `each B preceded by A since C within N steps`, in that order"),
    (("rule", "let", "remember", "sentence", ""), "RBRACE", "close the rule with `}`"),
    (("rule", "let", "remember", ""), "FROM", "end `remember` with `from PATTERN`"),
    (("check", "when", "unless", "guard"), "RULE", 'it belongs inside `rule "NAME" { ... }`'),
    (("version", "behavior"), "RULE", "a judge starts with `version 2` and then one `behavior NAME`"),
    (("each", "require", "never", "count", "sum", "ask"), "CHECK", 'start each check with `check "a quote"`'),
    ((":",), "", "a colon follows only an actor, as in `user:message`"),
)


def explain(tokens: list[Token], index: int, expected: set[str]) -> tuple[str, str]:
    """The message and the hint."""
    found = tokens[index]
    if found.startswith("//"):
        return "unexpected `//`", "a comment starts with `#`"
    if found.type == "STRAY" and (what := _UNCLOSED.get(found[0])):
        return f"this {what} is not closed", f"it ends with {found[0]} on the same line"
    shown = _TERMINALS[END] if found.type == END else f"`{one_line(found, 40)}`"
    return f"expected {_choices(expected)}, found {shown}", _hint(tokens, index, expected)


def _choices(expected: set[str]) -> str:
    together = []
    if "TRUE" in expected:
        together, expected = ["a value"], expected - _STARTS_A_VALUE
    elif "AND" in expected:
        together, expected = ["an operator"], expected - _OPERATORS
    *others, last = together + [words for kind, words in _TERMINALS.items() if kind in expected]
    return f"{', '.join(others)} or {last}" if others else last


def _hint(tokens: list[Token], index: int, expected: set[str]) -> str:
    found, previous = tokens[index], tokens[index - 1]
    if previous.type == "NAME" and previous.value in ("if", "not") and "AND" in expected:
        return f"here, put `{previous} ...` in parentheses"
    if previous.value == "has" and "LPAR" in expected:
        return "put the conditions in parentheses: `has (n <= 5)`"
    for texts, instead, advice in _MISTAKES:
        if found.value in texts and (not instead or instead in expected):
            return advice
    if "PLUS" in expected and found.startswith(("-", "*")):
        return "`-` and `*` stand between spaces"
    if hint := _wrong_kind(found, expected):
        return hint
    if "RPAR" in expected and found.line != previous.line:
        return "a `,` or `)` may be missing from the line before"
    return ""


def _wrong_kind(found: Token, expected: set[str]) -> str:
    """Advice where a word, a number or a string stands in the place of another."""
    if found.value in RESERVED and "NAME" in expected and "TRUE" not in expected:
        return f"a name is missing before the keyword; if `{found}` is the name, put it in backticks"
    match found.type:
        case "VARIABLE" if expected == {"NAME"}:
            return f"this name takes no `$`: write `{found[1:]}`"
        case "NAME" if close := did_you_mean(found, (word for word in sorted(KEYWORDS) if word.upper() in expected)):
            return close
        case "NAME" if "UNIT" in expected:
            return "a duration is in seconds, minutes, hours or days"
        case "NAME" if "STRING" in expected and "RBRACE" not in expected:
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
