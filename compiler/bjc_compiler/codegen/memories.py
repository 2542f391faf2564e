"""Writes the methods that fill the memories: one or more for each `remember`."""

from bjc_compiler.codegen.context import TRUE, Code, Module, Scope
from bjc_compiler.codegen.matchers import Alike, Method
from bjc_compiler.codegen.python_text import block, bracketed, literal
from bjc_grammar import ir


class MemoryMethod(Method):
    def __init__(self, module: Module, groups: list[Alike], statement: ir.Remember) -> None:
        super().__init__(module, groups)
        self.statement = statement

    def body(self) -> list[str]:
        writer, statement = self.writer, self.statement
        writer.reads.add("memory")
        matched = self.any_truth("done")
        lines, scope = self.taking_fields()
        truth = TRUE if matched.sure else Code("matched", "truth")
        if statement.loop:
            lines += self._store_in_loop(statement.loop, scope, truth)
        elif len(statement.keys) == 1 and isinstance(key := statement.keys[0], ir.Field):
            # Most events that lack the key can be passed over without working out the value.
            lines += block(f"if {writer.write(key, scope).text} is not None:", self._store(scope, truth))
        else:
            lines += self._store(scope, truth)
        if not matched.sure:
            lines = [f"matched = {matched.text}", *block("if matched is not False:", lines)]
        elif matched != TRUE:
            lines = block(f"if {matched.text}:", lines)
        lines = [*writer.opening(own_step=True), *lines]
        if all(matcher.outcome == "successful" and not matcher.act for matcher in self.matchers):
            return lines
        return [*block(f"if {writer.call('went_wrong', 'event')}:", ["return"]), *lines]

    def _store(self, scope: Scope, truth: Code) -> list[str]:
        writer, statement = self.writer, self.statement
        keys = bracketed("[", (writer.write(key, scope).text for key in statement.keys), "]")
        arguments = [literal(statement.name), keys, writer.write(statement.value, scope).text]
        if truth != TRUE:
            arguments.append(truth.text)
        return [writer.method("memory.store", *arguments)]

    def _store_in_loop(self, loop: ir.Loop, scope: Scope, truth: Code) -> list[str]:
        writer, statement = self.writer, self.statement
        items = writer.write(loop.over, scope).text
        if not isinstance(loop.over, ir.MemoryValues):
            items = writer.call("items_of", items)
        item, scope = writer.loop(loop, scope)
        if loop.where:
            truth = writer.joined("and", [truth, writer.read_as("truth", loop.where, scope)])
        keyed_by_item = len(loop.names) == 1 and statement.keys == (ir.Local(name=loop.names[0]),)
        if keyed_by_item and isinstance(statement.value, ir.Scalar) and truth == TRUE:
            value = writer.write(statement.value, scope).text
            return [writer.method("memory.store_under_each", literal(statement.name), items, value)]
        return block(f"for {item} in {items}:", self._store(scope, truth))
