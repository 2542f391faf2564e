"""Ready-made rules. Each folder here is a pack: a spec and its judge, which `bjc init --pack` copies."""

import os
import re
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
    # A spec is named for its folder, where that is fit to be a name.
    title = folder.resolve().name
    title = title if re.fullmatch(r"(?!true$|false$|null$)[a-z][a-z0-9]*(-[a-z0-9]+)*", title) else name
    spec, judge = (read_text(packs[name] / file) for file in _FILES)
    spec = spec.replace(f"name: {name}", f"name: {title}", 1)
    judge = judge.replace(f"behavior {name}", f"behavior {title}", 1)
    write_files({folder / "BEHAVIOR.md": spec, folder / "judge.bj": judge})
