"""What the generator supplies to the machinery. Nothing here is copied into a module.

A *feature* is on in a module that holds any of the definitions that it names. `link` settles each `if FEATURE:` and
`if FEATURE and ...:` statement, so a judge with no questions, say, carries no line about them.
Here, every feature is on.
"""

from collections.abc import Callable
from typing import Any


def feature(*definitions: str) -> bool:
    return True


SKIPS_EVENTS = feature("SKIPS_EVENTS")  # The generator turns it on: nothing needs an event that no pattern names.
USES_ACTS = feature("Act")
USES_CASES = feature("Stateful", "Has")
USES_ENCODING = feature("Memory", "amounts")
USES_OPEN_CASES = feature("Followed", "AtLeast", "keep_time")
USES_DEADLINES = feature("DEADLINES")
USES_DOUBTS = feature("Undecided", "Deferred")
USES_EVIDENCE = feature("explained")
USES_FRACTIONS = feature("exact")
USES_MEMORY = feature("Memory")
USES_OBLIGATIONS = feature("Followed", "AtLeast")
USES_QUALIFIERS = feature("Act", "Unconfirmed")
USES_QUESTIONS = feature("Asking")
USES_DEFERRED = feature("Deferred")
USES_SUMS = feature("amounts")
USES_TABLES = feature("Stateful")
USES_TEXT = feature("text", "Asking")
USES_TIME = feature("keep_time")
USES_UNTIMED = feature("keep_time", "FollowedWithin")
USES_UNCONFIRMED = feature("Unconfirmed")

BEHAVIOR = ""
FINGERPRINT = ""
SPEC = ""
ACTS: dict[str, Any] = {}
PARTS: list[Any] = []
"""The class of each check and trigger, and the one that fills the memories."""
JUDGE: list[Any] = []
"""A `Rule` for each rule."""
ROUTES: list[tuple[str | None, list[str], Any, Callable[..., None]]] = []
"""What a method takes: an actor (None for any) and actions, as `fnmatch` patterns. Then its class, and the method."""
ACT_ROUTES: dict[str, list[tuple[Any, Callable[..., None]]]] = {}
ACT_CHECKS: list[Any] = []
DEADLINES: list[Any] = []
"""The classes of the checks that any event can break, by coming too late."""
