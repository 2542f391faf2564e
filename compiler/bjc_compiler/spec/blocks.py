"""Finds a Markdown text's headings and sentences, by their offsets."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bjc_compiler.spec.normative import is_label, is_normative

_LABEL = re.compile(r"([*_]{1,2})([^*_\n]{1,40}?)(?::\1|\1:)\s*|()([A-Z][a-z]+(?: [a-z]+)?):\s+")
_UNBROKEN = re.compile(
    r"(`+).+?\1|\([^()]*\)|(?<!\w)(['\"])\w[^'\"\n]{0,200}\2(?= [a-z])"
    r"|\b(?:e\.g|i\.e|vs|cf|approx|Dr|Mr|Mrs|Ms|St|No)\.",
    re.S,
)
_STOP = re.compile(r"(?:(?<![.!?])[.!?]+[\"'”’*_]*(?=\s+[^\sa-z])|[。！？])([\s>]*)")
_OPENS_RULES = re.compile(r"\b(rules|guidelines|principles|requirements|behaviou?rs)\b", re.I)


def _without_comments(text: str) -> str:
    """The text with spaces for each HTML comment that ends a line of prose. The parser skips the others."""
    return re.sub(r"(?m)(?<=\S) +<!--[^`\n]{0,2000}-->$", lambda found: " " * len(found[0]), text)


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


class Blocks:
    def __init__(self, text: str, start: int) -> None:
        self._text = text = _without_comments(text)
        lines = text[start:].split("\n")
        self._line_starts = list(accumulate((len(line) + 1 for line in lines), initial=start))
        self._tree = SyntaxTreeNode(MarkdownIt().enable("table").parse(text[start:]))

    def __iter__(self) -> Iterator[Heading | Passage]:
        return self._walk(self._tree.children, "")

    def _walk(self, nodes: list[SyntaxTreeNode], inherited: str) -> Iterator[Heading | Passage]:
        label, taken = inherited, None
        for node, following in zip(nodes, [*nodes[1:], None], strict=False):
            if node is taken:
                continue
            if node.type == "heading":
                label = inherited
                words = "".join(
                    part.content or " " * (part.type == "softbreak")
                    for part in node.children[0].walk(include_self=False)
                    if not part.children and part.type != "html_inline"
                )
                yield Heading(int(node.tag[1]), " ".join(words.split()), *self._extent(node))
            elif node.type == "paragraph":
                start, end = self._extent(node)
                start = max(start, self._text.find(node.children[0].content.partition("\n")[0].strip(), start, end))
                found = _LABEL.match(self._text, start, end)
                if found and (found[1] or is_label(found[4])) and not is_normative(found[2] or "", introduction=True):
                    label, start = (found[2] or found[4]).strip(), found.end()
                else:
                    label = inherited
                passages = [Passage(*extent, label) for extent in self._sentences(start, end)]
                if passages and node.parent and node.parent.type == "list_item" and not node.previous_sibling:
                    passages[0] = passages[0]._replace(listed=True)
                if passages and following and self._runs_on(passages[-1], following):
                    passages[-1] = passages[-1]._replace(end=self._extent(following)[1])
                    taken = following
                yield from passages
            elif node.type == "tr":
                yield Passage(*self._extent(node), label)
            elif node.type != "thead":
                yield from self._walk(node.children, label)

    def _runs_on(self, lead: Passage, following: SyntaxTreeNode) -> bool:
        """Whether a list or code block finishes the sentence, as after "The agent must never:"."""
        text = self._text[lead.start : lead.end].rstrip("*_")
        if not text.endswith(":") or following.type not in ("bullet_list", "ordered_list", "fence", "table"):
            return False
        conditional = re.match(r"(If|When|Whenever|Before|After|Once|Otherwise|Unless)\b", text)
        return not _OPENS_RULES.search(text) and bool(conditional or is_normative(text))

    def _extent(self, node: SyntaxTreeNode) -> tuple[int, int]:
        first, last = node.map or (0, 0)
        start = self._line_starts[first]
        return start, start + len(self._text[start : self._line_starts[last]].rstrip())

    def _sentences(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        masked = _UNBROKEN.sub(lambda found: "X" * len(found[0]), self._text[start:end])
        at = 0
        for stop in _STOP.finditer(masked):
            yield start + at, start + stop.start(1)
            at = stop.end()
        if masked[at:].strip():
            yield start + at, end
