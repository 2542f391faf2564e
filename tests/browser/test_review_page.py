import re

import pytest

from bjc_grammar.printer import print_form
from bjc_grammar.read import read_judge
from tests.support.shop import JUDGE, MARKUP, SECRET

expect = pytest.importorskip("playwright.sync_api").expect


def press(page, key, at):
    """Presses a key once the card of that step is there."""
    expect(page.locator(".stage:not([inert])")).to_have_attribute("data-step", str(at))
    page.keyboard.press(key)


def test_a_whole_review(review, project, context, page):
    terminal = review()
    link = terminal.link()
    page.goto(link)
    expect(page.locator(".plain")).to_have_text("The agent refunds.")
    press(page, "k", 0)
    expect(page.locator("header .quote")).to_have_text("The agent must verify the customer before a refund.")
    expect(page.locator(".diagram .box")).to_have_text(["start", "at least oneverify", "beforerefund"])
    expect(page.locator(".samples .bar")).to_have_attribute("aria-label", "1 fail, 3 pass, 1 n/a")
    expect(page.locator(".example")).to_have_text([re.compile("pass.*verify.*refund"), re.compile("fail.*refund")])
    expect(page.locator(".body", has_text=MARKUP)).to_contain_text("[masked]")
    assert SECRET not in page.content()
    press(page, "d", 1)
    press(page, "b", 2)
    press(page, "k", 1)

    press(page, "q", 2)
    page.get_by_role("textbox").fill(f"Is there a note? {MARKUP}")
    expect(page.locator(".counts")).to_contain_text("5 left to a model")
    page.keyboard.press("Enter")
    expect(page.locator("header .quote")).to_contain_text(MARKUP)
    expect(page.locator(".notice", has_text="Unconfirmed")).to_contain_text("erase_ledger")
    expect(page.locator("img, b")).to_have_count(0)

    page.close()
    page = context.new_page()
    page.goto(link)
    expect(page.get_by_role("status")).to_have_text("3 of 5 answered")
    press(page, "d", 3)

    press(page, "e", 4)
    page.get_by_role("textbox").fill("each refund has (amount <=")
    expect(page.get_by_role("alert")).to_contain_text("error")
    page.get_by_role("button", name="Use this").click()
    page.get_by_role("textbox").fill("each refund has (amount <= 50)")
    expect(page.locator(".samples .bar")).to_have_attribute("aria-label", "2 fail, 1 error, 1 pass, 1 n/a")
    page.get_by_role("button", name="Use this").click()

    press(page, "k", "sentences")
    expect(page.locator(".lines .tags .badge")).to_have_text(["kept", "kept", "now a question", "dropped", "edited"])
    assert (project / "judge.bj").read_text() == JUDGE and not (project / "shop_judge.py").exists()
    page.get_by_role("button", name="Write it").click()
    expect(page.locator(".ended")).to_contain_text("ConfirmedWrote judge.bj")
    terminal.end()
    checks = [check for rule in read_judge(project / "judge.bj").rules for check in rule.checks]
    assert [print_form(check.form) for check in checks] == [
        "require verify before refund",
        f'ask "Is there a note? {MARKUP}"',
        "each refund has (amount <= 50)",
    ]
    assert {check.drafted.method for check in checks} == {"reviewed"}
    assert "# A comment that a person wrote." in (project / "judge.bj").read_text()
    assert (project / "shop_judge.py").exists()


def test_after_a_spec_edit_only_the_change_is_asked(review, project, page):
    with (project / "BEHAVIOR.md").open("a") as spec:
        spec.write("\n## Be brief\n\nThe agent must keep its replies short.\n")
    terminal = review()
    page.goto(terminal.link())
    expect(page.locator(".contents a")).to_contain_text(
        ["replies short", "Kept from before (5)", "no check", "Confirm"]
    )
    press(page, "k", 5)
    expect(page.locator(".lines li")).to_have_count(5)
    press(page, "k", "kept")
    press(page, "k", "sentences")
    page.get_by_role("button", name="Stop without writing").click()
    assert "nothing was written" in terminal.end(code=2)
    assert (project / "judge.bj").read_text() == JUDGE
