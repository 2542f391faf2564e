"""Matches a phrase to the events that it could name, likeliest first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

from bjc_acts.tables import TOOLS
from bjc_compiler.drafting.marks import unconfirmed
from bjc_compiler.drafting.offline.acts import act_bindings
from bjc_compiler.drafting.offline.catalog import Action
from bjc_compiler.drafting.offline.conditions import (
    Option,
    implied_outcomes,
    limit_conditions,
    presence_conditions,
    stated_conditions,
)
from bjc_compiler.drafting.offline.phrases import Binding, Fit, Phrase, Use
from bjc_compiler.drafting.offline.words import LIGHT_VERBS, LOOKING_UP, Words, content_words, stem, stem_set, tokens
from bjc_compiler.spec import Section
from bjc_compiler.spec.normative import explains
from bjc_grammar import ir

_MOST_BINDINGS = 8
_SHELLS = ("run", "terminal")
_LAST_IN_A_TIE = Fit(penalty=10)
_MOST_OPTIONS = 6
_ALTERNATIVES = re.compile(r" ?,(?: or| and)? | (?:or|nor|and) ")
_SAYING = stem_set("user customer say ask announce mention report")


class Binder:
    """Binds the phrases of one section, whose other words settle what a phrase leaves out."""

    def __init__(self, actions: list[Action], section: Section) -> None:
        self.actions = actions
        self.knows_acts = not actions or any(TOOLS.get(action.name.lower()) in _SHELLS for action in actions)
        """The agent is a coding agent, or there is nothing to show that it is not."""
        self.tool_words = {action.tool: set(action.words) - LIGHT_VERBS for action in actions}
        self._tools_with = Counter(word for words in self.tool_words.values() for word in words)
        prose = [sentence.text for sentence in section.sentences if not explains(sentence.label)]
        self._section = Words(" . ".join([section.name, *prose]))
        self._taken = {action.name for action in actions}
        """The names of actions, fields and values, none of which can be the name of an unseen tool."""
        for attribute in (each for action in actions for each in action.attributes):
            self._taken.update(attribute.values, filter(None, attribute.field.path))
        self._bound: dict[tuple[str, Use], list[Binding]] = {}

    def bind(self, text: str, use: Use = "event") -> list[Binding]:
        if (text, use) not in self._bound:
            phrase = Phrase(text)
            ranked = sorted(self._bindings(phrase, use), key=lambda each: each.fit.rank(phrase.content))
            distinct: dict[tuple[ir.Matcher, ...], Binding] = {}
            for binding in ranked:
                distinct.setdefault(binding.matchers, binding)
            self._bound[text, use] = list(distinct.values())[:_MOST_BINDINGS]
        return self._bound[text, use]

    def _bindings(self, phrase: Phrase, use: Use) -> list[Binding]:
        singles = [each for action in self._named(phrase, use) for each in self._bind_to(action, phrase, use)]
        if phrase.is_a_persons_act:
            return [*filter(_shows_a_persons_act, singles), *_speech(phrase)]
        acts = act_bindings(phrase, use) if self.knows_acts else []
        if acts:  # An act covers every tool that can do it, and the agent's own tool for it comes first.
            singles = [each for each in singles if each.actions[0].seen and each.actions[0].tool.lower() not in TOOLS]
        others = [*_unions(singles, phrase, use), *_family(singles, phrase), *_speech(phrase)]
        return [*singles, *others, *(replace(each, fit=each.fit + _LAST_IN_A_TIE) for each in acts)]

    def _named(self, phrase: Phrase, use: Use) -> Sequence[Action]:
        """The actions that the phrase spells out, or else all."""
        spelled = [text.removesuffix("()") for text in phrase.backticked] + re.findall(r"\b\w+_\w+\b", phrase.text)
        known = [action for action in self.actions if {action.name, action.tool}.intersection(spelled)]
        if use in ("prerequisite", "owed") and self.actions:  # Every run would owe a tool that none has.
            return known or self.actions
        new = [name for name in dict.fromkeys(spelled) if name not in self._taken and _is_tool_name(name, phrase)]
        return [*known, *(Action(name, seen=False) for name in new)] or self.actions

    def _bind_to(self, action: Action, phrase: Phrase, use: Use) -> Iterator[Binding]:
        name = self._name_fit(action, phrase, use)
        for options in self._choices(action, phrase, use, is_named=bool(name.explained)):
            fit = name
            if use == "prerequisite" and not name.explained and _shows_a_state(action, options):
                fit = Fit(penalty=name.penalty)
            fit = sum((option.fit for option in options), fit)
            if fit.explained and len({option.condition.field for option in options}) == len(options):
                yield Binding((action,), (action.matcher(*(option.condition for option in options)),), fit)

    def _choices(self, action: Action, phrase: Phrase, use: Use, *, is_named: bool) -> list[tuple[Option, ...]]:
        """The sets of conditions that the action could have. A limit in the phrase must be one of them."""
        stated = list(stated_conditions(action, phrase))
        if use == "asserted":
            stated += presence_conditions(action, phrase)
        choices = [chosen for size in range(3) for chosen in combinations(stated[:_MOST_OPTIONS], size)]
        if is_named and action.is_result and use == "prerequisite":
            choices += [(option,) for option in implied_outcomes(action, self._section)]
        if phrase.quantity:
            return [(*chosen, limit) for chosen in choices for limit in limit_conditions(action, phrase)]
        return choices

    def _name_fit(self, action: Action, phrase: Phrase, use: Use) -> Fit:
        # The particle is all that tells `check_out` from `check_in`.
        joined = phrase.same_as(action.compound) if action.compound else frozenset()
        lacks_its_particle = bool(action.compound and not joined)
        mistakes_call_for_result = action.is_result != ("result" in phrase.stems)
        fit = Fit(joined, penalty=lacks_its_particle + mistakes_call_for_result)
        for term in action.words[1:] if joined else action.words:
            if said := phrase.like(term):
                fit += Fit(said, penalty=not phrase.same_as(term))
            else:
                fit += Fit(guesses=not self._goes_without_saying(term, action, phrase, use), penalty=1)
        if fit.explained:  # "The order's refund" is no less a refund for naming its id.
            fit += Fit(frozenset().union(*(each.named_in(phrase) for each in action.attributes if each.is_id)))
        return fit if action.seen else fit + Fit(notes=(unconfirmed(action.name),))

    def _goes_without_saying(self, term: str, action: Action, phrase: Phrase, use: Use) -> bool:
        """Whether a phrase names the action though it lacks this word of its name.

        "Ships" needs no object if one tool alone ships. But what a section forbids must be named in full, since its
        other words are as likely to be about the permitted twin, such as `lookup_card_last4`.
        """
        verb = action.words[0]
        by_verb_alone = verb in phrase.content and self._tools_with[verb] == 1 and verb not in stem_set(LOOKING_UP)
        in_section = use != "forbidden" and term != verb and bool(self._section.like(term))
        return term in LIGHT_VERBS or term == "git" or by_verb_alone or in_section


def _is_tool_name(name: str, phrase: Phrase) -> bool:
    """`drop_table` is one. "Never use `useEffect`" is about the code that the agent writes, and `.env` is a file."""
    if not re.fullmatch(r"[A-Za-z][\w-]*", name) or name.isupper():
        return False
    return "_" in name or not {"call", "tool"}.isdisjoint(phrase.stems)


def _shows_a_persons_act(binding: Binding) -> bool:
    """No call of the agent's does. A tool's result does if it holds their answer, such as `status = "approved"`."""
    [action], [matcher] = binding.actions, binding.matchers
    return bool(matcher.conditions) if action.is_result else not action.by_agent


def _speech(phrase: Phrase) -> Iterator[Binding]:
    """ "The user reports an incident" goes by its topic's words, which is a guess that nobody words it otherwise."""
    if not _SAYING.intersection(phrase.stems):
        return
    topic = " ".join(token for token in tokens(phrase.text) if stem(token) in phrase.content - _SAYING)
    for words in filter(None, phrase.literals[:1] or [topic]):
        regex = re.escape(words).replace("\\ ", " ")
        said = ir.Matches(field=ir.Field(path=("content",), own=True), regex=regex, ignore_case=True)
        note = f'it goes by the words "{words}", so other wordings slip past'
        fit = Fit(content_words(words) | _SAYING, guesses=1, notes=(note,))
        yield Binding((Action("message"),), (ir.Matcher(name="message", actor="user", conditions=(said,)),), fit)


