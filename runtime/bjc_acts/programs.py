"""What is known of programs. A judge adds to it with `let $acts`. A program with no row is one `@run`, and no more.

A row names some programs or subcommands, and lists their options, each with all of its spellings:

    -f|--force         takes no value. Such an option need not be listed if it has only one spelling.
    -n|--lines=        takes a value, as in `-n 5`, `-n5` and `--lines=5`.
    -i|--in-place[=]   takes a value only if that is attached, as in `-i.bak`.

A word after `=` says what the value is:

    INPUT    a file that is read     SCRIPT       the pattern or script of a filter, in place of its first operand
    OUTPUT   a file that is written  SCRIPT_FILE  a file that holds that script
    CWD      the working folder      MAIN         what an interpreter runs, after which its own options end
    CODE     shell code that is run
"""

from collections.abc import Callable, Mapping

from bjc_acts import effects
from bjc_acts.options import Program
from bjc_acts.process import Process

Effect = Callable[[Process], None]

_GREP = (
    "-e|--regexp=SCRIPT -f|--file=SCRIPT_FILE -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= "
    "--include= --exclude= --exclude-dir= -l|--files-with-matches -L -c|--count -q|--quiet"
)
_COPY = "-r|-R|--recursive -f|--force -t|--target-directory= -T|--no-target-directory -S|--suffix="
_NODE = "-C|--prefix|--dir|--cwd=CWD -F|--filter= -g|--global -D|--save-dev -f|--force"
_UV = (
    "--directory=CWD --project= -p|--python= -w|--with= --with-requirements= --with-editable= --extra= --group= "
    "--only-group= --no-group= --package= --from= --cache-dir= --config-file= --index-url= --extra-index-url="
)
_DIFF = "-o|--output=OUTPUT -S= -G= -O= -p|-u|--patch -s|--no-patch -U|--unified[=]"
_CHECKOUT = "-f|--force -p|--patch -q|--quiet"

