"""Matches a phrase to the events that it could name, likeliest first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

from bjc_compiler.drafting.offline import conditions
from bjc_compiler.drafting.offline.catalog import Action
from bjc_compiler.drafting.offline.clauses import GAP, POINTS_BACK, definitions
from bjc_compiler.drafting.offline.conditions import Option
from bjc_compiler.drafting.offline.doers import PEOPLE, is_a_persons_act
from bjc_compiler.drafting.offline.evidence import OWED, Evidence, Phrase, Use, together
from bjc_compiler.drafting.offline.words import (
    CLOSE,
    NEUTRAL,
    SAME,
    SUCCESS,
    Words,
    heavy,
    is_reading,
    stem,
    stem_set,
    stems,
    weight,
)
from bjc_compiler.drafting.offline.workspace import workspace_acts
from bjc_compiler.drafting.task import unconfirmed
from bjc_compiler.spec import Section
from bjc_compiler.spec.normative import explains
from bjc_grammar import ir

_KEPT = 10
_MOST_OPTIONS = 6
_ALTERNATIVES = re.compile(r" ?,(?: or| and)? | (?:or|nor|and) |/(?=[a-z]+ )")
_RESULT, _FILE = stem("result"), stem("file")
_BULK = stem_set("multi bulk batch")


@dataclass(frozen=True)
class Binding:
    actions: tuple[Action, ...]
    matchers: tuple[ir.Matcher, ...]
    evidence: Evidence
    words: frozenset[str]
    """The heavy words that it was to explain."""

    @property
    def pattern(self) -> ir.Pattern:
        return ir.Pattern(matchers=self.matchers)


def _best(bindings: Sequence[Binding], count: int) -> list[Binding]:
    distinct = {each.matchers: each for each in sorted(bindings, key=lambda each: each.evidence.score)}
    return sorted(distinct.values(), key=lambda each: -each.evidence.score)[:count]


class Binder:
    """Binds the phrases of one section, whose other words settle what a phrase leaves out."""

    def __init__(self, actions: Sequence[Action], section: Section) -> None:
        self._actions = actions
        self._names = {action.name for action in actions}
        self.tools = {action.tool: set(action.words) - NEUTRAL for action in actions if not action.is_speech}
        self._tools_with = Counter(word for words in self.tools.values() for word in words)
        self._heading = section.name
        prose = [sentence.text for sentence in section.sentences if not explains(sentence.label)]
        self._section = Words(" . ".join([section.name, *prose]))
        self._definitions = [definition for text in prose for definition in definitions(text)]
        self._bound: dict[tuple[str, Use], list[Binding]] = {}

    def bind(self, text: str, use: Use = "event") -> list[Binding]:
        key = (text, use)
        if key not in self._bound:
            self._bound[key] = _best(list(self._bindings(text, use)), _KEPT)
        return self._bound[key]

    def _bindings(self, text: str, use: Use) -> Iterator[Binding]:
        listing, defined = text, Evidence()
        if POINTS_BACK.fullmatch(text.strip(" ,")):
            text, defined = self._heading, Evidence(cost=0.3, guessed=True)
        for term, meaning in self._definitions:
            if set(stems(term)[-1:]) & set(stems(text)) and meaning not in text:
                text = f"{text} {meaning}"
                if _ALTERNATIVES.search(meaning):
                    listing, defined = meaning, Evidence(dict.fromkeys(set(stems(term)) & heavy(text), CLOSE))
        phrase = Phrase(text)
        singles = [each for action in self._named(phrase, use) for each in self._on(action, phrase, use)]
        singles = [_with_bulk_form(each, self._actions) for each in singles]
        for tests, evidence in workspace_acts(self._actions, phrase, use):
            matchers = tuple(action.matcher(test) for action, test in tests)
            singles.append(Binding(tuple(action for action, _ in tests), matchers, evidence, phrase.heavy))
        if is_a_persons_act(text):
            singles = [each for each in singles if _shows_a_persons_act(each)]
        singles = [replace(each, evidence=together([each.evidence, defined])) for each in singles]
        parts = [part for part in _ALTERNATIVES.split(listing) if heavy(part)]
        unions = list(_unions(singles, parts))
        if use in OWED and " and " in listing and " or " not in listing:  # Either alone would satisfy a union.
            unions = [replace(each, evidence=replace(each.evidence, guessed=True)) for each in unions]
        for binding in (*singles, *unions, *_ties(singles)):
            missed = [part for part in parts if len(parts) > 1 and not heavy(part) & set(binding.evidence.explained)]
            notes = tuple(f'no event in the samples matches "{part.replace(GAP, " ").strip()}"' for part in missed)
            yield replace(binding, evidence=together([binding.evidence, Evidence(notes=notes)]))

    def _named(self, phrase: Phrase, use: Use) -> Sequence[Action]:
        """The actions that the phrase spells out, or else all."""
        spelled = [text.removesuffix("()") for text in phrase.backticked] + re.findall(r"\b\w+_\w+\b", phrase.text)
        if known := [action for action in self._actions if {action.name, action.tool}.intersection(spelled)]:
            unknown = [name for name in spelled if "_" in name and re.search(r",| or ", phrase.text)]
        else:
            unknown = spelled
        if use in OWED and self._actions:
            return known or self._actions
        taken = {
            text for action in self._actions for each in action.attributes for text in (*each.values, *each.field.path)
        }
        names = [
            name for name in dict.fromkeys(unknown) if name not in self._names | taken and _is_tool_name(name, phrase)
        ]
        return [*known, *(Action(name, seen=False) for name in names)] or self._actions

    def _on(self, action: Action, phrase: Phrase, use: Use) -> Iterator[Binding]:
        name = self._name_evidence(action, phrase, use)
        options = [
            *conditions.stated(action, phrase),
            *(conditions.present(action, phrase) if use == "asserted" else ()),
        ]
        options = sorted(options, key=lambda option: -option.evidence.score)[:_MOST_OPTIONS]
        choices = [list(chosen) for size in range(4) for chosen in combinations(options, size)]
        if name.explained:
            implied = list(conditions.implied(action, self._section, needed=use == "prerequisite"))
            choices += [[*chosen, option] for chosen in choices if len(chosen) < 3 for option in implied]
        choices += [[option] for option in conditions.worded(action, phrase)]
        if phrase.quantity:
            choices = [[*chosen, option] for chosen in choices for option in conditions.compared(action, phrase)]
        for chosen in choices:
            if len({option.field for option in chosen}) == len(chosen):
                evidence = _conditioned(action, name, chosen, use == "prerequisite")
                if _is_anchored(action, phrase, chosen, evidence):
                    ordered = sorted(chosen, key=lambda option: _place(option, phrase))
                    matcher = action.matcher(*(option.condition for option in ordered))
                    yield Binding((action,), (matcher,), evidence, phrase.heavy)

    def _name_evidence(self, action: Action, phrase: Phrase, use: Use) -> Evidence:
        # "Dispenses" needs no object if one tool alone dispenses. But what a section forbids must be named in full:
        # its other words are as likely to be about the permitted twin, such as `lookup_card_last4`.
        verb = next(iter(action.words), "")
        by_verb = weight(verb) == 1 and verb in phrase.words.stems and self._tools_with[verb] == 1
        # The particle is all that tells `check_out` from `check_in`.
        joined = {word: met for word, met in phrase.words.meeting(action.compound).items() if met == SAME}
        pieces = [Evidence(joined, -0.4)] if joined else []
        for term in action.words[bool(joined) :]:
            met = phrase.words.meeting(term)
            nearby = max(self._section.meeting(term).values(), default=0) >= CLOSE
            cost = 0 if met else 0.1 if term in NEUTRAL else 0.2 if nearby else 0.5 * weight(term)
            sure = max(met.values(), default=0) >= CLOSE or term in NEUTRAL or by_verb
            sure = sure or (nearby and weight(term) == 1 and use != "forbidden")
            pieces.append(Evidence(met, cost, guessed=not sure))
        if action.by_user:
            pieces.append(Evidence(dict.fromkeys(PEOPLE & phrase.heavy, CLOSE)))
        if action.name in phrase.backticked:
            pieces.append(conditions.launched(action, phrase))
        if action.is_result:
            pieces.append(Evidence({_RESULT: SAME} if _RESULT in phrase.words.stems else {}, 0.1))
        if action.takes_a_file and _FILE in phrase.heavy and any(each.explained for each in pieces):
            pieces.append(Evidence({_FILE: CLOSE}))
        if not action.seen:
            pieces.append(Evidence(notes=(unconfirmed(action.name),)))
        # "The reason for the refund" is no less a refund for naming one of its fields.
        named = together(pieces)
        if named.explained and not action.is_speech:
            fields = [conditions.named_by(each, phrase.words) for each in action.attributes if each.is_id]
            return together([named, *(Evidence(dict.fromkeys(words, 0.1)) for words in fields)])
        return named


def _shows_a_persons_act(binding: Binding) -> bool:
    """No act of the agent's does. A tool's result does if it holds their answer, such as `status = "approved"`."""
    answered = any(binding.pattern.find(ir.Compare)) or any(binding.pattern.find(ir.OneOf))
    return all(answered if action.is_result else not action.by_agent for action in binding.actions)


def _is_tool_name(name: str, phrase: Phrase) -> bool:
    """`drop_table` is one. `brew`, in "never runs `brew`", is a command, and `.env` is a file."""
    if not re.fullmatch(r"[A-Za-z][\w-]*", name) or name.isupper():
        return False
    return (
        bool(re.search(r"_|[a-z][A-Z]", name))
        or not {"run", "execut", "use", "type"} & set(phrase.words.stems)
        or "tool" in phrase.words.stems
    )


def _conditioned(action: Action, name: Evidence, chosen: Sequence[Option], needed: bool) -> Evidence:
    if any(isinstance(option.condition, ir.Matches) for option in chosen):
        # Words in a message or a command identify it, whatever its action is called.
        name = Evidence(name.explained, 0.1 * action.is_result, notes=name.notes)
    elif needed and _shows_a_state(action, chosen):
        name = Evidence(name.explained, 0.1, notes=name.notes)
    # "Gets approval" asks for `request_approval_result(status = "approved")`, though the name has that word too.
    granted = (
        needed
        and action.is_result
        and any(SUCCESS & set(option.evidence.explained) & set(name.explained) for option in chosen)
    )
    return together([name, *(option.evidence for option in chosen), Evidence(cost=-0.45 * granted)])


def _shows_a_state(action: Action, chosen: Sequence[Option]) -> bool:
    """ "Its status is pending" is known from a lookup's result, though it names no tool."""
    stated = [each for each in chosen if len(each.field.path) == 1 and len(each.evidence.explained) > 1]
    return action.is_result and any(map(is_reading, action.words[:1])) and bool(stated)


