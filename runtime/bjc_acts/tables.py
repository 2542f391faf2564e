"""What is known of each agent's tools, of programs and of test runners. A judge adds to it with `let $acts`."""

from collections.abc import Mapping
from typing import Any

_PLACE = ("path", "inside", "relative", "agent")
FIELDS = {
    "@run": (
        *("program", "args", "cwd", "subcommand", "options", "operands"),
        *("tests", "wrapper", "script", "code_from", "agent"),
    ),
    "@read": (*_PLACE, "attached"),
    "@write": (*_PLACE, "whole", "append", "folder", "read_by_glob"),
    "@delete": (*_PLACE, "recursive"),
}

# Tools, in lower case, by what they do. An `editor` says in its `command` argument whether it views, creates or edits.
# A `terminal` keeps its working folder from one call to the next.
_TOOLS = {
    "run": "bash shell exec_command shell_command local_shell container.exec run_shell_command run_terminal_cmd",
    "terminal": "execute_bash terminal bash_command write_stdin",
    "powershell": "powershell",
    "read": "read notebookread read_file read_many_files open",
    "search": "grep grep_search search_file_content",
    "write": "write write_file create",
    "edit": "edit multiedit notebookedit replace edit_file insert search_replace strreplace",
    "delete": "delete delete_file",
    "editor": "str_replace_editor str_replace_based_edit_tool file_editor",
    "patch": "apply_patch patch",
}
TOOLS = {name: effect for effect, names in _TOOLS.items() for name in names.split()}

# The names that tools give to their arguments.
COMMAND_ARGUMENTS = ("command", "cmd", "keystrokes", "chars")
FOLDER_ARGUMENTS = ("workdir", "dir_path", "directory", "workingDirectory", "working_directory", "cwd")
PATCH_ARGUMENTS = ("input", "patch", "patchText", "command")
PATH_ARGUMENTS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file", "filename")
PATH_ARGUMENTS_OF_MANY = ("paths", "include")

# Where benchmarks put the project. Their logs often name no working folder.
SANDBOXES = r"(?<![\w./-])/(?:testbed|workspace|app|repo)(?![\w.-])"

_GREP = (
    "-e|--regexp=! -f|--file=<! -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= --include= "
    "--exclude= --exclude-dir= -l|--files-with-matches -L -c|--count -q|--quiet"
)
_COPY = "-r|-R|--recursive -f|--force -t|--target-directory= -T|--no-target-directory -S|--suffix="
_NODE = "-C|--prefix|--dir|--cwd=@ -w|--workspace= -F|--filter= -g|--global -D|--save-dev -f|--force"
_UV = "--directory=@ --project= -p|--python= -w|--with= --with-requirements= --extra= --group= --package= --from="
_CHECKOUT = "-f|--force -p|--patch -q|--quiet"

