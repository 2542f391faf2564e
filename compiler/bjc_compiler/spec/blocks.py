"""Finds a Markdown text's headings and sentences, by their offsets."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from bjc_compiler.spec.normative import is_label, is_normative, runs_on
from bjc_compiler.spec.quotes import on_one_line
from bjc_compiler.spec.tidy import markdown

_LABEL = re.compile(r"([*_]{1,2})(?P<bold>[^*_\n]{1,40}?)(?::\1|\1:)\s*|(?P<bare>[A-Z][a-z]+(?: [a-z]+)?):\s+")
_UNBROKEN = re.compile(
    r"(`+).+?\1|\([^()]*\)|(?<!\w)(['\"])\w[^'\"\n]{0,200}\2(?= [a-z])"
    r"|\b(?:e\.g|i\.e|vs|cf|approx|Dr|Mr|Mrs|Ms|St|No)\.",
    re.S,
)
"""Where a full stop ends no sentence: in code, brackets, a quotation or an abbreviation."""
_STOP = re.compile(r"(?:(?<![.!?])[.!?]+[\"'”’*_]*(?=\s+[^\sa-z])|[。！？])([\s>]*)")
_LINE_END = re.compile(r"(\n[\s>]*)")
_MAY_FINISH_A_SENTENCE = ("bullet_list", "ordered_list", "fence", "table")


class Heading(NamedTuple):
    level: int
    text: str
    start: int
    end: int


class Passage(NamedTuple):
    """A sentence, with its paragraph's own label."""

    start: int
    end: int
    label: str
    listed: bool = False
    """It opens an item of a list."""
    header: str = ""
    """For a row of a table, the row that names its columns."""


class Blocks:
    """`text` has been through `tidy`, and its body begins at `start`."""

    def __init__(self, text: str, start: int) -> None:
        self._text = text
        lines = text[start:].split("\n")
        self._line_starts = list(accumulate((len(line) + 1 for line in lines), initial=start))
        self.references: dict[str, object] = {}
        """The targets of links such as `[the handbook][1]`."""
        self.tree = SyntaxTreeNode(markdown().parse(text[start:], self.references))

    def __iter__(self) -> Iterator[Heading | Passage]:
        return self._walk(self.tree.children, "")

    def extent(self, node: SyntaxTreeNode) -> tuple[int, int]:
        """A block's offsets. A paragraph's leave out the bullet or the quote mark before it."""
        first, last = node.map or (0, 0)
        start = self._line_starts[first]
        end = start + len(self._text[start : self._line_starts[last]].rstrip())
        if node.type == "paragraph":
            first_line = node.children[0].content.partition("\n")[0].strip()
            start = max(start, self._text.find(first_line, start, end))
        return start, end

    def _walk(self, nodes: list[SyntaxTreeNode], inherited: str) -> Iterator[Heading | Passage]:
        label, taken = inherited, None
        for node, following in zip(nodes, [*nodes[1:], None], strict=False):
            if node is taken:
                continue
            if node.type == "heading":
                label = inherited
                yield Heading(int(node.tag[1]), _words_of(node), *self.extent(node))
            elif node.type == "paragraph":
                label, passages = self._paragraph(node, inherited)
                if passages and following and self._runs_on(passages[-1], following):
                    passages[-1] = passages[-1]._replace(end=self.extent(following)[1])
                    taken = following
                yield from passages
            elif node.type == "table":
                header, *rows = (self.extent(row) for row in node.walk() if row.type == "tr")
                columns = on_one_line(self._text[slice(*header)])
                yield from (Passage(*row, label, header=columns) for row in rows)
            else:
                yield from self._walk(node.children, label)

    def _paragraph(self, node: SyntaxTreeNode, label: str) -> tuple[str, list[Passage]]:
        """Its label, which is the one given unless it has its own, and its sentences."""
        start, end = self.extent(node)
        found = _LABEL.match(self._text, start, end)
        if found and _is_a_label(found):
            label, start = (found["bold"] or found["bare"]).strip(), found.end()
        passages = [Passage(*extent, label) for extent in self._sentences(start, end)]
        if passages and node.parent and node.parent.type == "list_item" and not node.previous_sibling:
            passages[0] = passages[0]._replace(listed=True)
        return label, passages

    def _runs_on(self, lead: Passage, following: SyntaxTreeNode) -> bool:
        """Whether a list or code block finishes the sentence, as after "The agent must never:"."""
        if following.type not in _MAY_FINISH_A_SENTENCE:
            return False
        return runs_on(self._text[lead.start : lead.end].rstrip("*_"), map(_words_of, following.children))

    def _sentences(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        masked = _UNBROKEN.sub(lambda found: "X" * len(found[0]), self._text[start:end])
        at = 0
        for stop in (_LINE_END if _is_a_bare_list(masked) else _STOP).finditer(masked):
            yield start + at, start + stop.start(1)
            at = stop.end()
        if masked[at:].strip():
            yield start + at, end


def _is_a_label(found: re.Match[str]) -> bool:
    """Any bold opening is one, unless it is a rule itself. A bare one must be a known label, as "Why:" is."""
    if found["bold"]:
        return not is_normative(found["bold"], introduction=True)
    return is_label(found["bare"])


def _is_a_bare_list(paragraph: str) -> bool:
    """Whether it has a statement on each line, with neither bullets nor full stops."""
    lines = [line.strip(" \t>") for line in paragraph.split("\n")]
    return all(re.fullmatch(r"[A-Z][a-z'’]+ [^.!?]*[^.!?,:]", line) for line in lines)


def _words_of(node: SyntaxTreeNode) -> str:
    pieces = []
    for part in node.walk():
        if part.type in ("softbreak", "paragraph"):
            pieces.append(" ")
        elif part.type in ("text", "code_inline"):
            pieces.append(part.content)
    return " ".join("".join(pieces).split())
