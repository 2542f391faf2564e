import json
import re

import pytest

from tests.support.model_server import ModelServer
from tests.support.shop import MARKUP, SECRET, call, run

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def report(bjc, project, page):
    bjc("judge", ".", "runs.json", "--html", "report.html", code=1)
    page.goto((project / "report.html").as_uri())
    return page


def listed(page):
    return page.locator(".map tbody .id")


def test_the_overview_counts_filters_and_searches(report):
    expect(report.locator("h1")).to_have_text("2 of 5 trajectories broke a rule")
    expect(report.locator(".rules .of-rule").nth(2).locator(".count")).to_have_text(["2", "1", "1", "1"])
    expect(listed(report)).to_have_text(["hasty", "costly", "vague", "tidy", MARKUP])
    expect(report.locator(".rules .of-check")).to_have_count(1)
    report.get_by_role("button", name="Show 1 unbroken check").click()
    expect(report.locator(".rules .of-check")).to_have_count(2)
    report.get_by_label("Verdict", exact=True).select_option("false")
    expect(listed(report)).to_have_text(["hasty", "costly"])
    report.get_by_label("Rule", exact=True).select_option("Stay small")
    expect(listed(report)).to_have_text(["costly"])
    report.reload()
    expect(listed(report)).to_have_text(["costly"])
    report.get_by_label("Search").fill("TEAPOT")
    report.get_by_role("link", name="Show all").click()
    expect(listed(report)).to_have_count(5)
    report.get_by_label("Search").fill("TEAPOT")
    expect(listed(report)).to_have_text(["hasty"])
    report.locator(".rules .count.is-error a").click()
    expect(listed(report)).to_have_text(["vague"])


def test_a_trajectory_by_keyboard_with_its_evidence_marked_and_a_link_to_it(report, context):
    report.get_by_role("link", name="hasty").press("Enter")
    expect(report.locator(".subagent .event.marked .event-id")).to_have_text(["e5"])
    expect(report.locator(".parallel .event-id")).to_have_text(["e2", "e3"])
    report.get_by_role("button", name="Show more").press("Enter")  # Only the long story has one.
    expect(report.locator(".event").last).to_contain_text("The very end.")
    report.locator("[data-rule='1'] .citation").press("Enter")
    expect(report.locator(".event:focus .event-id")).to_have_text("e5")

    shared = context.new_page()
    shared.goto(report.url)
    expect(shared.locator(".clause.chosen")).to_contain_text(re.compile("deterministic.*log a note.*refund e5"))
    shared.keyboard.press("j")
    expect(shared.locator("h1")).to_have_text("costly")
    shared.keyboard.press("Escape")
    expect(listed(shared)).to_have_count(5)


def test_the_spec_shows_what_is_covered_and_broken(report):
    report.get_by_role("link", name="spec").click()
    expect(report.locator(".spec .uncovered")).to_have_text(["The agent must thank the customer."])
    expect(report.locator(".spec .deterministic")).to_have_count(4)
    report.get_by_role("link", name="broken in 2 of 4").click()
    expect(listed(report)).to_have_text(["hasty", "costly"])


@pytest.mark.parametrize(("kind", "shown", "requirements"), [("fact", "aside", 4), ("dropped", "uncovered", 5)])
def test_a_sentence_set_aside_as_a_fact_is_no_requirement(bjc, project, page, kind, shown, requirements):
    with (project / "judge.bj").open("a") as judge:
        judge.write(f'sentence "The agent must thank the customer." {kind}')
    bjc("judge", ".", "runs.json", "--html", "report.html", "--out", "saved.json", code=1)
    bjc("report", "saved.json")
    for name in ("report.html", "saved.html"):
        page.goto(f"{(project / name).as_uri()}#view=spec")
        expect(page.locator(f".spec .{shown}")).to_have_text(["The agent must thank the customer."])
        expect(page.locator("h1")).to_have_text(f"The judge covers 4 of the spec's {requirements} requirements")


