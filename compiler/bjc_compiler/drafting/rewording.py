"""Follows a sentence through an edit, so that a person's check on it stays live."""

from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from bjc_base.text import one_line
from bjc_compiler.drafting.offline.quantities import figures
from bjc_compiler.drafting.offline.words import stem_set
from bjc_compiler.drafting.task import flagged, has_untouched_name, is_fallback, is_untouched
from bjc_compiler.spec import Section, Sentence, Spec, fold, parse_spec
from bjc_compiler.spec.quotes import code_spans
from bjc_grammar import ir

_NEGATIONS = stem_set("never not no don doesn")
_SHARED_WORDS, _SHARED_LETTERS = 0.5, 0.8


def sections_of(source: str | None) -> Sequence[Section]:
    """A rule's source, read as a spec."""
    return parse_spec(f"## Section\n{source or ''}", Path()).sections


def still_says(section: Section, quote: str, rule: ir.Rule) -> bool:
    respelled = code_spans(rule.source or "") - code_spans(section.text)
    return section.holds(quote) and not respelled & code_spans(quote)


def same_particulars(old: str, new: str) -> bool:
    """Whether two wordings have the same numbers, and the same names in backticks."""
    return (figures(old), code_spans(old)) == (figures(new), code_spans(new))


def requoted(rule: ir.Rule, home: Section | None, spec: Spec, rules: Collection[ir.Rule]) -> ir.Rule:
    """The rule, with each check of a person's quoting what its sentence has become."""
    checks = []
    for check in rule.checks:
        ours = is_untouched(check) or is_fallback(check) or (home and still_says(home, check.quote, rule))
        if not ours and (quote := _new_quote(check.quote, rule, home, spec, rules)):
            note = f'the spec said "{one_line(check.quote, 200)}": see that the check fits the new wording'
            checks.append(flagged(check, note).model_copy(update={"quote": quote}))
        else:
            checks.append(check)
    return rule.model_copy(update={"checks": tuple(checks)})


def _new_quote(quote: str, rule: ir.Rule, home: Section | None, spec: Spec, rules: Collection[ir.Rule]) -> str:
    old = [sentence.text for section in sections_of(rule.source) for sentence in section.quoted(quote)]
    if home and not old and fold(quote) in fold(rule.name) and has_untouched_name(rule):
        return home.name
    found = _successors(old, home.sentences, [rule]) if home else []
    if not found and not any(still_says(section, quote, rule) for section in spec.sections):
        found = _successors(old, spec.sentences, rules)
    return " ".join(found) if spec.holds(" ".join(found)) else next(iter(found), "")


def _successors(old: Sequence[str], sentences: Sequence[Sentence], rules: Collection[ir.Rule]) -> list[str]:
    """What the old sentences now are. One that stood in the rules' sources already is no edit of another."""
    known = (
        {each.text for rule in rules for section in sections_of(rule.source) for each in section.sentences}
        if old
        else ()
    )
    found = []
    for text in old:
        ranked = [
            (_likeness(text, each.text), each) for each in sentences if each.text == text or each.text not in known
        ]
        if alike := [(each.normative, likeness, each.text) for likeness, each in ranked if likeness]:
            found.append(max(alike)[-1])
    return list(dict.fromkeys(found))


def _likeness(old: str, new: str) -> float:
    """Zero for another sentence altogether. Letters catch a mended typo, and words a new order or an added clause."""
    before, after = stem_set(old) - _NEGATIONS, stem_set(new) - _NEGATIONS
    words = len(before & after) / (min(len(before), len(after)) or 1)
    letters = SequenceMatcher(None, fold(old), fold(new), autojunk=False).ratio()
    return words + letters if words >= _SHARED_WORDS or letters >= _SHARED_LETTERS else 0
