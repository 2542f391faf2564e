import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bjc.reports.html import rows
from bjc.reports.html.report import HtmlReport, Room
from bjc_base.masking import Masker
from bjc_base.pages.page import page_json
from bjc_compiler.build import build_judge
from bjc_compiler.outline import outline_spec
from bjc_grammar.parse import parse_judge
from bjc_runtime.events import Event, Trajectory
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.saved import JudgeIdentity
from tests.support.shop import SECRET

JUDGE = build_judge(parse_judge('behavior shop rule "No wiping" { check "never wipes the disk" never wipe }'))
IDENTITY = JudgeIdentity("shop", JUDGE.fingerprint, JUDGE.rules)


def written(report, trajectories, path):
    for each in trajectories:
        report.add(JudgedRun(each, JUDGE.judge_events(each.id, each.events, True, None), Masker()))
    report.save(path)
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text())[1])


def trajectory(name, *actions, content=""):
    return Trajectory(name, True, [Event(f"e{at}", "agent", action, content) for at, action in enumerate(actions)])


def test_passing_runs_cannot_crowd_out_findings_and_all_are_counted(tmp_path):
    report = HtmlReport(IDENTITY, Masker())
    report.room_for_others = Room(1e-6, 1e-6, 1e-6, 1e-6)
    runs = [*(trajectory(f"fine-{at}", "look", content="x" * 900) for at in range(5)), trajectory("late", "wipe")]
    data = written(report, runs, tmp_path / "report.html")
    assert [data["run"]["totals"]["runs"][verdict] for verdict in ("true", "false")] == [5, 1]
    kept = {
        row["id"]: [event.get("cut", 0) for event in row["events"]] if "events" in row else None for row in data["rows"]
    }
    assert kept == {"fine-0": [0], "fine-1": [600], "fine-2": [], "fine-3": None, "late": [0]}


@pytest.mark.parametrize("detail", [rows.Detail.BRIEF, rows.Detail.EVIDENCE, rows.Detail.VERDICTS])
def test_a_row_that_is_cut_down_later_equals_one_made_small(detail):
    run = trajectory("long", *["look", "wipe"] * 50, content="word " * 1000)
    run.events[1].metadata = {"path": "/tmp", "note": "n" * 5000}
    judgment = JUDGE.judge_events(run.id, run.events, True, None)

    def made(level):
        return json.loads(rows.RowMaker([1], None, level, level)(JudgedRun(run, judgment, Masker()))[2:])

    for level in list(rows.Detail)[:detail]:
        assert rows.reduce(made(level), detail) == made(detail)


def test_a_huge_run_keeps_the_events_around_its_evidence(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MOST_EVENTS", 150)
    monkeypatch.setattr(rows, "MOST_TEXT", 50_000)
    huge = trajectory("huge", *["look"] * 400, "wipe", *["look"] * 400, content="word " * 200)
    (row,) = written(HtmlReport(IDENTITY, Masker()), [huge], tmp_path / "report.html")["rows"]
    cuts = {event["at"]: event.get("cut", 0) for event in row["events"]}
    assert {0, 399, 400, 401, 800} <= cuts.keys() and len(cuts) <= 150
    assert cuts[400] == 0 < cuts[0]


def test_a_secret_is_masked_before_the_text_is_cut(tmp_path):
    runs = [trajectory(SECRET, SECRET, content=" " * 3985 + SECRET)]
    written(HtmlReport(IDENTITY, Masker()), runs, tmp_path / "report.html")
    assert SECRET[:10] not in (tmp_path / "report.html").read_text()


@given(st.text(st.characters() | st.sampled_from('<!-/"\\')))
def test_data_cannot_end_its_element(text):
    assert b"<" not in page_json(text) and json.loads(page_json(text)) == text


def words(part):
    return "".join(text for text, _ in part["spans"])


def test_the_outline_follows_the_markdown():
    spec = "# Care\n\n> Some background.\n\nThe agent must never:\n\n- lie\n  - at all\n\nIt never wipes\nthe disk.\n"
    blocks = outline_spec(spec, JUDGE.rules)
    assert [(block["kind"], block["depth"], "".join(map(words, block["parts"]))) for block in blocks] == [
        ("heading", 1, "Care"),
        ("paragraph", 0, "Some background."),
        ("paragraph", 0, "The agent must never:"),
        ("item", 1, "lie"),
        ("item", 2, "at all"),
        ("paragraph", 0, "It never wipes\nthe disk."),
    ]
    assert [part["checks"] for block in blocks for part in block["parts"] if part.get("ends")] == [[], [(0, 0)]]


def test_open_hands_the_report_to_the_browser(bjc, project):
    (project / "browser.py").write_text("import sys; open('opened', 'w').write(sys.argv[1])")
    env = {"BROWSER": f"{sys.executable} browser.py %s", "TMPDIR": str(project)}
    subprocess.run(
        [sys.executable, "-m", "bjc", "judge", ".", "runs.json", "--open"], cwd=project, env=os.environ | env
    )
    assert (project / "opened").read_text() == next(project.glob("*/report.html")).as_uri()


def test_report_refuses_what_is_not_a_saved_result(bjc, project):
    assert "--out" in bjc("report", "runs.json", code=2).stderr
    assert not (project / "runs.html").exists()


def test_report_replaces_neither_its_input_nor_another_page(bjc, project):
    bjc("judge", ".", "runs.json", "--out", "index.json", code=1)
    (project / "index.html").write_text("Mine")
    bjc("report", "index.json", code=2)
    bjc("report", "index.json", "--html", "index.json", code=2)
    assert (project / "index.html").read_text() == "Mine" and json.loads((project / "index.json").read_text())


def test_a_spec_that_cannot_be_read_does_not_cost_the_report(bjc, project):
    bjc("compile", "judge.bj")
    (project / "judge.bj").unlink()  # With the judge here, a spec that cannot be compared with it is refused.
    (project / "BEHAVIOR.md").write_text("---\nname: [shop\n---\nThe agent must help.\n")
    bjc("judge", "shop_judge.py", "runs.json", "--html", "report.html", code=1)
    assert "The spec is not shown" in (project / "report.html").read_text()


def test_a_password_in_the_spec_is_masked_though_markup_parts_it_from_its_name(bjc, project):
    with (project / "BEHAVIOR.md").open("a") as spec:
        spec.write("\n## Notes\n\nThe test account has the password: `swordfish`.\n")
    bjc("judge", ".", "runs.json", "--html", "report.html", code=1)
    page = (project / "report.html").read_text()
    assert "The test account" in page and "swordfish" not in page
