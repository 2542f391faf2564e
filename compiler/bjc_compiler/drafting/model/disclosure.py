"""What a model may be told of the samples: their names and shapes, a few plain values, and the form of the rest."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from bjc_base.masking import Masker
from bjc_base.text import one_line
from bjc_compiler.analysis.names import declared_fields
from bjc_compiler.drafting.samples import Samples
from bjc_grammar.spelling import write_value
from bjc_runtime.events import Event, Tool

_MOST_VALUES = 12
_MOST_FORMS = 4
_MOST_FIELDS = 50
_MOST_KEPT = 300
"""Of one field's different values, and of one list's items."""
_DEPTH = 6
_PLAIN_VALUE = re.compile(r"(?!.*\d{3})(?=.{1,40}$)[\w().-]+(?: [\w().-]+){0,3}")
_PROPER_NAME = re.compile(r"\b[A-Z][a-z]+ [A-Z]")
_ID = re.compile(r"(?=.*\d)(?:[\w#.:+-]{1,48}|[\d-]{10} [\d:.+Z-]{5,21})")
_PRIVATE_FIELD = re.compile(
    r"name|mail|phone|address|street|city|zip|postal|birth|dob|ssn|passport|secret|password|passphrase|token|credential"
    r"|(?:^|[._])(?:id|ids|key|pin|cvv|card|to|cc|from)(?:$|[._])|user|customer|patient|person|employee|recipient|author|owner"
    r"|passenger|guest|contact|sender|assignee|candidate|applicant|member\b|login|handle|location|last_?four|otp|salary"
    r"|message|text|body|content|note|comment|summary|subject|query|prompt|thought|diagnos",
    re.I,
)

FieldPath = tuple[str, ...]
"""An action, and then the keys that lead to a value. `*` is any item of a list, or of an object keyed by ids."""


@dataclass
class _FieldSample:
    """What the samples hold at one path. Each count is of runs."""

    runs: int = 0
    kinds: set[str] = field(default_factory=set)
    texts: Counter[str] = field(default_factory=Counter)
    keys: set[str] = field(default_factory=set)
    """Of an object that is keyed by ids."""


def is_private(name: str) -> bool:
    return bool(_PRIVATE_FIELD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def is_id(key: str) -> bool:
    return sum(map(str.isdigit, key)) >= 2


def value_of(event: Event) -> tuple[FieldPath, Any]:
    """The event's fields, or failing those its text, as JSON if it is that. The path says which."""
    if event.metadata or not event.content:
        return (event.action,), event.metadata or {}
    if event.content.lstrip()[:1] in "[{":
        with suppress(ValueError, RecursionError):
            return (event.action, "@value"), json.loads(event.content)
    return (event.action, "@value"), event.content


def walk(path: FieldPath, value: Any) -> Iterator[tuple[FieldPath, Any]]:
    """The value, and all that it holds."""
    yield path, value
    if len(path) > _DEPTH:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from walk((*path, "*" if is_id(key) else key), item)
    elif isinstance(value, list):
        for item in value[:_MOST_KEPT]:
            yield from walk((*path, "*"), item)


