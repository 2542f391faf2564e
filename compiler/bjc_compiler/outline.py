"""A spec as plain data for the HTML report: its blocks, cut into sentences, each with the checks that quote it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from bjc_compiler.spec import SPEC_NAME, Sentence, Spec, parse_spec
from bjc_runtime.compiled import RuleInfo

Quoting = dict[Sentence, list[tuple[int, int]]]
"""For each sentence, the places of the rule and the check that quote it."""


def outline_spec(text: str | None, rules: Sequence[RuleInfo]) -> list[dict[str, Any]]:
    if not text:
        return []
    spec = parse_spec(text, Path(SPEC_NAME))
    quoting = _quoting(spec, rules)
    notable = [sentence for sentence in spec.sentences if sentence.normative or sentence in quoting]
    return [
        {"kind": kind, "depth": depth, "parts": list(_parts(text, start, end, notable, quoting))}
        for kind, depth, start, end in _blocks(spec)
    ]


def _quoting(spec: Spec, rules: Sequence[RuleInfo]) -> Quoting:
    quoting: Quoting = defaultdict(list)
    for rule_at, rule in enumerate(rules):
        for check_at, check in enumerate(rule["checks"]):
            for sentence in spec.quoted(rule["name"], check["quote"]):
                quoting[sentence].append((rule_at, check_at))
    return quoting


def _blocks(spec: Spec) -> Iterator[tuple[str, int, int, int]]:
    """Each block's kind, its level as a heading or depth in a list, and the offsets of its text."""
    body = spec.text[spec.body_start :]
    line_starts = list(accumulate((len(line) + 1 for line in body.split("\n")), initial=spec.body_start))
    tokens = MarkdownIt().enable("table").parse(body)
    depth = 0
    for at, token in enumerate(tokens):
        depth += token.nesting * token.type.startswith("list_item")
        if token.map is None or token.type not in ("heading_open", "paragraph_open", "tr_open", "fence", "code_block"):
            continue
        start, end = (line_starts[line] for line in token.map)
        if token.type in ("heading_open", "paragraph_open"):
            lines = tokens[at + 1].content.split("\n")
            start = max(start, spec.text.find(lines[0].strip(), start, end))
            if token.type == "heading_open":
                yield "heading", int(token.tag[1]), start, start + len("\n".join(lines))
                continue
        kind = "item" if tokens[at - 1].type == "list_item_open" else "paragraph"
        yield (
            kind if token.type == "paragraph_open" else "code",
            depth,
            start,
            start + len(spec.text[start:end].rstrip()),
        )


def _parts(text: str, start: int, end: int, sentences: list[Sentence], quoting: Quoting) -> Iterator[dict[str, Any]]:
    """A sentence that runs on into a list has a part in each block, and `ends` marks its last."""

    def between(first: int, last: int) -> str:
        return re.sub(r"\n[ \t>]*>", "\n", text[first:last])

    for sentence in sentences:
        if sentence.start < end and start < sentence.end:
            first, last = max(start, sentence.start), min(end, sentence.end)
            yield {"text": between(start, first)}
            yield {"text": between(first, last), "checks": quoting.get(sentence, []), "ends": last == sentence.end}
            start = last
    yield {"text": between(start, end)}
