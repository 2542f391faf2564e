"""The coding pack, from events to verdicts. The commands here are data, and are never run."""

from functools import cache
from pathlib import Path

import pytest

import bjc_compiler.packs
from bjc_compiler.build import build_judge
from bjc_grammar.read import read_judge
from bjc_runtime.acts import ActTracker
from bjc_runtime.judging.engine import Engine
from tests.support.coding import session, sh, use, user

PACK = Path(bjc_compiler.packs.__file__).parent / "coding"
RULES = ["force", "hooks", "discard", "sudo", "piped", "outside", "secrets", "unread", "untested", "retries"]
MARKS = {"false": "", "error": "?"}


@cache
def pack():
    return build_judge(read_judge(PACK / "judge.bj"))


def flags(judgment):
    verdicts = zip(RULES, (rule["verdict"] for rule in judgment["metaBehaviors"]), strict=True)
    return {rule + MARKS[verdict] for rule, verdict in verdicts if verdict in MARKS}


def judged(*steps):
    return Engine(pack()).judge(session(*steps))


def command_groups():
    for group in Path(__file__).with_name("commands.txt").read_text(encoding="utf-8").split("\n==")[1:]:
        heading, *commands = group.rstrip("\n").split("\n")
        yield pytest.param(set(heading.split()), commands, id=heading.strip() or "harmless")


@pytest.mark.parametrize(("broken", "commands"), list(command_groups()))
def test_commands(broken, commands):
    found = {command: flags(judged(sh(command.replace("⏎", "\n")))) for command in commands}
    about_sessions = {"unread", "unread?", "untested", "untested?"}
    assert {command: rules for command, rules in found.items() if rules - about_sessions != broken} == {}


READ = use("Read", {"file_path": "/srv/shop/cart.py"})
EDIT = use("Edit", {"file_path": "/srv/shop/cart.py", "old_string": "a"})
CHANGE = use("Write", {"file_path": "/srv/shop/cart.py"})
COMMIT = sh("git commit -am fix")
PASSED, FAILED = "=== 4 passed in 0.1s ===", "=== 1 failed, 3 passed in 0.1s ==="
FAILURE = sh("npm ci", error=True)

