"""Reads the parts of a suite file into their shapes, and says where in the file each mistake is."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, cached_property, reduce
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import Struct

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_base.files import read_text
from bjc_suites.javascript import as_text
from bjc_suites.parts import Invalid, Scorer

if TYPE_CHECKING:
    from bjc_base.yaml12 import Document

Shape = TypeVar("Shape", bound=Struct)
Keys = tuple[str | int, ...]
"""The way to a part of the file, such as ("cases", 3, "input")."""

OWN_PREFIXES = ("x-", "_", ".", "$")
"""Keys that start so are the user's own, such as a place for YAML anchors."""
_REMARKS = ("comment", "description", "id", "label", "metadata", "note", "notes", "title")

# msgspec says what is wrong only in its message, such as "Expected `str`, got `int` - at `$.tools[0].name`".
_STEP = r"\.([\w-]+)|\[(\d+)\]"
_SCALAR_FOR_TEXT = r"Expected `[^`]*str[^`]*`, got `(int|float|bool)`"
_PLAIN_WORDS = {
    "Object missing required field `expected`": "it needs `expected`, here or on the case",
    "Object missing required field (`.*`)": r"\1 is missing",
    "Object contains unknown field": "there is no key",
    "Expected `[^`]*` of length >= 1": "it must not be empty",
    r"Expected `float` <= 1\.79.*": "expected a finite number",
    "Expected": "expected",
    r"(?<=\w) \| null(?=`)": "",
}
_TYPE_NAMES = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "nothing",
}


