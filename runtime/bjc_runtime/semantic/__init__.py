"""Puts a judge's questions to a model."""

from bjc_runtime.semantic.judge import judge_with_model, live_ask

__all__ = ["judge_with_model", "live_ask"]
