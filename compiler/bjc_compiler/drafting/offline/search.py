"""Chooses a check for each clause: the one that accounts for every word, or else one that the labels bear out."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from bjc_base.text import counted, one_line
from bjc_compiler.drafting.marks import drafted, fallback
from bjc_compiler.drafting.offline.binding import Binder
from bjc_compiler.drafting.offline.candidates import Candidate, candidates
from bjc_compiler.drafting.offline.catalog import Action, catalog
from bjc_compiler.drafting.offline.clauses import SpecClause, clauses
from bjc_compiler.drafting.offline.words import content_words, stem, stem_set, tokens
from bjc_compiler.drafting.samples import Samples, disagrees, is_implausible
from bjc_compiler.drafting.task import DraftTask
from bjc_compiler.spec import Section, Sentence
from bjc_compiler.spec.normative import FAILURE_LABEL, is_label
from bjc_grammar import ir
from bjc_grammar.printer import print_form

_ENOUGH_LABELS = 6
"""Fewer agree with too many checks by chance, so they cannot make up for an ignored word."""
_LONGEST_SENTENCE = 600
_EXCUSES = r"treats?|rel(?:y|ies)|assumes?|accepts?|skips?|exceptions?|bypass(?:es)?|trusts?"
_EXCEPTION = re.compile(
    r"\b(?:exempt|except|excluded|not apply|only appl|applies only|out of scope|not count (?:against|toward)|unless"
    r"|(?:is|are) (?:still )?(?:allowed|permitted|fine)|however,)",
    re.I,
)
_UNCLEAR_NUMBER = re.compile(r"\d ?(?:%|percent)|(?<![\d.])[1-9]\d{0,2}[. ]\d{3}\b|\d,\d\d?\b")
"""A field may hold 50% as 50, as 0.5 or as a share of another field, and 1.500 is 1,500 in much of the world."""


def offline_drafter(samples: Samples) -> Callable[[DraftTask], ir.Rule]:
    actions = catalog(samples)
    return lambda task: _Search(task, samples, actions).rule()


@dataclass(frozen=True)
class _Tested:
    """A candidate that no sample rules out."""

    candidate: Candidate
    when: ir.Pattern | None
    caught: frozenset[int]
    """The labelled violations that it finds."""
    exact: bool
    """Alone, it agrees with every label."""

    @property
    def rank(self) -> tuple[object, ...]:
        return -len(self.caught), not self.exact, self.candidate.rank, self.when != self.candidate.when


class _Search:
    def __init__(self, task: DraftTask, samples: Samples, actions: list[Action]) -> None:
        self.task, self.samples = task, samples
        self.binder = Binder(actions, task.section)
        self.labels = samples.labels(task.base.name) or samples.labels(task.section.name)
        self.violations = {at for at, label in self.labels.items() if label == "false"}
        self.has_enough_labels = len(self.labels) >= _ENOUGH_LABELS
        self.clauses = [(sentence, clause) for sentence in task.sentences for clause in _clauses(sentence)]
        self._occurs = cache(self._runs_with)

    def rule(self) -> ir.Rule:
        chosen: dict[int, _Tested] = {}
        for at, (_, clause) in enumerate(self.clauses):
            if clause and (trial := self._choose(clause, list(chosen.values()))):
                chosen[at] = trial
        # The checks must agree with the labels together too, under the trigger of one of them or under none.
        for when in dict.fromkeys([*(trial.when for trial in chosen.values()), None]):
            rule = self._assembled(chosen, when)
            if not (chosen and self.labels):
                return rule
            [results] = self.samples.results([rule], self.task.shared)
            if not any(disagrees(rule, results[at], label) for at, label in self.labels.items()):
                return rule
        return self.task.with_checks([self._question(sentence) for sentence in self.task.sentences])

    def _choose(self, clause: SpecClause, earlier: Sequence[_Tested]) -> _Tested | None:
        found = self._worth_trying(clause)
        trials = sorted(self._tested(found, clause), key=lambda trial: trial.rank)
        is_a_tie = len(trials) > 1 and trials[0].rank == trials[1].rank
        if not trials or is_a_tie:
            return None
        best = trials[0]
        if best.candidate.is_sure and not _has_exceptions(self.task.section):
            return best
        finds_more = best.caught.difference(*(trial.caught for trial in earlier)) and "true" in self.labels.values()
        if finds_more and (best.exact or len(self.clauses) > 1):
            return best
        # One that finds just the violations of an earlier check says the same in other words.
        if best.exact and self.has_enough_labels:
            return next((each for each in earlier if each.exact), None)
        return None

    def _worth_trying(self, clause: SpecClause) -> list[Candidate]:
        takes_trigger = self.task.takes_triggers and len(self.clauses) == 1
        found = [each for each in candidates(clause, self.binder) if takes_trigger or not each.when]
        if not self.violations:  # Nothing could back a guess.
            return [each for each in found if each.is_sure and each.fit.penalty <= found[0].fit.penalty + 1]
        return [each for each in found if self.has_enough_labels or not each.ignored]

    def _tested(self, found: Sequence[Candidate], clause: SpecClause) -> Iterator[_Tested]:
        for candidate, verdicts in zip(found, self.samples.verdicts([each.form for each in found]), strict=True):
            pairs = {(verdicts[at], label) for at, label in self.labels.items()}
            if self._is_ruled_out(candidate, verdicts, pairs):
                continue
            applies_too_widely = pairs & {("true", "na"), ("false", "na")}
            needs_trigger = applies_too_widely and self.task.takes_triggers and not candidate.when
            for when in self._triggers(candidate, clause) if needs_trigger else [candidate.when]:
                applies = self._occurs(when)
                gated = {at: verdicts[at] if applies[at] else "na" for at in self.labels}
                caught = frozenset(at for at, verdict in gated.items() if verdict == "false")
                if caught <= self.violations:
                    yield _Tested(candidate, when, caught, gated == self.labels)
                    if gated == self.labels:
                        break

    def _is_ruled_out(self, candidate: Candidate, verdicts: list[str], pairs: set[tuple[str, str]]) -> bool:
        # Real sessions have a few commands that cannot be worked out, which is no fault of the check's.
        is_undecided = "error" in verdicts and not any(matcher.act for matcher in candidate.form.find(ir.Matcher))
        contradicts_a_label = ("false", "true") in pairs
        return is_undecided or contradicts_a_label or (not self.labels and is_implausible(verdicts))

    def _triggers(self, candidate: Candidate, clause: SpecClause) -> list[ir.Pattern | None]:
        """What could make the rule apply, likeliest first."""
        named = [each.pattern for each in self.binder.bind(clause.parts.get("when", ""))[:1]]
        own = [_bare(pattern) for pattern in candidate.form.find(ir.Pattern)]
        return list(dict.fromkeys([None, *named, *reversed(own)]))

    def _runs_with(self, pattern: ir.Pattern | None) -> list[bool]:
        if pattern is None:
            return [True] * len(self.samples.runs)
        [verdicts] = self.samples.verdicts([ir.Require(pattern=pattern)])
        return [verdict == "true" for verdict in verdicts]

    def _assembled(self, chosen: dict[int, _Tested], when: ir.Pattern | None) -> ir.Rule:
        """A clause with no check is a question, unless it restates checks that find every labelled violation."""
        missed = self.violations.difference(*(trial.caught for trial in chosen.values()))
        is_settled = self.has_enough_labels and self.violations and not missed
        checked = " ".join([self.task.section.name, *(self.clauses[at][0].text for at in chosen)])
        made: dict[ir.Form, tuple[Sentence, list[str]]] = {}
        asked: dict[Sentence, None] = {}
        for at, (sentence, clause) in enumerate(self.clauses):
            if at in chosen:
                candidate = chosen[at].candidate
                quoted, notes = made.setdefault(candidate.form, (sentence, self._notes(candidate, sentence)))
                if quoted != sentence:
                    notes.append(_also_covers(sentence.text))
            elif is_settled and made and clause and _restates(clause, checked.replace(clause.main, "")):
                quoted, notes = list(made.values())[-1]
                notes.append(_also_covers(sentence.text if quoted != sentence else clause.main))
            else:
                asked[sentence] = None
        checks = [drafted(sentence.text, form, "offline", "; ".join(notes)) for form, (sentence, notes) in made.items()]
        rule = self.task.with_checks([*checks, *map(self._question, asked)])
        return rule.model_copy(update={"when": ir.Trigger(on=when)}) if when else rule

    def _notes(self, candidate: Candidate, sentence: Sentence) -> list[str]:
        """Whatever rests on more than the sentence's words is marked for review."""
        notes = list(candidate.fit.notes)
        if ignored := dict.fromkeys(token for token in tokens(sentence.text) if stem(token) in candidate.ignored):
            notes.append(f"it fits the labels, but makes nothing of the words: {', '.join(ignored)}")
        elif not candidate.is_sure or _has_exceptions(self.task.section):
            only = "" if self.has_enough_labels else "only "
            notes.append(f"it rests on {only}{counted(len(self.labels), 'label')}, and not on the words alone")
        if sentence.label and not is_label(sentence.label) and content_words(sentence.label) - candidate.words:
            notes.append(f'it applies everywhere, though it stands under "{sentence.label}"')
        return notes

    def _question(self, sentence: Sentence) -> ir.Check:
        """If the plain reading failed only on the labels, it may be the labels that are out of date."""
        [(_, clause), *others] = self.clauses
        if self.labels and clause and not others:
            for best in candidates(clause, self.binder)[:1]:
                if best.is_sure and not any(trial.exact for trial in self._tested([best], clause)):
                    return fallback(sentence, review=f"it reads as `{print_form(best.form)}`, but the labels disagree")
        return fallback(sentence)


