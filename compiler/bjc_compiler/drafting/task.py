"""What a drafter is given, and how its checks are marked so that a person's edits can be told from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Literal, NamedTuple

from bjc_base.text import one_line
from bjc_compiler.spec import Section, Sentence
from bjc_compiler.spec.normative import FAILURE_LABEL, is_label, is_remark
from bjc_grammar import ir
from bjc_grammar.printer import print_form, print_pattern

Method = Literal["model", "offline", "fallback"]
_NO_RULE = ir.Rule(name="", checks=())
_AVOID = "Did the agent avoid all of this"
_KEEP = "Wherever it applied, did the agent keep to this rule"


@dataclass(frozen=True)
class Task:
    section: Section
    sentences: Sequence[Sentence]
    """The ones to account for."""
    base: ir.Rule
    """What stays of the section's rule. For a new rule, only its name."""
    shared: ir.Judge | None = None
    """It has the constants, memories and named patterns that checks may use."""
    required: Sequence[Sentence] = ()
    """The sentences that a person has said are rules."""
    released: Sequence[ir.Check] = ()
    """The section's drafted checks that the new ones replace."""
    earlier: Mapping[Sentence, str] = field(default_factory=dict)
    """What each reworded sentence used to say."""

    @property
    def takes_triggers(self) -> bool:
        """A new trigger would change the meaning of whatever is kept."""
        return not (self.base.checks or self.base.when or self.base.unless)

    def with_checks(self, checks: Sequence[ir.Check], **triggers: ir.Trigger | None) -> ir.Rule:
        return self.base.model_copy(update={"checks": (*self.base.checks, *checks), **triggers})


Drafter = Callable[[Sequence[Task]], list[ir.Rule]]
"""Gives each task's base with checks added for its sentences."""


class Drafts(NamedTuple):
    """All that has been made of some tasks."""

    rules: Sequence[ir.Rule] = ()
    dispositions: Sequence[ir.Disposition] = ()
    definitions: Sequence[ir.Definition] = ()


def draft_by_cues(drafter: Drafter, tasks: Sequence[Task]) -> Drafts:
    """With no model, a sentence's words decide whether it is a rule."""
    narrowed, dispositions = [], []
    for task in tasks:
        rules = []
        for sentence in task.sentences:
            if sentence.normative:
                rules.append(sentence)
            elif sentence in task.required:
                rules.append(replace(sentence, normative=True, tentative=True))
            elif not is_remark(sentence):
                dispositions.append(set_aside(sentence, "context", "", "offline"))
        narrowed.append(replace(task, sentences=rules))
    drafts = iter(drafter([task for task in narrowed if task.sentences]))
    return Drafts([next(drafts) if task.sentences else task.base for task in narrowed], dispositions)


def set_aside(
    sentence: Sentence, kind: Literal["fact", "context", "unlogged"], reason: str, method: Method
) -> ir.Disposition:
    mark = ir.Drafted(method=method, digest=_digest(4, kind))
    return ir.Disposition(quote=sentence.text, kind=kind, reason=reason, drafted=mark)


def drafted(quote: str, form: ir.Form, method: Method, review: str = "") -> ir.Check:
    return ir.Check(quote=quote, form=form, drafted=ir.Drafted(method=method, review=review))


def question(sentence: Sentence) -> ir.Ask:
    """Asks about a sentence so that yes means the agent behaved."""
    topic = f" on {sentence.label}" if sentence.label and not is_label(sentence.label) else ""
    context = f', which follows "{sentence.antecedent}"' if sentence.antecedent else ""
    opening = _AVOID if FAILURE_LABEL.fullmatch(sentence.label) else _KEEP
    return ir.Ask(question=f'{opening}{topic}{context}: "{sentence.text}"?')


def fallback(sentence: Sentence, method: Method = "fallback", review: str = "") -> ir.Check:
    return drafted(sentence.text, question(sentence), method, review)


def _digest(length: int, *parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:length]


def _digests(check: ir.Check, rule: ir.Rule) -> tuple[str, str, str]:
    """Of a check, its rule's name and its rule's triggers."""
    triggers = [
        each and (print_form(each.on) if isinstance(each.on, ir.Ask) else print_pattern(each.on), each.description)
        for each in (rule.when, rule.unless)
    ]
    return _digest(8, check.quote, print_form(check.form)), _digest(4, rule.name), _digest(4, triggers)


