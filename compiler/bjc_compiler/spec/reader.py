"""Finds specs on disk, and divides each into its behaviors."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import read_text
from bjc_base.yaml12 import load_yaml
from bjc_compiler.spec.blocks import Blocks, Heading, Passage
from bjc_compiler.spec.normative import (
    explains,
    is_english,
    is_label,
    is_listed_rule,
    is_normative,
    may_name_a_behavior,
    might_bind,
    opening_rule,
)
from bjc_compiler.spec.quotes import on_one_line
from bjc_compiler.spec.structure import Section, Sentence, Spec
from bjc_compiler.spec.tidy import refuse_unclosed_fence, tidy

SPEC_NAME = "BEHAVIOR.md"
INSTRUCTION_FILES = ("agents.md", "claude.md", "gemini.md")
_NAMED_BY_FOLDER = (SPEC_NAME.lower(), *INSTRUCTION_FILES)
_POINTS_BACK = re.compile(r"(?:This|That|These|Those|They|It|So|Then|Otherwise|In particular)\b")
_FRONT_MATTER = re.compile(r"(\s*)---[ \t]*(\n.*?)??\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)


@dataclass
class _Part:
    """A heading with all that stands under it."""

    heading: Heading
    passages: list[Passage] = field(default_factory=list)


def find_specs(path: Path) -> list[Path]:
    """A file itself, a folder's BEHAVIOR.md, or else those in its `.agents/behaviors` or its subfolders."""
    if not path.is_dir():
        return [path]
    name = "".join(f"[{letter.upper()}{letter.lower()}]" for letter in SPEC_NAME)
    for folders in ("", ".agents/behaviors/**/", "behaviors/**/", "*/", "*/*/"):
        if found := sorted(path.glob(folders + name)):
            return found
    raise BjcError(Diagnostic(f"this folder holds no {SPEC_NAME}", str(path), hint="name the spec's file"))


def read_spec(path: Path) -> Spec:
    return parse_spec(read_text(path), path)


def parse_spec(text: str, path: Path) -> Spec:
    front_matter, body_start = _front_matter(text, path)
    text = text[:body_start] + tidy(text[body_start:])
    refuse_unclosed_fence(text, body_start, path)
    place = path.absolute().parent.resolve().name if path.name.lower() in _NAMED_BY_FOLDER else path.stem
    stated = str((front_matter or {}).get("name") or "")
    name = "-".join(re.findall(r"\w+", stated) or re.findall(r"\w+", place)) or "behavior"
    sections = _sections(text, body_start, name, behavior=front_matter is not None)
    return Spec(path, text, name, front_matter, body_start, sections)


def parse_source(source: str) -> Section:
    """The text that a rule was drafted from, read as one section."""
    text = f"## Section\n{tidy(source)}"
    sentences = [each for section in _sections(text, 0, "", behavior=False) for each in section.sentences]
    start = text.index("\n") + 1
    return Section("", text[start:], start, tuple(sentences))


def _sections(text: str, body_start: int, name: str, *, behavior: bool) -> tuple[Section, ...]:
    """`behavior` is for a file in the BEHAVIOR.md format, each of whose sections opens with a rule."""
    parts = _divide(text, body_start, name)
    sections: dict[str, Section] = {}
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        introduction = part.heading.level <= 1 and following is not None and following.heading.level > 1
        start, sentences = _read_part(text, part, introduction=introduction, behavior=behavior)
        if sentences:
            body = text[start : following.heading.start if following else len(text)].rstrip()
            end = start + len(body)
            body = body.lstrip()
            title = free_name(part.heading.text or name, sections)
            sections[title] = Section(title, body, end - len(body), sentences)
    return tuple(sections.values())


def free_name(heading: str, taken: Collection[str]) -> str:
    """The heading, or else the first of "Heading (2)", "Heading (3)" and so on that is not taken."""
    name, copy = heading, 1
    while name in taken:
        copy += 1
        name = f"{heading} ({copy})"
    return name


