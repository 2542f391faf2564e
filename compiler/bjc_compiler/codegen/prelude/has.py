"""each A has (conditions)"""

from typing import Any

from bjc_compiler.codegen.prelude.checks import Check, finding, named
from bjc_compiler.codegen.prelude.events import Hit


class Has(Check):
    """each A has (conditions)"""

    last_broken: Any = None

    def each(self, hit: Hit, key: str) -> None:
        if not self.state.trying:
            self.cases += 1
            self.witness = self.witness or [(hit, "meets the conditions")]

    def unmet(self, hit: Hit, wanted: str, why_undecided: str) -> None:
        """Takes a hit that is `explained`."""
        if why_undecided:
            self.doubt(hit, why_undecided, void=False)
            return
        failed = hit["failed"]
        fault = f": {'; '.join(failed)}" if failed else f" does not meet: {wanted}"
        found = finding("false", named(hit) + fault, (hit, failed[0] if failed else "fails a condition", "violation"))
        fault = found["reasoning"].removeprefix(named(hit))  # Now with the values that explain it.
        found["alike"] = [named(hit), fault]  # For `reasons_for`, which does not repeat a fault.
        case = [hit["place"], hit["moment"]]
        if self.state.trying:
            self.fail(found)
        elif case != self.last_broken:
            self.fail(found)
            self.last_broken = case
        else:  # A second condition of the same case.
            first = self.found[-1]
            first["reasoning"] += "; and " + fault.lstrip(": ")
            first["alike"][1] += fault
            first["citations"] += found["citations"][1:]
