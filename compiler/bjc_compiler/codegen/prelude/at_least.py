"""Lower bounds: `require`, and `count >= N`. A window must hold `low` *things*: hits or, under `distinct`, their texts.

With `after`, many windows can be open at once, and one hit may count in all of them. Rather than add it to each, the
automaton keeps the latest hit of the `low` most recent things. A window has enough exactly if all of those came after
its opener. With `low` 2 and `a; X; b; a`, it keeps b and the second a; both are later than X, so X's window holds.
"""

from collections.abc import Iterable
from typing import Any

from bjc_compiler.codegen.prelude.checks import Stateful, about, finding, named
from bjc_compiler.codegen.prelude.events import Hit, Json


class AtLeast(Stateful):
    """require A [before Y]: one window for each key, from the start of the run."""

    low = 1
    measure = ""  # What it counts.
    closes = False  # There is a `before`.

    def start(self) -> None:
        super().start()
        self.gathered: dict[str, dict[str, Hit]] = {}
        self.closed: dict[str, bool] = {}

    def gather(self, hit: Hit, key: str, things: list[str] | None = None) -> None:
        if key not in self.gathered:
            self.put(self.gathered, key, {})
        gathered = self.gathered[key]
        if len(gathered) >= self.low:
            return
        for thing in [str(len(gathered))] if things is None else things:
            if len(gathered) < self.low and thing not in gathered:
                self.put(gathered, thing, hit)

    def close_window(self, hit: Hit, key: str) -> None:
        if key not in self.closed:
            self.put(self.closed, key, True)
            self.cases += bool(key) and not self.state.trying
            gathered = self.gathered.get(key) or self.gathered.get("", {})
            self.close(key, None, [other for other in gathered.values() if other["moment"] < hit["moment"]], hit)

    def close(self, key: str, opener: Hit | None, counted: list[Hit], closer: Hit) -> None:
        if len(counted) < self.low:
            self.fail(self.shortfall(key, opener, counted, closer))
        elif self.witness is None:
            self.assign("witness", [*((hit, "counts") for hit in counted), (closer, "comes after")])

    def shortfall(self, key: str, opener: Hit | None, counted: list[Hit], closer: Hit | None = None) -> Json:
        where = (
            about(key) + (f" after {named(opener)}" if opener else "") + (f" before {named(closer)}" if closer else "")
        )
        opener_role = "context" if closer else "violation"
        cited = [(opener, "starts the window", opener_role)] if opener else []
        cited += [(hit, "counts, but is not enough", "context") for hit in counted]
        if closer or not opener:
            cited.append((closer or self.state.last, "came too early" if closer else "the run ends here", "violation"))
        short = f"{self.measure}{where} is {len(counted)}, short of {self.low}"
        reasoning = f"there is no {self.wanted}{where}" if self.low == 1 else short
        return finding("false", reasoning, *cited)

    def unclosed(self) -> Iterable[tuple[str, Hit | None, list[Hit]]]:
        """Each window that runs to the end and is a case: its key, its opener and what it holds."""
        return () if self.closes else [("", None, list(self.gathered.get("", {}).values()))]

    def owed(self) -> list[Json]:
        return [self.shortfall(*window) for window in self.unclosed() if len(window[2]) < self.low]

    def evidence(self) -> Any:
        if self.witness is None:
            for _, _, counted in self.unclosed():
                return [(hit, "counts") for hit in counted]
        return self.witness


class AtLeastAfter(AtLeast):
    """require A after X [before Y]: each X that finds no window open starts one."""

    swept_at: float = 0  # Every window that is left was opened in this step.

    def start(self) -> None:
        super().start()
        self.windows: dict[str, list[Hit]] = {}  # The opener and the latest X, which reopens it if a Y shares its step.
        self.recent: dict[str, Json] = {}  # The recent things `now`, and as they were `before` the step `moment`.

    def open_window(self, hit: Hit, key: str) -> None:
        if key not in self.windows:
            self.cases += not self.state.trying
        self.put(self.windows, key, [self.windows[key][0] if key in self.windows else hit, hit])

    def gather(self, hit: Hit, key: str, things: list[str] | None = None) -> None:
        if not self.windows:
            return
        recent = self.recent.get(key, {"moment": 0, "now": {}})
        now = recent["now"].copy()
        for thing in [f"{hit['place']} {hit['moment']}"] if things is None else things[-self.low :]:
            now.pop(thing, None)
            now[thing] = hit
            if len(now) > self.low:
                del now[next(iter(now))]
        before = recent["now" if recent["moment"] < hit["moment"] else "before"]
        self.put(self.recent, key, {"moment": hit["moment"], "now": now, "before": before})

    def inside(self, key: str, opener: Hit, closer: Hit | None = None) -> list[Hit]:
        recent = self.recent.get(key) or self.recent.get("") or {"moment": 0, "now": {}}
        things = recent["before" if closer and recent["moment"] == closer["moment"] else "now"]
        return [hit for hit in things.values() if hit["moment"] > opener["moment"]]

    def close_window(self, hit: Hit, key: str) -> None:
        if not key and self.swept_at == hit["moment"]:
            return
        self.assign("swept_at", 0 if key else hit["moment"])
        for window_key, (opener, latest) in self.take("windows", key).items():
            if opener["moment"] == hit["moment"]:
                self.put(self.windows, window_key, [opener, latest])
                continue
            self.close(window_key, opener, self.inside(window_key, opener, hit), hit)
            if latest["moment"] == hit["moment"]:
                self.open_window(latest, window_key)

    def unclosed(self) -> Iterable[tuple[str, Hit | None, list[Hit]]]:
        windows = sorted(self.windows.items(), key=lambda window: (window[1][0]["place"], window[0]))
        return [(key, opener, self.inside(key, opener)) for key, (opener, _) in windows]
