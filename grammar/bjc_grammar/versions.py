"""Which version of the language a judge needs."""

from bjc_grammar import ir

_OWN_FIELDS_IN_VERSION_1 = ("content", "actor", "action", "kind", "step", "args", "error", "agent")


def version_needed(tree: ir.Node) -> int:
    return 2 if any(map(_is_new, tree.find(ir.Node))) else 1


def _is_new(node: ir.Node) -> bool:
    match node:
        case ir.Matcher():
            return bool(node.outcome or node.act)
        case ir.Field():
            return node.own and node.path[0] not in _OWN_FIELDS_IN_VERSION_1
        case ir.Scoped():
            return node.per is not None
        case ir.Check():
            return node.reworded is not None
    return isinstance(node, ir.Holds | ir.Named | ir.Constant | ir.Remember | ir.Guard | ir.Disposition)
