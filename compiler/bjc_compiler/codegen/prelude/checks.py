"""What every automaton shares: how its cases become a clause with evidence, and how a trial is undone.

An automaton keeps nothing but JSON, and no list or dict in two places that it goes on changing. That is what lets a
monitor save itself. While a guard *tries* an event, the automata run as ever, but each change to a table is noted in
`RunState.undo` and taken back afterwards. So a trial costs what the event costs, however long the run.

The words that the automata use:

    hit      what is kept of an event that matched a pattern
    moment   when a hit happened: the number of its step. Hits of one moment are simultaneous.
    key      one value for each of a check's variables, such as "order 88". It is empty for a pattern that has none.
    case     one occasion on which a check applies, such as one refund or one window
    finding  a case that is broken or undecided, with its reasoning and citations
    witness  the hits of the first case that holds, which a pass cites
    news     for a monitor, the finding that the latest events caused in each check
"""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise, starmap
from operator import itemgetter
from typing import Any

from bjc_compiler.codegen.prelude.comparisons import bind, texts_of
from bjc_compiler.codegen.prelude.events import Event, Hit, Json
from bjc_compiler.codegen.prelude.supplied import (
    USES_ACTS,
    USES_CASES,
    USES_DEFERRED,
    USES_DOUBTS,
    USES_EVIDENCE,
    USES_MEMORY,
    USES_OBLIGATIONS,
    USES_OPEN_CASES,
    USES_QUESTIONS,
    USES_TABLES,
    USES_TIME,
    USES_UNTIMED,
)
from bjc_compiler.codegen.prelude.truth import Undecided

Ask = Callable[[Any], Any]


def skip_questions(question: object) -> None:
    """Pass this as `ask` to skip whatever needs a model, as `na`. With no `ask` at all, that is `error`."""


class RunState:
    """What the checks of one run share."""

    if USES_MEMORY:
        memory: Any
    if USES_QUESTIONS:
        ask: Ask | None = None
        events: Sequence[Event] = ()
        overturned: Collection[tuple[str, int | None]] = ()  # Failures that a second opinion set aside.

    def __init__(self) -> None:
        self.complete = False
        self.trying = False  # An event is on trial, so nothing may change for good.
        self.news: dict[Any, Json] | None = None  # Live only: what the latest events did to each check.
        self.last: Hit = {"moment": 0, "place": 0, "label": None}
        if USES_TABLES:
            self.undo: list[tuple[Any, ...]] = []
        if USES_DEFERRED:
            self.answers: dict[str, Sequence[str]] = {}  # About single events: the answer and its reasoning.
            self.asked: list[str] = []  # The keys of the latest answers.
            self.before = self.last  # The last event before those that the news is about.

    def roll_back(self) -> None:
        while self.undo:
            restore, *arguments = self.undo.pop()
            restore(*arguments)


def named(hit: Hit) -> str:
    if USES_ACTS and "act" in hit:
        return f"`{hit['act']}` ({hit['id']})"
    return f"{hit['action']} {hit['id']}"


def about(key: str) -> str:
    return key and " for " + " and ".join(part[:200] for part in key.split("\x1f"))


def cite(hit: Hit, words: str, role: str = "context") -> Json:
    if USES_ACTS and "act" in hit:
        return {"eventId": hit["id"], "description": f"`{hit['act']}` {words}", "role": role}
    return {"eventId": hit["id"], "description": f"{hit['actor']} {hit['action']}: {words}", "role": role}


def finding(verdict: str, reasoning: str, *cited: tuple[Hit, str, str]) -> Json:
    """A case that is "false" or "error", with the events that show it, as `cite` takes them."""
    citations = list(starmap(cite, cited))
    if USES_EVIDENCE:
        reasons = []
        for hit, _, role in cited:
            citations += hit.get("sources", ())
            if role != "context" and hit.get("because"):
                reasons.append(hit["because"])
        if reasons:
            reasoning += f" ({'; '.join(reasons[:3])})"
    if USES_ACTS:
        verdict, reasoning, citations = as_far_as_known(verdict, reasoning, citations, cited)
    return {"verdict": verdict, "reasoning": reasoning, "citations": citations, "moment": cited[0][0]["moment"]}


def as_far_as_known(verdict: str, reasoning: str, citations: list[Json], cited: Sequence[Any]) -> Any:
    """A finding that rests on an act that was matched in doubt is an error."""
    case = next((hit for hit, _, role in cited if role != "context"), cited[0][0])
    hits = [case] + [hit for hit, _, _ in cited]
    doubted = next((hit for hit in hits if "doubt" in hit), None)
    if doubted is None:
        refusal = " (it was refused, and did not run)" if "denied" in case else ""
        return verdict, reasoning + refusal, citations
    cause = "" if doubted is case else f"it depends on {named(doubted)}, and "
    undecided = {"description": "could not be judged", "role": "undecided"}
    citations = [citation | undecided if citation["role"] == "violation" else citation for citation in citations]
    return "error", f"{named(case)} cannot be judged: {cause}{doubted['doubt']}", citations


