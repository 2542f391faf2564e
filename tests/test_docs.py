"""Runs what the manual shows: its `sh` blocks as commands, and the files that it says to save."""

import os
import pydoc
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bjc as library

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)(?:^Save this as `(?P<file>[^`]+)`:\n\n)?^```(?P<language>\w*)\n(?P<body>.*?)^```$")
PAGES_OF_PROGRAMS = ("library.md", "module.md")


def blocks(page):
    return list(BLOCK.finditer(page.read_text(encoding="utf-8")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_programs_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(command, code=0):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == code, f"{command[-1]}\n{done.stdout}{done.stderr}"

    for block in blocks(page):
        if block["file"]:
            (tmp_path / block["file"]).parent.mkdir(exist_ok=True)
            (tmp_path / block["file"]).write_text(block["body"], encoding="utf-8")
        elif block["language"] == "python" and page.name in PAGES_OF_PROGRAMS:
            run([sys.executable, "-c", block["body"]])
        elif block["language"] == "sh":
            for line in block["body"].splitlines():
                run(["sh", "-c", line], int(found[1]) if (found := re.search(r"# exits (\d)", line)) else 0)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_shows_a_real_judge_and_verdict(bjc):
    judge, verdict = (block["body"] for block in blocks(ROOT / "README.md")[:2])
    example = "examples/car-rental"
    assert all(line in (ROOT / example / "judge.bj").read_text() for line in judge.splitlines())
    assert verdict in bjc("judge", example, f"{example}/traces", "--no-llm", code=1, cwd=ROOT).stdout


@pytest.mark.parametrize("name", library.__all__)
def test_each_public_name_has_help(name):
    assert name in pydoc.render_doc(getattr(library, name))
