"""Findings about a spec: its front matter against the Agent Behavior standard, and its sentences against the judge."""

import re
from collections.abc import Iterator

from bjc_base.text import one_line
from bjc_compiler.analysis.findings import Finding, Lint
from bjc_compiler.spec import SPEC_NAME, Spec, fold
from bjc_grammar import ir

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024


def nonstandard_fields(spec: Spec) -> Iterator[Finding]:
    is_behavior = spec.path.name.lower() == SPEC_NAME.lower()
    fields = spec.front_matter
    if fields is None:
        hint = "start it with `name` and `description` between two lines of ---"
        code = Lint.FRONT_MATTER if is_behavior else Lint.PLAIN_POLICY
        yield Finding(code, ir.Span(1, 1), "this spec has no front matter, which an Agent Behavior needs", hint)
        return

    def place(key: str) -> ir.Span:
        found = re.search(rf"""(?m)^["']?{key}["']?\s*:""", spec.text[: spec.body_start])
        return ir.Span(*spec.position(found.start() if found else 0))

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
    hint = f"write `name: {suggested or 'my-behavior'}`"
    if folder not in (None, suggested):
        hint += ", and name the folder so"
    if name is None or name == "":
        return "the front matter has no `name`", hint
    if not isinstance(name, str):
        return "`name` must be text", "put it in quotes"
    if len(name) > LONGEST_NAME:
        message = f"`name` has {len(name)} characters, and the limit is {LONGEST_NAME}"
        return message, "shorten it, and its folder's name"
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", name):
        return f"the name `{name}` may hold only lower-case letters, digits and inner hyphens", hint
    if folder not in (None, name):
        hint = f"rename the folder to `{name}`, or change the name"
        return f"the name `{name}` is not its folder's, `{folder}`", hint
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


def stray_quotes(judge: ir.Judge, spec: Spec) -> Iterator[Finding]:
    folded = fold(spec.text)
    stray = [check for check in judge.checks if fold(check.quote) not in folded]
    sentences = [(sentence, _words(sentence.text)) for sentence in spec.sentences] if stray else []
    for check in stray:
        words = _words(check.quote)
        hint = "copy the words from the spec, or remove the check if the spec no longer asks for it"
        closest = max(sentences, key=lambda pair: (len(pair[1] & words), -len(pair[1])), default=None)
        if closest and 2 * len(closest[1] & words) > len(words):
            hint = f'the closest is on line {spec.position(closest[0].start)[0]}: "{one_line(closest[0].text, 300)}"'
        yield Finding(Lint.QUOTE_NOT_IN_SPEC, check.span, f"this quote is not in {spec.path.name}", hint)


def uncovered_sentences(judge: ir.Judge, spec: Spec) -> Iterator[Finding]:
    quotes = ((rule.name, check.quote) for rule in judge.rules for check in rule.checks)
    settled = {fold(each.quote) for each in judge.dispositions if each.kind != "required"}
    covered = {sentence for rule, quote in quotes for sentence in spec.quoted(rule, quote)}
    for sentence in spec.sentences:
        if sentence.normative and sentence not in covered and fold(sentence.text) not in settled:
            message = f'no check covers "{one_line(sentence.text, 80)}"'
            hint = "add a check that quotes it; `ask` will do where no pattern can"
            yield Finding(Lint.UNCOVERED_SENTENCE, ir.Span(*spec.position(sentence.start)), message, hint)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
