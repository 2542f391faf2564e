"""Works out from a call's one result which of its acts succeeded."""

import re
from typing import TypedDict

from bjc_acts.record import Act
from bjc_acts.tables import TESTS_FAILED, TESTS_PASSED

_SUMMARY_LENGTH = 4000
"""Test runners sum up at the end, so no more than this of the output is searched."""


class Plan(TypedDict):
    """A call's acts, before its result. It is plain JSON, so that a guard can save it."""

    acts: list[Act]
    commands: list[int]
    """For each act, the command that it is part of."""
    proof: list[int]
    """The acts that must have succeeded if the call did."""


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


def refused(plan: Plan) -> list[Act]:
    return [act | {"outcome": "denied", "attempt": True} for act in foreseen(plan)]


def settled(plan: Plan, failed: bool, output: str) -> list[Act]:
    """Fills in the outcomes, in the plan's own acts.

    One exit status stands for the whole script, so at most one command is blamed. If `make && pytest && git push`
    fails with "1 failed" in its output, pytest failed, make succeeded, and the push was only an attempt.
    """
    acts, commands = plan["acts"], plan["commands"]
    if len(acts) == 1 and acts[0]["action"] != "@run":
        acts[0] |= {"outcome": "failed", "attempt": True} if failed else {"outcome": "successful"}
        return acts
    output = output[-_SUMMARY_LENGTH:]
    tests = [place for place, act in enumerate(acts) if act["metadata"].get("tests")]
    passed = _tests_passed(output) if tests else None
    proven = set() if failed else set(plan["proof"])
    complaints = _complaints(output)
    blamed, is_certain = _blame(plan, failed, [place for place in tests if place not in proven], passed, complaints)
    for place in ([*tests] if passed else []) + ([blamed] if blamed is not None and is_certain else []):
        proven.update(acts[place].get("given", ()))
    succeeded = {commands[place] for place in (*proven, *(tests if passed else ()))}
    culprit = None if blamed is None else commands[blamed]
    for act, command in zip(acts, commands, strict=True):
        is_file = act["action"] != "@run"
        if is_certain and blamed in act.get("given", ()):
            act["attempt"] = True
        elif command == culprit or (is_file and command not in succeeded and _is_named(act, complaints)):
            _fail(act, is_certain, complaints)
        elif is_file or command in succeeded:
            act["outcome"] = "successful"
    return acts


def _fail(act: Act, is_certain: bool, complaints: list[str]) -> None:
    if act["action"] == "@run":
        act["outcome"] = "failed"
    elif is_certain or _is_named(act, complaints):
        act |= {"outcome": "failed", "attempt": True}


def _tests_passed(output: str) -> bool | None:
    output = re.sub(r"\x1b\[[\d;]*m", "", output)
    if output.startswith("{"):  # Some agents wrap the output in JSON.
        output = output.replace("\\n", "\n")
    if re.search(TESTS_FAILED, output, re.MULTILINE):
        return False
    return True if re.search(TESTS_PASSED, output, re.MULTILINE) else None


def _complaints(output: str) -> list[str]:
    signs = ("No such file", "Permission denied", "Is a directory", "Read-only file system", "command not found")
    found = [sign for sign in signs if sign in output]
    return [line for line in output.splitlines() if any(sign in line for sign in found)] if found else []


def _is_named(act: Act, complaints: list[str]) -> bool:
    if not complaints:
        return False
    name = act["metadata"].get("program") or act["metadata"]["path"].rpartition("/")[2]
    named = re.compile(rf"(?:^|[\s/'\"]){re.escape(name)}['\"]?:")
    return any(named.search(line) for line in complaints)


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