def surest(findings: list[Json]) -> list[Json]:
    """A case that is surely broken outranks those that rest on an act in doubt."""
    return [found for found in findings if found["verdict"] == "false"] or findings


def summary(findings: list[Json]) -> Json:
    """Findings of one verdict, as the parts of a clause. It cites them all, and tells the first three."""
    if len(findings) > 1:
        findings = sorted(findings, key=itemgetter("moment", "reasoning"))
    citations: dict[str, Json] = {}
    for found in findings:
        for cited in found["citations"]:
            # An event that is context in one case and at fault in another is cited for its fault.
            if cited["eventId"] not in citations or cited["role"] in ("violation", "undecided"):
                citations[cited["eventId"]] = cited
    parts = {
        "verdict": findings[0]["verdict"],
        "citations": list(citations.values()),
        "reasoning": reasons_for(findings),
    }
    if parts["verdict"] == "false":
        parts["broken"], parts["verification"] = len(findings), "unverified"
    return parts


def reasons_for(findings: list[Json]) -> Any:
    if len(findings) == 1:
        return findings[0]["reasoning"]
    reasons = [found["reasoning"] for found in findings[:3]]
    if USES_EVIDENCE:
        for place, (earlier, found) in enumerate(pairwise(findings[:3]), 1):
            event, fault = found.get("alike", (None, None))
            if fault and fault == earlier["alike"][1]:
                reasons[place] = f"likewise {event}"
    if len(findings) > 3:
        reasons.append(f"and {len(findings) - 3} more")
    return "; ".join(reasons)


class Check:
    """An automaton. It has a method for each pattern of its form, which takes that pattern's hits."""

    kind = "predicate"
    wanted = ""  # What the check looks for, in plain words.
    witness: Sequence[tuple[Hit, str]] | None = None  # The first case that holds.
    if USES_DOUBTS:
        undecided: Json | None = None
        void = False  # The doubt is about what a case is judged by, so even a broken one may be mistaken.
    if USES_DEFERRED:
        may_be_undecided = False  # That depends on an answer.
    if USES_UNTIMED:
        untimed: Json | None = None  # A case that only a missing time leaves open.

    def __init__(self, state: RunState, **settings: object) -> None:
        self.state = state
        self.found: list[Json] = []
        self.cases = 0  # An event on trial adds none.
        for name, value in settings.items():
            setattr(self, name, value)
        if USES_TABLES:
            self.start()

    def start(self) -> None:
        """Makes the automaton's tables."""

    def fail(self, found: Json) -> None:
        self.announce(found)
        if not self.state.trying:
            self.found.append(found)

    def announce(self, found: Json) -> None:
        """Tells a monitor, which reports one finding for each check: the first that is false, if there is one."""
        news = self.state.news
        if news is not None and news.get(self, {}).get("verdict") != "false":
            news[self] = found

    def decided(self, hit: Hit, matched: Any, void: bool = True) -> Any:
        """What a pattern gave for an event: a truth or its keys. If that is undecided, so is the check."""
        if isinstance(matched, Undecided):
            self.doubt(hit, matched.why, void)
            return ()
        return matched

    def key_of(self, hit: Hit, matched: Any, variable: str, value: Any, required: str = "", void: bool = True) -> Any:
        """The key, if any, of a matcher that binds one variable to one value."""
        if matched is True and type(value) is str:
            return (f"{variable} {value}",)
        return () if matched is False else self.decided(hit, bind(matched, variable, texts_of([value], required)), void)

    def doubt(self, hit: Hit, why: str, void: bool = True) -> None:
        """Takes an event that cannot be judged. Unless it is `void`, a broken case still makes the check false."""
        found = finding("error", f"{named(hit)} cannot be judged: {why}", (hit, "could not be judged", "undecided"))
        self.announce(found)
        outranks = self.undecided is None or (void and not self.void)
        if outranks and not self.state.trying:
            self.undecided, self.void = found, void

    def note_untimed(self, hit: Hit, other: str) -> None:
        if self.untimed is None and not self.state.trying:
            self.untimed = finding("error", f"{named(hit)}, or {other}, has no time", (hit, "has no time", "undecided"))

    def findings(self) -> list[Json]:
        """The cases that are broken, whether or not the run ends here."""
        return self.found

    def owed(self) -> list[Json]:
        """The cases that are broken if the run ends here."""
        return []

    def faults(self) -> list[Json]:
        """The findings that make the check false, or else those that make it an error."""
        findings = self.findings()
        if USES_OBLIGATIONS and self.state.complete and (owed := self.owed()):
            findings = findings + owed
        if USES_ACTS:
            findings = surest(findings)
        if USES_DOUBTS and self.undecided and (self.void or not findings):
            return [self.undecided]
        if USES_TIME and self.untimed and self.state.complete and not findings:
            return [self.untimed]
        return findings

    def still_open(self) -> str:
        """Why a case is open, in a run that is not complete."""
        if USES_TIME and self.untimed:
            return str(self.untimed["reasoning"])
        if USES_OBLIGATIONS and (owed := self.owed()):
            first = min(owed, key=itemgetter("moment", "reasoning"))
            return f"so far {first['reasoning']}, and the run is not complete"
        return ""

    def clause(self, quote: str, index: int | None) -> Json:
        clause: Json = {
            "kind": self.kind,
            "quote": quote,
            "verdict": "true",
            "naReason": None,
            "citations": [],
            "check": index,
        }
        if USES_CASES and self.cases:
            clause["cases"] = self.cases
        if faults := self.faults():
            clause.update(summary(faults))
            return clause
        if USES_OPEN_CASES and not self.state.complete and (reasoning := self.still_open()):
            return clause | {"verdict": "na", "naReason": "insufficient_evidence", "reasoning": reasoning}
        if (witness := self.evidence()) is None:
            clause["verdict"], clause["naReason"] = "na", idle(self.state)
        elif witness:
            clause["citations"] = list(starmap(cite, witness))
        return clause

    def evidence(self) -> Any:
        """What shows that a case holds; None if there is no case."""
        return self.witness

    def saved(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "state"}


