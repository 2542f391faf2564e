"""Lifts here-documents and here-strings out of a script, since tree-sitter-bash misreads what follows them.

`cat <<EOF | sh` and its lines become `cat < __here_0__ | sh`, which is an ordinary redirection.
"""

import re

from msgspec import Struct
from tree_sitter import Node

MARKER = re.compile(r"< __here_(\d+)__ ")
# `<<<`, or `<<` or `<<-` with its delimiter, which may be quoted in parts.
_OPERATOR = re.compile(
    r"""(?<!<)(?:<<<(?!<)|<<(?P<strips_tabs>-?)[ \t]*(?P<delimiter>(?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"`])+))"""
)
_QUOTING = r"['\"\\]"


class HereDocument(Struct):
    operator: str
    """As it is written, with its delimiter."""
    offset: int
    """Of the operator, in the script."""
    marker_offset: int
    """Of its marker, in the bytes that are parsed."""
    body: str = ""

    @property
    def is_literal(self) -> bool:
        """If the delimiter is quoted, nothing in the body is expanded."""
        return re.search(_QUOTING, self.operator) is not None

    def is_redirect(self, root: Node) -> bool:
        """False if the `<<` turns out to stand in a string, a comment or a sum."""
        node = root.descendant_for_byte_range(self.marker_offset, self.marker_offset + 1)
        return node is not None and node.parent is not None and node.parent.type == "file_redirect"


def lift_documents(text: str, ignored: set[int]) -> tuple[bytes, list[HereDocument]]:
    """The text with markers in place of its documents. `ignored` holds the offsets of each `<<` that starts none."""
    if "<<" not in text:
        return text.encode(), []
    source = bytearray()
    documents: list[HereDocument] = []
    position = 0
    while position < len(text):
        line_end = _end_of_line(text, position)
        next_line = line_end  # The bodies of a line's documents follow it, one after another.
        for operator in _OPERATOR.finditer(text, position, line_end):
            if operator.start() in ignored:
                continue
            source += text[position : operator.start()].encode()
            document = HereDocument(operator[0], operator.start(), len(source))
            source += b"< __here_%d__ " % len(documents)
            documents.append(document)
            position = operator.end()
            if operator["delimiter"]:
                document.body, next_line = _body(text, next_line, operator)
        source += text[position:line_end].encode()
        position = next_line
    return bytes(source), documents


def _end_of_line(text: str, start: int) -> int:
    """A line goes on after a backslash."""
    end = text.find("\n", start) + 1 or len(text)
    while text.endswith("\\\n", start, end) and end < len(text):
        end = text.find("\n", end) + 1 or len(text)
    return end


def _body(text: str, start: int, operator: re.Match[str]) -> tuple[str, int]:
    """The document's lines, and the offset after its delimiter. With no delimiter, it runs to the end."""
    indent = "\t*" if operator["strips_tabs"] else ""
    delimiter = re.escape(re.sub(_QUOTING, "", operator["delimiter"]))
    end = re.compile(rf"^{indent}{delimiter}(?:\n|\Z|(?=\)))", re.MULTILINE).search(text, start)
    return (text[start : end.start()], end.end()) if end else (text[start:], len(text))