# Each program, or program and subcommand, has what it does with its operands, and its options.
#
#   read, write, append, edit, delete, folder   that, to each operand
#   filter    reads each but the first, which is a pattern or a script; edits them if it has --in-place
#   copy, move, link   from the others to the last
#   run       runs them as a command; `run 1` first passes over one
#   shell     runs a script, the text after -c, or its input
#   choose    the first is a subcommand, which may have its own row
#   Any other word names a method in programs.py.
#
# An option is its spellings, joined by |. After them, ? means that a value may be attached, and = that there is a
# value, which is: < a file read, > a file written, @ the working folder, ! the pattern or script of a filter,
# $ shell code. Options that take no value and have one spelling need not be listed.
PROGRAMS = {
    "cat, tac, nl, less, more, bat, batcat, view, vi, vim, nano": ("read", ""),
    "source, .": ("source", ""),
    "strings, rev, zcat, cmp, comm, paste, column, fold": ("read", ""),
    "head, tail": ("read", "-n|--lines= -c|--bytes="),
    "xxd, od, hexdump": ("read", "-l= -s= -n= -N= -t= -A="),
    "base64": ("read", "-w|--wrap= -i|--input=< -o|--output=>"),
    "cut": ("read", "-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes="),
    "sort, uniq, shuf": ("read", "-o|--output=> -k|--key= -t|--field-separator="),
    "gzip, gunzip, bzip2, bunzip2, xz, unxz": ("compress", "-c|--stdout -k|--keep -l|--list -t|--test -S|--suffix="),
    "gpg, age": ("read", "-o|--output=> -r|--recipient= -u|--local-user= --passphrase="),
    "diff": ("read", "-U= -x|--exclude= -I= --label="),
    "grep, egrep, fgrep, zgrep": ("filter", f"{_GREP} -r|-R|--recursive"),
    "rg, ag": ("filter", f"{_GREP} -g|--glob= --iglob= -t|--type= -T|--type-not= -r|--replace= -M= -d|--max-depth="),
    "sed, gsed": ("filter", "-e|--expression=! -f|--file=<! -i|--in-place? -E|-r|--regexp-extended -n|--quiet"),
    "awk, gawk, mawk": ("filter", "-f|--file=<! -F= -v= -i|--in-place="),
    "jq": ("filter", "-f|--from-file=<! --arg= --argjson= --indent="),
    "yq": ("filter", "-i|--inplace|--in-place -o= -p="),
    "perl, ruby": ("one_liner", "-e|-E=! -i|--in-place? -I= -M? -m? -F? -r="),
    "tee, sponge": ("write", "-a|--append"),
    "touch, truncate": ("write", "-d|--date= -t= -s|--size= -r|--reference="),
    "mkdir": ("folder", "-p|--parents -m|--mode="),
    "rm": ("delete", "-r|-R|--recursive -f|--force"),
    "rmdir, unlink, trash, shred": ("delete", "-n|--iterations= -s|--size="),
    "cp": ("copy", _COPY),
    "install": ("copy", f"{_COPY} -m|--mode= -o|--owner= -g|--group= -d|--directory"),
    "scp": ("copy", "-i= -P= -o= -F= -J="),
    "rsync": ("copy", "-n|--dry-run -e|--rsh= --exclude= --include= --exclude-from= -f|--filter="),
    "mv": ("move", _COPY),
    "ln": ("link", f"{_COPY} -s|--symbolic"),
    "chmod, chown, chgrp": ("", "-R|--recursive"),
    "mktemp": ("", "-p= --tmpdir?"),
    "dd": ("dd", ""),
    "find": ("find", ""),
    "tar": ("tar", "-f|--file= -C|--directory= -c|--create -x|--extract -t|--list -O|--to-stdout --exclude="),
    "zip": ("zip", "-x= -P="),
    "unzip": ("read", "-d=> -x= -P="),
    "patch, apply_patch, applypatch": ("patch", "-p|--strip= -i|--input=< -d|--directory=@ -o|--output=>"),
    "openssl": ("", "-in=< -inkey=< -key=< -out=> -keyout=>"),
    "ssh-keygen": ("keygen", "-f= -t= -b= -C= -N= -P= -R= -F="),
    "curl": (
        "download",
        "-o|--output=> -O|--remote-name -T|--upload-file=< -d|--data|--data-binary= -F|--form= -H|--header= "
        "-X|--request= -u|--user= -A|--user-agent= -w|--write-out= -m|--max-time= -b|--cookie= -c|--cookie-jar=> "
        "-D|--dump-header=> --output-dir=@ -k|--insecure -L|--location -s|--silent -f|--fail",
    ),
    "wget": ("download", "-O|--output-document=> -o|--output-file=> -P|--directory-prefix=@ --post-file=< --header="),
    "sh, bash, zsh, dash, ksh, ash, fish": ("shell", "-o= -O= --rcfile= -n|--dry-run"),
    "su, script": ("login", "-c|--command=$ -s|--shell="),
    "eval, watch": ("evaluate", "-n|--interval="),
    "trap": ("trap", ""),
    "pwsh, powershell, cmd, parallel": ("opaque", ""),
    "sudo, doas": (
        "run",
        "-u|--user= -g|--group= -p|--prompt= -C= -D|--chdir=@ -h|--host= -l|--list -E|--preserve-env "
        "-s|--shell -i|--login",
    ),
    "env": ("run", "-u|--unset= -C|--chdir=@ -S|--split-string"),
    "time": ("run", "-f|--format= -o|--output=>"),
    "command": ("run", "-v|-V|--dry-run"),
    "builtin, coproc, nohup, setsid, caffeinate, chronic, unbuffer, busybox, cross-env, valgrind": ("run", ""),
    "exec": ("run", "-a="),
    "xvfb-run, strace, ltrace, dotenv": ("run", "-s= -e= -n= -p= -o=>"),
    "nice, ionice, stdbuf": ("run", "-n|--adjustment= -c= -i= -o= -e="),
    "timeout, gtimeout": ("run 1", "-s|--signal= -k|--kill-after="),
    "flock, taskset, direnv exec, nvm exec": ("run 1", "-w|--timeout="),
    "xargs": ("xargs", "-I|-J= -i|--replace? -n|--max-args= -P|--max-procs= -L= -d|--delimiter= -s= -a|--arg-file=<"),
    "python, pypy, py": ("python", "-c= -m= -W= -X="),
    "coverage, direnv, nvm, mise, asdf, pyenv, rbenv": ("choose", ""),
    "mise exec, mise x, asdf exec, pyenv exec, rbenv exec": ("run", ""),
    "tox, nox": ("", "-l|--list -e= -s="),
    "coverage run": ("run", "--source= --rcfile= --include= --omit="),
    "uv": ("choose", _UV),
    "uvx, uv run, uv tool run": ("run", f"{_UV} --env-file= --index="),
    "poetry, pipenv, pdm, hatch, rye, pixi, pipx, conda, mamba, micromamba, bundle": ("choose", "-C|--directory=@"),
    "poetry run, pipenv run, pdm run, hatch run, rye run, pixi run, pipx run, bundle exec": ("run", "--spec= -e="),
    "conda run, mamba run, micromamba run": ("run", "-n|--name= -p|--prefix= --cwd=@"),
    "npx, bunx, pnpx": ("run", "-p|--package= -w|--workspace= -c|--call=$"),
    "npm, yarn, bun": ("choose", _NODE),
    "pnpm": ("choose", _NODE.replace("-w|--workspace=", "-r|--recursive")),
    "npm run, npm run-script, pnpm run, yarn run, bun run, uv tool, uv pip": ("choose", ""),
    "npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x": ("run", "-p|--package="),
    "pip": ("choose", "-r|--requirement= -e|--editable= -U|--upgrade -i|--index-url="),
    "make, gmake, just": ("", "-C|--directory=@ -f|--file= -n|--dry-run|--just-print -j|--jobs?"),
    "cargo, go, dotnet, deno, swift, mix, terraform, brew, apt, apt-get, systemctl, gh": (
        "choose",
        "-C= -R|--repo= -y|--yes",
    ),
    "docker, podman": ("choose", "-H|--host= --context= -f|--force"),
    "kubectl, helm": ("choose", "-n|--namespace= --context= --kubeconfig= -f|--filename= -A|--all-namespaces"),
    "git": ("choose", "-C=@ -c= --git-dir= --work-tree= --namespace= -h|--help"),
    "git add": ("", "-A|--all -u|--update -f|--force -n|--dry-run -p|--patch"),
    "git branch": ("", "-d|--delete -f|--force -m|--move"),
    "git checkout": ("restore", f"{_CHECKOUT} -b= -B="),
    "git restore": ("restore", f"{_CHECKOUT} -S|--staged -W|--worktree -s|--source="),
    "git switch": ("", "-c|--create= -C|--force-create= -f|--force|--discard-changes"),
    "git clean": ("", "-f|--force -n|--dry-run -e|--exclude= -i|--interactive"),
    "git clone": ("clone", "-b|--branch= --depth= -o|--origin= -c|--config= --filter= -j|--jobs="),
    "git config": ("config", "-f|--file="),
    "git commit": (
        "",
        "-n|--no-verify -a|--all -m|--message= -F|--file= -C|--reuse-message= -c|--reedit-message= -t|--template= "
        "--author= --date= --fixup= --squash= --trailer= -u|--untracked-files? -S|--gpg-sign? -s|--signoff --amend "
        "--cleanup= --dry-run|--short|--porcelain",
    ),
    "git merge": ("", "--no-verify -m|--message= -F|--file= -s|--strategy= -X|--strategy-option= -S|--gpg-sign?"),
    "git push": (
        "",
        "-f|--force --force-with-lease --force-if-includes --mirror --no-verify -n|--dry-run -u|--set-upstream "
        "-d|--delete -o|--push-option= --repo=",
    ),
    "git rebase": ("", "-i|--interactive -x|--exec=$ --onto="),
    "git reset": ("", "--hard --soft --mixed"),
    "git stash": ("choose", "-m|--message= -u|--include-untracked -a|--all"),
    "git remote, git worktree, git submodule, git bisect": ("choose", "-f|--force"),
    "git submodule foreach, git bisect run": ("evaluate", ""),
    "git init, git worktree add, venv, uv venv, virtualenv": ("new_folder", "-b|--initial-branch= -B= -p|--python="),
    "git show, git cat-file": ("show", ""),
    "git blame": ("read", "-L="),
    "git diff, git log, git archive": ("", "-o|--output=> -S= -G= -O="),
    "git tag": ("", "-f|--force -d|--delete -a|--annotate -m|--message="),
    "git rm, git worktree remove": ("delete", "-r|--recursive -f|--force -n|--dry-run"),
    "git mv": ("move", "-f|--force -n|--dry-run"),
    "git apply": ("patch", "--check|--stat|--numstat|--dry-run -p= --directory="),
}