def _read_part(text: str, part: _Part, *, introduction: bool, behavior: bool) -> tuple[int, tuple[Sentence, ...]]:
    """Where a section's text begins, and its sentences."""
    first = part.heading.end
    sentences = _sentences(text, part.passages, introduction=introduction)
    # "References" may as well be a list of links, so like an introduction it binds only where it says so.
    if not introduction and not may_name_a_behavior(part.heading.text):
        sentences = _with_presumed_rules(sentences, part.passages, behavior=behavior)
    has_no_rule = not any(each.normative for each in sentences)
    if part.heading.level > 1 and has_no_rule and (own := _own_rule(text, part)):
        first, sentences = part.heading.start, (own, *sentences)
    rows = {passage.start for passage in part.passages if passage.header}
    return first, tuple(_marked_if_tentative(each, is_row=each.start in rows) for each in sentences)


def _marked_if_tentative(sentence: Sentence, *, is_row: bool) -> Sentence:
    if not sentence.normative and might_bind(sentence.text, sentence.label, is_row=is_row):
        return replace(sentence, normative=True, tentative=True)
    return sentence


def _front_matter(text: str, path: Path) -> tuple[dict[str, Any] | None, int]:
    found = _FRONT_MATTER.match(text)
    if not found:
        if re.match(r"\s*---[ \t]*\n\w+:", text):
            raise BjcError(Diagnostic("the front matter never ends", str(path), 1, hint="close it with a line of ---"))
        return None, 0
    value = load_yaml(found[1] + (found[2] or ""), str(path)).value or {}
    if not isinstance(value, dict):
        raise BjcError(Diagnostic("the front matter must hold keys, such as `name: refund-support`", str(path), 2))
    return value, found.end()


def _divide(text: str, start: int, name: str) -> list[_Part]:
    """A heading starts a behavior, unless it is a label such as "Intent" or lies within a behavior."""
    parts = [_Part(Heading(0, name, start, start))]
    subheading = ""
    blocks = list(Blocks(text, start))
    labelled = _label_levels([block for block in blocks if isinstance(block, Heading)])
    for block in blocks:
        current = parts[-1]
        if isinstance(block, Passage):
            current.passages.append(block._replace(label=block.label or subheading))
            continue
        title = block.text.rstrip(":")
        is_a_side = is_label(title) and (block.level in labelled or not may_name_a_behavior(title))
        lies_within = 1 < current.heading.level < block.level and current.passages
        if is_a_side or lies_within:
            subheading = title
        else:
            parts.append(_Part(block))
            subheading = ""
    return parts


def _label_levels(headings: Sequence[Heading]) -> set[int]:
    """The levels whose headings are all sides of one behavior. There "Recovery" is one too."""
    titles = [(each.level, each.text.rstrip(":")) for each in headings]
    telling = [(level, is_label(title)) for level, title in titles if not may_name_a_behavior(title)]
    return {level for level, label in telling if label and (level, False) not in telling}


def _own_rule(text: str, part: _Part) -> Sentence | None:
    """A heading such as "Never force-push" is the rule, where nothing under it is."""
    start = text.find(part.heading.text, part.heading.start, part.heading.end)
    if start < 0 or not re.search(r"(?i)\b(?:never|always|must|do not|don't) \w", part.heading.text):
        return None
    return Sentence(part.heading.text, start, start + len(part.heading.text), normative=True)


def _sentences(text: str, passages: list[Passage], *, introduction: bool) -> tuple[Sentence, ...]:
    sentences: list[Sentence] = []
    english = is_english(text)
    for passage in passages:
        line, label = on_one_line(text[passage.start : passage.end]), passage.label
        if not re.search(r"\w", line):
            continue
        opens_label = not sentences or sentences[-1].label != label
        if english or explains(label):
            normative = is_normative(line, label, introduction=introduction, opens_label=opens_label)
        else:
            normative = True
        antecedent = sentences[-1].text if not opens_label and _POINTS_BACK.match(line) else passage.header
        sentences.append(Sentence(line, passage.start, passage.end, normative, label, antecedent))
    return tuple(sentences)


def _with_presumed_rules(
    sentences: Sequence[Sentence], passages: list[Passage], *, behavior: bool
) -> tuple[Sentence, ...]:
    """A behavior's opening and a list's items are rules by their place, in whatever words."""
    listed = {passage.start for passage in passages if passage.listed}
    opening = opening_rule(sentences) if behavior else None
    marked = []
    for sentence in sentences:
        is_a_rule = sentence is opening or (sentence.start in listed and is_listed_rule(sentence))
        marked.append(replace(sentence, normative=True) if is_a_rule else sentence)
    return tuple(marked)
