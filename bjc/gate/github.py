"""Keeps one comment for each suite up to date on the pull request, and writes the job summary."""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from http.client import HTTPException
from itertools import count
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import msgspec
from msgspec import Struct

from bjc_base.errors import Diagnostic
from bjc_base.files import print_err
from bjc_base.tabular import Report

COMMENT_LIMIT = 65_535
SUMMARY_LIMIT = 1_000_000
_PERMISSION_HINT = "the token needs `pull-requests: write`, which a pull request from a fork does not get"
_PAGE = 100
_TIMEOUT_SECONDS = 30


class _User(Struct):
    login: str


class _Label(Struct):
    name: str


class _Comment(Struct):
    id: int
    body: str | None = None
    user: _User | None = None


class _Api:
    def __init__(self, token: str) -> None:
        self.token = token
        self.root = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")

    def send(self, method: str, path: str, body: str | None = None) -> tuple[bytes, str]:
        """The reply and its Link header."""
        headers = {
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": "bjc",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        data = None if body is None else json.dumps({"body": body}).encode()
        request = Request(self.root + path, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            return response.read(), response.headers.get("Link", "")

    def login(self) -> str:
        try:
            return msgspec.json.decode(self.send("GET", "/user")[0], type=_User).login
        except HTTPError:  # A workflow's or an app's token is no user.
            return os.environ.get("BJC_COMMENT_AUTHOR") or "github-actions[bot]"

    def comments(self, path: str) -> Iterator[_Comment]:
        for page in count(1):
            reply, links = self.send("GET", f"{path}?per_page={_PAGE}&page={page}")
            comments = msgspec.json.decode(reply, type=list[_Comment])
            yield from comments
            if len(comments) < _PAGE and 'rel="next"' not in links:
                return


def publish(report: Report) -> list[Diagnostic]:
    """Posts the report, and returns what to tell the user. It never raises: the verdict does not depend on GitHub."""
    messages = []
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(path).open("a", encoding="utf-8") as stream:
                stream.write(report.markdown(SUMMARY_LIMIT) + "\n")
        except OSError as error:
            messages.append(Diagnostic(f"cannot write the job summary: {error.strerror}", path, severity="warning"))
    try:
        messages.append(_comment(report))
    except (OSError, HTTPException, msgspec.DecodeError) as error:
        refused = isinstance(error, HTTPError) and error.code in (401, 403, 404)
        hint = _PERMISSION_HINT if refused else ""
        messages.append(Diagnostic(f"no comment was posted: {error}", hint=hint, severity="warning"))
    except ValueError:  # Its text could quote the token.
        messages.append(Diagnostic("no comment was posted: a GITHUB_ variable is malformed", severity="warning"))
    return messages


def _comment(report: Report) -> Diagnostic:
    token, repository, number = _token(), os.environ.get("GITHUB_REPOSITORY"), _pull_request()
    needed = {"GITHUB_TOKEN": token, "GITHUB_REPOSITORY": repository, "a pull request (or BJC_PR)": number}
    if missing := [name for name, value in needed.items() if not value]:
        return Diagnostic(f"no comment was posted: it needs {' and '.join(missing)}", severity="warning")

    if job := _job_name():
        report = report._replace(subject=f"{report.subject} ({job})")
    marker = f"<!-- bjc-report {sha256(ascii(report.subject).encode()).hexdigest()[:16]} -->"
    body = f"{marker}\n{report.markdown(COMMENT_LIMIT - len(marker) - 1)}"
    api, thread = _Api(token), f"/repos/{repository}/issues/{number}/comments"
    marked = [comment for comment in api.comments(thread) if (comment.body or "").startswith(marker)]
    author = _User(api.login()) if marked else None
    if own := next((comment for comment in marked if comment.user == author), None):
        api.send("PATCH", f"/repos/{repository}/issues/comments/{own.id}", body)
    else:
        api.send("POST", thread, body)
    return Diagnostic(f"{'updated the' if own else 'posted a'} comment on pull request {number}", severity="note")


def has_label(name: str) -> bool:
    """Whether the pull request has the label. A merge queue's event has no labels, so GitHub is asked."""
    repository, number = os.environ.get("GITHUB_REPOSITORY"), _pull_request()
    if not (repository and number):
        return False
    try:
        reply, _ = _Api(_token()).send("GET", f"/repos/{repository}/issues/{number}/labels?per_page={_PAGE}")
        labels = msgspec.json.decode(reply, type=list[_Label])
    except (OSError, HTTPException, ValueError):
        hint = "the token needs `pull-requests: read`"
        print_err(Diagnostic(f"cannot read the labels of pull request {number}", hint=hint, severity="warning"))
        return False
    return any(label.name.casefold() == name.casefold() for label in labels)


def _token() -> str:
    return (os.environ.get("GITHUB_TOKEN") or os.environ.get("INPUT_GITHUB_TOKEN", "")).strip()


def _job_name() -> str:
    """What tells this job's comment from those of the other jobs that run the same suite."""
    if key := os.environ.get("BJC_COMMENT_KEY"):
        return key
    matrix = json.loads(os.environ.get("BJC_MATRIX") or "null") or {}
    return ", ".join(f"{name}: {value}" for name, value in sorted(matrix.items()))


def _pull_request() -> str | None:
    if number := os.environ.get("BJC_PR") or os.environ.get("EVALGATE_PR"):
        return number
    for pattern in (r"refs/pull/(\d+)/.*", r"refs/heads/gh-readonly-queue/.+/pr-(\d+)-\w+"):
        if found := re.fullmatch(pattern, os.environ.get("GITHUB_REF", "")):
            return found[1]
    if event := os.environ.get("GITHUB_EVENT_PATH"):
        return str(json.loads(Path(event).read_bytes()).get("pull_request", {}).get("number", ""))
    return None
