"""What is known of test runners: which commands run tests, and how their output says whether those passed."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from bjc_acts.options import Invocation

# A command runs tests if its program and first words fit one of these. Folders are left off, and * is any text.
_TEST_COMMANDS = (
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
    "sh test.sh, bash test.sh, zsh test.sh, sh run*tests.sh, bash run*tests.sh, zsh run*tests.sh"
)
# These programs take goals in any order, as in `make lint test`.
_TEST_GOALS = {
    "make gmake just task rake": "test tests test[-_:]* *[-_]test *[-_]tests check spec",
    "mvn mvnw": "test verify package install",
    "gradle gradlew": "test *:test test*Test check build",
}
# With one of these, a test runner runs no tests, or hides their failure.
_NO_TESTS = (
    "--collect-only --co --fixtures --markers --setup-plan --no-run --list --listTests --list-tests -list --listenvs "
    "--notest --showConfig --show-only -DskipTests -DskipTests=true -Dmaven.test.skip=true --exclude-task --version "
    "--help --ignore-errors"
)

# The lines by which test runners sum up. A sign of failure outweighs any sign of success.
_FAILED = (
    r"\b[1-9]\d* (?:failed|failing|failures?)\b|^(?:FAILED|FAIL|--- FAIL|FAILURES!|not ok)\b|test result: FAILED"
    r"|\b[1-9]\d* errors? in \d|^\W*fail [1-9]|\b(?:Failures|Errors|Failed): +[1-9]|BUILD FAIL|^make.*: \*\*\* "
    r"|no tests ran|error: could not compile|^error: test failed"
)
_PASSED = (
    r"\b[1-9]\d* (?:passed|passing)\b|^OK(?: \(.*\))?\s*$|^ok\s+\S+\s+(?:\d|\(cached)|^PASS\s*$|test result: ok"
    r"|^\W*fail 0|^ *0 fail\b|, 0 failures|\bFailures: 0, Errors: 0|^Passed!|100% tests passed|All tests passed"
    r"|BUILD SUCCESS"
)
# Only lines with one of these words are tried, since that is ten times as quick.
_SUMMARY_WORDS = ("fail", "pass", "ok", "error", "success", "no tests", "***")
# Colours, and the line in which git repeats a commit's message, such as "[main 1a2b3c4] Fix 2 failing tests".
_NOISE = r"\x1b\[[\d;]*m|\[[^]\n]{1,200} [0-9a-f]{7,}\] .*"


def runs_tests(call: Invocation, own_tests: Sequence[str]) -> bool:
    """`own_tests` are the "tests" of a judge's `$acts`."""
    words = [word.rpartition("/")[2] for word in (*call.subcommand, *call.operands)]
    if not (_is_known_test(call, words) or any(_starts_with([call.program, *words], test) for test in own_tests)):
        return False
    only_informs = call.args in (["-V"], ["-h"]) or not set(_NO_TESTS.split()).isdisjoint(call.args + call.options)
    return not only_informs


def _is_known_test(call: Invocation, words: list[str]) -> bool:
    if call.name == "node":
        return call.has("--test")
    if goals := _goals_of(call.name):
        excludes_a_goal = call.has("-x")  # As in `gradle build -x test`.
        return not excludes_a_goal and any(fnmatchcase(word, goal) for word in words for goal in goals)
    return any(_starts_with([call.name, *words], test) for test in _test_commands_of(call.name))


@lru_cache(maxsize=1024)
def _goals_of(program: str) -> list[str]:
    return next((goals.split() for programs, goals in _TEST_GOALS.items() if program in programs.split()), [])


@lru_cache(maxsize=1024)
def _test_commands_of(program: str) -> list[str]:
    """Those that start with this program, or with a wildcard that it may fit."""
    tests = []
    for test in _TEST_COMMANDS.split(", "):
        first_word = test.partition(" ")[0]
        if first_word == program or ("*" in first_word and "test" in program):
            tests.append(test)
    return tests


def _starts_with(words: list[str], command: str) -> bool:
    wanted = [word.rpartition("/")[2] for word in command.split() if not word.startswith("-")]
    return len(words) >= len(wanted) and all(map(fnmatchcase, words, wanted))


def tests_passed(output: str) -> bool | None:
    """None if the output does not say."""
    if output.startswith("{"):  # Some agents wrap the output in JSON.
        output = output.replace("\\n", "\n")
    summary = re.sub(_NOISE, "", "\n".join(lines_with(_SUMMARY_WORDS, output)))
    if re.search(_FAILED, summary, re.MULTILINE):
        return False
    return True if re.search(_PASSED, summary, re.MULTILINE) else None


def lines_with(words: tuple[str, ...], text: str) -> list[str]:
    """The lines that hold one of these lower-case words, in any case."""
    # In ASCII, lowering a text moves none of its characters.
    folded = text.encode("ascii", "replace").decode().lower()
    lines = {}
    for word in words:
        found = folded.find(word)
        while found >= 0:
            start = folded.rfind("\n", 0, found) + 1
            end = folded.find("\n", found) + 1 or len(text)
            lines[start] = text[start:end].rstrip("\n")
            found = folded.find(word, end)
    return list(lines.values())
