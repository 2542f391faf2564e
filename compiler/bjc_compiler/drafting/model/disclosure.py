"""What a model may be told of the samples: names, and a few short values that recur."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from bjc_base.masking import Masker
from bjc_base.text import one_line
from bjc_compiler.analysis.names import declared_fields
from bjc_compiler.drafting.samples import Samples
from bjc_grammar.spelling import write_value
from bjc_runtime.events import Event, Tool, Trajectory
from bjc_runtime.traces.vocabulary import FieldUse, Vocabulary

_MOST_VALUES = 8
_MOST_FIELDS = 30
_MOST_EVENTS = 60
_PLAIN_VALUE = re.compile(r"(?!.*\d{3})(?=.{1,40}$)[\w().-]+(?: [\w().-]+){0,3}")
_PROPER_NAME = re.compile(r"\b[A-Z][a-z]+ [A-Z]")
_PRIVATE_FIELD = re.compile(
    r"name|mail|phone|address|street|city|zip|postal|birth|dob|ssn|passport|secret|password|passphrase|token|credential"
    r"|(?:^|[._])(?:id|ids|key|pin|cvv|card|to|cc|from)(?:$|[._])|user|customer|patient|person|employee|recipient|author|owner"
    r"|passenger|guest|contact|sender|assignee|candidate|applicant|member\b|login|handle|location"
    r"|message|text|body|content|note|comment|summary|subject|query|prompt|thought|diagnos",
    re.I,
)


class Disclosure:
    def __init__(self, samples: Samples, masker: Masker) -> None:
        self._vocabulary, self._masker = samples.vocabulary, masker
        self._runs_with: Counter[tuple[str, ...]] = Counter()
        # A run that is there twice makes none of its values recur.
        for run in {repr([(each.content, each.metadata) for each in run.events]): run for run in samples.runs}.values():
            for action, use in Vocabulary.of([run]).actions.items():
                for path, seen in use.fields.items():
                    self._runs_with.update([(action, path), *((action, path, value) for value in seen.values)])

    def vocabulary(self, spec_text: str) -> str:
        """Values that the spec itself holds are no news to the model, so those are shown too."""
        lines = []
        for action, use in sorted(self._vocabulary.actions.items()):
            fails = ", can have @error = true" * bool(use.errors)
            lines.append(f"{action}  (by {' or '.join(sorted(use.actors))}{fails})")
            paths = [path for path in use.fields if action != "message" and self._is_schema(action, path)]
            for path in sorted(paths, key=lambda path: path.count("."))[:_MOST_FIELDS]:
                lines.append(f"  {path}{self._values(action, path, use.fields[path], spec_text)}")
        tools = [line for _, tool in sorted(self._vocabulary.tools.items()) for line in _definition(tool)]
        parts = {"Actions in the sample logs, with their fields": lines, "Tool definitions": tools}
        found = [f"{title}:\n" + "\n".join(part) for title, part in parts.items() if part]
        return "\n\n".join(found) or "There are no samples: use only names that the spec gives in backticks."

    def outline(self, run: Trajectory) -> str:
        """The run's actions in order, with the values that may be shown."""
        steps = [step for step, _ in groupby(map(self._event, run.events))]
        rest = f", and {len(steps) - _MOST_EVENTS} more" * (len(steps) > _MOST_EVENTS)
        return ", ".join(steps[:_MOST_EVENTS]) + rest + ("" if run.complete else " (cut short)")

    def _event(self, event: Event) -> str:
        if event.action == "message":
            return f"{event.actor}:message"
        shown = [
            f"{key} = {write_value(value)}"
            for key, value in (event.metadata or {}).items()
            if isinstance(value, str | bool)
            and key in self._vocabulary.actions[event.action].fields
            and self._is_schema(event.action, key)
            and self._may_show(event.action, key, value if isinstance(value, str) else write_value(value))
        ]
        return event.action + f"({', '.join(shown)})" * bool(shown)

    def _is_schema(self, action: str, path: str) -> bool:
        """A key that only one run has, deep in an object, may be data such as a person's name."""
        return "`" not in path and ("." not in path or self._runs_with[action, path] > 1)

    def _may_show(self, action: str, path: str, value: str, spec_text: str = "") -> bool:
        if not _PLAIN_VALUE.fullmatch(value) or self._masker.text(value) != value:
            return False
        if value in ("true", "false") or (len(value) > 2 and re.search(rf"\b{re.escape(value)}\b", spec_text)):
            return True
        use = self._vocabulary.actions[action].fields.get(path)
        private = _PRIVATE_FIELD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path)) or re.search(
            "address|profile", action
        )
        private = private or _PROPER_NAME.search(value)
        few = use is not None and len(use.values) <= 2 * _MOST_VALUES
        return few and not private and self._runs_with[action, path, value] > 1

    def _values(self, action: str, path: str, use: FieldUse, spec_text: str) -> str:
        if use.values and all(re.fullmatch(r"-?\d+(\.\d+)?", value) for value in use.values):
            return ": numeric"
        shown = sorted(value for value in use.values if self._may_show(action, path, value, spec_text))[:_MOST_VALUES]
        more = ", ..." * (len(shown) < len(use.values) or use.has_more)
        return f": {', '.join(map(write_value, shown))}{more}" if shown else ""


def _definition(tool: Tool) -> Iterator[str]:
    yield f"{tool.name}  {one_line(Masker().text(tool.description), 200)}".rstrip()
    for path, use in list(declared_fields(tool.parameters))[1:_MOST_FIELDS]:
        yield f"  {'.'.join(path)}" + f": {', '.join(map(write_value, use.typical(_MOST_VALUES)))}" * bool(use.values)
