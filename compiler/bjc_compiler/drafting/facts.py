"""Finds the checks that rest on something that the spec no longer says, though their own sentences are the same."""

import re

from bjc_compiler.drafting.definitions import names_used
from bjc_compiler.drafting.history import History
from bjc_compiler.spec.wording import figures, meaning, same_particulars
from bjc_grammar import ir
from bjc_grammar.ir import name_of
from bjc_grammar.printer import print_definition


class OutdatedFacts:
    """A `fact` line names the constants that hold it, as in "It is $now". One that names none serves its section."""

    def __init__(self, history: History, old: ir.Judge) -> None:
        self._history, self._old = history, old
        self._wordings: dict[str, str] = {}
        """For each outdated constant or memory, the words that it was written for."""
        self._unnamed: list[str] = []
        for rule in old.rules if old.constants else ():
            for check in rule.checks:
                self._note_changed_limit(check, rule)
        said = {meaning(sentence.text) for sentence in history.spec.sentences}
        defined = set(map(name_of, old.definitions))
        for line in old.dispositions:
            if line.kind == "fact" and meaning(line.quote) not in said:
                names = [name for name in re.findall(r"\$\w+", line.reason) if name in defined]
                self._wordings |= dict.fromkeys(names, line.quote)
                if not names:
                    self._unnamed.append(line.quote)

    def _note_changed_limit(self, check: ir.Check, rule: ir.Rule) -> None:
        """A constant that holds one sentence's numbers, such as a table of limits, may serve other sentences too."""
        fate = self._history.fate_of(check.quote, rule, self._history.homes.get(rule.name))
        if not fate or not fate.now or same_particulars(fate.old_wording, fate.new_wording):
            return
        used = names_used([check], self._old.definitions)
        for constant in self._old.constants:
            if name_of(constant) in used and figures(fate.old_wording) & figures(print_definition(constant)):
                self._wordings[name_of(constant)] = fate.old_wording

    def marked(self, check: ir.Check, rule: ir.Rule) -> ir.Check:
        """The check, marked `reworded` if it rests on such a fact. A question reads the spec itself."""
        if check.reworded or isinstance(check.form, ir.Ask):
            return check
        used = names_used([check], self._old.definitions)
        wordings = [wording for name, wording in self._wordings.items() if name in used]
        if source := self._history.sources.get(rule.name):
            wordings += filter(source.holds, self._unnamed)
        return check.model_copy(update={"reworded": wordings[0]}) if wordings else check
