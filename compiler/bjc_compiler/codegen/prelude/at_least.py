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
        if things is None:  # With no `distinct`, each hit is a new thing.
            things = [str(len(gathered))]
        for thing in things:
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
        """The event at fault is the one that closed the window, or else the one that opened it, or else the last."""
        where, cited = about(key), []
        if opener:
            where += f" after {named(opener)}"
            cited.append((opener, "starts the window", "context" if closer else "violation"))
        cited += [(hit, "counts, but is not enough", "context") for hit in counted]
        if closer:
            where += f" before {named(closer)}"
            cited.append((closer, "came too early", "violation"))
        elif not opener:
            cited.append((self.state.last, "the run ends here", "violation"))
        if self.low == 1:
            return finding("false", f"there is no {self.wanted}{where}", *cited)
        return finding("false", f"{self.measure}{where} is {len(counted)}, short of {self.low}", *cited)

    def unclosed(self) -> Iterable[tuple[str, Hit | None, list[Hit]]]:
        """Each window that runs to the end and is a case: its key, its opener and what it holds."""
        return () if self.closes else [("", None, list(self.gathered.get("", {}).values()))]

    def owed(self) -> list[Json]:
        findings = []
        for key, opener, counted in self.unclosed():
            if len(counted) < self.low:
                findings.append(self.shortfall(key, opener, counted))
        return findings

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
        if key in self.windows:
            opener, _ = self.windows[key]
        else:
            opener = hit
            self.cases += not self.state.trying
        self.put(self.windows, key, [opener, hit])

    def gather(self, hit: Hit, key: str, things: list[str] | None = None) -> None:
        if not self.windows:
            return
        recent = self.recent.get(key, {"moment": 0, "now": {}})
        now = recent["now"].copy()
        if things is None:
            things = [f"{hit['place']} {hit['moment']}"]
        for thing in things[-self.low :]:
            now.pop(thing, None)  # So that the dict stays in order of age.
            now[thing] = hit
            if len(now) > self.low:
                del now[next(iter(now))]
        before = recent["now" if recent["moment"] < hit["moment"] else "before"]
        self.put(self.recent, key, {"moment": hit["moment"], "now": now, "before": before})

    def inside(self, key: str, opener: Hit, closer: Hit | None = None) -> list[Hit]:
        """The hits that count in a window. Those in the step of its opener or its closer do not."""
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
        openers = {key: opener for key, (opener, _) in self.windows.items()}
        keys = sorted(openers, key=lambda key: (openers[key]["place"], key))
        return [(key, openers[key], self.inside(key, openers[key])) for key in keys]
