import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.in_process import bjc_in_process  # noqa: F401 - it is the `bjc` fixture here
from tests.support.shop import write_project

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")  # While Playwright runs, no other test can start an event loop.
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=found, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def context(chromium):
    """A script error, a dialog, a breach of the page's policy or an outside request fails the test."""
    faults = []
    context = chromium.new_context(viewport={"width": 1280, "height": 800})
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    context.on("request", lambda sent: re.match(r"file:|blob:|http://127.0.0.1:", sent.url) or faults.append(sent.url))
    yield context
    context.close()
    assert faults == []


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture
def project(tmp_path):
    write_project(tmp_path)
    return tmp_path


class Terminal:
    """`bjc compile --review` with a terminal for its input."""

    def __init__(self, folder, arguments):
        self.keyboard, terminal = pytest.importorskip("pty").openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "bjc", "compile", "BEHAVIOR.md", "--review", *arguments],
            stdin=terminal,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            cwd=folder,
            env={**os.environ, "BROWSER": "true", "COLUMNS": "120"},
        )
        os.close(terminal)

    def link(self):
        seen = []
        for line in self.process.stdout:
            if found := re.search(r"http://\S+", line):
                return found[0]
            seen.append(line)
        raise AssertionError("".join(seen))

    def type(self, *lines):
        os.write(self.keyboard, "".join(f"{line}\n" for line in lines).encode())
        return self

    def end(self, code=0):
        output = self.process.communicate(timeout=60)[0]
        assert "Traceback" not in output and self.process.returncode == code, output
        return output


@pytest.fixture
def review(project):
    started = []

    def start(*arguments, samples=("runs.json",)):
        started.append(Terminal(project, [*samples, *arguments]))
        return started[-1]

    yield start
    for terminal in started:
        with terminal.process:
            terminal.process.kill()
        os.close(terminal.keyboard)
