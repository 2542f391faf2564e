"""Puts a judge's questions to a model.

`gather` finds a run's open questions. An `Asker` takes the majority of its `Poll`s, one for each sample. A poll finds
answers in the cache, or asks for them with a `Prompt` that shows the run's `Transcript`.
"""

from bjc_runtime.semantic.judge import judge_with_model, live_ask

__all__ = ["judge_with_model", "live_ask"]
