"""`bjc compile`: plans each judge, drafts what it lacks, and only then writes."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace as replace_options

from bjc_base.errors import BjcError, Diagnostic, Exit
from bjc_base.files import print_err, print_out, read_text, refuse_overwriting, write_files
from bjc_compiler.analysis.findings import FAULT, Lint
from bjc_compiler.analysis.lint import lint
from bjc_compiler.analysis.trials import Trials
from bjc_compiler.drafting.plan import JudgePlan, make_plan, parse_either
from bjc_compiler.drafting.samples import Samples
from bjc_compiler.drafting.summary import summarize
from bjc_compiler.drafting.task import Drafts, draft_by_cues
from bjc_compiler.drafting.update import EVERY_RULE, UpdateOptions
from bjc_compiler.emit import emit_module
from bjc_compiler.spec import Spec, find_specs, read_spec
from bjc_compiler.spec.freshness import spec_beside
from bjc_grammar import ir
from bjc_grammar.read import is_yaml, read_judge
from bjc_models.model import Model, is_configured
from bjc_models.options import ModelOptions
from bjc_runtime.compiled import GENERATED_MARK


@dataclass(frozen=True, kw_only=True)
class CompileOptions:
    samples: Sequence[object] = ()
    """Whatever `read_traces` takes."""
    format: str | None = None
    complete: bool | None = None
    labels: Path | None = None
    tools: Path | None = None
    out: Path | None = None
    module: Path | None = None
    update: Path | None = None
    redraft: Sequence[str] = ()
    offline: bool = False
    check: bool = False
    dry_run: bool = False
    review: bool = False
    web: bool = True
    models: ModelOptions = field(default_factory=ModelOptions)


def compile_path(path: Path, options: CompileOptions) -> Exit:
    """Compiles a spec, a folder of specs, or a judge alone."""
    if options.review:
        _refuse_unattended_review(options)
    if path.suffix.lower() == ".bj" or is_yaml(path):
        return _compile_judge(path, options)
    if path.suffix.lower() in (".json", ".jsonl", ".py"):
        raise BjcError(
            Diagnostic("this is not a spec or a judge", str(path), hint="the spec comes first, then the logs")
        )
    specs = [read_spec(found) for found in find_specs(path)]
    is_for_one = options.out or options.module or options.update or set(options.redraft) - {EVERY_RULE}
    if len(specs) > 1 and is_for_one:
        raise BjcError(f"--out, --module, --update and --redraft RULE take one spec, and {path} holds {len(specs)}")
    if options.check:
        plans = [make_plan(spec, UpdateOptions(), out=options.out, update=options.update) for spec in specs]
        return _report_stale([reason for plan in plans for reason in _staleness(plan, options)])
    return _compile_specs(specs, options)


def _compile_specs(specs: Sequence[Spec], options: CompileOptions) -> Exit:
    samples = _read_samples(specs, options)
    with_model = not options.offline and (options.dry_run or is_configured(options.models))
    wanted = UpdateOptions(has_model=with_model, has_samples=bool(samples), redraft=options.redraft)
    plans = [make_plan(spec, wanted, out=options.out, update=options.update) for spec in specs]
    modules = [_module_of(plan, options) for plan in plans]
    refuse_overwriting([*(plan.path for plan in plans), *modules], [spec.path for spec in specs])
    for module in modules:
        _refuse_foreign(module)
    for plan, drafts in zip(plans, _draft(plans, samples, options, with_model=with_model), strict=True):
        plan.take(drafts)
    if not (with_model and options.dry_run):
        _finish(plans, samples, options)
    return Exit.PASS


def _draft(plans: Sequence[JudgePlan], samples: Samples, options: CompileOptions, *, with_model: bool) -> list[Drafts]:
    if not any(plan.tasks() for plan in plans):
        if with_model and options.dry_run:
            print_out("Nothing needs drafting, so nothing would be sent.")
        return [Drafts() for _ in plans]
    if not with_model:
        from bjc_compiler.drafting.offline.search import offline_drafter

        drafter = offline_drafter(samples)
        return [draft_by_cues(drafter, plan.tasks()) for plan in plans]
    from bjc_compiler.drafting.model.drafter import ModelDrafter

    with Model(replace_options(options.models, dry_run=options.dry_run), purpose="drafting") as model:
        drafts = ModelDrafter(model, samples).draft_each([(plan.spec, plan.tasks()) for plan in plans])
        if model.usage:
            print_err(model.usage)
    return drafts


def _finish(plans: Sequence[JudgePlan], samples: Samples, options: CompileOptions) -> None:
    """Holds any review, writes the files, and says what is in them."""
    files: dict[Path, str] = {}
    written = []
    with _approved(plans, samples, options) as judges:
        for plan, approved in zip(plans, judges, strict=True):
            text = plan.text(approved)
            judge = parse_either(text, plan.path)
            files[plan.path] = plan.as_saved(text)
            files[_module_of(plan, options)] = emit_module(judge, plan.spec.text)
            written.append((plan, judge, text))
        # Writing comes first, so that a reader who leaves early, as `head` does, costs no draft.
        outcome = [] if options.dry_run else _write(files)
    for plan, judge, text in written:
        print_out(f"{plan.spec.path}\n", *summarize(plan, judge, samples))
        trials = Trials.of(judge, samples.runs) if samples.runs else None
        _warn(lint(judge, file=str(plan.path), text=text, spec=plan.spec, vocabulary=samples.vocabulary, trials=trials))
    print_err(*outcome)


def _refuse_unattended_review(options: CompileOptions) -> None:
    if options.check or options.dry_run:
        raise BjcError("--review ends by writing the judge, so it goes with neither --check nor --dry-run")
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):  # Some CI services give their jobs a terminal.
        hint = "leave out --review, or unset CI if you are here to answer"
        raise BjcError(Diagnostic("--review needs a person, and the CI variable is set", hint=hint))
    if not (sys.stdin and sys.stdin.isatty()):
        hint = "run it in a terminal; in CI, leave out --review"
        raise BjcError(Diagnostic("--review needs a person, and there is no terminal here", hint=hint))


def _approved(
    plans: Sequence[JudgePlan], samples: Samples, options: CompileOptions
) -> AbstractContextManager[list[ir.Judge]]:
    if not options.review:
        return nullcontext([plan.judge for plan in plans])
    from bjc_compiler.review.conduct import reviewed

    return reviewed(plans, samples, options.models.mask, web=options.web)


def _compile_judge(path: Path, options: CompileOptions) -> Exit:
    if options.samples or options.out or options.update or options.redraft or options.review:
        hint = "to draft or review, name the spec; to convert, use `bjc fmt`; to name the module, use --module"
        raise BjcError(Diagnostic("a judge compiles to its module alone", str(path), hint=hint))
    judge = read_judge(path)
    module = _module_path(judge.behavior, path, options)
    spec = spec_beside(path, judge)
    source = emit_module(judge, spec.text if spec else "")
    if options.check:
        return _report_stale(_module_staleness(module, source))
    _refuse_foreign(module)
    _warn(lint(judge, file=str(path), text=read_text(path)))
    if not options.dry_run:
        print_err(*_write({module: source}))
    return Exit.PASS


def _read_samples(specs: Sequence[Spec], options: CompileOptions) -> Samples:
    from bjc_runtime.traces import read_traces
    from bjc_runtime.traces.vocabulary import read_tools

    tools = read_tools(options.tools) if options.tools else ()
    if not options.samples:
        return Samples((), tools)
    runs = read_traces(*options.samples, format=options.format, complete=options.complete)
    if options.labels:
        from bjc_runtime.labels.files import read_labels
        from bjc_runtime.labels.labelling import labelled

        everything = list(runs)
        names = list(dict.fromkeys(section.name for spec in specs for section in spec.sections))
        known = {run.id: run for run in labelled(everything, names, read_labels(options.labels))[0]}
        runs = (known.get(run.id, run) for run in everything)
    samples = Samples(runs, tools)
    if not samples.vocabulary.trajectories:
        raise BjcError(Diagnostic("the samples hold no trajectories", hint="see what bjc reads with `bjc events`"))
    return samples


def _module_of(plan: JudgePlan, options: CompileOptions) -> Path:
    """A judge that has its spec's file name, such as AGENTS, keeps it for its module: programs import that."""
    name = plan.old.behavior if plan.old.behavior == plan.spec.path.stem else plan.spec.name
    return _module_path(name, plan.path, options)


