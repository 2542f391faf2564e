"""Parses shell text with tree-sitter-bash, into the few forms that matter to what it does.

The grammar is made for highlighting, and misreads some everyday scripts. Three steps put that right:
here-documents are lifted out before it sees them, the text is respelled where its tree shows a known misreading,
and `&&`, `|` and redirections are regrouped by bash's own precedence.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from bjc_acts.words import (
    Block,
    Command,
    Pipeline,
    Redirect,
    Script,
    Substitution,
    Unparsable,
    Variable,
    Word,
    protected,
    unknown,
)

_MOST_REPARSES = 50
_HERE = re.compile(r"""(?<!<)(?:<<<(?!<)|<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"`])+))""")
_MARK = re.compile(r"< __here_(\d+)__ ")
_PLAIN_WORDS = re.compile(r"[\w./:@%+, -]+")
_SEQUENCES = {"list", "pipeline", "redirected_statement", "negated_command"}
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignments"}
_COMMAND_PARTS = _SIMPLE | {"file_redirect", "command_name"}
_BLOCKS = {"subshell", "compound_statement", "if_statement", "case_statement", "while_statement", "for_statement"}
_BLOCKS |= {"c_style_for_statement", "function_definition"}
_STATEMENTS = _SEQUENCES | _SIMPLE | _BLOCKS | {"variable_assignment", "test_command", "file_redirect"}
_REDIRECTS = {"file_descriptor", "<", ">", ">>", ">|", "&>", "&>>", "<&", ">&", "<&-", ">&-"}
_LANGUAGE = Language(tree_sitter_bash.language())


@lru_cache(maxsize=1024)
def parse(text: str) -> Script:
    """Raises Unparsable."""
    text = text.replace("\r\n", "\n").encode(errors="replace").decode() + "\n"
    parser = Parser(_LANGUAGE)
    mentions: set[int] = set()
    for _ in range(_MOST_REPARSES):
        source, documents = _lift_documents(text, mentions)
        root = parser.parse(source).root_node
        mention = next((document for document in documents if not document.is_redirect(root)), None)
        if mention is None:
            break
        mentions.add(mention.offset)
    else:
        raise Unparsable
    for _ in range(_MOST_REPARSES):
        reader = _Reader(source, documents)
        script = reader.script(root.children)
        if not reader.insertions:
            if root.has_error:
                break
            return script
        for offset, insertion in sorted(reader.insertions, reverse=True):
            source = source[:offset] + insertion + source[offset:]
        root = parser.parse(source).root_node
    raise Unparsable


class _Document:
    """A here-document or here-string, in whose place the text now has `< __here_N__`."""

    def __init__(self, operator: re.Match[str], mark_offset: int) -> None:
        self.offset = operator.start()
        self.operator = operator[0]
        self.mark_offset = mark_offset
        self.body = ""

    def is_redirect(self, root: Node) -> bool:
        """False if the `<<` turns out to stand in a string, a comment or a sum."""
        node = root.descendant_for_byte_range(self.mark_offset, self.mark_offset + 1)
        return node is not None and node.parent is not None and node.parent.type == "file_redirect"


def _lift_documents(text: str, mentions: set[int]) -> tuple[bytes, list[_Document]]:
    source = bytearray()
    documents: list[_Document] = []
    position = 0
    while "<<" in text and position < len(text):
        line_end = text.find("\n", position) + 1 or len(text)
        while text.endswith("\\\n", position, line_end) and line_end < len(text):
            line_end = text.find("\n", line_end) + 1 or len(text)
        body_start = line_end
        for operator in _HERE.finditer(text, position, line_end):
            if operator.start() in mentions:
                continue
            source += text[position : operator.start()].encode()
            documents.append(_Document(operator, len(source)))
            source += b"< __here_%d__ " % (len(documents) - 1)
            position = operator.end()
            if operator[2]:
                delimiter = ("\t*" if operator[1] else "") + re.escape(re.sub(r"['\"\\]", "", operator[2]))
                end = re.compile(rf"^{delimiter}(?:\n|\Z|(?=\)))|\Z", re.MULTILINE).search(text, body_start)
                assert end is not None
                documents[-1].body, body_start = text[body_start : end.start()], end.end()
        source += text[position:line_end].encode()
        position = body_start
    return bytes(source) + text[position:].encode(), documents


