import json
import signal
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from bjc_grammar.read import read_judge
from tests.support.shop import JUDGE


def send(link, body=None, **headers):
    url = urlsplit(link)
    connection = HTTPConnection(url.netloc)
    connection.request("GET" if body is None else "POST", f"{url.path}?{url.query}", body, headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


def admitted(link):
    return {"Cookie": send(link).headers["Set-Cookie"].split(";")[0], "Origin": f"http://{urlsplit(link).netloc}"}


def test_only_the_browser_that_spent_the_token_is_served(review, project):
    terminal = review()
    link = terminal.link()
    assert urlsplit(link).hostname == "127.0.0.1"
    assert send(link, Host="rebound.example").status == 403
    headers = admitted(link)
    assert send(link).status == 403
    assert send(terminal.link()).status == 200
    assert send(link.partition("?")[0]).status == 403

    confirm = json.dumps({"action": "confirm"})
    for wrong in ({"Cookie": "bjc_review=é"}, {"Origin": "http://127.0.0.1:1"}, {"Host": "rebound.example"}):
        assert send(link, confirm, **headers | wrong).status == 403
    assert send(link, confirm, Cookie=headers["Cookie"]).status == 403
    for body in ("", "{", "[" * 5000, '{"action": "card", "at": 5}', '{"action": "card", "at": -1}', b'"\xff"'):
        assert send(link, body, **headers).status == 400

    assert send(link, confirm, **headers).status == 200
    terminal.end()
    assert (project / "judge.bj").read_text() == JUDGE  # What nobody answered is not marked as reviewed.
    with pytest.raises(ConnectionRefusedError):
        send(link, **headers)


def test_a_judge_that_was_edited_meanwhile_is_not_overwritten(review, project):
    terminal = review()
    link = terminal.link()
    headers = admitted(link)
    send(link, json.dumps({"action": "answer", "at": 1, "answer": {"choice": "drop"}}), **headers)
    (project / "judge.bj").write_text(JUDGE + "# Mine.\n")
    send(link, json.dumps({"action": "confirm"}), **headers)
    assert "changed during the review" in terminal.end(code=2)
    assert (project / "judge.bj").read_text() == JUDGE + "# Mine.\n"


def test_ctrl_c_keeps_the_answers_for_either_kind_of_review(review, project):
    terminal = review()
    link = terminal.link()
    send(link, json.dumps({"action": "answer", "at": 0, "answer": {"choice": "drop"}}), **admitted(link))
    terminal.process.send_signal(signal.SIGINT)
    assert "nothing was written" in terminal.end(code=2)
    review("--no-web").type("k", "k", "k", "k", "y").end()
    assert read_judge(project / "judge.bj").rules[0].when is None
