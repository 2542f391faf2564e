"""Words for a syntax error: what was expected, what was found, and the likely mistake."""

from lark import Token

from bjc_base.errors import did_you_mean
from bjc_base.text import one_line
from bjc_grammar.spelling import KEYWORDS, RESERVED

END = "$END"

_TERMINALS = {
    "NAME": "a name",
    "STRING": "a string",
    "NUMBER": "a number",
    "VARIABLE": "a $variable",
    "REGEX": "a /regular expression/",
    "EQUAL": "`=`",
    "NOT_EQUAL": "`!=`",
    "LESSTHAN": "`<`",
    "AT_MOST": "`<=`",
    "MORETHAN": "`>`",
    "AT_LEAST": "`>=`",
    **{word.upper(): f"`{word}`" for word in sorted(KEYWORDS)},
    "RANGE": "`..`",
    "COMMA": "`,`",
    "VBAR": "`|`",
    "LPAR": "`(`",
    "RPAR": "`)`",
    "LSQB": "`[`",
    "RSQB": "`]`",
    "LBRACE": "`{`",
    "RBRACE": "`}`",
    END: "the end of the text",
}
_UNCLOSED = {'"': "string", "`": "name in backticks", "/": "regular expression"}

# What was found, something that was expected in its place, and the advice.
_MISTAKES = (
    (("'", "“", "”", "‘", "’"), "", 'text goes in straight double quotes: "like this"'),
    (("=",), "VARIABLE", "equality is a single `=`"),
    (("null", "None"), "VARIABLE", "to match a missing or null field, write `not FIELD exists`"),
    (("True", "False"), "VARIABLE", "write `true` or `false`, in lower case"),
    (("and", "AND", "&"), "COMMA", "separate conditions with a comma"),
    (("or", "OR", ","), "VBAR", "join alternatives with `|`"),
    (("or", "OR", "|"), "COMMA", "write `FIELD in [...]`, or join two whole matchers with `|`"),
    (("not",), "CONTAINS", "`not` goes before the field: `not FIELD in [...]`"),
    (("<", ">", "="), "DISTINCT", "a count is bounded by `<= N`, `>= N` or `in N..M`"),
    (("when", "unless", "check"), "RBRACE", "a rule holds one `when`, one `unless`, its checks and `source`, in order"),
    (("after",), "DRAFTED", "`after` goes before `before`, in `require`, `never`, `count` and `sum`"),
    (("within", "since"), "DRAFTED", "write `each B preceded by A since C within N steps`, in that order"),
    (("rule", "let", ""), "RBRACE", "close the rule with `}`"),
    (("check", "when", "unless"), "RULE", 'it belongs inside `rule "NAME" { ... }`'),
    (("version", "behavior"), "RULE", "a judge starts with `version 1` and then one `behavior NAME`"),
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
    *others, last = [words for kind, words in _TERMINALS.items() if kind in expected]
    choices = f"{', '.join(others)} or {last}" if others else last
    shown = _TERMINALS[END] if found.type == END else f"`{one_line(found, 40)}`"
    return f"expected {choices}, found {shown}", _hint(tokens, index, expected)


def _hint(tokens: list[Token], index: int, expected: set[str]) -> str:
    found = tokens[index]
    for texts, instead, advice in _MISTAKES:
        if found.value in texts and (not instead or instead in expected):
            return advice
    if found.value in RESERVED and "NAME" in expected:
        return f"a name is missing before the keyword; if `{found}` is the name, put it in backticks"
    if found.type == "NAME" and (close := did_you_mean(found, (w for w in sorted(KEYWORDS) if w.upper() in expected))):
        return close
    if found.type == "NAME" and "STRING" in expected and "RBRACE" not in expected:
        return "put text in double quotes"
    if found.type == "NUMBER" and "NAME" in expected:
        return "put a name that is a number in backticks"
    if found.type == "STRING" and "NAME" in expected:
        return "a name takes no double quotes; put an unusual one in backticks"
    if found.type == "STRING" and "REGEX" in expected:
        return "put a regular expression between slashes: /like this/"
    if "RPAR" in expected and found.line != tokens[index - 1].line:
        return "a `,` or `)` may be missing from the line before"
    return ""
