"""Makes a module standalone, by copying into it the definitions of the prelude that it uses, and no others.

The generator says which names it has used. From those, the linker follows the names and attributes that each copied
definition reads. A method is copied only if something reads an attribute of its name, and an `if FEATURE:` statement
(see `prelude/supplied.py`) is replaced by the branch that applies.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files
from typing import NamedTuple

_PRELUDE = "bjc_compiler.codegen.prelude"


class _Definition(NamedTuple):
    statements: list[ast.stmt]
    lines: list[str]
    """Of its whole file."""


class _Prelude(NamedTuple):
    definitions: dict[str, _Definition]
    """In an order in which Python can run them."""
    imports: dict[str, str | None]
    """Each name from the standard library, with its module; None if it is a module."""
    features: dict[str, set[str]]
    """The definitions that turn each on."""


class Linked(NamedTuple):
    imports: list[str]
    definitions: str


def _defined_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.ClassDef(name=name) | ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.AugAssign(target=ast.Name(id=name)):
            return name
    return None


@cache
def _prelude() -> _Prelude:
    prelude = _Prelude({}, {}, {})
    by_module: dict[str, dict[str, _Definition]] = defaultdict(dict)
    order: TopologicalSorter[str] = TopologicalSorter()
    for file in sorted((file for file in files(_PRELUDE).iterdir() if file.name.endswith(".py")), key=str):
        module, source = f"{_PRELUDE}.{file.name.removesuffix('.py')}", file.read_text(encoding="utf-8")
        lines = source.split("\n")
        order.add(module)
        for node in ast.parse(source).body:
            match node:
                case ast.ImportFrom(module=str(origin)) if origin.startswith(_PRELUDE):
                    order.add(module, origin)
                case ast.ImportFrom() | ast.Import():
                    prelude.imports.update({alias.name: getattr(node, "module", None) for alias in node.names})
                case ast.Assign(targets=[ast.Name(id=flag)], value=ast.Call(func=ast.Name(id="feature"), args=names)):
                    prelude.features[flag] = set(map(ast.literal_eval, names))
                case _ if file.name != "supplied.py" and (name := _defined_name(node)):
                    by_module[module].setdefault(name, _Definition([], lines)).statements.append(node)
    for module in order.static_order():
        assert not by_module[module].keys() & prelude.definitions.keys(), f"{module} reuses a name of the prelude"
        prelude.definitions.update(by_module[module])
    return prelude


def prelude_names() -> set[str]:
    return {*_prelude().definitions, *_prelude().imports}


def _feature_of(node: ast.AST) -> str | None:
    """Of an `if FEATURE:` or `if FEATURE and ...:` statement."""
    match node:
        case ast.If(test=ast.Name(id=name) | ast.BoolOp(op=ast.And(), values=[ast.Name(id=name), *_])):
            return name if name in _prelude().features else None
    return None


class _Piece(NamedTuple):
    """Code that is copied or left out as a whole, apart from the `inner` pieces: methods, and branches on features."""

    names: set[str]
    attributes: set[str]
    inner: list[ast.If | ast.FunctionDef]


@cache
def _piece(*roots: ast.AST) -> _Piece:
    piece = _Piece(set(), set(), [])
    bound: set[str] = set()
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.If) and _feature_of(node):
            piece.inner.append(node)
            continue
        if isinstance(node, ast.Name):
            (piece.names if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.Attribute):
            piece.attributes.add(node.attr)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        for child in ast.iter_child_nodes(node):
            if isinstance(node, ast.ClassDef) and isinstance(child, ast.FunctionDef):
                piece.inner.append(child)
            else:
                waiting.append(child)
    piece.names.difference_update(bound)
    return piece


class _Selection:
    """What is copied, with these features on."""

    def __init__(self, names: Iterable[str], methods: Iterable[str], features: set[str]) -> None:
        self.features = features
        self.names: set[str] = set()
        self.attributes = set(methods)
        self._unused_methods: list[ast.FunctionDef] = []
        self._add_names(set(names))
        while wanted := [method for method in self._unused_methods if self._is_used(method)]:
            self._unused_methods = [method for method in self._unused_methods if not self._is_used(method)]
            for method in wanted:
                self._add(_piece(method))

    def _is_used(self, method: ast.FunctionDef) -> bool:
        return method.name in self.attributes or method.name.startswith("__")

    def _add_names(self, names: set[str]) -> None:
        new = names - self.names
        self.names |= new
        for name in new & _prelude().definitions.keys():
            self._add(_piece(*_prelude().definitions[name].statements))

    def _add(self, piece: _Piece) -> None:
        self.attributes |= piece.attributes
        self._add_names(piece.names)
        for inner in piece.inner:
            if isinstance(inner, ast.If):
                self._add(_piece(*self._branch(inner)))
            else:
                self._unused_methods.append(inner)

    def _branch(self, statement: ast.If) -> Sequence[ast.AST]:
        if _feature_of(statement) not in self.features:
            return statement.orelse
        return [statement.test, *statement.body]

    def source(self, definition: _Definition) -> str:
        first, last = definition.statements[0], definition.statements[-1]
        lines = {number: definition.lines[number - 1] for number in _span(first, last, definition.lines)}
        self._prune(_piece(*definition.statements), lines, definition.lines)
        return "\n".join(lines.values()).replace("\n\n\n", "\n\n").strip("\n")

    def _prune(self, piece: _Piece, lines: dict[int, str], file: list[str]) -> None:
        for inner in piece.inner:
            span = _span(inner, inner, file)
            if isinstance(inner, ast.If):
                self._prune(_piece(*self._branch(inner)), lines, file)
                kept = self._settle(inner, lines, file)
                dropped = [number for number in span if number not in kept]
            elif self._is_used(inner):
                self._prune(_piece(inner), lines, file)
                dropped = []
            else:
                dropped = [span.start - 1, *span]  # With the blank line above it.
            for number in dropped:
                del lines[number]

    def _settle(self, statement: ast.If, lines: dict[int, str], file: list[str]) -> range:
        """Takes the feature out of an `if`, and gives the lines of it that stay."""
        feature = _feature_of(statement)
        if feature in self.features and isinstance(statement.test, ast.BoolOp):
            lines[statement.lineno] = lines[statement.lineno].replace(f"{feature} and ", "", 1)
            return _span(statement, statement, file)
        branch = statement.body if feature in self.features else statement.orelse
        kept = _span(branch[0], branch[-1], file) if branch else range(0)
        lines.update({number: lines[number].removeprefix("    ") for number in kept if number in lines})
        return kept


def _span(first: ast.stmt, last: ast.stmt, file: list[str]) -> range:
    """The line numbers of these statements, with their decorators and the comments above them."""
    start = min([first.lineno, *(decorator.lineno for decorator in getattr(first, "decorator_list", ()))])
    while file[start - 2].lstrip().startswith("#"):
        start -= 1
    return range(start, (last.end_lineno or 0) + 1)


def _from_import(module: str, names: list[str]) -> str:
    """Laid out so that import sorters leave it alone at any usual line length."""
    line = f"from {module} import {', '.join(names)}"
    return line if len(line) < 80 else "\n    ".join([f"from {module} import (", *(f"{n}," for n in names)]) + "\n)"


def _import_lines(imports: dict[str, str | None]) -> list[str]:
    by_module = defaultdict(list)
    for name in sorted(imports, key=lambda name: (not name.isupper(), not name[0].isupper(), name.lower())):
        by_module[imports[name] or ""].append(name)
    whole = [f"import {name}" for name in by_module.pop("", [])]
    return whole + [_from_import(module, names) for module, names in sorted(by_module.items())]


def _spaced(definitions: list[_Definition], selection: _Selection) -> Iterator[str]:
    """Constants stand together, and two blank lines stand around anything else."""
    was_constant = False
    for definition in definitions:
        is_constant = not isinstance(definition.statements[0], ast.ClassDef | ast.FunctionDef)
        yield ("\n" if is_constant and was_constant else "\n\n\n") + selection.source(definition)
        was_constant = is_constant


def link(names: Collection[str], methods: Collection[str]) -> Linked:
    """The machinery for generated code that uses these names of the prelude, and calls these methods."""
    prelude = _prelude()
    selection = _Selection(names, methods, set())
    # A feature brings in more definitions, which may turn on more features.
    while more := {flag for flag, causes in prelude.features.items() if causes & selection.names} - selection.features:
        selection = _Selection(names, methods, selection.features | more)
    imports = _import_lines({name: module for name, module in prelude.imports.items() if name in selection.names})
    definitions = [definition for name, definition in prelude.definitions.items() if name in selection.names]
    return Linked(imports, "".join(_spaced(definitions, selection)).lstrip("\n"))
