"""What `bjc judge` does: joins the compiler's loader and the HTML report to a run."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from bjc.commands.judge_run import Run, RunOptions
from bjc.commands.overwriting import logs_among
from bjc_base.errors import BjcError, Exit
from bjc_base.files import read_text, refuse_overwriting
from bjc_compiler.load import load_judge, locate_judge
from bjc_models.options import ModelOptions
from bjc_runtime.judging.engine import Engine


def judge_logs(judge: Path, options: RunOptions, models: ModelOptions, *, html: Path | None, show: bool) -> Exit:
    if options.json and options.jsonl:
        raise BjcError("give --json or --jsonl, not both")
    protect_inputs((options.out, options.markdown, options.junit, html), judge, options.traces)
    engine = Engine(load_judge(judge), models)
    if models.dry_run:
        run = Run(engine, RunOptions(options.traces, options.reading, cluster=options.cluster))
        run.judge(None, None)
        return run.estimate()
    run, page = Run(engine, options), None
    if html or show:
        from bjc.reports.html.report import HtmlReport

        page = HtmlReport(engine.compiled.behavior, engine.compiled.rules, engine.masker)
    spec = spec_of(judge) if page or options.out else None
    run.judge(spec, page.add if page else None)
    code = run.conclude()
    if page:
        from bjc.commands.reporting import publish

        publish(page, html, show=show, spec=spec, notes=run.notes)
    return code


def protect_inputs(outputs: Iterable[Path | None], judge: Path, traces: Sequence[str], *others: Path) -> None:
    written = [path for path in outputs if path]
    logs = [*map(Path, traces), *logs_among(written, traces)]
    refuse_overwriting(written, [locate_judge(judge), _spec_path(judge), *logs, *others])


def spec_of(judge: Path) -> str | None:
    spec = _spec_path(judge)
    return read_text(spec) if spec.is_file() else None


def _spec_path(judge: Path) -> Path:
    """The spec that was named as the judge, or else the BEHAVIOR.md beside it."""
    located = locate_judge(judge)
    return judge if judge.is_file() and judge != located else located.with_name("BEHAVIOR.md")