def _shows_a_state(action: Action, options: Sequence[Option]) -> bool:
    """ "Its status is open" is known from a lookup's result, though it names no tool."""
    names_field_and_value = any(len(option.fit.explained) > 1 for option in options)
    return action.is_result and names_field_and_value and not stem_set(LOOKING_UP).isdisjoint(action.words[:1])


def _union(members: Sequence[Binding], fit: Fit) -> Binding:
    return Binding(tuple(each.actions[0] for each in members), tuple(each.matchers[0] for each in members), fit)


def _unions(singles: Sequence[Binding], phrase: Phrase, use: Use) -> Iterator[Binding]:
    """One matcher for each of "a refund, a credit or a discount"."""
    parts = [words for part in _ALTERNATIVES.split(phrase.text) if (words := content_words(part))]
    needs_all = use in ("prerequisite", "owed") and " and " in phrase.text
    if len(parts) < 2 or needs_all:
        return
    choices = []
    for words in parts:
        fitting = [each for each in singles if each.fit.explained & words]
        choices.append(sorted(fitting, key=lambda each: each.fit.rank(words))[: 2 if len(parts) < 4 else 1])
    for members in product(*choices):
        if len({each.actions[0].tool for each in members}) == len(members):
            yield _union(members, sum((each.fit for each in members), Fit()))


def _family(singles: Sequence[Binding], phrase: Phrase) -> Iterator[Binding]:
    """ "An order is modified" means each of `modify_order_address` and `modify_order_items`, and no one of them."""
    calls = [each for each in singles if not each.matchers[0].conditions and not each.actions[0].is_result]
    if not calls:
        return
    best = min(calls, key=lambda each: each.fit.rank(phrase.content))
    tied = [each for each in calls if each.fit.explained == best.fit.explained]
    shares_a_start = len({each.actions[0].words[:2] for each in tied}) == 1
    if len(tied) > 1 and shares_a_start and best.fit.penalty:
        yield _union(tied, Fit(best.fit.explained, notes=best.fit.notes))
