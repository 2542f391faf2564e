"""Works out paths from their text alone. A path may hold globs and unknown parts."""

import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from bjc_acts.words import ANYTHING, UNKNOWN

_HOME = r"(?:\w:)?/(?:home|Users)/[^/]+|/root(?=/|$)"
_ABOVE_AN_UNKNOWN = r"⟩[^/]*/(?:.*/)?\.\.(?:/|$)"


class Project:
    """A session's first working folder. If the log names none, the root is `.`, and relative paths stay relative."""

    def __init__(self, root: str | None) -> None:
        self.root = posixpath.normpath(_with_slashes(root or "."))
        home = re.match(_HOME, self.root)
        self.home = home[0] if home else "~"

    def absolute(self, path: str, cwd: str) -> str:
        if _has_drive(cwd):
            path = path.replace("\\", "/")
        path = _with_slashes(path)
        if path == "~" or path.startswith("~/"):
            path = self.home + path[1:]
        elif not _is_absolute(path):
            path = f"{cwd}/{path}"
        if "/.." in path:
            if re.search(_ABOVE_AN_UNKNOWN, path):  # `$DIR/../a` could be anywhere, and only its name is known.
                return posixpath.join(ANYTHING, path.rpartition("/..")[2].lstrip("/")).rstrip("/")
            path = re.sub("^~", "/home/~", path)  # Or `~/../a` would come out as `a`, inside the project.
        path = posixpath.normpath(path)
        if path.startswith("/home/~"):
            return path.removeprefix("/home/")
        return path.replace("//", "/")

    def holds(self, path: str) -> bool | None:
        """Whether a path from `absolute` is in the project. None if that cannot be told."""
        if self.root == ".":
            if path.startswith(("~", "/tmp/", "/etc/", "../")) or path == "..":
                return False
            return None if _is_absolute(path) else True
        if path == self.root or path.startswith(self.root.rstrip("/") + "/"):
            return True
        could_be_inside = UNKNOWN in path and self.root.startswith(path.partition(UNKNOWN)[0])
        return None if could_be_inside else False

    def relative(self, path: str) -> str:
        """For a path that the project holds."""
        if self.root == ".":
            return path
        return path[len(self.root) :].lstrip("/") or "."


def fits_glob(path: str, glob: str) -> bool:
    if "**" in glob:
        return fnmatchcase(path, glob.replace("**/", "*"))
    has_wildcard = any(sign in glob for sign in "*?[")
    return path == glob or (has_wildcard and PurePosixPath(path).match(glob))


def _has_drive(path: str) -> bool:
    return path[1:3] in (":/", ":\\")


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "~", UNKNOWN)) or _has_drive(path)


def _with_slashes(path: str) -> str:
    r"""Spells `c:\a\b` as `C:/a/b`."""
    return path[0].upper() + path[1:].replace("\\", "/") if _has_drive(path) else path
