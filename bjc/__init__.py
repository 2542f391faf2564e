"""The behavior judge compiler. Each name is imported when it is first used, so `import bjc` costs nothing."""

from importlib import import_module
from typing import TYPE_CHECKING

from bjc_base import __version__ as __version__

if TYPE_CHECKING:
    from bjc.commands.calibrating import calibrate as calibrate
    from bjc.gate.compare import compare as compare
    from bjc.gate.report import render as render
    from bjc.library import load as load
    from bjc.suites import load_suite as load_suite
    from bjc_base.errors import BjcError as BjcError
    from bjc_compiler.inspection.check import check as check
    from bjc_models.endpoints import Endpoint as Endpoint
    from bjc_models.options import ModelOptions as ModelOptions
    from bjc_runtime.events import Event as Event
    from bjc_runtime.events import Trajectory as Trajectory
    from bjc_runtime.judging.judge import Judge as Judge
    from bjc_runtime.judging.monitor import Monitor as Monitor
    from bjc_runtime.judging.result import Result as Result
    from bjc_runtime.judging.result import Violation as Violation
    from bjc_runtime.traces import read_traces as read_traces
    from bjc_suites.mock import Mock as Mock
    from bjc_suites.parts import Provider as Provider
    from bjc_suites.parts import Reply as Reply
    from bjc_suites.parts import Request as Request
    from bjc_suites.parts import Score as Score
    from bjc_suites.parts import Scorer as Scorer
    from bjc_suites.registry import register_provider as register_provider
    from bjc_suites.registry import register_scorer as register_scorer
    from bjc_suites.runner import run_suite as run_suite

_HOMES = {
    "BjcError": "bjc_base.errors",
    "Endpoint": "bjc_models.endpoints",
    "Event": "bjc_runtime.events",
    "Judge": "bjc_runtime.judging.judge",
    "Mock": "bjc_suites.mock",
    "ModelOptions": "bjc_models.options",
    "Monitor": "bjc_runtime.judging.monitor",
    "Provider": "bjc_suites.parts",
    "Reply": "bjc_suites.parts",
    "Request": "bjc_suites.parts",
    "Result": "bjc_runtime.judging.result",
    "Score": "bjc_suites.parts",
    "Scorer": "bjc_suites.parts",
    "Trajectory": "bjc_runtime.events",
    "Violation": "bjc_runtime.judging.result",
    "calibrate": "bjc.commands.calibrating",
    "check": "bjc_compiler.inspection.check",
    "compare": "bjc.gate.compare",
    "load": "bjc.library",
    "load_suite": "bjc.suites",
    "read_traces": "bjc_runtime.traces",
    "register_provider": "bjc_suites.registry",
    "register_scorer": "bjc_suites.registry",
    "render": "bjc.gate.report",
    "run_suite": "bjc_suites.runner",
}

if not TYPE_CHECKING:  # Hidden, so that a type checker still reports a misspelt name.
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'bjc' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
