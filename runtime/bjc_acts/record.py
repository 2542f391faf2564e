"""Collects the acts of one call, in order."""

import posixpath
import re
from typing import Any

from bjc_acts.tables import FIELDS
from bjc_acts.words import UNKNOWN, Unparsable, fits_glob, unknown

Act = dict[str, Any]

_MOST_ACTS = 2000
_STREAMS = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/dev/zero", "/dev/random", "/dev/urandom")
_EFFECTS: dict[str, tuple[str, dict[str, bool]]] = {
    "read": ("@read", {"attached": False}),
    "attach": ("@read", {"attached": True}),
    "write": ("@write", {"whole": True, "append": False, "folder": False}),
    "edit": ("@write", {"whole": False, "append": False, "folder": False}),
    "append": ("@write", {"whole": False, "append": True, "folder": False}),
    "folder": ("@write", {"whole": True, "append": False, "folder": True}),
    "delete": ("@delete", {"recursive": False}),
    "delete all": ("@delete", {"recursive": True}),
}


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "~", UNKNOWN)) or path[1:3] == ":/"


def slashed(path: str) -> str:
    """A Windows path, spelled as others are."""
    return path[0].upper() + path[1:].replace("\\", "/") if path[1:3] in (":\\", ":/") else path


class Record:
    """If the log names no working folder, the project is `.`, and relative paths stay relative."""

    def __init__(self, call_id: str, agent: str | None, project: str | None, actor: str = "agent") -> None:
        self.call_id = call_id
        self.actor = actor
        self.agent = agent or "main"
        self.project = posixpath.normpath(slashed(project or "."))
        home = re.match(r"(?:\w:)?/(?:home|Users)/[^/]+|/root(?=/|$)", self.project)
        self.home = home[0] if home else "~"
        self.acts: list[Act] = []
        self.commands: list[int] = []
        """For each act, the command that it is part of. A command's acts succeed or fail together."""
        self.script = ""
        self.globs: list[str] = []
        """The globs whose files the agent has been shown, as by `cat src/*.py`, in this call."""
        self.earlier_globs: list[str] = []
        # These describe the command at hand.
        self.command = 0
        self.quote = ""
        self.given: list[int] = []

    def absolute(self, path: str, cwd: str) -> str:
        path = slashed(path.replace("\\", "/") if cwd[1:3] == ":/" else path)
        if path == "~" or path.startswith("~/"):
            path = self.home + path[1:]
        elif not _is_absolute(path):
            path = f"{cwd}/{path}"
        if "/.." in path:
            # What is above an unknown folder is unknown too, and what is above the home folder is outside it.
            if re.search(r"⟩[^/]*/(?:.*/)?\.\.(?:/|$)", path):
                return posixpath.join(unknown(""), path.rpartition("/..")[2].lstrip("/")).rstrip("/")
            path = re.sub("^~", "/home/~", path)
        path = posixpath.normpath(path)
        return path.removeprefix("/home/") if path.startswith("/home/~") else path.replace("//", "/")

    def _is_inside(self, path: str) -> bool | None:
        project = self.project
        if project == ".":
            if path.startswith(("~", "/tmp/", "/etc/", "../")) or path == "..":
                return False
            return None if _is_absolute(path) else True
        if path == project or path.startswith(project.rstrip("/") + "/"):
            return True
        could_be = UNKNOWN in path and project.startswith(path.partition(UNKNOWN)[0])
        return None if could_be else False

    def add(self, action: str, fields: dict[str, Any], unknown_fields: list[str]) -> None:
        if len(self.acts) == _MOST_ACTS:
            raise Unparsable
        fields["agent"] = self.agent
        act: Act = {
            "action": action,
            "id": self.call_id,
            "actor": self.actor,
            "content": self.quote,
            "metadata": fields,
        }
        if unknown_fields:
            act["unknown"] = unknown_fields
        if self.given:
            act["given"] = self.given
        self.acts.append(act)
        self.commands.append(self.command)

    def file(self, effect: str, path: str, cwd: str) -> None:
        if not path:
            return
        path = self.absolute(path, cwd)
        if path.startswith(_STREAMS):
            return
        action, details = _EFFECTS[effect]
        inside = self._is_inside(path)
        fields: dict[str, Any] = {"path": path, "inside": inside, **details}
        if inside:
            fields["relative"] = path if self.project == "." else path[len(self.project) :].lstrip("/") or "."
        if action == "@write" and any(fits_glob(path, glob) for glob in self.earlier_globs + self.globs):
            fields["read_by_glob"] = True
        unknown_fields = ["path"] if UNKNOWN in path else []
        if inside is None:
            unknown_fields += ["inside", "relative"]
        self.add(action, fields, unknown_fields)

    def shown(self, paths: list[str], cwd: str) -> None:
        """Notes the globs among the paths of files that are printed. One that only stands for unknown names is none."""
        for path in paths:
            name = posixpath.basename(path)
            if "*" in path and name in (self.quote if name == "*" else self.script):
                self.globs.append(self.absolute(path, cwd))

    def anything(self) -> None:
        """What was run cannot be worked out, so it may have done anything."""
        del self.acts[_MOST_ACTS - 4 :], self.commands[_MOST_ACTS - 4 :]
        for action, names in FIELDS.items():
            unknown_fields = [name for name in names if name not in ("agent", "script", "wrapper", "attached")]
            fields: dict[str, Any] = {"path": unknown("")}
            if action == "@run":
                fields = {"program": unknown(""), "script": self.script, "wrapper": False}
            self.add(action, fields | {"attached": False} if action == "@read" else fields, unknown_fields)

    def patch(self, text: str, cwd: str) -> bool:
        """Takes a patch, in Codex's format or as a unified diff. False if it names no file."""
        count = len(self.acts)
        headers = r"^\*\*\* (Add|Update|Delete) File: (.+)(?:\n\*\*\* Move to: (.+))?|^--- (.+)\n\+\+\+ (.+)"
        is_codex = "*** Begin Patch" in text
        for verb, path, destination, old, new in re.findall(headers, text, re.MULTILINE):
            if verb:
                effect = "delete" if destination else {"Add": "write", "Update": "edit", "Delete": "delete"}[verb]
                self.file(effect, path.strip(), cwd)
                self.file("write", destination.strip(), cwd)
            elif not is_codex:
                old, new = (re.sub(r"^[ab]/|\t.*", "", name).strip() for name in (old, new))
                if new == "/dev/null":
                    self.file("delete", old, cwd)
                self.file("write" if old == "/dev/null" else "edit", new, cwd)
        return len(self.acts) > count
