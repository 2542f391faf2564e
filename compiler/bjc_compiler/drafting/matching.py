"""Tells which section each old rule belongs to, and what the rule is now to be called."""

from collections.abc import Sequence

from bjc_compiler.drafting.rewording import Followed, History
from bjc_compiler.drafting.task import has_untouched_name, is_untouched_rule
from bjc_compiler.spec import Section, fold
from bjc_grammar import ir


def match_sections(history: History, rules: Sequence[ir.Rule]) -> dict[str, Section]:
    """Each rule's section: by its source, then its name, then most of its sentences. Either may have been renamed."""
    texts = {section.name: fold(section.text) for section in history.spec.sections}
    sources = {name: fold(source.text) for name, source in history.sources.items()}

    def by_name(rule: ir.Rule, section: Section) -> bool:
        return rule.name == section.name

    def by_source(rule: ir.Rule, section: Section) -> bool:
        return sources.get(rule.name) == texts[section.name]

    def by_both(rule: ir.Rule, section: Section) -> bool:
        return by_name(rule, section) and (by_source(rule, section) or not has_untouched_name(rule))

    def by_sentences(rule: ir.Rule, section: Section) -> bool:
        if rule.name not in went:
            went[rule.name] = [history.follow(check.quote, rule, None) for check in rule.checks]
        here = [each for each in went[rule.name] if each and each.section is section]
        return 2 * len(here) >= len(rule.checks)

    went: dict[str, list[Followed | None]] = {}
    matched: dict[str, Section] = {}
    for fits in (by_both, by_source, by_name, by_sentences):
        for rule in rules:
            likely = [] if rule.name in matched else [each for each in history.spec.sections if fits(rule, each)]
            if likely and (section := _choose(rule, likely, matched, rules, same_source=fits is by_source)):
                matched[rule.name] = section
    return matched


def _choose(
    rule: ir.Rule, likely: list[Section], matched: dict[str, Section], rules: Sequence[ir.Rule], *, same_source: bool
) -> Section | None:
    """A section that has no rule yet. Failing that, a rule that a person split off shares its section."""
    taken = {section.name for section in matched.values()}
    if free := [section for section in likely if section.name not in taken]:
        return free[0]
    others = {check.quote for other in rules if other is not rule for check in other.checks}
    has_its_own_quote = any(check.quote not in others for check in rule.checks)
    return likely[0] if not is_untouched_rule(rule) or (same_source and has_its_own_quote) else None


def rule_names(rules: Sequence[ir.Rule], sections: dict[str, Section]) -> dict[str, str]:
    """Each staying rule's name: its heading, unless a person named it or another rule is to have that name."""
    following = [rule for rule in rules if rule.name in sections and has_untouched_name(rule)]
    taken = {rule.name for rule in rules if rule not in following}
    taken |= {rule.name for rule in following if rule.name == sections[rule.name].name}
    names = {rule.name: rule.name for rule in rules}
    for rule in following:
        if (heading := sections[rule.name].name) not in taken:
            names[rule.name] = heading
            taken.add(heading)
    return names if len(set(names.values())) == len(names) else {}
