"""Recognises a source's format and runs its reader, so that no problem goes unreported."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from bjc_base.errors import Diagnostic
from bjc_runtime.events import Trajectory
from bjc_runtime.traces.chunks import Chunk
from bjc_runtime.traces.formats import forced, known_names, native, recognise
from bjc_runtime.traces.log import Broken, Format, Log, ReadOptions, Record, SkippedFile, Unreadable
from bjc_runtime.traces.records import decoded, load, raw_records, scanning
from bjc_runtime.traces.sources import Source

Item = Trajectory | Broken | SkippedFile

NO_EVENTS = "no event was recognised in it"
_RECORDS_TO_SNIFF = 100
_SIGNS_OF_A_RUN = re.compile(rb'"(?:role|actor|events|tool_calls|toolCalls|tool_name|toolName|spans)"\s*:')


def sniff(head: Chunk, source: Source, options: ReadOptions) -> Format | None:
    """The format of the first record that has one."""
    for raw in islice(raw_records(head), _RECORDS_TO_SNIFF):
        if options.format in (None, "native") and native.opens(raw.value):
            return native.FORMAT
        record = decoded(raw, source)
        if isinstance(record, Record) and (found := recognise(record.value, options.format)):
            return found
    return forced(options.format)


def read_source(source: Source, options: ReadOptions) -> Iterator[Item]:
    with scanning(source) as (chunks, _):
        head = next(chunks, None)
        if head is None:
            yield _no_run(source, "it is empty", "check that the agent wrote its log here")
        elif (found := sniff(head, source, options)) is None:
            yield _unknown(head, source)
        elif found.whole_file:
            log = Log(source, options, source.label)
            load(log, chain([head], chunks))
            yield from run_reader(found, log, Record(None), source.name)
        else:
            for chunk in chain([head], chunks):
                yield from read_chunk(chunk, source, options)


def read_chunk(chunk: Chunk, source: Source, options: ReadOptions) -> Iterator[Item]:
    """Reads records that each stand alone."""
    expect_native = options.format in (None, "native")
    name = source.name
    for raw in raw_records(chunk):
        place = name
        if raw.number:
            place = f"{name}#{raw.number}" if chunk.listed else f"{name}:{raw.line}"
        if expect_native and (trajectory := native.read_strictly(raw.value)):
            yield _finished(trajectory, place, source, options)
            continue
        record = decoded(raw, source)
        if isinstance(record, Broken):
            is_half_written = chunk.unended and raw.line == chunk.spans[-1][2]
            hint = "the last line looks half written: try again when the run has ended"
            yield Broken(record.diagnostic._replace(hint=hint)) if is_half_written else record
            continue
        log = Log(source, options, f"{source.label}#{record.number}" if record.number else source.label, [record])
        found = recognise(record.value, options.format) or forced(options.format)
        expect_native = found is native.FORMAT
        yield from run_reader(found, log, record, place)


def run_reader(found: Format | None, log: Log, record: Record, place: str) -> Iterator[Item]:
    trajectories: list[Trajectory] = []
    with log.reading(record):
        if found is None:
            raise Unreadable("this record is not a run in any known format", _known())
        trajectories.extend(found.read(log))
    yield from log.broken
    if found is not native.FORMAT and not log.broken and not any(run.events or run.unread for run in trajectories):
        if _may_be_no_log(found, log, record) and len(trajectories) <= 1:
            yield SkippedFile(log.source.name, NO_EVENTS)
            return
        trajectories = trajectories or [Trajectory(log.id, False, [])]
    for trajectory in trajectories:
        _note_gaps(trajectory, found, log)
        yield _finished(trajectory, place, log.source, log.options)


def _may_be_no_log(found: Format | None, log: Log, record: Record) -> bool:
    """A file in a folder may be a summary or the like. But spans that give no event are a run that was not read."""
    return log.source.found and not record.number and not (found and found.index)


def _note_gaps(trajectory: Trajectory, found: Format | None, log: Log) -> None:
    if not trajectory.events and found is not native.FORMAT:
        trajectory.unread = trajectory.unread or NO_EVENTS
    is_one_run = found is not None and found.whole_file and not found.index
    if is_one_run and log.broken:
        trajectory.unread = trajectory.unread or "one of its records is broken"
    trajectory.unread = trajectory.unread or log.lost
    if log.cut_short:
        trajectory.complete = False


def _finished(trajectory: Trajectory, place: str, source: Source, options: ReadOptions) -> Trajectory:
    trajectory.shared_events = source.shared_events  # Never the log's own count: the other run may not be judged.
    if options.complete is not None:
        trajectory.complete = options.complete
    # What `bjc events --json` wrote keeps the source that its events' origins point into.
    if not (trajectory.source and trajectory.events and trajectory.events[0].origin):
        trajectory.source = place
    return trajectory


def _known() -> str:
    return f"the known formats are {', '.join(known_names())}; name one with --format, or write native trajectories"


def _no_run(source: Source, reason: str, hint: str) -> Broken | SkippedFile:
    if source.found:
        return SkippedFile(source.name, reason)
    return Broken(Diagnostic(f"this holds no run: {reason}", source.name, hint=hint))


def _unknown(head: Chunk, source: Source) -> Broken | SkippedFile:
    from bjc_runtime.saved import OPENING

    if (head.data or b"").startswith(OPENING):
        return _no_run(source, "it is a result that bjc saved", "see it with `bjc report`")
    raw = next(raw_records(head))
    is_json = raw.value[:1] in (b"{", b"[") or ".json" in source.path
    if is_json and isinstance(record := decoded(raw, source), Broken):
        return record
    if source.found and not _SIGNS_OF_A_RUN.search(head.data or b""):
        return SkippedFile(source.name, "it is not in a known log format")
    return Broken(Diagnostic("unknown log format", source.name, hint=_known()))
