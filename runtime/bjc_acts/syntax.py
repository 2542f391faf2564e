"""Parses shell text with tree-sitter-bash, into the few forms that matter to what it does.

The grammar is made for highlighting, and misreads some everyday scripts. Three steps put that right:

1. Here-documents are lifted out before it sees them (heredocs.py).
2. Where its tree shows a known misreading, the text is respelled, as `$a/$b.txt` to `$a/${b}.txt`, and parsed again.
3. `&&`, `|` and redirections are regrouped by bash's own precedence.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from bjc_acts.heredocs import MARKER, HereDocument, lift_documents
from bjc_acts.nodes import (
    AndOrList,
    CompoundCommand,
    CompoundKind,
    Pipeline,
    Redirect,
    Script,
    SimpleCommand,
    Stage,
    Substitution,
    Unparsable,
    Variable,
    Word,
)
from bjc_acts.words import ANYTHING, quote

_LANGUAGE = Language(tree_sitter_bash.language())
_MOST_REPARSES = 50
_PLAIN_WORDS = re.compile(r"[\w./:@%+, -]+")
_VARIABLE = r"(?s)\$\{?(?P<name>\w+|[@*$?!#])(?P<every_item>\[[@*]\])?(?P<operator>:?[-=?]|%%?|##?)?(?P<rest>.*?)\}?"
_IN_A_DOCUMENT = r"\\(?P<escaped>[$`\\])|\$\{?(?P<variable>\w+)\}?|`(?P<backquoted>[^`]*)`|\$\((?!\()"

# The types of the grammar's nodes.
_SEQUENCES = {"list", "pipeline", "redirected_statement", "negated_command"}
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignments"}
_COMMAND_PARTS = _SIMPLE | {"file_redirect", "command_name"}
_COMPOUND: dict[str, CompoundKind] = {
    "subshell": "subshell",
    "compound_statement": "group",
    "if_statement": "if",
    "case_statement": "case",
    "for_statement": "for",
    "while_statement": "while",
    "c_style_for_statement": "while",
    "function_definition": "function",
}
_STATEMENTS = {*_SEQUENCES, *_SIMPLE, *_COMPOUND, "variable_assignment", "test_command", "file_redirect"}
_BODY_PARTS = {*_STATEMENTS, "do_group"}
_CLAUSES = {"elif_clause", "else_clause", "case_item"}
_REDIRECTS = {"file_descriptor", "<", ">", ">>", ">|", "&>", "&>>", "<&", ">&", "<&-", ">&-"}


@lru_cache(maxsize=1024)
def parse(text: str) -> Script:
    """Raises Unparsable."""
    text = text.replace("\r\n", "\n").encode(errors="replace").decode() + "\n"
    parser = Parser(_LANGUAGE)
    source, documents, root = _parse_without_documents(text, parser)
    for _ in range(_MOST_REPARSES):
        reader = _TreeReader(source, documents)
        script = reader.script(root.children)
        if not reader.insertions:
            if root.has_error:
                break
            return script
        for offset, insertion in sorted(reader.insertions, reverse=True):
            source = source[:offset] + insertion + source[offset:]
        root = parser.parse(source).root_node
    raise Unparsable


def _parse_without_documents(text: str, parser: Parser) -> tuple[bytes, list[HereDocument], Node]:
    """Each `<<` is taken to start a document, until the tree shows that it does not, as in `echo "a << b"`."""
    ignored: set[int] = set()
    for _ in range(_MOST_REPARSES):
        source, documents = lift_documents(text, ignored)
        root = parser.parse(source).root_node
        mistaken = [document for document in documents if not document.is_redirect(root)]
        if not mistaken:
            return source, documents, root
        ignored.add(mistaken[0].offset)  # Its supposed body hid some text, so the others may be wrong only by that.
    raise Unparsable


class _TreeReader:
    """Reads one tree. If it leaves `insertions`, the tree was a misreading, which they correct."""

    def __init__(self, source: bytes, documents: list[HereDocument]) -> None:
        self.source = source
        self.documents = documents
        self.insertions: set[tuple[int, bytes]] = set()

    def script(self, nodes: list[Node]) -> Script:
        script: Script = []
        for node in nodes:
            kind = node.type
            if kind == "&" and script:
                script[-1][-1].in_background = True
            elif kind in _STATEMENTS:
                script.append(self._and_or_list(node))
            elif kind == "do_group":
                script += self.script(node.children)
        return script

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode()

    def _and_or_list(self, node: Node) -> AndOrList:
        """The tree has `a && b > f | c` as `((a && b) > f) | c`, so it is flattened, and grouped afresh."""
        pipelines = [Pipeline("")]
        stage: list[Node] = []
        for leaf in _flattened([node], _SEQUENCES):
            kind = leaf.type
            if kind == "!":
                pipelines[-1].is_negated = True
            elif kind not in ("|", "|&", "&&", "||"):
                stage.append(leaf)
            else:
                pipelines[-1].stages.append(self._stage(stage))
                stage = []
                if kind in ("&&", "||"):
                    pipelines.append(Pipeline(kind))
        pipelines[-1].stages.append(self._stage(stage))
        return pipelines

    def _stage(self, nodes: list[Node]) -> Stage:
        if not nodes:  # As in `a | | b`.
            raise Unparsable
        text = self.source[nodes[0].start_byte : nodes[-1].end_byte].decode()
        if _PLAIN_WORDS.fullmatch(text):  # Most commands are, and walking their trees is slow.
            return SimpleCommand(text, [[word] for word in text.split()])

        command = SimpleCommand(self._as_written(text))
        compound = None
        operator = None  # Of a redirection whose target is yet to come.
        previous_end = nodes[0].start_byte
        for node in _flattened(nodes, _COMMAND_PARTS):
            kind = node.type
            follows_directly = self._follows_directly(previous_end, node)
            previous_end = node.end_byte
            if kind in ("==", "=~"):  # In `echo == a ==; ls`, what follows is taken for a pattern.
                self.insertions.add((node.start_byte, b"\\"))
            elif kind in _COMPOUND:
                compound = self._compound(node)
            elif kind == "variable_assignment":
                command.assignments.append(self._assignment(node))
            elif kind in ("<&-", ">&-"):  # This closes a descriptor, and has no target.
                operator = None
            elif kind in _REDIRECTS:
                operator = (operator or "") + self._text(node)
            elif operator is not None:
                operator = self._add_redirect(command, operator, node)
            elif follows_directly and command.words:
                command.words[-1] += self._word(node)
            else:
                command.words.append(self._word(node))
        if compound is None:
            return command
        compound.redirects, compound.text = command.redirects, command.text
        return compound

    def _follows_directly(self, previous_end: int, node: Node) -> bool:
        """Whether the node goes on with the word before it. Also notes a new line that was read as more arguments."""
        gap = self.source[previous_end : node.start_byte + 1]  # One byte more, as a word may start with the new line.
        if b"\n" in gap:
            gap = gap.replace(b"\\\n", b"")
            if b"\n" in gap:
                self.insertions.add((previous_end, b";"))
        return len(gap) == 1

    def _assignment(self, node: Node) -> tuple[str, Word]:
        name, operator = node.children[:2]
        variable = self._text(name).partition("[")[0]
        word: Word = []
        if operator.type == "+=" or name.type == "subscript":  # Setting one item of an array is taken to add it.
            word.append(Variable(variable, quoted=True))
        if name.type == "subscript":
            word.append(" ")
        if value := node.child_by_field_name("value"):
            word += self._word(value)
        return variable, word

    def _compound(self, node: Node) -> CompoundCommand:
        command = CompoundCommand(_COMPOUND[node.type])
        children = node.children
        if command.kind == "function":
            command.name = self._text(next(child for child in children if child.type == "word"))
        elif command.kind == "for":
            command.name = self._text(children[1])
            command.words = [self._word(value) for value in node.children_by_field_name("value")]

        bodies: list[list[Node]] = [[]]
        for child in _flattened(children, _CLAUSES):
            if command.kind in ("if", "case") and child.type in ("then", "elif", "else", ")"):
                bodies.append([])
            if child.type == "else":  # The body before it is its condition, which is empty.
                bodies.append([])
            bodies[-1].append(child)
            if command.kind != "for" and child.is_named and child.type not in _BODY_PARTS:
                command.words.append(self._word(child))
        command.bodies = [self.script(body) for body in bodies]
        return command

    # Here-documents.

    def _document(self, marker: re.Match[str] | None) -> HereDocument | None:
        if marker and int(marker[1]) < len(self.documents):
            return self.documents[int(marker[1])]
        return None

    def _as_written(self, text: str) -> str:
        """With each document's operator back in place of its marker."""

        def operator_of(marker: re.Match[str]) -> str:
            document = self._document(marker)
            return document.operator if document else marker[0]

        return MARKER.sub(operator_of, f"{text} ").strip()

    def _add_redirect(self, command: SimpleCommand, operator: str, target: Node) -> str | None:
        """Returns the operator that still waits for its target, if any."""
        document = self._document(MARKER.match(f"< {self._text(target)} "))
        if document is None:
            command.redirects.append(Redirect(operator, self._word(target)))
        elif document.operator == "<<<":  # A here-string's text is the word after the marker.
            return "<<"
        elif document.is_literal:
            command.redirects.append(Redirect("<<", [quote(document.body)]))
        else:
            command.redirects.append(Redirect("<<", _document_word(document.body)))
        return None

    # Words.

    def _word(self, node: Node, quoted: bool = False) -> Word:
        kind, text = node.type, self._text(node)
        match kind:
            case "raw_string":
                return [quote(text[1:-1])]
            case "ansi_c_string":
                return [quote(_ansi_c_text(text[2:-1]))]
            case "string":
                return self._string(node)
            case "simple_expansion" | "expansion":
                return [self._variable(node, quoted)]
            case "command_substitution" | "process_substitution":
                return [Substitution(self.script(node.children), quoted, is_file=kind == "process_substitution")]
            case "test_command":
                return ["test ", *self._words(node.named_children)]
            case "array":
                return self._words(node.named_children, separator=" ")
            case "arithmetic_expansion":  # It is some number, but a substitution in it still runs.
                return ["*", *(part for part in self._words(node.children) if isinstance(part, Substitution))]
            case "$" | "``":
                self._respell(node)
        if node.child_count:
            is_expression = kind in ("unary_expression", "binary_expression", "ternary_expression")
            return self._words(node.children, separator=" " if is_expression else "")
        if "\\" in text:
            text = re.sub(r"\\(.)", lambda escape: quote(escape[1]), text)
        return [text]

    def _words(self, nodes: Iterable[Node], quoted: bool = False, separator: str = "") -> Word:
        """The nodes as one word."""
        word: Word = []
        for node in nodes:
            word += self._word(node, quoted)
            if separator:
                word.append(separator)
        return word

    def _respell(self, node: Node) -> None:
        if node.type == "``":  # The grammar joins `a` `b` into one substitution.
            self.insertions.add((node.end_byte - 1, b"''"))
        elif name := re.compile(rb"\w+").match(self.source, node.end_byte):  # It ends `$a/$b.txt` at the second `$`.
            self.insertions |= {(name.start(), b"{"), (name.end(), b"}")}

    def _string(self, node: Node) -> Word:
        """A string in double quotes. Its plain text is cut from the source, since the tree leaves out blanks."""
        word: Word = []
        position = node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                start = child.end_byte - len(self._text(child).lstrip().encode())  # It may start with blanks.
                word += [self._quoted_text(position, start), *self._word(child, quoted=True)]
                position = child.end_byte
        return [*word, self._quoted_text(position, node.end_byte - 1)]

    def _quoted_text(self, start: int, end: int) -> str:
        return quote(re.sub(r'\\([$`"\\])|\\\n', r"\1", self.source[start:end].decode()))

    def _variable(self, node: Node, quoted: bool) -> Variable:
        found = re.fullmatch(_VARIABLE, self._text(node).strip())
        operand = self._words(node.named_children[1:], quoted)
        if found is None or (found["rest"] and not found["operator"]):
            # A form such as `${a/b/c}`. Its value is unknown, but a substitution in it still runs.
            return Variable("", quoted, ":-", [ANYTHING, *operand])
        is_list = bool(found["every_item"]) or found["name"] == "@"  # `"$@"` is split in spite of its quotes.
        return Variable(found["name"], quoted and not is_list, found["operator"] or "", operand)


