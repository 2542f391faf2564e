"""The review as people work with it: after a spec edit, with many runs, by accident, and in two tabs."""

import json
import re

import pytest

from bjc_grammar.printer import print_form
from bjc_grammar.read import read_judge
from tests.support.shop import JUDGE, RUNS, call, run, said

expect = pytest.importorskip("playwright.sync_api").expect

LIMIT = "Each refund must be at most 200."
OWN_JUDGE = f"""\
behavior shop
rule "Limits" {{
  check "{LIMIT}"
    each refund has (amount <= 200, order exists)
    drafted reviewed
  source "{LIMIT}"
}}
"""


def ready(page, step=None):
    """Goes to a card, and waits until it takes answers."""
    if step is not None:
        page.evaluate("step => location.hash = step", str(step))
        expect(page.locator(".stage")).to_have_attribute("data-step", str(step))
    expect(page.locator(".stage[data-step]:not([inert])")).to_be_visible()
    return page


def click(page, name):
    page.get_by_role("button", name=name).click()


def write(page, terminal, project):
    click(ready(page, "confirm"), "Write it")
    expect(page.locator("h1")).to_have_text("Confirmed")
    terminal.end()
    return [check for rule in read_judge(project / "judge.bj").rules for check in rule.checks]


def respec(project, text):
    (project / "judge.bj").write_text(OWN_JUDGE)
    (project / "BEHAVIOR.md").write_text(f"---\nname: shop\ndescription: A shop.\n---\n\n## Limits\n\n{text}\n")


def test_a_reworded_check_is_asked_about_with_both_wordings(review, project, page):
    respec(project, LIMIT.replace("200", "800"))
    terminal = review()
    page.goto(terminal.link())
    expect(ready(page, "confirm").locator(".lines .notice", has_text="Reworded")).to_contain_text("error")
    page.locator(".lines li", has_text="order exists").get_by_role("link", name="Change").click()
    expect(page.locator(".rewording :is(del, ins)")).to_have_text(["200", "800"])
    expect(page.locator(".samples .bar")).to_have_attribute("aria-label", re.compile("1 fail"))
    click(page, "Edit")
    page.get_by_role("textbox").fill("each refund has (amount <= 800, order exists)")
    click(page, "Use this")
    expect(page.get_by_role("status")).to_contain_text("1 of")
    checks = write(page, terminal, project)
    assert "each refund has (amount <= 800, order exists)" in [print_form(check.form) for check in checks]
    assert not any(check.reworded or "200" in check.quote for check in checks)


def test_a_retired_edit_is_pointed_out_and_can_be_kept(review, project, page):
    successor = "Money that goes back to a buyer should stay small."
    respec(project, f"The agent must be brief. {successor}")
    terminal = review()
    page.goto(terminal.link())
    page.locator(".contents a", has_text="at most 200").click()
    expect(page.locator(".notice", has_text="Retired")).to_be_visible()
    click(ready(page), "Keep")
    expect(page.get_by_role("alert")).to_contain_text("choose the sentence")
    page.get_by_label("The sentence to keep it for").select_option(successor)
    click(page, "Keep")
    expect(page.get_by_role("status")).to_contain_text("1 of")
    kept = [(check.quote, print_form(check.form)) for check in write(page, terminal, project)]
    assert (successor, "each refund has (amount <= 200, order exists)") in kept
    assert "Retired" not in (project / "judge.bj").read_text()


def test_a_retired_edit_of_a_deleted_section_can_move_to_another_in_the_terminal(review, project):
    respec(project, "")
    (project / "BEHAVIOR.md").write_text("---\nname: shop\n---\n\n## Money\n\nPayouts should stay small.\n")
    output = review("--no-web").type("k", "1", "k", "1", "y").end()
    [rule] = read_judge(project / "judge.bj").rules
    kept = {print_form(check.form): check.quote for check in rule.checks}
    assert (rule.name, kept["each refund has (amount <= 200, order exists)"]) == ("Money", "Payouts should stay small.")
    assert "Retired: its sentence is gone" in output


def test_the_sentence_most_like_a_retired_checks_own_is_offered_first(review, project):
    successor = "Finance should sign off every refund above the usual sums."
    respec(project, f"The agent must be brief. {successor}")
    review("--no-web").type("k", "k", "k", "1", "y").end()
    [rule] = read_judge(project / "judge.bj").rules
    assert [check.quote for check in rule.checks if "200" in print_form(check.form)] == [successor]


def test_every_failing_undecided_and_mislabelled_run_opens_on_its_events(review, project, page):
    label = {"rules": {"Stay small": "true"}}
    chatter = [said("Well.")] * 40
    costly = [run(f"costly-{n}", *chatter, call("refund", order=n, amount=300 + n), expected=label) for n in range(8)]
    (project / "runs.json").write_text(json.dumps([*costly, RUNS[3]]))
    page.goto(review().link())
    failing, undecided, mislabelled = (ready(page, 4).locator(".runs").nth(at) for at in range(3))
    click(failing, "Show all 8")
    failing.get_by_text("costly-7").click()
    expect(failing.locator(".event.is-false")).to_contain_text("amount: 307")
    assert failing.locator(".run-events").evaluate("pane => pane.scrollTop") > 0
    undecided.get_by_text("vague").click()
    expect(undecided.locator(".event.is-error .event-id")).to_have_text("e2")
    expect(mislabelled.locator("summary").first).to_contain_text("costly-0labelled pass")

    click(page, "Make it a question")
    expect(page.locator(".counts")).to_contain_text("8 labels cannot be compared without a model")
    expect(page.locator(".badge.is-true")).to_have_count(0)
    page.get_by_role("textbox").fill('Is it "small"?')
    click(page, "Use this")
    expect(ready(page, "confirm").locator(".question")).to_have_text('Is it "small"?')
    expect(page.locator(".lines .notice", has_text="erase_ledger")).to_be_visible()


