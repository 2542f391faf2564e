"""What `bjc judge` does: joins the compiler's loader and the HTML report to a run."""

from pathlib import Path

from bjc_compiler.load import load_judge, locate_judge
from bjc_runtime.errors import BjcError, Exit
from bjc_runtime.files import read_text, refuse_overwriting
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.run import Run, RunOptions
from bjc_runtime.model_options import ModelOptions


def judge_logs(judge: Path, options: RunOptions, models: ModelOptions, *, html: Path | None, show: bool) -> Exit:
    if options.json and options.jsonl:
        raise BjcError("give --json or --jsonl, not both")
    written = [path for path in (options.out, options.markdown, options.junit, html) if path]
    refuse_overwriting(written, [judge, locate_judge(judge), *map(Path, options.traces)])
    engine = Engine(load_judge(judge), models)
    if models.dry_run:
        run = Run(engine, RunOptions(options.traces, options.reading, cluster=options.cluster))
        run.judge(None, None)
        return run.estimate()
    run, page = Run(engine, options), None
    if html or show:
        from bjc_runtime.reports.html.report import HtmlReport

        page = HtmlReport(engine.compiled.behavior, engine.compiled.rules, engine.masker)
    spec = spec_of(judge) if page or options.out else None
    run.judge(spec, page.add if page else None)
    code = run.conclude()
    if page:
        from bjc.reporting import publish

        publish(page, html, show=show, spec=spec, notes=run.notes)
    return code


def spec_of(judge: Path) -> str | None:
    """The text of the spec that was named as the judge, or else of the BEHAVIOR.md beside it."""
    located = locate_judge(judge)
    spec = judge if judge.is_file() and judge != located else located.with_name("BEHAVIOR.md")
    return read_text(spec) if spec.is_file() else None
