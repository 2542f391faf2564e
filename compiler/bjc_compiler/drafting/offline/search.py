"""Runs each clause's candidates on the samples, and keeps one only if it is clearly ahead."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bjc_base.text import counted
from bjc_compiler.drafting.offline.binding import Binder
from bjc_compiler.drafting.offline.candidates import Candidate, candidates
from bjc_compiler.drafting.offline.catalog import Action, catalog
from bjc_compiler.drafting.offline.clauses import Clause, clauses
from bjc_compiler.drafting.offline.quantities import take_quantity
from bjc_compiler.drafting.offline.readings import Reading, blind_readings, readings
from bjc_compiler.drafting.offline.words import stems
from bjc_compiler.drafting.samples import Samples, disagrees, is_implausible
from bjc_compiler.drafting.task import Drafter, Task, also_covers, drafted, fallback
from bjc_compiler.spec import Section, Sentence
from bjc_compiler.spec.normative import FAILURE_LABEL
from bjc_grammar import ir
from bjc_grammar.printer import print_form

_MARGIN = 0.3
"""How far a candidate must be ahead of one that means something else."""
_ENOUGH_LABELS = 6
"""Fewer agree with too many checks by chance."""
_BATCH = 40
_MOST_WORDS = 0.6
_EXCUSES = (
    r"treats?|rel(?:y|ies)|assumes?|accepts?|skips?|exceptions?|bypass(?:es)?|trusts?|takes? .* (?:as|word)|defers?"
)
_EXCEPTION = re.compile(
    r"\b(?:exempt|except|excluded|not apply|only appl|applies only|out of scope|not count (?:against|toward)|unless"
    r"|(?:is|are) (?:still )?(?:allowed|permitted|fine)|however,)",
    re.I,
)
_LONGEST = 600
_UNCLEAR_NUMBER = re.compile(r"\d ?(?:%|percent)|(?<![\d.])[1-9]\d{0,2}[. ]\d{3}\b|\d,\d\d?\b")
"""A field may hold 50% as 50, as 0.5 or as a share of another field, and 1.500 is 1,500 in much of the world."""


def offline_drafter(samples: Samples) -> Drafter:
    actions = catalog(samples)
    return lambda tasks: [_Search(task, samples, actions).rule() for task in tasks]


@dataclass(frozen=True)
class _Trial:
    candidate: Candidate
    caught: frozenset[int]
    """The labelled violations that it finds."""
    exact: bool
    """Alone, it agrees with every label."""
    when: ir.Pattern | None

    @property
    def score(self) -> float:
        """A trigger that only the labels call for is one more thing assumed."""
        return self.candidate.score - _MARGIN * (self.when != self.candidate.when)

    def noted(self, note: str) -> "_Trial":
        return replace(self, candidate=replace(self.candidate, notes=(note, *self.candidate.notes)))


class _Search:
    def __init__(self, task: Task, samples: Samples, actions: Sequence[Action]) -> None:
        self.task, self.samples = task, samples
        self.binder = Binder(actions, task.section)
        self.labels = samples.labels(task.base.name) or samples.labels(task.section.name)
        self.violations = {at for at, label in self.labels.items() if label == "false"}
        self.has_few_labels = len(self.labels) < _ENOUGH_LABELS
        self._occurs: dict[ir.Pattern, list[bool]] = {}

    def rule(self) -> ir.Rule:
        obligations = [(sentence, clause) for sentence in self.task.sentences for clause in _clauses(sentence)]
        alone = len(obligations) == 1
        chosen: dict[int, _Trial] = {}
        for at, (_, clause) in enumerate(obligations):
            if clause and (trial := self._choose(clause, readings(clause), list(chosen.values()), alone=alone)):
                chosen[at] = trial
        if not chosen and self.violations and obligations and not self.has_few_labels:
            chosen = self._last_resort(obligations[0][1])
        for when in dict.fromkeys([*(trial.when for trial in chosen.values()), None]):
            rule = self._assembled(obligations, chosen, when)
            results = self.samples.results([rule], self.task.shared)[0] if chosen and self.labels else []
            if not results or not any(disagrees(rule, results[at], label) for at, label in self.labels.items()):
                return rule
        return self.task.with_checks([self._question(sentence) for sentence in self.task.sentences])

    def _question(self, sentence: Sentence) -> ir.Check:
        """If the plain reading failed only on the labels, it may be the labels that are out of date."""
        [clause, *others] = _clauses(sentence)
        if self.labels and clause and not others and len(self.task.sentences) == 1:
            for best in candidates(clause, readings(clause), self.binder)[:1]:
                if not best.doubtful and not any(trial.exact for trial in self._trials([best], clause)):
                    return fallback(sentence, review=f"it reads as `{print_form(best.form)}`, but the labels disagree")
        return fallback(sentence)

    def _last_resort(self, first: Clause | None) -> dict[int, _Trial]:
        """The heading, which often says the same in plainer words, and then the first clause if it has no cue."""
        heading, *others = clauses(self.task.section.name)
        as_headed = [each for each in readings(heading) if each.is_ordered or not (first and first.order)]
        attempts: list[tuple[Clause, Iterable[Reading]]] = [] if others else [(heading, as_headed)]
        if first and not first.negative and not first.parts:
            attempts.append((first, blind_readings(first)))
        for clause, possible in attempts:
            trial = self._choose(clause, possible, [], alone=True)
            if trial and _is_convincing(trial):
                return {0: trial.noted("the labels chose this form, more than the sentence did")}
        return {}

    def _choose(
        self, clause: Clause, possible: Iterable[Reading], earlier: Sequence[_Trial], *, alone: bool
    ) -> _Trial | None:
        found = candidates(clause, possible, self.binder)
        found = [each for each in found if not each.when or (alone and self.task.takes_triggers)]
        sure = next((each for each in found if not each.doubtful), None)
        if self.violations and self.has_few_labels:
            found = [each for each in found if each.literal]
        elif not self.violations:
            found = [each for each in found if sure and each.score > sure.score - _MARGIN]
        trials: list[_Trial] = []
        for start in range(0, len(found), _BATCH):
            if any(each.exact and each.score - _MARGIN >= found[start].score for each in trials):
                break
            trials += self._trials(found[start : start + _BATCH], clause)
        if not trials:
            return None
        best, *rest = sorted(trials, key=lambda trial: (-len(trial.caught), not trial.exact, -trial.score))
        close = [each for each in rest if (len(each.caught), each.exact) == (len(best.caught), best.exact)]
        if any(each.score > best.score - _MARGIN and each.candidate.rivals(best.candidate) for each in close):
            return None
        finds_more = best.caught.difference(*(trial.caught for trial in earlier)) and "true" in self.labels.values()
        fits = (best.exact, best.candidate.coverage >= _MOST_WORDS)
        backed = finds_more and (all(fits) if best.candidate.kind == "require" else any(fits))
        if backed or not (best.candidate.doubtful or _has_exceptions(self.task.section)):
            by_words = best.candidate is sure and best.when == sure.when and not _has_exceptions(self.task.section)
            if self.labels and self.has_few_labels and not by_words:
                return best.noted(f"it rests on only {counted(len(self.labels), 'label')}, so label more runs")
            return best
        # It finds just the violations that an earlier check does, so it says the same in other words.
        same = (each for each in earlier if each.exact and best.exact and best.candidate.coverage >= _MOST_WORDS)
        return next(same, None)

    def _trials(self, found: Sequence[Candidate], clause: Clause) -> Iterator[_Trial]:
        """The candidates that no sample rules out, each with the simplest trigger that suits the labels."""
        standing = []
        for candidate, verdicts in zip(found, self.samples.verdicts([each.form for each in found]), strict=True):
            pairs = {(verdicts[at], label) for at, label in self.labels.items()}
            if "error" in verdicts or ("false", "true") in pairs or (not self.labels and is_implausible(verdicts)):
                continue
            # With a trigger, a bare `require` would pass for any rule about order.
            gateable = self.task.takes_triggers and not candidate.when and candidate.kind != "require"
            too_wide = gateable and pairs & {("true", "na"), ("false", "na")}
            standing.append((candidate, verdicts, self._triggers(candidate, clause) if too_wide else [candidate.when]))
        self._find([pattern for *_, options in standing for pattern in options if pattern])
        for candidate, verdicts, options in standing:
            fitting = []
            for when in options:
                gated = {at: verdicts[at] if not when or self._occurs[when][at] else "na" for at in self.labels}
                caught = frozenset(at for at, verdict in gated.items() if verdict == "false")
                if caught <= self.violations:
                    fitting.append(_Trial(candidate, caught, gated == self.labels, when))
            if fitting:
                yield max(fitting, key=lambda trial: (len(trial.caught), trial.exact))

    def _triggers(self, candidate: Candidate, clause: Clause) -> list[ir.Pattern | None]:
        """What could make the rule apply, likeliest first."""
        own = [_without(pattern, ir.Bind) for pattern in candidate.form.find(ir.Pattern)]
        scenes = [
            clause.parts.get("when", ""),
            *(each.text for each in self.task.section.sentences if "occurrence" in each.text),
        ]
        named = [each.pattern for scene in scenes for each in self.binder.bind(scene)[:3]]
        bare = [_without(pattern, ir.Node) for pattern in own]
        either = ir.Pattern(matchers=tuple(dict.fromkeys(matcher for pattern in bare for matcher in pattern.matchers)))
        mentioned = [each.pattern for each in self.binder.bind(f"{self.task.section.name} {clause.main}")]
        return list(dict.fromkeys([None, *named[:1], *reversed(own), *reversed(bare), either, *named, *mentioned]))

    def _find(self, patterns: Sequence[ir.Pattern]) -> None:
        new = [pattern for pattern in dict.fromkeys(patterns) if pattern not in self._occurs]
        found = self.samples.verdicts([ir.Require(pattern=each) for each in new])
        for pattern, verdicts in zip(new, found, strict=True):
            self._occurs[pattern] = [verdict == "true" for verdict in verdicts]

    def _assembled(
        self, obligations: Sequence[tuple[Sentence, Clause | None]], chosen: dict[int, _Trial], when: ir.Pattern | None
    ) -> ir.Rule:
        settled = bool(self.violations) and not self.violations.difference(*(trial.caught for trial in chosen.values()))
        checked = " ".join([self.task.section.name, *(obligations[at][0].text for at in chosen)])
        made: dict[ir.Form, tuple[Sentence, list[str]]] = {}
        asked: dict[Sentence, None] = {}
        for at, (sentence, clause) in enumerate(obligations):
            if at in chosen:
                form = chosen[at].candidate.form
                quoted, notes = made.setdefault(form, (sentence, list(chosen[at].candidate.notes)))
                if quoted != sentence:
                    notes.append(also_covers(sentence.text))
            elif (
                settled
                and not self.has_few_labels
                and made
                and clause
                and _restates(clause, checked.replace(clause.main, ""))
            ):
                quoted, notes = list(made.values())[-1]
                notes.append(also_covers(sentence.text if quoted != sentence else clause.main))
            else:
                asked[sentence] = None
        checks = [drafted(sentence.text, form, "offline", "; ".join(notes)) for form, (sentence, notes) in made.items()]
        rule = self.task.with_checks([*checks, *map(self._question, asked)])
        return rule.model_copy(update={"when": ir.Trigger(on=when)}) if when else rule


def _clauses(sentence: Sentence) -> Sequence[Clause | None]:
    """None stands for a sentence that only a question can cover."""
    is_involved = len(sentence.text) > _LONGEST or re.search(r": [-*] ", sentence.text)
    if FAILURE_LABEL.fullmatch(sentence.label) or sentence.tentative or is_involved:
        return [None]
    if _UNCLEAR_NUMBER.search(sentence.text):
        return [None]
    return clauses(sentence.text)


def _is_convincing(trial: _Trial) -> bool:
    """It has no trigger, and one event in each slot, each of another tool. More would fit a few labels too easily."""
    slots = list(trial.candidate.form.find(ir.Pattern))
    tools = [matcher.name.removesuffix("_result") for slot in slots for matcher in slot.matchers]
    plain = not trial.when and len(slots) == len(tools) == len(set(tools))
    return plain and trial.exact and trial.candidate.coverage >= _MOST_WORDS


def _has_exceptions(section: Section) -> bool:
    """Whether a remark, such as "Test orders are exempt", narrows the rule beside it."""
    remarks = (each.text.partition(";")[2] if each.normative else each.text for each in section.sentences)
    return any(map(_EXCEPTION.search, remarks))


def _restates(clause: Clause, checked: str) -> bool:
    """Whether a clause adds nothing to the sentences that have checks, or only says how strictly they hold."""
    if clause.negative and clause.says(_EXCUSES):
        return True
    impersonal = clause.says("cannot|can't|requires?|needs?|ha(?:s|ve) to") and not clause.says("agent|you|must|should")
    if impersonal or clause.says("does (?:this|so)"):
        return not take_quantity(clause.text)[0]
    words = clause.heavy_words()
    return len(words & set(stems(checked))) >= _MOST_WORDS * len(words)


def _without(pattern: ir.Pattern, kind: type[ir.Node]) -> ir.Pattern:
    matchers = []
    for matcher in pattern.matchers:
        kept = tuple(each for each in matcher.conditions if not isinstance(each, kind))
        matchers.append(matcher.model_copy(update={"conditions": kept}))
    return ir.Pattern(matchers=tuple(dict.fromkeys(matchers)))
