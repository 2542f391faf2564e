import subprocess
import sys

import pytest

from bjc.commands.outputs import Outputs
from bjc_base.errors import BjcError
from bjc_base.files import write_files
from tests.support.suites import JUDGE, save, trajectory

OPTIONS = {"out": "--out", "html": "--html", "markdown": "--md", "junit": "--junit"}


def test_each_output_replaces_its_own_kind_and_no_other(bjc, tmp_path):
    (tmp_path / "judge.bj").write_text(JUDGE)
    log = save(tmp_path / "log.json", trajectory("one", "verify", "refund", "note"))
    bjc("judge", "judge.bj", log, *(f"{option}={kind}" for kind, option in OPTIONS.items()))
    lookalikes = {
        "notes.md": "## Notes\n\n**NB** Keep these.\n",
        "guide.md": "# Moving from evalgate\n",
        "page.html": "<!doctype html><meta content=\"default-src 'none'\"><title>Ours</title>",
        "run.jsonl": '{"suite": "smoke", "timestamp": 1, "messages": []}',
    }
    for name, text in lookalikes.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "empty").touch()
    for kind in OPTIONS:
        for name in (kind, "empty", "new"):
            Outputs(**{kind: tmp_path / name}).protect()
        for name in {*OPTIONS, "log.json", "judge.bj", *lookalikes} - {kind}:
            with pytest.raises(BjcError, match="was not replaced"):
                Outputs(**{kind: tmp_path / name}).protect()


def test_a_killed_runs_draft_is_cleared_and_a_living_one_is_not(tmp_path):
    script = (
        "import sys, pathlib, bjc_base.files as f\nwith f.replacing(pathlib.Path('out')): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": tmp_path}
    with (
        subprocess.Popen([sys.executable, "-c", script], **pipes) as killed,
        subprocess.Popen([sys.executable, "-c", script], **pipes) as living,
    ):
        killed.stdout.readline()
        living.stdout.readline()
        killed.kill()
        killed.wait()
        write_files({tmp_path / "other": "text"})
        living.communicate(b"\n")
    assert (living.returncode, sorted(path.name for path in tmp_path.iterdir())) == (0, ["other", "out"])
