"""Keeps a run's outputs off the logs that it reads."""

from collections.abc import Sequence
from pathlib import Path

from bjc_runtime.saved import starts_as_saved
from bjc_runtime.traces.sources import find_sources, is_url


def logs_among(written: Sequence[Path], traces: Sequence[str]) -> list[Path]:
    """The outputs that are also found through a folder or a glob. An earlier result may be replaced."""
    at_risk = [path for path in written if path.is_file() and not starts_as_saved(path)]
    if not at_risk:
        return []
    logs = {Path(source.path).resolve() for source in find_sources(name for name in traces if not is_url(name))}
    return [path for path in at_risk if path.resolve() in logs]
