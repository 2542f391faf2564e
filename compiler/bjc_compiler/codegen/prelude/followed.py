"""each A followed by B [before C] [within N]

Each A is a *debt*, filed under its key until a B pays it, a C closes it or its deadline passes. A B or a C takes all
the debts of its key at once, so each debt is handled a bounded number of times. A C outranks a B of its own step,
whichever is listed first, so the debts that were paid in the current step are kept: in `A; B C`, B pays and C then
breaks it. Deadlines are checked when a debt is next handled, and by `tick` for a guard, which must know at once.
"""

import math
from typing import Any

from bjc_compiler.codegen.prelude.checks import Stateful, about, finding, named
from bjc_compiler.codegen.prelude.events import Hit, Json
from bjc_compiler.codegen.prelude.supplied import USES_TIME


class Followed(Stateful):
    """each A followed by B [before C]"""

    closes = False  # There is a `before`.
    paid_at: float = 0
    swept_at: float = 0  # Every debt that is left is of this step.

    def start(self) -> None:
        self.debts: dict[str, list[Hit]] = {}
        self.paid: dict[str, list[Hit]] = {}  # In the step `paid_at`.

    def each(self, hit: Hit, key: str) -> None:
        self.cases += not self.state.trying
        self.file(self.debts, key, hit)

    def follower(self, hit: Hit, key: str) -> None:
        if not self.debts:
            return
        debts = self.debts.get(key)
        if debts and debts[-1]["moment"] < hit["moment"] and self.witness and not self.closes:
            self.remove(self.debts, key)  # The usual case: all are paid, and there is nothing to note.
        else:
            for debt_key, debt in self.due("debts", hit, key):
                self.settle(debt, debt_key, hit)

    def before(self, hit: Hit, key: str) -> None:
        for debt_key, debt in self.due("debts", hit, key):
            self.close(debt, debt_key, hit)
        if self.paid_at == hit["moment"]:
            for debt_key, debt in self.due("paid", hit, key):
                self.close(debt, debt_key, hit)

    def due(self, table: str, hit: Hit, key: str) -> list[tuple[str, Hit]]:
        """Takes from a table the debts of earlier steps that this hit bears on."""
        waiting = getattr(self, table)
        # Many followers in one step must not each go through the debts of that step.
        swept = table == "debts" and self.swept_at == hit["moment"]
        all_too_new = key in waiting and waiting[key][0]["moment"] == hit["moment"]
        if swept or all_too_new or not waiting:
            return []
        taken = []
        for debt_key, debts in self.take(table, key).items():
            for debt in debts:
                if debt["moment"] < hit["moment"]:
                    taken.append((debt_key, debt))
                else:
                    self.file(getattr(self, table), debt_key, debt)
        if table == "debts" and not key and self.debts:
            self.assign("swept_at", hit["moment"])
        return taken

    def settle(self, debt: Hit, key: str, follower: Hit) -> None:
        if self.closes:
            self.keep_paid(debt, key, follower)
        if self.witness is None:
            self.assign("witness", [(debt, "is followed as required"), (follower, "follows it")])

    def keep_paid(self, debt: Hit, key: str, follower: Hit) -> None:
        if self.paid_at != follower["moment"]:
            self.assign("paid", {})
            self.assign("paid_at", follower["moment"])
        self.file(self.paid, key, debt)

    def close(self, debt: Hit, key: str, closer: Hit) -> None:
        self.fail(self.lacking(debt, key, closer))

    def lacking(self, debt: Hit, key: str, closer: Hit | None = None) -> Json:
        reasoning = f"{named(debt)}{about(key)} has no later {self.wanted}"
        case = (debt, "lacks what must follow it", "violation")
        if closer is None:
            return finding("false", reasoning, case)
        limit = (closer, "came while that was still owed", "context")
        return finding("false", f"{reasoning} before {named(closer)}", case, limit)

    def owed(self) -> list[Json]:
        findings = []
        for key, debts in self.debts.items():
            for debt in debts:
                findings.append(self.lacking(debt, key))
        return findings


