"""Reads the parts of a suite file into their shapes, and says where in the file each mistake is."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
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

OWN_PREFIXES = ("x-", "_", ".", "$")
"""Keys that start so are the user's own, such as a place for YAML anchors."""
_REMARKS = ("comment", "description", "id", "label", "metadata", "note", "notes", "title")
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
    """A suite's data, with the mistakes found in it so far."""

    def __init__(self, origin: Path | Mapping[str, Any]) -> None:
        self.errors: list[Diagnostic] = []
        self.ignored: dict[str, Keys] = {}
        self.file = str(origin) if isinstance(origin, Path) else ""
        self.text = read_text(origin) if isinstance(origin, Path) else ""
        self.value: Any = origin
        if self.file.lower().endswith(".json"):
            self.value = self._parse_json()
        elif self.file:
            self.value = self._document.value

    def _parse_json(self) -> Any:
        try:
            return json.loads(self.text)
        except json.JSONDecodeError as error:
            line = self.text.split("\n")[error.lineno - 1]
            raise BjcError(
                Diagnostic(f"this is not JSON: {error.msg}", self.file, error.lineno, error.colno, line)
            ) from None
        except (RecursionError, ValueError):
            raise BjcError(Diagnostic("this is nested too deeply, or holds too long a number", self.file)) from None

    @cached_property
    def _document(self) -> "Document":
        """JSON is YAML too, so this also finds places in a JSON file, and only when one is needed."""
        from bjc_base.yaml12 import load_yaml

        return load_yaml(self.text, self.file)

    def place(self, keys: Keys, message: str, hint: str = "") -> Diagnostic:
        if self.text:
            with suppress(BjcError):
                return self._document.place(*keys, message=message, hint=hint)
        return Diagnostic(f"{message} (at {'.'.join(map(str, keys)) or 'the top'})", self.file, hint=hint)

    def report(self, keys: Keys, mistake: Invalid) -> None:
        self.errors.append(self.place((*keys, *mistake.path), str(mistake), mistake.hint))

    def read(self, value: Any, shape: type[Shape], keys: Keys) -> Shape | None:
        """The part at `keys` in its shape, or None if it has a mistake, which is then reported."""
        misspelt = 0
        if isinstance(value, dict) and not value.keys() <= (known := _known_keys(shape)):
            misspelt = sum(self._is_mistake(key, value, shape, keys) for key in value if key not in known)
        try:
            return None if misspelt else self._converted(value, shape, keys)
        except Invalid as mistake:
            self.report(keys, mistake)
            return None

    def _converted(self, value: Any, shape: type[Shape], keys: Keys) -> Shape:
        while True:
            try:
                return msgspec.convert(value, shape, strict=False)
            except msgspec.ValidationError as error:
                problem, _, where = str(error).partition(" - at `")
            except UnicodeEncodeError:
                raise Invalid("a key or an option here holds half of a surrogate pair") from None
            path = [name or int(index) for name, index in re.findall(r"\.([\w-]+)|\[(\d+)\]", where)]
            if not (
                path
                and "[...]" not in where
                and re.fullmatch(r"Expected `[^`]*str[^`]*`, got `(int|float|bool)`", problem)
            ):
                raise Invalid(_in_plain_words(problem, path), *path)
            value = _replaced(value, path, self._as_written(reduce(getitem, path, value), (*keys, *path)))

    def _as_written(self, number: float, keys: Keys) -> str:
        """`1.10` and `007` are wanted as text just as they were typed."""
        if self.text and not (isinstance(number, int) and self.file.lower().endswith(".json")):
            with suppress(BjcError):
                if (written := self._document.written(*keys)) and "{{" not in written:
                    return written
        return as_text(number)

    def _is_mistake(self, key: object, part: Mapping[str, Any], shape: type[Struct], keys: Keys) -> bool:
        """A scorer takes only its options. Elsewhere an unknown key is harmless, unless it is a slip."""
        name, known = str(key), _known_keys(shape)
        if name.startswith(OWN_PREFIXES) or name in _REMARKS:
            return False
        if issubclass(shape, Scorer):
            hint = did_you_mean(name, known) or f"its options: {', '.join(sorted(known - {'type'}))}"
            self.report(keys, Invalid(f"`{part['type']}` has no option `{name}`", name, hint=hint))
            return True
        if meant := slip_for(name, known.difference(part)):
            hint = f"did you mean `{meant}`? If the key is your own, call it `x-{name}`"
            self.report(keys, Invalid(f"there is no key `{name}`", name, hint=hint))
            return True
        self.ignored.setdefault(name, (*keys, name))
        return False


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


def _in_plain_words(problem: str, path: Collection[str | int]) -> str:
    def plain(found: re.Match[str]) -> str:
        names = found[1].split(" | ")
        return " or ".join(_TYPE_NAMES[name] for name in names if name != "null" or len(names) == 1)

    problem = re.sub("Object missing required field (`.*`)", r"\1 is missing", problem)
    problem = re.sub("Object contains unknown field", "there is no key", problem)
    problem = re.sub("Expected `[^`]*` of length >= 1", "it must not be empty", problem)
    problem = re.sub(r"Expected `float` <= 1\.79.*", "expected a finite number", problem)
    names = "|".join(_TYPE_NAMES)
    problem = re.sub(rf"(?:(?<=Expected )|(?<=got ))`((?:(?:{names})(?: \| )?)+)`", plain, problem).replace(
        "Expected", "expected"
    )
    key = next((f"`{key}`: " for key in reversed([*path]) if isinstance(key, str)), "")
    return key + problem.replace("`expected` is missing", "it needs `expected`, here or on the case")