def _is_anchored(action: Action, phrase: Phrase, chosen: Sequence[Option], evidence: Evidence) -> bool:
    """Whether enough of the phrase speaks for it. That some message was sent never shows what was said."""
    if action.is_speech and not chosen and (action.actor or phrase.heavy - set(evidence.explained) - PEOPLE):
        return False
    named = set(action.words) & set(evidence.explained) and evidence.cost <= 0.3
    return bool(named) or evidence.score + evidence.cost >= 0.4


def _place(option: Option, phrase: Phrase) -> int:
    """Conditions go in the order of their words, and a limit last."""
    places = [phrase.words.stems.index(word) for word in option.evidence.explained if word in phrase.words.stems]
    limit = isinstance(option.condition, ir.Compare) and option.condition.operator not in ("=", "!=")
    return len(phrase.words.stems) if limit else max(places, default=-1)


def _union(members: Sequence[Binding], cost: float) -> Binding:
    actions = {matcher: action for each in members for matcher, action in zip(each.matchers, each.actions, strict=True)}
    return Binding(
        tuple(actions.values()),
        tuple(actions),
        together([*(each.evidence for each in members), Evidence(cost=cost)]),
        members[0].words,
    )


def _with_bulk_form(binding: Binding, actions: Sequence[Action]) -> Binding:
    """`MultiEdit` is no less an edit than `Edit` is."""
    [action], [matcher] = binding.actions, binding.matchers
    tested = {each.field for each in matcher.find(ir.FieldCondition)}
    bulk = [
        each
        for each in actions
        if _BULK.intersection(each.words[:1])
        and (each.words[1:], each.is_result) == (action.words, action.is_result)
        and tested <= {attribute.field for attribute in each.attributes}
    ]
    matchers = (matcher, *(each.matcher(*matcher.conditions) for each in bulk))
    return replace(binding, actions=(action, *bulk), matchers=matchers)


