"""Follows a script as bash would, and records its acts. Every branch is taken.

It also works out what each act can count on. Following a part of the script returns its *proof*: the acts that must
have succeeded if that part exits with 0. An act's `given` is the proof of whatever it waits for. In
`ruff check; pytest && git commit` the commit is given pytest alone, and the script's proof is pytest and the commit.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from bjc_acts.git_hooks import skips_hooks
from bjc_acts.nodes import (
    AndOrList,
    CompoundCommand,
    Pipeline,
    Script,
    SimpleCommand,
    Stage,
    Substitution,
    Unparsable,
    Variable,
    Word,
)
from bjc_acts.options import Invocation
from bjc_acts.output import somewhere_in_path, usual_output
from bjc_acts.process import Process
from bjc_acts.programs import programs_with
from bjc_acts.recorder import Recorder
from bjc_acts.syntax import parse
from bjc_acts.words import ANYTHING, UNKNOWN, is_download, output_of, quote, split_word, trimmed, unquote, value_of

Proof = list[int]
Node = TypeVar("Node")
Returned = TypeVar("Returned")

_MOST_COMMANDS = 5000
_LONGEST_TEXT = 1_000_000
_DECLARATIONS = ("export", "declare", "local", "readonly", "typeset")
_CONDITIONS = ("test", "grep", "command", "which", "type")
"""These may well fail, so what follows their `&&` is a branch. Other commands are taken to succeed."""
_OPTION = r"(^| )([-+]|\.$)"
"""Or another argument that changes what a command means, as in `git push +main` and `git checkout .`."""
# After `time`, the parser takes these for programs.
_KEYWORDS = ("{", "}", "do", "done", "then", "else", "!")
# These are kept among the variables, since a subshell or a branch treats them alike. Empty means off.
_PIPEFAIL, _ERREXIT = "-o pipefail", "-o errexit"
_LEFT_EARLY = "exit 0"
"""On once the script or function may have ended well, as after `[ -d tests ] || exit 0`."""
_NEW_SHELL = {_PIPEFAIL: "", _ERREXIT: "", _LEFT_EARLY: ""}
# `*` is some name, so that `/tmp/out.$$` is known to be in /tmp.
_ENVIRONMENT = {"TMPDIR": "/tmp/", "SHELL": "sh", "$": "*", "?": "*", "!": "*", "RANDOM": "*"}


class Shell:
    def __init__(self, recorder: Recorder, cwd: str, extension: Mapping[str, Any]) -> None:
        self.recorder = recorder
        self.programs = programs_with(extension.get("programs", {}))
        self.own_tests = extension.get("tests", ())
        project = recorder.project
        folders = {"PWD": cwd, "HOME": project.home, "CLAUDE_PROJECT_DIR": project.root}
        self.variables = _ENVIRONMENT | _NEW_SHELL | folders
        self.exported = set(self.variables)
        self.shadowed: dict[str, str] = {}
        """The outer values of the running function's local variables."""
        self.possible_options: dict[str, list[str]] = {}
        """For the unknown value of a variable that a branch changed, the options that it may hold."""
        self.aliases: dict[str, str] = {}
        """Those that this call defines, by a name such as `ll` or `git co`."""
        self.contents: dict[str, str] = {}
        """What is in each `<(...)` and each file that was downloaded."""
        self.functions: dict[str, Script] = {}
        self.folder_stack: list[str] = []
        self.stdin = ""
        self.stdout = ""
        self.commands_followed = 0
        self.inner_proof: Proof = []
        """The proof of the latest script that ran inside a command, as in `sh -c` or `$(...)`."""
        self.status_is_tested = False
        """As on the left of `&&`, or in an `if`. There `set -e` ends nothing, however deep in groups and functions."""

    @property
    def cwd(self) -> str:
        return self.variables["PWD"]

    def follow(self, command: str | list[str]) -> Proof:
        """Takes a whole call: a script, or the arguments of one program."""
        recorder = self.recorder
        recorder.script = recorder.text = command.strip() if isinstance(command, str) else " ".join(command)
        try:
            if isinstance(command, str):
                return self._script(parse(command))
            return self._simple(SimpleCommand(recorder.script, [[quote(argument)] for argument in command]))
        except (Unparsable, RecursionError):
            recorder.text, recorder.given = recorder.script, []
            recorder.add_anything()
            return []

    # What a process may ask of its shell. Each returns the output.

    def execute(self, argv: list[str], cwd: str, stdin: str, environment: dict[str, str]) -> str:
        """Starts a program."""
        call = self._unaliased(Invocation(argv, self.programs))
        if UNKNOWN in call.program:
            self.recorder.add_anything()
            return ANYTHING
        if call.does_nothing:
            names_a_program = call.name == "command" and call.operands  # `command -v PROGRAM`
            return somewhere_in_path(call.operands[0]) if names_a_program else output_of(call.program)
        variables, exported = self.variables, self.exported
        if environment:
            self.variables, self.exported = variables | environment, exported | environment.keys()
        if call.name == "git" and skips_hooks(call, self._environment()):
            call.options.append("--no-verify")
        process = Process(self, call, cwd, stdin)
        process.start(self.own_tests)
        self.variables, self.exported = variables, exported
        return usual_output(process) if process.output is None else process.output

    def evaluate(self, code: str, stdin: str) -> str:
        """Follows code in this shell."""
        recorder = self.recorder
        text, command, first_act = recorder.text, recorder.command, len(recorder.acts)
        outer_stdin, outer_stdout, variables = self.stdin, self.stdout, self.variables
        self.stdin, self.stdout = stdin, ""
        try:
            self.inner_proof = self._script(parse(code))
        except Unparsable:
            self.inner_proof = []
            recorder.add_anything()
        for act in recorder.acts[first_act:]:
            if UNKNOWN in act["content"]:  # Evidence quotes `eval "$X"`, which the agent wrote, and not `⟨?⟩`.
                act["content"] = text
        output = self.stdout
        recorder.text, recorder.command = text, command
        self.stdin, self.stdout, self.variables = outer_stdin, outer_stdout, variables
        return output

    def spawn(self, code: str, cwd: str, stdin: str, arguments: Sequence[str], options: Sequence[str]) -> str:
        """Follows code in a new shell."""
        outer = self.variables, self.status_is_tested
        inherited = self._environment()
        self.variables = inherited | _NEW_SHELL | {"PWD": cwd}
        self.status_is_tested = False
        self._set_positional(_positional(arguments))
        self._set_options(options)
        output = self.evaluate(code, stdin)
        self.variables, self.status_is_tested = outer
        return output

    # Lists and pipelines.

    def _in_subshell(self, follow: Callable[[Node], Returned], node: Node) -> Returned:
        """What it changes in the shell is undone afterwards."""
        variables = self.variables
        self.variables = dict(variables)
        returned = follow(node)
        self.variables = variables
        return returned

    def _in_branch(self, follow: Callable[[Node], Proof], node: Node) -> None:
        """It may or may not run, so it proves nothing, and what it changes is unknown afterwards."""
        before = dict(self.variables)
        follow(node)
        self._forget_changes(before)

    def _environment(self) -> dict[str, str]:
        """The variables that a program inherits."""
        return {name: value for name, value in self.variables.items() if name in self.exported}

    def _forget_changes(self, before: dict[str, str]) -> None:
        project = self.recorder.project
        stays_in_project = project.holds(before["PWD"]) and project.holds(self.cwd)
        for name, value in self.variables.items():
            if before.get(name) == value:
                continue
            if name == "PWD" and stays_in_project:  # The folder is unknown, but either way it is in the project.
                self.variables[name] = f"{project.root}/{value_of(name)}"
                continue
            self.variables[name] = "" if name in (_PIPEFAIL, _ERREXIT) else value_of(name)
            options = [text for text in (before.get(name, ""), value) if re.search(_OPTION, text)]
            self.possible_options.setdefault(value_of(name), []).extend(options)

    def _script(self, script: Script) -> Proof:
        """In `pytest || exit 1; make; git commit` the commit is given pytest, but not make, which may have failed."""
        outer = self.recorder.given
        required: Proof = []  # The script would have ended, had one of these failed.
        proof: Proof = []
        early_proof = None
        for and_or_list in script:
            if early_proof is None and self.variables[_LEFT_EARLY]:
                early_proof = list(required)  # The script may exit with 0 before any of the rest has run.
            self.recorder.given = outer + required
            if and_or_list[-1].in_background:
                self._in_subshell(self._and_or_list, and_or_list)
                proof = []
                continue
            proof, required_to_go_on = self._and_or_list(and_or_list)
            required += required_to_go_on
        self.recorder.given = outer
        return list(dict.fromkeys(required + proof if early_proof is None else early_proof))

    def _and_or_list(self, pipelines: AndOrList) -> tuple[Proof, Proof]:
        """Its proof, and the acts that must have succeeded if the script goes on after it."""
        outer, was_tested = self.recorder.given, self.status_is_tested
        proof: Proof = []
        required: Proof = []
        before_branch = None
        for place, pipeline in enumerate(pipelines):
            if not before_branch and pipeline.operator == "&&" and _is_condition(pipelines[place - 1]):
                before_branch = dict(self.variables)
            self.status_is_tested = was_tested or pipeline.is_negated or pipeline is not pipelines[-1]
            if pipeline.operator == "||":
                self.recorder.given = outer
                self._in_branch(self._pipeline, pipeline)
                if not _exits(pipeline):  # `pytest || true` exits with 0 whatever pytest does.
                    proof = []
                required = proof
            else:
                self.recorder.given = outer + proof
                proof = proof + self._pipeline(pipeline)
        if before_branch and not _exits(pipelines[-1]):
            self._end_short_branch(before_branch)
        self.status_is_tested = was_tested
        ends_on_failure = self.variables[_ERREXIT] and not was_tested
        if len(pipelines) == 1 and (ends_on_failure or _is_if(pipelines[0].stages[0])):
            required = proof
        return proof, required

    def _end_short_branch(self, before: dict[str, str]) -> None:
        """`[ -d web ] && cd web` is common, so within the project it is taken to change folder."""
        if all(map(self.recorder.project.holds, (before["PWD"], self.cwd))):
            before["PWD"] = self.cwd
        self._forget_changes(before)

    def _pipeline(self, pipeline: Pipeline) -> Proof:
        stages = pipeline.stages
        proof = self._stage(stages[0]) if len(stages) == 1 else self._piped(stages)
        return [] if pipeline.is_negated else proof

    def _piped(self, stages: list[Stage]) -> Proof:
        outer_stdin, outer_stdout = self.stdin, self.stdout
        # The stages start together. tee opens its file at once, so `pytest | tee log` writes before the tests end.
        tees_first = sorted(range(len(stages)), key=lambda place: not _is_tee(stages[place]))
        proofs: list[Proof] = [[] for _ in stages]
        first_act, download = len(self.recorder.acts), ""
        for place in tees_first:
            self.stdout = ""
            proofs[place] = self._in_subshell(self._stage, stages[place])
            if not _is_tee(stages[place]):
                self.stdin = self.stdout
            if is_download(self.stdin):
                download = self.stdin
        for act in self.recorder.acts[first_act:]:
            if download and act["action"] == "@write":  # As in `curl URL | tee FILE`.
                self.contents[act["metadata"]["path"]] = download
        self.stdin, self.stdout = outer_stdin, outer_stdout + self.stdout
        if self.variables[_PIPEFAIL]:
            return [place for proof in proofs for place in proof]
        return proofs[-1]

    def _stage(self, stage: Stage) -> Proof:
        self.commands_followed += 1
        if self.commands_followed > _MOST_COMMANDS or len(self.stdout) > _LONGEST_TEXT:
            raise Unparsable
        return self._simple(stage) if isinstance(stage, SimpleCommand) else self._compound(stage)

    # Commands.

    def _simple(self, command: SimpleCommand) -> Proof:
        argv = self._arguments(command.words)
        while argv and argv[0] in _KEYWORDS:
            del argv[0]
        if len(argv) > 1 and argv[0] == "time" and argv[1] in self.functions:
            del argv[0]
        self.inner_proof = []
        is_declaration = bool(argv) and argv[0] in _DECLARATIONS
        if is_declaration:
            self._declare(argv, [name for name, _ in command.assignments])
        environment = self._assign(command.assignments, stays=not argv or is_declaration)
        with self._redirected(command) as first_act:
            if argv and argv[0] in self.functions:
                return self._call_function(argv[0], argv[1:])
            # With no program, the proof stays that of the last substitution: `out=$(pytest)` exits as pytest does.
            if argv:
                self._start(argv, environment)
        commands = self.recorder.commands
        own_acts = [place for place in range(first_act, len(commands)) if commands[place] == first_act]
        return own_acts + self.inner_proof

    def _declare(self, argv: list[str], assigned: list[str]) -> None:
        """Notes which variables are exported or local. In `export "A=1"`, the assignment is an argument."""
        for argument in argv[1:] + assigned:
            name, equals, value = argument.partition("=")
            if argv[0] == "export" or "-x" in argv:
                self.exported.add(name)
            if argv[0] not in ("export", "readonly") and "-g" not in argv:
                self.shadowed.setdefault(name, self.variables.get(name, value_of(name)))
            if equals:
                self.variables[name] = value

    def _assign(self, assignments: list[tuple[str, Word]], stays: bool) -> dict[str, str]:
        """Returns the values. In `A=1 make` they do not stay, but are for that command alone."""
        values = {}
        for name, word in assignments:
            values[name] = unquote(self._expand(word))
            if stays:
                self.variables[name] = values[name]
        return values

    def _call_function(self, name: str, arguments: list[str]) -> Proof:
        outer_positional = self._set_positional(_positional(arguments))
        left_early, self.variables[_LEFT_EARLY] = self.variables[_LEFT_EARLY], ""
        outer_shadowed, self.shadowed = self.shadowed, {}
        proof = self._script(self.functions[name])
        self.variables |= self.shadowed
        self.shadowed = outer_shadowed
        self.variables[_LEFT_EARLY] = left_early
        self._set_positional(outer_positional)
        return proof

    def _start(self, argv: list[str], environment: dict[str, str]) -> None:
        self.inner_proof = []
        output = self.execute(argv, self.cwd, self.stdin, environment)
        self.stdout += output
        self._try_possible_options(argv, environment)
        self._builtin(argv)

    def _try_possible_options(self, argv: list[str], environment: dict[str, str]) -> None:
        """Every branch counts, so `test -f a && F=--force; git push $F` also runs `git push --force`."""
        proof = self.inner_proof
        for place, argument in enumerate(argv):
            for options in dict.fromkeys(self.possible_options.get(argument, ())):
                self.recorder.command = len(self.recorder.acts)  # It may not have run, so it shares no outcome.
                self.execute(argv[:place] + options.split() + argv[place + 1 :], self.cwd, self.stdin, environment)
        self.inner_proof = proof

    def _unaliased(self, call: Invocation) -> Invocation:
        """Also notes the aliases that the command defines. One that is more than plain words is unknown."""
        self.aliases |= _aliases_in(call)
        name = [call.program, *call.subcommand]
        alias = self.aliases.get(" ".join(name))
        # Git lets no alias hide a command of its own, and bash expands none unless it is told to.
        if not alias or " ".join(name) in self.programs:
            return call
        if not re.fullmatch(r"\w[\w ./:=%+-]*", alias):
            return Invocation([ANYTHING], self.programs)
        argv = [call.program, *call.args]
        place = argv.index(name[-1])
        return Invocation(argv[:place] + alias.split() + argv[place + 1 :], self.programs)

    @contextmanager
    def _redirected(self, stage: Stage) -> Iterator[int]:
        """Starts a command, with its redirections. Yields its number, which is the place of its first act."""
        recorder = self.recorder
        # A substitution in a target is a command of its own, which runs before this one starts.
        targets = [(redirect.operator, unquote(self._expand(redirect.target))) for redirect in stage.redirects]
        recorder.text, recorder.command = stage.text, len(recorder.acts)
        outer_stdin, outer_stdout, output_file = self.stdin, self.stdout, None
        for operator, target in targets:
            bare_operator = operator.lstrip("0123456789")
            joins_streams = operator.endswith("&") and (target.isdigit() or target == "-")  # As in `2>&1`.
            if bare_operator == "<<":
                self.stdin = target
            elif bare_operator == "<":
                recorder.add_file("read", target, self.cwd)
                self.stdin = self.contents.get(recorder.project.absolute(target, self.cwd), output_of("cat"))
            elif not joins_streams:
                recorder.add_file("append" if ">>" in operator else "write", target, self.cwd)
                if not operator.startswith("2"):
                    output_file = recorder.project.absolute(target, self.cwd)
        yield recorder.command
        self.stdin = outer_stdin
        if output_file:
            output = self.stdout[len(outer_stdout) :]
            if is_download(output):
                self.contents[output_file] = output
            self.stdout = outer_stdout

    def _compound(self, command: CompoundCommand) -> Proof:
        values = self._arguments(command.words)
        proof: Proof = []
        with self._redirected(command):
            match command.kind:
                case "function":
                    self.functions[command.name] = command.bodies[0]
                case "subshell":
                    proof = self._in_subshell(self._script, command.bodies[0])
                case "group":
                    proof = self._script(command.bodies[0])
                case "for":
                    for value in values if command.words else [value_of(command.name)]:
                        self.variables[command.name] = value
                        proof = self._script(command.bodies[0])
                    if all(UNKNOWN in value for value in values):  # There may be nothing to go through.
                        proof = []
                case "if":
                    proof = self._if(command.bodies)
                case "case" | "while":
                    for body in command.bodies:
                        self._in_branch(self._script, body)
        return proof

    def _if(self, bodies: list[Script]) -> Proof:
        """Returns the acts that must have succeeded if the script goes on, as after `if ! pytest; then exit; fi`."""
        outer, was_tested = self.recorder.given, self.status_is_tested
        otherwise: Proof = []  # What succeeded, if no branch so far was taken.
        for condition, branch in zip(bodies[::2], bodies[1::2], strict=False):
            self.recorder.given, self.status_is_tested = outer + otherwise, True
            match condition:
                case [[Pipeline(is_negated=True, stages=stages)]]:
                    otherwise = otherwise + self._pipeline(Pipeline("", stages))
                case _:
                    self.recorder.given = self.recorder.given + self._script(condition)
            self.status_is_tested = was_tested
            self._in_branch(self._script, branch)
        self.recorder.given = outer
        return otherwise if len(bodies) == 2 and _ends_in_exit(bodies[1]) else []

    # What a command changes in the shell itself.

    def _builtin(self, argv: list[str]) -> None:
        if argv[0] in ("builtin", "command") and len(argv) > 1:
            argv = argv[1:]
        name, *args = argv
        match name:
            case "cd" | "pushd" | "popd":
                self._change_folder(name, args)
            case "set":
                self._set_options(args)
            case "shift":
                self._set_positional({})
            case "exit" | "return" if args == ["0"]:
                self.variables[_LEFT_EARLY] = "on"
            case "printf" if args[:1] == ["-v"]:
                self._read_into(args[1:2], name)
            case "read" | "unset" | "mapfile" | "readarray":
                self._read_into([argument for argument in args if argument.isidentifier()], name)

    def _change_folder(self, builtin: str, args: list[str]) -> None:
        folder = next((argument for argument in args if argument == "-" or not argument.startswith("-")), "~")
        if builtin == "pushd":
            self.folder_stack.append(self.cwd)
        elif builtin == "popd":
            folder = self.folder_stack.pop() if self.folder_stack else value_of("PWD")
        if folder == "-":
            folder = self.variables.get("OLDPWD", value_of("OLDPWD"))
        self.variables |= {"OLDPWD": self.cwd, "PWD": self.recorder.project.absolute(folder, self.cwd)}

    def _set_options(self, args: Sequence[str]) -> None:
        """As in `set -euo pipefail` and `set +e`."""
        state = ""
        for argument in args:
            if argument == "--":
                return
            is_cluster = re.fullmatch(r"[-+]\w+", argument)
            if is_cluster:
                state = "on" if argument.startswith("-") else ""
            if argument == "errexit" or (is_cluster and "e" in argument):
                self.variables[_ERREXIT] = state
            elif argument == "pipefail":
                self.variables[_PIPEFAIL] = state

    def _set_positional(self, variables: dict[str, str]) -> dict[str, str]:
        """Replaces `$1`, `$2` and the like, and returns what they were. Any that is left out becomes unknown."""
        names = [name for name in self.variables if name.isdigit() or name in ("@", "*")]
        before = {name: self.variables.pop(name) for name in names}
        self.variables |= variables
        return before

    def _read_into(self, names: list[str], builtin: str) -> None:
        """The variables become unknown, unless one word is read into one of them, as in `find . | while read f`."""
        words = self.stdin.split()
        is_known = builtin == "read" and len(names) == len(words) == 1
        for name in names:
            self.variables[name] = words[0] if is_known else value_of(name)

    # Expansion.

    def _arguments(self, words: list[Word]) -> list[str]:
        arguments = []
        for word in words:
            arguments += split_word(self._expand(word))
        return arguments

    def _expand(self, word: Word) -> str:
        """Fills in its variables and substitutions. What was in quotes stays marked, for `split_word`."""
        text = ""
        for part in word:
            if isinstance(part, str):
                text += part
                continue
            value = self._substitute(part) if isinstance(part, Substitution) else self._variable(part)
            text += quote(value) if part.quoted else value
        if len(text) > _LONGEST_TEXT:
            raise Unparsable
        return text

    def _substitute(self, substitution: Substitution) -> str:
        outer_stdout, self.stdout = self.stdout, ""
        variables = self.variables
        self.variables = variables | {_ERREXIT: ""}  # A subshell, which bash starts without `set -e`.
        self.inner_proof = self._script(substitution.script)
        self.variables = variables
        output = self.stdout.rstrip("\n") or ANYTHING
        self.stdout = outer_stdout
        if not substitution.is_file:
            return output
        path = f"/dev/fd/{63 + len(self.contents)}"  # Not 0, which is the standard input.
        self.contents[path] = output
        return path

    def _variable(self, variable: Variable) -> str:
        value = self.variables.get(variable.name, value_of(variable.name))
        operand = unquote(self._expand(variable.operand))
        if variable.operator.startswith(("%", "#")):
            return trimmed(value, variable.operator, operand)
        return operand if not value and variable.operator in (":-", ":=") else value


