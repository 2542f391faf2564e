"""Holds the source to what a newcomer can read."""

import re
from collections import defaultdict
from pathlib import Path

from radon.complexity import cc_visit
from radon.visitors import Function

ROOT = Path(__file__).parents[1]
SOURCE = [path for folder in ("bjc", "compiler", "grammar", "runtime") for path in (ROOT / folder).rglob("*.py")]
MOST_COMPLEXITY = 15


def with_closures(function):
    yield function
    for closure in function.closures:
        yield from with_closures(closure)


def test_no_function_is_too_complex():
    too_complex = []
    for path in SOURCE:
        for block in cc_visit(path.read_text(encoding="utf-8")):
            functions = with_closures(block) if isinstance(block, Function) else ()
            for function in functions:
                if function.complexity > MOST_COMPLEXITY:
                    too_complex.append(f"{path.relative_to(ROOT)}: {function.name} is {function.complexity}")
    assert too_complex == []


def test_no_two_classes_share_a_name():
    """Apart from the IR's nodes, which are always written `ir.Name`, and the prelude, which stands alone."""
    places = defaultdict(list)
    for path in SOURCE:
        if path.name != "ir.py" and "prelude" not in path.parts:
            for name in re.findall(r"^class (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE):
                places[name].append(path.name)
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
