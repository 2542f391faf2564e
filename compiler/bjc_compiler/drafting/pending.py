"""Finds the sentences that wait for a drafter: those with no check, on which no one has decided."""

from collections.abc import Sequence

from bjc_compiler.drafting.dispositions import covered
from bjc_compiler.drafting.update import Change, Update
from bjc_compiler.spec import Section, Sentence, fold
from bjc_compiler.spec.normative import is_remark
from bjc_compiler.spec.wording import spelling
from bjc_grammar import ir


def with_pending(update: Update) -> list[Change]:
    """The update's changes, each with its waiting sentences."""
    for section in update.spec.sections:
        if main := update.main_change(section):
            _find_pending(update, section, main)
    # A section with nothing that looks like a rule is read only along with other work.
    has_work = not update.old.rules or any(_is_work(update, change) for change in update.changes)
    return [each for each in update.changes if each.old or _is_work(update, each) or (has_work and each.pending)]


def _find_pending(update: Update, section: Section, main: Change) -> None:
    old_rules = [change.old for change in update.changes if change.old and change.section is section]
    redrafts = update.means.redrafts(section.name, *(rule.name for rule in old_rules))
    deleted = set() if redrafts else _deleted(update, section, old_rules)
    for sentence in _without_checks(update, section):
        if fold(sentence.text) in update.decided:
            if update.decided[fold(sentence.text)].kind == "required":
                _demand(update, sentence, main)
        elif sentence in deleted:
            main.left_out.append(sentence)
        elif update.means.model or _may_matter(sentence):
            main.pending.append(sentence)
    if main.pending and main.status == "unchanged":
        main.status = "redrafted"


def _demand(update: Update, sentence: Sentence, main: Change) -> None:
    main.pending.append(sentence)
    if main.old and sentence not in update.released:
        main.status = "changed"


def _without_checks(update: Update, section: Section) -> list[Sentence]:
    rules = [change.rule for change in update.changes if change.rule and change.section is section]
    settled = covered(section, [check for rule in rules for check in rule.checks]) - update.released
    return [sentence for sentence in section.sentences if sentence not in settled]


def _deleted(update: Update, section: Section, rules: Sequence[ir.Rule]) -> set[Sentence]:
    """The sentences that the section's rules were drafted from, and that had no check and no `sentence` line."""
    bare = set()
    for rule in rules:
        # Rules that shared a section then, or do now, have its checks between them.
        partners = [other for other in update.old.rules if other.source == rule.source or other in rules]
        checks = [check for partner in partners for check in partner.checks]
        source = update.history.sources.get(rule.name, section)
        quoted = covered(source, checks)
        bare |= {spelling(each.text) for each in source.sentences if each not in quoted}
    bare -= {spelling(each.quote) for each in update.old.dispositions}
    return {each for each in section.sentences if spelling(each.text) in bare} - update.released


def _may_matter(sentence: Sentence) -> bool:
    return sentence.normative or not is_remark(sentence)


def _is_work(update: Update, change: Change) -> bool:
    if change.old or (change.rule and change.rule.checks):
        is_a_mere_retry = change.status == "redrafted" and not (update.means.model or update.means.redraft)
        return change.status != "unchanged" and not is_a_mere_retry
    if update.old.version > 1 and not update.in_yaml:
        return any(_may_matter(each) or fold(each.text) in update.decided for each in change.pending)
    # Such a judge does not record the sections that were read and got no rule.
    return any(each.normative and not each.tentative for each in change.pending)
