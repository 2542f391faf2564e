import pytest

from bjc import compare
from bjc.gate.github import publish
from bjc.gate.report import comparison_report
from tests.support.suites import case, run, save, suite


def post(says, ids=("a",), name="demo"):
    base, head = (run(*(case(id, text) for id in ids), name=name) for text in ("hello", says))
    return publish(comparison_report(compare(base, head)))


@pytest.mark.parametrize("login", [None, "maintainer"])
def test_each_suite_keeps_one_comment_and_edits_only_its_own(github, login):
    github.login = login
    github.comments += [{"id": number, "body": "Nice.", "user": None} for number in range(230)]
    post("bye")
    copied = github.comments[230] | {"id": 3, "user": {"login": "other[bot]"}}
    github.comments[3] = dict(copied)
    post("bye", name="second")
    post("hello")
    assert github.comments[3] == copied
    assert ["**PASS**" in comment["body"] for comment in github.comments[230:]] == [True, False]


def test_a_long_report_loses_whole_rows(github):
    post("bye", [f"{number} 🦊 | <b> @team" for number in range(2000)])
    [body] = (comment["body"] for comment in github.comments)
    rows = [line for line in body.splitlines() if "🦊" in line]
    assert 60_000 < len(body.encode()) < 65_536
    assert {row.replace(r"\|", "").count("|") for row in rows} == {7}
    assert f"{2000 - len(rows):,} more rows" in body
    assert "<b>" not in body
    assert "@team" not in body
    assert github.summary.read_text(encoding="utf-8").count("🦊") == 2000


def test_a_refused_post_warns_and_leaves_the_verdict(bjc, github, tmp_path):
    github.read_only = True
    run().save(tmp_path / "base.json")
    done = bjc("compare", save(tmp_path / "s.json", suite()), "--base", "base.json", "--comment")
    assert "warning: no comment was posted: HTTP Error 403" in done.stderr
    assert "**PASS**" in github.summary.read_text()


def test_the_pull_request_may_come_from_the_event(github, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_REF", "refs/heads/main")
    assert "needs a pull request" in post("bye")[0].message
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(save(tmp_path / "event.json", {"pull_request": {"number": 7}})))
    post("bye")
    assert len(github.comments) == 1