def test_the_editor_completes_names_keeps_its_text_and_shows_the_outcome_under_the_field(review, project, page):
    memory = "behavior shop\nremember $seen[order] = true from look_up\n"
    (project / "judge.bj").write_text(JUDGE.replace("behavior shop\n", memory))
    page.set_viewport_size({"width": 380, "height": 520})
    page.goto(review().link())
    click(ready(page, 4), "Edit")
    field = page.get_by_role("textbox")
    field.fill("")
    for typed in ("each ref", " has (amo", " < 50, $se"):
        page.keyboard.type(typed)
        page.keyboard.press("Tab")
    expect(field).to_have_value("each refund has (amount < 50, $seen")
    expect(page.get_by_role("alert")).to_be_in_viewport()

    ready(page, 0).reload()
    expect(ready(page, 4).get_by_role("textbox")).to_have_value("each refund has (amount < 50, $seen")
    field.fill("each refund has ($seen[order] exists)")
    expect(page.locator(".counts")).to_contain_text("3 fail")
    expect(page.locator(".counts")).to_be_in_viewport()
    expect(page.locator(".diagram .memory")).to_contain_text("$seen")
    click(page, "Use this")
    expect(page.get_by_role("status")).to_have_text("1 of 5 answered")
    click(ready(page, 4), "Go back to the draft")
    expect(page.locator(".source .code")).to_have_text("each refund has (amount <= 200)")
    expect(page.get_by_role("status")).to_have_text("0 of 5 answered")


def test_a_double_click_or_a_held_key_answers_one_card(review, page):
    page.goto(review().link())
    ready(page, 0).get_by_role("button", name="Keep").dblclick(delay=120)
    expect(page.locator(".stage:not([inert])")).to_have_attribute("data-step", "1")
    for _ in range(25):
        page.keyboard.down("k")
        page.wait_for_timeout(30)
    expect(ready(page).get_by_role("status")).to_have_text("2 of 5 answered")


def test_a_tab_writes_only_what_it_shows_and_says_if_nothing_was_written(review, project, context, page):
    terminal = review()
    page.goto(terminal.link())
    other = context.new_page()
    other.goto(page.url)
    ready(page, "confirm")
    click(ready(other, 4), "Drop")
    expect(other.get_by_role("status")).to_have_text("1 of 5 answered")
    click(page, "Write it")
    expect(page.get_by_role("alert")).to_contain_text("changed in another tab")
    expect(page.locator(".lines .dropped")).to_contain_text("at most 200")

    (project / "judge.bj").write_text(JUDGE + "# Mine.\n")
    click(page, "Write it")
    expect(page.locator(".ended")).to_contain_text(re.compile("Nothing was written.*changed during the review"))
    terminal.end(code=2)


def test_a_long_policy_has_a_filter_and_subheadings_and_its_non_rules_can_be_overruled(review, project, page):
    with (project / "BEHAVIOR.md").open("a") as spec:
        spec.write(
            "\n## Vouchers\n\nThe agent must honour vouchers.\n\n"
            "### Gift cards\n\nThe agent must never sell a gift card. Gift cards come in blue.\n"
        )
    terminal = review()
    page.goto(terminal.link())
    page.get_by_label("Filter the cards").fill("verify customer")
    expect(page.locator(".links h2")).to_have_text(["Verify first", "Finish"])
    page.get_by_label("Filter the cards").fill("sell")
    page.locator(".links a").first.click()
    expect(page.locator("h1")).to_contain_text("Gift cards")

    click(ready(page, "sentences").locator("li", has_text="come in blue"), "This is a rule")
    expect(page.locator("li", has_text="come in blue")).to_contain_text("a rule, you say")
    assert "Gift cards come in blue." in [check.quote for check in write(page, terminal, project)]


def test_a_check_on_acts_is_drawn_and_tried_on_a_coding_agents_calls(review, project, page):
    (project / "judge.bj").write_text(JUDGE.replace("never erase_ledger", 'count @run("git push") <= 1 per turn'))
    pushes = [call("Bash", command=command) for command in ("git push", "cd app && git push -u")]
    (project / "runs.json").write_text(json.dumps([run("pushy", said("Ship it."), *pushes)]))
    page.goto(review().link())
    expect(ready(page, 3).locator(".diagram .box")).to_have_text(
        ["a turn starts", 'at most 1@run("git push")', "it ends"]
    )
    page.locator(".failure").get_by_text("pushy").click()
    expect(page.locator(".run-events .event.is-false").last).to_contain_text("cd app && git push -u")
