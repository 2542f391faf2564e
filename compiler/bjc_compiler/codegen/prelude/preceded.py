"""each B preceded by A [since C] [within N]

Only the latest A and the latest C of a key matter: if any A is later than every C and near enough, the latest is.
A B is judged as it arrives. But a C that is listed later in the same step still breaks it, so the Bs of the current
step are kept. In `A; B C`, B holds until C is read; in `A; B; C` it holds for good.
"""

from typing import Any

from bjc_compiler.codegen.prelude.act_hits import granted, keep_promise
from bjc_compiler.codegen.prelude.checks import Stateful, about, finding, last_before, named
from bjc_compiler.codegen.prelude.events import Hit, Json
from bjc_compiler.codegen.prelude.supplied import USES_ACTS, USES_TIME


class Preceded(Stateful):
    """each B preceded by A [since C] [within N]. It remembers the latest A and C for each key."""

    steps: float | None = None
    if USES_TIME:
        microseconds: float | None = None

    def start(self) -> None:
        self.latest: dict[str, list[Any]] = {}
        self.resets: dict[str, Hit] = {}
        if USES_TIME:
            self.latest_untimed: dict[str, list[Any]] = {}
        if USES_ACTS:
            self.promised: dict[str, list[Hit]] = {}

    def earlier(self, hit: Hit, key: str) -> None:
        if USES_TIME:
            if self.microseconds is not None and hit["time"] is None:
                self.mark(self.latest_untimed, key, hit)
                return
            if self.microseconds is not None and key in self.latest and hit["time"] < self.latest[key][0]["time"]:
                return  # Another A of this step is later by the clock.
        if USES_ACTS and "act" in hit:  # No other hit shares an act's moment, so the one before it is not needed.
            self.put(self.latest, key, [hit, None])
            return
        self.mark(self.latest, key, hit)

    def promise(self, hit: Hit, key: str) -> None:
        keep_promise(self, self.promised, hit, key)

    def each(self, hit: Hit, key: str) -> None:
        reset = (self.resets.get(key) or self.resets.get("")) if self.resets else None
        earlier = last_before(self.latest.get(key) or self.latest.get(""), hit["moment"])
        if USES_ACTS:
            earlier, reset = self.for_an_act(hit, key, earlier, reset)
        self.cases += not self.state.trying
        holds = self.counts(earlier, hit, reset)
        if USES_TIME:
            untimed = last_before(self.latest_untimed.get(key) or self.latest_untimed.get(""), hit["moment"])
            if holds is None or (not holds and self.counts(untimed, hit, reset) is None):
                self.note_untimed(hit, "the event before it")
                self.hold(hit, key)
                return
        if not holds:
            self.fail(self.lacking(hit, key, reset))
            return
        self.hold(hit, key)
        if self.witness is None:
            self.assign("witness", [(earlier, "comes first"), (hit, "is preceded as required")])

    def for_an_act(self, hit: Hit, key: str, earlier: Any, reset: Any) -> tuple[Any, Any]:
        """The A and the C to judge by, allowing for an A that it can rely on, and for a C that is in doubt."""
        earlier = max(granted(self.promised, hit, key), earlier, key=lambda other: other["moment"] if other else 0)
        if reset and "doubt" in reset and not self.counts(earlier, hit, reset["sure"]):
            reset = reset["sure"]  # The case is broken without the doubtful C.
        return earlier, reset

    def counts(self, earlier: Hit | None, hit: Hit, reset: Hit | None) -> bool | None:
        """Whether this A serves this B. None if a missing time leaves that open."""
        if not earlier or (reset and earlier["moment"] <= reset["moment"]):
            return False
        if USES_TIME and self.microseconds is not None:
            untimed = hit["time"] is None or earlier["time"] is None
            return None if untimed else bool(hit["time"] - earlier["time"] <= self.microseconds)
        return self.steps is None or int(hit["moment"]) - int(earlier["moment"]) <= self.steps

    def hold(self, hit: Hit, key: str) -> None:
        """Takes a case that is not broken."""

    def lacking(self, hit: Hit, key: str, reset: Hit | None) -> Json:
        reasoning = f"{named(hit)}{about(key)} has no earlier {self.wanted}"
        case = (hit, "lacks what must come before it", "violation")
        if reset is None:
            return finding("false", reasoning, case)
        limit = (reset, "nothing before this counts", "context")
        return finding("false", f"{reasoning} since {named(reset)}", limit, case) | {"moment": hit["moment"]}


class PrecededSince(Preceded):
    """It also keeps the Bs of the current step, which a C that is listed after them still breaks."""

    def start(self) -> None:
        super().start()
        self.held: dict[str, list[Hit]] = {}
        self.held_at: float = 0

    def hold(self, hit: Hit, key: str) -> None:
        if self.held_at == hit["moment"]:
            self.file(self.held, key, hit)
        else:
            self.assign("held", {key: [hit]})
            self.assign("held_at", hit["moment"])

    def since(self, hit: Hit, key: str) -> None:
        if self.held_at == hit["moment"]:
            for case_key, cases in self.take("held", key).items():
                for case in cases:
                    if case["place"] == hit["place"]:
                        self.file(self.held, case_key, case)
                    else:
                        self.fail(self.lacking(case, case_key, hit))
        if USES_ACTS and "doubt" in hit:
            known = self.resets.get(key)
            hit = hit | {"sure": known and known.get("sure", known)}
        self.put(self.resets, key, hit)