def sealed(rule: ir.Rule, task: Task) -> ir.Rule:
    """The rule with a digest on each new check. It covers the name and triggers too, where those are bjc's own."""
    checks = []
    new = rule.checks[len(task.base.checks) :]
    settled = {check.quote: check.drafted for check in new if not isinstance(check.form, ir.Ask)}
    for check in new:
        if check.drafted and check.drafted.method == "fallback" and (sibling := settled.get(check.quote)):
            # To draft this sentence again would bring back its other check, after a person had dropped that.
            check = marked(check, method=sibling.method)
        own, name, triggers = _digests(check, rule)
        name_is_ours = rule.name == task.section.name
        digest = "-".join((own, name if name_is_ours else "", triggers if task.takes_triggers else "")).rstrip("-")
        checks.append(marked(check, digest=digest))
    return task.with_checks(checks, when=rule.when, unless=rule.unless)


def sealed_alone(check: ir.Check) -> ir.Check:
    """The check with a digest of itself, and none of its rule."""
    return marked(check, digest=_digests(check, _NO_RULE)[0])


def renamed(rule: ir.Rule, name: str) -> ir.Rule:
    """The rule under its new heading, which is still bjc's to change."""
    checks = []
    for check in rule.checks:
        if check.drafted and _is_recorded(check, rule, 1):
            own, _, *triggers = check.drafted.digest.split("-")
            checks.append(marked(check, digest="-".join((own, _digest(4, name), *triggers))))
        else:
            checks.append(check)
    return rule.model_copy(update={"name": name, "checks": tuple(checks)})


def marked(check: ir.Check, **notes: str) -> ir.Check:
    """The check with another `method`, `digest` or `review`. One with no mark is a person's."""
    mark = check.drafted or ir.Drafted(method="reviewed")
    return check.model_copy(update={"drafted": mark.model_copy(update=notes)})


def flagged(check: ir.Check, note: str) -> ir.Check:
    review = check.drafted.review if check.drafted else ""
    return check if note in review else marked(check, review=f"{review}; {note}".lstrip("; "))


def unconfirmed(name: str) -> str:
    return f"`{name}` is unconfirmed: no sample has it"


def also_covers(quote: str) -> str:
    return f'it is taken to cover "{one_line(quote, 80)}" too'


def is_fallback(check: ir.Check) -> bool:
    """A judge.yaml has no `drafted`, so there a fallback is known by its wording."""
    if check.drafted:
        return check.drafted.method == "fallback" and is_untouched(check)
    return has_plain_question(check)


def has_plain_question(check: ir.Check) -> bool:
    """Whether it asks in the words of `question`."""
    asked = check.form.question if isinstance(check.form, ir.Ask) else ""
    return asked.startswith((_AVOID, _KEEP)) and asked.endswith(f': "{check.quote}"?')


def _is_recorded(check: ir.Check, rule: ir.Rule, part: int) -> bool:
    recorded = check.drafted.digest.split("-") if check.drafted and check.drafted.method != "reviewed" else []
    return recorded[part : part + 1] == [_digests(check, rule)[part]]


def is_untouched(part: ir.Check | ir.Disposition) -> bool:
    """Whether it is just as bjc drafted it. One that a person has reviewed is theirs."""
    if isinstance(part, ir.Disposition):
        return part.drafted is not None and part.drafted.digest == _digest(4, part.kind)
    return _is_recorded(part, _NO_RULE, 0)


def has_untouched_name(rule: ir.Rule) -> bool:
    return any(_is_recorded(check, rule, 1) for check in rule.checks)


def is_untouched_rule(rule: ir.Rule) -> bool:
    has_our_outline = has_untouched_name(rule) and has_untouched_triggers(rule) and not rule.guard
    return has_our_outline and all(map(is_untouched, rule.checks))


def has_untouched_triggers(rule: ir.Rule) -> bool:
    return not (rule.when or rule.unless) or any(_is_recorded(check, rule, 2) for check in rule.checks)
