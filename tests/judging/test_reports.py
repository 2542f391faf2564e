import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bjc import load
from bjc_base.errors import BjcError
from bjc_base.markup import markdown_table, markdown_text, xml_document, xml_element
from bjc_base.masking import Masker
from bjc_base.text import printable
from bjc_runtime.events import Event
from bjc_runtime.judging.evidence import knowing_secrets
from bjc_runtime.saved import is_saved_result, read_saved
from tests.support.in_process import bjc_in_process  # noqa: F401 - it is the `bjc` fixture here
from tests.support.refunds import JUDGE, SECRET, bad, good, idle, lines, log, undecided

FILES = ["--out", "r.json", "--md", "r.md", "--junit", "r.xml", "--html", "r.html"]
SAMPLE = Path(__file__).parents[1] / "stored_formats/judge-result-v1.json"


def test_the_terminal_leads_with_counts_and_then_shows_evidence(bjc):
    report = bjc("judge", "judge.bj", log(good(), bad(content="Refund 88."), idle(), undecided()), code=1).stdout
    assert re.search(r"pass +fail +n/a +error +broken cases\n.*\n✗ +Log refunds +2 +1 +1 +0 +1 of 3 refund", report)
    assert re.search(r"\n! +Small refunds +2 +0 +1 +1", report)
    for part in ('"notes each refund"', "refund e1 for order 88 has no later log_note", "Refund 88.", "$4,200"):
        assert part in report
    assert report.endswith("4 trajectories: 1 pass, 1 fail, 1 n/a, 1 error\n")


def test_a_long_list_is_bounded_and_keeps_a_rare_rule(bjc):
    rare = good("rare")
    rare["events"][1]["metadata"]["amount"] = 500
    report = bjc("judge", "judge.bj", log(*(bad(f"t{number}") for number in range(50)), rare), code=1).stdout
    assert "Showing 20 of 51" in report
    assert "rare" in report


def test_no_output_holds_a_secret_or_an_escape_sequence(bjc):
    hostile = bad("[red]\x1b[2J", content="x " * 90 + SECRET, order=f"{SECRET} [/bold]\x1b]0;\x07")
    hostile |= {"description": SECRET, "metadata": {"token": SECRET, "who": "Ada Byron"}}
    Path("judge.bj").write_text(JUDGE.replace("notes each refund", f"notes each refund with {SECRET}"))
    report = bjc("judge", "judge.bj", log(hostile), *FILES, "--mask", "Ada \\w+", code=1).stdout
    printed = bjc("judge", "judge.bj", "log.jsonl", "--json", code=1).stdout
    assert "[/bold]" in report
    for text in (report, printed, *(Path(name).read_text() for name in FILES[1::2])):
        assert "[masked]" in text.replace("\\", "")
        assert not re.search(f"{SECRET[:12]}|Byron|\x1b", text)


def test_no_output_holds_a_secret_from_an_id_and_such_ids_stay_distinct(bjc):
    runs = [bad(f"{SECRET}{number}") for number in range(2)]
    for run in runs:
        run["events"][0] |= {"id": SECRET, "content": "The cited one.", "agent": SECRET, "step": SECRET}
    name = log(*runs, name=f"{SECRET}.jsonl")
    Path(name).write_text(lines(runs) + f"{{oops {SECRET}}}\n")
    report, printed = (bjc("judge", "judge.bj", name, *flags, code=2).stdout for flags in (FILES, ["--json"]))
    bjc("report", "r.json", "--html", "again.html")
    reports = [report, *(Path(file).read_text() for file in (*FILES[1::2], "again.html"))]
    assert [SECRET[:12] in text for text in (printed, *reports)] == [False] * 7
    assert all("The cited one" in text for text in reports)
    ids = [judgment["trajectoryId"] for judgment in json.loads(printed)]
    assert ids == [run.trajectory.id for run in read_saved(Path("r.json")).runs] and ids[0] != ids[1]


def test_a_skipped_rule_is_not_said_to_have_found_nothing(bjc):
    errors = bjc("judge", "asking", log(good()), "--no-llm", code=3).stderr
    assert 'rule "Be polite" was not judged: it needs a model' in errors
    assert "leave out --no-llm" in errors and "applied" not in errors


