"""What `bjc judge` does: joins the compiler's loader and the HTML report to a run."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from bjc.commands.judge_run import JudgeRun, RunOptions
from bjc_base.errors import BjcError, Exit
from bjc_base.files import read_text, refuse_overwriting
from bjc_base.output_kinds import refuse_other_kinds
from bjc_compiler.load import load_with_faults, locate_judge
from bjc_models.options import ModelOptions
from bjc_runtime.compiled import CompiledJudge
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import masked_note


def judge_logs(judge: Path, options: RunOptions, models: ModelOptions, *, html: Path | None, show: bool) -> Exit:
    if options.json and options.jsonl:
        raise BjcError("give --json or --jsonl, not both")
    protect_inputs((options.out, options.markdown, options.junit, html), judge, options.traces)
    refuse_other_kinds(result=options.out, html=html, markdown=options.markdown, junit=options.junit)
    whole, faults = load_with_faults(judge)
    compiled = whole
    if options.rules or options.checks:
        from bjc.commands.narrowing import narrowed

        compiled = narrowed(whole, options.rules, options.checks)
    engine = Engine(compiled, models)
    if models.dry_run:
        run = JudgeRun(
            engine, RunOptions(options.traces, options.reading, cluster=options.cluster, since=options.since)
        )
        run.judge(None)
        return run.estimate()
    page = None
    if html or show:
        from bjc.reports.html.report import HtmlReport

        page = HtmlReport(compiled.behavior, compiled.rules, engine.masker, by=options.by)
    run = JudgeRun(engine, options, page)
    run.summary.judge_faults = [masked_note(fault, engine.masker) for fault in faults]
    if compiled is not whole:
        run.summary.narrowing = f"this covers only {_checks_in(compiled)} of the judge's {_checks_in(whole)} checks"
    spec = spec_of(judge) if page or options.out else None
    run.judge(spec)
    code = run.conclude()
    if page:
        from bjc.commands.reporting import publish

        publish(page, html, show=show, spec=spec, notes=run.notes)
    return code


def _checks_in(compiled: CompiledJudge) -> int:
    return sum(len(rule["checks"]) for rule in compiled.rules)


def protect_inputs(outputs: Iterable[Path | None], judge: Path, traces: Sequence[str], *others: Path) -> None:
    written = [path for path in outputs if path]
    refuse_overwriting(written, [locate_judge(judge), _spec_path(judge), *map(Path, traces), *others])


def spec_of(judge: Path) -> str | None:
    spec = _spec_path(judge)
    return read_text(spec) if spec.is_file() else None


def _spec_path(judge: Path) -> Path:
    """The spec that was named as the judge, or else the BEHAVIOR.md beside it."""
    located = locate_judge(judge)
    return judge if judge.is_file() and judge != located else located.with_name("BEHAVIOR.md")
