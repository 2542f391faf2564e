"""From a judge to the source of its standalone module."""

import hashlib
import json
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from bjc_compiler.codegen.automata import lower
from bjc_compiler.codegen.handlers import Dispatch
from bjc_compiler.codegen.link import link
from bjc_compiler.codegen.python_text import comment, literal
from bjc_compiler.codegen.summary import summarize
from bjc_grammar import ir
from bjc_grammar.resolve import inline_lets
from bjc_runtime.compiled import GENERATED_MARK, MODULE_FORMAT

_EXPORTS = ["Monitor", "Result", "Violation", "judge", "skip_questions"]


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("bjc_compiler.codegen"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"literal": literal, "comment": comment}
    return environment


def _render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def emit_module(judge: ir.Judge) -> str:
    judge = inline_lets(judge)
    rules = lower(judge)
    automata = [automaton for rule in rules for automaton in rule.automata]
    meaning = json.dumps([(automaton.label, automaton.code) for automaton in automata])
    body = _render(
        "judge.py.j2",
        format=MODULE_FORMAT,
        behavior=judge.behavior,
        fingerprint=hashlib.sha256(meaning.encode()).hexdigest()[:16],
        rules=rules,
        automata=automata,
        dispatch=Dispatch(automata),
        summaries=map(summarize, judge.rules, rules),
        asks=any(rule.asks for rule in rules),
        timed=any("microseconds" in automaton.machine.settings for automaton in automata),
        deadlines=[automaton for automaton in automata if automaton.has_deadline],
    )
    return _render("header.py.j2", mark=GENERATED_MARK) + link(body, _EXPORTS)
