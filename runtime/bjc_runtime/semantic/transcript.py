"""A run's events as a model reads them: masked, one a line, and shortened only when they do not fit."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import groupby
from typing import Any, NamedTuple

from bjc_base.masking import Masker
from bjc_base.text import counted, one_line
from bjc_base.wildcards import fits_wildcard
from bjc_models.replies import BYTES_PER_TOKEN, estimate_tokens
from bjc_runtime.events import Event, kind_of

_NEUTRAL_ID = r"(?:[A-Za-z]{0,2}|evt|event)[-_]?\d{1,6}"

_CUTS = ((None, None), (None, 4000), (16000, 1000), (4000, 200), (4000, 0), (1000, 0), (300, 0))
"""From mild to harsh, the characters kept of a tool event that the rule concerns, and of any other.

None keeps them all, and 0 leaves the event out. The first cut under which the run fits is used.
"""


class Excerpt(NamedTuple):
    text: str
    ids: set[str]
    """Of the events that it shows."""
    left_out: str
    """What was shortened or omitted, if anything."""


class _EventLine(NamedTuple):
    event: Event
    id: str
    head: str
    body: str


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def _fenced(text: str) -> str:
    """Whatever the log says, it can neither start a line nor open or close a fence."""
    return re.sub(
        r"(?i)<(?=\s*/?\s*(?:trace|spec\b))|[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text
    )


def _head(event: Event, previous: Event | None) -> str:
    notes = []
    if event.agent:
        notes.append(f"subagent {event.agent}")
    if event.error:
        notes.append("failed")
    if previous and event.step is not None and event.step == previous.step:
        notes.append("same step")
    if event.time is not None and not (previous and event.time == previous.time):
        notes.append(re.sub(r"\.\d+", "", str(event.time)))
    name = f"{event.actor} {event.action}"
    return f"{name} ({', '.join(notes)})" if notes else name


def _decoded(text: str) -> Any:
    """JSON text as data, since quoting it again would double its length. Other text stays as it is."""
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _body(event: Event, previous: Event | None, masker: Masker) -> str:
    parts = [event.metadata] if event.metadata and event.metadata != _decoded(event.content) else []
    if event.content:
        parts.append(_decoded(masker.text(event.content)))
    body = " ".join(_quoted(masker.value(part)) for part in parts)
    if event.args and not (previous and event.args == previous.metadata):
        body += f" for {_quoted(masker.value(event.args))}"
    return body


def _shortened(text: str, length: int) -> str:
    tail = length // 3
    return f"{text[: length - tail]} …({len(text) - length:,} characters left out)… {text[-tail:]}"


def shown_ids(events: Sequence[Event]) -> list[str]:
    """Ids that are more than a number are replaced, since one made from the trajectory's id can hint at a label."""
    ids = [event.id for event in events]
    if len(set(ids)) == len(ids) and all(re.fullmatch(_NEUTRAL_ID, name) for name in ids):
        return ids
    return [f"e{number}" for number in range(1, len(ids) + 1)]


class Transcript:
    def __init__(self, events: Sequence[Event], ids: Sequence[str], masker: Masker, spec: str) -> None:
        self.ids = ids
        self._lines: list[_EventLine] = []
        # For each length, from 0: the size of that many events, and a hash of them and the spec.
        self._bytes = [0]
        self._digests = [sha256(spec.encode(errors="replace")).digest()]
        for name, event, previous in zip(ids, events, [None, *events], strict=False):
            head = _fenced(one_line(masker.text(_head(event, previous)), 300))
            body = _fenced(_body(event, previous, masker))
            self._lines.append(_EventLine(event, name, head, body))
            data = f"[{name}] {head}: {body}\n".encode(errors="replace")
            self._bytes.append(self._bytes[-1] + len(data))
            self._digests.append(sha256(self._digests[-1] + data).digest())

    def tokens(self, length: int) -> int:
        """What the first `length` events take, unshortened."""
        return self._bytes[length] // BYTES_PER_TOKEN + 1

    def digest(self, length: int) -> str:
        return self._digests[length].hex()

    def excerpt(self, length: int, actions: Collection[str], tokens: int) -> Excerpt | None:
        """The first `length` events in so many tokens, for a rule that names those actions. None if they do not fit."""
        lines = self._lines[:length]
        tools = {action.removesuffix("_result") for action in actions} - {"message"}
        named = set()
        for action in {line.event.action for line in lines}:
            if any(fits_wildcard(tool, action.removesuffix("_result")) for tool in tools):
                named.add(action)

        def limit(line: _EventLine, of_concerned: int | None, of_other: int | None) -> int | None:
            kind = kind_of(line.event)
            is_central = line is lines[-1] or line.event.action in named
            if kind == "message" or (kind == "call" and is_central):
                return None
            return of_concerned if is_central or not tools else of_other

        for cut in _CUTS:
            excerpt = _excerpt([(line, limit(line, *cut)) for line in lines])
            if estimate_tokens(excerpt.text) <= tokens:
                return excerpt
        return None


def _excerpt(limited_lines: list[tuple[_EventLine, int | None]]) -> Excerpt:
    text, ids, shortened = [], set(), 0
    for is_left_out, group in groupby(limited_lines, key=lambda pair: pair[1] == 0):
        if is_left_out:
            text.append(f"({counted(len(list(group)), 'tool event')} left out)")
            continue
        for line, limit in group:
            body = line.body
            if limit and len(shorter := _shortened(body, limit)) < len(body):
                body = shorter
                shortened += 1
            text.append(f"[{line.id}] {line.head}: {body}")
            ids.add(line.id)
    counts = {"shortened": shortened, "left out": len(limited_lines) - len(ids)}
    losses = [f"{counted(count, 'tool event')} {how}" for how, count in counts.items() if count]
    return Excerpt("\n".join(text), ids, " and ".join(losses))
