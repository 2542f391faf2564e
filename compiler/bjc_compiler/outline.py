"""A spec as plain data for the HTML report: its blocks, cut into sentences, each with the checks that quote it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from bjc_compiler.spec import SPEC_NAME, Spec, fold, parse_spec
from bjc_compiler.spec.blocks import Blocks
from bjc_compiler.spec.tidy import markdown
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.views import View

Span = tuple[str, list[str]]
"""Some text, and the HTML tags that mark it, such as `strong`."""


def outline_spec(text: str | None, rules: Sequence[RuleInfo], set_aside: Sequence[str] = ()) -> list[View]:
    """A block has a `kind`, a `depth` as a heading or in a list, and `parts`: its sentences, or a row's cells."""
    return _Outline(parse_spec(text, Path(SPEC_NAME)), rules, set_aside).blocks() if text else []


class _Outline:
    def __init__(self, spec: Spec, rules: Sequence[RuleInfo], set_aside: Sequence[str]) -> None:
        self._set_aside = {fold(quote) for quote in set_aside}
        self._text = spec.text
        self._markdown = markdown()
        self._blocks = Blocks(spec.text, spec.body_start)
        self._quoting = defaultdict(list)
        """For each sentence, the places of the rule and the check that quote it."""
        for rule_at, rule in enumerate(rules):
            for check_at, check in enumerate(rule["checks"]):
                for sentence in spec.quoted(rule["name"], check["quote"]):
                    self._quoting[sentence].append((rule_at, check_at))
        self._notable = [sentence for sentence in spec.sentences if sentence.normative or sentence in self._quoting]

    def blocks(self) -> list[View]:
        return [
            {"kind": kind, "depth": depth, "parts": parts}
            for kind, depth, parts in self._within(self._blocks.tree, depth=0)
        ]

    def _within(self, parent: SyntaxTreeNode, depth: int) -> Iterator[tuple[str, int, list[View]]]:
        for node in parent.children:
            if node.type == "heading":
                yield "heading", int(node.tag[1]), [{"spans": self._spans(node.children[0].content)}]
            elif node.type == "paragraph":
                is_item = parent.type == "list_item" and node.previous_sibling is None
                yield "item" if is_item else "paragraph", depth, list(self._sentences(node))
            elif node.type == "tr":
                cells = [self._spans(cell.children[0].content) for cell in node.children]
                yield "header" if parent.type == "thead" else "row", depth, self._whole(node, cells)
            elif node.type == "fence":
                yield "code", depth, self._whole(node, [[(node.content.rstrip(), [])]])
            else:
                yield from self._within(node, depth + (node.type == "list_item"))

    def _sentences(self, paragraph: SyntaxTreeNode) -> Iterator[View]:
        start, end = self._blocks.extent(paragraph)
        for first, last, coverage in self._covered(start, end):
            yield {"spans": self._spans(self._text[start:first])}
            yield {"spans": self._spans(self._text[first:last]), **coverage}
            start = last
        yield {"spans": self._spans(self._text[start:end])}

    def _whole(self, block: SyntaxTreeNode, pieces: list[list[Span]]) -> list[View]:
        """A row or a code block lies in one sentence at most."""
        coverage = next((coverage for _, _, coverage in self._covered(*self._blocks.extent(block))), {})
        return [
            {"spans": spans, **coverage, "ends": coverage.get("ends", False) and spans is pieces[-1]}
            for spans in pieces
        ]

    def _covered(self, start: int, end: int) -> Iterator[tuple[int, int, View]]:
        """A sentence that runs on into a list has a part in each block, and `ends` marks its last."""
        for sentence in self._notable:
            if sentence.start < end and start < sentence.end:
                coverage = {"checks": self._quoting.get(sentence, []), "ends": sentence.end <= end}
                if fold(sentence.text) in self._set_aside:
                    coverage["setAside"] = True
                yield max(start, sentence.start), min(end, sentence.end), coverage

    def _spans(self, source: str) -> list[Span]:
        [inline] = self._markdown.parseInline(re.sub(r"\n[ \t>]*>", "\n", source), self._blocks.references)
        return list(_marked(inline.children or []))


def _marked(tokens: list[Token]) -> Iterator[Span]:
    """A link keeps its words alone, and an image its description: the page leads nowhere and loads nothing."""
    tags: list[str] = []
    for token in tokens:
        if token.nesting:
            tags = [*tags, token.tag] if token.nesting > 0 else tags[:-1]
        elif text := "\n" if token.type.endswith("break") else token.content:
            marks = [*tags, "code"] if token.type == "code_inline" else tags
            yield text, [mark for mark in marks if mark != "a"]
