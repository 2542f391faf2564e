"""Finds the sentences that wait for a drafter: those with no check, on which no one has decided."""

from bjc_compiler.drafting.dispositions import covered
from bjc_compiler.drafting.update import Change, Update
from bjc_compiler.spec import Section, Sentence, fold
from bjc_compiler.spec.normative import is_remark
from bjc_compiler.spec.wording import spelling


def with_pending(update: Update) -> list[Change]:
    """The update's changes, each with its waiting sentences."""
    for section in update.spec.sections:
        if main := update.main_change(section):
            _find_pending(update, section, main)
    # A section with nothing that looks like a rule is read only along with other work.
    has_work = not update.old.rules or any(_is_work(update, change) for change in update.changes)
    changes = []
    for change in update.changes:
        is_read_along = has_work and change.pending
        if change.old or _is_work(update, change) or is_read_along:
            changes.append(change)
    return changes


def _find_pending(update: Update, section: Section, main: Change) -> None:
    rules = [change.rule for change in update.changes if change.rule and change.section is section]
    settled = covered(section, rules) - update.to_redraft
    deleted = _with_deleted_checks(update, section)
    for sentence in section.sentences:
        if sentence in settled:
            continue
        if line := update.decided.get(fold(sentence.text)):
            if line.kind == "required":
                main.pending.append(sentence)
                if main.old and sentence not in update.to_redraft:
                    main.status = "changed"
        elif sentence in deleted:
            main.left_out.append(sentence)
        elif update.options.has_model or _may_matter(sentence):
            main.pending.append(sentence)
    if main.pending and main.status == "unchanged":
        main.status = "redrafted"


def _with_deleted_checks(update: Update, section: Section) -> set[Sentence]:
    """The sentences that the section's rules were drafted from, and that had no check and no `sentence` line."""
    rules = update.rules_of(section)
    if update.options.redrafts(section, rules):
        return set()
    bare = set()
    for rule in rules:
        # Rules that shared a section then, or do now, have its checks between them.
        partners = [other for other in update.old.rules if other.source == rule.source or other in rules]
        source = update.history.sources.get(rule.name, section)
        bare |= {spelling(each.text) for each in set(source.sentences) - covered(source, partners)}
    bare -= {spelling(each.quote) for each in update.old.dispositions}
    return {each for each in section.sentences if spelling(each.text) in bare} - update.to_redraft


def _may_matter(sentence: Sentence) -> bool:
    return sentence.normative or not is_remark(sentence)


def _is_work(update: Update, change: Change) -> bool:
    if change.old or (change.rule and change.rule.checks):
        is_a_mere_retry = change.status == "redrafted" and not (update.options.has_model or update.options.redraft)
        return change.status != "unchanged" and not is_a_mere_retry
    if update.old.version > 1 and not update.in_yaml:
        return any(_may_matter(each) or fold(each.text) in update.decided for each in change.pending)
    # Such a judge does not record the sections that were read and got no rule.
    return any(each.normative and not each.tentative for each in change.pending)
