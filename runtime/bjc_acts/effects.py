"""What each kind of program does with its arguments. The table in programs.py gives each program one of these."""

import posixpath
import re
from itertools import dropwhile, takewhile

from bjc_acts.options import Invocation
from bjc_acts.process import Process
from bjc_acts.recorder import Access
from bjc_acts.words import ANYTHING, output_of

# Programs that do one thing to each operand.


def read(process: Process) -> None:
    recorder = process.recorder
    for path in process.operands:
        # A glob counts as shown only if the agent wrote it. In `ls | xargs cat`, `*` just stands for unknown names.
        name = posixpath.basename(path)
        if "*" in path and name in (recorder.text if name == "*" else recorder.script):
            recorder.globs.append(process.absolute(path))
    process.access("read", process.operands)


def write(process: Process) -> None:
    process.access("append" if process.call.has("--append") else "write", process.operands)


def edit(process: Process) -> None:
    process.access("edit", process.operands)


def delete(process: Process) -> None:
    if not process.call.has("--cached"):  # `git rm --cached` leaves the file.
        process.access("delete tree" if process.call.has("--recursive") else "delete", process.operands)


def delete_tree(process: Process) -> None:
    """As `trash` does, which needs no option to take a folder with all that is in it."""
    process.access("delete tree", process.operands)


def mkdir(process: Process) -> None:
    process.access("mkdir", process.operands)


def compress(process: Process) -> None:
    keeps_the_file = process.call.has("--stdout", "--keep", "--list", "--test")
    process.access("read" if keeps_the_file else "delete", process.operands)


# Programs that put files through a pattern or a script.

_FD_EXEC = ("-x", "--exec", "-X", "--exec-batch")


def filter_files(process: Process) -> None:
    """As grep, sed and jq do."""
    call = process.call
    paths = _filtered_files(call)
    if names := call.values_of("--include"):
        paths = _globs_under(paths, names)
    if names := [glob for glob in call.values_of("--glob", "--iglob") if not glob.startswith("!")]:
        paths = paths + _globs_under(paths, names)  # Unlike grep, rg also searches a named file that fits no glob.
    if call.has("--files-with-matches", "-L", "--files"):  # It shows names, and none of the text.
        # A path with no dot in it is taken for a folder.
        process.output = "\n".join(path if "." in path[1:] else f"{path}/*" for path in paths or ["."])
    else:
        process.access("edit" if call.has("--in-place") else "read", paths)


def _filtered_files(call: Invocation) -> list[str]:
    operands = call.operands
    if call.name == "sed" and call.has("--in-place") and operands and re.fullmatch(r"|\.\w+", operands[0]):
        operands = operands[1:]  # BSD sed takes the suffix of its backup as an argument of its own.
    if not ("SCRIPT" in call.meanings or "SCRIPT_FILE" in call.meanings or call.has("--files")):
        operands = operands[1:]  # No option gave the script, so this is it.
    operands = operands[len(call.values_of("--arg", "--argjson")) :]  # The VALUE of jq's `--arg NAME VALUE`.
    return [path for path in operands if not re.match(r"\w+=", path)]  # awk takes assignments among its files.


def one_liner(process: Process) -> None:
    """Perl and Ruby are filters only with one of these options."""
    if process.call.has("-p", "-n", "--in-place"):
        filter_files(process)


def find(process: Process) -> None:
    args = list(dropwhile(re.compile(r"-[HLPEXsx]|-O\d").fullmatch, process.call.args))  # Options before the roots.
    roots = list(takewhile(lambda argument: not argument.startswith(("-", "(", "!")), args))
    names = []
    for place, argument in enumerate(args[:-1]):
        is_excluded = args[place - 1] in ("!", "-not") or args[place + 2 : place + 3] == ["-prune"]
        if argument in ("-name", "-iname") and not is_excluded:
            names.append(args[place + 1])
    found = _globs_under(roots, names or ["*"])

    if "-delete" in args:
        process.access("delete", found)
    for place, argument in enumerate(args):
        if argument in ("-exec", "-execdir", "-ok", "-okdir"):
            command = list(takewhile(lambda word: word not in (";", "+"), args[place + 1 :]))
            _run_for_each(process, command, "{}", found)
    process.output = "\n".join(found)


