"""Turns a spec as people paste and edit it into plain Markdown. Every line keeps its number."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

from bjc_base.errors import BjcError, Diagnostic
from bjc_compiler.spec.quotes import BULLETS, INVISIBLE

_ODD_SPACE = re.compile(r"[^\S\n\t ]")
_PASTED_BULLET = re.compile(rf"(?m)^([ \t>]*)(?:[{BULLETS}][ \t]*|[–—][ \t]+|(?=\(?[a-z]\)[ \t]|\(\d\d?\)[ \t]))")
_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t]")
_CODE = r"^[ \t>]*(?P<fence>```+|~~~+)(?s:.*?)(?P=fence)|(?P<ticks>`+)[^`\n]+(?P=ticks)"
_IN_ONE_PARAGRAPH = r"(?:[^\n]|\n(?![ \t]*\n)){1,2000}?"
_NOT_IN_FORCE = re.compile(
    rf"(?P<code>{_CODE})"
    r"|<!--(?s:.{0,20000}?)-->"
    rf"|~~(?=[^\s~]){_IN_ONE_PARAGRAPH}(?<=\S)~~ ?"
    rf"|<(?P<tag>del|s|strike)>{_IN_ONE_PARAGRAPH}</(?P=tag)> ?"
    r"|^[ \t]*</?[\w-]+(?: [^<>\n]*)?>[ \t]*$",  # A tag alone on its line, such as <rules>.
    re.M,
)


def markdown() -> MarkdownIt:
    """Indented text and text inside tags are read as prose: as code or HTML, their rules would be lost."""
    return MarkdownIt().enable("table").disable(["code", "html_block"])


def tidy(text: str) -> str:
    """The text with ordinary spaces and bullets, and without comments and struck-out words."""
    text = _ODD_SPACE.sub(" ", re.sub(f"[{INVISIBLE}]", "", text.replace("\r\n", "\n")))
    text = _NOT_IN_FORCE.sub(lambda found: found["code"] or "\n" * found[0].count("\n"), text)
    return _without_stray_indents(_PASTED_BULLET.sub(r"\1* ", text))


def _without_stray_indents(text: str) -> str:
    """Markdown joins a list's items into one if the list is indented by four or more and lies in no other item."""
    lines = []
    margin, in_list = "", False
    for line in text.split("\n"):
        if line.strip() and not line.startswith(margin):
            margin = ""
        indent = line[: len(line) - len(line.lstrip())]
        if _ITEM.match(line) and not in_list:
            margin, in_list = indent if len(indent.expandtabs(4)) >= 4 else "", True
        elif line.strip() and indent == margin and not _ITEM.match(line):
            in_list = False
        lines.append(line.removeprefix(margin))
    return "\n".join(lines)


def refuse_unclosed_fence(text: str, start: int, path: Path) -> None:
    """All that follows such a fence would be taken for code. The body begins at `start`."""
    lines = text[start:].split("\n")
    for token in markdown().parse(text[start:]):
        if token.type != "fence" or not token.map:
            continue
        first, end = token.map
        is_closed = end - 1 > first and lines[end - 1].strip(" \t>").startswith(token.markup)
        holds_an_opening = re.search(rf"(?m)^{token.markup}\w", token.content)
        # Where its list item or block quote ends, so does the fence, and nothing more is lost.
        if (not is_closed and token.level == 0) or holds_an_opening:
            line = text.count("\n", 0, start) + first + 1
            hint = f"close it, or an earlier one, with a line of {token.markup}"
            raise BjcError(Diagnostic("this code block never ends", str(path), line, hint=hint))
