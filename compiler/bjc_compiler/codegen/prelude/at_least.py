"""Lower bounds: `require`, and `count >= N`."""

from collections.abc import Iterable, Sequence

from bjc_compiler.codegen.prelude.checks import Check, Ending, Finding, Trial, cite, named
from bjc_compiler.codegen.prelude.events import Hit
from bjc_compiler.codegen.prelude.truth import Key


class LowerBound(Check):
    """A window must hold `low` things: hits, or under `distinct` their texts. It keeps only the first `low`."""

    low: int
    short: list[Finding]

    def unclosed(self) -> Iterable[tuple[Key, Hit | None, list[Hit]]]:
        """Each window that runs to the end and is a case: its key, its opener and what it holds."""
        raise NotImplementedError

    def close(self, key: Key, opener: Hit | None, counted: Iterable[Hit], closer: Hit, trial: Trial | None) -> None:
        in_time = [hit for hit in counted if hit.step < closer.step]
        if len(in_time) >= self.low:
            if self.witness is None and trial is None:
                self.witness = [*((hit, "counts") for hit in in_time), (closer, "comes after")]
            return
        finding = self.shortfall(key, opener, in_time, f" before {named(closer.event)}")
        if trial is None:
            self.short.append(Finding(closer.step, finding[1], [*finding[2], cite(closer.event, "came too early")]))
        else:
            trial[self].broken = finding.reasoning

    def shortfall(self, key: Key, opener: Hit | None, counted: list[Hit], until: str = "") -> Finding:
        citations = [cite(hit.event, "counts, but is not enough") for hit in counted]
        where = self.about(key)
        if opener is not None:
            where += f" after {named(opener.event)}"
            citations.insert(0, cite(opener.event, "starts the window"))
        if self.low == 1:
            reasoning = f"there is no {self.wanted}{where}{until}"
        else:
            reasoning = f"{self.measure}{where}{until} is {len(counted)}, short of {self.low}"
        return Finding(opener.step if opener else 0, reasoning, citations)

    def owed(self) -> list[Finding]:
        return [self.shortfall(*window) for window in self.unclosed() if len(window[2]) < self.low]

    def findings(self, end: Ending) -> list[Finding]:
        findings = self.short + super().findings(end)
        if end.complete and self.listening:
            for finding in self.owed():
                findings.append(finding)
                if not finding.citations:
                    finding.citations.append(cite(end.events[-1], "the run ends here"))
        return findings

    def waiting(self, end: Ending) -> str:
        owed = None if end.complete else self.owed()
        return f"so far {owed[0].reasoning}, and the run is not complete" if owed else ""

    def evidence(self, end: Ending) -> Sequence[tuple[Hit, str]] | None:
        if self.witness is None:
            for _, _, counted in self.unclosed():
                return [(hit, "counts") for hit in counted]
        return self.witness


class AtLeast(LowerBound):
    """require A [before Y]: one window for each value, from the start of the run."""

    closes = False  # There is a `before`.

    def __init__(self) -> None:
        super().__init__()
        self.short = []
        self.gathered: dict[Key, dict[object, Hit]] = {}
        self.closed: set[Key] = set()

    def gather(self, hit: Hit, key: Key, trial: Trial | None, things: Sequence[object]) -> None:
        if trial is None:
            gathered = self.gathered.setdefault(key, {})
            for thing in things:
                if thing not in gathered and len(gathered) < self.low:
                    gathered[thing] = hit
                    self.listening = self.closes or len(gathered) < self.low

    def close_window(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        if key not in self.closed:
            gathered = self.gathered.get(() if "gather" in self.shared else key, {})
            self.close(key, None, gathered.values(), hit, trial)
            if trial is None:
                self.closed.add(key)
                self.listening = key != ()

    def unclosed(self) -> Iterable[tuple[Key, Hit | None, list[Hit]]]:
        return () if self.closes else [((), None, list(self.gathered.get((), {}).values()))]


class Window:
    renewal: Hit | None = None  # The latest X inside it, which starts the next window if a Y shares its step.
    closed = False

    def __init__(self, opener: Hit) -> None:
        self.opener = opener
        self.gathered: dict[object, Hit] = {}


class AtLeastAfter(LowerBound):
    """require A after X [before Y]: each X that finds no window open starts one."""

    all_closed_at = 0

    def __init__(self) -> None:
        super().__init__()
        self.short = []
        self.windows: dict[Key, Window] = {}
        self.hungry: dict[Key, list[Window]] = {}

    def open_window(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        if trial is not None:
            return
        if key in self.windows:
            self.windows[key].renewal = hit
            return
        self.windows[key] = Window(hit)
        self.hungry.setdefault(() if "gather" in self.shared else key, []).append(self.windows[key])

    def gather(self, hit: Hit, key: Key, trial: Trial | None, things: Sequence[object]) -> None:
        hungry = self.hungry.get(key)
        if trial is not None or not hungry or hungry[0].opener.step == hit.step:
            return
        for thing in things:
            # Once a window has the thing, so have all older ones; stopping there keeps the time linear.
            still_hungry = []
            while hungry and thing not in hungry[-1].gathered:
                window = hungry.pop()
                if window.opener.step < hit.step:
                    window.gathered[thing] = hit
                if len(window.gathered) < self.low and not window.closed:
                    still_hungry.append(window)
            hungry.extend(reversed(still_hungry))

    def close_window(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        keys = [key]
        if "close_window" in self.shared:
            keys = list(self.windows) if hit.step > self.all_closed_at else []
            if trial is None:
                self.all_closed_at = hit.step
        for window_key in keys:
            window = self.windows.get(window_key)
            if window is None or window.opener.step == hit.step:
                continue
            self.close(window_key, window.opener, window.gathered.values(), hit, trial)
            if trial is None:
                window.closed = True
                del self.windows[window_key]
                if window.renewal is not None and window.renewal.step == hit.step:
                    self.open_window(window.renewal, window_key, None)
        if trial is None and not self.windows:
            self.windows.clear()  # A dict that once was large is slow to walk until it is cleared.

    def unclosed(self) -> Iterable[tuple[Key, Hit | None, list[Hit]]]:
        return ((key, window.opener, list(window.gathered.values())) for key, window in self.windows.items())
