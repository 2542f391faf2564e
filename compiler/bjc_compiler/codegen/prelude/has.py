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
        why = f": {'; '.join(hit['failed'])}" if hit["failed"] else f" does not meet: {wanted}"
        found = finding("false", named(hit) + why, (hit, [*hit["failed"], "fails a condition"][0], "violation"))
        found["alike"] = [named(hit), found["reasoning"].removeprefix(named(hit))]
        if self.state.trying or self.last_broken != [hit["place"], hit["moment"]]:
            self.fail(found)
        else:  # A second condition of the same case.
            first = self.found[-1]
            first["reasoning"] += "; and " + found["alike"][1].lstrip(": ")
            first["alike"][1] += found["alike"][1]
            first["citations"] += found["citations"][1:]
        if not self.state.trying:
            self.last_broken = [hit["place"], hit["moment"]]