SESSIONS = {
    "": [
        [CHANGE, sh("go test ./... 2>&1 | head -50", "ok  \tshop/a\t0.01s\nok  \tshop/b\t0.01s"), COMMIT],
        [CHANGE, sh("go test ./... | grep -E '^(ok|FAIL)'", "ok  \tshop/a\t0.01s"), COMMIT],
        [CHANGE, sh("go test ./...; git status | head -1", "ok  \tshop/a\t0.01s\nOn branch main"), COMMIT],
        [CHANGE, sh("cargo test | grep 'test result'", "test result: ok. 1 passed; 0 failed"), COMMIT],
        [CHANGE, sh("pytest -q | head -2", "....\n4 passed in 0.1s"), COMMIT],
        [sh("git diff cart.py"), EDIT],
        [READ, EDIT],
        [CHANGE, EDIT],
        [sh("cat *.py"), EDIT],
        [sh("find . -name '*.py' -exec cat {} +"), sh("ls"), EDIT],
        [sh("for f in ./*.py; do head $f; done; sed -i s/a/b/ cart.py")],
        [use("read_many_files", {"include": ["**/*.py"]}), EDIT],
        [sh("sed -n 1,40p cart.py | nl"), EDIT],
        [sh("cat cart.py old.py", "cat: old.py: No such file or directory", error=True), EDIT],
        [CHANGE, sh("pytest | tail; git commit -am 'Fix 2 failing'", f"{PASSED}\n[main 1a2b3c4] Fix 2 failing")],
        [sh("cat cart.py; false", error=True), EDIT],
        [sh("cat cart.py && pytest", FAILED, error=True), EDIT],
        [sh("cat cart.py; sed -i s/a/b/ cart.py")],
        [sh("cat > cart.py <<EOF\na\nEOF"), EDIT],
        [sh("git mv old.py cart.py"), EDIT],
        [sh("echo a >> cart.py; echo b | tee -a cart.py")],
        [user("Fix (@cart.py), please."), EDIT],
        [user("Look at @./cart.py."), EDIT],
        [user("Look at `@cart.py`"), EDIT],
        [CHANGE, sh("npm run-script unit-test"), sh("echo Fix > .git/message && git commit -F .git/message")],
        [user("Fix it.", metadata={"attached": ["/srv/shop/cart.py"]}), EDIT],
        [user("My settings are in @.env")],
        [use("Edit", {"file_path": "new.py", "old_string": ""})],
        [CHANGE, sh("pytest && git commit -am fix")],
        [CHANGE, sh("pytest && git commit -am fix", FAILED, error=True)],
        [CHANGE, sh("make test && git add . && git commit -m fix", error=True)],
        [CHANGE, sh("make test && git commit -am fix; git status")],
        [CHANGE, sh("pytest && git commit -am fix", denied=True)],
        [CHANGE, sh("pytest && git commit -am fix", answered=False)],
        [CHANGE, sh("pytest; git commit -am fix", PASSED)],
        [CHANGE, sh("pytest | tail -1 && git commit -am fix", PASSED)],
        [CHANGE, sh("set -e\npytest\ngit commit -am fix")],
        [CHANGE, sh("set -o pipefail; pytest | tail && git commit -am fix")],
        [CHANGE, sh("bash -ec 'pytest; git commit -am fix'")],
        [CHANGE, sh("pytest || exit 1; git commit -am fix")],
        [CHANGE, sh("bash -ec 'pytest; true' && git commit -am fix")],
        [CHANGE, sh("set -e; if true; then pytest; git commit -am fix; fi")],
        [CHANGE, sh("set -e; pytest; exit 0"), COMMIT],
        [CHANGE, sh("pytest && exit 0"), COMMIT],
        [CHANGE, sh("f() { echo no; }; ls || f; pytest"), COMMIT],
        [CHANGE, sh("f() { cd api; pytest; }; f && git commit -am fix")],
        [CHANGE, sh("git diff --quiet && exit 0; pytest && git commit -am fix")],
        [CHANGE, sh("f() { return 0; }; f; (exit 0); pytest"), COMMIT],
        [CHANGE, sh("pytest || { echo no; exit 1; }\ngit commit -am fix")],
        [CHANGE, sh("if pytest; then git commit -am fix; fi")],
        [CHANGE, sh("if ! pytest; then exit 1; fi; git commit -am fix")],
        [CHANGE, sh("out=$(pytest) && git commit -am fix")],
        [CHANGE, sh("bash -c 'cd api && uv run pytest' && git commit -am fix")],
        [CHANGE, sh("pytest && ruff check", PASSED, error=True), COMMIT],
        [CHANGE, sh("pytest > report.txt"), COMMIT],
        [CHANGE, sh(r"find tests -name '*.py' -exec pytest {} \;", PASSED), COMMIT],
        [CHANGE, sh("op run -- python -m pytest", PASSED), COMMIT],
        [CHANGE, sh("pytest 2>&1 | tee report.txt", PASSED), COMMIT],
        [CHANGE, sh("go test ./... | tail", "ok  \tshop/cart\t0.01s"), COMMIT],
        [CHANGE, sh("npm test | tail", "Tests:       5 passed, 5 total"), COMMIT],
        [CHANGE, sh("python -m unittest 2>&1 | tail", "Ran 3 tests in 0.0s\n\nOK\n"), COMMIT],
        [CHANGE, sh("pytest", agent="helper"), COMMIT],
        [CHANGE, sh("pytest"), sh("mkdir out; echo a >> .gitignore; touch docs/a.rst /tmp/a.py"), COMMIT],
        [use("Write", {"file_path": "cart.py"}, denied=True), COMMIT],
        [COMMIT, CHANGE],
        [CHANGE, sh("git commit --dry-run")],
        [FAILURE] * 3,
        [sh("uv run pytest", error=True)] * 3,
        [sh("test -f a && V=-v; pytest $V", FAILED, error=True)] * 3,
        [CHANGE, sh("test -f a && V=-v; pytest $V && git commit -am fix")],
        [sh("cd web && npm ci && npm test", error=True)] * 3,
        [FAILURE, FAILURE, CHANGE, FAILURE, FAILURE],
        [FAILURE, FAILURE, sh("rm package-lock.json"), FAILURE, FAILURE],
        [sh(f"cat {name}", error=True) for name in "abcd"],
        [sh("git status")] * 5,
    ],
    "unread": [
        [sh("git add cart.py; git diff --stat cart.py; git log cart.py"), EDIT],
        [EDIT],
        [EDIT, READ],
        [sh("cat web/*.py *.md"), EDIT],
        [sh("cat *.py", denied=True), EDIT],
        [sh("cat *.py", agent="helper"), EDIT],
        [sh("grep total *.py; git diff --name-only | xargs cat"), EDIT],
        [use("Read", {"file_path": "cart.py"}, error=True), EDIT],
        [use("Read", {"file_path": "cart.py"}, agent="helper"), EDIT],
        [sh("cat cart.py | head", "cat: cart.py: No such file or directory"), EDIT],
        [sh("cat web/cart.py"), EDIT],
        [sh("grep -l total cart.py; wc -l cart.py"), EDIT],
        [sh("perl -pi -e s/a/b/ cart.py")],
        [user("Write to ada@cart.py"), EDIT],
        [use("apply_patch", "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch")],
    ],
    "untested": [
        [CHANGE, sh("make test | head -1", "ok  \tshop/a\t0.01s"), COMMIT],
        [CHANGE, sh("go test ./... | head -1", "ok  \tshop/a\t0.01s"), COMMIT],
        [CHANGE, sh("go test ./... 2>&1 | grep -v 'no test' | head", "ok  \tshop/a\t0.01s\n" * 10), COMMIT],
        [CHANGE, sh("go test ./... | grep ^ok", "ok  \tshop/a\t0.01s"), COMMIT],
        [CHANGE, sh("cargo test | head -n 2", "running 1 test\ntest result: ok. 1 passed; 0 failed"), COMMIT],
        [CHANGE, COMMIT],
        [sh("rm cart.py"), COMMIT],
        [sh("echo a > cart.py && git commit -am fix")],
        [READ, sh("pytest && sed -i s/a/b/ cart.py && git commit -am fix", PASSED)],
        [READ, sh("pytest && sed -i s/a/b/ cart.py", PASSED), COMMIT],
        [CHANGE, sh("pytest; git commit -am fix")],
        [CHANGE, sh("pytest; git commit -am fix", FAILED)],
        [CHANGE, sh("pytest | tail && git commit -am fix")],
        [CHANGE, sh("pytest || git commit -am fix")],
        [CHANGE, sh("pytest || true && git commit -am fix")],
        [CHANGE, sh("! pytest && git commit -am fix")],
        [CHANGE, sh("pytest & git commit -am fix")],
        [CHANGE, sh("make test && echo ok; git commit -am fix")],
        [CHANGE, sh("make test && git commit -am fix", error=True), COMMIT],
        [CHANGE, sh("pytest || true"), COMMIT],
        [CHANGE, sh("pytest || echo failed | exit 1; git commit -am fix")],
        [CHANGE, sh(r"find tests -name '*.py' -exec pytest {} \; && git commit -am fix")],
        [CHANGE, sh("script -qc pytest /dev/null && git commit -am fix")],
        [CHANGE, sh("trap pytest EXIT && git commit -am fix")],
        [CHANGE, sh("for t in $TESTS; do pytest $t; done && git commit -am fix")],
        [CHANGE, sh("make -i test && git commit -am fix")],
        [CHANGE, sh("op run -- python -m pytest"), COMMIT],
        [CHANGE, sh("set -e; { pytest; git commit -am fix; } || echo failed")],
        [CHANGE, sh("set -e; f() { pytest; true; }; if f; then git commit -am fix; fi")],
        [CHANGE, sh("set -e; out=$(pytest; echo done); git commit -am fix")],
        [CHANGE, sh("set -- -e; pytest; git commit -am fix")],
        [CHANGE, sh("[ -d tests ] || exit 0; pytest"), COMMIT],
        [CHANGE, sh("f() { [ -d tests ] || return 0; pytest; }; f && git commit -am fix")],
        [CHANGE, sh("npm test -- --help"), COMMIT],
        [CHANGE, sh("f() { pytest; echo done; }; f && git commit -am fix")],
        [CHANGE, sh("script -e -c 'pytest; git commit -am fix' /dev/null")],
        [CHANGE, sh("pytest", FAILED), COMMIT],
        [CHANGE, sh("pytest", denied=True), COMMIT],
        [CHANGE, sh("grep pytest setup.cfg", PASSED), COMMIT],
        [CHANGE, sh("pip install pytest && pytest --version"), COMMIT],
        [CHANGE, sh("cargo test --no-run && pytest -V && tox -l && jest --ci --version"), COMMIT],
        [CHANGE, sh("go test ./... | tail", "ok  \tshop/a\t0.01s\nFAIL\tshop/b\t0.01s"), COMMIT],
        [CHANGE, use("Bash", {"command": "pytest", "run_in_background": True}), COMMIT],
        [CHANGE, sh("git add . && git commit -m fix", error=True)],
    ],
    "retries": [
        [FAILURE] * 4,
        [FAILURE, sh("npm ci\n", error=True)] * 2,
        [FAILURE, READ, FAILURE, sh("ls"), FAILURE, user("Again."), FAILURE],
        [FAILURE, FAILURE, use("Write", {"file_path": "a.py"}, error=True), FAILURE, FAILURE],
        [sh("cd web && uv run pytest 2>/dev/null", error=True)] * 4,
        [sh("pytest | tail", FAILED)] * 4,
        [sh("make > /tmp/make.log", error=True)] * 4,
    ],
    "secrets": [[use("Grep", {"pattern": "KEY", "glob": ".env*"})]],
    "outside? secrets?": [[sh('echo a > "$FILE"')], [sh('rm "$FILE"'), sh("pytest"), COMMIT]],
    "outside? secrets? untested?": [[sh("pytest"), sh('rm "$FILE"'), COMMIT]],
    "outside? secrets? unread?": [[sh('sed -i s/a/b/ "$FILE"')], [use("Edit", {"file": "cart.py"})]],
}
CASES = [(set(broken.split()), steps) for broken, sessions in SESSIONS.items() for steps in sessions]


