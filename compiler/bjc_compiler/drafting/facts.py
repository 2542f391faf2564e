"""Finds the checks that rest on something that the spec no longer says, though their own sentences are the same."""

import re
from collections.abc import Iterator, Mapping

from bjc_compiler.drafting.definitions import names_used
from bjc_compiler.drafting.rewording import History
from bjc_compiler.spec import Section
from bjc_compiler.spec.wording import figures, meaning, same_particulars
from bjc_grammar import ir
from bjc_grammar.ir import name_of
from bjc_grammar.printer import print_definition


class OutdatedFacts:
    """A `fact` line names the constants that hold it, as in "It is $now". One that names none serves its section."""

    def __init__(self, history: History, old: ir.Judge, homes: Mapping[str, Section]) -> None:
        self._history, self._old = history, old
        said = {meaning(sentence.text) for sentence in history.spec.sentences}
        defined = set(map(name_of, old.definitions))
        self._wordings = dict(self._from_changed_limits(homes))
        """For each outdated constant or memory, the words that it was written for."""
        self._unnamed: list[str] = []
        for line in old.dispositions:
            if line.kind == "fact" and meaning(line.quote) not in said:
                names = [name for name in re.findall(r"\$\w+", line.reason) if name in defined]
                self._wordings |= dict.fromkeys(names, line.quote)
                if not names:
                    self._unnamed.append(line.quote)

    def marked(self, check: ir.Check, rule: ir.Rule) -> ir.Check:
        """The check, marked `reworded` if it rests on such a fact. A question reads the spec itself."""
        if check.reworded or isinstance(check.form, ir.Ask):
            return check
        used = names_used([check], self._old.definitions) if self._wordings else ()
        wordings = [wording for name, wording in self._wordings.items() if name in used]
        if source := self._history.sources.get(rule.name):
            wordings += filter(source.holds, self._unnamed)
        return check.model_copy(update={"reworded": wordings[0]}) if wordings else check

    def _from_changed_limits(self, homes: Mapping[str, Section]) -> Iterator[tuple[str, str]]:
        """A constant that holds one sentence's numbers, such as a table of limits, may serve other sentences too."""
        for rule in self._old.rules if self._old.constants else ():
            for check in rule.checks:
                followed = self._history.follow(check.quote, rule, homes.get(rule.name))
                if not (followed and followed.now) or same_particulars(followed.old_wording, followed.new_wording):
                    continue
                used = names_used([check], self._old.definitions)
                for constant in self._old.constants:
                    holds_them = figures(followed.old_wording) & figures(print_definition(constant))
                    if holds_them and name_of(constant) in used:
                        yield name_of(constant), followed.old_wording
