"""Where the user asked for a command's result to go."""

from pathlib import Path
from typing import NamedTuple

from bjc_base.files import refuse_overwriting
from bjc_base.output_kinds import refuse_other_kinds


class Outputs(NamedTuple):
    """Each field is the option of that name."""

    json: bool = False
    jsonl: bool = False
    out: Path | None = None
    markdown: Path | None = None
    junit: Path | None = None
    html: Path | None = None
    open: bool = False
    comment: bool = False
    no_fail: bool = False

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.out, self.markdown, self.junit, self.html) if path]

    @property
    def prints_json(self) -> bool:
        return self.json or self.jsonl

    @property
    def has_page(self) -> bool:
        return self.open or self.html is not None

    def protect(self, *inputs: Path | None) -> None:
        """Refuses, before any work is done, a file that would replace an input or a file of another kind."""
        refuse_overwriting(self.files, [path for path in inputs if path])
        refuse_other_kinds(result=self.out, html=self.html, markdown=self.markdown, junit=self.junit)
