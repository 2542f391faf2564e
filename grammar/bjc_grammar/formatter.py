"""Lays a judge out in the standard way, or converts it to the other notation. Every comment is kept."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator

from lark import Token, Tree

from bjc_base.text import printable
from bjc_base.yaml12 import load_yaml
from bjc_grammar import ir
from bjc_grammar.judge_yaml import parse_yaml_judge, print_yaml_judge
from bjc_grammar.parse import parse_judge
from bjc_grammar.printer import INDENT, Item, Statement, judge_statements, print_judge
from bjc_grammar.problems import Problems
from bjc_grammar.syntax import parse_tree, span_of
from bjc_grammar.tokens import tokenize


def format_judge(text: str, file: str = "") -> str:
    """A judge.bj in the printer's layout, with its comments, its single blank lines and its order of statements.

    The IR holds no comments. So each printed statement is paired with the place where it was written (the third
    `form` printed is the third `form` in the text), and the comments between those places are copied across.
    """
    judge = parse_judge(text, file)
    items: list[Item] = [*judge.definitions, *judge.rules, *judge.dispositions]
    spans = _spans_by_kind(text)
    statements = judge_statements(judge, sorted(items, key=lambda item: item.span.start))
    placed = [(statement, spans[statement.kind].popleft()) for statement in statements]
    page = _Page(text)
    for statement, span in sorted(placed, key=lambda pair: pair[1].start):
        page.add(statement, span)
    page.add_comments(len(text), "")
    return "\n".join(page.lines) + "\n"


def yaml_to_bj(text: str, file: str = "") -> str:
    judge = parse_yaml_judge(text, file)
    converted = print_judge(judge)
    return _with_comments(converted, parse_judge(converted), judge, load_yaml(text).comments())


def bj_to_yaml(text: str, file: str = "") -> str:
    judge = parse_judge(text, file)
    converted = print_yaml_judge(judge, text, file)
    comments = {span_of(comment).line: comment.rstrip() for comment in _comments(text)}
    return _with_comments(converted, parse_yaml_judge(converted), judge, comments)


def _with_comments(text: str, judge: ir.Judge, original: ir.Judge, comments: dict[int, str]) -> str:
    """Adds the original's comments, which are given by line, to the converted text.

    The notations differ too much to keep a comment's very line, so it goes above its rule, or else at the top.
    """
    starts = []  # Each original rule's first line, counting the comments just above it.
    for rule in original.rules:
        start = rule.span.line
        while start - 1 in comments:
            start -= 1
        starts.append(start)
    targets = [0, *(rule.span.line - 1 for rule in judge.rules)]
    lines = text.split("\n")
    for number, comment in reversed(comments.items()):
        target = targets[bisect_right(starts, number)]
        lines[target] = f"{_indent_of(lines[target])}{printable(comment)}\n{lines[target]}"
    return "\n".join(lines)


def _comments(text: str) -> Iterator[Token]:
    return (token for token in tokenize(text) if token.type == "COMMENT")


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _spans_by_kind(text: str) -> dict[str, deque[ir.Span]]:
    """Where each statement was written, in order. A `version` that was not has an empty span."""
    spans: dict[str, deque[ir.Span]] = defaultdict(deque)
    for statement in parse_tree(text, "judge", Problems()).children:
        if isinstance(statement, Tree):
            # Only a rule is printed in parts. The `drafted` of a `sentence` stays on its line.
            for part in statement.iter_subtrees_topdown() if statement.data == "rule" else [statement]:
                spans[part.data].append(span_of(part.meta))
    start = spans["behavior"][0].start
    spans["version"].append(ir.Span(start=start, end=start))
    return spans


class _Page:
    """The output so far, and how much of the source it accounts for."""

    def __init__(self, text: str) -> None:
        self.lines: list[str] = []
        self._text = text
        self._comments = deque(map(span_of, _comments(text)))
        self._done = 0  # An offset in the source.
        self._blank_owed = False

    def add(self, statement: Statement, span: ir.Span) -> None:
        lines, indent = statement.lines, _indent_of(statement.lines[0])
        closing = lines == ["}"]
        self._blank_owed = statement.spaced
        self.add_comments(span.start, INDENT if closing else indent)
        if self._take_comments(span.end):
            # Comments inside it belong to its lines, so the author's line breaks stay.
            first, *rest = filter(None, map(str.strip, self._text[span.start : span.end].split("\n")))
            lines = [indent + first, *(indent + INDENT + line for line in rest)]
        self._append(lines, span, may_be_spaced=not closing)

    def add_comments(self, before: int, indent: str) -> None:
        for span in self._take_comments(before):
            comment = self._text[span.start : span.end].rstrip()
            ends_a_line = self.lines and "\n" not in self._text[self._done : span.start]
            if ends_a_line:
                self.lines[-1] += "  " + comment
                self._done = span.end
            else:
                self._append([indent + comment], span, may_be_spaced=True)

    def _take_comments(self, before: int) -> list[ir.Span]:
        taken = []
        while self._comments and self._comments[0].start < before:
            taken.append(self._comments.popleft())
        return taken

    def _append(self, lines: list[str], span: ir.Span, may_be_spaced: bool) -> None:
        was_spaced = self._text.count("\n", self._done, span.start) > 1
        if self.lines and (self._blank_owed or (was_spaced and may_be_spaced)):
            self.lines.append("")
        self.lines += lines
        self._done, self._blank_owed = span.end, False
