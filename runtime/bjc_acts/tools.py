"""The acts of one tool call, and of the files that a user attached."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from bjc_acts import tables
from bjc_acts.outcomes import Plan
from bjc_acts.record import Act, Record
from bjc_acts.words import unknown

_EDITOR_COMMANDS = {"view": "read", "create": "write", "undo_edit": "write"}
_MENTION = r"""(?<![^\s(\["'`])@(?!@)(?:"([^"\n]+)"|((?:\\ |[\w./~@+-])+))"""


def uses_of(tool: str, extension: Mapping[str, Any]) -> Mapping[str, str | None]:
    """What the tool does, each with the argument that a judge named for it. Empty if it stands for no acts."""
    effect = tables.TOOLS.get(tool.lower())
    own_tools: Mapping[str, Mapping[str, str | None]] = extension.get("tools", {})
    return own_tools.get(tool, {effect: None} if effect else {})


class Call:
    """Works out the acts of one call. `arguments` is its text, for a tool that takes free text."""

    def __init__(self, record: Record, tool: str, arguments: Mapping[str, Any] | str, cwd: str) -> None:
        self.record = record
        self.tool = tool
        self.arguments = {} if isinstance(arguments, str) else arguments
        self.text = arguments if isinstance(arguments, str) else None
        self.cwd = cwd
        """After `plan`, the folder in which a terminal was left."""

    def plan(self, extension: Mapping[str, Any]) -> Plan:
        record = self.record
        record.quote = self.tool
        proof = None
        for effect, argument in uses_of(self.tool, extension).items():
            if effect in ("run", "terminal"):
                proof = self._run(self._argument(argument, tables.COMMAND_ARGUMENTS), effect, extension)
            elif effect == "powershell":
                record.quote = record.script = str(self._argument(None, tables.COMMAND_ARGUMENTS))
                record.anything()
            elif effect == "patch":
                self._patch(self._argument(argument, tables.PATCH_ARGUMENTS) or self.text)
            else:
                self._files(effect, self._argument(argument, tables.PATH_ARGUMENTS + tables.PATH_ARGUMENTS_OF_MANY))
        if proof is None:
            proof = list(range(len(record.acts)))
        return {"acts": record.acts, "commands": record.commands, "proof": proof, "globs": record.globs}

    def _argument(self, own: str | None, usual: Sequence[str]) -> Any:
        for name in [own] if own else usual:
            if self.arguments.get(name) is not None:
                return self.arguments[name]
        return None

    def _run(self, command: Any, effect: str, extension: Mapping[str, Any]) -> list[int]:
        from bjc_acts.shell import Shell

        is_argv = isinstance(command, list) and all(isinstance(word, str) for word in command)
        if not is_argv and not isinstance(command, str):
            only_waits = self.arguments.get("restart") or (self.tool == "write_stdin" and self.arguments)
            if not only_waits:
                self.record.anything()
            return []
        folder = self._argument(None, tables.FOLDER_ARGUMENTS)
        cwd = self.record.absolute(folder, self.cwd) if isinstance(folder, str) else self.cwd
        shell = Shell(self.record, cwd, extension)
        proof = shell.follow(command if is_argv else re.sub(r"[\x00-\x08]", "", command))
        if effect == "terminal":
            self.cwd = shell.cwd
        # The status of a command that was left running says only that it started.
        return [] if self.arguments.get("run_in_background") or self.arguments.get("is_background") else proof

    def _patch(self, patch: Any) -> None:
        if not isinstance(patch, str) or not self.record.patch(patch, self.cwd):
            self.record.file("edit", unknown(""), self.cwd)
        for act in self.record.acts:
            fields = act["metadata"]
            act["content"] = f"{self.tool} {fields.get('relative', fields['path'])}"

    def _files(self, effect: str, paths: Any) -> None:
        if effect == "search":
            if isinstance(glob := self.arguments.get("glob"), str):
                paths = f"{paths or '.'}/**/{glob}"
            if paths is None and self.text is None:
                return
        effect = self._on_the_file(effect)
        for path in paths if isinstance(paths, list) else [paths]:
            path = path if isinstance(path, str) and path else unknown("")
            self.record.quote = f"{self.tool} {path}"
            self.record.file(effect, path, self.cwd)
            if self.tool == "read_many_files" and "*" in path:
                self.record.globs.append(self.record.absolute(path, self.cwd))

    def _on_the_file(self, effect: str) -> str:
        if effect == "editor":
            return _EDITOR_COMMANDS.get(str(self.arguments.get("command")), "edit")
        if effect == "search":
            return "read"
        edits = self.arguments.get("edits")
        first = edits[0] if isinstance(edits, list) and edits and isinstance(edits[0], dict) else self.arguments
        creates = effect == "edit" and first.get("old_string", first.get("oldString")) == ""  # It replaces nothing.
        return "write" if creates else effect


def attachments(record: Record, message: str, listed: Any, cwd: str) -> list[Act]:
    """The reads of the files that the log lists, and of each `@path` in the message."""
    paths = [path for path in listed if isinstance(path, str)] if isinstance(listed, list) else []
    if "@" in message:
        for quoted, bare in re.findall(_MENTION, message)[:100]:
            paths.append(quoted or bare.rstrip(".").replace("\\ ", " "))
    for path in dict.fromkeys(record.absolute(path, cwd) for path in paths if path):
        record.quote = f"@{path}"
        record.file("attach", path, ".")
    return [act | {"outcome": "successful"} for act in record.acts]
