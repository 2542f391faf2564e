"""Keeps other people's text as text in Markdown and XML."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, indent, tostring

from bjc_base.text import printable

# An underscore inside a word, as in a tool's name, cannot start emphasis.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")
# GitHub finds mentions, issue numbers and links after it reads escapes, so only an invisible character stops them.
_AUTOLINK = re.compile(r"(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=:)(?=//)|(?<=www)(?=\.)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown_text(text: str) -> str:
    """The text on one line, safe in a table cell, with no markup, HTML, link or @mention."""
    line = _AUTOLINK.sub("\u200b", printable(" ".join(text.split())))
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", line).translate(_ENTITIES)


def markdown_row(cells: Iterable[str]) -> str:
    """A table row of cells that are already Markdown."""
    return f"| {' | '.join(cells)} |"


def markdown_table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """A table of cells that are already Markdown."""
    return "\n".join(map(markdown_row, (header, ["---"] * len(header), *rows)))


def xml_text(text: str) -> str:
    """Spells out the characters that XML cannot hold, even escaped."""
    return printable(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def xml_element(tag: str, text: str = "", /, *children: Element, **attributes: object) -> Element:
    """An element that is valid whatever its text and attributes hold."""
    element = Element(tag, {name: xml_text(str(value)) for name, value in attributes.items()})
    element.text = xml_text(text)
    element.extend(children)
    return element


def junit_suite(name: str, cases: list[Element], **attributes: object) -> Element:
    """A `testsuite` with its totals."""
    counts = Counter(element.tag for case in cases for element in case.iter())
    totals = {"tests": counts["testcase"], "failures": counts["failure"], "errors": counts["error"]}
    return xml_element("testsuite", "", *cases, name=name, **totals, **attributes)


def xml_document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
