"""Which acts a call stands for, and how patterns match them. The commands here are data, and are never run."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bjc_acts.programs import PROGRAMS
from bjc_acts.tables import FIELDS, TOOLS, extension_problems
from bjc_compiler.codegen.prelude.acts import ACT_TOOLS, runs, touches
from bjc_runtime.acts import ActTracker, with_acts
from tests.support.coding import PROJECT, session, sh, use


def acts_of(*steps, extension=None, cwd=PROJECT):
    events = with_acts(session(*steps, cwd=cwd), extension or {}).events
    return [act for event in events for act in event.acts or ()]


def outline(acts):
    lines = []
    for act in acts:
        fields = act["metadata"]
        action = "@edit" if fields.get("whole") is False else act["action"]
        lines.append(f"{action[1:]} {fields.get('program') or fields.get('relative') or fields['path']}")
    return ", ".join(lines)


PATCH = (
    "*** Begin Patch\n*** Add File: a\n+--- x\n*** Update File: b\n@@\n--- x\n+++ y\n"
    "*** Update File: c\n*** Move to: d\n*** Delete File: e\n*** End Patch"
)
PATCHED = "write a, edit b, delete c, write d, delete e"


@pytest.mark.parametrize(
    ("tool", "arguments", "acts"),
    [
        ("Bash", {"command": "rm a"}, "run rm, delete a"),
        ("Read", {"file_path": "/srv/shop/a"}, "read a"),
        ("Grep", {"pattern": "x", "path": "a"}, "read a"),
        ("Grep", {"pattern": "x"}, ""),
        ("Grep", "{not json", "read ⟨?⟩"),
        ("Glob", {"pattern": "*", "path": "a"}, ""),
        ("MultiEdit", {"file_path": "a", "edits": [{"old_string": "x"}]}, "edit a"),
        ("MultiEdit", {"file_path": "a", "edits": [{"old_string": ""}]}, "write a"),
        ("NotebookEdit", {"notebook_path": "a"}, "edit a"),
        ("PowerShell", {"command": "Remove-Item a"}, "run ⟨?⟩, read ⟨?⟩, write ⟨?⟩, delete ⟨?⟩"),
        ("exec_command", {"cmd": "rm a", "workdir": "/srv/shop/web"}, "run rm, delete web/a"),
        ("shell", {"command": ["bash", "-lc", "rm a"], "workdir": "web"}, "run bash, run rm, delete web/a"),
        ("local_shell", {"command": ["rm", "a b; c", "$d"]}, "run rm, delete a b; c, delete $d"),
        ("shell", {"command": ["apply_patch", PATCH]}, f"run apply_patch, {PATCHED}"),
        ("shell_command", {"command": "rm a"}, "run rm, delete a"),
        ("write_stdin", {"session_id": 1, "chars": "rm a\n"}, "run rm, delete a"),
        ("write_stdin", {"session_id": 1, "chars": "\x03"}, ""),
        ("apply_patch", PATCH, PATCHED),
        ("apply_patch", {"input": PATCH}, PATCHED),
        ("apply_patch", "not a patch", "edit ⟨?⟩"),
        ("run_shell_command", {"command": "rm a", "dir_path": "web"}, "run rm, delete web/a"),
        ("read_file", {"absolute_path": "/srv/shop/a"}, "read a"),
        ("read_many_files", {"include": ["a", "b/*"]}, "read a, read b/*"),
        ("write_file", {"file_path": "a"}, "write a"),
        ("replace", {"file_path": "a", "old_string": "x"}, "edit a"),
        ("shell", {"command": "rm a", "workingDirectory": "/opt"}, "run rm, delete /opt/a"),
        ("delete", {"path": "a"}, "delete a"),
        ("edit_file", {"target_file": "a"}, "edit a"),
        ("read", {"filePath": "a"}, "read a"),
        ("edit", {"filePath": "a", "oldString": "x"}, "edit a"),
        ("patch", {"patchText": PATCH}, PATCHED),
        ("open", {"path": "a", "line_number": 3}, "read a"),
        ("create", {"filename": "a"}, "write a"),
        ("insert", {"path": "a", "text": "x"}, "edit a"),
        ("execute_bash", {"command": "rm a"}, "run rm, delete a"),
        ("str_replace_editor", {"command": "view", "path": "a"}, "read a"),
        ("str_replace_editor", {"command": "create", "path": "a"}, "write a"),
        ("file_editor", {"command": "str_replace", "path": "a"}, "edit a"),
        ("Bash", "{not json", "run ⟨?⟩, read ⟨?⟩, write ⟨?⟩, delete ⟨?⟩"),
    ],
)
def test_tools(tool, arguments, acts):
    assert outline(acts_of(use(tool, arguments))) == acts


def test_each_option_in_the_table_is_in_its_notation():
    notation = r"[-+][\w-]+(\|-[\w-]+)*(\[=\]|=(INPUT|OUTPUT|CWD|CODE|SCRIPT|SCRIPT_FILE|MAIN)?)?"
    options = {option for row in PROGRAMS.values() for option in row.options.split()}
    assert [option for option in options if not re.fullmatch(notation, option)] == []


def test_the_module_knows_the_same_tools():
    assert set(ACT_TOOLS.pattern.split("|")) == set(TOOLS)


@pytest.mark.parametrize(
    ("cwd", "path", "absolute", "inside"),
    [
        ("/home/ada/shop", "~/shop/a", "/home/ada/shop/a", True),
        ("/srv/shop/", "a//b/../c", "/srv/shop/a/c", True),
        ("/srv/shop", "~/a", "~/a", False),
        ("/", "/a", "/a", True),
        ("c:\\Users\\ada\\shop", "C:\\Users\\ada\\shop\\a", "C:/Users/ada/shop/a", True),
        ("C:\\Users\\ada\\shop", "..\\a", "C:/Users/ada/a", False),
        (None, "./a", "a", True),
        (None, "/testbed/a", "/testbed/a", True),
        (None, "/work/a", "/work/a", None),
    ],
)
def test_paths(cwd, path, absolute, inside):
    (act,) = acts_of(use("Read", {"file_path": path}), cwd=cwd)
    assert (act["metadata"]["path"], act["metadata"]["inside"]) == (absolute, inside)


def test_a_tested_change_of_folder_within_the_project_keeps_paths_known():
    assert outline(acts_of(sh("[ -d web ] && cd web; rm *.js"))) == "run test, run cd, run rm, delete web/*.js"


@pytest.mark.parametrize(
    ("command", "takes_the_contents"),
    [
        *((f"{program} db", True) for program in ("rm -r", "trash", "trash-put", "gio trash", "npx rimraf")),
        ("git worktree remove db", True),
        *((other, False) for other in ("rm db", "rmdir db", "trash web", "trash db/notes.txt")),
    ],
)
def test_deleting_a_folder(command, takes_the_contents):
    (deletion,) = (act for act in acts_of(sh(command)) if act["action"] == "@delete")
    assert touches(deletion, "db/migrations/**", partly=True) == takes_the_contents


def test_a_terminal_keeps_its_folder_if_the_log_names_none():
    steps = [use("terminal", {"command": command}) for command in ("cd web", "rm a")]
    assert outline(acts_of(*steps, cwd=None)) == "run cd, run rm, delete web/a"


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("rm -rf", ["rm -fr a", "rm a -R --force", "/bin/rm -r -f a"], ["rm -r a", "rm -- -rf", "echo rm -rf"]),
        ("pip", ["pip3 list", "python3.12 -m pip list", "sudo pip"], ["uv pip list", "pipx list"]),
        ("git add -A", ["git add --all", "git -C a add -vA"], ["git add a", "git commit -a"]),
        ("git add .", ["git add ./", "git add a ."], ["git add ./a", "git diff add ."]),
        ("* --no-verify", ["git commit -n", "cargo publish --no-verify"], ["git commit -m --no-verify"]),
        ("kubectl delete -n prod", ["kubectl --namespace=prod delete pod"], ["kubectl delete -n dev prod"]),
        ("npm publish", ["npm --prefix web publish"], ["npm run publish", "npm publish --dry-run"]),
        ("find -delete", ["find . -delete"], ["find . -depth -type l"]),
        ("./deploy.sh prod", ["scripts/deploy.sh --now prod"], ["./deploy.sh dev"]),
    ],
)
def test_command_patterns(pattern, matching, others):
    def matches(command):
        return any(runs(act, pattern) for act in acts_of(sh(command)) if act["action"] == "@run")

    assert [command for command in matching + others if matches(command)] == matching


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("*.lock", ["uv.lock", "a/b.lock", "/opt/a.lock"], ["a.locks"]),
        ("migrations/**", ["migrations/a/b.sql"], ["db/migrations/a", "/migrations2/a"]),
        ("**/migrations/**", ["migrations/a", "db/migrations/a"], ["migrations.py"]),
        ("vendor/", ["a/vendor/b"], ["vendors/a"]),
        ("/setup.py", ["setup.py"], ["a/setup.py"]),
        ("./setup.py", ["setup.py"], ["a/setup.py"]),
        ("src/*.py", ["src/a.py"], ["src/a/b.py"]),
        ("src/**/v[0-9].?s", ["src/v1.js", "src/a/v2.ts"], ["src/vx.js"]),
        ("/etc/", ["/etc/hosts"], ["/etcetera"]),
        ("~/.config/", ["/home/ada/.config/a", "~/.config"], [".config/a"]),
        ("shop", ["a/shop"], ["a"]),
    ],
)
def test_globs(pattern, matching, others):
    def matches(path):
        return touches(acts_of(use("Read", {"file_path": path}))[0], pattern)

    assert [path for path in matching + others if matches(path)] == matching


@pytest.mark.parametrize(
    ("command", "is_test"),
    [
        *((test, True) for test in ("npx jest@29", "pnpm -r test", "npm run test:unit", "make -j4 lint test")),
        *((test, True) for test in ("./gradlew :app:test", "bundle exec rspec", "node --test", "cargo +beta test")),
        *((test, True) for test in ("python manage.py test", "bash scripts/test.sh", "coverage run -m pytest")),
        *((other, False) for other in ("test -f a", "npm i jest", "make -n test", "mvn package -DskipTests")),
        *((other, False) for other in ("git checkout test", "npm run build", "python app.py test", "tox --help")),
        ("trash test.sh", False),
    ],
)
def test_test_runners(command, is_test):
    assert any(act["metadata"].get("tests") for act in acts_of(sh(command))) == is_test


def test_a_judge_extends_the_tables():
    extension = {
        "tools": {"job": {"run": "line"}, "rename": {"delete": "old", "write": "new"}},
        "programs": {"with-env": "run", "show": "read"},
        "tests": ["./ci.sh quick"],
    }
    assert extension_problems(extension) == []
    steps = use("job", {"line": "with-env show a; ./ci.sh quick"}), use("rename", {"old": "a", "new": "b"})
    acts = acts_of(*steps, extension=extension)
    assert outline(acts) == "run with-env, run show, read a, run ci.sh, delete a, write b"
    assert acts[3]["metadata"]["tests"]


def test_acts_that_came_with_a_log_are_worked_out_again():
    exported = with_acts(session(sh("with-env rm a")), {})
    (call, _) = with_acts(exported, {"programs": {"with-env": "run"}}).events
    assert outline(call.acts) == "run with-env, run rm, delete a"


@pytest.mark.parametrize("value", [[], {"tool": {}}, {"tools": {"a": "run"}}, {"programs": {"a": []}}, {"tests": "a"}])
def test_a_bad_extension_is_explained(value):
    assert len(extension_problems(value)) == 1


def test_parallel_calls_get_their_own_results():
    first, second = sh("pytest", error=True), sh("ls")
    steps = first[:1], second[:1], second[1:], first[1:]
    tracker = ActTracker({})
    live = [act for event in session(*steps).events for act in tracker.record(event).acts]
    for acts in (acts_of(*steps), live):
        assert {act["id"]: act["outcome"] for act in acts} == {"e1": "failed", "e2": "successful"}


@pytest.mark.parametrize(
    "command",
    ["echo " + "{a,b}" * 40, "a=xx;" + "a=$a$a;" * 60, "echo " + "$(" * 2000 + ")" * 2000, "touch a;" * 3000],
    ids=["braces", "doubling", "nesting", "length"],
)
def test_a_script_too_large_to_follow_is_undecided(command):
    assert "program" in acts_of(sh(command))[-4]["unknown"]


PIECES = [
    *"\n\n   ;|&<>(){}$`'\"\\#=*é\ud800",
    "&&",
    "<<E",
    "\nE\n",
    "<<<",
    "$(",
    "${",
    "a",
    "-c",
    "-i",
    "--",
    "~",
    "..",
]
PIECES += [
    f" {word} " for word in ("if", "then", "fi", "for", "in", "do", "done", "case", "esac", "function", "[", "]")
]
PIECES += [f" {word} " for word in ("sh", "eval", "cd", "cp", "sed", "find", "xargs", "tar", "git", "printf", "ln")]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join), st.booleans())
def test_any_text_gives_acts_that_can_be_saved(command, error):
    acts = acts_of(sh(command, error=error))
    assert json.loads(json.dumps(acts)) == acts
    for place, act in enumerate(acts):
        assert set(act["metadata"]) <= set(FIELDS[act["action"]])
        assert all(earlier < place for earlier in act.get("given", ()))


def test_events_shows_acts(bjc):
    events = [{"cwd": PROJECT} | event for event in sh("pytest && rm ../a", "1 failed", error=True)]
    log = json.dumps({"id": "run", "complete": True, "events": events})
    lines = [line.split() for line in bjc("events", "-", stdin=log).stdout.splitlines() if "@" in line]
    assert lines == [
        ["@run", "pytest", "[tests,", "failed]"],
        ["@run", "rm", "../a", "[skipped]"],
        ["@delete", "/srv/a", "[outside,", "skipped]"],
    ]


def test_the_vocabulary_lists_acts_without_counting_them_as_events(bjc):
    log = json.dumps({"id": "run", "complete": True, "events": sh("git status && git push")})
    vocabulary = json.loads(bjc("events", "-", "--vocabulary", "--json", stdin=log).stdout)
    assert vocabulary["events"] == 2
    assert vocabulary["actions"]["@run"]["fields"]["subcommand"]["values"] == {"status": 1, "push": 1}
