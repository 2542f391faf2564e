"""Builds the checks that a clause could mean, and ranks each by the words that it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from bjc_compiler.drafting.offline.acts import read_before_editing
from bjc_compiler.drafting.offline.binding import Binder
from bjc_compiler.drafting.offline.clauses import Role, SpecClause
from bjc_compiler.drafting.offline.forms import forms
from bjc_compiler.drafting.offline.phrases import Binding, Fit, Use
from bjc_compiler.drafting.offline.quantities import take_quantity
from bjc_compiler.drafting.offline.readings import Reading, readings
from bjc_compiler.drafting.offline.variables import with_variables
from bjc_compiler.drafting.offline.words import NEGATIONS, content_words
from bjc_grammar import ir

_MOST_CANDIDATES = 40


@dataclass(frozen=True)
class Candidate:
    form: ir.Form
    when: ir.Pattern | None
    fit: Fit
    words: frozenset[str]
    """The clause's words that it was to account for."""

    @property
    def ignored(self) -> frozenset[str]:
        return self.words - self.fit.explained

    @property
    def rank(self) -> tuple[int, int]:
        return self.fit.rank(self.words)

    @property
    def is_sure(self) -> bool:
        """It accounts for every word, and guesses nothing."""
        return self.rank[0] == 0


def candidates(clause: SpecClause, binder: Binder) -> list[Candidate]:
    """Likeliest first."""
    if binder.knows_acts and (form := read_before_editing(clause.text)):
        return [Candidate(form, None, Fit(), frozenset())]
    found: list[Candidate] = []
    for reading in readings(clause):
        if _keeps_every_limit(reading, clause):
            found += [each for each in _of_reading(reading, clause, binder) if _is_faithful(each, clause, binder)]
    distinct: dict[object, Candidate] = {}
    for candidate in sorted(found, key=lambda each: each.rank):
        distinct.setdefault((candidate.form, candidate.when), candidate)
    return list(distinct.values())[:_MOST_CANDIDATES]


def _of_reading(reading: Reading, clause: SpecClause, binder: Binder) -> Iterator[Candidate]:
    options = [binder.bind(text, _use(reading, slot)) for slot, text in reading.slots.items()]
    words = clause.content_words()
    own = Fit(guesses=reading.is_guess + len(_unused(reading, clause)) + clause.points_elsewhere)
    combinations = []
    for chosen in filter(_differ, product(*options)):
        combinations.append((sum((each.fit for each in chosen), own), chosen))
    combinations.sort(key=lambda pair: pair[0].rank(words))
    for fit, chosen in combinations[: _MOST_CANDIDATES // 2]:
        bindings = dict(zip(reading.slots, chosen, strict=True))
        when = bindings.pop("when").pattern if "when" in bindings else None
        for patterns, shared in with_variables(reading, clause, bindings):
            for form, formed in forms(reading, clause, patterns, chosen[0], binder.actions):
                yield Candidate(form, when, fit + shared + formed, words)


def _use(reading: Reading, slot: str) -> Use:
    if slot == "by":
        return "prerequisite" if reading.kind == "preceded" else "owed"
    if slot == "pattern" and reading.kind == "never":
        return "forbidden"
    if slot == "pattern" and not reading.is_upper_bound:
        return "owed"
    return "asserted" if reading.kind == "has" else "event"


def _differ(chosen: Sequence[Binding]) -> bool:
    """The first two slots may share a tool only where conditions tell its uses apart."""
    return len(chosen) < 2 or _uses(chosen[0]).isdisjoint(_uses(chosen[1]))


def _uses(binding: Binding) -> set[tuple[str, tuple[ir.Condition, ...]]]:
    pairs = zip(binding.actions, binding.matchers, strict=True)
    return {(action.tool, matcher.conditions) for action, matcher in pairs}


def _unused(reading: Reading, clause: SpecClause) -> list[Role]:
    """The roles of the clause's phrases that fill no slot. Each limits the rule in a way that the check would miss."""
    used = " ".join(reading.slots.values())
    unused: list[Role] = []
    for role, text in clause.parts.items():
        if not (text in used or take_quantity(text)[1] in used or content_words(text) <= content_words(used)):
            unused.append(role)
    return unused


def _keeps_every_limit(reading: Reading, clause: SpecClause) -> bool:
    """No label excuses leaving out an order, a time limit, a turn or a number."""
    if clause.within and reading.kind not in ("preceded", "followed"):
        return False
    if clause.per_turn and (len(reading.slots) > 1 or reading.kind == "has"):
        return False
    unused = _unused(reading, clause)
    return all(role == "when" and not take_quantity(clause.parts[role])[0] for role in unused)


def _is_faithful(candidate: Candidate, clause: SpecClause, binder: Binder) -> bool:
    """Nor does one excuse ignoring a negation, half of the words, or a tool that the clause names in full."""
    ignored = candidate.ignored - (content_words(clause.parts.get("when", "")) - content_words(clause.main))
    overlooks_a_tool = any(words <= candidate.words and words & ignored for words in binder.tool_words.values())
    overlooks_a_value = isinstance(candidate.form, ir.Has) and ignored and clause.says("or")
    if candidate.ignored & NEGATIONS or overlooks_a_tool or overlooks_a_value:
        return False
    return 2 * len(ignored) <= len(candidate.words)