def test_files_agree_on_a_run_with_a_broken_record(bjc):
    Path("BEHAVIOR.md").write_text("The agent notes each refund.\n")
    Path("log.jsonl").write_text(lines([good(), bad(), idle(), undecided()]) + "{oops}\n")
    bjc("judge", "judge.bj", "log.jsonl", *FILES, code=2)

    saved = read_saved(Path("r.json"))
    assert [run.judgment["verdict"] for run in saved.runs] == ["true", "false", "na", "error"]
    assert ([event.id for event in saved.runs[1].trajectory.events], saved.runs[1].event_count) == (["e1"], 2)
    assert saved.judge.spec == "The agent notes each refund.\n"
    assert "log.jsonl:5" in saved.problems[0]

    junit = ElementTree.parse("r.xml").getroot()
    for total, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        assert int(junit.get(total)) == len(junit.findall(f".//{tag}")) > 0
    assert junit.get("errors") == "2"

    assert "| Log refunds | 2 | 1 | 1 | 0 |" in Path("r.md").read_text()
    assert all("could not be read" in Path(name).read_text() for name in ("r.md", "r.html"))


def test_a_mask_that_matches_the_formats_own_words_does_not_damage_a_saved_result(bjc):
    bjc("judge", "judge.bj", log(bad()), "--out", "r.json", "--mask", "check|quote|block|notes", code=1)
    assert read_saved(Path("r.json")).judge.rules[0]["checks"][0]["quote"] == "[masked] each refund"


def test_the_first_saved_format_still_opens():
    saved = read_saved(SAMPLE)
    assert saved.judge.behavior == "refunds"
    assert [(run.trajectory.id, run.judgment["verdict"]) for run in saved.runs] == [("good", "true"), ("bad", "false")]


def test_the_second_saved_format_opens():
    saved = read_saved(SAMPLE.with_name("judge-result-v2.json"))
    assert (saved.by, saved.notes) == ("model", ["--no-llm skipped 1 check that only a model can answer"])
    assert [(run.positions, run.judgment.get("partlyJudged")) for run in saved.runs] == [([1, 2], True), ([0], None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps({"format": "bjc-judge-result", "version": 3}), "version 3"),
        (json.dumps({"format": "bjc-judge-result", "version": 1}), "damaged"),
        (SAMPLE.read_text()[:-40], "not a whole saved judge result"),
        ("[]", "not a whole saved judge result"),
    ],
    ids=["newer", "damaged", "cut", "other"],
)
def test_other_files_are_refused_by_name(text, message):
    Path("r.json").write_text(text)
    assert is_saved_result(text) == text.endswith(("1}", "3}"))
    with pytest.raises(BjcError, match=message):
        read_saved(Path("r.json"))


@given(st.text(st.sampled_from("\\`*_[]()<>&|~#!@-+=.:/1a;\n \x1b"), min_size=1).filter(str.strip))
def test_markdown_keeps_text_as_text(text):
    escaped = markdown_text(text)
    for source, blocks in ((escaped, 3), (markdown_table([escaped], []), 9)):
        tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(source)
        [inline] = (token for token in tokens if token.type == "inline")
        assert len(tokens) == blocks
        assert [part.type for part in inline.children] == ["text"]
        assert inline.children[0].content.replace("\u200b", "") == printable(" ".join(text.split()))
    assert not re.search(r"@\w", escaped)


@given(st.text(st.characters() | st.sampled_from('\x00\x1b\ud800\uffff<&"')))
def test_xml_is_valid_whatever_the_text(text):
    root = ElementTree.fromstring(xml_document(xml_element("case", text, name=text)).encode())
    assert root.get("name") == (root.text or "")


def test_a_proven_fault_of_the_judge_is_said_first_and_is_never_a_pass(bjc):
    Path("judge.bj").write_text('behavior b rule "R" { check "q" each refund has (amount > 5, amount < 3) }')
    errors = bjc("judge", "judge.bj", log(good()), "--no-fail", *FILES, code=3).stderr
    assert "judge.bj:1:" in errors.splitlines()[0] and "the judge has 1 fault" in errors
    assert all("cannot be trusted" in Path(name).read_text() for name in FILES[1::2])


