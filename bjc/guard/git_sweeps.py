"""Asks git which files a command would remove or reset without naming them, as `git clean -f` does.

The command itself is never run. `git ls-files`, which changes nothing, is given options that pick the same files.
"""

import os
from pathlib import PurePath
from typing import Any

_WHOLE_WORK_TREE = ":/"


def swept_by(run: dict[str, Any]) -> set[PurePath] | None:
    """The files that a git command would remove or reset. `run` is the fields of its `@run`.

    If git gives no list, as outside a repository, a command that removes untracked files returns None, for "it could
    be any file". One that only resets tracked files returns no files.
    """
    kinds, paths = _listing(run["subcommand"], set(run["options"]), run["operands"])
    if not kinds:
        return set()
    import subprocess

    # A repository can name a program in `core.fsmonitor`, and `ls-files` would run it. So that setting is turned off.
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", *kinds, "--", *paths]
    env = {**os.environ, "PATH": os.environ.get("PATH") or os.defpath}
    try:
        listed = subprocess.run(command, cwd=run["cwd"], env=env, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None if "--others" in kinds else set()
    folder = os.path.realpath(run["cwd"])
    names = os.fsdecode(listed).split("\0")
    return {PurePath(os.path.normpath(os.path.join(folder, name))) for name in names if name}


def _listing(subcommand: str, options: set[str], operands: list[str]) -> tuple[list[str], list[str]]:
    """The options and paths that make `git ls-files` list what the command sweeps. No options if it sweeps nothing."""
    untracked = ["--others"]
    if not options & {"-x", "-X", "--all"}:  # Only with one of these does it remove ignored files too.
        untracked.append("--exclude-standard")
    match subcommand:
        case "clean" if "--force" in options:
            if not (operands or "-d" in options):
                # A bare `git clean -f` does not go into untracked folders, so their files must not be listed.
                untracked.append("--directory")
            return [*untracked, *(option for option in options if option.startswith("--exclude="))], operands
        case "stash" | "stash push" | "stash save":
            kinds = ["--modified", *untracked] if options & {"--include-untracked", "--all"} else ["--modified"]
            names_paths = operands and subcommand != "stash save"  # The operand of `save` is a message.
            return kinds, operands if names_paths else [_WHOLE_WORK_TREE]
        case "reset" | "checkout" | "switch" if options & {"--hard", "--force"}:
            return ["--modified"], [_WHOLE_WORK_TREE]
        case "checkout" | "restore" if operands and ("--worktree" in options or "--staged" not in options):
            return ["--modified"], operands
    return [], []
