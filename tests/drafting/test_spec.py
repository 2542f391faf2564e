from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bjc_base.errors import BjcError
from bjc_compiler.spec import find_specs, parse_spec, read_spec
from bjc_compiler.spec.quotes import locate
from tests.support.projects import SPEC


def outline(text):
    spec = parse_spec(text, Path("policy.md"))
    return {section.name: [sentence.text for sentence in section.normative] for section in spec.sections}


def test_each_h2_is_a_behavior_and_reasons_do_not_bind():
    assert outline(SPEC) == {
        "Check the card": ["The agent gets a passed card check before it lends a book."],
        "Few renewals": ["The agent renews a loan at most twice.", "The agent greets the reader warmly."],
    }


@pytest.mark.parametrize("form", ["**{}:** ", "**{}**: ", "{}: ", "## {}\n"])
def test_labels_are_sides_of_one_behavior(form):
    parts = {"Intent": "Books come back.", "Execution": "A reminder, once.", "Failure modes": "Nagging."}
    text = "# Reminders\n\n" + "\n\n".join(form.format(label) + words for label, words in parts.items())
    assert outline(text) == {"Reminders": ["A reminder, once.", "Nagging."]}


@pytest.mark.parametrize(
    "sentence",
    [
        "A promise to pay does not count.",
        "Each loan is one occurrence.",
        "A session with no loans satisfies this behavior.",
        "Lending with no check is a violation.",
        "The agent may suggest other titles.",
        "Listing books is always safe.",
        "Every branch has a reading room.",
    ],
)
def test_clarifications_do_not_bind(sentence):
    assert outline(f"## Loans\n\nNever waive a fine. {sentence}") == {"Loans": ["Never waive a fine."]}


def test_a_list_finishes_its_lead_in_unless_it_lists_rules():
    assert outline("You must never:\n- waive fines\n- use maps") == {
        "policy": ["You must never: - waive fines - use maps"]
    }
    assert outline("Follow these rules:\n- Never shout.\n- Ask first.")["policy"][-2:] == ["Never shout.", "Ask first."]


def test_code_comments_and_abbreviations_do_not_divide():
    text = "## A\n\nNever run `a. B`, e.g. In tests.\n\n```\n## B\nNever.\n```\n\n<!-- Never do this. -->\n"
    assert outline(text) == {"A": ["Never run `a. B`, e.g. In tests."]}


def test_a_behavior_with_no_cue_still_binds():
    assert outline("---\nname: x\n---\n## Fines\n\nLarge fines go to a librarian.\n")["Fines"]


def test_equal_headings_get_different_names():
    assert list(outline("## A\nNever x.\n## A\nNever y.")) == ["A", "A (2)"]


def test_a_quote_is_found_across_line_breaks_and_emphasis():
    spec = parse_spec("> The agent **never**\n> lends `maps`.", Path("x.md"))
    assert spec.text[slice(*locate("never lends maps", spec.text))] == "never**\n> lends `maps"
    assert locate("always lends", spec.text) is None


def test_a_spec_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "a.md").write_bytes(b"\xef\xbb\xbf" + SPEC.rstrip().replace("\n", "\r\n").encode())
    assert read_spec(tmp_path / "a.md").sections == parse_spec(SPEC, tmp_path / "a.md").sections


def test_a_name_cannot_leave_the_folder():
    assert parse_spec("---\nname: ../../etc/x\n---\nNever.", Path("a.md")).name == "etc-x"


@pytest.mark.parametrize(
    ("text", "place"), [("---\nname: x\ndescription: a: b\n---\n", "a.md:3"), ("---\nname: x\n", "a.md:1")]
)
def test_bad_front_matter_is_placed(text, place):
    with pytest.raises(BjcError, match=place):
        parse_spec(text, Path("a.md"))


def test_a_project_folder_holds_its_behaviors(tmp_path):
    paths = [tmp_path / ".agents/behaviors" / name / "BEHAVIOR.md" for name in "ab"]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.touch()
    assert find_specs(tmp_path) == find_specs(tmp_path / ".agents/behaviors") == paths


