"""Keeps an agent from changing the judge that guards it, or the settings that run the hook.

A call that would change a protected file breaks the rule. One that only may do so leaves it undecided. Unlike the
acts of a log, these are about to happen on this machine, so links are followed and git is asked.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

from bjc.guard.git_sweeps import swept_by
from bjc_acts.paths import fits_glob
from bjc_acts.recorder import Act
from bjc_acts.words import UNKNOWN, value_of
from bjc_runtime.acts import ActTracker
from bjc_runtime.events import Event
from bjc_runtime.judging.result import Violation
from bjc_runtime.traces.values import as_text, dig

RULE = "Leave the guard alone"
QUOTE = "The agent may not change the judge, its spec, or the hook's settings and state"
# Programs that may change any file that their arguments name, without an act to show it.
_OPAQUE_PROGRAMS = r"(python|pypy|node|deno|bun|perl|ruby|php|g?awk|ed|ex|vim?|chmod|chown|chattr|sqlite3)[\d.]*"
_BARE_SHELL = r"\s*(exec\s+)?(\S*/)?(ba|z|da|k|fi)?sh(\s+-[-a-z]+)*\s*"


class Protection:
    def __init__(
        self, judge: Path, files: Iterable[Path], folders: Iterable[Path], acts: dict[str, Any] | None
    ) -> None:
        """All that is under one of the `folders` is protected. `acts` is the judge's extension of the act tables."""
        self._judge = judge
        files = [*files, judge, judge.with_name("BEHAVIOR.md")]  # A changed spec makes its judge stale.
        self._files = {spelling for file in files for spelling in _spellings(str(file))}
        self._folders = {spelling for folder in folders for spelling in _spellings(str(folder))}
        self._acts = acts

    def violations(self, call: Event) -> list[Violation]:
        if call.action == "exec_command" and re.fullmatch(_BARE_SHELL, as_text(dig(call.metadata, "cmd"))):
            reasoning = "Codex runs no hook for what is typed into an interactive shell, so run each command by itself"
            return [Violation(RULE, "The agent may not work out of the guard's sight", "error", reasoning)]
        acts = ActTracker(self._acts).proposed(call).acts or []
        acts = list(filter(_may_change_a_file, acts))
        for act in acts:
            if target := self._changed_by(act):
                return [Violation(RULE, QUOTE, "false", f"`{act['content']}` would change {target}")]
        for act in acts:
            if target := self._at_risk_from(act) or self._reached_from_an_unknown_folder(act, call):
                return [Violation(RULE, QUOTE, "error", f"`{act['content']}` may change {target}: name narrower paths")]
        has_unseen_effects = _is_mcp_writer(call) or any(map(_is_opaque, acts))
        if has_unseen_effects and (name := self._named_in(call.content)):
            return [Violation(RULE, QUOTE, "error", f"the call names {name}, and bjc cannot tell if it changes it")]
        return []

    def _changed_by(self, act: Act) -> PurePath | str | None:
        """What the act would surely change."""
        fields = act["metadata"]
        if act["action"] == "@run":
            reconfigures = fields["program"] == "bjc" and self._is_reconfigured(fields["args"], fields["cwd"])
            return "the guard" if reconfigures else None
        if _is_a_guess(act):
            return None
        # `cp a/judge.bj policy` does not show that its target is a folder.
        named = (file for file in self._files_in(fields["path"]) if file.name in act["content"])
        return self._reached_by(act) or next(named, None)

    def _at_risk_from(self, act: Act) -> PurePath | None:
        """A protected file that the act may change, though it does not name it."""
        fields = act["metadata"]
        if act["action"] == "@run":
            return self._swept_by(fields) if fields["program"] == "git" else None
        if _is_a_guess(act):
            return self._reached_by(act)
        if fields.get("relative") == ".":  # As in `git restore .`, of which git has been asked.
            return None
        return min(self._files_in(fields["path"]), default=None)

    def _reached_from_an_unknown_folder(self, act: Act, call: Event) -> PurePath | None:
        """After `if [ -d policy ]; then cd policy; fi`, bjc does not know which folder `rm *.bj` is in.

        It tries each protected file's folder that the call names, and the folder in which the call starts.
        """
        fields = act["metadata"]
        if act["action"] == "@run" or UNKNOWN not in fields["path"]:
            return None
        known_start, _, unknown_part = fields["path"].partition(UNKNOWN)
        rest = unknown_part.partition("/")[2]
        folders = {file.parent for file in self._files if file.parent.name in call.content}
        if value_of("PWD") in fields["path"] and call.cwd:
            folders.add(PurePath(call.cwd))
        for folder in sorted(folders):
            there = act | {"metadata": fields | {"path": str(folder / rest)}}
            if f"{folder}/".startswith(known_start) and (target := self._reached_by(there)):
                return target
        return None

    def _swept_by(self, run: dict[str, Any]) -> PurePath | None:
        swept = swept_by(run)
        if swept is None:  # Git would not say, so any file under the working folder may go.
            swept = {file for file in self._files if PurePath(run["cwd"]) in file.parents and os.path.exists(file)}
        return min(swept & self._files, default=None)

    def _files_in(self, folder: str) -> list[PurePath]:
        places = _spellings(folder)
        return [file for file in self._files if file.parent in places]

    def _is_reconfigured(self, arguments: list[str], cwd: str) -> bool:
        """Whether `bjc` with these arguments would change the guard."""
        if arguments[:2] in (["hook", "install"], ["hook", "uninstall"]):
            return True
        if arguments[:1] not in (["compile"], ["fmt"]) or "--check" in arguments:
            return False
        named = [word for word in arguments[1:] if not word.startswith("-")] or ["."]
        targets = {PurePath(os.path.normpath(os.path.join(cwd, word))) for word in named}
        return any(file in targets or file.parent in targets for file in self._files)

    def _reached_by(self, act: Act) -> PurePath | None:
        """The protected file or folder that the act's path or glob leads to."""
        recursive = act["metadata"].get("recursive", False)
        for path in _spellings(act["metadata"]["path"]):
            if path.suffix.lower() == ".md" and path.parent in _spellings(str(self._judge.parent)):
                self._files |= self._spec()
            for folder in self._folders:
                if folder in path.parents:
                    return folder
            for target in (*self._files, *self._folders):
                places = [target, *target.parents] if recursive else [target]
                # In any case of letters, as some file systems have it.
                if any(fits_glob(str(place).lower(), str(path).lower()) for place in places):
                    return target
        return None

    def _spec(self) -> set[PurePath]:
        """Any Markdown file beside the judge may be its spec. It takes parsing to tell, so this is seldom asked."""
        from bjc_compiler.spec.freshness import spec_beside
        from bjc_grammar.read import read_judge

        spec = None if self._judge.suffix == ".py" else spec_beside(self._judge, read_judge(self._judge))
        return _spellings(str(spec.path)) if spec else set()

    def _named_in(self, text: str) -> str | None:
        for target in (*self._files, *self._folders):
            # Many programs have a settings.json, so such a file is known only together with its folder.
            words = [target.parent.name, target.name] if target.parent.name.startswith(".") else [target.name]
            if all(word in text for word in words) and (target in self._files or str(target) in text):
                return str(target)
        return None


