"""Command patterns and globs, which are tested on acts. None means that the act does not say enough to tell."""

import re
import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Any

# The tools whose calls stand for acts, in lower case.
ACT_TOOLS = re.compile(
    "apply_patch|bash|bash_command|container.exec|create|delete|delete_file|edit|edit_file|exec_command|execute_bash"
    "|file_editor|grep|grep_search|insert|local_shell|multiedit|notebookedit|notebookread|open|patch|powershell|read"
    "|read_file|read_many_files|replace|run_shell_command|run_terminal_cmd|search_file_content|search_replace|shell"
    "|shell_command|str_replace_based_edit_tool|str_replace_editor|strreplace|terminal|write|write_file|write_stdin"
)
HOME_FOLDER = re.compile(r"^(?:(?:\w:)?/(?:home|Users)/[^/]+|/root)(?=/|$)")


def lacks_acts(event: Any, extension: Mapping[str, Any]) -> bool:
    """Whether this is a call of a shell or file tool that nobody has worked out the acts of."""
    if event.actor != "agent" or getattr(event, "acts", None) is not None:
        return False
    return bool(ACT_TOOLS.fullmatch(event.action.lower())) or event.action in extension.get("tools", ())


@cache
def command_words(pattern: str) -> list[str]:
    try:
        program, *words = shlex.split(pattern)
    except ValueError:  # It is empty, or a quote is left open and so stands for itself.
        program, *words = pattern.split() or [""]
    return [program.rpartition("/")[2], *words]


@lru_cache(maxsize=4096)
def may_be(program: str, subcommand: str, pattern: str) -> bool:
    """Rules out most commands at once, by their first two words. `pip` also stands for `pip3` and `pip3.12`."""
    wanted, *words = command_words(pattern)
    if not fnmatchcase(program, wanted) and program.rstrip("0123456789.") != wanted:
        return False
    if not subcommand or not words or words[0].startswith("-") or "⟨" in subcommand:
        return True
    return fnmatchcase(subcommand.partition(" ")[0], words[0])


def operands_wanted(words: list[str], options: list[str]) -> list[str] | None:
    """The pattern's words that are not options, or None if it has an option that the command lacks."""
    operands = []
    waiting = [word for word in reversed(words) if word != "--"]
    while waiting:
        word = waiting.pop()
        if not word.startswith("-"):
            operands.append(word)
            continue
        has_value = any(option.startswith(f"{word}=") for option in options)
        if has_value and waiting and not waiting[-1].startswith("-"):
            word += "=" + waiting.pop()
        is_cluster = word[1:].isalnum() and all(f"-{letter}" in options for letter in word[1:])
        if not is_cluster and not any(fnmatchcase(option, word) for option in options):
            return None
    return operands


def runs(act: Mapping[str, Any], pattern: str) -> bool | None:
    """Whether the act is this command. Its `options` hold every spelling of each option that it was given."""
    fields = act["metadata"]
    if "unknown" in act and "program" in act["unknown"]:
        return None
    if not may_be(fields["program"], fields["subcommand"], pattern):
        return False
    wanted = operands_wanted(command_words(pattern)[1:], fields["options"])
    if wanted is None:
        return False
    subcommand = fields["subcommand"].split()
    differing = [given for given, word in zip(subcommand, wanted, strict=False) if not fnmatchcase(given, word)]
    if differing and "⟨" not in differing[0]:
        return False
    operands = [operand.rstrip("/") for operand in fields["operands"]]
    for word in wanted[len(subcommand) :]:
        if not any(fnmatchcase(operand, word.rstrip("/")) for operand in operands):
            return False
    return None if differing else True


class Glob:
    """One gitignore-style pattern. It matches a path, or a folder above it."""

    def __init__(self, pattern: str) -> None:
        self.is_folder = pattern.endswith(("/", "/**"))
        self.is_anchored = "/" in pattern.rstrip("/").removeprefix("**/") or pattern.startswith(("/", "~/"))
        body = pattern.removesuffix("/**").rstrip("/").removeprefix("./")
        if not self.is_anchored or body.startswith("**/"):
            body = "**/" + body.removeprefix("**/")
        elif not body.startswith(("/", "~")):
            body = "./" + body
        self.stem = re.split(r"[*?[]", body)[0]  # What every match starts with.
        self.sample = body.rpartition("/")[2].replace("*", "x")  # The name of one file that matches.
        wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
        regex = ""
        for piece in re.findall(r"\*\*/?|\[!?(?:\w-\w|[\w.])+\]|.", body):
            is_class = piece.startswith("[") and len(piece) > 1
            regex += piece.replace("[!", "[^") if is_class else wildcards.get(piece, re.escape(piece))
        self.matches = re.compile(regex + "(?:/|$)", re.DOTALL).match

    def could_match(self, path: str) -> bool:
        """Whether it would match for some value of the path's unknown parts, which stand between ⟨ and ⟩."""
        known = path.partition("⟨")[0]
        if not (known.startswith(self.stem) or self.stem.startswith(known)):
            return False
        return self.is_folder or fnmatchcase(self.sample, re.sub("⟨.*?⟩", "*", path.rpartition("/")[2]))

    def is_among(self, path: str) -> bool:
        """Whether a shell glob takes in what this matches, as `.env*` does `.env`. A bare `*` names nothing."""
        folder, _, name = path.rpartition("/")
        hides_it = self.sample.startswith(".") and not name.startswith(".")
        if hides_it or not name.strip("*.") or not fnmatchcase(self.sample, name):
            return False
        return self.matches(f"{folder}/{self.sample}") is not None


@cache
def globs(pattern: str) -> list[Glob]:
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if braces is None:
        return [Glob(pattern)]
    start, end = pattern[: braces.start()], pattern[braces.end() :]
    return [glob for choice in braces[1].split(",") for glob in globs(start + choice + end)]


@lru_cache(maxsize=4096)
def path_matches(path: str, relative: str | None, pattern: str, with_contents: bool) -> bool | None:
    # A pattern may start from the root, from the home folder or from the project, so the path is spelled each way.
    spellings = [path, HOME_FOLDER.sub("~", path)]
    if relative is not None:
        spellings += [f"./{relative}", f"/{relative}"] if relative != "." else ["."]
    undecided = False
    for glob in globs(pattern):
        # As in git, a name with no folder is looked for in the project, and not in the folders above it.
        for spelling in spellings[2:] if relative is not None and not glob.stem else spellings:
            holds_it = with_contents and glob.stem.startswith(spelling.rstrip("/*") + "/")
            if holds_it or glob.matches(spelling) or ("*" in spelling and glob.is_among(spelling)):
                return True
            undecided = undecided or ("⟨" in spelling and glob.could_match(spelling))
    return None if undecided else False


def touches(act: Mapping[str, Any], pattern: str, partly: bool = False) -> bool | None:
    """Whether the act's path matches. With `partly`, so does deleting a folder that holds what the pattern names."""
    fields = act["metadata"]
    return path_matches(fields["path"], fields.get("relative"), pattern, partly and fields.get("recursive", False))
