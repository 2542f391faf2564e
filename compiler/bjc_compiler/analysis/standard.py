"""Checks a spec's front matter against the Agent Behavior standard."""

import re
from collections.abc import Iterator

from bjc_compiler.analysis.findings import Finding, Lint
from bjc_compiler.spec import SPEC_NAME, Spec
from bjc_grammar.ir import Span

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024


def nonstandard_fields(spec: Spec) -> Iterator[Finding]:
    is_behavior = spec.path.name.lower() == SPEC_NAME.lower()
    fields = spec.front_matter
    if fields is None:
        hint = "start it with `name` and `description` between two lines of ---"
        code = Lint.FRONT_MATTER if is_behavior else Lint.PLAIN_POLICY
        yield Finding(code, Span(1, 1), "this spec has no front matter, which an Agent Behavior needs", hint)
        return

    def place(key: str) -> Span:
        found = re.search(rf"""(?m)^["']?{key}["']?\s*:""", spec.text[: spec.body_start])
        return Span(*spec.position(found.start() if found else 0))

    folder = spec.path.absolute().parent.resolve().name if is_behavior else None
    if problem := _name_problem(fields.get("name"), folder):
        yield Finding(Lint.SPEC_NAME, place("name"), *problem)
    if problem := _description_problem(fields.get("description")):
        yield Finding(Lint.SPEC_DESCRIPTION, place("description"), *problem)
    if not isinstance(fields.get("metadata"), dict | None):
        hint = "write indented `key: value` lines under it, or remove it"
        yield Finding(Lint.SPEC_METADATA, place("metadata"), "`metadata` must be a mapping", hint)


def _name_problem(name: object, folder: str | None) -> tuple[str, str] | None:
    suggested = "-".join(re.findall(r"[a-z0-9]+", str(folder or name or "").lower()))[:LONGEST_NAME].strip("-")
    hint = f"write `name: {suggested or 'my-behavior'}`" + (
        "" if folder in (None, suggested) else ", and name the folder so"
    )
    if name is None or name == "":
        return "the front matter has no `name`", hint
    if not isinstance(name, str):
        return "`name` must be text", "put it in quotes"
    if len(name) > LONGEST_NAME:
        return (
            f"`name` has {len(name)} characters, and the limit is {LONGEST_NAME}",
            "shorten it, and its folder's name",
        )
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", name):
        return f"the name `{name}` may hold only lower-case letters, digits and inner hyphens", hint
    if folder not in (None, name):
        return (
            f"the name `{name}` is not its folder's, `{folder}`",
            f"rename the folder to `{name}`, or change the name",
        )
    return None


def _description_problem(description: object) -> tuple[str, str] | None:
    if description is None or not str(description).strip():
        return "the front matter has no `description`", "add one that says what the behavior is and when it applies"
    if not isinstance(description, str):
        return "`description` must be text", "put it in quotes"
    if len(description) > LONGEST_DESCRIPTION:
        message = f"`description` has {len(description):,} characters, and the limit is {LONGEST_DESCRIPTION:,}"
        return message, "move the detail into the body"
    return None