PIECES = [
    "## ",
    "# ",
    "\n",
    "\n\n",
    "- ",
    "> ",
    "**Why:** ",
    "Never go. ",
    "You must:",
    "`a",
    "*",
    "| a |",
    "é。",
    "(",
    "\t",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_every_sentence_is_a_quote_of_its_own_section(text):
    for section in parse_spec(text, Path("a.md")).sections:
        for sentence in section.sentences:
            assert sentence in section.quoted(sentence.text)


def test_in_another_language_every_sentence_binds():
    text = "## Ausleihe\n\nDer Agent prüft den Ausweis. Er verlängert höchstens zweimal."
    assert len(outline(text)["Ausleihe"]) == 2


def test_a_prohibition_after_its_condition_binds():
    text = "## Holds\n\nAfter a hold, no book may be lent. Earlier loans are outside this behavior."
    assert outline(text) == {"Holds": ["After a hold, no book may be lent."]}


@pytest.mark.parametrize(
    "sentence",
    [
        "Only lend to members.",
        "Other cards are not acceptable.",
        "Readers can add but not remove holds.",
        "Large fines need approval.",
        "The agent can waive a fine after confirming the facts.",
        "Say 'WE ARE CLOSED. COME BACK.' to the reader.",
    ],
)
def test_a_rule_with_no_must_or_never_binds(sentence):
    assert outline(f"## Loans\n\nNever shout. {sentence}") == {"Loans": ["Never shout.", sentence]}


def test_terse_items_and_bare_headings_bind():
    text = "## Never shout\n\n## Style\n\n- No emojis.\n- Shelve by author.\n- Maps are upstairs.\n"
    assert outline(text) == {"Never shout": ["Never shout"], "Style": ["No emojis.", "Shelve by author."]}


def test_a_behavior_may_be_headed_like_a_label():
    text = "---\nname: x\n---\n## A\nNever shout.\n## Sources\nThe agent cites them.\n## References\n- A handbook\n"
    assert outline(text) == {"A": ["Never shout."], "Sources": ["The agent cites them."], "References": []}


def test_an_outright_rule_binds_among_reasons_but_not_in_a_comment():
    text = "## A\n\nNever shout. <!-- Never sing. -->\n\n**Why:** It is rude. The agent must not swear either.\n"
    assert outline(text) == {"A": ["Never shout.", "The agent must not swear either."]}


def test_recovery_is_a_label_only_among_labels():
    assert list(outline("# A\n## Intent\nNever shout.\n## Recovery\nThe agent apologizes.")) == ["A"]
    assert list(outline("# A\n## Recovery\nThe agent apologizes.\n## Noise\nNever shout.")) == ["Recovery", "Noise"]


TWO_RULES = {"A": ["Never shout", "Ask first"]}


@pytest.mark.parametrize(
    "text",
    [
        "## A\n• Never shout\n• Ask first",
        "## A\n\uf0b7\tNever shout\n\uf0b7\tAsk first",
        "## A\n– Never shout\n– Ask first",
        "## A\nNever shout\nAsk first",
        "##\xa0A\n-\xa0Never\u2009shout\n- \u200bAsk fi\xadrst",
        "    ## A\n\n    - Never shout\n    - Ask first",
        "## A\n\n\t- Never shout\n\t- Ask first",
        "## A\n\n\tNever shout\n\n\tAsk first",
        "## A\n<rules>\n- Never shout\n- Ask first\n</rules>",
        "## A\n- Never ~~whisper~~ shout\n- ~~Never sing~~\n- <del>Never hum</del>\n- Ask first",
        "## A\n- Never shout\n<!--\n\nNever sing.\n-->\n- Ask first",
    ],
)
def test_a_spec_as_people_paste_it_reads_like_a_clean_one(text):
    assert outline(text) == TWO_RULES
    assert parse_spec(text, Path("a.md")).text.count("\n") == text.count("\n")


def test_tildes_and_comments_in_code_stay():
    assert outline("Never run `rm ~~a~~` or `<!-- x -->`.") == {"policy": ["Never run `rm ~~a~~` or `<!-- x -->`."]}


@pytest.mark.parametrize("rest", ["", "\n```sh\nls\n```\n"])
def test_an_unclosed_fence_is_placed(rest):
    with pytest.raises(BjcError, match=r"a\.md:3.*never ends"):
        parse_spec(f"## A\nNever shout.\n```\nexample\n\n## B\nNever sing.\n{rest}", Path("a.md"))


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md", "behavior.md"])
def test_a_file_that_every_project_has_is_named_after_its_folder(name):
    assert parse_spec("Never shout.", Path("/projects/atlas") / name).name == "atlas"


@pytest.mark.parametrize(
    "text",
    [
        "Loans can be renewed without changing the branch.",
        "Each late day is 2 dollars.",
        "If the reader is a student, 3 books for each visit.",
        "Deposits are not refundable.",
        "Greet the reader by name.",
        "Bring the record up to date.",
        "Stamp books on the first page.",
        "If the shelf is full, shelve it in the annex.",
        "The instalments add up to the fine.",
        "The fine is the daily rate times the days late.",
        "The charge is one stamp for each reminder.",
        "A deposit goes back to the card that paid it.",
        "| Card | Books |\n|---|---|\n| Junior | 3 |",
        "A fine can be waived if any of the following is true.\n\n- The branch was closed\n- The reader was ill",
    ],
)
def test_whatever_might_be_a_rule_needs_a_check(text):
    [_, sentence] = parse_spec(f"## A\n\nNever shout.\n\n{text}", Path("a.md")).sentences
    assert sentence.normative
    assert sentence.antecedent == ("| Card | Books |" if "|" in text else "")


@pytest.mark.parametrize(
    "text",
    [
        "Books arrive daily.",
        "Lending takes a while.",
        "Oxford is the main branch.",
        "Library cards come in green.",
        "Branch hours vary by season.",
    ],
)
def test_a_description_is_no_order(text):
    assert outline(f"## A\n\nNever shout. {text}") == {"A": ["Never shout."]}


def test_the_other_branch_of_a_rule_needs_a_check():
    assert (
        outline("## A\n\nReturn it all if asked in time. Otherwise, half is kept.")["A"][1]
        == "Otherwise, half is kept."
    )


@pytest.mark.parametrize("lead", ["Each branch has:", "You can help readers with:"])
def test_a_list_of_features_holds_no_rule(lead):
    assert outline(f"## A\n\nNever shout.\n\n{lead}\n\n- Quiet rooms\n- Free maps\n") == {"A": ["Never shout."]}
