"""each A has (conditions), and the evidence for an expression."""

from typing import Any

from bjc_compiler.codegen.prelude.checks import Check, cite, finding, named
from bjc_compiler.codegen.prelude.events import Hit
from bjc_compiler.codegen.prelude.expressions import LEFT_OUT, told
from bjc_compiler.codegen.prelude.supplied import USES_MEMORY


def explained(hit: Hit, values: dict[str, Any], memory: Any = None) -> Hit:
    """The hit, with the values that decided an expression, and the events that they were remembered from."""
    hit = hit | {"because": ", ".join(told(label, value) for label, value in values.items() if value is not LEFT_OUT)}
    if USES_MEMORY and memory is not None and (sources := memory.sources()):
        origins = [f"{place} is from {source['id']}" for place, source in sources.items()]
        more = [f"{len(origins) - 5} more were read"] * (len(origins) > 5)
        hit["because"] = "; ".join(filter(None, [hit["because"], ", ".join(origins[:5] + more)]))
        hit["sources"] = [cite(source, f"gave {place}", "memory") for place, source in sources.items()]
    return hit


class Has(Check):
    """each A has (conditions)"""

    last_broken: Any = None

    def each(self, hit: Hit, key: str) -> None:
        if not self.state.trying:
            self.cases += 1
            self.witness = self.witness or [(hit, "meets the conditions")]

    def unmet(self, hit: Hit, wanted: str, why_undecided: str) -> None:
        if why_undecided:
            self.doubt(hit, why_undecided, void=False)
            return
        found = finding("false", f"{named(hit)} does not meet: {wanted}", (hit, "fails a condition", "violation"))
        if self.state.trying:
            self.announce(found)
        elif self.last_broken == [hit["place"], hit["moment"]]:  # A second condition of the same case.
            self.found[-1]["reasoning"] += ", and " + found["reasoning"].removeprefix(f"{named(hit)} ")
            self.found[-1]["citations"] += found["citations"][1:]
        else:
            self.last_broken = [hit["place"], hit["moment"]]
            self.fail(found)
