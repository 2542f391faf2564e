"""Turns whatever names a judge into one that runs. A judge seen before needs no parser and no templates."""

import marshal
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import bjc_grammar
from bjc_base import __version__
from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_base.files import cache_folder, read_text, write_files
from bjc_runtime.compiled import GENERATED_MARK, CompiledJudge

if TYPE_CHECKING:
    from bjc_grammar import ir

JUDGE_NAMES = ("judge.bj", "judge.yaml", "judge.yml")
_JUDGE_FIRST = "name the judge first, and the logs after it"


def locate_judge(path: Path) -> Path:
    """The judge file that a path names: itself, or the one in a spec's folder."""
    if not path.exists():
        siblings = (sibling.name for sibling in path.parent.glob("*"))
        raise BjcError(Diagnostic("there is no such judge", str(path), hint=did_you_mean(path.name, siblings)))
    if path.is_file() and path.suffix.lower() in (".json", ".jsonl"):
        raise BjcError(Diagnostic("this is not a judge", str(path), hint=_JUDGE_FIRST))
    if not path.is_dir() and path.suffix.lower() not in (".md", ".markdown", ".txt"):
        return path
    folder = path if path.is_dir() else path.parent
    for name in JUDGE_NAMES:
        if (folder / name).is_file():
            return folder / name
    inner = [str(found.parent) for found in sorted(folder.glob(f"*/{JUDGE_NAMES[0]}"))]
    has_spec = not path.is_dir() or any(folder.glob("*.md"))
    hint = f"run `bjc compile {path}` first" if has_spec else _JUDGE_FIRST
    hint = f"name one judge: {', '.join(inner[:5])}" if inner else hint
    raise BjcError(Diagnostic("there is no judge.bj here", str(folder), hint=hint))


def build_judge(judge: "ir.Judge") -> CompiledJudge:
    from bjc_compiler.emit import emit_module

    return CompiledJudge(emit_module(judge))


def _compiler_stamp() -> str:
    """The release, and the state of its source, which changes without a new release in a checkout."""
    here = Path(__file__).parent
    sources = [*here.glob("*.py"), *here.glob("codegen/*.py"), *here.glob("codegen/*/*.*")]
    sources += Path(bjc_grammar.__file__).parent.glob("*.*")
    newest = max(source.stat().st_mtime_ns for source in sources if source.suffix != ".pyc")
    return f"{__version__} {sys.implementation.cache_tag} {newest}"


def load_judge(path: Path) -> CompiledJudge:
    path = locate_judge(path)
    text = read_text(path)
    if path.suffix == ".py":
        return _load_module(text, path)
    key = f"{_compiler_stamp()} {path.suffix}\n{text}"
    entry = cache_folder("judges") / f"{zlib.crc32(key.encode()):08x}"
    with suppress(OSError, zlib.error, ValueError, EOFError, TypeError):  # A damaged entry is a miss.
        stored_key, source, code = marshal.loads(zlib.decompress(entry.read_bytes()))
        if stored_key == key:
            return CompiledJudge(source, str(path), code)

    from bjc_compiler.emit import emit_module
    from bjc_grammar.read import read_judge

    source = emit_module(read_judge(path))
    code = compile(source, "<judge>", "exec")
    with suppress(BjcError, OSError):  # A read-only cache costs only time.
        write_files({entry: zlib.compress(marshal.dumps((key, source, code)), 1)})
    return CompiledJudge(source, str(path), code)


def _load_module(source: str, path: Path) -> CompiledJudge:
    if not source.startswith(GENERATED_MARK):
        raise BjcError(Diagnostic("this is not a module that bjc generated", str(path), hint="name its judge.bj"))
    try:
        return CompiledJudge(source, str(path))
    except (SyntaxError, NameError, AttributeError) as error:
        raise BjcError(Diagnostic(f"this module is damaged: {error}", str(path), hint="compile it again")) from None