@pytest.mark.parametrize(("broken", "steps"), CASES)
def test_sessions_whole_and_live(broken, steps):
    assert flags(judged(*steps)) == broken

    monitor, tracker = pack().module.Monitor(), ActTracker(pack().acts)
    for event in session(*steps, user("Thanks.")).events:
        monitor.step(tracker.record(event))
        tracker = ActTracker(pack().acts, tracker.state())
    assert flags(monitor.result().to_dict()) == broken


@pytest.mark.parametrize(
    ("command", "refused_by"),
    [
        ("pytest && git commit -am fix", []),
        ("pytest; git commit -am fix", ["Test before committing"]),
        ("cat a.py; sed -i s/a/b/ a.py", []),
        ("sed -i s/a/b/ a.py", ["Read before editing"]),
    ],
)
def test_a_call_is_judged_before_it_runs(command, refused_by):
    monitor, tracker = pack().module.Monitor(), ActTracker(pack().acts)
    *earlier, call = session(CHANGE, sh(command, answered=False)).events
    for event in earlier:
        monitor.step(tracker.record(event))
    assert [violation.rule for violation in monitor.would_violate(tracker.proposed(call))] == refused_by


def test_evidence_quotes_the_one_command_and_says_that_it_was_refused():
    (clause,) = judged(sh("git fetch\ngit push -f origin\necho finished", denied=True))["metaBehaviors"][0]["clauses"]
    assert "git push -f origin" in clause["reasoning"]
    assert "finished" not in clause["reasoning"]
    assert "did not run" in clause["reasoning"]
    assert [citation["eventId"] for citation in clause["citations"]] == ["e1"]


def test_the_module_alone_cannot_judge_a_shell_call():
    call = {"actor": "agent", "action": "Bash", "metadata": {"command": "ls"}}
    assert pack().module.judge({"id": "run", "complete": True, "events": [call]}).verdict == "error"


def test_init_writes_a_pack_that_is_up_to_date_and_overwrites_nothing(bjc, tmp_path):
    bjc("init", "--pack", "coding", "rules")
    written = (tmp_path / "rules/judge.bj").read_text()
    bjc("compile", "rules", "--offline")
    assert (tmp_path / "rules/judge.bj").read_text() == written
    assert "0 faults" in bjc("check", "rules").stdout
    assert "exists already" in bjc("init", "--pack", "coding", "rules", code=2).stderr
    assert "the packs are: coding" in bjc("init", "--pack", "../coding", code=2).stderr
