"""Finds the specs and judges that a path names, and lints each pair."""

from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import read_text
from bjc_compiler.analysis.findings import Lint, placed
from bjc_compiler.analysis.lint import lint, lint_spec
from bjc_compiler.analysis.trials import Trials, UndecidedChecks
from bjc_compiler.build import build_judge
from bjc_compiler.load import judge_in, load_judge, locate_judge
from bjc_compiler.spec import SPEC_NAME, Spec, find_specs, read_spec
from bjc_grammar import ir
from bjc_grammar.read import read_judge
from bjc_runtime.events import Trajectory
from bjc_runtime.traces.vocabulary import Vocabulary

_JUDGE_SUFFIXES = (".bj", ".yaml", ".yml", ".py")


def judge_source(path: Path) -> tuple[Path, ir.Judge]:
    """The IR that a JUDGE argument names. For a generated module, it is the one beside it that it was made from."""
    file = locate_judge(path)
    if file.suffix != ".py":
        return file, read_judge(file)
    fingerprint = load_judge(file).fingerprint
    hint = "name its judge.bj, or run `bjc compile` again"
    source = judge_in(file.parent)
    if source is None:
        raise BjcError(Diagnostic("this module has no judge.bj beside it", str(file), hint=hint))
    judge = read_judge(source)
    if build_judge(judge).fingerprint != fingerprint:
        raise BjcError(Diagnostic("this module was not compiled from the judge beside it", str(file), hint=hint))
    return source, judge


def find_targets(path: Path) -> list["Target"]:
    if not path.exists():
        hint = "name a spec, a judge or their folder"
        raise BjcError(Diagnostic("there is no such file or folder", str(path), hint=hint))
    judge = path if path.suffix.lower() in _JUDGE_SUFFIXES else None
    if path.is_dir():
        judge = judge_in(path)
    if judge is None:
        return [Target(spec, judge_in(spec.parent)) for spec in find_specs(path)]
    specs = (file for file in judge.parent.iterdir() if file.name.lower() == SPEC_NAME.lower())
    return [Target(next(specs, None), judge)]


class Target:
    """A spec and its judge, of which one may be missing or invalid."""

    def __init__(self, spec_file: Path | None, judge_file: Path | None) -> None:
        self._problems: list[Diagnostic] = []
        self._spec: Spec | None = None
        self._source: tuple[Path, ir.Judge] | None = None
        self._trials: Trials | None = None
        self._undecided: UndecidedChecks | None = None
        try:
            self._spec = read_spec(spec_file) if spec_file else None
        except BjcError as error:
            self._problems += _coded(error, Lint.INVALID_SPEC)
        try:
            self._source = judge_source(judge_file) if judge_file else None
        except BjcError as error:
            self._problems += _coded(error, Lint.INVALID_JUDGE)
        if judge_file is None:
            hint = f"run `bjc compile {spec_file}`"
            self._problems.append(_note(Lint.NO_JUDGE, spec_file, "this spec has no judge yet", hint))
        elif spec_file is None and self._source:
            message, hint = "this judge's quotes were not compared with a spec", f"keep the {SPEC_NAME} beside it"
            self._problems.append(_note(Lint.NO_SPEC, self._source[0], message, f"{hint}, or name the spec"))

    def try_on(self, run: Trajectory) -> None:
        if self._source:
            self._trials = self._trials or Trials(self._source[1])
            self._trials.add(run)
            self._undecided = self._undecided or UndecidedChecks(self._source[1])
            self._undecided.add(run)

    def findings(self, vocabulary: Vocabulary) -> list[Diagnostic]:
        if self._source is None:
            return (lint_spec(self._spec) if self._spec else []) + self._problems
        file, judge = self._source
        text = read_text(file)
        found = lint(judge, file=str(file), text=text, spec=self._spec, vocabulary=vocabulary, trials=self._trials)
        undecided = self._undecided.findings.values() if self._undecided else ()
        return self._problems + found + placed(undecided, str(file), text)


def _note(code: Lint, file: Path | None, message: str, hint: str) -> Diagnostic:
    return Diagnostic(message, str(file), hint=hint, severity=code.severity, code=code.label)


def _coded(error: BjcError, code: Lint) -> list[Diagnostic]:
    hint = "correct it there, and check again"
    return [problem._replace(code=code.label, hint=problem.hint or hint) for problem in error.diagnostics]