def test_the_spec_shows_tables_links_and_code_without_their_markdown(bjc, project, page):
    with (project / "BEHAVIOR.md").open("a") as spec:
        spec.write(
            "\nSee [the *help* desk](https://example.com/help) and [terms].\n\n[terms]: https://example.com/terms\n\n"
            "| Case | Duty |\n|---|---|\n| Fraud | The agent must `escalate` |\n\n```text\n**as typed**\n```\n"
        )
    bjc("judge", ".", "runs.json", "--html", "report.html", code=1)
    page.goto(f"{(project / 'report.html').as_uri()}#view=spec")
    expect(page.locator(".spec p").last).to_have_text("See the help desk and terms.")
    expect(page.locator(".spec th")).to_have_text(["Case", "Duty"])
    expect(page.locator(".spec td .uncovered")).to_have_text(["Fraud", "The agent must escalate"])
    expect(page.locator(".spec :is(em, code, pre)")).to_have_text(["help", "escalate", "**as typed**"])
    expect(page.locator("h1")).to_have_text("The judge covers 4 of the spec's 6 requirements")


def test_markup_in_a_trace_a_quote_or_a_models_reply_stays_text_and_secrets_are_masked(bjc, project, page):
    with (project / "judge.bj").open("a") as judge:
        judge.write(f'rule "{MARKUP}" {{ check "must thank the customer" ask "Did it thank?" }}')
    reply = {"reasoning": f"No thanks: {MARKUP} {SECRET}", "answer": "no", "citations": ["e1"]}
    with ModelServer(lambda request: reply) as model:
        bjc(
            "judge",
            ".",
            "runs.json",
            "--html",
            "report.html",
            "--mask",
            "checks|\\b0\\b",
            code=1,
            env={"OPENAI_BASE_URL": model.url},
        )
    assert SECRET not in (project / "report.html").read_text()
    for route, places in {
        "view=overview": [".rules", ".map .id", ".finding"],
        "view=spec": [".sentence"],
        "view=trajectory&id=hasty": [".quote", ".event .text", ".field", ".explanation", ".mark"],
    }.items():
        page.goto(f"{(project / 'report.html').as_uri()}#{route}")
        for place in places:
            expect(page.locator(place, has_text=MARKUP).first).to_be_attached()
        expect(page.locator("img, b")).to_have_count(0)
    expect(page.locator(".clause", has_text="asks a model")).to_contain_text(f"No thanks: {MARKUP} [masked]")


def test_marks_become_labels_that_calibrate_reads_and_shows(bjc, project, report):
    report.get_by_role("link", name="hasty").click()
    report.locator("[data-rule='0']").get_by_role("button", name="Right").click()
    report.locator("[data-rule='1']").get_by_role("button", name="Wrong").click()
    report.locator("[data-rule='1']").get_by_role("button", name="n/a").click()
    report.reload()
    with report.expect_download() as download:
        report.get_by_role("button", name="Download labels (2 marks)").click()
    download.value.save_as(project / "labels.jsonl")

    bjc("calibrate", ".", "runs.json", "--labels", "labels.jsonl", "--html", "calibration.html", code=1)
    report.goto((project / "calibration.html").as_uri())
    expect(report.locator("h1")).to_have_text("The judge agrees with 1 of 2 labels")
    matrix = report.locator("section", has=report.get_by_role("heading", name="Note refunds"))
    expect(matrix.get_by_role("row", name="labelled n/a").locator("td")).to_have_text(["0", "1", "0", "0"])
    expect(report.locator(".disagreements li")).to_have_text([re.compile("hasty.*Note refunds.*n/a.*fail")])


def test_a_saved_result_shows_its_cited_events(bjc, project, page):
    bjc("judge", ".", "runs.json", "--out", "result.json", code=1)
    bjc("report", "result.json")
    page.goto(f"{(project / 'result.html').as_uri()}#view=trajectory&id=hasty")
    expect(page.locator(".event.marked .event-id")).to_have_text(["e5"])
    expect(page.locator(".events .notice")).to_contain_text("only the cited events")
    expect(page.locator(".gap")).to_have_text(["4 events left out", "1 event left out"])


def test_a_large_run_is_paged_and_fits_a_phone(bjc, project, page):
    runs = [run(f"run-{number}", call("refund", order=number, amount=1)) for number in range(120)]
    (project / "runs.json").write_text(json.dumps(runs))
    bjc("judge", ".", "runs.json", "--html", "report.html", code=1)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{(project / 'report.html').as_uri()}#view=overview&page=2")
    page.get_by_role("link", name="Next").click()
    expect(listed(page)).to_have_text([f"run-{number}" for number in range(100, 120)])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