def fd(process: Process) -> None:
    r"""`fd PATTERN FOLDER...` lists files. Only a pattern such as `\.env` or `\.py$` says what they are called."""
    call = process.call
    start = next((place for place, word in enumerate(call.args) if word in _FD_EXEC), len(call.args))
    own = Invocation(["fd", *call.args[:start]], {"fd": call.row})
    names = [f"*.{extension}" for extension in own.values_of("--extension")]
    pattern = re.sub(r"[\\^$]", "", "".join(own.operands[:1]))
    if re.fullmatch(r"\.\w[\w.]*", pattern):
        names += [pattern, f"*{pattern}"]
    found = _globs_under(own.operands[1:], names or ["*"])
    if command := call.args[start + 1 :]:
        _run_for_each(process, command if "{}" in "".join(command) else [*command, "{}"], "{}", found)
    process.output = "\n".join(found)


def _globs_under(folders: list[str], names: list[str]) -> list[str]:
    return [f"{folder}/**/{name}" for folder in folders or ["."] for name in names]


# Programs that take files from one place to another.


def copy(process: Process) -> None:
    if process.call.has("--directory"):  # `install -d`
        mkdir(process)
    else:
        _transfer(process, process.operands, "read")
    if process.call.has("--remove-source-files"):
        process.access("delete tree", [path for path in process.operands[:-1] if not _is_remote(process.call, path)])


def move(process: Process) -> None:
    _transfer(process, process.operands, "delete tree")


def link(process: Process) -> None:
    operands = process.operands
    _transfer(process, [*operands, "."] if len(operands) == 1 else operands, None)


def _transfer(process: Process, operands: list[str], to_sources: Access | None) -> None:
    call = process.call
    folders = call.values_of("--target-directory")
    sources, targets = (operands, folders) if folders else (operands[:-1], operands[-1:])
    if to_sources:
        process.access(to_sources, [source for source in sources if not _is_remote(call, source)])
    if not targets or _is_remote(call, targets[0]):
        return
    target = targets[0]
    contents_only = ("/.", "/") if call.name == "rsync" else "/."
    if any(source.endswith(contents_only) for source in sources):
        process.access("write", [posixpath.join(target, "*")])
    elif folders or len(sources) > 1 or _is_surely_a_folder(process, target):
        for source in sources:
            name = re.split("[/:]", source.rstrip("/"))[-1]
            _write_copy(process, source, posixpath.join(target, name))
    else:
        _write_copy(process, sources[0] if sources else "", target)


def _write_copy(process: Process, source: str, target: str) -> None:
    process.access("write", [target])
    if text := process.shell.contents.get(process.absolute(source)):
        process.shell.contents[process.absolute(target)] = text


def _is_surely_a_folder(process: Process, path: str) -> bool:
    return path in ("/tmp", process.recorder.project.root) or posixpath.basename(path) in ("", ".", "..", "~")


def _is_remote(call: Invocation, path: str) -> bool:
    return call.name in ("scp", "rsync") and re.match(r"[^/]{2,}:", path) is not None


def dd(process: Process) -> None:
    process.access("read", [word.removeprefix("if=") for word in process.operands if word.startswith("if=")])
    process.access("write", [word.removeprefix("of=") for word in process.operands if word.startswith("of=")])


def tar(process: Process) -> None:
    call = process.call
    if call.args and call.args[0].isalpha():  # `tar xf a.tar` is `tar -xf a.tar`.
        call = Invocation(["tar", "-" + call.args[0], *call.args[1:]], {"tar": call.row})
    folders = call.values_of("--directory")
    folder = process.absolute(folders[-1] if folders else ".")
    if call.has("--create"):
        process.access("read", [process.recorder.project.absolute(path, folder) for path in call.operands])
    process.access("write" if call.has("--create") else "read", call.values_of("--file"))
    if call.has("--extract") and not call.has("--to-stdout"):
        process.access("write", [f"{folder}/*"])