def _positional(arguments: Sequence[str]) -> dict[str, str]:
    """The variables `$1`, `$2` and so on, `$@` and `$*`."""
    variables = {str(number): argument for number, argument in enumerate(arguments, 1)}
    variables["@"] = variables["*"] = " ".join(arguments)
    return variables


def _aliases_in(call: Invocation) -> dict[str, str]:
    """From `alias NAME=TEXT`, `git -c alias.NAME=TEXT` and `git config alias.NAME TEXT`."""
    if call.name == "alias":
        return dict(re.findall(r"(?m)^(\S+?)=(.+)", "\n".join(call.operands)))
    if call.name != "git":
        return {}
    settings = "\n".join([*call.values_of("-c"), "=".join(call.operands[-2:])])
    return {f"git {name}": text for name, text in re.findall(r"(?m)^alias\.(\S+?)=(.+)", settings)}


def _is_condition(pipeline: Pipeline) -> bool:
    words = pipeline.stages[-1].words
    program = words[0][0] if words and words[0] else ""
    return pipeline.is_negated or (isinstance(program, str) and program.strip() in _CONDITIONS)


def _is_if(stage: Stage) -> bool:
    return isinstance(stage, CompoundCommand) and stage.kind == "if"


def _is_tee(stage: Stage) -> bool:
    return stage.words[:1] == [["tee"]]


def _exits(pipeline: Pipeline) -> bool:
    """Whether this ends the script with a failure, as `exit 1` and `{ echo failed; exit 1; }` do."""
    last = pipeline.stages[-1]
    if len(pipeline.stages) > 1:  # Each stage is a subshell.
        return False
    if isinstance(last, SimpleCommand):
        return last.words[:1] in ([["exit"]], [["return"]]) and last.words[1:] != [["0"]]
    return last.kind == "group" and _ends_in_exit(last.bodies[0])


def _ends_in_exit(script: Script) -> bool:
    return bool(script) and _exits(script[-1][0])
