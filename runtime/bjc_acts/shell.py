"""Follows a script as bash would, and records its acts. Every branch is taken.

It also works out what each act can count on. Following a part of the script returns its *proof*: the acts that must
have succeeded if that part exits with 0. An act's `given` is the proof of whatever it waits for. In
`ruff check; pytest && git commit` the commit is given pytest alone, and the script's proof is pytest and the commit.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import dropwhile
from typing import Any

from bjc_acts.programs import Process
from bjc_acts.record import Record
from bjc_acts.syntax import parse
from bjc_acts.words import (
    UNKNOWN,
    Block,
    Command,
    Pipeline,
    Script,
    Substitution,
    Unparsable,
    Variable,
    Word,
    arguments,
    output_of,
    plain,
    protected,
    trimmed,
    unknown,
)

Proof = list[int]

_MOST_COMMANDS = 5000
_LONGEST_TEXT = 1_000_000
_DECLARATIONS = ("export", "declare", "local", "readonly", "typeset")
# After `time`, the parser takes these for programs.
_KEYWORDS = ("{", "}", "do", "done", "then", "else", "!")
# Besides its variables, a shell's state is its folder and its options, which are kept under these names.
_CWD, _PIPEFAIL, _ERREXIT = "PWD", "-o pipefail", "-e"
_ENVIRONMENT = {"TMPDIR": "/tmp/", "SHELL": "sh", "$": "*", "?": "*", "!": "*", "RANDOM": "*"}


class Shell:
    def __init__(self, record: Record, cwd: str, extension: Mapping[str, Any]) -> None:
        self.record = record
        self.extension = extension
        self.variables = _ENVIRONMENT | {_CWD: cwd, "HOME": record.home, "CLAUDE_PROJECT_DIR": record.project}
        self.contents: dict[str, str] = {}
        """What is in each `<(...)` and each file that was downloaded."""
        self.functions: dict[str, Block] = {}
        self.folders: list[str] = []
        self.stdin = ""
        self.stdout = ""
        self.commands = 0
        self.child_proof: Proof = []
        """The proof of the latest script that ran inside a command."""

    @property
    def cwd(self) -> str:
        return self.variables[_CWD]

    def follow(self, command: str | list[str]) -> Proof:
        """Takes a script, or the arguments of one program."""
        self.record.script = self.record.quote = command.strip() if isinstance(command, str) else " ".join(command)
        try:
            if isinstance(command, str):
                return self._script(parse(command))
            return self._command(Command(self.record.quote, [[protected(argument)] for argument in command]))
        except (Unparsable, RecursionError):
            self.record.quote, self.record.given = self.record.script, []
            self.record.anything()
            return []

    def child(self, code: str, cwd: str, stdin: str, arguments: list[str] | None) -> str:
        """Follows code that a program runs: in a new shell with these arguments, or else in this one."""
        record = self.record
        outer = record.quote, record.command, self.stdin, self.stdout, self.variables
        self.stdin, self.stdout = stdin, ""
        if arguments is not None:
            self.variables = self.variables | {_CWD: cwd, _PIPEFAIL: "", _ERREXIT: ""} | _numbered(arguments)
            self._set(record.acts[-1]["metadata"].get("args", [])[: -len(arguments) - 1])
        first = len(record.acts)
        try:
            self.child_proof = self._script(parse(code))
        except Unparsable:
            self.child_proof = []
            record.anything()
        for act in record.acts[first:]:
            if UNKNOWN in act["content"]:
                act["content"] = outer[0]
        output = self.stdout
        record.quote, record.command, self.stdin, self.stdout, self.variables = outer
        return output

    @contextmanager
    def _subshell(self) -> Iterator[None]:
        variables = self.variables
        self.variables = dict(variables)
        yield
        self.variables = variables

    @contextmanager
    def _branch(self) -> Iterator[None]:
        """It may or may not run, so what it changes is unknown afterwards."""
        before = dict(self.variables)
        yield
        for name, value in self.variables.items():
            if before.get(name) != value:
                self.variables[name] = "" if name in (_PIPEFAIL, _ERREXIT) else unknown(f"${name}")

    def _script(self, script: Script) -> Proof:
        outer = self.record.given
        settled: Proof = []  # The script would have ended, had one of these failed.
        proof: Proof = []
        for chain in script:
            self.record.given = outer + settled
            with self._subshell() if chain[-1].in_background else nullcontext():
                proof, survived = self._chain(chain)
            settled += survived
        self.record.given = outer
        return list(dict.fromkeys(settled + proof))

    def _chain(self, chain: list[Pipeline]) -> tuple[Proof, Proof]:
        """Its proof, and the acts that must have succeeded if the script goes on after it."""
        outer = self.record.given
        proof: Proof = []
        survived: Proof = []
        for pipeline in chain:
            if pipeline.operator == "||":
                self.record.given = outer
                with self._branch():
                    self._pipeline(pipeline)
                survived = proof = proof if _exits(pipeline.stages) else []
            else:
                self.record.given = outer + proof
                proof = proof + self._pipeline(pipeline)
        if chain[-1].in_background:
            return [], []
        # `set -e` does not end a script for a failure on the left of `&&`.
        is_if = isinstance(first := chain[0].stages[0], Block) and first.kind == "if"
        if len(chain) == 1 and (is_if or self.variables.get(_ERREXIT)):
            return proof, proof
        return proof, survived

    def _pipeline(self, pipeline: Pipeline) -> Proof:
        stages = pipeline.stages
        proof = self._stage(stages[0]) if len(stages) == 1 else self._piped(stages)
        return [] if pipeline.is_negated else proof

    def _piped(self, stages: list[Command | Block]) -> Proof:
        stdin, stdout = self.stdin, self.stdout
        proofs: list[Proof] = [[] for _ in stages]
        # The stages start together. tee opens its file at once, so `pytest | tee log` writes before the tests end.
        for place, stage in sorted(enumerate(stages), key=lambda numbered: not _is_tee(numbered[1])):
            self.stdout = ""
            with self._subshell():
                proofs[place] = self._stage(stage)
            self.stdin = self.stdin if _is_tee(stage) else self.stdout
        self.stdin, self.stdout = stdin, stdout + self.stdout
        return [place for proof in proofs for place in proof] if self.variables.get(_PIPEFAIL) else proofs[-1]

    def _stage(self, stage: Command | Block) -> Proof:
        self.commands += 1
        if self.commands > _MOST_COMMANDS or len(self.stdout) > _LONGEST_TEXT:
            raise Unparsable
        return self._command(stage) if isinstance(stage, Command) else self._block(stage)

    def _command(self, command: Command) -> Proof:
        record = self.record
        argv = [argument for word in command.words for argument in arguments(self._expand(word))]
        argv = list(dropwhile(_KEYWORDS.__contains__, argv))
        self.child_proof = []
        values = {}
        for name, word in command.assignments:
            values[name] = plain(self._expand(word))
            if not argv or argv[0] in _DECLARATIONS:
                self.variables[name] = values[name]
        with self._redirected(command) as first:
            # With no program, the proof stays that of the last substitution: `out=$(pytest)` exits as pytest does.
            if argv:
                self._start(argv, values)
        own = [place for place in range(first, len(record.acts)) if record.commands[place] == first]
        return own + self.child_proof

    def _start(self, argv: list[str], environment: dict[str, str]) -> None:
        self.child_proof = []
        if argv[0] in self.functions:
            self.variables |= _numbered(argv[1:])
            self.child_proof = self._script(self.functions[argv[0]].bodies[0])
            return
        with self._subshell() if environment else nullcontext():
            self.variables |= environment
            output = Process(self, argv, self.cwd, self.stdin).start()
        self.stdout += output
        self._builtin(argv)

    @contextmanager
    def _redirected(self, stage: Command | Block) -> Iterator[int]:
        """Starts a command, with its redirections. Gives the place of its first act."""
        record = self.record
        targets = [plain(self._expand(redirect.target)) for redirect in stage.redirects]
        first = len(record.acts)
        record.quote, record.command = stage.text, first
        stdin, stdout, saved_in = self.stdin, self.stdout, None
        for redirect, target in zip(stage.redirects, targets, strict=True):
            operator = redirect.operator.lstrip("0123456789")
            if operator == "<<":
                self.stdin = target
            elif operator == "<":
                record.file("read", target, self.cwd)
                self.stdin = self.contents.get(record.absolute(target, self.cwd), output_of("cat"))
            elif not (operator.endswith("&") and (target.isdigit() or target == "-")):
                record.file("append" if ">>" in operator else "write", target, self.cwd)
                saved_in = saved_in if redirect.operator.startswith("2") else record.absolute(target, self.cwd)
        yield first
        if saved_in:
            if self.stdout[len(stdout) :] in (output_of("curl"), output_of("wget")):
                self.contents[saved_in] = self.stdout[len(stdout) :]
            self.stdout = stdout
        self.stdin = stdin

    def _builtin(self, argv: list[str]) -> None:
        """What a command changes in the shell itself."""
        name, *args = argv[1:] if argv[0] in ("builtin", "command") and argv[1:] else argv
        if name in ("cd", "pushd", "popd"):
            folders = (argument for argument in args if argument == "-" or not argument.startswith("-"))
            self._change_folder(name, next(folders, "~"))
        elif name == "set":
            self._set(args)
        elif name in ("read", "unset", "mapfile", "readarray"):
            names = [argument for argument in args if argument.isidentifier()]
            lines = self.stdin.split() if name == "read" and len(names) == 1 else []
            self.variables |= {name: lines[0] if len(lines) == 1 else unknown(f"${name}") for name in names}

    def _change_folder(self, command: str, folder: str) -> None:
        if command == "pushd":
            self.folders.append(self.cwd)
        elif command == "popd":
            folder = self.folders.pop() if self.folders else unknown("$PWD")
        if folder == "-":
            folder = self.variables.get("OLDPWD", unknown("$OLDPWD"))
        self.variables |= {"OLDPWD": self.cwd, _CWD: self.record.absolute(folder, self.cwd)}

    def _set(self, args: list[str]) -> None:
        state = ""
        for argument in args:
            is_options = re.fullmatch(r"[-+]\w+", argument)
            if is_options:
                state = "on" if argument[0] == "-" else ""
            if argument == "errexit" or (is_options and "e" in argument):
                self.variables[_ERREXIT] = state
            elif argument == "pipefail":
                self.variables[_PIPEFAIL] = state

    def _block(self, block: Block) -> Proof:
        values = [argument for word in block.words for argument in arguments(self._expand(word))]
        proof: Proof = []
        with self._redirected(block):
            if block.kind == "function_definition":
                self.functions[block.name] = block
            elif block.kind == "subshell":
                with self._subshell():
                    proof = self._script(block.bodies[0])
            elif block.kind == "for":
                for value in values if block.words else [unknown(f"${block.name}")]:
                    self.variables[block.name] = value
                    proof = self._script(block.bodies[0])
            elif block.kind == "if":
                proof = self._if(block.bodies)
            elif block.kind == "compound":
                proof = self._script(block.bodies[0])
            else:
                for body in block.bodies:
                    with self._branch():
                        self._script(body)
        return proof

    def _if(self, bodies: list[Script]) -> Proof:
        """Returns the acts that must have succeeded if the script goes on, as after `if ! pytest; then exit; fi`."""
        outer = self.record.given
        otherwise: Proof = []
        for condition, branch in zip(bodies[::2], bodies[1::2], strict=False):
            self.record.given = outer + otherwise
            if len(condition) == 1 and len(condition[0]) == 1 and condition[0][0].is_negated:
                otherwise = otherwise + self._pipeline(Pipeline("", condition[0][0].stages))
            else:
                self.record.given = self.record.given + self._script(condition)
            with self._branch():
                self._script(branch)
        self.record.given = outer
        return otherwise if len(bodies) == 2 and bodies[1] and _exits(bodies[1][-1][0].stages) else []

    def _expand(self, word: Word) -> str:
        text = ""
        for part in word:
            if isinstance(part, str):
                text += part
                continue
            value = self._substitute(part) if isinstance(part, Substitution) else self._variable(part)
            text += protected(value) if part.quoted else value
        if len(text) > _LONGEST_TEXT:
            raise Unparsable
        return text

    def _substitute(self, substitution: Substitution) -> str:
        stdout, self.stdout = self.stdout, ""
        with self._subshell():
            self.child_proof = self._script(substitution.script)
        output, self.stdout = self.stdout.rstrip("\n") or unknown(""), stdout
        if not substitution.is_file:
            return output
        name = f"/dev/fd/{len(self.contents)}"
        self.contents[name] = output
        return name

    def _variable(self, variable: Variable) -> str:
        value = self.variables.get(variable.name, unknown(f"${variable.name}" if variable.name else ""))
        operand = plain(self._expand(variable.operand))
        if variable.operator.startswith(("%", "#")):
            return trimmed(value, variable.operator, operand)
        return operand if not value and variable.operator in (":-", ":=") else value


def _numbered(args: list[str]) -> dict[str, str]:
    return {str(number): argument for number, argument in enumerate(args, 1)} | dict.fromkeys("@*", " ".join(args))


def _is_tee(stage: Command | Block) -> bool:
    return stage.words[:1] == [["tee"]]


def _exits(stages: list[Command | Block]) -> bool:
    """Whether this ends the script with a failure, as `exit 1` and `{ echo failed; exit 1; }` do."""
    last = stages[-1]
    if isinstance(last, Command):
        return last.words[:1] in ([["exit"]], [["return"]]) and last.words[1:] != [["0"]]
    return last.kind == "compound" and bool(last.bodies[0]) and _exits(last.bodies[0][-1][0].stages)
