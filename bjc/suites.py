"""The library's way in to suites. It hands the compiler's loader to the runtime, which cannot import it."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bjc_models.options import ModelOptions
from bjc_suites.load import Overrides, read_suite
from bjc_suites.parts import Suite

if TYPE_CHECKING:
    from bjc_runtime.compiled import CompiledJudge


def load_suite(
    suite: str | PathLike[str] | Mapping[str, Any],
    *,
    provider: str | None = None,
    model: str | None = None,
    tags: Collection[str] = (),
    repeats: int | None = None,
    models: ModelOptions | None = None,
) -> Suite:
    """Reads and checks a YAML or JSON file, or the same data in memory. The options win over what the suite says."""
    origin = dict(suite) if isinstance(suite, Mapping) else Path(suite)
    overrides = Overrides(provider or None, model or None, [tags] if isinstance(tags, str) else tags, repeats)
    return read_suite(origin, overrides, load_judge, models)


def load_judge(path: Path) -> "CompiledJudge":
    """Imports the compiler only for a suite that names a judge."""
    from bjc_compiler import load

    return load.load_judge(path)
