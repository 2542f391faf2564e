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
    update = {}
    for part, kind in (("constants", ir.Constant), ("lets", ir.Let), ("memories", ir.Remember)):
        update[part] = tuple(each for each in definitions if isinstance(each, kind))
    return judge.model_copy(update=update)


def trial_judge(rules: Sequence[ir.Rule], definitions: Sequence[ir.Definition]) -> ir.Judge:
    """A judge of these rules alone, with the definitions that they need."""
    return with_definitions(ir.Judge(behavior="trial", rules=tuple(rules)), needed_by(rules, definitions))


def without_abandoned(judge: ir.Judge, old: ir.Judge) -> ir.Judge:
    """The judge without the definitions that its rules have stopped using. One that was unused before stays."""
    needed_before = needed_by(old.rules, old.definitions)
    spare = [each for each in old.definitions if each not in needed_before]
    needed = needed_by([*judge.rules, *spare], judge.definitions)
    return with_definitions(judge, [each for each in judge.definitions if each in needed or each in spare])