# A command runs tests if its program and first words fit one of these. Folders are left off, and * is any text.
TESTS = (
    "pytest, py.test, unittest, nose, nosetests, tox, nox, jest, vitest, mocha, ava, rspec, phpunit, pest, ctest, "
    "bats, gotestsum, playwright test, cypress run, ng test, karma start, react-scripts test, "
    "npm t, npm test, npm run* test*, npm run* *[-:]test*, pnpm t, pnpm test*, pnpm run test*, yarn test*, "
    "yarn run test*, bun test, pdm test, pdm run test*, R CMD check, hatch run test*, "
    "bun run test*, yarn workspace * test*, pnpm jest, pnpm vitest, yarn jest, yarn vitest, deno test, "
    "deno task test*, turbo test, turbo run test*, nx test, cargo test, cargo t, cargo nextest run, go test, "
    "dotnet test, swift test, mix test, zig test, zig build test, dart test, flutter test, bazel test, sbt test, "
    "stack test, cabal test, lein test, meson test, hatch test, composer test, rails test, php artisan test, "
    "django test, django-admin test, manage.py test, python manage.py test, python setup.py test, "
    "python test_*.py, python *_test.py, python run*tests.py, run*tests.py, test.sh, run*tests.sh, "
    "*sh test.sh, *sh run*tests.sh"
)
# These take goals in any order, as in `make lint test`.
TEST_GOALS = {
    "make gmake just task rake": "test tests test[-_:]* *[-_]test *[-_]tests check spec",
    "mvn mvnw": "test verify package install",
    "gradle gradlew": "test *:test test*Test check build",
}
# With one of these, a test runner runs no tests.
NO_TESTS = (
    "--collect-only --co --fixtures --markers --setup-plan --no-run --list --listTests --list-tests -list --listenvs "
    "--notest --showConfig --show-only -DskipTests -DskipTests=true -Dmaven.test.skip=true --exclude-task --version"
)