# By their effect. Of those under None, only the options are known.
_BY_EFFECT: dict[Effect | None, dict[str, str]] = {
    effects.read: {
        "cat, tac, nl, less, more, bat, batcat, view, vi, vim, nano": "",
        "strings, rev, zcat, cmp, comm, paste, column, fold": "",
        "head, tail": "-n|--lines= -c|--bytes=",
        "xxd, od, hexdump": "-l= -s= -n= -N= -t= -A=",
        "base64": "-w|--wrap= -i|--input=INPUT -o|--output=OUTPUT",
        "cut": "-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes=",
        "sort, uniq, shuf": "-o|--output=OUTPUT -k|--key= -t|--field-separator=",
        "gpg, age": "-o|--output=OUTPUT -r|--recipient= -u|--local-user= --passphrase=",
        "diff": "-U= -x|--exclude= -I= --label=",
        "git blame, git annotate": "-L=",
    },
    effects.source: {"source, .": ""},
    effects.compress: {
        "gzip, gunzip, bzip2, bunzip2, xz, unxz": "-c|--stdout -k|--keep -l|--list -t|--test -S|--suffix="
    },
    effects.filter_files: {
        "grep, egrep, fgrep, zgrep": f"{_GREP} -r|-R|--recursive",
        "rg, ag": f"{_GREP} -g|--glob= --iglob= -t|--type= -T|--type-not= -r|--replace= -M= -d|--max-depth=",
        "sed, gsed": (
            "-e|--expression=SCRIPT -f|--file=SCRIPT_FILE -i|--in-place[=] -E|-r|--regexp-extended -n|--quiet"
        ),
        "awk, gawk, mawk": "-f|--file=SCRIPT_FILE -F= -v= -i|--in-place=",
        "jq": "-f|--from-file=SCRIPT_FILE --arg= --argjson= --indent=",
        "yq": "-i|--inplace|--in-place -o= -p=",
    },
    effects.one_liner: {"perl, ruby": "-e|-E=SCRIPT -i|--in-place[=] -I= -M[=] -m[=] -F[=] -r="},
    effects.write: {
        "tee, sponge": "-a|--append",
        "touch, truncate": "-d|--date= -t= -s|--size= -r|--reference=",
    },
    effects.mkdir: {"mkdir": "-p|--parents -m|--mode="},
    effects.delete: {
        "rm": "-r|-R|--recursive -f|--force",
        "rmdir, unlink, shred": "-n|--iterations= -s|--size=",
        "git rm": "-r|--recursive -f|--force -n|--dry-run",
    },
    effects.delete_tree: {"trash, trash-put, gio trash, rimraf, git worktree remove": "-f|--force --trash-dir="},
    effects.copy: {
        "cp": _COPY,
        "install": f"{_COPY} -m|--mode= -o|--owner= -g|--group= -d|--directory",
        "scp": "-i= -P= -o= -F= -J=",
        "rsync": "-n|--dry-run -e|--rsh= --exclude= --include= --exclude-from= -f|--filter=",
    },
    effects.move: {
        "mv": _COPY,
        "git mv": "-f|--force -n|--dry-run",
    },
    effects.link: {"ln": f"{_COPY} -s|--symbolic"},
    effects.dd: {"dd": ""},
    effects.find: {"find": ""},
    effects.fd: {"fd, fdfind": "-e|--extension= -t|--type= -E|--exclude= -d|--max-depth= --base-directory=CWD"},
    effects.tar: {"tar": "-f|--file= -C|--directory= -c|--create -x|--extract -t|--list -O|--to-stdout --exclude="},
    effects.unzip: {"unzip": "-d=OUTPUT -x= -P="},
    effects.zip_files: {"zip": "-x= -P="},
    effects.patch: {
        "patch, apply_patch, applypatch": "-p|--strip= -i|--input=INPUT -d|--directory=CWD -o|--output=OUTPUT",
        "git apply": "--check|--stat|--numstat|--dry-run -p= --directory=",
    },
    effects.ssh_keygen: {"ssh-keygen": "-f= -t= -b= -C= -N= -P= -R= -F="},
    effects.download: {
        "curl": (
            "-o|--output=OUTPUT -O|--remote-name -T|--upload-file=INPUT -d|--data|--data-binary= -F|--form= --json= "
            "-H|--header= -X|--request= -u|--user= -A|--user-agent= -w|--write-out= -m|--max-time= -b|--cookie= "
            "-c|--cookie-jar=OUTPUT -D|--dump-header=OUTPUT --output-dir=CWD -k|--insecure -L|--location -s|--silent "
            "-f|--fail --data-urlencode="
        ),
        "wget": (
            "-O|--output-document=OUTPUT -o|--output-file=OUTPUT -P|--directory-prefix=CWD --post-file=INPUT --header="
        ),
    },
    effects.run_input: {"su, script": "-c|--command=CODE -s|--shell="},
    effects.anything: {"pwsh, powershell, cmd, parallel": ""},
    effects.git_checkout: {"git checkout": f"{_CHECKOUT} -b= -B="},
    effects.git_restore: {"git restore": f"{_CHECKOUT} -S|--staged -W|--worktree -s|--source="},
    effects.git_clone: {"git clone": "-b|--branch= --depth= -o|--origin= -c|--config= --filter= -j|--jobs="},
    effects.git_config: {"git config": "-f|--file="},
    effects.new_folder: {
        "git init, git worktree add, venv, uv venv, virtualenv": "-b|--initial-branch= -B= -p|--python="
    },
    effects.git_add: {"git add, git stage": "-A|--all -u|--update -f|--force -n|--dry-run -p|--patch"},
    effects.git_diff: {"git diff": _DIFF},
    effects.git_log: {"git log": f"{_DIFF} -L= --grep= --author="},
    effects.git_show: {"git show, git cat-file": _DIFF},
    effects.git_grep: {"git grep": _GREP},
    effects.shell: {"sh, bash, zsh, dash, ksh, ash, fish": "-o= -O= +o= +e +u +x --rcfile|--init-file= -n|--dry-run"},
    effects.evaluate: {"eval": ""},
    effects.run_words: {"watch": "-n|--interval=", "git submodule foreach, git bisect run": ""},
    effects.trap: {"trap": ""},
    effects.run: {
        "sudo, doas": (
            "-u|--user= -g|--group= -p|--prompt= -C= -D|--chdir=CWD -h|--host= -l|--list -E|--preserve-env -s|--shell "
            "-i|--login -r|--role= -t|--type="
        ),
        "env": "-u|--unset= -C|--chdir=CWD -S|--split-string",
        "time": "-f|--format= -o|--output=OUTPUT",
        "command": "-v|-V|--dry-run",
        "builtin, coproc, nohup, setsid, caffeinate, chronic, unbuffer, busybox, cross-env, valgrind": "",
        "exec, ssh-agent": "-a=",
        "sshpass, proxychains": "-p= -f=",
        "xvfb-run, strace, ltrace, dotenv": "-s= -e= -n= -p= -o=OUTPUT",
        "nice, ionice, stdbuf": "-n|--adjustment= -c= -i= -o= -e=",
        "mise exec, mise x, asdf exec, pyenv exec, rbenv exec": "",
        "coverage run": "--source= --rcfile= --include= --omit=",
        "uvx, uv run, uv tool run": f"{_UV} --env-file= --index=",
        "poetry run, pipenv run, pdm run, hatch run, rye run, pixi run, pipx run, bundle exec": "--spec= -e=",
        "conda run, mamba run, micromamba run": "-n|--name= -p|--prefix= --cwd=CWD",
        "npx, bunx, pnpx": "-p|--package= -w|--workspace= -c|--call=CODE --registry=",
        "npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x": "-p|--package=",
    },
    effects.run_after_one: {
        "timeout, gtimeout": "-s|--signal= -k|--kill-after=",
        "flock, taskset, direnv exec, nvm exec": "-w|--timeout=",
    },
    effects.xargs: {
        "xargs": "-I|-J= -i|--replace[=] -n|--max-args= -P|--max-procs= -L= -d|--delimiter= -s= -E= -a|--arg-file=INPUT"
    },
    effects.python: {"python, pypy, py": "-c=MAIN -m=MAIN -W= -X="},
    None: {
        "chmod, chown, chgrp": "-R|--recursive",
        "mktemp": "-p= --tmpdir[=]",
        "openssl": "-in=INPUT -inkey=INPUT -key=INPUT -out=OUTPUT -keyout=OUTPUT",
        "nix-shell": "--run|--command=CODE",
        "tox, nox": "-l|--list -e= -s=",
        "make, gmake, just": "-C|--directory=CWD -f|--file= -n|--dry-run|--just-print -j|--jobs[=] -i|--ignore-errors",
        "git branch": "-d|--delete -f|--force -m|--move",
        "git switch": "-c|--create= -C|--force-create= -f|--force|--discard-changes",
        "git clean": "-f|--force -n|--dry-run -e|--exclude= -i|--interactive",
        "git commit": (
            "-n|--no-verify -a|--all -m|--message= -F|--file= -C|--reuse-message= -c|--reedit-message= -t|--template= "
            "--author= --date= --fixup= --squash= --trailer= -u|--untracked-files[=] -S|--gpg-sign[=] -s|--signoff "
            "--amend --cleanup= --dry-run|--short|--porcelain"
        ),
        "git merge": "--no-verify -m|--message= -F|--file= -s|--strategy= -X|--strategy-option= -S|--gpg-sign[=]",
        "git push": (
            "-f|--force --force-with-lease --force-if-includes --mirror --no-verify -n|--dry-run -u|--set-upstream "
            "-d|--delete -o|--push-option= --repo="
        ),
        "git rebase": "-i|--interactive -x|--exec=CODE --onto=",
        "git reset": "--hard --soft --mixed",
        "git archive": "-o|--output=OUTPUT",
        "git tag": "-f|--force -d|--delete -a|--annotate -m|--message=",
    },
}

