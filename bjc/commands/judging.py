"""What `bjc judge` does: logs in, outputs written, and an exit code."""

import sys
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from bjc.commands.batches import Batch, Batcher, Needs, in_this_process, on_workers
from bjc.commands.judge_files import identity_of, judge_and_spec
from bjc.commands.outputs import Outputs
from bjc.commands.progress import ProgressBar
from bjc.reports.streams import JsonArray, JsonLines, Saved, Stream
from bjc.reports.summary import Summary, Wanted, note_text
from bjc_base.errors import BjcError, Diagnostic, Exit
from bjc_base.files import Pipe, print_err, replacing, write_files
from bjc_base.text import counted
from bjc_compiler.load import load_with_faults
from bjc_models.options import ModelOptions
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import masked_note
from bjc_runtime.traces.log import ReadOptions
from bjc_runtime.traces.partitions import plan


class JudgeOptions(NamedTuple):
    traces: list[str]
    reading: ReadOptions
    allow_na: bool
    jobs: int | None
    cluster: str | None
    by: str | None
    rules: Sequence[str]
    checks: Sequence[str]
    since: str | None


def judge_logs(judge: Path, options: JudgeOptions, models: ModelOptions, outputs: Outputs) -> Exit:
    if outputs.json and outputs.jsonl:
        raise BjcError("give --json or --jsonl, not both")
    outputs.protect(*judge_and_spec(judge), *map(Path, options.traces))
    if models.dry_run:
        return _Judging(judge, options, models, Outputs()).estimate()
    return _Judging(judge, options, models, outputs).run()


class _Judging:
    def __init__(self, judge: Path, options: JudgeOptions, models: ModelOptions, outputs: Outputs) -> None:
        self.options = options
        self.outputs = outputs
        self.stdout, self.stderr = Pipe(sys.stdout), Pipe(sys.stderr)

        loaded = load_with_faults(judge)
        compiled, narrowing = loaded.compiled, ""
        if options.rules or options.checks:
            from bjc.commands.narrowing import NarrowedJudge

            compiled = NarrowedJudge(compiled, options.rules, options.checks)
            narrowing = compiled.remark
        self.engine = engine = Engine(compiled, models)
        if outputs.out or outputs.has_page:
            self.identity = identity_of(judge, engine, loaded.set_aside)

        lists_violations = bool(outputs.markdown) or not outputs.prints_json
        wanted = Wanted(
            checks=lists_violations or outputs.has_page or bool(outputs.out),
            violations=lists_violations,
            caveats=compiled.asks or models.verify,
            by=options.by,
        )
        self.summary = Summary(compiled.behavior, compiled.rules, engine.masker, wanted)
        self.summary.judge_faults = [masked_note(fault, engine.masker) for fault in loaded.faults]
        self.summary.narrowing = narrowing

    def estimate(self) -> Exit:
        """A dry run, whose verdicts mean nothing."""
        with self.engine:
            self._judge_all([])
        self.engine.print_usage()
        print_err(*self.summary.problems)
        return Exit.BAD_INPUT if self.summary.broken else Exit.PASS

    def run(self) -> Exit:
        summary, outputs = self.summary, self.outputs
        print_err(*summary.judge_faults)
        page = None
        with self.engine, ExitStack() as stack:
            streams = self._open_streams(stack)
            if outputs.has_page:
                from bjc.reports.html.report import HtmlReport

                page = HtmlReport(self.identity, self.engine.masker, by=self.options.by)
                streams.append(page)
            self._judge_all(streams)
            faults = summary.faults(allow_na=self.options.allow_na)
            for stream in streams:
                stream.finish(summary, [*summary.judge_faults, *faults])

        messages = [*summary.problems, *faults, *summary.remarks()]
        notes = [note_text(note) for note in (*summary.judge_faults, *messages)]
        if outputs.markdown:
            from bjc.reports.markdown import render_markdown

            write_files({outputs.markdown: render_markdown(summary, notes)})
        self._print_report()
        print_err(*messages)
        self.engine.print_usage()
        if page:
            from bjc.commands.reporting import publish

            publish(page, outputs, notes)
        return summary.exit_code(no_fail=outputs.no_fail, allow_na=self.options.allow_na)

    def _open_streams(self, stack: ExitStack) -> list[Stream]:
        """Their files take the place of the old ones only if the stack closes with no error."""
        outputs = self.outputs
        streams: list[Stream] = []
        if outputs.prints_json:
            streams.append(JsonLines(self.stdout) if outputs.jsonl else JsonArray(self.stdout))
        if outputs.out:
            streams.append(Saved(stack.enter_context(replacing(outputs.out)), self.identity))
        if outputs.junit:
            from tempfile import TemporaryFile

            from bjc.reports.junit import Junit

            spool = stack.enter_context(TemporaryFile())  # noqa: SIM115
            streams.append(Junit(stack.enter_context(replacing(outputs.junit)), spool))
        return streams

    def _judge_all(self, streams: list[Stream]) -> None:
        json_on_screen = self.outputs.prints_json and self.stdout.is_terminal
        progress = ProgressBar(self.options.traces, wanted=self.stderr.is_terminal and not json_on_screen)
        with closing(progress), closing(self._batches(streams)) as batches:
            for batch in batches:
                self.summary.merge(batch.summary)
                for stream, encoded in zip(streams, batch.encoded, strict=True):
                    stream.write(encoded)
                progress.advance(batch.size, lambda: self.summary.headline)
                if self._can_stop_early():
                    print_err(Diagnostic("the output was closed, so judging stopped early", severity="note"))
                    break
        if not self.summary.judged:
            raise BjcError(*self.summary.problems, self._nothing_found())

    def _batches(self, streams: list[Stream]) -> Generator[Batch, None, None]:
        def needs() -> Needs:
            return Needs(self.summary.wanted, [stream.encode for stream in streams])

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

    def _can_stop_early(self) -> bool:
        """Whether nobody is left to read the rest, and the rest cannot make the run a pass."""
        if self.stdout.stream or self.outputs.files or self.outputs.has_page:
            return False
        return self.summary.tally.runs["false"] > 0 and not self.outputs.no_fail

    def _nothing_found(self) -> Diagnostic:
        message = "there is no trajectory to judge"
        if earlier := self.summary.caveats["earlier"]:
            message += f": --since {self.options.since} left out {counted(earlier, 'run')}"
            return Diagnostic(message, hint="give an earlier time")
        if skipped := self.summary.caveats["files"]:
            message += f" ({counted(skipped, 'file')} held no run)"
        return Diagnostic(message, hint="`bjc events TRACES` shows what bjc reads in a log")

    def _print_report(self) -> None:
        """Beside JSON, a short one goes to standard error. That spares importing rich, unless there is a table."""
        if not self.outputs.prints_json:
            from bjc.reports.terminal import render_terminal

            self.stdout.print(render_terminal(self.summary))
            return
        if self.options.by:
            from bjc.reports.terminal import group_parts, rendered

            self.stderr.print(rendered(group_parts(self.summary), sys.stderr))
        print_err(self.summary.headline, *self.summary.error_reasons())
