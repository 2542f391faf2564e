"""Shows logs as bjc sees them: a timeline, the vocabulary, or native JSON. Text for people is masked."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from shutil import get_terminal_size
from typing import Any

import msgspec

from bjc_base.ci_commands import defused
from bjc_base.errors import Diagnostic, Exit
from bjc_base.files import Pipe, print_err
from bjc_base.masking import Masker
from bjc_base.text import counted, one_line
from bjc_runtime.acts import with_acts
from bjc_runtime.events import Event, Trajectory, kind_of
from bjc_runtime.traces.log import Broken, ReadOptions, SkippedFile
from bjc_runtime.traces.partitions import plan, read_partition
from bjc_runtime.traces.values import as_text
from bjc_runtime.traces.vocabulary import ActionUse, FieldUse, Vocabulary

_WIDTH_IN_A_PIPE = 160
_NAME_WIDTH = 60
_FLAGS = ("tests", "attached", "whole", "append", "recursive")
_C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
"""JSON lets these stand unescaped, and a terminal would obey them."""


def show_events(inputs: list[str], options: ReadOptions, mask: list[str], *, json: bool, vocabulary: bool) -> Exit:
    """JSON is the data that rules see, so it is masked only if `mask` has patterns."""
    masker = Masker(mask)

    def encode(value: object) -> bytes:
        data = msgspec.json.encode(masker.value(msgspec.to_builtins(value)) if mask else value)
        return _C1_CONTROL.sub(lambda found: b"\\u%04x" % found[0][1], data)

    tally: Counter[type] = Counter()
    trajectories = _reported(inputs, options, masker, tally)
    view = _View(masker, get_terminal_size((_WIDTH_IN_A_PIPE, 0)).columns)
    pieces: Iterable[bytes]
    if json and vocabulary:
        pieces = [encode(_vocabulary(trajectories)) + b"\n"]
    elif json:
        pieces = _json_array(trajectories, encode)
    elif vocabulary:
        pieces = (defused(f"{line}\n").encode() for line in view.vocabulary(_vocabulary(view.learning(trajectories))))
    else:
        pieces = (defused("\n".join([*view.of(run).timeline(run), "\n"])).encode() for run in trajectories)
    stdout = Pipe(sys.stdout)
    for piece in pieces:
        stdout.write(piece)
        if stdout.stream is None:  # Its reader has seen enough.
            return Exit.BAD_INPUT if tally[Broken] else Exit.PASS
    if tally[SkippedFile]:
        print_err(f"Skipped {counted(tally[SkippedFile], 'file')} with no run of its own.")
    if not tally[Trajectory] and not tally[Broken]:
        print_err(Diagnostic("no trajectories were found", hint="logs are .json, .jsonl, .eval or .gz"))
    return Exit.BAD_INPUT if tally[Broken] or not tally[Trajectory] else Exit.PASS


def _reported(inputs: list[str], options: ReadOptions, masker: Masker, tally: Counter[type]) -> Iterator[Trajectory]:
    for partition in plan(inputs, options):
        for item in read_partition(partition):
            tally[type(item)] += 1
            if isinstance(item, Broken):
                print_err(masker.text(str(item.diagnostic)))
            elif isinstance(item, Trajectory):
                for warning in _warnings(item):
                    print_err(masker.text(str(warning)))
                yield with_acts(item, {})


def _warnings(run: Trajectory) -> Iterator[Diagnostic]:
    warning = partial(Diagnostic, file=run.source or "", severity="warning")
    for subject, reason in (("tools", run.unread), ("messages", run.unread_messages)):
        if reason:
            yield warning(f"{run.id}: {reason}", hint=f"rules about {subject} will be `error` for this run")
    if not (run.events or run.unread or run.unread_messages):
        yield warning(f"{run.id}: it has no events")


def _vocabulary(trajectories: Iterable[Trajectory]) -> Vocabulary:
    """Acts are listed among the actions, since a rule names them in the same way. They are not counted as events."""
    vocabulary = Vocabulary()
    for trajectory in trajectories:
        vocabulary.add(trajectory)
        for event in trajectory.events:
            for act in event.acts or ():
                as_event = Event(act["id"], act["actor"], act["action"], metadata=act["metadata"], kind="call")
                vocabulary.actions.setdefault(act["action"], ActionUse()).note(as_event)
    return vocabulary


def _json_array(trajectories: Iterable[Trajectory], encode: Callable[[object], bytes]) -> Iterator[bytes]:
    separator = b"[\n"
    for trajectory in trajectories:
        trajectory.shared_events = 0  # It holds only beside the same inputs.
        for event in trajectory.events:
            event.kind = kind_of(event)
        yield separator + encode(trajectory)
        separator = b",\n"
    yield b"[]\n" if separator == b"[\n" else b"\n]\n"


class _View:
    def __init__(self, masker: Masker, width: int) -> None:
        self.masker = masker
        self.width = width

    def of(self, run: Trajectory) -> "_View":
        """A view that also hides the run's secrets where they are repeated without their names."""
        return _View(self.masker.knowing([[each.content, each.metadata, each.args] for each in run.events]), self.width)

    def learning(self, runs: Iterable[Trajectory]) -> Iterator[Trajectory]:
        for run in runs:
            self.masker = self.of(run).masker
            yield run

    def _safe(self, text: str, width: int = _NAME_WIDTH) -> str:
        return one_line(self.masker.text(text), max(width, 30))

    def timeline(self, trajectory: Trajectory) -> Iterator[str]:
        state = "complete" if trajectory.complete else "incomplete"
        facts = f"{state}, {counted(len(trajectory.events), 'event')}, {self._safe(trajectory.source or '', 400)}"
        yield f"{self._safe(trajectory.id, 200)}  ({facts})"
        rows = [["step", "id", "actor", "action"]]
        step, previous = 0, None
        for event in trajectory.events:
            is_new = event.step is None or event.step != previous
            step, previous = step + is_new, event.step
            number = str(step) if is_new else ""
            rows.append([number, self._safe(event.id), self._actor(event), self._safe(event.action)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        room = self.width - sum(widths) - 2 * len(widths) - 2
        contents = ["content", *(self._content(event, room) for event in trajectory.events)]
        indent = " " * (sum(widths[:3]) + 10)
        for row, content, acts in zip(rows, contents, [None, *(e.acts for e in trajectory.events)], strict=True):
            yield "  ".join(["", *map(str.ljust, row, widths), content]).rstrip()
            for act in acts or ():
                yield f"{indent}{act['action']:<7} {self._act(act, self.width - len(indent) - 8)}"

    def _act(self, act: dict[str, Any], room: int) -> str:
        fields = act["metadata"]
        subject = " ".join([fields["program"], *fields.get("args", ())]) if "program" in fields else fields["path"]
        notes = [name for name in _FLAGS if fields.get(name)]
        if fields.get("inside") is False:
            notes.append("outside")
        if "outcome" in act or "attempt" in act:
            notes.append(act.get("outcome", "skipped"))
        ending = f"  [{', '.join(notes)}]" if notes else ""
        return self._safe(subject, room - len(ending)) + ending

    def _actor(self, event: Event) -> str:
        return f"{event.actor} [{self._safe(event.agent)}]" if event.agent else event.actor

    def _content(self, event: Event, room: int) -> str:
        fields = as_text(event.metadata) if event.metadata else ""
        is_in_content = not fields or event.content.lstrip().startswith("{")
        text = event.content if is_in_content else f"{event.content} {fields}"
        if event.denied or event.error:
            text = f"[{'denied' if event.denied else 'error'}] {text}"
        return self._safe(text, room)

    def vocabulary(self, vocabulary: Vocabulary) -> Iterator[str]:
        runs = counted(vocabulary.trajectories, "trajectory", "trajectories")
        yield f"{runs}, {counted(vocabulary.events, 'event')}"
        for name, use in sorted(vocabulary.actions.items()):
            yield ""
            yield from self._action(name, use)
        uncalled = [name for name in vocabulary.tools if name not in vocabulary.actions]
        for title, names in (("Subagents (@agent)", list(vocabulary.agents)), ("Offered, never called", uncalled)):
            if names:
                yield f"\n{title}: {self._safe(', '.join(names), 4 * self.width)}"

    def _action(self, name: str, use: ActionUse) -> Iterator[str]:
        actors = ", ".join(f"{actor} {count:,}" for actor, count in use.actors.most_common())
        errors = f"; @error {use.errors:,}" if use.errors else ""
        yield f"{self._safe(name, 200)}  ({'/'.join(use.kinds)}; {actors}{errors})"
        fields = {path: field for path, field in use.fields.items() if field.values or field.has_more}
        if not fields and use.content.count:
            fields = {"@content": use.content}
        labels = [self._safe(path, 200) for path in fields]
        width = min(max(map(len, labels), default=0), _NAME_WIDTH)
        for label, (path, field) in zip(labels, fields.items(), strict=True):
            start = f"  {label:<{width}}  {field.count:>6,}  "
            yield start + one_line(self._values(path, field), max(self.width - len(start), 40))

    def _values(self, path: str, field: FieldUse) -> str:
        shown = []
        for text, count in field.values.most_common(5):
            (masked,) = self.masker.value({path: text}).values()  # A field's name can show that it is a secret.
            shown.append(f"{one_line(masked, 40) or '(empty)'} ({count:,})")
        return ", ".join(shown + ["…"] * (field.has_more or len(field.values) > len(shown)))
