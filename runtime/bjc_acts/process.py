"""One run of a program: what holds for every program, and the means by which effects.py records the rest."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from bjc_acts.options import Invocation, Program
from bjc_acts.recorder import Access, Recorder
from bjc_acts.runners import runs_tests
from bjc_acts.words import ANYTHING, UNKNOWN, programs_behind

# Words that may stand between a wrapper and its command, as in `env - A=1 make` and `time ! make`.
_BEFORE_A_COMMAND = r"\w+=|(-|--|\{|!)$"
# These may exit with 0 though the command that they run fails.
_HIDE_THE_STATUS = ("find", "watch", "coproc", "setsid", "script", "trap")
# With one of these words, a command among the arguments is only mentioned, or runs on another machine.
_RUN_NOTHING_HERE = {
    "echo",
    "printf",
    "man",
    "tldr",
    "ssh",
    "adb",
    "heroku",
    "docker-compose",
    "oc",
    "lxc",
    "multipass",
}


class ParentShell(Protocol):
    """What a process needs of the `Shell` that starts it. Each method returns the output."""

    recorder: Recorder
    programs: Mapping[str, Program]
    contents: dict[str, str]
    inner_proof: list[int]

    def execute(self, argv: list[str], cwd: str, stdin: str, environment: dict[str, str]) -> str: ...

    def evaluate(self, code: str, stdin: str) -> str: ...

    def spawn(self, code: str, cwd: str, stdin: str, arguments: Sequence[str], options: Sequence[str]) -> str: ...


class Process:
    def __init__(self, shell: ParentShell, call: Invocation, cwd: str, stdin: str) -> None:
        self.shell = shell
        self.recorder = shell.recorder
        self.call = call
        self.operands = call.operands
        self.stdin = stdin
        self.cwd = cwd
        for folder in call.meanings.get("CWD", ()):
            self.cwd = self.absolute(folder)
        self.output: str | None = None
        """What it prints, if its effect says. Otherwise output.py does."""
        self._fields: dict[str, Any] = {}

    def start(self, own_tests: Sequence[str]) -> None:
        """Records its `@run`, then what its options do, and then its effect."""
        call = self.call
        self._fields = {
            "program": call.program,
            "args": call.args,
            "cwd": self.cwd,
            "subcommand": " ".join(call.subcommand),
            "options": call.options,
            "operands": call.operands,
            "tests": runs_tests(call, own_tests),
            "wrapper": False,
            "script": self.recorder.script,
            "code_from": [],
        }
        self.recorder.add("@run", self._fields, ["cwd"] if UNKNOWN in self.cwd else [])
        if "/" in call.path:
            self.run_file(call.path)
        guessed_command = [] if call.name in self.shell.programs else _command_among(call, self.shell.programs)
        hides_the_status = guessed_command or call.name in _HIDE_THE_STATUS
        if hides_the_status:
            self.recorder.command = len(self.recorder.acts)  # What it runs succeeds or fails by itself.
        self.run_command(guessed_command, self.stdin)
        if meanings := call.meanings:
            self.access("read", meanings.get("INPUT", []) + meanings.get("SCRIPT_FILE", []))
            self.access("write", meanings.get("OUTPUT", []))
            for code in meanings.get("CODE", []):
                self.run_code(code, self.stdin)
        if call.row.effect:
            call.row.effect(self)
        if hides_the_status:
            self.shell.inner_proof = []

    def absolute(self, path: str) -> str:
        return self.recorder.project.absolute(path, self.cwd)

    def access(self, access: Access, paths: Sequence[str]) -> None:
        for path in paths:
            if path != "-":  # The standard input or output.
                self.recorder.add_file(access, path, self.cwd)

    def run_command(self, argv: list[str], stdin: str = "") -> None:
        environment = {}
        while argv and re.match(_BEFORE_A_COMMAND, argv[0]):
            name, _, value = argv[0].partition("=")
            environment[name] = value
            argv = argv[1:]
        if argv:
            self._fields["wrapper"] = True
            self.output = self.shell.execute(argv, self.cwd, stdin, environment)

    def run_code(self, code: str, stdin: str = "", arguments: Sequence[str] = (), options: Sequence[str] = ()) -> None:
        """Runs it in a new shell, which has these arguments from `$1` on, and options such as `-e`."""
        self.output = self.shell.spawn(self._as_code(code), self.cwd, stdin, arguments, options)

    def evaluate(self, code: str) -> None:
        """Runs it in the shell that started this process."""
        self.output = self.shell.evaluate(self._as_code(code), self.stdin)

    def run_file(self, path: str, options: Sequence[str] = ()) -> None:
        """A script is not looked into, unless this very call pipes or downloads it."""
        code = self.stdin if path in ("/dev/stdin", "/dev/fd/0") else self.shell.contents.get(self.absolute(path))
        if code:
            self.run_code(code, options=options)

    def _as_code(self, text: str) -> str:
        """Notes in the `@run` that it runs this text, and makes the text fit to parse."""
        self._fields["wrapper"] = True
        self._fields["code_from"] = programs_behind(text)
        return re.sub("⟨.*?⟩", ANYTHING, text)  # Or the `$(curl)` in `⟨$(curl)⟩` would be taken for a command.


def _command_among(call: Invocation, programs: Mapping[str, Program]) -> list[str]:
    """The command that an unlisted program seems to wrap, as in `retry 3 rm a`, `op run -- rm a` or `x git push`."""
    args = call.args
    for place, word in enumerate(args[:-1]):
        is_introduced = args[place - 1 : place] == ["--"] or (place == 1 and args[0].isdigit())
        is_git = word == "git" and Invocation(args[place : place + 8], programs).row.options  # Such as `push`.
        if is_git or (is_introduced and word in programs and word not in (".", "cmd")):  # These two are often folders.
            return args[place:] if _RUN_NOTHING_HERE.isdisjoint([call.name, *args[:place]]) else []
    return []
