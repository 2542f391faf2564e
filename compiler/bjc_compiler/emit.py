"""From a judge to the source of its standalone module."""

import hashlib
import json
from collections.abc import Iterator, Sequence

from bjc_compiler.codegen.automata import RulePart, parts_of_rule
from bjc_compiler.codegen.classes import Classes
from bjc_compiler.codegen.context import Module
from bjc_compiler.codegen.expressions import define_constant
from bjc_compiler.codegen.link import link
from bjc_compiler.codegen.python_text import literal
from bjc_compiler.codegen.summary import summarize
from bjc_grammar import ir
from bjc_grammar.printer import print_definition
from bjc_grammar.resolve import inline_lets
from bjc_runtime.compiled import GENERATED_MARK, MODULE_FORMAT, RuleInfo

_EXPORTS = ["Monitor", "Result", "Violation", "judge", "skip_questions"]
_PUBLIC_METHODS = {"count", "step", "would_violate", "owed", "result", "save", "restore", "violations", "to_dict"}
_HEADER = f'''\
{GENERATED_MARK} Do not edit: change the judge, and run `bjc compile` again.
"""A behavior judge that needs only the standard library. Its rules come first.

result = judge(trajectory)     # .verdict, .passed, .violations, .to_dict()
Monitor().would_violate(call)  # the same rules, live
"""

# fmt: off'''
_LINTER_NOTE = "# ruff: noqa: B023, F841, RUF100, SIM102"
"""For expressions: each lambda is called at once, and it is not worth knowing which names or tests could go."""


def emit_module(judge: ir.Judge, spec: str = "") -> str:
    """`spec` is the policy's text, which questions carry. Without it, they carry the rules' `source` texts."""
    inlined = inline_lets(judge)
    module = Module(judge.version)
    for constant in inlined.constants:
        define_constant(module, constant)
    classes = Classes(module, inlined.memories)
    rules = [parts_of_rule(written, rule) for written, rule in zip(judge.rules, inlined.rules, strict=True)]
    for rule, parts in zip(judge.rules, rules, strict=True):
        classes.add_rule(rule.name, parts)
    if judge.memories:
        classes.add_memories(judge.memories)
    summaries = [summarize(rule, parts, inlined.memories) for rule, parts in zip(inlined.rules, rules, strict=True)]

    ending = [f"BJC_FORMAT = {MODULE_FORMAT}", f"BEHAVIOR = {literal(judge.behavior)}"]
    ending.append(f"FINGERPRINT = {literal(_fingerprint(inlined, rules))}")
    if any(summary["asks"] for summary in summaries):
        ending.append(f"SPEC = {literal(spec or _sources(judge))}")
    ending += module.assignments
    if classes.uses_acts:
        ending.append(f"ACTS: Any = {module.constants['acts'].text if 'acts' in module.constants else '{}'}")
    ending += [*_rules_table(summaries), *classes.wiring()]

    if not module.helpers & {"Act", "keep_time"}:
        module.use("SKIPS_EVENTS")
    imports, machinery = link({*module.helpers, *_EXPORTS, "Event", "judge_events"}, module.methods | _PUBLIC_METHODS)
    notes = [_LINTER_NOTE] if module.helpers & {"each", "Memory", "arguments_of"} else []
    opening = "\n".join(
        [_HEADER, *notes, "from __future__ import annotations", "", *imports, "", f"__all__ = {literal(_EXPORTS)}"]
    )
    return "\n\n\n".join([opening, *classes.sources, machinery, "\n".join(ending)]) + "\n"


def _fingerprint(judge: ir.Judge, rules: Sequence[Sequence[RulePart]]) -> str:
    meaning: list[object] = []
    for rule, parts in zip(judge.rules, rules, strict=True):
        for part in parts:
            code = part.code if part.reworded is None else f"{part.code} reworded"
            meaning.append((f"rule {literal(rule.name)}, {part.place}", code))
    meaning += map(print_definition, judge.definitions)
    return hashlib.sha256(json.dumps(meaning).encode()).hexdigest()[:16]


def _sources(judge: ir.Judge) -> str:
    sections = [f"## {rule.name}\n\n{rule.source}" for rule in judge.rules if rule.source]
    background = [sentence.quote for sentence in judge.dispositions if sentence.kind in ("fact", "context")]
    return "\n\n".join([*background, *sections])


def _rules_table(summaries: Sequence[RuleInfo]) -> Iterator[str]:
    yield "RULES: list[Json] = ["
    for summary in summaries:
        about = ", ".join(f"{literal(key)}: {literal(value)}" for key, value in summary.items() if key != "checks")
        yield f'    {{{about}, "checks": ['
        yield from (f"        {literal(check)}," for check in summary["checks"])
        yield "    ]},"
    yield "]"
