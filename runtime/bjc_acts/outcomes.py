"""Works out from a call's one result which of its acts succeeded. An act is known by its place in the call's list."""

import re
from typing import NamedTuple, TypedDict

from bjc_acts.options import Invocation
from bjc_acts.recorder import Act
from bjc_acts.runners import lines_with, tests_passed

_SUMMARY_LENGTH = 20_000
"""Test runners sum up at the end, so no more than this of the output is searched."""
_LAST_LINES_LENGTH = 300
_HEAD_LINES = 10
_ONE_PACKAGE_PASSED = r"(?m)^ok\s|^PASS\s*$|test result: ok"
_COMPLAINTS = ("no such file", "permission denied", "is a directory", "read-only file system", "command not found")
_ONLY_LOOK = ("cd", "pwd", "ls", "echo", "printf", "wc")
_SUCCESSFUL = {"outcome": "successful"}
_FAILED_ATTEMPT = {"outcome": "failed", "attempt": True}


class CallPlan(TypedDict):
    """A call's acts, before its result. It is plain JSON, so that a guard can save it."""

    acts: list[Act]
    commands: list[int]
    """For each act, the number of the command that it is part of. A command's acts succeed or fail together."""
    proof: list[int]
    """The acts that must have succeeded if the call did."""
    globs: list[str]
    """The globs whose files the agent will have been shown, as by `cat src/*.py`."""


class _Blame(NamedTuple):
    place: int | None = None
    """An act of the command that failed, if one did."""
    is_certain: bool = False
    """Whether that is more than the likeliest guess."""


def acts_before_result(plan: CallPlan) -> list[Act]:
    """The acts of a call that has not ended. Each can count on the reads and writes of the commands before it."""
    acts = []
    file_acts: list[int] = []
    for place, act in enumerate(plan["acts"]):
        act = dict(act)
        if earlier := [other for other in file_acts if plan["commands"][other] != plan["commands"][place]]:
            act["given"] = sorted({*earlier, *act.get("given", ())})
        acts.append(act)
        if act["action"] != "@run":
            file_acts.append(place)
    return acts


def acts_after_result(plan: CallPlan, failed: bool, output: str) -> list[Act]:
    """Fills in the outcomes, in the plan's own acts.

    One exit status stands for the whole script, so at most one command is blamed. If `make && pytest && git push`
    fails with "1 failed" in its output, pytest failed, make succeeded, and the push was only an attempt.
    """
    acts, proof = plan["acts"], plan["proof"]
    tests = [place for place, act in enumerate(acts) if act["metadata"].get("tests")]
    if not failed and not set(tests).isdisjoint(proof):
        # Some logs have no exit status, so a summary at the very end outweighs a seeming success.
        failed = tests_passed(output[-_LAST_LINES_LENGTH:]) is False
    if not failed and len(proof) == len(acts):
        for act in acts:
            act |= _SUCCESSFUL
        return acts

    output = output[-_SUMMARY_LENGTH:]
    proven = [] if failed else proof
    tests = [place for place in tests if place not in proven]
    passed = tests_passed(output) if tests else None
    complaints = lines_with(_COMPLAINTS, output)
    if passed:
        proven, tests = proven + _shown_in_full(acts, tests, output), []
    blame = _Blame()
    if passed is False:
        blame = _Blame(tests[-1], is_certain=len(tests) == 1)
    elif failed:
        blame = _blame(plan, tests, complaints)
    _fill_in(plan, proven, blame, complaints)
    return acts


def _shown_in_full(acts: list[Act], tests: list[int], output: str) -> list[int]:
    """Go and cargo sum up each package by itself. So in `go test ./... | head -1`, "ok" speaks only for the first."""
    if not re.search(_ONE_PACKAGE_PASSED, output):
        return tests
    return [place for place in tests if not _may_hide_a_failure(acts[place + 1 :], output)]


