"""Text to a syntax tree. Tokens are fed to Lark's parser one at a time, for two reasons.

- Most keywords may also be names, as in `never pay(count > 1)`. What the parser can take next settles which a word is.
- After an error, parsing resumes at the next statement, so that one run reports every error.
"""

from collections.abc import Container

from lark import Token, Tree, UnexpectedToken
from lark.parsers.lalr_analysis import Shift
from lark.parsers.lalr_interactive_parser import InteractiveParser
from lark.tree import Meta

from bjc_base.errors import refuse_newer
from bjc_grammar import ir
from bjc_grammar.problems import MOST_SHOWN, Problems
from bjc_grammar.spelling import ENDS_A_PATTERN, KEYWORDS, RESERVED, VERSION
from bjc_grammar.syntax_errors import explain
from bjc_grammar.tokens import END, lark_parser, tokenize

MOST_DEPTH = 50
"""Of an expression. Everything that reads one recurses into it."""
_STATEMENT_DEPTH = 6
"""What stands above an expression in the tree: a rule, a check, its form, a pattern and so on."""

_OUTSIDE_RULES = {"RULE", "LET", "REMEMBER", "SENTENCE", END}
_INSIDE_RULES = {"WHEN", "UNLESS", "GUARD", "CHECK", "SOURCE", "RBRACE"}
_BEFORE_ANY_WORD = {"COMMA", "SUM", "DISTINCT", "COLON", "BEHAVIOR", "WITH", "FOR"}
"""After these, even a reserved word is a name."""
_TESTS = {"=", "!=", "<", "<=", ">", ">=", "in", "contains", "matches", "exists"}


def span_of(place: Token | Meta) -> ir.Span:
    return ir.Span(*(getattr(place, name, 0) or 0 for name in ("line", "column", "start_pos", "end_pos")))


def parse_tree(text: str, start: str, problems: Problems) -> Tree[Token]:
    """The tree of a judge's well-formed statements, or of one whole form or pattern."""
    tokens = [token for token in tokenize(text) if token.type != "COMMENT"]
    version = _declared_version(tokens, problems.file) if start == "judge" else VERSION
    last = tokens[-1] if tokens else Token(END, "", end_line=1, end_column=1, end_pos=0)
    tokens.append(Token(END, "", last.end_pos, last.end_line, last.end_column))
    parser = lark_parser().parse_interactive(start=start)
    index, resumed_at = 0, -1
    while True:
        token = tokens[index]
        if token.type != END:
            token.type = _kind_here(tokens, index, parser.choices(), version)
        try:
            tree: Tree[Token] = parser.feed_token(token)
        except UnexpectedToken:
            if index == resumed_at:  # It is the error that was just reported, so this token must be skipped.
                index += 1
            else:
                problems.add(span_of(token), *explain(token, tokens[index - 1], parser.accepts()))
            if start != "judge" or len(problems) > MOST_SHOWN:
                problems.raise_any()
            index = resumed_at = _resume(parser, tokens, index)
            continue
        if len(parser.parser_state.state_stack) > 10 * MOST_DEPTH:  # No need to read a million `(` to their end.
            _refuse_as_too_deep(span_of(token), problems)
        if token.type == END:
            _check_depth(tree, problems)
            return tree
        index += 1


def _declared_version(tokens: list[Token], file: str) -> int:
    match tokens[:2]:
        case [Token("VERSION"), Token("NUMBER", number)] if number.isdigit():
            version = int(number[:18])  # Python refuses to convert thousands of digits.
            refuse_newer("judge", file, version, VERSION)
            return version
    return 1


def _check_depth(tree: Tree[Token], problems: Problems) -> None:
    waiting = [(tree, 0)]
    while waiting:
        part, depth = waiting.pop()
        if depth > MOST_DEPTH + _STATEMENT_DEPTH:
            _refuse_as_too_deep(span_of(part.meta), problems)
        waiting += ((child, depth + 1) for child in part.children if isinstance(child, Tree))


def _refuse_as_too_deep(span: ir.Span, problems: Problems) -> None:
    hint = "name its parts with `with` or `let`; for a long total, write sum(a, b, c)"
    problems.add(span, f"this expression is nested more than {MOST_DEPTH} deep", hint)
    problems.raise_any()


def _kind_here(tokens: list[Token], index: int, choices: Container[str], version: int) -> str:
    """What a word is, given what the parser can take next."""
    token = tokens[index]
    if token.value == "*" and "TIMES" in choices:
        return "TIMES"
    if "UNIT" in choices and token.removesuffix("s") + "s" in ir.SECONDS_IN:
        return "UNIT"
    if token.value not in KEYWORDS or "NAME" not in choices:
        return token.type
    if token.type in choices:
        return "NAME" if _is_old_name(tokens, index, version) else token.type
    # A reserved word is a name only where no action can stand, and not if it starts the next statement.
    is_operand = "NUMBER" in choices and tokens[index + 1].type != "STRING"
    is_name = token.value not in RESERVED or is_operand or tokens[index - 1].type in _BEFORE_ANY_WORD
    return "NAME" if is_name else token.type


def _is_old_name(tokens: list[Token], index: int, version: int) -> bool:
    """Whether a word that could be a keyword here is a name, as it was in version 1. The next token tells.

    `failed deploy` has the keyword and `never failed after deploy` the name; so do `if a = 1 ...` and `if = 1`.
    """
    word, following = tokens[index].value, tokens[index + 1]
    if word in ("successful", "failed"):
        action_follows = following.type == "NAME" or following.value in KEYWORDS - RESERVED - ENDS_A_PATTERN
        return not action_follows
    if word in ("true", "false"):
        starts_a_condition = tokens[index - 1].value in ("(", ",", "not")
        return version == 1 and starts_a_condition and following.value in _TESTS
    return word == "if" and following.value in _TESTS


def _starts_statement(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    if token.type in (END, "RBRACE"):
        return True
    first_on_line = index == 0 or tokens[index - 1].line != token.line
    return token.type in _OUTSIDE_RULES | _INSIDE_RULES and (first_on_line or tokens[index + 1].type == "STRING")


def _resume(parser: InteractiveParser, tokens: list[Token], index: int) -> int:
    """Drops the broken statement, opens or closes a rule as the next one needs, and gives the next one's index.

    The parser is unwound until it stands between statements, where it can shift `rule` or `}`. After
    `rule two { check "q" never a }`, which lacks its quotes, it stands outside any rule and the next statement is the
    check. So it is fed a made-up `rule "..." {`, and the check is still parsed and validated.
    """

    def shifts(kind: str) -> bool:
        return parser.choices().get(kind, (None,))[0] is Shift

    # If only the `}` is missing, the rule's last statement is whole, and is kept.
    if tokens[index].type in _OUTSIDE_RULES and "RBRACE" in parser.accepts():
        parser.feed_token(Token.new_borrow_pos("RBRACE", "}", tokens[index]))
    while not (shifts("RULE") or shifts("RBRACE")):
        parser.parser_state.state_stack.pop()
        parser.parser_state.value_stack.pop()
    while not _starts_statement(tokens, index):
        index += 1
    missing = []
    if shifts("RBRACE") and tokens[index].type in _OUTSIDE_RULES:
        missing = ["RBRACE"]
    elif shifts("RULE") and tokens[index].type in _INSIDE_RULES:
        missing = ["RULE", "STRING", "LBRACE"]
    for kind in missing:
        parser.feed_token(Token.new_borrow_pos(kind, f'"rule at {index}"', tokens[index]))
    return index
