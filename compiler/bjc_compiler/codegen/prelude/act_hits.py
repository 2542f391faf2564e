"""Acts as events: what a call ran, read, wrote or deleted.

The acts of a step come after its events, in order, each at a moment of its own: the step plus a small fraction. An act
whose program or path is unknown is matched *in doubt* where a match could break a check, and a broken case that rests
on such a hit is an error. So `rm "$DIR"` leaves undecided only the checks that it could break.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from bjc_compiler.codegen.prelude.acts import runs, touches
from bjc_compiler.codegen.prelude.checks import Stateful
from bjc_compiler.codegen.prelude.events import BLANK, Event, Hit, Json
from bjc_compiler.codegen.prelude.truth import Undecided

ACT_LENGTH = 2**-20  # Of a step.

UNKNOWN = (Undecided("its path cannot be worked out"), Undecided("its command cannot be worked out"))

NO_ACTS = "it came without its acts. Judge it with bjc.load(...), or pass the output of `bjc events --json`"


class Act(Event):
    def __init__(self, act: Json, carrier: Event) -> None:
        unknown = dict.fromkeys(act.get("unknown", ()), UNKNOWN[act["action"] == "@run"])
        vars(self).update(BLANK, id=act["id"], actor=act["actor"], action=act["action"], kind="call")
        self.content, self.metadata = act["content"], act["metadata"] | unknown if unknown else act["metadata"]
        self.agent, self.outcome, self.attempt = carrier.agent, act.get("outcome"), act.get("attempt")
        self.error, self.denied, self.source = self.outcome == "failed", self.outcome == "denied", act


def acts_of(carrier: Event, hit: Hit, start: float) -> Iterator[tuple[Act, Hit]]:
    """The event's acts with their hits, the first just after the moment `start`."""
    for place, act in enumerate(carrier.acts, 1):
        own = hit | {"id": act["id"], "actor": act["actor"], "action": act["action"], "act": act["content"][:200]}
        own["moment"] = start + place * ACT_LENGTH
        if "given" in act:
            own["given"] = [start + (other + 1) * ACT_LENGTH for other in act["given"][-100:]]
        if act.get("outcome") == "denied":
            own["denied"] = True
        yield Act(act, carrier), own


def fits(act: Event, pattern: str, partly: bool) -> Any:
    """Whether the act is that command, or is on a path of that glob."""
    found = runs(act.source, pattern) if act.action == "@run" else touches(act.source, pattern, partly)
    return UNKNOWN[act.action == "@run"] if found is None else found


def act_hits(hit: Hit, in_doubt: bool, *matchers: tuple[Any, Json]) -> Sequence[tuple[Hit, str]]:
    """An act's hit under each key. A matcher gives its truth, and the texts for each variable."""
    found: dict[str, Hit] = {}
    for matched, variables in matchers:
        if matched is False:
            continue
        doubts = [part.why for part in (matched, *variables.values()) if isinstance(part, Undecided)]
        unknown = [f"unknown ({hit['id']}, act {round(hit['moment'] % 1 / ACT_LENGTH)})"]  # Equal to no other value.
        choices = []
        for name, texts in variables.items():
            choices.append([f"{name} {choice}" for choice in (unknown if isinstance(texts, Undecided) else texts)])
        for key in map("\x1f".join, product(*choices)):
            if not doubts:
                found[key] = hit
            elif in_doubt:
                found.setdefault(key, hit | {"doubt": doubts[0]})
    return [(own, key) for key, own in found.items()]


def keep_promise(check: Stateful, promised: dict[str, list[Hit]], hit: Hit, key: str) -> None:
    """Keeps an act that would help if it succeeded. Only the later acts of its own call can rely on that."""
    if promised and next(iter(promised.values()))[0]["place"] != hit["place"]:
        check.assign("promised", promised := {})
    check.file(promised, key, hit)


def granted(promised: dict[str, list[Hit]], hit: Hit, key: str) -> Any:
    """The latest such act without whose success this one does not run: the tests in `pytest && git commit`."""
    given = hit.get("given", ())
    promises = (promised.get(key) or promised.get("", [])) if given else []
    return next((other for other in reversed(promises) if other["moment"] in given), None)


def among_acts(hit: Hit, last: Hit) -> Hit:
    """Live, an event can come after acts of its own step. For a check that sees both, time must not run back."""
    return hit | {"moment": last["moment"] + ACT_LENGTH / 2} if hit["moment"] < last["moment"] else hit