def zip_files(process: Process) -> None:
    process.access("read", process.operands[1:])
    process.access("write", process.operands[:1])


def unzip(process: Process) -> None:
    read(process)
    only_shows = process.call.has("-l", "-v", "-t", "-p", "-c", "-Z")
    if not only_shows and not process.call.has("-d"):
        process.access("write", ["*"])


def patch(process: Process) -> None:
    operands = process.operands
    if process.call.name == "patch" and operands:
        process.access("edit", operands[:1])
    elif not process.recorder.add_patch("\n".join([*operands, process.stdin]), process.cwd):
        process.access("read", operands)
        process.access("write", ["*"])  # Like a script, a patch file is not looked into.


def download(process: Process) -> None:
    call = process.call
    for value in call.values_of("--data", "--form", "--json"):  # `@FILE` and `NAME=@FILE` upload that file.
        process.access("read", re.findall(r"^(?:[\w\[\]-]+=)?@([^;]+)", value))
    for value in call.values_of("--data-urlencode"):
        process.access("read", re.findall(r"^[^=@]*@(.+)", value))
    saved = call.values_of("--output", "--output-document")
    wget_picks_the_name = call.name == "wget" and not saved and not call.has("--spider")
    if call.has("--remote-name") or wget_picks_the_name:
        saved = [posixpath.basename(url.partition("?")[0]) for url in process.operands if "/" in url]
        process.access("write", saved)
    for path in saved:
        process.shell.contents[process.absolute(path)] = output_of(call.program)


def ssh_keygen(process: Process) -> None:
    only_looks = process.call.has("-l", "-y", "-F")
    process.access("read" if only_looks else "write", process.call.values_of("-f"))


def new_folder(process: Process) -> None:
    """As in `git init FOLDER` and `git worktree add FOLDER BRANCH`."""
    process.access("mkdir", process.operands[:1])


# Git.

# With one of these, a diff names files but shows none of their text.
_NO_FILE_TEXT = ("--stat", "--numstat", "--shortstat", "--name-only", "--name-status", "--raw", "--quiet", "--no-patch")


def git_checkout(process: Process) -> None:
    args = process.call.args
    if "--" in args:  # Without it, a file cannot be told from a branch.
        process.access("write", args[args.index("--") + 1 :])


def git_restore(process: Process) -> None:
    if process.call.has("--worktree") or not process.call.has("--staged"):
        process.access("write", process.operands)


def git_clone(process: Process) -> None:
    match process.operands:
        case [_, folder, *_]:
            process.access("mkdir", [folder])
        case [url]:
            process.access("mkdir", [posixpath.basename(url).removesuffix(".git")])


def git_config(process: Process) -> None:
    call, operands = process.call, process.operands
    sets_a_value = len(operands) > 1 and not call.has("--get") and operands[0] != "get"
    if call.has("--global") and (sets_a_value or call.has("--unset")):
        process.access("append", ["~/.gitconfig"])


def git_add(process: Process) -> None:
    """It copies each file into the repository."""
    process.access("read", _without_exclusions(process.operands))


def git_diff(process: Process) -> None:
    if process.call.has("--patch") or not process.call.has(*_NO_FILE_TEXT):
        process.access("read", _paths_among_revisions(process.operands, process.call))


def git_log(process: Process) -> None:
    call = process.call
    if call.has("--patch", "--unified", "--word-diff"):
        git_diff(process)
    process.access("read", [lines.rpartition(":")[2] for lines in call.values_of("-L")])  # `-L 1,5:PATH`


def git_show(process: Process) -> None:
    git_diff(process)
    revisions = _without_exclusions(process.operands)
    process.access("read", [revision.partition(":")[2] for revision in revisions])  # `REVISION:PATH`


def git_grep(process: Process) -> None:
    call = process.call
    if not call.has("--files-with-matches", "-L", "--name-only"):
        process.access("read", _paths_among_revisions(_filtered_files(call), call))


