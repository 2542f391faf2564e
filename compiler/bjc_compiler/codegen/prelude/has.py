"""each A has (conditions)"""

from bjc_compiler.codegen.prelude.checks import Finding, Recording, Trial, cite, named
from bjc_compiler.codegen.prelude.events import Hit
from bjc_compiler.codegen.prelude.truth import Key
from bjc_compiler.codegen.prelude.values import shown


class Has(Recording):
    """each A has (conditions)"""

    def each(self, hit: Hit, key: Key, trial: Trial | None) -> None:
        if self.witness is None and trial is None:
            self.witness = ((hit, "meets the conditions"),)

    def lacks(self, hit: Hit, key: Key, trial: Trial | None, fields: dict[str, object]) -> None:
        reasoning = f"{named(hit.event)} does not meet: {self.wanted}"
        if fields:
            reasoning += f" ({', '.join(f'{name} is {shown(value)}' for name, value in fields.items())})"
        self.fail(Finding(hit.step, reasoning, [cite(hit.event, "does not meet the conditions")]), trial)
