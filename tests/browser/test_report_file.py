import json
import re
import sys

from hypothesis import given
from hypothesis import strategies as st

from bjc.reports.html.report import MOST_EVENTS, HtmlReport, Room
from bjc_base.masking import Masker
from bjc_base.pages.page import page_json
from bjc_compiler.load import build_judge
from bjc_compiler.outline import outline_spec
from bjc_grammar.parse import parse_judge
from bjc_runtime.events import Event, Trajectory
from tests.browser.project import SECRET

JUDGE = build_judge(parse_judge('behavior shop rule "No wiping" { check "never wipes the disk" never wipe }'))


def written(report, trajectories, path):
    for each in trajectories:
        report.add(each, JUDGE.judge_events(each.id, each.events, True, None))
    report.write(path)
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text())[1])


def trajectory(name, *actions, content=""):
    return Trajectory(name, True, [Event(f"e{at}", "agent", action, content) for at, action in enumerate(actions)])


def test_passing_runs_cannot_crowd_out_findings_and_all_are_counted(tmp_path):
    report = HtmlReport("shop", JUDGE.rules, Masker())
    report.room_for_others = Room(rows=3, timelines=1, evidence=1)
    runs = [*(trajectory(f"fine-{at}", "look") for at in range(5)), trajectory("late", "wipe")]
    data = written(report, runs, tmp_path / "report.html")
    assert data["run"]["totals"] == {"true": 5, "false": 1}
    detail = {row["id"]: ("results" in row, "timeline" in row) for row in data["rows"]}
    assert detail == {"fine-0": (True, True), "fine-1": (True, False), "fine-2": (False, False), "late": (True, True)}


def test_a_huge_run_keeps_the_events_around_its_evidence(tmp_path):
    huge = trajectory("huge", *["look"] * 4000, "wipe", *["look"] * 4000, content="word " * 100)
    (row,) = written(HtmlReport("shop", JUDGE.rules, Masker()), [huge], tmp_path / "report.html")["rows"]
    kept = {event["at"] for event in row["events"]}
    assert {0, 3999, 4000, 4001, 8000} <= kept and len(kept) <= MOST_EVENTS
    assert row["events"][0]["text"].endswith("more characters left out]")


def test_a_secret_is_masked_before_the_text_is_cut(tmp_path):
    runs = [trajectory(SECRET, SECRET, content=" " * 3985 + SECRET)]
    written(HtmlReport("shop", JUDGE.rules, Masker()), runs, tmp_path / "report.html")
    assert SECRET[:10] not in (tmp_path / "report.html").read_text()


@given(st.text(st.characters() | st.sampled_from('<!-/"\\')))
def test_data_cannot_end_its_element(text):
    assert "<" not in page_json(text) and json.loads(page_json(text)) == text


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
    bjc("judge", ".", "runs.json", "--open", code=1, env=env)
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
    (project / "BEHAVIOR.md").write_text("---\nname: [shop\n---\nThe agent must help.\n")
    bjc("judge", "judge.bj", "runs.json", "--html", "report.html", code=1)
    assert "The spec is not shown" in (project / "report.html").read_text()