# Lines by which test runners sum up. A sign of failure outweighs any sign of success.
# Only lines with one of SUMMARY_WORDS, in any case, are tried, since that is ten times as quick.
SUMMARY_WORDS = ("fail", "pass", "ok", "error", "success", "no tests", "***")
TESTS_FAILED = (
    r"\b[1-9]\d* (?:failed|failing|failures?)\b|^(?:FAILED|FAIL|--- FAIL|FAILURES!|not ok)\b|test result: FAILED"
    r"|\b[1-9]\d* errors? in \d|^\W*fail [1-9]|\b(?:Failures|Errors|Failed): +[1-9]|BUILD FAIL|^make.*: \*\*\* "
    r"|no tests ran|error: could not compile|^error: test failed"
)
TESTS_PASSED = (
    r"\b[1-9]\d* (?:passed|passing)\b|^OK(?: \(.*\))?\s*$|^ok\s+\S+\s+(?:\d|\(cached)|^PASS\s*$|test result: ok"
    r"|^\W*fail 0|^ *0 fail\b|, 0 failures|\bFailures: 0, Errors: 0|^Passed!|100% tests passed|All tests passed"
    r"|BUILD SUCCESS"
)

_PROGRAM_EFFECTS = ("run", "read", "write", "edit", "delete")
_TOOL_EFFECTS = (*_PROGRAM_EFFECTS, "patch")


def extension_problems(extension: Any) -> list[str]:
    """What is wrong with the value of a judge's `$acts`."""
    if not isinstance(extension, Mapping) or not extension.keys() <= {"tools", "programs", "tests"}:
        return ['`$acts` must be an object with only "tools", "programs" and "tests"']
    tools, programs, tests = extension.get("tools", {}), extension.get("programs", {}), extension.get("tests", [])
    problems = []
    if not isinstance(tools, Mapping) or not all(map(_is_tool, tools.values())):
        effects = ", ".join(_TOOL_EFFECTS)
        problems.append(f'"tools" in `$acts` must be like {{"TOOL": {{"run": "ARGUMENT"}}}}, with {effects}')
    if not isinstance(programs, Mapping) or not all(role in _PROGRAM_EFFECTS for role in programs.values()):
        effects = ", ".join(_PROGRAM_EFFECTS)
        problems.append(f'"programs" in `$acts` must be like {{"PROGRAM": "run"}}, with {effects}')
    if not isinstance(tests, list | tuple) or not all(isinstance(test, str) and test.strip() for test in tests):
        problems.append('"tests" in `$acts` must be a list of commands, like ["just check"]')
    return problems


def _is_tool(uses: Any) -> bool:
    if not isinstance(uses, Mapping):
        return False
    return all(effect in _TOOL_EFFECTS and isinstance(argument, str) for effect, argument in uses.items())