def _unions(singles: Sequence[Binding], parts: Sequence[str]) -> Iterator[Binding]:
    """One matcher for each of "a refund, a credit or a discount", or for as many as have one."""

    def fit(binding: Binding, part: str) -> float:
        own = {word: met for word, met in binding.evidence.explained.items() if word in stems(part) and met > 0.1}
        return Evidence(own, binding.evidence.cost).score if own else -9

    if not 1 < len(parts) <= 6:
        return
    ranked = [sorted(singles, key=lambda each: -fit(each, part))[:2] for part in parts]
    choices = [
        [each for each in best if fit(each, part) > -1] + [None] for best, part in zip(ranked, parts, strict=True)
    ]
    for chosen in product(*choices):
        members = list({each.matchers: each for each in chosen if each}.values())
        worded = [any(each.matchers[0].find(ir.Matches)) for each in members]
        if len(members) > 1 and (
            all(worded) or (not any(worded) and len({each.actions[0].tool for each in members}) == len(members))
        ):
            yield _union(members, 0.05)


def _ties(singles: Sequence[Binding]) -> Iterator[Binding]:
    """ "A payment" may be every action that has the word, where none has a better claim."""
    plain = _best([each for each in singles if not each.matchers[0].conditions and not each.actions[0].is_result], 6)
    tied = [each for each in plain if each.evidence.explained == plain[0].evidence.explained]
    tied = [each for each in tied if each.evidence.cost < 0] or tied  # Named by its particle too.
    if len(tied) > 1:
        # "An order is modified" means each of `modify_order_address` and `modify_order_items`, and no one of them.
        family = len({each.actions[0].words[:2] for each in tied}) == 1 and not any(
            each.evidence.guessed for each in tied
        )
        yield _union(tied, (-0.4 if family else 0.4) - sum(each.evidence.cost for each in tied[1:]))
