"""Which constants, memories and named patterns a check rests on."""

from collections.abc import Iterable, Sequence

from bjc_grammar import ir
from bjc_grammar.ir import name_of
from bjc_grammar.names import definitions_used

_READ_BY_BJC = "$acts"


def names_used(nodes: Iterable[ir.Node], definitions: Sequence[ir.Definition]) -> set[str]:
    """The defined names that these use, directly or through other definitions."""
    return set(map(name_of, definitions_used(nodes, definitions)))


def needed_by(nodes: Iterable[ir.Node], definitions: Sequence[ir.Definition]) -> list[ir.Definition]:
    used = {_READ_BY_BJC, *names_used(nodes, definitions)}
    return [each for each in definitions if name_of(each) in used]


def with_definitions(judge: ir.Judge, definitions: Sequence[ir.Definition]) -> ir.Judge:
    kinds = {"constants": ir.Constant, "lets": ir.Let, "memories": ir.Remember}
    return judge.model_copy(
        update={part: tuple(each for each in definitions if isinstance(each, kind)) for part, kind in kinds.items()}
    )


def without_abandoned(judge: ir.Judge, old: ir.Judge) -> ir.Judge:
    """The judge without the definitions that no rule needs, unless none needed them before either."""
    needed_before = needed_by(old.rules, old.definitions)
    spare = [each for each in old.definitions if each not in needed_before]
    needed = needed_by([*judge.rules, *spare], judge.definitions)
    return with_definitions(judge, [each for each in judge.definitions if each in needed or each in spare])
