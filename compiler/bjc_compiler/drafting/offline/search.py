"""Chooses among the checks that a section could mean."""

from bjc_compiler.drafting.samples import Samples
from bjc_compiler.drafting.task import Drafter, fallback


def offline_drafter(samples: Samples, *, version_1: bool = False) -> Drafter:
    return lambda tasks: [task.with_checks([fallback(each) for each in task.sentences]) for task in tasks]