class FollowedWithin(Followed):
    """each A followed by B [before C] within N. A debt that was `told` has been announced as late."""

    steps: float | None = None
    microseconds: float | None = None
    soonest: float | None = None  # No debt that is not yet told has an earlier deadline.

    def start(self) -> None:
        super().start()
        self.unsure: dict[str, list[Hit]] = {}  # Debts whose only follower so far has no time.

    def each(self, hit: Hit, key: str) -> None:
        super().each(hit, key)
        if self.deadline(hit) < (math.inf if self.soonest is None else self.soonest):
            self.assign("soonest", self.deadline(hit))

    def deadline(self, debt: Hit) -> Any:
        if self.steps is not None:
            return int(debt["moment"]) + self.steps
        return math.inf if debt["time"] is None else debt["time"] + self.microseconds

    def clock(self, hit: Hit) -> Any:
        return hit["clock"] if self.steps is None else int(hit["moment"])

    def lapse(self, debt: Hit, key: str, hit: Hit) -> bool:
        """Ends a debt whose deadline was already past when this hit's step began."""
        if self.deadline(debt) >= (hit["floor"] if self.steps is None else int(hit["moment"])):
            return False
        if "maybe_paid" in debt:
            self.note_untimed(debt, "its follower")
        elif "told" in debt:
            self.push(self.found, self.lacking(debt, key))
        else:
            self.fail(self.lacking(debt, key))
        return True

    def follower(self, hit: Hit, key: str) -> None:
        unsure = self.due("unsure", hit, key) if self.unsure and hit["time"] is not None else []
        for debt_key, debt in unsure + self.due("debts", hit, key):
            if self.lapse(debt, debt_key, hit):
                continue
            if self.steps is not None:
                self.settle(debt, debt_key, hit)
            elif debt["time"] is None:
                self.note_untimed(debt, "its follower")
                self.keep_paid(debt, debt_key, hit)
            elif hit["time"] is None:
                self.file(self.unsure, debt_key, debt | {"maybe_paid": hit["moment"]})
            elif hit["time"] <= self.deadline(debt):
                self.settle(debt, debt_key, hit)
            else:  # Another follower in this step may be in time.
                table = self.unsure if "maybe_paid" in debt else self.debts
                self.put(table, debt_key, [debt, *table.get(debt_key, ())])
                self.assign("swept_at", 0)

    def before(self, hit: Hit, key: str) -> None:
        super().before(hit, key)
        for debt_key, debt in self.due("unsure", hit, key):
            self.close(debt, debt_key, hit)

    def close(self, debt: Hit, key: str, closer: Hit) -> None:
        if debt.get("maybe_paid", math.inf) < closer["moment"]:
            self.note_untimed(debt, "its follower")
        elif not self.lapse(debt, key, closer):
            super().close(debt, key, closer)

    def tick(self, hit: Hit) -> None:
        """Takes the latest event, whatever it is, since any event can pass a deadline."""
        if self.soonest is None or (now := self.clock(hit)) <= self.soonest:
            return
        soonest = math.inf
        for key, debts in self.take("debts", "").items():
            for debt in debts:
                if self.lapse(debt, key, hit):
                    continue
                if self.deadline(debt) >= now:
                    soonest = min(soonest, self.deadline(debt))
                elif "told" not in debt:  # It is late, but stays: another event of this step may still be in time.
                    self.announce(self.lacking(debt, key))
                    debt = debt | {"told": True}
                self.file(self.debts, key, debt)
        self.assign("soonest", None if soonest == math.inf else soonest)

    def unpaid(self, late: bool) -> list[Json]:
        findings = []
        for key, debts in self.debts.items():
            for debt in debts:
                if (self.deadline(debt) < self.clock(self.state.last)) == late:
                    findings.append(self.lacking(debt, key))
        return findings

    def findings(self) -> list[Json]:
        return self.found + self.unpaid(late=True)

    def owed(self) -> list[Json]:
        return self.unpaid(late=False)

    def clause(self, quote: str, index: int | None) -> Json:
        if USES_TIME and self.unsure and self.untimed is None:
            # They count as untimed only for now, since a later follower may settle them.
            first = min((debts[0] for debts in self.unsure.values()), key=lambda debt: debt["place"])
            self.note_untimed(first, "its follower")
            clause = super().clause(quote, index)
            del self.untimed
            return clause
        return super().clause(quote, index)