class Disclosure:
    """Values that the spec itself holds are no news to the model, so those are shown too."""

    def __init__(self, samples: Samples, masker: Masker, spec_text: str) -> None:
        self._vocabulary, self._masker = samples.vocabulary, masker
        self._spec_words = f" {_as_words(spec_text)} "
        self._seen: dict[FieldPath, _FieldSample] = defaultdict(_FieldSample)
        # A run that is there twice makes none of its values recur.
        distinct_runs = {}
        for run in samples.runs:
            distinct_runs[repr([(event.content, event.metadata) for event in run.events])] = run
        for run in distinct_runs.values():
            self._note([event for event in run.events if event.action != "message" and not event.error])

    def _note(self, events: list[Event]) -> None:
        texts: dict[FieldPath, dict[str, None]] = defaultdict(dict)
        for event in events:
            for path, value in walk(*value_of(event)):
                seen, in_this_run = self._seen[path], texts[path]
                seen.kinds.add(_kind_of(value))
                if isinstance(value, dict) and len(seen.keys) < _MOST_KEPT:
                    seen.keys.update(filter(is_id, value))
                elif isinstance(value, str):
                    in_this_run[value] = None
        for path, in_this_run in texts.items():
            seen = self._seen[path]
            seen.runs += 1
            seen.texts.update([text for text in in_this_run if text in seen.texts or len(seen.texts) < _MOST_KEPT])

    def logs(self) -> str:
        """Each action with its fields, and each tool's definition."""
        lines = []
        for action, use in sorted(self._vocabulary.actions.items()):
            failed = f", of which {use.errors} failed" if use.errors else ""
            lines.append(f"{action}  (by {' or '.join(sorted(use.actors))}; {use.count} in the samples{failed})")
            lines += self._field_lines(action)
        tools = [line for _, tool in sorted(self._vocabulary.tools.items()) for line in _definition(tool, self._masker)]
        actions = "Actions and their fields. In the form of a hidden value, # is a digit and X a letter or a digit"
        found = []
        for title, part in ((actions, lines), ("Tools", tools)):
            if part:
                found.append("\n".join([f"{title}:", *part]))
        return "\n\n".join(found) or "There are no samples: use only acts, and names that the spec gives in backticks."

    def _field_lines(self, action: str) -> Iterator[str]:
        paths = [path for path in self._seen if path[0] == action and path[1:] and self.is_a_field(path)]
        shallowest = sorted(paths, key=lambda path: (len(path), path))[:_MOST_FIELDS]
        for path in sorted(shallowest):
            described = self._described(path)
            if (path[-1], described) != ("*", "object"):  # Its own fields follow, which says as much.
                yield f"  {'.'.join(path[1:])}: {described}"

    def is_a_field(self, path: FieldPath) -> bool:
        """A key that only one run has, deep in an object, may be data such as a person's name."""
        keys = [key for key in path[1:] if key not in ("*", "@value")]
        if path not in self._seen or not all(key.replace("-", "_").isidentifier() for key in keys):
            return False
        return len(keys) < 2 or self._seen[path].runs > 1

    def may_show(self, path: FieldPath, text: str) -> bool:
        if not _PLAIN_VALUE.fullmatch(text) or self._masker.text(text) != text:
            return False
        if text in ("true", "false") or (len(text) > 2 and f" {_as_words(text)} " in self._spec_words):
            return True
        private = is_private(".".join(path[1:])) or re.search("address|profile", path[0]) or _PROPER_NAME.search(text)
        texts = self._seen[path].texts if path in self._seen else Counter()
        return not private and len(texts) <= 2 * _MOST_VALUES and texts[text] > 1

    def form_of(self, path: FieldPath, text: str) -> str:
        """Of an id or a date, such as `batch_####`. Empty for any other text."""
        return self._form(text, self._seen[path].texts if path in self._seen else ())

    def _form(self, text: str, others: Collection[str]) -> str:
        """Each word of an id stays if it names a kind of thing, and else is hidden. `others` are the field's values.

        Among many gift cards, `gift_card_7815826` gives `gift_card_#######`. `ann_lee_371` gives `<word>_<word>_###`.
        """
        if not _ID.fullmatch(text) or self._masker.text(text) != text:
            return ""

        def is_fixed(word: str) -> bool:
            """A person's name is in few of a field's values, and the word for a kind of thing is in many."""
            sharing = sum(word in other for other in others)
            is_known = f" {word.casefold()} " in self._spec_words
            return len(word) == 1 or (is_known and sharing > 1) or sharing >= max(5, len(others) / 5)

        def hidden(found: re.Match[str]) -> str:
            letters, digits = found["letters"], found["digits"]
            if letters is None:
                return "X" * len(found[0])
            if letters and not is_fixed(letters):
                return "X" * len(found[0]) if digits or letters.isupper() else "<word>"
            return letters + "#" * len(digits)

        text = re.sub(r"(?<=-\d\d)T(?=\d\d:)", "\0", text)  # Keeps a date and its time apart.
        pieces = r"(?P<letters>[^\W\d_]*)(?P<digits>\d*)(?<=[^\W_])(?![^\W_])|[^\W_]+"
        return re.sub(rf"(?=[^\W_])(?:{pieces})", hidden, text).replace("\0", "T")

    def _described(self, path: FieldPath) -> str:
        seen = self._seen[path]
        parts = sorted(seen.kinds - {"text"})
        if seen.keys:
            parts.append("keyed by " + ", ".join(self._forms(seen.keys, seen.keys) or ["ids"]))
        shown = sorted(text for text in seen.texts if self.may_show(path, text))[:_MOST_VALUES]
        parts += map(write_value, shown)
        if rest := [text for text in seen.texts if text not in shown]:
            forms = self._forms(rest, seen.texts)
            formless = "other text" if shown else "text"
            parts.append(f"text like {', '.join(forms)}" if forms else formless)
        return ", ".join(parts)

    def _forms(self, texts: Collection[str], others: Collection[str]) -> list[str]:
        """The commonest forms, if most of the texts have one."""
        forms = Counter(self._form(text, others) for text in sorted(texts))
        if 2 * forms.pop("", 0) > len(texts):
            return []
        return [write_value(form) for form, _ in forms.most_common(_MOST_FORMS)]


def _as_words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _kind_of(value: Any) -> str:
    kinds = {dict: "object", list: "list", str: "text", bool: "true or false", type(None): "null"}
    return kinds.get(type(value), "number")


def _definition(tool: Tool, masker: Masker) -> Iterator[str]:
    yield f"{tool.name}  {one_line(masker.text(tool.description), 400)}".rstrip()
    for path, use in list(declared_fields(tool.parameters))[1:_MOST_FIELDS]:
        values = ", ".join(map(write_value, use.typical(_MOST_VALUES)))
        yield f"  {'.'.join(path)}: {values}".removesuffix(": ")
