"""Whether a judge is still the judge of a spec. It drafts nothing, so it is quick enough to ask before each run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bjc_base.errors import BjcError
from bjc_base.text import one_line
from bjc_compiler.spec.quotes import fold
from bjc_compiler.spec.reader import INSTRUCTION_FILES, parse_source, read_spec
from bjc_compiler.spec.structure import Section, Sentence, Spec
from bjc_compiler.spec.wording import in_full, is_particular, meaning, replaced_words, substance
from bjc_grammar import ir

_SKIP = re.compile(r'^[ \t]*#[ \t]*skip[ \t]+("(?:[^"\\\n]|\\["\\])*")', re.M)
_GONE = 'the spec no longer says "{}"'
_ADDED = 'the spec now says "{}"'


def skipped_sections(judge_text: str) -> set[str]:
    """The headings that the judge's `# skip "Heading"` comments name."""
    return {json.loads(name, strict=False) for name in _SKIP.findall(judge_text)}


def is_spec_of(spec: Spec, judge: ir.Judge) -> bool:
    """Whether it holds most of the judge's quotes, or has the judge's name and is the likeliest file to be meant."""
    if _holds_most_quotes(spec, judge):
        return True
    # AGENTS.md and CLAUDE.md take the name of their folder, as a BEHAVIOR.md beside them may.
    others = (each for each in _namesakes(spec.path.parent, judge) if each.path.name != spec.path.name)
    return _has_its_name(spec, judge) and not any(_holds_most_quotes(other, judge) for other in others)


def spec_beside(judge_path: Path, judge: ir.Judge) -> Spec | None:
    """The Markdown file in the judge's folder that has its name. Of several, its quotes decide."""
    named = list(_namesakes(judge_path.parent, judge))
    likely = [spec for spec in named if _holds_most_quotes(spec, judge)]
    # A file of instructions that merely lies in a folder of the judge's name is not taken for its spec.
    likely += [spec for spec in named if spec.path.name.lower() not in INSTRUCTION_FILES]
    return likely[0] if likely else None


def _namesakes(folder: Path, judge: ir.Judge) -> Iterator[Spec]:
    for path in sorted(folder.glob("*.[mM][dD]")):
        with suppress(BjcError):
            if _has_its_name(spec := read_spec(path), judge):
                yield spec


def _has_its_name(spec: Spec, judge: ir.Judge) -> bool:
    return judge.behavior in (spec.name, spec.path.stem)


def _holds_most_quotes(spec: Spec, judge: ir.Judge) -> bool:
    quotes = [check.quote for check in judge.checks]
    return 2 * sum(map(spec.holds, quotes)) > len(quotes)


def changes_in_meaning(spec: Spec, judge: ir.Judge, judge_text: str = "") -> list[str]:
    """What has changed since the judge was compiled, a line for each sentence. Empty if nothing is known to have.

    A drafted rule keeps the text that it came from, so any edit to that shows. A rule written by hand may quote
    loosely, and may leave sentences unchecked on purpose, so there only some edits do.
    """
    sources = {rule.name: substance(parse_source(rule.source or "")) for rule in judge.rules if _is_drafted(rule)}
    changes = [_GONE.format(one_line(text, 100)) for text in _gone(spec, judge, sources)]
    if sources or _follows_the_headings(spec, judge):
        added = _added(spec, judge, sources, skipped_sections(judge_text))
        changes += [_ADDED.format(one_line(sentence.text, 100)) for sentence in added]
    if judge.version > 1:  # Version 1 has no `sentence` lines by which to leave a sentence out.
        changes += _changes_under_hand_written_rules(spec, judge)
    return list(dict.fromkeys(changes))


def _changes_under_hand_written_rules(spec: Spec, judge: ir.Judge) -> Iterator[str]:
    """A sentence with no check is news if the rule's `source` lacks it, or if it has taken a quoted one's place."""
    by_hand = {rule.name: rule for rule in judge.rules if not _is_drafted(rule)}
    if not by_hand:
        return
    quoted: set[Sentence] = set()
    for rule in judge.rules:
        for check in rule.checks:
            quoted.update(spec.quoted(rule.name, check.quote))
    set_aside = {fold(line.quote) for line in judge.dispositions}
    quotes_exactly = _holds_most_quotes(spec, judge)
    for section in spec.sections:
        unchecked = [each.text for each in section.normative if each not in quoted and fold(each.text) not in set_aside]
        if unchecked and (its_rule := by_hand.get(section.name)):
            yield from _explained_by_an_edit(unchecked, its_rule, spec, quotes_exactly=quotes_exactly)


