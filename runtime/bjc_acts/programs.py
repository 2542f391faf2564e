"""What one program does with its arguments: the files that it touches, the commands that it starts, and its output."""

import posixpath
import re
from collections.abc import Mapping
from itertools import takewhile
from typing import Any, Protocol

from bjc_acts.options import Invocation
from bjc_acts.record import Record
from bjc_acts.words import UNKNOWN, output_of, programs_behind, unknown

_KEEP_LINES = ("head", "tail", "sort", "uniq", "grep", "egrep", "tee", "cat")


class Host(Protocol):
    """The shell that starts a program."""

    record: Record
    extension: Mapping[str, Any]
    contents: dict[str, str]

    def child(self, code: str, cwd: str, stdin: str, arguments: list[str] | None) -> str: ...


class Process:
    """One start of a program. Its output is followed only as far as it may become a path or a command."""

    def __init__(self, host: Host, argv: list[str], cwd: str, stdin: str) -> None:
        self.host = host
        self.record = host.record
        self.path = argv[0]
        self.call = Invocation(argv, host.extension.get("programs", {}))
        self.operands = self.call.operands
        for folder in self.call.marked("@"):
            cwd = self.record.absolute(folder, cwd)
        self.cwd = cwd
        self.stdin = stdin
        self.fields: dict[str, Any] = {}
        self.output: str | None = None

    def start(self) -> str:
        """Records its acts, and returns its output."""
        call = self.call
        if UNKNOWN in call.program:
            self.record.anything()
            return unknown("")
        if call.does_nothing:
            return self.operands[0] if call.name == "command" and self.operands else output_of(call.program)
        self.fields = {
            "program": call.program,
            "args": call.args,
            "cwd": self.cwd,
            "subcommand": " ".join(call.subcommand),
            "options": call.options,
            "operands": self.operands,
            "tests": call.runs_tests(self.host.extension.get("tests", ())),
            "wrapper": False,
            "script": self.record.script,
            "code_from": [],
        }
        self.record.add("@run", self.fields, ["cwd"] if UNKNOWN in self.cwd else [])
        if "/" in self.path and self.host.contents:
            self._run_file(self.path)
        if call.values:
            self.files("read", call.marked("<"))
            self.files("write", call.marked(">"))
            for code in call.marked("$"):
                self._run_code(code, [], self.stdin)
        if call.role == "read":
            self.record.shown(self.operands, self.cwd)
        if call.role in ("read", "edit", "folder"):
            self.files(call.role, self.operands)
        elif call.role not in ("", "choose"):
            getattr(self, call.role.split()[0])()
        return self._output() if self.output is None else self.output

    def files(self, effect: str, paths: list[str]) -> None:
        for path in paths:
            if path != "-":
                self.record.file(effect, path, self.cwd)

    def source(self) -> None:
        for path in self.operands[:1]:
            self.files("read", [path])
            self._run_file(path)

    def write(self) -> None:
        self.files("append" if self.call.has("--append") else "write", self.operands)

    def compress(self) -> None:
        self.files("read" if self.call.has("--stdout", "--keep", "--list", "--test") else "delete", self.operands)

    def new_folder(self) -> None:
        self.files("folder", self.operands[:1])

    def show(self) -> None:
        self.files("read", [operand.partition(":")[2] for operand in self.operands])

    def delete(self) -> None:
        if not self.call.has("--cached"):
            self.files("delete all" if self.call.has("--recursive") else "delete", self.operands)

    def filter(self) -> None:
        call = self.call
        paths = self._filtered()
        if names := call.values_of("--include"):
            paths = [f"{folder}/**/{name}" for folder in paths or ["."] for name in names]
        if call.has("--files-with-matches", "-L", "--files"):  # It shows names, and none of the text.
            self.output = "\n".join(path if "." in path[1:] else f"{path}/*" for path in paths or ["."])
        else:
            self.files("edit" if call.has("--in-place") else "read", paths)

    def _filtered(self) -> list[str]:
        """The operands that are files."""
        call, operands = self.call, self.operands
        # BSD sed takes the suffix of its backup as an argument of its own.
        if call.name == "sed" and call.has("--in-place") and operands and re.fullmatch(r"|\.\w+", operands[0]):
            operands = operands[1:]
        has_script = not call.marked("!") and not call.has("--files")
        second_values = call.values_of("--arg") + call.values_of("--argjson")  # As in jq's `--arg NAME VALUE`.
        paths = operands[has_script + len(second_values) :]
        return [path for path in paths if not re.match(r"\w+=", path)]  # awk takes assignments among them.

    def one_liner(self) -> None:
        if self.call.has("-p", "-n", "--in-place"):
            self.filter()

    def _transfer(self, effect: str | None) -> None:
        folders = self.call.values_of("--target-directory")
        sources, targets = (self.operands, folders) if folders else (self.operands[:-1], self.operands[-1:])
        is_remote = re.compile(r"[^/]{2,}:" if self.call.name in ("scp", "rsync") else "(?!)").match
        if effect:
            self.files(effect, [source for source in sources if not is_remote(source)])
        if targets and not is_remote(targets[0]):
            self.files("write", self._destinations(sources, targets[0], is_folder=bool(folders)))

    def _destinations(self, sources: list[str], target: str, is_folder: bool) -> list[str]:
        contents_only = ("/.", "/") if self.call.name == "rsync" else "/."
        if any(source.endswith(contents_only) for source in sources):
            return [posixpath.join(target, "*")]
        is_folder = is_folder or len(sources) > 1 or posixpath.basename(target) in ("", ".", "..", "~")
        if is_folder or target in ("/tmp", self.record.project):
            return [posixpath.join(target, re.split("[/:]", path.rstrip("/"))[-1]) for path in sources]
        return [target]

    def copy(self) -> None:
        if self.call.has("--directory"):
            self.files("folder", self.operands)
        else:
            self._transfer("read")

    def move(self) -> None:
        self._transfer("delete all")

    def link(self) -> None:
        self.operands = [*self.operands, "."] if len(self.operands) == 1 else self.operands
        self._transfer(None)

    def restore(self) -> None:
        call = self.call
        if call.subcommand == ["checkout"]:  # Without `--`, a branch cannot be told from a file.
            self.files("write", call.args[call.args.index("--") + 1 :] if "--" in call.args else [])
        elif call.has("--worktree") or not call.has("--staged"):
            self.files("write", self.operands)

    def clone(self) -> None:
        names = [posixpath.basename(url).removesuffix(".git") for url in self.operands[:1]]
        self.files("folder", self.operands[1:2] or names)

    def config(self) -> None:
        is_setting = len(self.operands) > 1 and not self.call.has("--get") and self.operands[0] != "get"
        if self.call.has("--global") and (is_setting or self.call.has("--unset")):
            self.files("append", ["~/.gitconfig"])

    def dd(self) -> None:
        for prefix, effect in (("if=", "read"), ("of=", "write")):
            self.files(effect, [operand[3:] for operand in self.operands if operand.startswith(prefix)])

    def keygen(self) -> None:
        self.files("read" if self.call.has("-l", "-y", "-F") else "write", self.call.values_of("-f"))

    def tar(self) -> None:
        args = self.call.args
        call = Invocation(["tar", "-" + args[0], *args[1:]], {}) if args and args[0].isalpha() else self.call
        folder = self.record.absolute((call.values_of("--directory") or ["."])[-1], self.cwd)
        if call.has("--create"):
            self.files("read", [self.record.absolute(path, folder) for path in call.operands])
        self.files("write" if call.has("--create") else "read", call.values_of("--file"))
        if call.has("--extract") and not call.has("--to-stdout"):
            self.files("write", [f"{folder}/*"])

    def zip(self) -> None:
        self.files("read", self.operands[1:])
        self.files("write", self.operands[:1])

    def patch(self) -> None:
        if self.call.name == "patch" and self.operands:
            self.files("edit", self.operands[:1])
        elif not self.record.patch("\n".join([*self.operands, self.stdin]), self.cwd):
            self.files("read", self.operands)
            self.files("write", ["*"])  # Like a script, a patch file is not looked into.

    def download(self) -> None:
        call = self.call
        for value in call.values_of("--data") + call.values_of("--form"):
            self.files("read", re.findall(r"^(?:\w+=)?@([^;]+)", value))
        saved = call.values_of("--output") + call.values_of("--output-document")
        if call.has("--remote-name") or (call.name == "wget" and not saved and not call.has("--spider")):
            saved = [posixpath.basename(url.partition("?")[0]) for url in self.operands if "/" in url]
            self.files("write", saved)
        for path in saved:
            self.host.contents[self.record.absolute(path, self.cwd)] = output_of(call.program)

    def find(self) -> None:
        args = [argument for argument in self.call.args if argument not in ("-H", "-L", "-P")]
        found = _found_by(args)
        if "-delete" in args:
            self.files("delete", found)
        for place, argument in enumerate(args):
            if argument in ("-exec", "-execdir", "-ok"):
                command = list(takewhile(lambda word: word not in (";", "+"), args[place + 1 :]))
                for path in found:
                    self._wrap([word.replace("{}", path) for word in command], "")
        self.output = "\n".join(found)

    def _wrap(self, argv: list[str], stdin: str) -> None:
        while argv and re.match(r"\w+=|(-|--|\{|!)$", argv[0]):
            argv = argv[1:]
        if argv:
            self.fields["wrapper"] = True
            self.output = Process(self.host, argv, self.cwd, stdin).start()

    def run(self) -> None:
        operands = self.operands[self.call.role == "run 1" :]
        if self.call.has("--split-string") or operands[:1] == ["-c"]:  # `env -S CODE`, `flock FILE -c CODE`
            self._run_code(" ".join(operands).removeprefix("-c "), [])
        elif not operands and self.call.has("--shell", "--login"):
            self.login()
        elif not self.call.has("--list"):
            self._wrap(operands, self.stdin)

    def python(self) -> None:
        if modules := self.call.values_of("-m"):
            self._wrap([modules[0], *self.operands], self.stdin)

    def xargs(self) -> None:
        items = self.stdin.split() or [unknown("")]
        command = self.operands or ["echo"]
        marks = self.call.values_of("-I") or self.call.values_of("-i") or (["{}"] if self.call.has("-i") else [])
        if not marks:
            self._wrap(command + items, "")
        for item in items if marks else []:
            self._wrap([word.replace(marks[0], item) for word in command], "")

    def _run_code(self, code: str, arguments: list[str] | None, stdin: str = "") -> None:
        self.fields["code_from"] = programs_behind(code)
        self.fields["wrapper"] = True
        # Unknown text may hold brackets, which are not the script's own.
        self.output = self.host.child(re.sub("⟨.*?⟩", unknown(""), code), self.cwd, stdin, arguments)

    def _run_file(self, path: str) -> None:
        """A script is not looked into, unless this very call pipes or downloads it."""
        code = self.stdin if path == "/dev/stdin" else self.host.contents.get(self.record.absolute(path, self.cwd))
        if code:
            self._run_code(code, [])

    def shell(self) -> None:
        operands = [operand for operand in self.operands if operand != "-"]
        if self.call.has("-c"):
            self._run_code("".join(operands[:1]), operands[2:], self.stdin)
        elif operands and not self.call.has("-s"):
            self._run_file(operands[0])
        else:
            self.login(operands)

    def login(self, arguments: list[str] | None = None) -> None:
        """A shell with no script runs its input. A file's text is not looked into."""
        if self.stdin not in ("", output_of("cat")) and not self.call.has("-c"):
            self._run_code(self.stdin, arguments or [])

    def evaluate(self) -> None:
        self._run_code(" ".join(self.operands), None, self.stdin)

    def trap(self) -> None:
        if len(self.operands) > 1 and self.operands[0] != "-":
            self._run_code(self.operands[0], [])

    def opaque(self) -> None:
        """It runs commands in a language of its own."""
        self.record.anything()

    def _output(self) -> str:
        call, name = self.call, self.call.name
        words = [word for word in self.operands if word != "-"]
        if name in ("echo", "printf"):
            return _printed(name, call.args)
        if name in _KEEP_LINES and self.stdin and (name == "tee" or len(words) <= name.endswith("grep")):
            return self.stdin
        if name == "cat" and len(words) == 1:
            return self.host.contents.get(self.record.absolute(words[0], self.cwd), output_of(name))
        # What a program makes of a download still comes from that download.
        return self._named_paths() or "".join(map(output_of, [*programs_behind(self.stdin), call.program]))

    def _named_paths(self) -> str:
        """The output of programs that print paths. A `*` is some name in that folder."""
        call = self.call
        first = self.operands[0] if self.operands else ""
        match call.name:
            case "pwd":
                return self.cwd
            case "mktemp":
                return self._temporary(first)
            case "realpath" | "readlink":
                return self.record.absolute(first, self.cwd)
            case "dirname" | "basename" if UNKNOWN not in first:
                return getattr(posixpath, call.name)(first.rstrip("/")) or "."
            case "which":
                return first
            case "date" | "seq" | "uuidgen" | "nproc":
                return "*"
            case "ls":
                return first if "*" in first else "*"
            case "git" if call.has("--show-toplevel"):
                return self.record.project
            case "git" if call.has("--name-only") or call.subcommand == ["ls-files"]:
                return "**/*"
        return ""

    def _temporary(self, template: str) -> str:
        folders = self.call.values_of("-p") + self.call.values_of("--tmpdir")
        if template and not folders and not self.call.has("-t", "--tmpdir"):
            return template
        return f"{folders[0] if folders else '/tmp'}/tmp.{len(self.record.acts)}"


def _found_by(args: list[str]) -> list[str]:
    """What `find` may list, as globs."""
    roots = list(takewhile(lambda argument: not argument.startswith(("-", "(", "!")), args))
    names = []
    for place, argument in enumerate(args[:-1]):
        is_excluded = args[place - 1] in ("!", "-not") or args[place + 2 : place + 3] == ["-prune"]
        if argument in ("-name", "-iname") and not is_excluded:
            names.append(args[place + 1])
    return [f"{root}/**/{name}" for root in roots or ["."] for name in names or ["*"]]


def _printed(program: str, args: list[str]) -> str:
    if program == "echo":
        return " ".join(args[1:] if args[:1] in (["-n"], ["-e"]) else args).replace("\\n", "\n") + "\n"
    template, *values = args or [""]
    template = template.replace("\\n", "\n")
    if template.count("%") == 1 and "%s" in template:
        return "".join(template.replace("%s", value) for value in values)
    return output_of(program) + "".join(values) if values else template
