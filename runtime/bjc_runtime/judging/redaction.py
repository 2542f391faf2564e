"""Masks the texts of a judgment, which may quote values from the log."""

from collections.abc import Callable, Sequence

from bjc_base.masking import Masker
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.evidence import knowing_secrets, masked_id, masked_text
from bjc_runtime.results import Clause, Judgment

_MOST_REMEMBERED = 4096


def _may_show_values(clause: Clause, rule: RuleInfo) -> bool:
    if "skipped" in clause and clause["verdict"] == "na":
        return False
    if clause["check"] is None or clause["verdict"] == "error":
        return True
    return rule["checks"][clause["check"]].get("shows_values", True)


def _mask_repeated_secrets(clauses: list[Clause], trajectory: Trajectory, masker: Masker) -> None:
    """A password in a sentence looks like any word. It is known only by the event that names it, cited or not."""
    run_masker = knowing_secrets(masker, trajectory.events)
    if run_masker is masker:
        return
    for clause in clauses:
        clause["reasoning"] = run_masker.text(clause["reasoning"])
        for citation in clause["citations"]:
            citation["description"] = run_masker.text(citation["description"])


class Redactor:
    def __init__(self, masker: Masker, rules: Sequence[RuleInfo]) -> None:
        self._masker = masker
        self._rules = rules
        self._harmless: set[str] = set()
        """Texts that masking left as they were. Event ids, roles and reasons recur from one trajectory to the next."""

    def redact(self, judgment: Judgment, trajectory: Trajectory) -> None:
        judgment["trajectoryId"] = masked_id(trajectory.id, self._masker)
        clauses, showing_values = [], []
        for rule, result in zip(self._rules, judgment["metaBehaviors"], strict=True):
            for clause in result["clauses"]:
                clauses.append(clause)
                if "reasoning" in clause and _may_show_values(clause, rule):
                    showing_values.append(clause)
        if showing_values:  # Searching a run costs as much as judging it.
            _mask_repeated_secrets(showing_values, trajectory, self._masker)
        self._mask_and_cut(clauses)

    def _mask_and_cut(self, clauses: list[Clause]) -> None:
        harmless = self._harmless
        for clause in clauses:
            if clause["quote"] not in harmless:
                clause["quote"] = self._masked(clause["quote"], masked_text)
            if "reasoning" in clause and clause["reasoning"] not in harmless:
                clause["reasoning"] = self._masked(clause["reasoning"], masked_text)
            for citation in clause["citations"]:
                if citation["eventId"] not in harmless:
                    citation["eventId"] = self._masked(citation["eventId"], masked_id)
                if citation["description"] not in harmless:
                    citation["description"] = self._masked(citation["description"], masked_text)

    def _masked(self, text: str, mask: Callable[[str, Masker], str]) -> str:
        masked = mask(text, self._masker)
        if masked == text and len(self._harmless) < _MOST_REMEMBERED:
            self._harmless.add(text)
        return masked