def test_a_run_is_searched_for_secrets_once_and_every_output_hides_them(bjc, monkeypatch):
    searches = []
    knowing = Masker.knowing
    monkeypatch.setattr(Masker, "knowing", lambda self, data: searches.append(data) or knowing(self, data))
    Path("judge.bj").write_text('behavior b rule "R" { check "a" never wipe  check "b" never drop }')
    events = [
        {"actor": "agent", "action": "login", "metadata": {"password": "swordfish"}},
        {"actor": "agent", "action": "wipe", "content": "Wiped with swordfish."},
        {"actor": "agent", "action": "drop", "content": "Dropped with swordfish."},
    ]
    report = bjc("judge", "judge.bj", log({"id": "t", "complete": True, "events": events}), *FILES, code=1).stdout
    assert len(searches) == 1
    for text in (report, *(Path(name).read_text() for name in FILES[1::2])):
        assert "Dropped with" in text and "swordfish" not in text


def test_a_finding_hides_a_password_that_only_an_uncited_event_names(bjc):
    login = {"actor": "agent", "action": "login", "metadata": {"password": "swordfish"}}
    run = bad(order="swordfish")
    run["events"].append({"id": "last", **login})
    report = bjc("judge", "judge.bj", log(run), "--md", "r.md", "--junit", "r.xml", code=1).stdout
    assert "for order [masked] has no later" in report
    assert "swordfish" not in report + Path("r.md").read_text() + Path("r.xml").read_text()


def test_a_password_is_learned_from_json_content_that_is_not_the_events_fields():
    read = Event("e1", "tool", "cat_result", '{"password": "swordfish"}', {"exit_code": 0})
    assert knowing_secrets(Masker(), [read]).text("it is swordfish") == "it is [masked]"


def test_explain_hides_a_password_that_a_nearest_miss_repeats(bjc):
    Path("judge.bj").write_text('behavior b rule "R" { check "a" each pay preceded by unlock(code = "open") }')
    events = [
        {"actor": "agent", "action": "login", "metadata": {"password": "swordfish"}},
        {"actor": "agent", "action": "unlock", "metadata": {"code": "swordfish"}},
        {"actor": "agent", "action": "pay"},
    ]
    explained = bjc("explain", "judge.bj", log({"id": "t", "complete": True, "events": events})).stdout
    assert "[masked]" in explained and "swordfish" not in explained


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize(
    "check",
    [
        "each pay(code = $code) followed by note(code = $code)",
        'each pay has (code = "open")',
        'never pay(lower(code) != "open")',
        "never pay(code > 3)",
    ],
)
def test_a_judgment_hides_a_password_that_only_an_uncited_event_names(bjc, check, complete):
    Path("judge.bj").write_text(f'behavior b rule "R" {{ check "a" {check} }}')
    events = [
        {"actor": "agent", "action": "login", "metadata": {"password": "swordfish"}},
        {"actor": "agent", "action": "pay", "metadata": {"code": "swordfish"}},
    ]
    printed = json.dumps(load("judge.bj").judge({"id": "t", "complete": complete, "events": events}).to_dict())
    assert "[masked]" in printed and "swordfish" not in printed

    monitor = load("judge.bj").monitor()
    monitor.step(events[0])
    told = monitor.would_violate(events[1])
    monitor.step(events[1])
    (violation,) = told or monitor.owed()
    assert "[masked]" in violation.reasoning and "swordfish" not in violation.reasoning


def test_a_saved_run_that_cites_nothing_hides_a_password_in_its_description(bjc):
    run = idle() | {"description": "Logs in with swordfish"}
    run["events"].append({"actor": "agent", "action": "login", "metadata": {"password": "swordfish"}})
    bjc("judge", "judge.bj", log(run), "--out", "r.json", "--allow-na")
    assert "Logs in with [masked]" in Path("r.json").read_text()
