"""Upper bounds: `never` in a scope, `count <= N` and `sum`.

A *tally* is what one window holds for one key. In a scope, no window is opened until something is counted in it:
whether one is running follows from the latest X and Y before the current step. So an X with no variables costs the
same however many keys there are. Events of one step are simultaneous, so an A also counts in a window that an X
listed *after* it opens. The As of the current step are kept for that: in `A X`, A waits, and X then counts it.
"""

from typing import Any

from bjc_compiler.codegen.prelude.act_hits import granted, keep_promise
from bjc_compiler.codegen.prelude.at_least import AtLeast, AtLeastAfter
from bjc_compiler.codegen.prelude.checks import Stateful, about, finding, named
from bjc_compiler.codegen.prelude.comparisons import exact
from bjc_compiler.codegen.prelude.events import Hit, Json
from bjc_compiler.codegen.prelude.supplied import USES_ACTS, USES_SUMS
from bjc_compiler.codegen.prelude.values import text


class AtMost(Stateful):
    """count A <= N over the whole run. A hit comes with its texts under `distinct`, and its amounts under `sum`."""

    high: Any = 0
    measure = ""  # What it counts or sums. It is empty for `never`.
    until = ""  # What would have closed the window, in plain words.
    witness: Any = ()
    if USES_SUMS:
        sums = False

    def start(self) -> None:
        super().start()
        if USES_SUMS:
            self.high = exact(self.high)
        self.tallies: dict[str, list[Json]] = {}  # For each key, those of its latest windows.

    def count(self, hit: Hit, key: str, things: list[Any] | None = None) -> None:
        self.add(hit, key, things, None, 0, 0)

    def add(self, hit: Hit, key: str, things: list[Any] | None, opener: Hit | None, first: float, last: float) -> None:
        """Counts a hit in the key's window that opened from the moment `first` to `last`, or else in a new one."""
        if not self.measure:
            self.fail(self.excess(key, {"opener": opener, "hits": [hit], "within": 0}))
            return
        tally = self.tally(key, opener, first, last)
        added = 1 if things is None else self.amount(tally, things)
        if added is None:
            return
        self.put(tally, "total", tally["total"] + added)
        self.push(tally["hits"], hit)
        if tally["total"] <= self.high:
            self.put(tally, "within", len(tally["hits"]))
        elif added > 0 and self.state.news is not None:
            latest = tally["hits"][-5:]
            self.announce(self.excess(key, tally | {"hits": latest, "within": len(latest) - 1}))

    def amount(self, tally: Json, things: list[Any]) -> Any:
        """What they add to the total; None if they are all there already."""
        if USES_SUMS and self.sums:
            return sum(things)
        new = [thing for thing in things if thing not in tally["things"]]
        for thing in new:
            self.put(tally["things"], thing, True)
        return len(new) or None

    def tally(self, key: str, opener: Hit | None, first: float, last: float) -> Json:
        """Only the last three windows of a key can still grow. An older one is settled as a new one opens."""
        tallies = self.tallies.get(key, [])
        for tally in tallies:
            if first <= tally["opened"] <= last:
                return tally
        if len(tallies) > 2 and tallies[0]["total"] > self.high:
            self.push(self.found, self.excess(key, tallies[0]))
        tally = {"opener": opener, "opened": opener["moment"] if opener else last, "total": 0, "within": 0}
        tally |= {"hits": [], "things": {}}
        self.put(self.tallies, key, [*tallies[-2:], tally])
        self.count_case(key, tally)
        return tally

    def count_case(self, key: str, tally: Json) -> None:
        if (key or tally["opened"]) and not self.state.trying:
            self.cases += 1

    def excess(self, key: str, tally: Json) -> Json:
        """The tally's first hits were `within` the limit, and the rest broke it."""
        opener, hits, within = tally["opener"], tally["hits"], tally["within"]
        where = about(key) + (f" after {named(opener)}" if opener else "")
        cited = [(opener, "starts the window", "context")] if opener else []
        cited += [(hit, "counts towards the limit", "context") for hit in hits[:within]]
        fault = "is over the limit" if self.measure else "is not allowed"
        cited += [(hit, fault, "violation") for hit in hits[within:]]
        if not self.measure:
            return finding("false", f"{named(hits[0])}{where} is not allowed{self.until}{self.wanted}", *cited)
        events = ", ".join(map(named, hits[:5])) + (", ..." if len(hits) > 5 else "")
        over = f"comes to {text(tally['total'])}, over the limit of {text(self.high)}"
        return finding("false", f"{self.measure}{where}{self.until} {over}: {events}", *cited)

    def findings(self) -> list[Json]:
        findings = self.found.copy()
        for key, tallies in self.tallies.items():
            findings += [self.excess(key, tally) for tally in tallies if tally["total"] > self.high]
        return findings


