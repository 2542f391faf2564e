"""Holds the source to what a newcomer can read."""

from pathlib import Path

from radon.complexity import cc_visit
from radon.visitors import Function

ROOT = Path(__file__).parents[1]
MOST_COMPLEXITY = 15


def with_closures(function):
    yield function
    for closure in function.closures:
        yield from with_closures(closure)


def test_no_function_is_too_complex():
    too_complex = []
    for folder in ("bjc", "compiler", "grammar", "runtime"):
        for path in (ROOT / folder).rglob("*.py"):
            for block in cc_visit(path.read_text(encoding="utf-8")):
                functions = with_closures(block) if isinstance(block, Function) else ()
                too_complex += [
                    f"{path.relative_to(ROOT)}: {function.name} is {function.complexity}"
                    for function in functions
                    if function.complexity > MOST_COMPLEXITY
                ]
    assert too_complex == []
