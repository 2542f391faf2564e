"""The acts of one tool call, and of the files that a user attached."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from bjc_acts import tables
from bjc_acts.outcomes import CallPlan
from bjc_acts.recorder import Access, Act, Recorder
from bjc_acts.words import ANYTHING

_ACCESS_OF_USE: dict[str, Access] = {"read": "read", "write": "write", "edit": "edit", "delete": "delete"}
_ACCESS_OF_EDITOR: dict[str, Access] = {"view": "read", "create": "write", "undo_edit": "write"}
# `@path` or `@"a path"`, at the start of a word, so not in an email address.
_MENTION = r"""(?<![^\s(\["'`])@(?!@)(?:"([^"\n]+)"|((?:\\ |[\w./~@+-])+))"""
_MOST_MENTIONS = 100


def uses_of(tool: str, extension: Mapping[str, Any]) -> Mapping[str, str | None]:
    """What the tool does, each with the argument that a judge named for it. Empty if it stands for no acts."""
    own_tools: Mapping[str, Mapping[str, str | None]] = extension.get("tools", {})
    if tool in own_tools:
        return own_tools[tool]
    use = tables.TOOLS.get(tool.lower())
    return {use: None} if use else {}


class CallPlanner:
    """Works out the acts of one call. `arguments` is its text, if it takes free text or could not be read."""

    def __init__(self, recorder: Recorder, tool: str, arguments: Mapping[str, Any] | str, cwd: str) -> None:
        self.recorder = recorder
        self.tool = tool
        self.arguments = {} if isinstance(arguments, str) else arguments
        self.text = arguments if isinstance(arguments, str) else None
        self.cwd = cwd
        """After `plan`, the folder in which a terminal was left."""

    def plan(self, extension: Mapping[str, Any]) -> CallPlan:
        recorder = self.recorder
        recorder.text = self.tool
        proof = None
        for use, argument in uses_of(self.tool, extension).items():
            if use in ("run", "terminal"):
                command = self._argument(tables.COMMAND_ARGUMENTS, argument)
                proof = self._run(command, extension, keeps_folder=use == "terminal")
            elif use == "powershell":
                recorder.text = recorder.script = str(self._argument(tables.COMMAND_ARGUMENTS))
                recorder.add_anything()
            elif use == "patch":
                self._patch(self._argument(tables.PATCH_ARGUMENTS, argument) or self.text)
            elif use == "search":
                self._search()
            else:
                paths = self._argument(tables.PATH_ARGUMENTS + tables.PATH_LIST_ARGUMENTS, argument)
                self._files(self._access(use), paths)
        if proof is None:  # It is not a script, so it succeeds or fails as a whole.
            proof = list(range(len(recorder.acts)))
        return CallPlan(acts=recorder.acts, commands=recorder.commands, proof=proof, globs=recorder.globs)

    def _argument(self, usual_names: Sequence[str], own_name: str | None = None) -> Any:
        for name in [own_name] if own_name else usual_names:
            if self.arguments.get(name) is not None:
                return self.arguments[name]
        return None

    def _run(self, command: Any, extension: Mapping[str, Any], keeps_folder: bool) -> list[int]:
        """Returns the call's proof."""
        from bjc_acts.shell import Shell  # The parser is slow to load, and other tools need none.

        is_argv = isinstance(command, list) and all(isinstance(word, str) for word in command)
        if isinstance(command, str):
            command = re.sub(r"[\x00-\x08]", "", command)  # Keys, such as Ctrl-C.
        elif not is_argv:
            only_waits = self.arguments.get("restart") or (self.tool == "write_stdin" and self.arguments)
            if not only_waits:
                self.recorder.add_anything()
            return []
        folder = self._argument(tables.FOLDER_ARGUMENTS)
        cwd = self.recorder.project.absolute(folder, self.cwd) if isinstance(folder, str) else self.cwd
        shell = Shell(self.recorder, cwd, extension)
        proof = shell.follow(command)
        if keeps_folder:
            self.cwd = shell.cwd
        # The status of a command that was left running says only that it started.
        return [] if self.arguments.get("run_in_background") or self.arguments.get("is_background") else proof

    def _patch(self, patch: Any) -> None:
        if not isinstance(patch, str) or not self.recorder.add_patch(patch, self.cwd):
            self.recorder.add_file("edit", ANYTHING, self.cwd)
        for act in self.recorder.acts:
            fields = act["metadata"]
            act["content"] = f"{self.tool} {fields.get('relative', fields['path'])}"

    def _search(self) -> None:
        """A search of the whole project names no file, and so is no read."""
        paths = self._argument(tables.PATH_ARGUMENTS + tables.PATH_LIST_ARGUMENTS)
        if isinstance(glob := self.arguments.get("glob"), str):
            paths = f"{paths or '.'}/**/{glob}"
        if paths is not None or self.text is not None:
            self._files("read", paths)

    def _files(self, access: Access, paths: Any) -> None:
        recorder = self.recorder
        for path in paths if isinstance(paths, list) else [paths]:
            if not path or not isinstance(path, str):
                path = ANYTHING
            recorder.text = f"{self.tool} {path}"
            recorder.add_file(access, path, self.cwd)
            if self.tool == "read_many_files" and "*" in path:
                recorder.globs.append(recorder.project.absolute(path, self.cwd))

    def _access(self, use: str) -> Access:
        if use == "editor":
            return _ACCESS_OF_EDITOR.get(str(self.arguments.get("command")), "edit")
        edit, edits = self.arguments, self.arguments.get("edits")
        if isinstance(edits, list) and edits and isinstance(edits[0], dict):
            edit = edits[0]
        if use == "edit" and edit.get("old_string", edit.get("oldString")) == "":
            return "write"  # An edit that replaces nothing creates the file.
        return _ACCESS_OF_USE[use]


def attachments(recorder: Recorder, message: str, listed: Any, cwd: str) -> list[Act]:
    """The reads of the files that the log lists, and of each `@path` in the message."""
    paths = [path for path in listed if isinstance(path, str)] if isinstance(listed, list) else []
    for quoted, bare in re.findall(_MENTION, message)[:_MOST_MENTIONS]:
        paths.append(quoted or bare.rstrip(".").replace("\\ ", " "))
    for path in dict.fromkeys(recorder.project.absolute(path, cwd) for path in paths if path):
        recorder.text = f"@{path}"
        recorder.add_file("attach", path, ".")
    return [act | {"outcome": "successful"} for act in recorder.acts]