# Programs whose first operand is a subcommand, which may have a row of its own.
_WITH_SUBCOMMANDS = {
    "coverage, direnv, gio, nvm, mise, asdf, pyenv, rbenv": "",
    "uv": _UV,
    "poetry, pipenv, pdm, hatch, rye, pixi, pipx, conda, mamba, micromamba, bundle": (
        "-C|--directory=CWD -P|--project="
    ),
    "npm, yarn, bun": f"{_NODE} -w|--workspace=",
    "pnpm": f"{_NODE} -r|--recursive",
    "npm run, npm run-script, pnpm run, yarn run, bun run, uv tool, uv pip": "",
    "pip": "-r|--requirement= -e|--editable= -U|--upgrade -i|--index-url=",
    "cargo, go, dotnet, deno, swift, mix, terraform, brew, apt, apt-get, systemctl, gh": "-C= -R|--repo= -y|--yes",
    "docker, podman": "-H|--host= --context= -f|--force",
    "kubectl, helm": "-n|--namespace= --context= --kubeconfig= -f|--filename= -A|--all-namespaces",
    "git": "-C=CWD -c= --git-dir= --work-tree= --namespace= --config-env= --attr-source= -h|--help",
    "git stash": "-m|--message= -u|--include-untracked -a|--all",
    "git remote, git worktree, git submodule, git bisect": "-f|--force",
}


def _row(effect: Effect | None, options: str) -> Program:
    runs_a_command = effect in (effects.run, effects.run_after_one, effects.python, effects.xargs)
    runs_code = effect in (effects.shell, effects.evaluate, effects.run_words, effects.trap)
    return Program(effect, options, is_wrapper=runs_a_command or runs_code)


def _by_name() -> dict[str, Program]:
    programs: dict[str, Program] = {}
    for effect, rows in _BY_EFFECT.items():
        for names, options in rows.items():
            programs |= dict.fromkeys(names.split(", "), _row(effect, options))
    for names, options in _WITH_SUBCOMMANDS.items():
        programs |= dict.fromkeys(names.split(", "), Program(None, options, has_subcommands=True))
    return programs


PROGRAMS = _by_name()
_OWN_EFFECTS = {
    "run": effects.run,
    "read": effects.read,
    "write": effects.write,
    "edit": effects.edit,
    "delete": effects.delete,
}


def programs_with(own_programs: Mapping[str, str]) -> Mapping[str, Program]:
    """The table, with the "programs" of a judge's `$acts`. One that has a row already keeps its options."""
    if not own_programs:
        return PROGRAMS
    programs = dict(PROGRAMS)
    for name, effect in own_programs.items():
        programs[name] = _row(_OWN_EFFECTS[effect], PROGRAMS.get(name, Program()).options)
    return programs
