"""Finds the specs and judges that a path names, and lints each pair."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import read_text
from bjc_compiler.analysis.findings import Code
from bjc_compiler.analysis.lint import lint, lint_spec
from bjc_compiler.load import JUDGE_NAMES, build_judge, load_judge, locate_judge
from bjc_compiler.spec import SPEC_NAME, find_specs, read_spec
from bjc_grammar import ir
from bjc_grammar.read import read_judge

if TYPE_CHECKING:
    from bjc_runtime.traces.vocabulary import Vocabulary

_JUDGE_SUFFIXES = (".bj", ".yaml", ".yml", ".py")


def judge_source(path: Path) -> tuple[Path, ir.Judge]:
    """The IR that a JUDGE argument names. For a generated module, it is the one beside it that it was made from."""
    file = locate_judge(path)
    if file.suffix != ".py":
        return file, read_judge(file)
    fingerprint = load_judge(file).fingerprint
    if (source := _judge_in(file.parent)) and build_judge(judge := read_judge(source)).fingerprint == fingerprint:
        return source, judge
    message = (
        "this module was not compiled from the judge beside it" if source else "this module has no judge.bj beside it"
    )
    raise BjcError(Diagnostic(message, str(file), hint="name its judge.bj, or run `bjc compile` again"))


def find_targets(path: Path) -> list[tuple[Path | None, Path | None]]:
    """Each spec with its judge. One of the two may be missing."""
    if not path.exists():
        raise BjcError(
            Diagnostic("there is no such file or folder", str(path), hint="name a spec, a judge or their folder")
        )
    judge = _judge_in(path) if path.is_dir() else path if path.suffix.lower() in _JUDGE_SUFFIXES else None
    if judge:
        return [
            (next((file for file in judge.parent.iterdir() if file.name.lower() == SPEC_NAME.lower()), None), judge)
        ]
    return [(spec, _judge_in(spec.parent)) for spec in find_specs(path)]


def lint_target(
    spec_file: Path | None, judge_file: Path | None, vocabulary: "Vocabulary | None"
) -> Iterator[Diagnostic]:
    spec = None
    try:
        spec = read_spec(spec_file) if spec_file else None
    except BjcError as error:
        yield from _coded(error, Code.INVALID_SPEC)
    if judge_file is None:
        yield from lint_spec(spec) if spec else ()
        yield _note(Code.NO_JUDGE, spec_file, "this spec has no judge yet", f"run `bjc compile {spec_file}`")
        return
    try:
        file, judge = judge_source(judge_file)
    except BjcError as error:
        yield from lint_spec(spec) if spec else ()
        yield from _coded(error, Code.INVALID_JUDGE)
        return
    if spec_file is None:
        hint = f"keep the {SPEC_NAME} beside it, or name the spec"
        yield _note(Code.NO_SPEC, file, "this judge's quotes were not compared with a spec", hint)
    yield from lint(judge, file=str(file), text=read_text(file), spec=spec, vocabulary=vocabulary)


def _judge_in(folder: Path) -> Path | None:
    return next((folder / name for name in JUDGE_NAMES if (folder / name).is_file()), None)


def _note(code: Code, file: Path | None, message: str, hint: str) -> Diagnostic:
    return Diagnostic(message, str(file), hint=hint, severity=code.severity, code=code.label)


def _coded(error: BjcError, code: Code) -> Iterator[Diagnostic]:
    for problem in error.diagnostics:
        yield problem._replace(code=code.label, hint=problem.hint or "correct it there, and check again")
