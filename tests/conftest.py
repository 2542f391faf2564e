import os
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

SETTINGS = ("BJC_", "OPENAI_", "BRAINTRUST_", "ANTHROPIC_", "GROQ_", "OPENROUTER_", "GITHUB_", "EVALGATE_", "INPUT_")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test sees the developer's keys, cache or `.env`."""
    for name in list(os.environ):
        if name.startswith(SETTINGS) and not name.startswith("BJC_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("BJC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("BJC_STATE_DIR", str(tmp_path_factory.mktemp("state")))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture
def bjc(tmp_path):
    """Runs the real command line in `tmp_path`, and checks that it ends with `code` and no traceback."""

    def run(*arguments, code=0, stdin="", env=None, cwd=tmp_path):
        done = subprocess.run(
            [sys.executable, "-m", "bjc", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env={**os.environ, **(env or {})},
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


def pytest_sessionstart():
    # A background job ignores Ctrl-C, and so would the processes that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