def _paths_among_revisions(operands: list[str], call: Invocation) -> list[str]:
    """Paths follow `--`. Without it, a name with an extension is taken for one: `a.py`, but not `v1.2` or `a..b`."""
    if "--" in call.args:
        return _without_exclusions(call.args[call.args.index("--") + 1 :])
    paths = []
    for operand in operands:
        is_revision = ":" in operand or ".." in operand.replace("../", "")
        if re.search(r"\.[a-zA-Z]", operand) and not is_revision:
            paths.append(operand)
    return paths


def _without_exclusions(pathspecs: list[str]) -> list[str]:
    return [path for path in pathspecs if not path.startswith((":!", ":^", ":(exclude"))]


# Programs that run a command.


def run(process: Process) -> None:
    _run(process, process.operands)


def run_after_one(process: Process) -> None:
    """The first operand is the wrapper's own, as in `timeout 60 make`."""
    _run(process, process.operands[1:])


def _run(process: Process, command: list[str]) -> None:
    call = process.call
    if call.has("--split-string") or command[:1] == ["-c"]:  # `env -S CODE`, `flock FILE -c CODE`
        process.run_code(" ".join(command).removeprefix("-c "))
    elif not command and call.has("--shell", "--login"):  # `sudo -s`
        run_input(process)
    elif not call.has("--list"):  # `sudo -l COMMAND` only says whether it is allowed.
        process.run_command(command, process.stdin)


def python(process: Process) -> None:
    if modules := process.call.values_of("-m"):
        process.run_command([modules[0], *process.operands], process.stdin)


def xargs(process: Process) -> None:
    call = process.call
    items = process.stdin.split()
    if not items or call.has("--arg-file"):
        items = [ANYTHING]
    command = process.operands or ["echo"]
    if placeholders := call.values_of("-I", "-i"):
        _run_for_each(process, command, placeholders[0], items)
    elif call.has("-i"):
        _run_for_each(process, command, "{}", items)
    else:
        process.run_command(command + items)


def _run_for_each(process: Process, command: list[str], placeholder: str, items: list[str]) -> None:
    for item in items:
        process.run_command([word.replace(placeholder, item) for word in command])


# Programs that run shell code.


def shell(process: Process) -> None:
    """Runs the text after `-c`, or a script, or else its input."""
    call = process.call
    options = call.args[: len(call.args) - len(call.operands)]
    operands = [operand for operand in call.operands if operand != "-"]
    if call.has("-c"):  # `sh -c CODE NAME ARGUMENT...`
        process.run_code(operands[0] if operands else "", process.stdin, operands[2:], options)
    elif operands and not call.has("-s"):
        process.run_file(operands[0], options)
    elif _has_code_as_input(process):
        process.run_code(process.stdin, "", operands, options)


def run_input(process: Process) -> None:
    """As `su` does, unless it is given a command."""
    if _has_code_as_input(process) and not process.call.has("-c"):
        process.run_code(process.stdin)


def _has_code_as_input(process: Process) -> bool:
    """The text of a file, as in `cat script | sh`, is not looked into."""
    return process.stdin not in ("", output_of("cat"))


def source(process: Process) -> None:
    if process.operands:
        process.access("read", process.operands[:1])
        process.run_file(process.operands[0])


def evaluate(process: Process) -> None:
    process.evaluate(" ".join(process.operands))


def run_words(process: Process) -> None:
    """Like `eval`, but in a new shell."""
    process.run_code(" ".join(process.operands), process.stdin)


def trap(process: Process) -> None:
    """`trap CODE SIGNAL` counts as running the code. `trap - SIGNAL` takes it away."""
    if len(process.operands) > 1 and process.operands[0] != "-":
        process.evaluate(f"({process.operands[0] or ':'}\n)")  # It sees every variable, and changes none yet.


def anything(process: Process) -> None:
    """It runs commands in a language of its own."""
    process.recorder.add_anything()
