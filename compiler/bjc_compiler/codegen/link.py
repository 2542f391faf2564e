"""Makes a module standalone, by putting before it the prelude's definitions that it uses."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files
from typing import NamedTuple

from bjc_compiler.codegen.python_text import literal

_PRELUDE = "bjc_compiler.codegen.prelude"


class _Definition(NamedTuple):
    source: str
    uses: frozenset[str]


class _Prelude(NamedTuple):
    definitions: dict[str, _Definition]
    """In an order in which Python can run them."""
    imports: dict[str, str | None]
    """Each name from the standard library, with its module; None if it is a module."""


def names_in(tree: ast.AST) -> frozenset[str]:
    """The names that the code reads and never binds, which must come from outside it."""
    read: set[str] = set()
    bound: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
    return frozenset(read - bound)


@cache
def _prelude() -> _Prelude:
    imports: dict[str, str | None] = {}
    by_module: dict[str, dict[str, _Definition]] = {}
    order: TopologicalSorter[str] = TopologicalSorter()
    for file in sorted(files(_PRELUDE).iterdir(), key=lambda file: file.name):
        if not file.name.endswith(".py"):
            continue
        module, source = f"{_PRELUDE}.{file.name.removesuffix('.py')}", file.read_text(encoding="utf-8")
        lines, start = source.split("\n"), 0
        by_module[module] = {}
        order.add(module)
        for node in ast.parse(source).body:
            # A definition takes the comments above it along.
            text, start = "\n".join(lines[start : node.end_lineno]).strip("\n"), node.end_lineno or 0
            match node:
                case ast.ImportFrom(module=str(origin)) if origin.startswith(_PRELUDE):
                    order.add(module, origin)
                case ast.ImportFrom() | ast.Import():
                    imports |= dict.fromkeys((alias.name for alias in node.names), getattr(node, "module", None))
                case ast.ClassDef(name=name) | ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                    by_module[module][name] = _Definition(text, names_in(node))
                case ast.AnnAssign(target=ast.Name(id=name)):
                    by_module[module][name] = _Definition(text, names_in(node))
    return _Prelude(
        {name: part for module in order.static_order() for name, part in by_module[module].items()}, imports
    )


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


def link(body: str, exports: list[str]) -> str:
    prelude = _prelude()
    used: set[str] = set()
    wanted = {*exports, *(name for statement in ast.parse(body).body for name in names_in(statement))}
    while wanted := wanted - used:
        used |= wanted
        wanted = {name for found in wanted & prelude.definitions.keys() for name in prelude.definitions[found].uses}
    imports = _import_lines({name: module for name, module in prelude.imports.items() if name in used})
    definitions = [part.source for name, part in prelude.definitions.items() if name in used]
    return "\n".join(imports) + "\n\n" + "\n\n\n".join([f"__all__ = {literal(exports)}", *definitions, body])