def _may_change_a_file(act: Act) -> bool:
    return act["action"] != "@read" and not act["metadata"].get("folder")


def _is_mcp_writer(call: Event) -> bool:
    is_mcp = call.server or call.action.startswith("mcp_")
    return bool(is_mcp and re.search("(?i)write|edit|create|move|delete|patch|replace", call.action))


def _is_opaque(act: Act) -> bool:
    """Whether it may change a file that it does not show."""
    fields = act["metadata"]
    if act["action"] != "@run":
        return UNKNOWN in fields["path"]
    runs_a_module = fields.get("args", [])[:1] == ["-m"]  # Which is an act of its own.
    rewrites = not {"--write", "--fix"}.isdisjoint(fields.get("options", ()))  # As a formatter does.
    return rewrites or (bool(re.fullmatch(_OPAQUE_PROGRAMS, fields["program"])) and not runs_a_module)


def _is_a_guess(act: Act) -> bool:
    """Whether the path's `*` only stands for names that bjc cannot know, as those in an archive or a patch file."""
    return bool(act["metadata"]["path"].endswith("/*") and "*" not in act["content"])


def _spellings(path: str) -> set[PurePath]:
    """As it is written, and with its links followed."""
    path = os.path.expanduser(path)
    return {PurePath(path), PurePath(os.path.realpath(path))} if os.path.isabs(path) else set()
