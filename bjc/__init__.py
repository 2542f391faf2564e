"""The behavior judge compiler. Each name is imported when it is first used, so `import bjc` costs nothing."""

from importlib import import_module
from typing import TYPE_CHECKING

from bjc_runtime import __version__ as __version__

if TYPE_CHECKING:
    from bjc.library import load as load
    from bjc_runtime.errors import BjcError as BjcError
    from bjc_runtime.events import Event as Event
    from bjc_runtime.events import Trajectory as Trajectory
    from bjc_runtime.judging.judge import Judge as Judge
    from bjc_runtime.judging.monitor import Monitor as Monitor
    from bjc_runtime.judging.result import Result as Result
    from bjc_runtime.judging.result import Violation as Violation
    from bjc_runtime.traces import read_traces as read_traces

_HOMES = {
    "BjcError": "bjc_runtime.errors",
    "Event": "bjc_runtime.events",
    "Judge": "bjc_runtime.judging.judge",
    "Monitor": "bjc_runtime.judging.monitor",
    "Result": "bjc_runtime.judging.result",
    "Trajectory": "bjc_runtime.events",
    "Violation": "bjc_runtime.judging.result",
    "load": "bjc.library",
    "read_traces": "bjc_runtime.traces",
}

if not TYPE_CHECKING:  # Hidden, so that a type checker still reports a misspelt name.
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'bjc' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