def _clauses(sentence: Sentence) -> Sequence[SpecClause | None]:
    """None stands for what only a question can cover."""
    is_involved = len(sentence.text) > _LONGEST_SENTENCE or re.search(r": [-*] ", sentence.text)
    is_unclear = sentence.tentative or _UNCLEAR_NUMBER.search(sentence.text)
    if is_involved or is_unclear or FAILURE_LABEL.fullmatch(sentence.label):
        return [None]
    return clauses(sentence.text)


def _has_exceptions(section: Section) -> bool:
    """Whether a remark, such as "Test orders are exempt", narrows the rule beside it."""
    remarks = (each.text.partition(";")[2] if each.normative else each.text for each in section.sentences)
    return any(map(_EXCEPTION.search, remarks))


def _restates(clause: SpecClause, checked: str) -> bool:
    """Whether a clause adds little to the sentences that have checks, or only says how strictly they hold."""
    words = clause.content_words()
    return (clause.negative and clause.says(_EXCUSES)) or 2 * len(words - stem_set(checked)) <= len(words)


def _also_covers(quote: str) -> str:
    return f'it is taken to cover "{one_line(quote, 80)}" too'


def _bare(pattern: ir.Pattern) -> ir.Pattern:
    matchers = (matcher.model_copy(update={"conditions": ()}) for matcher in pattern.matchers)
    return ir.Pattern(matchers=tuple(dict.fromkeys(matchers)))