def _may_hide_a_failure(later_acts: list[Act], output: str) -> bool:
    """Whether the filters after a test run cut its output short, or keep only its passes."""
    for act in later_acts:
        if act["action"] != "@run":
            continue
        run = act["metadata"]
        arguments = " ".join(run.get("args", ())).lower()
        if run["program"] == "head":
            count = re.search(r"\d{1,9}", arguments)
            if len(output.splitlines()) >= (int(count[0]) if count else _HEAD_LINES):
                return True
        elif run["program"] in ("grep", "egrep", "rg"):
            keeps_only_passes = re.search(r"\b(ok|pass)\b", arguments) and "fail" not in arguments
            if keeps_only_passes and "-v" not in run["options"]:
                return True
        elif run["program"] != "tail":
            break  # The pipeline is over.
    return False


def _blame(plan: CallPlan, doubtful_tests: list[int], complaints: list[str]) -> _Blame:
    """For a call that failed: the command that the output names, or else the last test run, or else the last."""
    acts = plan["acts"]
    if not acts:
        return _Blame()
    suspects = [place for place in plan["proof"] if not acts[place]["metadata"].get("wrapper")] or [len(acts) - 1]
    for place in suspects:
        if _is_named(acts[place], complaints):
            return _Blame(place, is_certain=True)
    likeliest = [place for place in doubtful_tests if place in suspects] or suspects
    commands = {plan["commands"][place] for place in suspects}
    return _Blame(likeliest[-1], is_certain=len(commands) == 1)


def _fill_in(plan: CallPlan, proven: list[int], blame: _Blame, complaints: list[str]) -> None:
    """A run is successful only on proof. A read, write or delete is, unless something speaks against it."""
    started = _commands_started(plan, proven, blame)
    complained_of = _commands_complained_of(plan, complaints)
    for act, command in zip(plan["acts"], plan["commands"], strict=True):
        is_blamed = blame.place is not None and command == plan["commands"][blame.place]
        if blame.is_certain and blame.place in act.get("given", ()):
            act["attempt"] = True  # It waited for the command that failed, and so never ran.
        elif act["action"] == "@run":
            if is_blamed:
                act["outcome"] = "failed"
            elif command in started:
                act |= _SUCCESSFUL
        elif command in complained_of:
            # If `cat a b` complains of b, it still showed a.
            act |= _FAILED_ATTEMPT if _is_named(act, complaints) else _SUCCESSFUL
        elif not is_blamed:
            act |= _SUCCESSFUL
        elif blame.is_certain:
            act |= _FAILED_ATTEMPT


def _commands_started(plan: CallPlan, proven: list[int], blame: _Blame) -> set[int]:
    """The commands that are known to have run, and those that they waited for."""
    ran = list(proven)
    if blame.is_certain and blame.place is not None:
        ran.append(blame.place)
    places = set(ran)
    for place in ran:
        places.update(plan["acts"][place].get("given", ()))
    return {plan["commands"][place] for place in places}


def _commands_complained_of(plan: CallPlan, complaints: list[str]) -> set[int]:
    """The commands that use a file of which the output complains."""
    acts = zip(plan["acts"], plan["commands"], strict=True)
    return {command for act, command in acts if act["action"] != "@run" and _is_named(act, complaints)}


def _is_named(act: Act, complaints: list[str]) -> bool:
    """Whether its program or file is the subject of a line such as "cat: a.py: No such file or directory"."""
    if not complaints:
        return False
    name = act["metadata"]["program" if act["action"] == "@run" else "path"].rpartition("/")[2]
    named = re.compile(rf"(?:^|[\s/'\"]){re.escape(name)}['\"]?:")
    return any(named.search(line) for line in complaints)


def failed_by_output(plan: CallPlan, output: str) -> bool | None:
    """For a call with no exit status. Only tests, and commands that merely look, show theirs in their output."""
    runs = [act["metadata"] for act in plan["acts"] if act["action"] == "@run"]
    passed = tests_passed(output[-_SUMMARY_LENGTH:]) if any(run.get("tests") for run in runs) else None
    if passed is False or _commands_complained_of(plan, lines_with(_COMPLAINTS, output)):
        return True
    for run in runs:
        if not (_only_looks(run["program"]) or run["wrapper"] or (passed and run.get("tests"))):
            return None
    return False


def _only_looks(program: str) -> bool:
    from bjc_acts import effects
    from bjc_acts.programs import PROGRAMS

    return program in _ONLY_LOOK or Invocation([program], PROGRAMS).row.effect in (effects.read, effects.filter_files)