def _ansi_c_text(text: str) -> str:
    """What `$'text'` stands for. A backslash that starts no usual escape stands for itself."""
    escaped = re.sub(rb"\\(?![ntr'\"\\x0-7])", rb"\\\\", text.encode("latin-1", "backslashreplace"))
    return escaped.decode("unicode_escape", "replace")


def _document_word(body: str) -> Word:
    """The text of a here-document, with its variables and substitutions."""
    word: Word = []
    position = 0
    while found := re.compile(_IN_A_DOCUMENT).search(body, position):
        word.append(quote(body[position : found.start()]))
        position = found.end()
        if found["escaped"]:
            word.append(found["escaped"])
        elif found["variable"]:
            word.append(Variable(found["variable"], quoted=True))
        elif found["backquoted"] is not None:
            word.append(Substitution(parse(found["backquoted"]), quoted=True))
        else:  # `$(`, up to the bracket that closes it.
            depth = 1
            while depth and position < len(body):
                depth += {"(": 1, ")": -1}.get(body[position], 0)
                position += 1
            word.append(Substitution(parse(body[found.end() : position - 1]), quoted=True))
    return [*word, quote(body[position:])]


def _flattened(nodes: list[Node], containers: set[str]) -> list[Node]:
    """The nodes in order, without comments, and with each of these containers replaced by what it holds."""
    leaves = []
    waiting = nodes[::-1]
    while waiting:
        node = waiting.pop()
        kind = node.type
        if kind in containers:
            waiting += reversed(node.children)
        elif kind != "comment":
            leaves.append(node)
    return leaves