def _explained_by_an_edit(unchecked: list[str], rule: ir.Rule, spec: Spec, *, quotes_exactly: bool) -> list[str]:
    if rule.source is not None:
        known = {meaning(sentence.text) for sentence in parse_source(rule.source).sentences}
        return [_ADDED.format(one_line(text, 100)) for text in unchecked if meaning(text) not in known]
    gone = [check.quote for check in rule.checks if quotes_exactly and not _says(spec, check.quote)]
    return [_GONE.format(one_line(quote, 100)) for quote in gone]


def _follows_the_headings(spec: Spec, judge: ir.Judge) -> bool:
    """As a pack does. A section with no rule is then an oversight. Other judges may cover a part on purpose."""
    headings = {section.name for section in spec.sections}
    return judge.version > 1 and all(rule.name in headings for rule in judge.rules)


def _is_drafted(rule: ir.Rule) -> bool:
    return rule.source is not None and any(check.drafted for check in rule.checks)


def _gone(spec: Spec, judge: ir.Judge, sources: dict[str, list[Sentence]]) -> Iterator[str]:
    now = {meaning(in_full(sentence)) for sentence in spec.sentences}
    for before in sources.values():
        yield from (sentence.text for sentence in before if meaning(in_full(sentence)) not in now)
    yield from (each.quote for each in judge.dispositions if each.kind == "fact" and not _says(spec, each.quote))
    yield from _edited_quotes(spec, judge)


def _says(spec: Spec, text: str) -> bool:
    """Capitals and punctuation aside."""
    return spec.holds(text) or f" {' '.join(meaning(text))} " in f" {' '.join(meaning(spec.text))} "


def _edited_quotes(spec: Spec, judge: ir.Judge) -> Iterator[str]:
    """A check written by hand shows an edit if its quote, or its rule's `source`, is now a few words off the spec.

    In a judge that quotes loosely, a few words off proves nothing, unless they are numbers or names in backticks.
    """
    quotes_exactly = _holds_most_quotes(spec, judge)
    for rule in judge.rules:
        quotes = [check.quote for check in rule.checks if not check.drafted]
        if rule.source and not _is_drafted(rule):
            quotes += [sentence.text for sentence in parse_source(rule.source).sentences if sentence.normative]
        for quote in quotes:
            if not _says(spec, quote) and _has_an_edit_of(spec, quote, any_words=quotes_exactly):
                yield quote


def _has_an_edit_of(spec: Spec, quote: str, *, any_words: bool) -> bool:
    passages = [sentence.text for sentence in spec.sentences]
    passages += [section.text for section in spec.sections]  # A quote may run over several sentences.
    for passage in passages:
        replaced = replaced_words(quote, passage)
        if replaced is None:
            continue
        only_particulars = bool(replaced) and all(map(is_particular, replaced))
        if any_words or only_particulars:
            return True
    return False


def _added(spec: Spec, judge: ir.Judge, sources: dict[str, list[Sentence]], skipped: set[str]) -> Iterator[Sentence]:
    """The sentences that the judge knows nothing of: in a section that it has a rule for, or in a new one."""
    drafted_from = [{meaning(sentence.text) for sentence in sentences} for sentences in sources.values()]
    known = {meaning(each.quote) for each in judge.dispositions}.union(*drafted_from)
    for section in spec.sections:
        unknown = [sentence for sentence in substance(section) if meaning(sentence.text) not in known]
        if not unknown or section.name in skipped or _is_written_by_hand(section, judge):
            continue
        if section.name in sources or _holds_a_source(section, drafted_from):
            yield from unknown
        elif judge.version > 1:  # Version 1 does not record which sections were read and left without a rule.
            yield from (sentence for sentence in unknown if sentence.normative)


def _holds_a_source(section: Section, sources: list[set[tuple[str, ...]]]) -> bool:
    """Most of one, as after its heading has changed."""
    said = {meaning(sentence.text) for sentence in section.sentences}
    return any(2 * len(source & said) > len(source) for source in sources)


def _is_written_by_hand(section: Section, judge: ir.Judge) -> bool:
    """Whether a rule that no compile keeps up to date is about this section."""
    for rule in judge.rules:
        if _is_drafted(rule):
            continue
        if rule.name == section.name or any(section.holds(check.quote) for check in rule.checks):
            return True
    return False
