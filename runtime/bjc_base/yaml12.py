"""The one way bjc reads and writes YAML: the 1.2 core schema, so `no` and `2026-01-02` are strings.

Keys are always strings, a repeated key is an error, and `<<` merges mappings. No-break spaces around an unquoted value,
which come with text from a web page and cannot be seen, are dropped as other spaces are.
"""

import re
from collections.abc import Collection
from functools import cached_property, reduce
from operator import getitem
from typing import Any

import yaml

from bjc_base.errors import BjcError, Diagnostic

MOST_DEPTH = 100
MOST_ALIASED = 5_000_000
"""Values that aliases may repeat in all. A string counts once more for each 100 characters."""

_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_CONSTANTS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?:(?P<decimal>[-+]?[0-9]{1,600})|(?P<based>0o[0-7]{1,600}|0x[0-9a-fA-F]{1,500})"
    r"|(?P<special>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
    r"|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)\Z"
)
_BEYOND_UNICODE = r"\\U(?!000|0010)[0-9a-fA-F]{8}"
_SPACES = " \xa0"
_NO_BREAK_IN_LAYOUT = re.compile(r"[ -]*(?:[\w-]+:)?\xa0")
_IN_CURLY_QUOTES = re.compile("“[^“”]*”|‘[^‘]*’")
_CORE = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", _CORE + "str")
_TAGS = {*_TEXT_TAGS, *(_CORE + name for name in ("null", "bool", "int", "float", "seq", "map"))}
_HINTS = {
    "mapping values are not allowed": "quote a value that holds `: `, and check this line's indentation",
    "cannot start any token": "indent with spaces, not tabs, and quote a value that starts with @, ` or %",
    "tab character": "indent with spaces, not tabs",
    "escape": r"inside double quotes write a backslash as \\, or use single quotes",
}


class Document:
    """A YAML file's plain data, and where each part of it stands. Values that share an anchor are one object."""

    def __init__(self, text: str, file: str, most_aliased: int, prose: Collection[str] | None) -> None:
        self.text, self.file = text, file
        try:
            self._loader = _FAST_LOADER
            self._reading = _Reading(self._loader(text), most_aliased, prose)
        except yaml.scanner.ScannerError as error:
            if "invalid Unicode" not in str(error.problem) or re.search(_BEYOND_UNICODE, text):
                raise
            self._loader = yaml.BaseLoader  # Unlike libyaml, it reads the surrogate escapes that JSON writers emit.
            self._reading = _Reading(self._loader(text), most_aliased, prose, join_surrogates=True)
        self.value: Any = self._reading.value

    def written(self, *path: str | int) -> str:
        """The scalar at `path` as it was typed: "1.50" where `value` has 1.5."""
        parent = reduce(getitem, path[:-1], self.value)
        value = parent[path[-1]]
        return value if isinstance(value, str) else self._reading.spellings[id(parent), path[-1]]

    def place(self, *path: str | int, message: str = "", hint: str = "") -> Diagnostic:
        """A diagnostic at the key or item that `path` names, or else at the nearest one around it."""
        start = node = self._root
        for step in path:
            if isinstance(node, yaml.MappingNode):
                entry = next((pair for pair in node.value if pair[0].value == step), None)
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                entry = node.value[step], node.value[step]
            else:
                entry = None
            if entry is None:
                break
            start, node = entry
        line, column = (start.start_mark.line, start.start_mark.column) if start else (0, 0)
        return _diagnostic(message, self.file, self._lines, line, column, hint)

    def comments(self) -> dict[int, str]:
        """Each comment, by its line number."""
        content_ends: dict[int, int] = {}  # By line, the column after which only a comment can stand.
        for token in yaml.scan(self.text, self._loader):
            start, end = token.start_mark, token.end_mark
            if start is None or end is None:
                continue
            content_ends.update(dict.fromkeys(range(start.line, end.line), len(self.text)))
            content_ends[end.line] = end.column
            if getattr(token, "style", None) in ("|", ">"):
                content_ends[start.line] = start.column
        comments = {}
        for index, line in enumerate(self._lines):
            if (column := line.find("#", content_ends.get(index, 0))) >= 0:
                comments[index + 1] = line[column:].rstrip()
        return comments

    @cached_property
    def _root(self) -> yaml.Node | None:
        """Positions cost a second reading, so they are found only when asked for."""
        try:
            return next(yaml.compose_all(self.text, self._loader), None)
        except yaml.composer.ComposerError:  # PyYAML refuses an anchor's name used twice, which YAML allows.
            return None

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")


