"""One run of a program: what holds for every program, and the means by which effects.py records the rest."""

import re
from collections.abc import Sequence
from typing import Any, Protocol

from bjc_acts.options import Invocation
from bjc_acts.recorder import Access, Recorder
from bjc_acts.runners import runs_tests
from bjc_acts.words import ANYTHING, UNKNOWN, programs_behind

# Words that may stand between a wrapper and its command, as in `env - A=1 make` and `time ! make`.
_BEFORE_A_COMMAND = r"\w+=|(-|--|\{|!)$"


class ParentShell(Protocol):
    """What a process needs of the `Shell` that starts it. Each method returns the output."""

    recorder: Recorder
    contents: dict[str, str]

    def execute(self, argv: list[str], cwd: str, stdin: str) -> str: ...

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
        if meanings := call.meanings:
            self.access("read", meanings.get("INPUT", []) + meanings.get("SCRIPT_FILE", []))
            self.access("write", meanings.get("OUTPUT", []))
            for code in meanings.get("CODE", []):
                self.run_code(code, self.stdin)
        if call.row.effect:
            call.row.effect(self)

    def absolute(self, path: str) -> str:
        return self.recorder.project.absolute(path, self.cwd)

    def access(self, access: Access, paths: Sequence[str]) -> None:
        for path in paths:
            if path != "-":  # The standard input or output.
                self.recorder.add_file(access, path, self.cwd)

    def run_command(self, argv: list[str], stdin: str = "") -> None:
        while argv and re.match(_BEFORE_A_COMMAND, argv[0]):
            argv = argv[1:]
        if argv:
            self._fields["wrapper"] = True
            self.output = self.shell.execute(argv, self.cwd, stdin)

    def run_code(self, code: str, stdin: str = "", arguments: Sequence[str] = (), options: Sequence[str] = ()) -> None:
        """Runs it in a new shell, which has these arguments from `$1` on, and options such as `-e`."""
        self.output = self.shell.spawn(self._as_code(code), self.cwd, stdin, arguments, options)

    def evaluate(self, code: str) -> None:
        """Runs it in the shell that started this process."""
        self.output = self.shell.evaluate(self._as_code(code), self.stdin)

    def run_file(self, path: str, options: Sequence[str] = ()) -> None:
        """A script is not looked into, unless this very call pipes or downloads it."""
        code = self.stdin if path == "/dev/stdin" else self.shell.contents.get(self.absolute(path))
        if code:
            self.run_code(code, options=options)

    def _as_code(self, text: str) -> str:
        """Notes in the `@run` that it runs this text, and makes the text fit to parse."""
        self._fields["wrapper"] = True
        self._fields["code_from"] = programs_behind(text)
        return re.sub("⟨.*?⟩", ANYTHING, text)  # Or the `$(curl)` in `⟨$(curl)⟩` would be taken for a command.
