"""Text to tokens. No text is refused here: what fits nothing is a STRAY token, which the parser reports."""

import re
from collections.abc import Iterator
from functools import cache

from lark import Lark, Token

from bjc_grammar.spelling import GRAMMAR

END = "$END"

_WORD = r"(?:[\w*]|`[^`\n]*`)(?:[\w.*-]|`[^`\n]*`)*+"
_KINDS = {
    "SPACE": r"[\s\ufeff]+",
    "COMMENT": r"#[^\r\n]*",
    "NUMBER": r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?(?![\w*-]|\.(?!\.))",
    "NAME": f"@?{_WORD}",
    "PATH": rf"\.{_WORD}",
    "VARIABLE": r"\$\w+",
    "STRING": r'"(?:[^"\\\n]|\\.)*+"',
    "MARK": r"[!<>]=|\.\.|/(?!/)|[-=<>+:,|()\[\]{}]",
    "STRAY": r'["`/].*|.',
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{regex})" for kind, regex in _KINDS.items()))

# A slash opens a regular expression only after `matches`. Inside it, a slash in a [class] needs no backslash.
_REGEX = r"/(?:\\.|\[(?:\\.|[^\]\\\n])*+\]|[^/\\\n\[])++/\w*|/(?:\\.|[^/\\\n])++/\w*"
_AFTER_MATCHES = re.compile(f"(?P<REGEX>{_REGEX})|(?P<STRAY>/.*)")


@cache
def lark_parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", lexer="basic", start=["judge", "form", "pattern"], propagate_positions=True)


@cache
def literal_kinds() -> dict[str, str]:
    """Lark's name for each keyword and mark of judge.lark: "RULE" for `rule`, and "LPAR" for `(`."""
    return {terminal.pattern.value: terminal.name for terminal in lark_parser().terminals}


def tokenize(text: str) -> Iterator[Token]:
    """Every token, comments included."""
    start, line, line_start = 0, 1, 0
    previous = ""
    open_objects = 0
    while start < len(text):
        found = (previous == "MATCHES" and _AFTER_MATCHES.match(text, start)) or _TOKEN.match(text, start)
        assert found and found.lastgroup
        kind, word, end = found.lastgroup, found[0], found.end()
        if kind in ("MARK", "NAME"):
            kind = literal_kinds().get(word, kind)

        # A rule's brace follows its name. Any other opens an object.
        if kind == "LBRACE" and previous not in ("STRING", "NAME", "RULE"):
            kind, open_objects = "_OPEN_OBJECT", open_objects + 1
        elif kind == "RBRACE" and open_objects:
            kind, open_objects = "_CLOSE_OBJECT", open_objects - 1

        if kind != "SPACE":
            yield Token(kind, word, start, line, start - line_start + 1, line, end - line_start + 1, end)
        elif "\n" in word:
            line += word.count("\n")
            line_start = start + word.rindex("\n") + 1
        if kind not in ("SPACE", "COMMENT"):
            previous = "TIMES" if word == "*" else kind  # A lone `*` may be a wildcard, but is no rule's name.
        start = end