def load_yaml(
    text: str, file: str = "", *, most_aliased: int = MOST_ALIASED, prose: Collection[str] | None = None
) -> Document:
    """If `prose` is given, only under those keys may a value stand in curly quotes, which to YAML are plain text."""
    try:
        return Document(text, file, most_aliased, prose)
    except yaml.MarkedYAMLError as error:
        problem, mark, context = str(error.problem), error.problem_mark, error.context_mark
        line, column = (mark.line, mark.column) if mark else (0, 0)
        if context and context.line != line:
            problem += f" ({error.context} that starts on line {context.line + 1})"
        lines = text.split("\n")
        hint = error.note or _hint(problem, lines[: line + 1])
        raise BjcError(_diagnostic(f"bad YAML: {problem}", file, lines, line, column, hint)) from None
    except (yaml.reader.ReaderError, UnicodeEncodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        before = text[: found.start() if found else 0].split("\n")
        message, hint = "bad YAML: a control character", r'remove it, or escape it in double quotes: "\u001b"'
        raise BjcError(_diagnostic(message, file, text.split("\n"), len(before) - 1, len(before[-1]), hint)) from None


def dump_yaml(value: Any) -> str:
    """Block-style YAML that versions 1.1 and 1.2 read alike."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _hint(problem: str, lines_so_far: list[str]) -> str:
    for number, line in enumerate(lines_so_far, 1):
        if _NO_BREAK_IN_LAYOUT.match(line):
            return f"line {number} has a no-break space, as from a web page; type an ordinary one in its place"
    hints = (hint for sign, hint in _HINTS.items() if sign in problem)
    return next(hints, "check the indentation, and quote a value that holds YAML's punctuation")


def _diagnostic(message: str, file: str, lines: list[str], line: int, column: int, hint: str) -> Diagnostic:
    return Diagnostic(message, file, line + 1, column + 1, lines[line].rstrip("\r") if line < len(lines) else "", hint)


def _refusal(event: Any, problem: str, hint: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark, note=hint)


def _check_key(key: str, event: Any, earlier: dict[str, Any]) -> None:
    if key in earlier:
        raise _refusal(event, f"the key `{key}` is repeated", "keep one of them")
    if key.startswith("\xa0") and not event.style:
        raise _refusal(event, "this line is indented with no-break spaces", "type ordinary ones in their place")


def _typed(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if not (number := _NUMBER.match(text)):
        return text
    if number["decimal"] or number["based"]:
        return int(text, 10 if number["decimal"] else 0)
    return float(text.replace(".", "") if number["special"] else text)


class _Reading:
    """Builds data straight from the parser's events: far quicker than PyYAML's nodes, and depth can be limited."""

    def __init__(
        self, loader: Any, most_aliased: int, prose: Collection[str] | None, join_surrogates: bool = False
    ) -> None:
        self.value = None
        self.spellings: dict[tuple[int, str | int], str] = {}
        """How each scalar that is not text was typed, by the id of its parent and its key there."""
        self._next = loader.get_event
        self._prose = prose
        self._join_surrogates = join_surrogates
        self._anchors: dict[str, tuple[Any, Any]] = {}  # A value, and the event that began it.
        self._measures: dict[int, tuple[int, int, Any]] = {}
        self._aliased, self._most_aliased = 0, most_aliased
        while event := self._next():
            if isinstance(event, yaml.NodeEvent) and (value := self._read(event, 0)) is not None:
                if self.value is not None:
                    raise _refusal(event, "a second document", "remove the `---` above, or split the file")
                self.value = value

    def _read(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._repeat(event, depth)
        if event.tag and event.tag not in _TAGS:
            raise _refusal(event, f"unknown tag `{event.tag}`", "quote a value that starts with `!`")
        if kind is yaml.ScalarEvent:
            value = event.value
            if event.tag not in _TEXT_TAGS and (event.tag or not event.style):
                value = _typed(value.strip(_SPACES))
            elif self._join_surrogates:
                value = value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        elif depth >= MOST_DEPTH:
            raise _refusal(event, f"nested more than {MOST_DEPTH} levels deep", "flatten it")
        else:
            value = self._mapping(depth + 1) if kind is yaml.MappingStartEvent else self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, event
        return value

    def _sequence(self, depth: int) -> list[Any]:
        items: list[Any] = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(item := self._read(event, depth))
            if type(item) is not str:
                self._note_spelling(items, len(items) - 1, event)
            elif not item.isascii():
                self._refuse_curly_quotes("", item, event)
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        merge = None
        while type(event := self._next()) is not yaml.MappingEndEvent:
            if type(event) is not yaml.ScalarEvent:
                raise _refusal(event, "a key must be text", "quote a value that starts with `{{`, `[` or `*`")
            key = event.value
            if event.anchor or self._join_surrogates:
                key = read if isinstance(read := self._read(event, depth), str) else key
            _check_key(key, event, entries)
            if key == "<<" and not event.style:
                merge = event
            entries[key] = value = self._read(event := self._next(), depth)
            if type(value) is not str:
                self._note_spelling(entries, key, event)
            elif not value.isascii():
                self._refuse_curly_quotes(key, value, event)
        if merge:
            self._merge(entries, merge)
        return entries

    def _refuse_curly_quotes(self, key: str, text: str, event: Any) -> None:
        """A word processor types them for straight ones, and a search for “sorry” would then never find anything."""
        is_unquoted = type(event) is yaml.ScalarEvent and not event.style
        may_have_them = self._prose is None or key in self._prose
        if is_unquoted and not may_have_them and _IN_CURLY_QUOTES.fullmatch(text):
            hint = "type straight quotes in their place; or around them, if they are part of the value"
            raise _refusal(event, "this value is in curly quotes", hint)

    def _note_spelling(self, parent: object, key: str | int, event: Any) -> None:
        origin = self._anchors[event.anchor or ""][1] if type(event) is yaml.AliasEvent else event
        if type(origin) is yaml.ScalarEvent:
            self.spellings[id(parent), key] = origin.value.strip(_SPACES)

    def _merge(self, entries: dict[str, Any], event: Any) -> None:
        sources = entries.pop("<<")
        for source in sources if isinstance(sources, list) else [sources]:
            if not isinstance(source, dict):
                raise _refusal(event, "`<<` merges only mappings", "give it an alias of one, or quote the key")
            for key, value in source.items():
                if key not in entries:
                    entries[key] = value
                    self.spellings[id(entries), key] = self.spellings.get((id(source), key), "")

    def _repeat(self, alias: Any, depth: int) -> Any:
        if alias.anchor not in self._anchors:
            hint = f"define `&{alias.anchor}` in full above it, or quote a value that starts with `*`"
            raise _refusal(alias, f"the alias `*{alias.anchor}` has no anchor", hint)
        value = self._anchors[alias.anchor][0]
        size, height = self._measure(value)
        self._aliased += size
        if self._aliased > self._most_aliased:
            raise _refusal(alias, f"aliases repeat more than {self._most_aliased:,} values", "split the file")
        if depth + height > MOST_DEPTH:
            raise _refusal(alias, f"nested more than {MOST_DEPTH} levels deep", "flatten it")
        return value

    def _measure(self, value: Any) -> tuple[int, int]:
        """Its size and height when written out."""
        if not isinstance(value, dict | list):
            return 1 + (len(value) // 100 if isinstance(value, str) else 0), 0
        if id(value) not in self._measures:
            size = height = 1
            for part in [*value, *value.values()] if isinstance(value, dict) else value:
                its_size, its_height = self._measure(part)
                size += its_size
                height = max(height, 1 + its_height)
            self._measures[id(value)] = size, height, value  # Holding the value keeps its id from being used again.
        return self._measures[id(value)][:2]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        old_breaks = any(mark in text for mark in "\x85\u2028\u2029")
        style = "|" if "\n" in text else None
        has_no_break_edge = text.startswith("\xa0") or text.endswith("\xa0")
        if old_breaks or has_no_break_edge or _IN_CURLY_QUOTES.fullmatch(text) or _typed(text) is not text:
            style = '"'
        return self.represent_scalar(_CORE + "str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