def _module_path(behavior: str, judge_path: Path, options: CompileOptions) -> Path:
    name = re.sub(r"^(?=\d)|\W", "_", behavior) + "_judge.py"
    if options.module and not options.module.is_dir():
        return options.module
    return (options.module or judge_path.parent) / name


def _refuse_foreign(module: Path) -> None:
    if module.is_file() and (text := read_text(module)).strip() and not text.startswith(GENERATED_MARK):
        message = "bjc did not generate this file, so it will not overwrite it"
        raise BjcError(Diagnostic(message, str(module), hint="move it, or choose another name with --module"))


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and read_text(path) == text


def _write(files: dict[Path, str]) -> list[str]:
    """Says what became of each file."""
    changed = {path: text for path, text in files.items() if not _holds(path, text)}
    write_files(changed)
    return [f"wrote {path}" if path in changed else f"{path} is up to date" for path in files]


def _staleness(plan: JudgePlan, options: CompileOptions) -> list[str]:
    if not plan.old.rules:
        return [f"{plan.path} does not exist"]
    reasons = []
    for change in plan.changes:
        if change.status != "unchanged":
            reasons.append(f'{plan.origin}: "{change.name}" is {change.status} in the spec')
            continue
        for check in change.rule.checks if change.rule else ():
            place = f"{plan.origin}:{check.span.line}"
            if not plan.spec.holds(check.quote):
                reasons.append(f'{place}: the spec does not say "{check.quote}"; edit that check')
            elif check.reworded:
                reasons.append(f"{place}: this check was written for other words; if it still fits, delete `reworded`")
    gone = (line for line in plan.old.dispositions if line not in plan.dispositions)
    reasons += [f'{plan.origin}:{line.span.line}: the spec does not say "{line.quote}"' for line in gone]
    return reasons + _module_staleness(_module_of(plan, options), emit_module(plan.old, plan.spec.text))


def _module_staleness(module: Path, source: str) -> list[str]:
    if _holds(module, source):
        return []
    return [f"{module} does not match the judge" if module.exists() else f"{module} does not exist"]


def _report_stale(reasons: Sequence[str]) -> Exit:
    print_out(
        *reasons,
        "Out of date: make any edit named above, and run `bjc compile` without --check." if reasons else "Up to date.",
    )
    return Exit.FAIL if reasons else Exit.PASS


def _warn(findings: Sequence[Diagnostic]) -> None:
    """What `bjc check` would say, less what the summary has said. A fault stops `check`, and not a compile."""
    for finding in findings:
        if finding.code not in (Lint.UNCOVERED_SENTENCE.label, Lint.PLAIN_POLICY.label):
            print_err(finding._replace(severity="warning") if finding.severity == FAULT else finding)
