"""One run of `bjc judge`: logs in, outputs written, and an exit code."""

import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from bjc.commands.batches import Batch, Batcher, Needs, in_this_process, on_workers
from bjc.commands.progress import ProgressBar
from bjc.reports.outputs import JsonArray, JsonLines, Output, Saved
from bjc.reports.summary import Summary, Wanted, note_text
from bjc_base.errors import BjcError, Diagnostic, Exit
from bjc_base.files import Pipe, replacing, write_files
from bjc_base.text import counted
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import masked_note
from bjc_runtime.judging.usage import print_usage
from bjc_runtime.saved import JudgeIdentity
from bjc_runtime.traces.log import ReadOptions
from bjc_runtime.traces.partitions import plan


class RunOptions(NamedTuple):
    traces: list[str]
    reading: ReadOptions
    json: bool = False
    jsonl: bool = False
    out: Path | None = None
    markdown: Path | None = None
    junit: Path | None = None
    no_fail: bool = False
    allow_na: bool = False
    jobs: int | None = None
    cluster: str | None = None
    by: str | None = None
    rules: Sequence[str] = ()
    checks: Sequence[str] = ()
    since: str | None = None

    @property
    def prints_data(self) -> bool:
        return self.json or self.jsonl


class JudgeRun:
    """`judge`, and then `conclude`. `page` is the HTML report, if there is to be one."""

    def __init__(self, engine: Engine, options: RunOptions, page: Output | None = None) -> None:
        self.engine = engine
        self.options = options
        self.page = page
        self.stdout, self.stderr = Pipe(sys.stdout), Pipe(sys.stderr)
        lists_violations = bool(options.markdown) or not options.prints_data
        wanted = Wanted(lists_violations or bool(page or options.out), lists_violations, options.by)
        self.summary = Summary(engine.compiled.behavior, engine.compiled.rules, engine.masker, wanted)

    def judge(self, spec: str | None) -> None:
        """Writes the outputs that grow with the run."""
        self.say(*self.summary.judge_faults)
        with self.engine, ExitStack() as stack:
            outputs = list(self._outputs(stack, spec))
            shows_data = self.options.prints_data and self.stdout.is_terminal
            progress = ProgressBar(self.options.traces, wanted=self.stderr.is_terminal and not shows_data)
            stack.callback(progress.close)
            for batch in stack.enter_context(closing(self._batches(outputs))):
                self.summary.merge(batch.summary)
                for output, encoded in zip(outputs, batch.encoded, strict=True):
                    output.write(encoded)
                progress.advance(batch.size, lambda: self.summary.headline)
                if self._is_pointless():
                    self.say(Diagnostic("the output was closed, so judging stopped early", severity="note"))
                    break
            if not self.summary.judged:
                raise BjcError(*self.summary.problems, self._nothing_found())
            for output in outputs:
                output.finish(self.summary, [*self.summary.judge_faults, *self.faults])

    def conclude(self) -> Exit:
        """Reports what the run came to."""
        options, summary = self.options, self.summary
        if options.markdown:
            from bjc.reports.markdown import render_markdown

            write_files({options.markdown: render_markdown(summary, self.notes)})
        if not options.prints_data:
            from bjc.reports.terminal import render_terminal

            self.stdout.print(render_terminal(summary))
        else:
            if options.by:
                from bjc.reports.terminal import group_parts, rendered

                self.stderr.print(rendered(group_parts(summary), sys.stderr))
            self.say(summary.headline, *map(Diagnostic, summary.error_reasons()))
        self.say(*summary.problems, *self.faults, *summary.remarks())
        print_usage(self.engine)
        return summary.exit_code(no_fail=options.no_fail, allow_na=options.allow_na)

    def estimate(self) -> Exit:
        """Ends a dry run, whose verdicts mean nothing."""
        print_usage(self.engine)
        self.say(*self.summary.problems)
        return Exit.BAD_INPUT if self.summary.broken else Exit.PASS

    def say(self, *messages: Diagnostic | str) -> None:
        for message in messages:
            self.stderr.print(message)

    @property
    def faults(self) -> list[Diagnostic]:
        faults = self.summary.faults(allow_na=self.options.allow_na)
        return [masked_note(fault, self.engine.masker) for fault in faults]

    @property
    def notes(self) -> list[str]:
        """What the reader of a report file must know, beside the verdicts."""
        notes = (*self.summary.judge_faults, *self.summary.problems, *self.faults, *self.summary.remarks())
        return [note_text(note) for note in notes]

    def _outputs(self, stack: ExitStack, spec: str | None) -> Iterator[Output]:
        options = self.options
        if options.prints_data:
            yield JsonLines(self.stdout) if options.jsonl else JsonArray(self.stdout)
        if options.out:
            identity = JudgeIdentity.of(self.engine.compiled, spec, self.engine.masker)
            yield Saved(stack.enter_context(replacing(options.out)), identity)
        if options.junit:
            from tempfile import TemporaryFile

            from bjc.reports.junit import Junit

            spool = stack.enter_context(TemporaryFile())  # noqa: SIM115
            yield Junit(stack.enter_context(replacing(options.junit)), spool)
        if self.page:
            yield self.page

    def _batches(self, outputs: list[Output]) -> Generator[Batch, None, None]:
        def needs() -> Needs:
            return Needs(self.summary.wanted, [output.encoder() for output in outputs])

        engine, options = self.engine, self.options
        batcher = Batcher(engine.compiled, engine.options)
        if options.since:
            from bjc.commands.narrowing import parse_since

            batcher.since = parse_since(options.since)
        partitions = plan(options.traces, options.reading, batcher.leaves_out)
        if options.cluster:
            partitions = (partition.anchored() for partition in partitions)
        if engine.model:
            return in_this_process(batcher, partitions, needs, engine, options.cluster)
        return on_workers(batcher, partitions, needs, options.jobs, options.cluster)

    def _is_pointless(self) -> bool:
        """Whether nobody is left to read the rest, and the rest cannot make the run a pass."""
        options = self.options
        if self.stdout.stream or self.page or options.out or options.junit or options.markdown:
            return False
        return self.summary.tally.runs["false"] > 0 and not options.no_fail

    def _nothing_found(self) -> Diagnostic:
        if earlier := self.summary.caveats["earlier"]:
            message = (
                f"there is no trajectory to judge: --since {self.options.since} left out {counted(earlier, 'run')}"
            )
            return Diagnostic(message, hint="give an earlier time")
        skipped = self.summary.caveats["files"]
        message = "there is no trajectory to judge" + (f" ({counted(skipped, 'file')} held no run)" if skipped else "")
        return Diagnostic(message, hint="`bjc events TRACES` shows what bjc reads in a log")
