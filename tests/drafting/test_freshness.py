import pytest

from bjc_compiler.spec import read_spec
from bjc_compiler.spec.freshness import changes_in_meaning, is_spec_of, spec_beside
from bjc_grammar.read import read_judge


def changes(project):
    return changes_in_meaning(read_spec(project.spec), read_judge(project.judge), project.judge.read_text())


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("twice", "once", ["no longer says", "now says"]),
        ("before it lends", "after it lends", ["no longer says", "now says"]),
        (" The agent greets the reader warmly.", "", ["no longer says"]),
        ("a book.", "a book. Staff are exempt.", ["now says"]),
        ("## Few", "## Quiet\n\nNever shout.\n\n## Few", ["now says"]),
        ("lends a book.", "lends\na **book**!", []),
        ("lose books", "cost money", []),
        ("## Few renewals", "## Loans", []),
    ],
)
def test_only_an_edit_to_the_meaning_makes_a_judge_stale(project, old, new, said):
    project.compile()
    project.edit(project.spec, old, new)
    assert [change.partition(' "')[0].removeprefix("the spec ") for change in changes(project)] == said
    project.compile()
    assert changes(project) == []


def test_a_judge_written_by_hand_is_stale_only_if_a_quoted_number_has_changed(project):
    project.spec.write_text("## Fines\n\nA fine is waived up to 200 cents. Never shout.")
    checks = 'check "A fine is waived up to 200 cents" never a check "in my own words, 3 times" never b'
    project.judge.write_text(f'behavior library\nrule "Mine" {{ {checks} }}')
    assert changes(project) == []
    project.edit(project.spec, "200", "800")
    assert changes(project) == ['the spec no longer says "A fine is waived up to 200 cents"']


BY_HAND = """version 2 behavior library
rule "Noise" { check "Never shout" never shout check "Never sing" never sing SOURCE }
rule "Fines" { check "Never waive a fine" never waive }
"""
NOISE = "Never shout. Never sing. Always smile."


@pytest.mark.parametrize(
    ("source", "old", "new", "said"),
    [
        ("", "Never shout.", "Keep your voice down.", ['the spec no longer says "Never shout"']),
        ("", "Never shout.", "NEVER shout!", []),
        ("", "Never sing.", "Never sing. Never hum.", []),  # Like "Always smile", it may be unchecked on purpose.
        (NOISE, "Never sing.", "Never sing. Never hum.", ['the spec now says "Never hum."']),
        (NOISE, "Never shout.", "Keep your voice down.", ['the spec now says "Keep your voice down."']),
        (NOISE, "Always smile.", "Always smile. The hall is old.", []),
    ],
)
def test_a_judge_written_by_hand_notices_a_new_or_rewritten_sentence(project, source, old, new, said):
    project.spec.write_text(f"## Noise\n\n{NOISE}\n\n## Fines\n\nNever waive a fine.")
    project.judge.write_text(BY_HAND.replace("SOURCE", source and f'source "{source}"'))
    assert changes(project) == []
    project.edit(project.spec, old, new)
    assert changes(project) == said
    if source:
        project.compile()
        assert changes(project) == []


def test_a_judge_of_version_1_may_lack_a_rule_for_a_section(project):
    project.edit(project.spec, "a book.", "a book. Ask first. Never shout.")
    project.edit(project.spec, "warmly.", "warmly. Never shout.")
    project.compile()
    text = project.judge.read_text()
    project.judge.write_text(text[: text.index('rule "Few')].replace("version 2", "version 1"))
    assert changes(project) == []


def test_another_markdown_file_is_not_the_spec(project):
    project.compile()
    notes = project.folder / "AGENTS.md"
    notes.write_text("Never shout.")
    judge = read_judge(project.judge)
    assert is_spec_of(read_spec(project.spec), judge)
    assert not is_spec_of(read_spec(notes), judge)
    assert spec_beside(project.judge, judge).path == project.spec
