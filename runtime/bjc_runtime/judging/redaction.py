"""Masks the texts of a judgment, which may quote values from the log."""

from collections.abc import Callable, Sequence

from bjc_base.masking import Masker
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.evidence import knowing_secrets, masked_id, masked_text
from bjc_runtime.results import Clause, Judgment

_MOST_REMEMBERED = 4096


def _may_quote_values(rule: RuleInfo) -> bool:
    return rule["asks"] or any(fields or name.startswith("@") for name, fields in rule["actions"].items())


class Redactor:
    def __init__(self, masker: Masker, rules: Sequence[RuleInfo]) -> None:
        self._masker = masker
        self._quoting_values = {rule["name"] for rule in rules if _may_quote_values(rule)}
        self._harmless: set[str] = set()
        """Texts that masking left as they were. Event ids, roles and reasons recur from one trajectory to the next."""

    def redact(self, judgment: Judgment, trajectory: Trajectory) -> None:
        judgment["trajectoryId"] = masked_id(trajectory.id, self._masker)
        harmless = self._harmless
        for rule in judgment["metaBehaviors"]:
            for clause in rule["clauses"]:
                if clause["quote"] not in harmless:
                    clause["quote"] = self._masked(clause["quote"], masked_text)
                if "reasoning" in clause:
                    self._mask_reasoning(clause, trajectory, rule["name"])
                for citation in clause["citations"]:
                    if citation["eventId"] not in harmless:
                        citation["eventId"] = self._masked(citation["eventId"], masked_id)
                    if citation["description"] not in harmless:
                        citation["description"] = self._masked(citation["description"], masked_text)

    def _mask_reasoning(self, clause: Clause, trajectory: Trajectory, rule: str) -> None:
        if clause["citations"] and rule in self._quoting_values:
            # A password in a sentence looks like any word, so it is known by the cited event that it came from.
            cited = {citation["eventId"] for citation in clause["citations"]}
            masker = knowing_secrets(self._masker, [event for event in trajectory.events if event.id in cited])
            if masker is not self._masker:
                clause["reasoning"] = masker.text(clause["reasoning"])
                for citation in clause["citations"]:
                    citation["description"] = masker.text(citation["description"])
        if clause["reasoning"] not in self._harmless:
            clause["reasoning"] = self._masked(clause["reasoning"], masked_text)

    def _masked(self, text: str, mask: Callable[[str, Masker], str]) -> str:
        masked = mask(text, self._masker)
        if masked == text and len(self._harmless) < _MOST_REMEMBERED:
            self._harmless.add(text)
        return masked
