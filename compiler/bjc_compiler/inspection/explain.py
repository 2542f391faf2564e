"""What `bjc explain` does."""

import json
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_base.files import Pipe
from bjc_base.masking import Masker
from bjc_base.text import printable
from bjc_compiler.inspection.explain_rules import Json, explain_rules, rule_lines
from bjc_compiler.inspection.explain_run import explain_run, run_lines
from bjc_compiler.inspection.targets import judge_source
from bjc_compiler.load import load_judge
from bjc_grammar import ir
from bjc_grammar.resolve import inline_lets
from bjc_models.options import ModelOptions
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import JudgedRun


def print_explained_rules(
    judge: Path, rule: str, samples: Iterable[Trajectory] | None, models: ModelOptions, *, as_json: bool
) -> None:
    _print(explain_rules(_with_rules(judge, rule), samples, Masker(models.mask)), rule_lines, as_json)


def print_explained_runs(
    judge: Path, runs: Iterable[Trajectory], rule: str, only_id: str | None, models: ModelOptions, *, as_json: bool
) -> None:
    written = _with_rules(judge, rule)
    inlined = inline_lets(written)
    with Engine(load_judge(judge), models) as engine:
        judged = engine.stream(_chosen(runs, only_id))
        explained = (explain_run(written, inlined, JudgedRun(*pair, engine.masker)) for pair in judged)
        if models.dry_run:
            deque(judged, maxlen=0)  # The engine counts the calls that it would make.
        else:
            _print(explained, run_lines, as_json)
    engine.print_usage()


def _with_rules(path: Path, part_of_name: str) -> ir.Judge:
    """The judge, with only the rules whose names hold the text."""
    file, judge = judge_source(path)
    if rules := tuple(rule for rule in judge.rules if part_of_name.casefold() in rule.name.casefold()):
        return judge.model_copy(update={"rules": rules})
    hint = f"its rules are: {'; '.join(rule.name for rule in judge.rules[:20])}"
    raise BjcError(Diagnostic(f'no rule\'s name holds "{part_of_name}"', str(file), hint=hint))


def _chosen(runs: Iterable[Trajectory], only_id: str | None) -> Iterator[Trajectory]:
    others, found = [], False
    for run in runs:
        if only_id in (None, run.id):
            found = True
            yield run
        else:
            others.append(run.id)
    if not found:
        message = f"no trajectory has the id `{only_id}`" if others else "there are no trajectories to explain"
        hint = did_you_mean(only_id or "", others) or "name logs after the judge; `bjc events LOGS` lists their ids"
        raise BjcError(Diagnostic(message, hint=hint))


def _print(explained: Iterable[Json], lines: Callable[[Json], Iterable[str]], as_json: bool) -> None:
    stdout = Pipe(sys.stdout)
    if as_json:
        stdout.print(json.dumps(list(explained), indent=2))
        return
    for item in explained:
        stdout.print("\n".join(printable(line.replace("\n", " ")) for line in lines(item)))
        if stdout.stream is None:  # The reader has gone, as `head` does.
            return
