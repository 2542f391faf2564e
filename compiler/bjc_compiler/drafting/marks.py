"""The `drafted` marks on checks, by which a person's edits can be told from bjc's own work.

A mark's digest has up to three parts, as in "5be1c0d2-91aa-198d": of the check, of its rule's name, and of its rule's
triggers. bjc changes only what still has its recorded digest. Whatever differs, or has none, is a person's.
"""

from hashlib import sha256
from typing import Literal, NamedTuple

from bjc_compiler.spec import Sentence
from bjc_compiler.spec.normative import FAILURE_LABEL, is_label
from bjc_grammar import ir
from bjc_grammar.printer import print_form, print_pattern

Method = Literal["model", "offline", "fallback"]
_AVOID = "Did the agent avoid all of this"
_KEEP = "Wherever it applied, did the agent keep to this rule"


class _Digest(NamedTuple):
    check: str = ""
    name: str = ""
    triggers: str = ""

    def __str__(self) -> str:
        return "-".join(self).rstrip("-")


def print_code(node: ir.Form | ir.Pattern) -> str:
    """The code of a check or of a trigger."""
    return print_pattern(node) if isinstance(node, ir.Pattern) else print_form(node)


def _hash(length: int, *parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:length]


def _hash_check(check: ir.Check) -> str:
    return _hash(8, check.quote, print_form(check.form))


def _hash_triggers(rule: ir.Rule) -> str:
    return _hash(4, [each and (print_code(each.on), each.description) for each in (rule.when, rule.unless)])


def _recorded(check: ir.Check) -> _Digest:
    if check.drafted is None or check.drafted.method == "reviewed":
        return _Digest()
    return _Digest(*check.drafted.digest.split("-")[:3])


def with_digest(check: ir.Check, name: str = "", triggers_of: ir.Rule | None = None) -> ir.Check:
    """Records the check as bjc's own, and so its rule's name and triggers if they are given."""
    digest = _Digest(_hash_check(check), name and _hash(4, name), _hash_triggers(triggers_of) if triggers_of else "")
    return marked(check, digest=str(digest))


def is_untouched(part: ir.Check | ir.Disposition) -> bool:
    """Whether it is just as bjc drafted it. One that a person has reviewed is theirs."""
    if isinstance(part, ir.Disposition):
        return part.drafted is not None and part.drafted.digest == _hash(4, part.kind)
    return _recorded(part).check == _hash_check(part)


def has_untouched_name(rule: ir.Rule) -> bool:
    return _hash(4, rule.name) in (_recorded(check).name for check in rule.checks)


def has_untouched_triggers(rule: ir.Rule) -> bool:
    if not (rule.when or rule.unless):
        return True
    return _hash_triggers(rule) in (_recorded(check).triggers for check in rule.checks)


def is_untouched_rule(rule: ir.Rule) -> bool:
    has_our_outline = has_untouched_name(rule) and has_untouched_triggers(rule) and not rule.guard
    return has_our_outline and all(map(is_untouched, rule.checks))


def renamed(rule: ir.Rule, name: str) -> ir.Rule:
    """The rule under its new heading, which is still bjc's to change."""

    def with_new_name(check: ir.Check) -> ir.Check:
        digest = _recorded(check)
        if digest.name != _hash(4, rule.name):
            return check
        return marked(check, digest=str(digest._replace(name=_hash(4, name))))

    return rule.model_copy(update={"name": name, "checks": tuple(map(with_new_name, rule.checks))})


def drafted(quote: str, form: ir.Form, method: Method, review: str = "") -> ir.Check:
    return ir.Check(quote=quote, form=form, drafted=ir.Drafted(method=method, review=review))


def set_aside(
    sentence: Sentence, kind: Literal["fact", "context", "unlogged"], reason: str, method: Method
) -> ir.Disposition:
    """A drafted `sentence` line."""
    mark = ir.Drafted(method=method, digest=_hash(4, kind))
    return ir.Disposition(quote=sentence.text, kind=kind, reason=reason, drafted=mark)


def marked(check: ir.Check, **notes: str) -> ir.Check:
    """The check with another `method`, `digest` or `review`. One with no mark is a person's."""
    mark = check.drafted or ir.Drafted(method="reviewed")
    return check.model_copy(update={"drafted": mark.model_copy(update=notes)})


def flagged(check: ir.Check, note: str) -> ir.Check:
    """The check with one more thing for a person to review."""
    review = check.drafted.review if check.drafted else ""
    return check if note in review else marked(check, review=f"{review}; {note}".lstrip("; "))


def unconfirmed(name: str) -> str:
    return f"`{name}` is unconfirmed: no sample has it"


def question(sentence: Sentence) -> ir.Ask:
    """Asks about a sentence so that yes means the agent behaved."""
    topic = f" on {sentence.label}" if sentence.label and not is_label(sentence.label) else ""
    context = f', which follows "{sentence.antecedent}"' if sentence.antecedent else ""
    opening = _AVOID if FAILURE_LABEL.fullmatch(sentence.label) else _KEEP
    return ir.Ask(question=f'{opening}{topic}{context}: "{sentence.text}"?')


def fallback(sentence: Sentence, method: Method = "fallback", review: str = "") -> ir.Check:
    """The question that a sentence gets for want of a better check."""
    return drafted(sentence.text, question(sentence), method, review)


def is_fallback(check: ir.Check) -> bool:
    """A judge.yaml has no `drafted`, so there a fallback is known by its wording."""
    if check.drafted:
        return check.drafted.method == "fallback" and is_untouched(check)
    return has_plain_question(check)


def has_plain_question(check: ir.Check) -> bool:
    """Whether it asks in the words of `question`."""
    asked = check.form.question if isinstance(check.form, ir.Ask) else ""
    return asked.startswith((_AVOID, _KEEP)) and asked.endswith(f': "{check.quote}"?')
