"""Collects the acts of one call, in order."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from bjc_acts.nodes import Unparsable
from bjc_acts.paths import Project, fits_glob
from bjc_acts.tables import FIELDS
from bjc_acts.words import ANYTHING, UNKNOWN

Act = dict[str, Any]
"""An event with an `action`, `id`, `actor`, `content` and `metadata`. It may also have:

unknown   the names of the fields that could not be worked out
given     the places of the call's earlier acts that must have succeeded, for this one to start
outcome   "successful", "failed" or "denied", if the call's result shows that
attempt   true if it changed nothing
"""

Access = Literal["read", "attach", "write", "edit", "append", "mkdir", "delete", "delete tree"]
_ACT_OF: dict[Access, tuple[str, dict[str, bool]]] = {
    "read": ("@read", {"attached": False}),
    "attach": ("@read", {"attached": True}),
    "write": ("@write", {"whole": True, "append": False, "folder": False}),
    "edit": ("@write", {"whole": False, "append": False, "folder": False}),
    "append": ("@write", {"whole": False, "append": True, "folder": False}),
    "mkdir": ("@write", {"whole": True, "append": False, "folder": True}),
    "delete": ("@delete", {"recursive": False}),
    "delete tree": ("@delete", {"recursive": True}),
}
_MOST_ACTS = 2000
_STREAMS = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/dev/zero", "/dev/random", "/dev/urandom")
_CODEX_HEADER = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)(?:\n\*\*\* Move to: (.+))?"
_CODEX_VERBS: dict[str, Access] = {"Add": "write", "Update": "edit", "Delete": "delete"}
_DIFF_HEADER = r"(?m)^--- (.+)\n\+\+\+ (.+)"


class Recorder:
    """`earlier_globs` are the globs whose files this agent was shown in its earlier calls."""

    def __init__(self, call_id: str, actor: str, agent: str, project: Project, earlier_globs: list[str]) -> None:
        self.call_id = call_id
        self.actor = actor
        self.agent = agent
        self.project = project
        self.earlier_globs = earlier_globs
        self.script = ""
        """The text of the whole call, if it is to a shell."""

        # What has been collected. `Plan`, in outcomes.py, says what each means.
        self.acts: list[Act] = []
        self.commands: list[int] = []
        self.globs: list[str] = []

        # The command that the next acts are part of: its number, its text, and the acts that it waits for.
        self.command = 0
        self.text = ""
        self.given: list[int] = []

    def add(self, action: str, fields: dict[str, Any], unknown_fields: Sequence[str] = ()) -> None:
        if len(self.acts) == _MOST_ACTS:
            raise Unparsable
        fields["agent"] = self.agent
        act: Act = {"action": action, "id": self.call_id, "actor": self.actor, "content": self.text, "metadata": fields}
        if unknown_fields:
            act["unknown"] = list(unknown_fields)
        if self.given:
            act["given"] = self.given
        self.acts.append(act)
        self.commands.append(self.command)

    def add_file(self, access: Access, path: str, cwd: str) -> None:
        if not path:
            return
        path = self.project.absolute(path, cwd)
        if path.startswith(_STREAMS):
            return
        action, details = _ACT_OF[access]
        inside = self.project.holds(path)
        fields: dict[str, Any] = {"path": path, "inside": inside, **details}
        if inside:
            fields["relative"] = self.project.relative(path)
        if action == "@write" and any(fits_glob(path, glob) for glob in self.earlier_globs + self.globs):
            fields["read_by_glob"] = True
        unknown_fields = ["path"] if UNKNOWN in path else []
        if inside is None:
            unknown_fields += ["inside", "relative"]
        self.add(action, fields, unknown_fields)

    def add_anything(self) -> None:
        """For what cannot be worked out: an unknown run, read, write and delete, which leave checks undecided."""
        room = _MOST_ACTS - len(FIELDS)
        del self.acts[room:], self.commands[room:]
        placeholders: dict[str, dict[str, Any]] = {
            "@run": {"program": ANYTHING, "script": self.script, "wrapper": False},
            "@read": {"path": ANYTHING, "attached": False},
            "@write": {"path": ANYTHING},
            "@delete": {"path": ANYTHING},
        }
        known = ("agent", "script", "wrapper", "attached")
        for action, fields in placeholders.items():
            self.add(action, fields, [name for name in FIELDS[action] if name not in known])

    def add_patch(self, text: str, cwd: str) -> bool:
        """Takes a patch, in Codex's format or as a unified diff. False if it names no file."""
        count = len(self.acts)
        for verb, path, destination in re.findall(_CODEX_HEADER, text):
            self.add_file("delete" if destination else _CODEX_VERBS[verb], path.strip(), cwd)
            self.add_file("write", destination.strip(), cwd)
        if "*** Begin Patch" not in text:  # In Codex's format, such lines are the content of a file.
            for names in re.findall(_DIFF_HEADER, text):
                old, new = (re.sub(r"^[ab]/|\t.*", "", name).strip() for name in names)
                if new == "/dev/null":
                    self.add_file("delete", old, cwd)
                else:
                    self.add_file("write" if old == "/dev/null" else "edit", new, cwd)
        return len(self.acts) > count
