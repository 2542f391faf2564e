"""What a program prints. That is followed only as far as it may become a path or a command."""

import posixpath
import re
from itertools import dropwhile

from bjc_acts.process import Process
from bjc_acts.words import UNKNOWN, output_of, programs_behind, value_of

_LINE_FILTERS = ("head", "tail", "sort", "uniq", "cat", "grep", "egrep", "tee")
_SOME_FILES = "**/*"


def usual_output(process: Process) -> str:
    call = process.call
    if call.name == "echo":
        words = dropwhile(re.compile("-[neE]+").fullmatch, call.args)
        return " ".join(words).replace("\\n", "\n") + "\n"
    if call.name == "printf":
        return _formatted(*call.args)
    if call.name in _LINE_FILTERS:
        files = [operand for operand in process.operands if operand != "-"]
        if call.name.endswith("grep"):
            files = files[1:]
        if process.stdin and (not files or call.name == "tee"):
            return process.stdin  # Any of its lines may come through.
        if call.name == "cat" and len(files) == 1:
            return process.shell.contents.get(process.absolute(files[0]), output_of("cat"))
    if process.stdin == _SOME_FILES and _picks_a_column(process):
        return _SOME_FILES
    if paths := _printed_paths(process):
        return paths
    # What a program makes of a download still comes from that download.
    sources = [*programs_behind(process.stdin), call.program]
    return "".join(map(output_of, sources))


def _formatted(template: str = "", *values: str) -> str:
    """The output of printf. Only a template with a single `%s` is filled in."""
    template = template.replace("\\n", "\n")
    if template.count("%") == 1 and "%s" in template:
        return "".join(template.replace("%s", value) for value in values)
    return output_of("printf") + "".join(values) if values else template


def _printed_paths(process: Process) -> str:
    """Empty unless the program prints paths, or parts of them. A `*` is some name in that folder."""
    call = process.call
    first = process.operands[0] if process.operands else ""
    match call.name:
        case "pwd":
            return process.cwd
        case "mktemp":
            return _temporary_path(process, first)
        case "realpath" | "readlink" if call.name == "realpath" or call.has("-f", "-e", "-m", "--canonicalize"):
            return "\n".join(map(process.absolute, process.operands))
        case "dirname" | "basename" if UNKNOWN not in first:
            folder, name = posixpath.split(first.rstrip("/"))
            return (folder if call.name == "dirname" else name) or "."
        case "which":
            return somewhere_in_path(first)
        case "date" | "seq" | "uuidgen" | "nproc":
            return "*"
        case "ls":
            return _listed(process)
        case "git":
            return _printed_by_git(process)
    return ""


def _printed_by_git(process: Process) -> str:
    call = process.call
    if call.has("--show-toplevel"):
        return process.recorder.project.root
    is_short_status = call.subcommand == ["status"] and call.has("--porcelain", "--short", "-s")
    lists_files = call.has("--name-only", "--name-status", "--files-with-matches") or call.subcommand == ["ls-files"]
    return _SOME_FILES if is_short_status or lists_files else ""


def _picks_a_column(process: Process) -> bool:
    """As after `git status --short`, to get the files' names."""
    match [process.call.name, *process.operands]:
        case ["cut"]:
            return True
        case ["awk", script]:
            return re.search(r"\{ *print \$(\d|NF) *\}$", script) is not None
    return False


def somewhere_in_path(program: str) -> str:
    """What `which` prints. The program is known, but not its folder."""
    return posixpath.join(value_of("PATH"), program)


def _listed(process: Process) -> str:
    """`ls` prints a file's path as it was given, but only the names of what is in a folder."""
    lines = []
    for path in process.operands or ["."]:
        is_file = "*" in path or posixpath.splitext(path)[1]
        lines.append(path if is_file or process.call.has("-d") else "*")
    return "\n".join(dict.fromkeys(lines))


def _temporary_path(process: Process, template: str) -> str:
    folders = process.call.values_of("-p", "--tmpdir")
    if template and not folders and not process.call.has("-t", "--tmpdir"):
        return template
    folder = folders[0] if folders else "/tmp"
    return f"{folder}/tmp.{len(process.recorder.acts)}"  # The count makes each name of one call differ.
