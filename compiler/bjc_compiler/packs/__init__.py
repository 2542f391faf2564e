"""Ready-made rules. Each folder here is a pack: a spec and its judge, which `bjc init --pack` copies."""

import os
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import read_text, write_files

_FILES = ("BEHAVIOR.md", "judge.bj")


def write_pack(name: str, folder: Path) -> None:
    packs = {judge.parent.name: judge.parent for judge in Path(__file__).parent.glob("*/judge.bj")}
    if name not in packs:
        raise BjcError(Diagnostic(f"there is no pack called `{name}`", hint=f"the packs are: {', '.join(packs)}"))
    for file in _FILES:
        if os.path.lexists(folder / file):
            raise BjcError(Diagnostic("this file exists already", str(folder / file), hint="choose another folder"))
    write_files({folder / file: read_text(packs[name] / file) for file in _FILES})
