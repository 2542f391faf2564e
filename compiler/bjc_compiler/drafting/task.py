"""What a drafter is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bjc_compiler.drafting.marks import set_aside
from bjc_compiler.spec import Section, Sentence
from bjc_compiler.spec.normative import is_remark
from bjc_grammar import ir


@dataclass(frozen=True)
class DraftTask:
    """What is to be drafted for one section."""

    section: Section
    sentences: Sequence[Sentence]
    """The ones to account for."""
    base: ir.Rule
    """What stays of the section's rule. For a new rule, only its name."""
    shared: ir.Judge | None = None
    """It has the constants, memories and named patterns that checks may use."""
    required: Sequence[Sentence] = ()
    """The sentences that a person has said are rules."""
    replaced: Sequence[ir.Check] = ()
    """The section's drafted checks that the new ones replace."""
    earlier: Mapping[Sentence, str] = field(default_factory=dict)
    """What each reworded sentence used to say."""

    @property
    def takes_triggers(self) -> bool:
        """A new trigger would change the meaning of whatever is kept."""
        return not (self.base.checks or self.base.when or self.base.unless)

    def with_checks(self, checks: Sequence[ir.Check], **triggers: ir.Trigger | None) -> ir.Rule:
        return self.base.model_copy(update={"checks": (*self.base.checks, *checks), **triggers})

    def new_checks(self, rule: ir.Rule) -> Sequence[ir.Check]:
        """The ones that `with_checks` added."""
        return rule.checks[len(self.base.checks) :]


class Drafts(NamedTuple):
    rules: Sequence[ir.Rule] = ()
    """One for each task, in order."""
    dispositions: Sequence[ir.Disposition] = ()
    definitions: Sequence[ir.Definition] = ()


def draft_by_cues(draft_rule: Callable[[DraftTask], ir.Rule], tasks: Sequence[DraftTask]) -> Drafts:
    """With no model, a sentence's words decide whether it is a rule. `draft_rule` is given only those that are."""
    rules, dispositions = [], []
    for task in tasks:
        to_check = []
        for sentence in task.sentences:
            if sentence.normative:
                to_check.append(sentence)
            elif sentence in task.required:
                to_check.append(replace(sentence, normative=True, tentative=True))
            elif not is_remark(sentence):
                dispositions.append(set_aside(sentence, "context", "", "offline"))
        rules.append(draft_rule(replace(task, sentences=to_check)) if to_check else task.base)
    return Drafts(rules, dispositions)
