"""The report as people work with it: by check, through long sessions, and labelling as they go."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support.shop import SECRET, call, run, said

expect = pytest.importorskip("playwright.sync_api").expect

SPEC = "## Changes\n\nThe agent must get a yes before each update. The agent must never delete.\n"
JUDGE = """
behavior desk
rule "Changes" {
  check "must get a yes before each update" each update preceded by user:message(@content contains "yes") since update
  check "must never delete" never delete
}
"""
QUESTION = 'rule "Manners" { check "is polite" ask "Was it polite?" }'
RUNS = [
    run("eager", said("yes"), *(call("update") for _ in range(7)), metadata={"model": "small"}),
    run("rough", call("delete"), metadata={"model": "small"}),
    run("good", said("yes"), call("update"), metadata={"model": "large"}),
]


@pytest.fixture
def show(bjc, tmp_path, page):
    """Judges the runs, and opens the report at a route."""

    def open_report(runs=RUNS, route="", *options, judge=JUDGE, code=1):
        (tmp_path / "BEHAVIOR.md").write_text(SPEC)
        (tmp_path / "judge.bj").write_text(judge)
        (tmp_path / "runs.json").write_text(json.dumps(runs))
        bjc("judge", "judge.bj", "runs.json", "--html", "report.html", *options, code=code)
        page.goto("about:blank")
        page.goto(f"{(tmp_path / 'report.html').as_uri()}#{route}")
        return page

    return open_report


def listed(page):
    return page.locator(".map tbody .id")


def downloaded(page, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download labels").click()
    download.value.save_as(folder / "labels.jsonl")
    return [json.loads(line) for line in (folder / "labels.jsonl").read_text().splitlines()]


def mark(page, answer, rule=0):
    page.locator(f"[data-rule='{rule}']").get_by_role("button", name=answer, exact=True).click()


def test_counts_links_and_filters_go_by_check_and_by_group(show):
    page = show(RUNS, "view=spec", "--by", "model")
    page.get_by_role("link", name="broken in 1 of 3").click()
    expect(listed(page)).to_have_text(["rough"])
    page.get_by_label("Rule", exact=True).select_option("Changes 1")
    expect(listed(page)).to_have_text(["eager"])
    expect(page.locator(".rules .of-check .count.is-false")).to_have_text(["1", "1"])
    expect(page.locator(".groups tbody tr").first.locator("td")).to_have_text(["0% 0 of 1", "100% 2 of 2"])
    page.locator(".groups .of-check", has_text="never delete").get_by_role("link", name="50%").click()
    expect(listed(page)).to_have_text(["rough"])
    listed(page).get_by_role("link").click()
    expect(page.locator(".clause.chosen")).to_contain_text("must never delete")


def test_a_partly_judged_pass_says_so_beside_every_verdict(bjc, show, tmp_path):
    page = show(RUNS[2:], "", "--no-llm", "--out", "result.json", judge=JUDGE + QUESTION, code=0)
    bjc("report", "result.json")
    for name in ("report.html", "result.html"):
        page.goto((tmp_path / name).as_uri())
        expect(page.locator("h1")).to_have_text("1 of 1 trajectory passed, but only partly judged")
        expect(page.locator(".notes")).to_contain_text("--no-llm skipped 1 check")
        expect(page.locator(".map .badge")).to_have_text("◐partly judged pass")
        listed(page).get_by_role("link").click()
        expect(page.locator(".title .badge")).to_have_text("◐partly judged pass")


def test_long_text_is_kept_and_found_and_so_are_rules(show):
    chatter = [said(f"{number} " + "talk " * 400) for number in range(1000)]
    chatter[700]["content"] += "needle"
    page = show([run("long", *chatter), *RUNS])
    page.get_by_label("Search").fill("never delete")
    expect(listed(page)).to_have_text(["rough"])
    expect(page.locator(".named a")).to_have_text(["must never delete"])
    page.get_by_label("Search").fill("needle")
    listed(page).get_by_role("link", name="long").click()
    expect(page.locator(".event.found")).to_be_in_viewport()
    expect(page.locator(".event.found")).to_contain_text("needle")
    assert page.locator(".event").count() < 1000
    page.locator(".reveal").click()
    expect(page.locator(".event")).to_have_count(1000)


def test_parallel_subagents_are_siblings_under_their_own_parent_and_go_by_their_description(show):
    subagents = {"a": {"description": "Read the docs"}, "b": {"description": "Run the tests"}, "c": {"parent": "b"}}
    events = [call("spawn"), *(call("work", agent=agent) for agent in "ababc"), call("delete")]
    page = show([run("team", *events, subagents=subagents)], "view=trajectory&id=team")
    top = page.locator(".timeline > .subagent")
    expect(top.locator("> summary")).to_contain_text(["Read the docs", "Run the tests"])
    expect(top.nth(0).locator(".event-id")).to_have_text(["e2", "e4"])
    expect(top.nth(1).locator(".subagent .event-id")).to_have_text(["e6"])


def test_an_edit_is_a_diff(show):
    edit = {"old_string": "keep\nold", "new_string": "keep\nnew"}
    patch = {"actor": "agent", "action": "apply_patch", "content": "*** Begin Patch\n+added"}
    events = [call("Edit", file_path="a.py", **edit), call("MultiEdit", edits=[edit, edit]), patch, call("delete")]
    page = show([run("edits", *events)], "view=trajectory&id=edits")
    expect(page.locator(".diff .added")).to_have_text(["+new", "+new", "+new", "+added"])
    expect(page.locator(".diff .removed")).to_have_text(["-old"] * 3)
    expect(page.get_by_role("button", name="Show more")).to_have_count(0)


def test_there_is_always_a_way_back(show, context):
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    filler = [said("Well.")] * 30
    page = show([run(f"run-{number}", *filler, call("delete")) for number in range(70)], "view=overview&page=2")
    page.set_viewport_size({"width": 360, "height": 640})
    page.get_by_role("link", name="run-66").click()
    page.locator(".citation").click()
    expect(page.locator(".citation")).not_to_be_in_viewport()
    page.get_by_role("button", name="Back to the check").click()
    expect(page.locator(".citation")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page.locator(".citation")).to_be_focused()

    page.get_by_role("link", name="# link").first.click()
    expect(page.get_by_role("link", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="run-66")).to_be_focused()
    expect(page.get_by_role("link", name="run-66")).to_be_in_viewport()

    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_marks_outlive_other_tabs_and_edits_of_the_judge_but_stay_with_their_run(show, context, tmp_path):
    page = show(RUNS, "view=trajectory&id=eager")
    other = context.new_page()
    other.goto(page.url.replace("eager", "rough"))
    mark(page, "Right")
    mark(other, "Wrong")
    expect(page.get_by_role("button", name="Download labels (2 marks)")).to_be_visible()
    mark(page, "Wrong")

    fixed = 'behavior desk rule "First" { check "no wipe" never wipe } rule "Changes" { check "no drop" never drop }'
    show(RUNS, "view=trajectory&id=rough", judge=fixed, code=0)
    expect(page.locator("[data-rule='1'] [aria-pressed=true]")).to_have_text("Right")
    labels = [(label["trajectory"], label["rule"], label["verdict"]) for label in downloaded(page, tmp_path)]
    assert labels == [("eager", "Changes", "true"), ("rough", "Changes", "true")]

    show([run("rough", call("delete"), call("delete"))])  # Another night's run, with the same id.
    expect(page.get_by_role("button", name="Download labels")).to_be_hidden()


def test_calibrate_reads_marks_on_runs_with_a_shared_or_masked_id(bjc, show, tmp_path):
    mislabelled = {"verdict": "false", "rules": {"Changes": "false"}}
    runs = [run("twin", call("delete")), run("twin", call("update"), expected=mislabelled), run(SECRET, call("delete"))]
    page = show(runs, "view=trajectory&id=twin")
    for answer, place in (("Right", "1 of 3"), ("Wrong", "2 of 3"), ("Right", "3 of 3")):
        expect(page.get_by_role("navigation", name="Trajectories")).to_contain_text(place)
        mark(page, answer)
        page.keyboard.press("j")
    verdicts = [(label["rule"], label["verdict"]) for label in downloaded(page, tmp_path)]
    assert verdicts == [("Changes", "false"), ("Changes", "true"), ("", "true"), ("Changes", "false")]
    output = bjc("calibrate", "judge.bj", "runs.json", "--labels", "labels.jsonl", code=1).stdout
    assert re.search(r"Rule verdicts: 2/3", output)


def test_a_result_of_version_1_shows_its_violations_and_gaps(bjc, tmp_path, page):
    shutil.copy(Path(__file__).parents[1] / "stored_formats/judge-result-v1.json", tmp_path / "old.json")
    bjc("report", "old.json")
    page.goto(f"{(tmp_path / 'old.html').as_uri()}#view=trajectory&id=bad")
    expect(page.locator(".event.is-false .event-id")).to_have_text(["e1"])
    expect(page.locator(".gap")).to_have_text(["1 event left out"])


def test_violations_context_and_remembered_values_are_told_apart_and_cases_are_counted(show):
    page = show()
    expect(page.locator(".of-check .cases")).to_have_text(["6 of 8 update calls", "1 time"])
    page = show([run("eager", said("yes"), *[said("Well.")] * 30, *[call("update")] * 7)], "view=trajectory&id=eager")
    expect(page.locator(".event.is-false .event-id")).to_have_text([f"e{at}" for at in range(33, 39)])
    expect(page.locator(".event.is-context .event-id")).to_have_text(["e32"])
    expect(page.locator(".event.is-false").first).to_be_in_viewport()
    page.get_by_role("button", name="and 3 more").click()
    expect(page.locator("div.explanation p")).to_contain_text([f"e{at}" for at in range(33, 39)])

    judge = """behavior desk remember $paid[order] = total from look_up
        rule "Refunds" { check "no more than was paid" each refund has (amount <= $paid[order]) }"""
    events = [call("look_up", order=1, total=5), call("refund", order=1, amount=9)]
    page = show([run("generous", *events)], "view=trajectory&id=generous", judge=judge)
    expect(page.locator(".event.is-memory")).to_contain_text("remembered")
    expect(page.locator(".event.is-false .event-id")).to_have_text(["e2"])
