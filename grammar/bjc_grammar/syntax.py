"""Text to a syntax tree. After an error, parsing resumes at the next statement."""

from collections.abc import Iterator
from functools import cache

from lark import Lark, Token, Tree, UnexpectedToken
from lark.parsers.lalr_analysis import Shift
from lark.parsers.lalr_interactive_parser import InteractiveParser
from lark.tree import Meta

from bjc_base.errors import refuse_newer
from bjc_grammar import ir
from bjc_grammar.problems import MOST_SHOWN, Problems
from bjc_grammar.spelling import GRAMMAR, KEYWORDS, RESERVED, VERSION
from bjc_grammar.syntax_errors import END, explain

_OUTSIDE_RULES = {"RULE", "LET", END}
_INSIDE_RULES = {"WHEN", "UNLESS", "CHECK", "SOURCE", "RBRACE"}
_BEFORE_ANY_WORD = {"LPAR", "COMMA", "NOT", "SUM", "DISTINCT", "COLON", "BEHAVIOR"}


@cache
def _lark() -> Lark:
    return Lark(GRAMMAR, parser="lalr", lexer="basic", start=["judge", "form", "pattern"], propagate_positions=True)


def span_of(place: Token | Meta) -> ir.Span:
    return ir.Span(*(getattr(place, name, 0) or 0 for name in ("line", "column", "start_pos", "end_pos")))


def tokenize(text: str) -> Iterator[Token]:
    """Every token, comments included."""
    return (token for token in _lark().lex(text, dont_ignore=True) if token.type != "SPACE")


def parse_tree(text: str, start: str, problems: Problems) -> Tree[Token]:
    """The tree of a judge's well-formed statements, or of one whole form or pattern."""
    tokens = [token for token in tokenize(text) if token.type != "COMMENT"]
    _refuse_newer(tokens, problems.file)
    last = tokens[-1] if tokens else Token(END, "", end_line=1, end_column=1, end_pos=0)
    tokens.append(Token(END, "", last.end_pos, last.end_line, last.end_column))
    parser = _lark().parse_interactive(start=start)
    index, resumed_at = 0, -1
    while True:
        token = tokens[index]
        if token.value in KEYWORDS and _is_name(token, tokens[index - 1], parser):
            token.type = "NAME"
        try:
            tree: Tree[Token] = parser.feed_token(token)
        except UnexpectedToken:
            if index == resumed_at:
                index += 1
            else:
                problems.add(span_of(token), *explain(tokens, index, parser.accepts()))
            if start != "judge" or len(problems) > MOST_SHOWN:
                problems.raise_any()
            index = resumed_at = _resume(parser, tokens, index)
            continue
        if token.type == END:
            return tree
        index += 1


def _refuse_newer(tokens: list[Token], file: str) -> None:
    match tokens[:2]:
        case [Token("VERSION"), Token("NUMBER", number)] if number.isdigit():
            refuse_newer("judge", file, int(number[:18]), VERSION)


def _is_name(keyword: Token, previous: Token, parser: InteractiveParser) -> bool:
    """A keyword is an ordinary word where only a field can stand, and an unreserved one wherever a name can."""
    choices = parser.choices()
    allowed = keyword.value not in RESERVED or previous.type in _BEFORE_ANY_WORD
    return allowed and "NAME" in choices and keyword.type not in choices


def _starts_statement(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    if token.type in (END, "RBRACE"):
        return True
    first_on_line = index == 0 or tokens[index - 1].line != token.line
    return token.type in _OUTSIDE_RULES | _INSIDE_RULES and (first_on_line or tokens[index + 1].type == "STRING")


def _resume(parser: InteractiveParser, tokens: list[Token], index: int) -> int:
    """Drops the broken statement, opens or closes a rule as the next one needs, and gives the next one's index."""

    def shifts(kind: str) -> bool:
        return parser.choices().get(kind, (None,))[0] is Shift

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
