"""each B preceded by A [since C] [within N]"""

from bjc_compiler.codegen.prelude.checks import Ending, Finding, Recording, Trial, cite, named
from bjc_compiler.codegen.prelude.events import Hit, Latest
from bjc_compiler.codegen.prelude.truth import Key


class Preceded(Recording):
    """each B preceded by A [since C] [within N]. It remembers the latest A and C for each value."""

    resets = False  # There is a `since`.
    steps: float | None = None
    microseconds: float | None = None
    untimed = ""

    def __init__(self) -> None:
        super().__init__()
        self.latest: dict[Key, Latest] = {}
        self.latest_untimed: dict[Key, Latest] = {}
        self.last_reset: dict[Key, Hit] = {}
        # A C that is listed later in the same step still breaks these.
        self.provisional: dict[Key, list[tuple[Hit, Key]]] = {}
        self.provisional_step = 0

    def earlier(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        if trial is None:
            timed = self.microseconds is not None
            table = self.latest_untimed if timed and hit.time is None else self.latest
            known = table.get(key)
            if known is None or not timed or (hit.time or 0) >= (known.last.time or 0):
                table[key] = Latest(hit, known)

    def each(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        earlier_key = () if "earlier" in self.shared else key
        reset_key = () if "since" in self.shared else key
        reset = self.last_reset.get(reset_key)
        earlier = self.since_reset(self.latest.get(earlier_key), hit, reset)
        near = earlier is not None and self.near(earlier, hit)
        if near is False and not self.since_reset(self.latest_untimed.get(earlier_key), hit, reset):
            self.fail(self.finding(hit, key, reset), trial)
        elif trial is None:
            if earlier is None or not near:
                self.untimed = self.untimed or f"{named(hit.event)}, or the event before it, has no time"
            elif self.witness is None:
                self.witness = ((earlier, "comes first"), (hit, "is preceded as required"))
            if self.resets:
                if self.provisional_step != hit.step:
                    self.provisional, self.provisional_step = {}, hit.step
                self.provisional.setdefault(reset_key, []).append((hit, key))

    def since(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        cases = self.provisional.get(key, []) if self.provisional_step == hit.step else []
        for case, case_key in cases:
            if case is not hit:
                self.fail(self.finding(case, case_key, hit), trial)
        if trial is None:
            cases[:] = [case for case in cases if case[0] is hit]
            self.last_reset[key] = hit

    @staticmethod
    def since_reset(latest: Latest | None, hit: Hit, reset: Hit | None) -> Hit | None:
        earlier = latest.before(hit.step) if latest else None
        return earlier if earlier and (reset is None or earlier.step > reset.step) else None

    def near(self, earlier: Hit, hit: Hit) -> bool | None:
        if self.microseconds is None:
            return self.steps is None or hit.step - earlier.step <= self.steps
        return None if hit.time is None or earlier.time is None else hit.time - earlier.time <= self.microseconds

    def finding(self, hit: Hit, key: Key, reset: Hit | None) -> Finding:
        reasoning = f"{named(hit.event)}{self.about(key)} has no earlier {self.wanted}"
        citations = [cite(hit.event, "lacks what must come before it")]
        if reset is not None:
            reasoning += f" since {named(reset.event)}"
            citations.insert(0, cite(reset.event, "nothing before this counts"))
        return Finding(hit.step, reasoning, citations)

    def waiting(self, end: Ending) -> str:
        return self.untimed
