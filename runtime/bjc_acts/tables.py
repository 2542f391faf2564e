"""The fields of acts, and what is known of each agent's tools. A judge adds its own with `let $acts`."""

from collections.abc import Mapping
from typing import Any

_FILE = ("path", "inside", "relative", "agent")
_COMMAND = ("program", "args", "cwd", "subcommand", "options", "operands")
FIELDS = {
    "@run": (*_COMMAND, "tests", "wrapper", "script", "code_from", "agent"),
    "@read": (*_FILE, "attached"),
    "@write": (*_FILE, "whole", "append", "folder", "read_by_glob"),
    "@delete": (*_FILE, "recursive"),
}

# Tools, in lower case, by what they do. An `editor` says in its `command` argument whether it views, creates or edits.
# A `terminal` keeps its working folder from one call to the next.
_TOOLS = {
    "run": "bash shell exec_command shell_command local_shell container.exec run_shell_command run_terminal_cmd",
    "terminal": "execute_bash terminal bash_command write_stdin",
    "powershell": "powershell",
    "read": "read notebookread read_file read_many_files open",
    "search": "grep grep_search search_file_content",
    "write": "write write_file create",
    "edit": "edit multiedit notebookedit replace edit_file insert search_replace strreplace",
    "delete": "delete delete_file",
    "editor": "str_replace_editor str_replace_based_edit_tool file_editor",
    "patch": "apply_patch patch",
}
TOOLS = {name: use for use, names in _TOOLS.items() for name in names.split()}

# The names that tools give to their arguments.
COMMAND_ARGUMENTS = ("command", "cmd", "keystrokes", "chars")
FOLDER_ARGUMENTS = ("workdir", "dir_path", "directory", "workingDirectory", "working_directory", "cwd")
PATCH_ARGUMENTS = ("input", "patch", "patchText", "command")
PATH_ARGUMENTS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file", "filename")
PATH_LIST_ARGUMENTS = ("paths", "include")

# What `$acts` may say that a program or a tool does.
_PROGRAM_USES = ("run", "read", "write", "edit", "delete")
_TOOL_USES = (*_PROGRAM_USES, "patch")


def extension_problems(extension: Any) -> list[str]:
    """What is wrong with the value of a judge's `$acts`."""
    if not isinstance(extension, Mapping) or not extension.keys() <= {"tools", "programs", "tests"}:
        return ['`$acts` must be an object with only "tools", "programs" and "tests"']
    tools, programs, tests = extension.get("tools", {}), extension.get("programs", {}), extension.get("tests", [])
    problems = []
    if not isinstance(tools, Mapping) or not all(map(_is_tool, tools.values())):
        uses = ", ".join(_TOOL_USES)
        problems.append(f'"tools" in `$acts` must be like {{"TOOL": {{"run": "ARGUMENT"}}}}, with {uses}')
    if not isinstance(programs, Mapping) or not all(use in _PROGRAM_USES for use in programs.values()):
        uses = ", ".join(_PROGRAM_USES)
        problems.append(f'"programs" in `$acts` must be like {{"PROGRAM": "run"}}, with {uses}')
    if not isinstance(tests, list | tuple) or not all(isinstance(test, str) and test.strip() for test in tests):
        problems.append('"tests" in `$acts` must be a list of commands, like ["just check"]')
    return problems


def _is_tool(uses: Any) -> bool:
    if not isinstance(uses, Mapping):
        return False
    return all(use in _TOOL_USES and isinstance(argument, str) for use, argument in uses.items())
