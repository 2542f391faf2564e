"""Tells which section each old rule belongs to, and what the rule is now to be called."""

from collections.abc import Sequence

from bjc_compiler.drafting.task import has_untouched_name, is_untouched_rule
from bjc_compiler.spec import Section, Spec, fold
from bjc_grammar import ir


def match_sections(spec: Spec, rules: Sequence[ir.Rule]) -> dict[str, Section]:
    """Each rule's section: by its source, then its name, then most of its quotes. Either may have been renamed."""
    texts = {section.name: fold(section.text) for section in spec.sections}
    sources = {rule.name: fold(rule.source) for rule in rules if rule.source is not None}

    def by_name(rule: ir.Rule, section: Section) -> bool:
        return rule.name == section.name

    def by_source(rule: ir.Rule, section: Section) -> bool:
        return sources.get(rule.name) == texts[section.name]

    def by_both(rule: ir.Rule, section: Section) -> bool:
        return by_name(rule, section) and (by_source(rule, section) or not has_untouched_name(rule))

    def by_quotes(rule: ir.Rule, section: Section) -> bool:
        return rule.name in sources and 2 * sum(section.holds(each.quote) for each in rule.checks) >= len(rule.checks)

    matched: dict[str, Section] = {}
    for fits in (by_both, by_source, by_name, by_quotes):
        for rule in rules:
            likely = [] if rule.name in matched else [section for section in spec.sections if fits(rule, section)]
            if not likely:
                continue
            free = [section for section in likely if not any(section is taken for taken in matched.values())]
            # A rule that a person split off shares its section with others.
            shares = not is_untouched_rule(rule) or (fits is by_source and _has_its_own_quote(rule, rules))
            if found := free or (likely if shares else []):
                matched[rule.name] = found[0]
    return matched


def _has_its_own_quote(rule: ir.Rule, rules: Sequence[ir.Rule]) -> bool:
    others = {check.quote for other in rules if other is not rule for check in other.checks}
    return any(check.quote not in others for check in rule.checks)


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
