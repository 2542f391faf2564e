"""JSON Schema, with JavaScript's patterns and no remote references."""

import json
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from bjc_suites.parts import Invalid
from bjc_suites.patterns import JavaScriptRegex, compile_pattern
from bjc_suites.suite_file import OWN_PREFIXES, slip_for

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from referencing import Resource

Schema = dict[str, Any] | bool

_PROBLEMS_SHOWN = 5


def compile_schema(schema: Schema) -> Callable[[Any], str]:
    """A function that says what is wrong with a value, or "" if nothing is."""
    return (lambda value: "") if schema is True else _compiled(json.dumps(schema))


@lru_cache(maxsize=1024)
def _compiled(text: str) -> Callable[[Any], str]:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry, Resource
    from referencing.jsonschema import DRAFT202012

    schema = json.loads(text)
    try:
        declares = isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
        dialect: Any = validators.validator_for(schema if declares else {}, default=Draft202012Validator)
        dialect.check_schema(schema, format_checker=None)
    except SchemaError as error:
        hint = "" if declares else "it is read as draft 2020-12; name an older draft in `$schema`"
        raise Invalid(f"this is not a valid JSON Schema: {error.message}", *error.absolute_path, hint=hint) from None
    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    registry: Registry[Any] = Registry()  # An empty one, which fetches nothing.
    _check_parts(root, registry.resolver_with_root(root), frozenset(dialect.VALIDATORS))
    if declares:
        del schema["$schema"]  # Or a `$ref` to the root would go back to the dialect's own patterns.
    validator = _with_javascript_patterns(dialect)(schema, registry=registry)

    def violations(value: Any) -> str:
        errors = islice(validator.iter_errors(value), _PROBLEMS_SHOWN)
        return "; ".join(f"{error.json_path}: {error.message}" for error in errors)

    return violations


def _check_parts(part: "Resource[Any]", resolver: Any, known: frozenset[str]) -> None:
    from referencing.exceptions import Unresolvable

    keywords = part.contents if isinstance(part.contents, dict) else {}
    for key in keywords:  # JSON Schema ignores an unknown keyword, so a misspelt one would pass every output.
        is_unknown = key not in known and not key.startswith(OWN_PREFIXES)
        if is_unknown and (meant := slip_for(key, known.difference(keywords))):
            raise Invalid(f"JSON Schema has no keyword `{key}`", key, hint=f"did you mean `{meant}`?")
    for source in (keywords.get("pattern", ""), *keywords.get("patternProperties", ())):
        _pattern(source)
    for reference in filter(None, (keywords.get("$ref"), keywords.get("$dynamicRef"))):
        try:
            resolver.lookup(str(reference))
        except (Unresolvable, ValueError):
            hint = "bjc fetches no schema: put it under `$defs`"
            raise Invalid(f"the reference `{reference}` is not in this schema", "$ref", hint=hint) from None
    for inner in part.subresources():
        _check_parts(inner, resolver.in_subresource(inner), known)


def _pattern(source: str) -> JavaScriptRegex:
    return compile_pattern(source, "u" if r"\p{" in source.lower() else "")


@cache
def _with_javascript_patterns(dialect: Any) -> Any:
    from jsonschema import ValidationError, validators

    def pattern(validator: Any, source: str, value: Any, schema: Schema) -> Iterator["ValidationError"]:
        if isinstance(value, str) and not _pattern(source).found_in(value):
            yield ValidationError(f"{value!r} does not match /{source}/")

    return validators.extend(dialect, {"pattern": pattern})  # type: ignore[no-untyped-call]