def _document_word(document: _Document) -> Word:
    """Unless its delimiter is quoted, variables and substitutions in a here-document are expanded."""
    body = document.body
    if re.search(r"['\"\\]", document.operator):
        return [protected(body)]
    word: Word = []
    position = 0
    special = re.compile(r"\\([$`\\])|\$\{?(\w+)\}?|`([^`]*)`|\$\((?!\()")
    while found := special.search(body, position):
        word.append(protected(body[position : found.start()]))
        position = found.end()
        if found[1]:
            word.append(found[1])
        elif found[2]:
            word.append(Variable(found[2], True))
        elif found[3] is not None:
            word.append(Substitution(parse(found[3]), True))
        else:
            depth = 1
            while depth and position < len(body):
                depth += {"(": 1, ")": -1}.get(body[position], 0)
                position += 1
            word.append(Substitution(parse(body[found.end() : position - 1]), True))
    return [*word, protected(body[position:])]


class _Reader:
    """Reads one tree. If it leaves `insertions`, the tree was a misreading, which they correct."""

    def __init__(self, source: bytes, documents: list[_Document]) -> None:
        self.source = source
        self.documents = documents
        self.insertions: set[tuple[int, bytes]] = set()

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode()

    def script(self, nodes: list[Node]) -> Script:
        script: Script = []
        for node in nodes:
            kind = node.type
            if kind == "&" and script:
                script[-1][-1].in_background = True
            elif kind in _STATEMENTS:
                script.append(self.chain(node))
            elif kind == "do_group":
                script += self.script(node.children)
        return script

    def chain(self, node: Node) -> list[Pipeline]:
        """The tree has `a && b > f | c` as `((a && b) > f) | c`, so it is flattened, and grouped afresh."""
        chain = [Pipeline("")]
        stages: list[list[Node]] = [[]]
        for leaf in [*_flattened([node], _SEQUENCES), None]:
            kind = leaf.type if leaf else ""
            if kind == "!":
                chain[-1].is_negated = True
            elif kind in ("|", "|&"):
                stages.append([])
            elif leaf and kind not in ("&&", "||"):
                stages[-1].append(leaf)
            else:
                chain[-1].stages = [self.stage(nodes) for nodes in stages if nodes]
                chain.append(Pipeline(kind))
                stages = [[]]
        return chain[:-1]

    def stage(self, nodes: list[Node]) -> Command | Block:
        text = self.source[nodes[0].start_byte : nodes[-1].end_byte].decode()
        if _PLAIN_WORDS.fullmatch(text):  # Most commands are, and walking their trees is slow.
            return Command(text, [[word] for word in text.split()])
        command = Command(_MARK.sub(self._operator, f"{text} ").strip())
        block = None
        previous_end = nodes[0].start_byte
        redirect = None
        for node in _flattened(nodes, _COMMAND_PARTS):
            kind = node.type
            is_joined = self._is_joined(previous_end, node)
            previous_end = node.end_byte
            if kind in ("==", "=~"):  # In `echo == a ==; ls`, what follows is taken for a pattern.
                self.insertions.add((node.start_byte, b"\\"))
            elif kind in _BLOCKS:
                block = self.block(node)
            elif kind == "variable_assignment":
                command.assignments.append(self._assignment(node))
            elif kind in _REDIRECTS:
                # `>&-` closes a descriptor, and has no target.
                redirect = None if kind.endswith("-") else (redirect or "") + self.text(node)
            elif redirect is not None:
                redirect = self._redirect(command, redirect, node)
            elif is_joined and command.words:
                command.words[-1] += self.word(node)
            else:
                command.words.append(self.word(node))
        if block:
            block.redirects, block.text = command.redirects, command.text
        return block or command

    def _assignment(self, node: Node) -> tuple[str, Word]:
        name, value = self.text(node.children[0]), node.child_by_field_name("value")
        start: Word = [Variable(name, True)] if node.children[1].type == "+=" else []
        return name, start + (self.word(value) if value else [])

    def _operator(self, mark: re.Match[str]) -> str:
        return self.documents[int(mark[1])].operator if int(mark[1]) < len(self.documents) else mark[0]

    def _redirect(self, command: Command, operator: str, target: Node) -> str | None:
        """Returns the operator that still waits for its word, if any."""
        mark = _MARK.match(f"< {self.text(target)} ") if self.documents else None
        if mark is None or int(mark[1]) >= len(self.documents):
            command.redirects.append(Redirect(operator, self.word(target)))
        elif self._operator(mark) == "<<<":
            return "<<"
        else:
            command.redirects.append(Redirect("<<", _document_word(self.documents[int(mark[1])])))
        return None

    def _is_joined(self, previous_end: int, node: Node) -> bool:
        """Whether the node goes on with the word before it. Also notes a new line that was read as more arguments."""
        gap = self.source[previous_end : node.start_byte + 1]
        if b"\n" in gap:
            gap = gap.replace(b"\\\n", b"")
            if b"\n" in gap:
                self.insertions.add((previous_end, b";"))
        return len(gap) == 1

    def block(self, node: Node) -> Block:
        kind = node.type
        block = Block(kind.removesuffix("_statement"))
        children = node.children
        if kind == "function_definition":
            block.name = self.text(next(child for child in children if child.type == "word"))
        elif kind == "for_statement":
            block.name = self.text(children[1])
        for value in node.children_by_field_name("value"):
            block.words.append(self.word(value))
        # An `if` has a body for each condition and each branch. An `else` has an empty condition.
        bodies: list[list[Node]] = [[]]
        for child in children:
            for part in child.children if child.type in ("elif_clause", "else_clause", "case_item") else [child]:
                if kind in ("if_statement", "case_statement") and part.type in ("then", "elif", "else", ")"):
                    bodies += [[], []] if part.type == "else" else [[]]
                bodies[-1].append(part)
        block.bodies = [self.script(body) for body in bodies]
        return block

    def word(self, node: Node, quoted: bool = False) -> Word:
        kind, text = node.type, self.text(node)
        if kind == "raw_string":
            return [protected(text[1:-1])]
        if kind == "ansi_c_string":
            escapes = text[2:-1].encode("latin-1", "backslashreplace")
            return [protected(re.sub(rb"\\(?![ntr'\"\\x0-7])", rb"\\\\", escapes).decode("unicode_escape", "replace"))]
        if kind in ("simple_expansion", "expansion"):
            return [self._variable(node, text.strip(), quoted)]
        if kind in ("command_substitution", "process_substitution"):
            return [Substitution(self.script(node.children), quoted, is_file=kind == "process_substitution")]
        if kind == "test_command":
            return ["test ", *(part for child in node.named_children for part in self.word(child))]
        if kind == "string":
            return self._string(node)
        if kind in ("$", "``"):
            self._respell(node)
        if not node.child_count:
            return [re.sub(r"\\(.)", lambda found: protected(found[1]), text) if "\\" in text else text]
        return self._compound_word(node)

    def _compound_word(self, node: Node) -> Word:
        word: Word = []
        is_spaced = node.type == "array" or node.type.endswith("ary_expression")
        for child in node.named_children if node.type == "array" else node.children:
            word += [*self.word(child), " "] if is_spaced else self.word(child)
        if node.type == "arithmetic_expansion":
            return ["*", *(part for part in word if isinstance(part, Substitution))]
        return word

    def _respell(self, node: Node) -> None:
        """In `$a/$b.txt` the grammar ends the word at the second `$`, and it joins `a` `b` into one substitution."""
        if node.type == "``":
            self.insertions.add((node.end_byte - 1, b"''"))
        elif name := re.compile(rb"\w+").match(self.source, node.end_byte):
            self.insertions |= {(name.start(), b"{"), (name.end(), b"}")}

    def _string(self, node: Node) -> Word:
        word: Word = []
        position = node.start_byte + 1
        for child in [*node.named_children, None]:
            if child and child.type == "string_content":
                continue
            # A child may start with the blanks before it.
            end = child.end_byte - len(self.text(child).lstrip().encode()) if child else node.end_byte - 1
            text = self.source[position:end].decode()
            word.append(protected(re.sub(r'\\([$`"\\])|\\\n', r"\1", text) if "\\" in text else text))
            if child:
                word += self.word(child, quoted=True)
                position = child.end_byte
        return word

    def _variable(self, node: Node, text: str, quoted: bool) -> Variable:
        found = re.fullmatch(r"\$\{?(\w+|[@*$?!#])(\[[@*]\])?(:?[-=?]|%%?|##?)?(.*?)\}?", text, re.DOTALL)
        operand = [part for child in node.named_children[1:] for part in self.word(child, quoted)]
        if found is None or (found[4] and not found[3]):
            return Variable("", quoted, ":-", [unknown(""), *operand])
        is_list = bool(found[2]) or found[1] == "@"
        return Variable(found[1], quoted and not is_list, found[3] or "", operand)


def _flattened(nodes: list[Node], containers: set[str]) -> Iterator[Node]:
    """The nodes in order, without comments, and with each of these containers replaced by what it holds."""
    waiting = nodes[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in containers:
            waiting += reversed(node.children)
        elif node.type != "comment":
            yield node