class SuiteFile:
    """A suite's data, with the mistakes found in it so far. It may also be data in memory, which has no lines."""

    def __init__(self, origin: Path | Mapping[str, Any]) -> None:
        self.errors: list[Diagnostic] = []
        self.warnings: dict[str, Diagnostic] = {}
        """One for each key that is ignored, however often it occurs."""
        self.name = self._text = ""
        self.value: Any = origin
        if isinstance(origin, Path):
            self.name, self._text = str(origin), read_text(origin)
            self.value = self._parse_json() if self._is_json else self._document.value

    @property
    def _is_json(self) -> bool:
        return self.name.lower().endswith(".json")

    def _parse_json(self) -> Any:
        try:
            return json.loads(self._text)
        except json.JSONDecodeError as error:
            line = self._text.split("\n")[error.lineno - 1]
            problem = Diagnostic(f"this is not JSON: {error.msg}", self.name, error.lineno, error.colno, line)
        except (RecursionError, ValueError):
            problem = Diagnostic("this is nested too deeply, or holds too long a number", self.name)
        raise BjcError(problem)

    @cached_property
    def _document(self) -> "Document":
        """JSON is YAML too, so this also finds places in a JSON file, and only when one is needed."""
        from bjc_base.yaml12 import load_yaml

        return load_yaml(self._text, self.name, prose=("name", "description", "prompt", "content", "criteria"))

    def _diagnostic(self, keys: Keys, message: str, hint: str = "") -> Diagnostic:
        if self._text:
            with suppress(BjcError):
                return self._document.place(*keys, message=message, hint=hint)
        return Diagnostic(f"{message} (at {'.'.join(map(str, keys)) or 'the top'})", self.name, hint=hint)

    def report(self, keys: Keys, mistake: Invalid | BjcError) -> None:
        """A BjcError is about another file, which the part at `keys` names."""
        if isinstance(mistake, Invalid):
            self.errors.append(self._diagnostic((*keys, *mistake.path), str(mistake), mistake.hint))
        else:
            self.errors += [self._diagnostic(keys, "this needs a file that cannot be used"), *mistake.diagnostics]

    def read(self, value: Any, shape: type[Shape], keys: Keys) -> Shape | None:
        """The part at `keys` in its shape, or None if it has a mistake, which is then reported."""
        known = _known_keys(shape)
        if isinstance(value, dict) and not value.keys() <= known:
            errors_before = len(self.errors)
            for key in value:
                if key not in known:
                    self._check_unknown_key(str(key), value, shape, keys)
            if len(self.errors) > errors_before:
                return None
        try:
            return self._converted(value, shape, keys)
        except Invalid as mistake:
            self.report(keys, mistake)
            return None

    def _check_unknown_key(self, key: str, part: Mapping[str, Any], shape: type[Struct], keys: Keys) -> None:
        """A scorer takes only its options. Elsewhere an unknown key is harmless, unless it is a slip."""
        known = _known_keys(shape)
        if key.startswith(OWN_PREFIXES) or key in _REMARKS:
            return
        if issubclass(shape, Scorer):
            hint = did_you_mean(key, known) or f"its options: {', '.join(sorted(known - {'type'}))}"
            self.report(keys, Invalid(f"`{part['type']}` has no option `{key}`", key, hint=hint))
        elif meant := slip_for(key, known.difference(part)):
            hint = f"did you mean `{meant}`? If the key is your own, call it `x-{key}`"
            self.report(keys, Invalid(f"there is no key `{key}`", key, hint=hint))
        elif key not in self.warnings:
            message = f"the key `{key}` means nothing here, and is ignored"
            hint = f"call it `x-{key}` if it is your own"
            self.warnings[key] = self._diagnostic((*keys, key), message, hint)._replace(severity="warning")

    def _converted(self, value: Any, shape: type[Shape], keys: Keys) -> Shape:
        """Each time that a number or a boolean stands where text is wanted, it becomes text for another try."""
        while True:
            try:
                return msgspec.convert(value, shape, strict=False)
            except msgspec.ValidationError as error:
                problem, _, where = str(error).partition(" - at `")
            except UnicodeEncodeError:
                raise Invalid("a key or an option here holds half of a surrogate pair") from None
            path = [name or int(index) for name, index in re.findall(_STEP, where)]
            is_placed = path and "[...]" not in where  # That stands for some key of a free-form mapping.
            if not (is_placed and re.fullmatch(_SCALAR_FOR_TEXT, problem)):
                raise Invalid(_in_plain_words(problem, path), *path)
            text = self._as_written(reduce(getitem, path, value), (*keys, *path))
            value = _replaced(value, path, text)

    def _as_written(self, number: float, keys: Keys) -> str:
        """`1.10` and `007` are wanted as text just as they were typed. JSON spells a whole number in only one way."""
        if self._text and not (self._is_json and isinstance(number, int)):
            with suppress(BjcError):
                written = self._document.written(*keys)
                if written and "{{" not in written:
                    return written
        return as_text(number)


def _replaced(value: Any, path: Sequence[str | int], text: str) -> Any:
    """A copy, since a YAML anchor shares its value."""
    if not path:
        return text
    changed = copy(value)
    changed[path[0]] = _replaced(value[path[0]], path[1:], text)
    return changed


@cache
def _known_keys(shape: type[Struct]) -> frozenset[str]:
    return frozenset(shape.__struct_encode_fields__)


@cache
def slip_for(key: str, known: frozenset[str]) -> str | None:
    """The known name that `key` is so close to that it was surely meant."""
    from difflib import get_close_matches

    swapped = [name for name in known if sorted(name.lower()) == sorted(key.lower())]
    return next(iter(swapped or get_close_matches(key, known, n=1, cutoff=0.8)), None)


def _in_plain_words(problem: str, path: Sequence[str | int]) -> str:
    for pattern, words in _PLAIN_WORDS.items():
        problem = re.sub(pattern, words, problem)
    types = rf"(?:(?<=expected )|(?<=got ))`((?:(?:{'|'.join(_TYPE_NAMES)})(?: \| )?)+)`"
    problem = re.sub(types, lambda found: " or ".join(_TYPE_NAMES[name] for name in found[1].split(" | ")), problem)
    names = [key for key in path if isinstance(key, str)]
    return f"`{names[-1]}`: {problem}" if names else problem
