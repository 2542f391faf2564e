"""Turns whatever names a judge into one that runs. A judge seen before needs no parser and no templates."""

import marshal
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import bjc_grammar
from bjc_base import __version__
from bjc_base.errors import BjcError, Diagnostic, StaleJudge, did_you_mean
from bjc_base.files import cache_folder, read_text, write_files
from bjc_runtime.compiled import GENERATED_MARK, CompiledJudge

JUDGE_NAMES = ("judge.bj", "judge.yaml", "judge.yml")
_COMPILER_FOLDERS = ("", "analysis", "codegen", "codegen/prelude", "core", "spec")
_SPEC_SUFFIXES = (".md", ".markdown", ".txt")
_LARGEST_SPEC_BYTES = 2_000_000
_JUDGE_FIRST = "name the judge first, and the logs after it"


def locate_judge(path: Path) -> Path:
    """The judge file that a path names: itself, or the one in a spec's folder."""
    if not path.exists():
        siblings = (sibling.name for sibling in path.parent.glob("*"))
        raise BjcError(Diagnostic("there is no such judge", str(path), hint=did_you_mean(path.name, siblings)))
    if path.is_file() and path.suffix.lower() in (".json", ".jsonl"):
        raise BjcError(Diagnostic("this is not a judge", str(path), hint=_JUDGE_FIRST))
    if not path.is_dir() and path.suffix.lower() not in _SPEC_SUFFIXES:
        return path
    folder = path if path.is_dir() else path.parent
    if judge := judge_in(folder):
        return judge
    if inner := [str(found.parent) for found in sorted(folder.glob("*/judge.bj"))]:
        hint = f"name one judge: {', '.join(inner[:5])}"
    elif not path.is_dir() or any(folder.glob("*.md")):
        hint = f"run `bjc compile {path}` first"
    else:
        hint = _JUDGE_FIRST
    raise BjcError(Diagnostic("there is no judge.bj here", str(folder), hint=hint))


def judge_in(folder: Path) -> Path | None:
    return next((folder / name for name in JUDGE_NAMES if (folder / name).is_file()), None)


class LoadedJudge(NamedTuple):
    compiled: CompiledJudge
    faults: list[Diagnostic]
    """What `bjc check` proves of it with no samples, such as a check that can never pass."""
    set_aside: list[str]
    """The sentences of the spec that it takes for facts or context, and not for rules."""


def load_judge(path: Path) -> CompiledJudge:
    """Raises `StaleJudge` if the spec has changed since the judge was compiled, or the judge since its module was."""
    return load_with_faults(path).compiled


def load_with_faults(named: Path) -> LoadedJudge:
    path = locate_judge(named)
    text = read_text(path)
    if path.suffix == ".py":
        return _load_module(text, path)
    named_spec = named if named != path and named.is_file() else None
    # The entry is named by a checksum, and holds the whole key, since two judges may share a checksum.
    key = "\n".join([_compiler_stamp(), str(path), str(named_spec), *_spec_digests(path.parent, named_spec), text])
    entry = cache_folder("judges") / f"{zlib.crc32(key.encode(errors='replace')):08x}"
    with suppress(OSError, zlib.error, ValueError, EOFError, TypeError):  # A damaged entry is a miss.
        stored_key, *parts = marshal.loads(zlib.decompress(entry.read_bytes()))
        if stored_key == key:
            return _assembled(path, *parts)
    parts = _compile(path, text, named_spec)
    with suppress(BjcError, OSError):  # A read-only cache costs only time.
        write_files({entry: zlib.compress(marshal.dumps((key, *parts)), 1)})
    return _assembled(path, *parts)


def _compiler_stamp() -> str:
    """The release, and the state of its source, which changes without a new release in a checkout."""
    here = Path(__file__).parent
    folders = filter(Path.is_dir, [*(here / name for name in _COMPILER_FOLDERS), Path(bjc_grammar.__file__).parent])
    newest = max(entry.stat().st_mtime_ns for folder in folders for entry in os.scandir(folder) if entry.is_file())
    return f"{__version__} {sys.implementation.cache_tag} {newest}"


def _possible_specs(folder: Path) -> Iterator[Path]:
    """Any document beside the judge may be its spec, and only parsing tells which."""
    for path in sorted(folder.glob("*.[mMtT]*")):
        if path.suffix.lower() in _SPEC_SUFFIXES and path.is_file() and path.stat().st_size < _LARGEST_SPEC_BYTES:
            yield path


def _spec_digests(folder: Path, named_spec: Path | None) -> Iterator[str]:
    for path in filter(None, [named_spec, *_possible_specs(folder)]):
        with suppress(OSError):
            yield f"{path.name} {zlib.crc32(path.read_bytes())}"


def _compile(path: Path, text: str, named_spec: Path | None) -> list[Any]:
    """The arguments of `_assembled`, in types that `marshal` can store."""
    from bjc_compiler.analysis.proofs import proven_faults
    from bjc_compiler.emit import emit_module
    from bjc_grammar.read import read_judge

    judge = read_judge(path)
    spec = ""
    if any(_spec_digests(path.parent, named_spec)):
        from bjc_compiler.own_spec import fresh_spec_text

        spec = fresh_spec_text(judge, path, text, named_spec, _possible_specs(path.parent))
    source = emit_module(judge)
    faults = [tuple(fault) for fault in proven_faults(judge, str(path), text)]
    rules = {line.quote for line in judge.dispositions if line.kind not in ("fact", "context")}
    set_aside = [line.quote for line in judge.dispositions if line.quote not in rules]
    return [source, compile(source, "<judge>", "exec"), spec, faults, set_aside]


def _assembled(
    path: Path, source: str, code: CodeType, spec: str, faults: list[Any], set_aside: list[str]
) -> LoadedJudge:
    compiled = CompiledJudge(source, str(path), code)
    if spec and compiled.asks:
        compiled.spec = spec
    return LoadedJudge(compiled, [Diagnostic(*fault) for fault in faults], set_aside)


def _load_module(source: str, path: Path) -> LoadedJudge:
    """A generated module. It is stale if its judge lies beside it, and now compiles to something else."""
    if not source.startswith(GENERATED_MARK):
        raise BjcError(Diagnostic("this is not a module that bjc generated", str(path), hint="name its judge.bj"))
    try:
        module = CompiledJudge(source, str(path))
    except (SyntaxError, NameError, AttributeError) as error:
        raise BjcError(Diagnostic(f"this module is damaged: {error}", str(path), hint="compile it again")) from None
    changed = None
    usual = filter(Path.is_file, map(path.with_name, JUDGE_NAMES))
    for beside in [*usual, *sorted(path.parent.glob("*.bj"))]:
        if beside.name not in JUDGE_NAMES and module.behavior not in read_text(beside):
            continue
        judge = load_with_faults(beside)
        if judge.compiled.fingerprint == module.fingerprint:
            module.spec = judge.compiled.spec
            return judge._replace(compiled=module)
        if judge.compiled.behavior == module.behavior:
            changed = changed or beside
    if changed:
        message = f"this module is out of date: {changed} has changed since it was generated"
        raise StaleJudge(Diagnostic(message, str(path), hint=f"run `bjc compile {changed}`"))
    return LoadedJudge(module, [], [])  # A module may be shipped without its judge.
