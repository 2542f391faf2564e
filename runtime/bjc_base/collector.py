"""Tunes the garbage collector of a process that is bjc's own. The library leaves its host's alone."""

import gc


def relax_collector() -> None:
    """Events and results are many and hold no cycles, so looking for cycles at the usual rate is wasted time."""
    gc.set_threshold(200_000)
