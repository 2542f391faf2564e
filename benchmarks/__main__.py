"""Runs the named benchmarks, or all of them, and prints Markdown."""

import os
import platform
import subprocess
import sys
from importlib import import_module
from tempfile import TemporaryDirectory

NAMES = (
    "throughput",
    "memory",
    "growth",
    "live",
    "formats",
    "commands",
    "semantic",
    "coding",
    "hooks",
    "drafting",
    "gate_noise",
)
"""Each is the function `main` in the module of that name."""


def main(names: list[str]) -> None:
    if names and names[0] in NAMES and not set(names[1:]) & set(NAMES):
        sys.argv[1:] = names[1:]  # What follows a single name is that benchmark's own.
        print(f"## {names[0]}\n\nPython {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}\n")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed bjc does not compile its source at each start.
        with TemporaryDirectory() as cache:
            os.environ["BJC_CACHE_DIR"] = cache
            import_module(f"benchmarks.{names[0]}").main()
    elif set(names) <= set(NAMES):
        for name in names or NAMES:  # A process each, since a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
    else:
        sys.exit(f"usage: python -m benchmarks [{' | '.join(NAMES)}]...")


if __name__ == "__main__":
    main(sys.argv[1:])