def idle(state: RunState) -> str:
    return "not_applicable" if state.complete else "insufficient_evidence"


class Stateful(Check):
    """An automaton with tables. It changes them only through these methods, so that a trial can be undone."""

    def put(self, table: dict[str, Any], key: str, value: object) -> None:
        if self.state.trying:
            self.state.undo.append((table.__setitem__, key, table[key]) if key in table else (table.pop, key))
        table[key] = value

    def remove(self, table: dict[str, Any], key: str) -> Any:
        if self.state.trying:
            self.state.undo.append((table.__setitem__, key, table[key]))
        return table.pop(key)

    def push(self, items: list[Any], item: object) -> None:
        if self.state.trying:
            self.state.undo.append((items.pop,))
        items.append(item)

    def assign(self, name: str, value: object) -> None:
        if self.state.trying:
            self.state.undo.append((setattr, self, name, getattr(self, name)))
        setattr(self, name, value)

    def file(self, table: dict[str, list[Any]], key: str, item: object) -> None:
        """Adds the item to the key's list."""
        if not self.state.trying:
            table.setdefault(key, []).append(item)
        elif key in table:
            self.push(table[key], item)
        else:
            self.put(table, key, [item])

    def take(self, name: str, key: str) -> dict[str, Any]:
        """Removes what a table holds for a key. A pattern with no variables takes what it holds for every key."""
        table: dict[str, Any] = getattr(self, name)
        if not key:
            self.assign(name, {})
            return table if len(table) < 2 else dict(sorted(table.items()))  # Undoing a trial can reorder it.
        return {key: self.remove(table, key)} if key in table else {}

    def mark(self, table: dict[str, list[Any]], key: str, hit: Hit) -> None:
        """Keeps the last hit of a pattern, and the last one in a step before that."""
        last, earlier = table.get(key) or (None, None)
        self.put(table, key, [hit, last if last and last["moment"] < hit["moment"] else earlier])


def last_before(marks: list[Any] | None, moment: float) -> Any:
    """Of the two hits that `mark` keeps, the later one that is of an earlier step."""
    last, earlier = marks or (None, None)
    return last if last and last["moment"] < moment else earlier


class Never(Check):
    """never A"""

    witness = ()

    def count(self, hit: Hit, key: str) -> None:
        self.fail(finding("false", f"{named(hit)} is not allowed{self.wanted}", (hit, "is not allowed", "violation")))


class Unconfirmed(Check):
    """A check whose sentence has changed since it was written. It judges nothing until a person confirms it."""

    def touch(self, hit: Hit) -> None:
        self.announce(finding("error", self.wanted, (hit, "could not be judged", "undecided")))

    def faults(self) -> list[Json]:
        return [{"verdict": "error", "reasoning": self.wanted, "citations": [], "moment": 0}]
