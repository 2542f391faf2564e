"""Shows a model why a check failed or was undecided on one run: the deciding values, with private ones hidden."""

import json
import re
from collections.abc import Collection
from itertools import groupby
from typing import Any

from bjc_base.text import one_line
from bjc_compiler.drafting.model.disclosure import Disclosure, FieldPath, is_id, is_private, value_of, walk
from bjc_compiler.spec.wording import words_of
from bjc_runtime.events import Event, Trajectory, kind_of
from bjc_runtime.results import Clause

_MOST_CITED = 6
_MOST_STEPS = 60
_MOST_ITEMS = 12
_WIDTH = 900
_LARGEST_SHOWN = 1_000_000
"""A larger number is more likely an account or a telephone than an amount."""
_IN_EVERY_REASONING = ("meet", "cannot", "judged", "seen", "first", "fail", "more", "than", "was", "likewise")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[+-][\d:]+)?)?")
_WORD = re.compile(r"[^\W_]+(?:[_.@:/+-]+[^\W_]+)*")


class RedactedRun:
    """Each hidden text gets a number, as in `batch_####~2`, so that the model can still see which are equal."""

    def __init__(self, run: Trajectory, disclosure: Disclosure, code: str, public: Collection[str]) -> None:
        """`code` is the check with its definitions. `public` has the words that the model has been sent anyway."""
        self._run, self._disclosure, self._code = run, disclosure, code
        self._read = words_of(code)
        self._public = {*public, *self._read, *_IN_EVERY_REASONING}
        self._stand_ins: dict[str, str] = {}

    def explain(self, clause: Clause) -> str:
        by_id = {event.id: event for event in self._run.events}
        cited = {each["eventId"]: each.get("role", "context") for each in clause["citations"]}
        # The events that a value was remembered from explain the first violation, so a long list of others must wait.
        blamed = [name for name, role in cited.items() if role in ("violation", "undecided")]
        chosen = [*blamed[:2], *(name for name in cited if name not in blamed)][:_MOST_CITED]
        lines = []
        for event in (by_id[name] for name in chosen if name in by_id):
            lines.append(f"{self._label(event)} ({cited[event.id]}) {self._event(event)}")
        return "\n".join([one_line(self._reasoning(clause.get("reasoning", "")), _WIDTH), *lines, self.outline()])

    def outline(self) -> str:
        """The run's calls in order, and where the user spoke."""
        steps = []
        for event in self._run.events:
            if kind_of(event) == "call":
                steps.append(f"{self._label(event)} {event.action}")
            elif event.error or event.actor == "user":
                steps.append("(failed)" if event.error else "user")
        steps = [step for step, _ in groupby(steps)]
        ending = [] if self._run.complete else ["(cut short)"]
        return "The run: " + ", ".join([*steps[:_MOST_STEPS], *_and_more(steps, _MOST_STEPS), *ending])

    def _label(self, event: Event) -> str:
        return event.id if re.fullmatch(r"e\d+", event.id) else self._stand_in(event.id, "event")

    def _event(self, event: Event) -> str:
        if event.action == "message":
            return f"{event.actor}:message"
        parts = [event.action, "failed" if event.error else json.dumps(self._hidden(*value_of(event)))]
        if isinstance(event.args, dict):
            parts.append("@args " + json.dumps(self._hidden((event.action.removesuffix("_result"),), event.args)))
        return one_line(" ".join(parts), _WIDTH)

    def _hidden(self, path: FieldPath, value: Any) -> Any:
        """The value with only the fields that the check reads, and a stand-in for whatever is private."""
        if isinstance(value, list):
            return [self._hidden((*path, "*"), item) for item in value[:_MOST_ITEMS]] + _and_more(value, _MOST_ITEMS)
        if isinstance(value, dict):
            shown = {}
            for key, item in value.items():
                if is_id(key):
                    shown[self._stand_in(key, self._disclosure.form_of(path, key))] = self._hidden((*path, "*"), item)
                elif words_of(key) <= self._read:
                    shown[key] = self._hidden((*path, key), item)
            return shown
        if self._is_public(path, value):
            return value
        return self._stand_in(str(value), self._disclosure.form_of(path, str(value)))

    def _is_public(self, path: FieldPath, value: Any) -> bool:
        if value is None or isinstance(value, bool):
            return True
        name = next((key for key in reversed(path[1:]) if key != "*"), "")
        may_be_private = is_private(name) or name == "@value"
        if isinstance(value, int | float):
            return abs(value) < _LARGEST_SHOWN and not may_be_private
        if isinstance(value, str):
            return self._disclosure.may_show(path, value) or (bool(_DATE.fullmatch(value)) and not may_be_private)
        return False

    def _stand_in(self, text: str, form: str = "") -> str:
        return self._stand_ins.setdefault(text.casefold(), f"{form or '<text>'}~{len(self._stand_ins) + 1}")

    def _reasoning(self, reasoning: str) -> str:
        """A reasoning quotes the run. Whatever has a word that the run holds only in private places is replaced."""
        shown, private = self._texts_of_the_run()

        def hidden(found: re.Match[str]) -> str:
            text = found["quoted"] if found["quoted"] is not None else found[0]
            folded = text.casefold()
            if folded in shown or folded in self._public or f'"{text}"' in self._code:
                return found[0]
            is_cut_short = reasoning.startswith(("...", "…"), found.end())
            is_private_text = folded in private or any(word in private for word in words_of(text) - self._public)
            return self._stand_in(text) if is_private_text or found["quoted"] or is_cut_short else found[0]

        return re.sub(rf'"(?P<quoted>[^"]*)"|{_WORD.pattern}', hidden, reasoning)

    def _texts_of_the_run(self) -> tuple[set[str], set[str]]:
        """The values that may be shown, and the others with each of their words."""
        shown: set[str] = set()
        private: list[str] = []
        for event in self._run.events:
            shown.add(self._label(event))
            private += [event.id, event.cwd or "", event.agent or ""]
            if event.action == "message":
                private.append(event.content)
            places = [*walk(*value_of(event)), *walk((event.action.removesuffix("_result"),), event.args)]
            for path, value in places:
                if isinstance(value, dict):
                    private += [key for key in value if not self._disclosure.is_a_field((*path, key))]
                elif event.action != "message" and self._is_public(path, value):
                    shown.add(str(value).casefold())
                elif not isinstance(value, list):
                    private.append(str(value))
        words = {word for text in private for word in words_of(text) if not _is_small(word)}
        return shown, {*words, *map(str.casefold, private)}


def _and_more(items: Collection[object], most: int) -> list[str]:
    return [f"and {len(items) - most} more"] if len(items) > most else []


def _is_small(word: str) -> bool:
    """Such a number in a reasoning is a count or an amount, though some message may have it too."""
    return word.isdigit() and len(word) < 4
