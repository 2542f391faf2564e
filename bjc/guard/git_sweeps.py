"""Asks git which files a command such as `git clean` would remove or reset without naming them."""

import os
from pathlib import PurePath
from typing import Any


def swept_by(run: dict[str, Any]) -> set[PurePath] | None:
    """Takes the fields of a `@run` of git. None if it sweeps untracked files, and git will not list them."""
    kinds, paths = _listing(run["subcommand"], set(run["options"]), run["operands"])
    if not kinds:
        return set()
    import subprocess

    # A repository's fsmonitor is a program, which the guard must not run.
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
    """The options and paths with which `git ls-files` lists those files. `:/` is the whole work tree."""
    untracked = ["--others"]
    if not options & {"-x", "-X", "--all"}:  # Without these, ignored files are spared.
        untracked.append("--exclude-standard")
    match subcommand:
        case "clean" if "--force" in options:
            if not (operands or "-d" in options):
                untracked.append("--directory")  # It spares what is inside an untracked folder.
            return [*untracked, *(option for option in options if option.startswith("--exclude="))], operands
        case "stash" | "stash push" | "stash save":
            kinds = ["--modified", *untracked] if options & {"--include-untracked", "--all"} else ["--modified"]
            names_paths = operands and subcommand != "stash save"  # The operand of `save` is a message.
            return kinds, operands if names_paths else [":/"]
        case "reset" | "checkout" | "switch" if options & {"--hard", "--force"}:
            return ["--modified"], [":/"]
        case "checkout" | "restore" if operands and ("--worktree" in options or "--staged" not in options):
            return ["--modified"], operands
    return [], []
