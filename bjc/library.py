"""The library's way in."""

from os import PathLike
from pathlib import Path
from typing import Any

from bjc_compiler.load import load_judge
from bjc_models.options import ModelOptions
from bjc_runtime.compiled import Ask
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.judge import Judge


def load(path: str | PathLike[str], *, ask: Ask | None = None, **options: Any) -> Judge:
    """Loads a judge.bj, a judge.yaml, a generated module, or the judge beside a spec.

    `ask` answers questions in place of a model. `options` are the fields of `ModelOptions`, such as `model`,
    `no_llm`, `max_cost` and `mask`.
    """
    return Judge(Engine(load_judge(Path(path).expanduser()), ModelOptions(**options), ask=ask))
