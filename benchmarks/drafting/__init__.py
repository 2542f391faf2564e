"""Scores drafted judges against gold ones, by their verdicts on runs that the drafter never saw."""

from benchmarks.drafting.score import main

__all__ = ["main"]
