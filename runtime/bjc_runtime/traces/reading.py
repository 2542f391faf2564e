"""Recognises a source's format and runs its reader, so that no problem goes unreported."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from bjc_base.errors import Diagnostic
from bjc_runtime.events import Trajectory
from bjc_runtime.traces.chunks import Chunk
from bjc_runtime.traces.formats import forced, known_names, native, recognise
from bjc_runtime.traces.log import Broken, Format, Log, ReadOptions, Record, SkippedFile, Unreadable
from bjc_runtime.traces.records import decoded, load, raw_records, scanning
from bjc_runtime.traces.sources import Source
from bjc_runtime.traces.values import MISSHAPEN

Item = Trajectory | Broken | SkippedFile

_NO_EVENTS = "no event was recognised in it"
_RECORDS_TO_SNIFF = 100
_SIGNS_OF_A_RUN = re.compile(rb'"(?:role|actor|events|tool_calls|toolCalls|tool_name|toolName|spans)"\s*:')


def sniff(head: Chunk, source: Source, options: ReadOptions) -> tuple[Format | None, Record | None]:
    """The format of the first record that has one, and that record if it had to be decoded."""
    for raw in islice(raw_records(head), _RECORDS_TO_SNIFF):
        if options.format in (None, "native") and native.opens(raw.value):
            return native.FORMAT, None
        record = decoded(raw, source)
        if isinstance(record, Record) and (found := recognise(record.value, options.format)):
            return found, record
    return forced(options.format), None


def read_source(source: Source, options: ReadOptions) -> Iterator[Item]:
    with scanning(source) as (chunks, _):
        yield from read_chunks(chunks, source, options)


def read_chunks(chunks: Iterable[Chunk], source: Source, options: ReadOptions) -> Iterator[Item]:
    """Reads a source from all of its chunks."""
    rest = iter(chunks)
    head = next(rest, None)
    if head is None:
        yield _no_run(source, "it is empty", "check that the agent wrote its log here")
        return
    found, record = sniff(head, source, options)
    log = Log(source, options, source.label)
    if found is None:
        yield _unknown(head, source)
    elif record and not record.number and found is not native.FORMAT:  # The only document need not be decoded again.
        log.records.append(record)
        yield from run_reader(found, log, Record(None) if found.whole_file else record, source.name)
    elif found.whole_file:
        load(log, chain([head], rest))
        yield from run_reader(found, log, Record(None), source.name)
    else:
        for chunk in chain([head], rest):
            yield from read_chunk(chunk, source, options)


def read_chunk(chunk: Chunk, source: Source, options: ReadOptions) -> Iterator[Item]:
    """Reads records that each stand alone. Each may have a format of its own."""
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
        if found is None:
            log.note_broken(record, Unreadable("this record is not a run in any known format", _known()))
            yield from log.broken
        else:
            yield from run_reader(found, log, record, place)


def run_reader(found: Format, log: Log, record: Record, place: str) -> Iterator[Item]:
    """A fault in the reader is reported at `record`. `place` becomes each run's `source`."""
    trajectories: list[Trajectory] = []
    try:
        trajectories.extend(found.read(log))
    except MISSHAPEN as error:
        log.note_broken(record, error)
    yield from log.broken

    found_nothing = not log.broken and not any(run.events or run.unread for run in trajectories)
    if found_nothing and found is not native.FORMAT:
        # A file in a folder may be a summary or the like. But spans that give no event are a run that was not read.
        may_be_no_log = log.source.found and not record.number and not found.index
        if may_be_no_log and len(trajectories) <= 1:
            yield SkippedFile(log.source.name, _NO_EVENTS)
            return
        trajectories = trajectories or [Trajectory(log.id, False, [])]
    for trajectory in trajectories:
        trajectory.unread = trajectory.unread or _gap(trajectory, found, log)
        if log.cut_short:
            trajectory.complete = False
        yield _finished(trajectory, place, log.source, log.options)


def _gap(trajectory: Trajectory, found: Format, log: Log) -> str | None:
    """Why a call may be missing from a run, though its reader saw nothing amiss."""
    if not trajectory.events and found is not native.FORMAT:
        return _NO_EVENTS
    is_one_run = found.whole_file and not found.index
    return "one of its records is broken" if is_one_run and log.broken else log.lost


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
