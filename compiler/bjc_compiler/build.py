"""Runs a judge that exists only in memory, such as a draft or an example."""

from bjc_compiler.emit import emit_module
from bjc_grammar import ir
from bjc_runtime.compiled import CompiledJudge


def build_judge(judge: ir.Judge) -> CompiledJudge:
    return CompiledJudge(emit_module(judge))
