"""What `bjc fmt` does with files and standard input."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic, Exit
from bjc_base.files import Pipe, print_err, read_text, write_files
from bjc_grammar.formatter import bj_to_yaml, format_judge, yaml_to_bj
from bjc_grammar.judge_yaml import parse_yaml_judge
from bjc_grammar.read import is_yaml

STDIN = Path("-")


def format_files(inputs: Sequence[Path], *, check: bool, to: str | None, out: Path | None) -> Exit:
    """Formats in place. With `to` or `out`, it converts one judge and leaves its file alone."""
    paths = [path for given in inputs for path in _judges_in(given)]
    if to or out:
        if check or len(paths) > 1:
            raise BjcError("--to and --out convert one judge at a time, and do not go with --check")
        _convert(paths[0], to, out)
        return Exit.PASS
    changed = _formatted(paths, check)
    if not check:
        write_files(changed)
    for path in changed:
        print_err(f"{path} is not formatted: run `bjc fmt` on it" if check else f"formatted {path}")
    return Exit.FAIL if check and changed else Exit.PASS


def _formatted(paths: Sequence[Path], check: bool) -> dict[Path, str]:
    """The new text of each file that would change. It raises the errors of all of them together."""
    changed: dict[Path, str] = {}
    problems: list[Diagnostic] = []
    for path in paths:
        try:
            text, from_yaml = _read(path)
            formatted = _rewrite(text, path, from_yaml, to_yaml=from_yaml)
        except BjcError as error:
            problems += error.diagnostics
            continue
        if path == STDIN and not check:
            Pipe(sys.stdout).write(formatted.encode())
        elif formatted != text:
            changed[path] = formatted
        elif from_yaml:
            print_err(f"{path} is valid; YAML is left as it is (--to bj converts it)")
    if problems:
        raise BjcError(*problems)
    return changed


def _judges_in(path: Path) -> list[Path]:
    found = sorted(path.rglob("*.bj")) if path.is_dir() else [path]
    if not found:
        raise BjcError(Diagnostic("this folder holds no .bj file", str(path), hint="name the judge's file"))
    if path.suffix in (".md", ".py") and path.is_file():
        raise BjcError(Diagnostic("only a .bj or .yaml judge can be formatted", str(path), hint="name its judge.bj"))
    return found


def _read(path: Path) -> tuple[str, bool]:
    """The text, and whether it is YAML."""
    if path != STDIN:
        return read_text(path), is_yaml(path)
    try:
        text = sys.stdin.buffer.read().decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise BjcError("standard input is not UTF-8 text") from None
    return text, _is_yaml_judge(text)


def _is_yaml_judge(text: str) -> bool:
    return bool(re.search(r'(?m)^metaBehaviors:|"metaBehaviors":', text))


def _rewrite(text: str, path: Path, from_yaml: bool, to_yaml: bool) -> str:
    file = "<stdin>" if path == STDIN else str(path)
    if from_yaml and to_yaml:
        parse_yaml_judge(text, file)
        return text
    if from_yaml:
        return yaml_to_bj(text, file)
    return bj_to_yaml(text, file) if to_yaml else format_judge(text, file)


def _convert(path: Path, to: str | None, out: Path | None) -> None:
    text, from_yaml = _read(path)
    to_yaml = to == "yaml" if to else is_yaml(out or path)
    converted = _rewrite(text, path, from_yaml, to_yaml)
    if out is None or out == STDIN:
        Pipe(sys.stdout).write(converted.encode())
        return
    old = read_text(out) if out.is_file() else ""
    in_place = out.resolve() == path.resolve() and to_yaml == from_yaml
    renews_an_export = to_yaml and not from_yaml and is_yaml(out) and _is_yaml_judge(old)
    if old not in ("", converted) and not (in_place or renews_an_export):
        raise BjcError(Diagnostic("it exists, and may hold edits", str(out), hint="remove it, or choose another name"))
    write_files({out: converted})
    print_err(f"wrote {out}")