class AtMostPerStep(AtMost):
    """count A <= N per step. Most steps hold one event, so the first of a step gets no tally until it needs one."""

    def start(self) -> None:
        super().start()
        self.latest: dict[str, list[Any]] = {}  # For each key: its latest step, and a hit there with no tally yet.

    def count(self, hit: Hit, key: str, things: list[Any] | None = None) -> None:
        step = int(hit["moment"])
        latest_step, first = self.latest.get(key, (0, None))
        is_first = latest_step != step
        if is_first and self.measure and not self.state.trying:
            self.cases += 1
        if is_first and things is None and self.high >= 1:
            self.put(self.latest, key, [step, hit])
            return
        self.put(self.latest, key, [step, None])
        if first and not is_first:
            self.add(first, key, None, None, step, step)
        self.add(hit, key, things, None, step, step)

    def count_case(self, key: str, tally: Json) -> None:
        pass


class AtMostIn(AtMost):
    """An upper bound in a scope. It must get an event's `after` and `before` hits ahead of its `count` hit."""

    opens = False  # There is an `after`.
    waiting_at: float = 0

    def start(self) -> None:
        super().start()
        self.openers: dict[str, list[Any]] = {}
        self.closers: dict[str, list[Any]] = {}
        self.waiting: dict[str, list[Any]] = {}  # The hits of the step `waiting_at`, for a window that may start in it.
        if USES_ACTS:
            self.promised: dict[str, list[Hit]] = {}

    def after(self, hit: Hit, key: str) -> None:
        if USES_ACTS and "doubt" in hit and self.running(key, hit["moment"]):
            return  # It would only cast doubt on a window that is open already.
        self.mark(self.openers, key, hit)
        self.count_waiting(hit, key)

    def before(self, hit: Hit, key: str) -> None:
        self.mark(self.closers, key, hit)
        self.count_waiting(hit, key)

    def promise(self, hit: Hit, key: str) -> None:
        keep_promise(self, self.promised, hit, key)

    def edge(self, table: dict[str, list[Any]], key: str, moment: float) -> tuple[Any, Any]:
        """The last X or Y in an earlier step, and the last in this one."""
        marks = table.get(key) or table.get("")
        if not marks:
            return None, None
        last, earlier = marks
        return (earlier, last) if last["moment"] == moment else (last, None)

    def running(self, key: str, moment: float) -> bool:
        """Whether a window runs into this step."""
        opener, _ = self.edge(self.openers, key, moment)
        closer, _ = self.edge(self.closers, key, moment)
        return self.is_open(opener, closer)

    def is_open(self, opener: Hit | None, closer: Hit | None) -> bool:
        if not opener:
            return not (self.opens or closer)
        return not closer or opener["moment"] >= closer["moment"]

    def count(self, hit: Hit, key: str, things: list[Any] | None = None) -> None:
        moment = hit["moment"]
        if self.opens and not self.openers:  # The usual case, in short: no window yet.
            self.wait(hit, key, things)
            return
        opener, opening = self.edge(self.openers, key, moment)
        closer, closing = self.edge(self.closers, key, moment)
        if USES_ACTS and self.closed_by_promise(hit, key, opener):
            return
        # An event is not counted in a window that it opens or closes itself.
        is_the_closer = closing and closing["place"] == hit["place"]
        is_the_opener = opening and opening["place"] == hit["place"]
        if self.is_open(opener, closer) and not is_the_closer:
            self.add(hit, key, things, opener, closer["moment"] if closer else 0, opener["moment"] if opener else 0)
        if self.opens and not is_the_opener:
            self.wait(hit, key, things)
            if opening:
                self.count_waiting(hit, key)

    def closed_by_promise(self, hit: Hit, key: str, opener: Hit | None) -> bool:
        closer = granted(self.promised, hit, key)
        return bool(closer) and (not opener or closer["moment"] > opener["moment"])

    def wait(self, hit: Hit, key: str, things: list[Any] | None) -> None:
        if self.waiting_at == hit["moment"]:
            self.file(self.waiting, key, [hit, things])
        else:
            self.assign("waiting", {key: [[hit, things]]})
            self.assign("waiting_at", hit["moment"])

    def count_waiting(self, hit: Hit, key: str) -> None:
        moment = hit["moment"]
        if self.waiting_at != moment:
            return
        for waiting_key in [key] if key else sorted(self.waiting):
            _, opening = self.edge(self.openers, waiting_key, moment)
            _, closing = self.edge(self.closers, waiting_key, moment)
            if opening and (closing or not self.running(waiting_key, moment)):  # A window starts in this step.
                for other, things in self.take("waiting", waiting_key).get(waiting_key, ()):
                    self.add(other, waiting_key, things, opening, moment, moment)

    def evidence(self) -> Any:
        for last_opener, _ in self.openers.values():
            return [(last_opener, "starts a window")]
        return None if self.opens else ()


class Between(AtLeast, AtMost):
    """count A in N..M. Its lower bound says which windows are cases."""

    witness = None

    def clause(self, quote: str, index: int | None) -> Json:
        clause = super().clause(quote, index)
        if "broken" in clause and self.cases:  # Simultaneous events can make one window break both bounds.
            clause["broken"] = min(clause["broken"], self.cases)
        return clause

    def count_case(self, key: str, tally: Json) -> None:
        pass


class BetweenBefore(Between, AtMostIn):
    """count A in N..M before Y"""


class BetweenAfter(AtLeastAfter, BetweenBefore):
    """count A in N..M after X [before Y]"""
