"""Works out from a call's one result which of its acts succeeded."""

import re
from typing import TypedDict

from bjc_acts.options import Invocation
from bjc_acts.record import Act
from bjc_acts.tables import SUMMARY_WORDS, TESTS_FAILED, TESTS_PASSED

_SUMMARY_LENGTH = 20_000
"""Test runners sum up at the end, so no more than this of the output is searched."""
_LAST_LINES_LENGTH = 300
_COMPLAINTS = ("no such file", "permission denied", "is a directory", "read-only file system", "command not found")
_LOOKS = ("cd", "pwd", "ls", "echo", "printf", "wc")
_FAILED = {"outcome": "failed", "attempt": True}


class Plan(TypedDict):
    """A call's acts, before its result. It is plain JSON, so that a guard can save it."""

    acts: list[Act]
    commands: list[int]
    """For each act, the command that it is part of."""
    proof: list[int]
    """The acts that must have succeeded if the call did."""
    globs: list[str]
    """The globs whose files the agent will have been shown."""


def foreseen(plan: Plan) -> list[Act]:
    """The acts of a call that has not run. Each can count on the reads and writes of the commands before it."""
    acts = []
    files: list[int] = []
    for place, act in enumerate(plan["acts"]):
        earlier = [file for file in files if plan["commands"][file] != plan["commands"][place]]
        acts.append(act | {"given": sorted({*earlier, *act.get("given", ())})} if earlier else dict(act))
        if act["action"] != "@run":
            files.append(place)
    return acts


def settled(plan: Plan, failed: bool, output: str) -> list[Act]:
    """Fills in the outcomes, in the plan's own acts.

    One exit status stands for the whole script, so at most one command is blamed. If `make && pytest && git push`
    fails with "1 failed" in its output, pytest failed, make succeeded, and the push was only an attempt.
    """
    acts = plan["acts"]
    tests = [place for place, act in enumerate(acts) if act["metadata"].get("tests")]
    failed = failed or _ends_in_failed_tests(plan, tests, output)
    if not failed and len(plan["proof"]) == len(acts):
        for act in acts:
            act["outcome"] = "successful"
        return acts
    output = output[-_SUMMARY_LENGTH:]
    proven = [] if failed else plan["proof"]
    tests = [place for place in tests if place not in proven]
    passed = _tests_passed(output) if tests else None
    complaints = _lines_with(_COMPLAINTS, output)
    blamed, is_certain = _blame(plan, failed, tests, passed, complaints)
    if passed:
        proven = proven + tests
    started = [*proven, blamed] if is_certain and blamed is not None else proven
    _mark(plan, _commands_behind(plan, started), blamed, is_certain, complaints)
    return acts


def failed_by_output(plan: Plan, output: str) -> bool | None:
    """For a call with no exit status. Only tests, and commands that merely look, show theirs in their output."""
    runs = [act["metadata"] for act in plan["acts"] if act["action"] == "@run"]
    passed = _tests_passed(output[-_SUMMARY_LENGTH:]) if any(run.get("tests") for run in runs) else None
    complaints = _lines_with(_COMPLAINTS, output)
    if passed is False or _commands_with_missing_files(plan, complaints):
        return True
    for run in runs:
        only_looks = run["program"] in _LOOKS or Invocation([run["program"]], {}).role in ("read", "filter")
        if not (only_looks or run["wrapper"] or (passed and run.get("tests"))):
            return None
    return False


def _ends_in_failed_tests(plan: Plan, tests: list[int], output: str) -> bool:
    """Some logs have no exit status, so a summary at the very end outweighs a seeming success."""
    return any(place in plan["proof"] for place in tests) and _tests_passed(output[-_LAST_LINES_LENGTH:]) is False


def _mark(plan: Plan, succeeded: set[int], blamed: int | None, is_certain: bool, complaints: list[str]) -> None:
    commands = plan["commands"]
    missing = _commands_with_missing_files(plan, complaints)
    culprit = None if blamed is None else commands[blamed]
    for act, command in zip(plan["acts"], commands, strict=True):
        is_blamed = command == culprit
        if is_certain and blamed in act.get("given", ()):
            act["attempt"] = True
        elif act["action"] == "@run":
            if is_blamed or command in succeeded:
                act["outcome"] = "failed" if is_blamed else "successful"
        elif command in missing:
            # If `cat a b` complains of b, it still showed a.
            act |= _FAILED if _is_named(act, complaints) else {"outcome": "successful"}
        elif not is_blamed:
            act["outcome"] = "successful"
        elif is_certain:
            act |= _FAILED


def _commands_behind(plan: Plan, places: list[int]) -> set[int]:
    """The commands of these acts, and of those that they waited for."""
    behind = set(places)
    for place in places:
        behind.update(plan["acts"][place].get("given", ()))
    return {plan["commands"][place] for place in behind}


def _lines_with(words: tuple[str, ...], text: str) -> list[str]:
    """The lines that hold one of these lower-case words, in any case."""
    folded = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    lines = {}
    for word in words:
        found = folded.find(word)
        while found >= 0:
            start, end = folded.rfind("\n", 0, found) + 1, folded.find("\n", found) + 1 or len(text)
            lines[start] = text[start:end].rstrip("\n")
            found = folded.find(word, end)
    return list(lines.values())


def _tests_passed(output: str) -> bool | None:
    if output.startswith("{"):  # Some agents wrap the output in JSON.
        output = output.replace("\\n", "\n")
    summary = "\n".join(_lines_with(SUMMARY_WORDS, output))
    # Colours are dropped, and so is the line in which git repeats a commit's message.
    summary = re.sub(r"\x1b\[[\d;]*m|\[[^]\n]{1,200} [0-9a-f]{7,}\] .*", "", summary)
    if re.search(TESTS_FAILED, summary, re.MULTILINE):
        return False
    return True if re.search(TESTS_PASSED, summary, re.MULTILINE) else None


def _is_named(act: Act, complaints: list[str]) -> bool:
    if not complaints:
        return False
    name = act["metadata"]["program" if act["action"] == "@run" else "path"].rpartition("/")[2]
    named = re.compile(rf"(?:^|[\s/'\"]){re.escape(name)}['\"]?:")
    return any(named.search(line) for line in complaints)


def _commands_with_missing_files(plan: Plan, complaints: list[str]) -> set[int]:
    acts = zip(plan["acts"], plan["commands"], strict=True)
    return {command for act, command in acts if act["action"] != "@run" and _is_named(act, complaints)}


def _blame(
    plan: Plan, failed: bool, tests: list[int], passed: bool | None, complaints: list[str]
) -> tuple[int | None, bool]:
    """An act of the command that failed, if one did, and whether that is more than the likeliest guess."""
    acts, proof = plan["acts"], plan["proof"]
    if tests and passed is False:
        return tests[-1], len(tests) == 1
    if not failed or not acts:
        return None, False
    suspects = [place for place in proof if not acts[place]["metadata"].get("wrapper")] or [len(acts) - 1]
    for place in suspects:
        if _is_named(acts[place], complaints):
            return place, True
    is_alone = len({plan["commands"][place] for place in suspects}) == 1
    unproven_tests = [] if passed else [place for place in tests if place in suspects]
    return (unproven_tests or suspects)[-1], is_alone
