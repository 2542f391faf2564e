"""Judging Claude Code sessions with the coding pack, against judging them with one plain rule.

    python -m benchmarks coding [SESSIONS]

With no folder of real sessions, it writes some, in which no command is repeated.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import Json, write_lines
from benchmarks.measure import at_most, bjc, megabytes, print_table, scratch

PLAIN = 'behavior plain\nrule "Plain" { check "no force" never Bash(command contains "--force") }\n'


def _calls(name: str) -> list[tuple[str, Json]]:
    path = f"/srv/shop/src/{name}.py"
    return [
        ("Bash", {"command": f"grep -rn {name} src tests | head -20"}),
        ("Read", {"file_path": path}),
        ("Read", {"file_path": f"/srv/shop/tests/test_{name}.py"}),
        ("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}),
        ("Bash", {"command": f"cd /srv/shop && uv run pytest tests/test_{name}.py -q 2>&1 | tail -20"}),
        ("Bash", {"command": f"git add -A && git commit -m 'Fix {name}'"}),
    ]


def _session(number: int) -> Iterator[Json]:
    output = "a line of source or of output, some fifty characters\n" * 60 + "4 passed in 0.1s"
    calls = [call for task in range(10) for call in _calls(f"part_{number}_{task}")]
    for place, (tool, arguments) in enumerate(calls):
        call = {"type": "tool_use", "id": f"t{place}", "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": f"t{place}", "content": output}
        for role, block in (("assistant", call), ("user", result)):
            line = {"type": role, "sessionId": f"s{number}", "uuid": f"{role}{number}-{place}", "cwd": "/srv/shop"}
            yield line | {"message": {"role": role, "content": [block]}}


def _row(folder: Path, sessions: Path, name: str) -> list[object]:
    plain, pack = (bjc("judge", folder / judge, sessions, "--json", "--no-fail") for judge in ("plain.bj", "pack"))
    ratio = pack.cpu_seconds / plain.cpu_seconds
    times = [f"{cost.cpu_seconds:.2f} s" for cost in (plain, pack)]
    return [name, f"{megabytes(sessions):.1f} MB", *times, f"{ratio:.2f}", at_most(ratio, 2)]


def _rows(folder: Path) -> Iterator[list[object]]:
    for given in sys.argv[1:]:
        yield _row(folder, Path(given), "Given")
    for count in () if sys.argv[1:] else (1, 200):
        (sessions := folder / str(count)).mkdir()
        for number in range(count):
            write_lines(sessions / f"s{number}.jsonl", _session(number))
        yield _row(folder, sessions, f"{count} of 60 calls")


def main() -> None:
    with scratch() as folder:
        (folder / "plain.bj").write_text(PLAIN)
        bjc("init", "--pack", "coding", folder / "pack", repeats=1)
        print_table(["Sessions", "Size", "One rule, CPU", "The pack, CPU", "Ratio", "Target"], _rows(folder))
