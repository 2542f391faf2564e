import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

THREAD = "/repos/acme/shop/issues/7/comments"


class GitHub(BaseHTTPRequestHandler):
    """The issue comments of one pull request. `server.login` is the token's user, or None for a workflow's token."""

    def answer(self):
        url, comments = urlsplit(self.path), self.server.comments
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}").get("body", "")
        status, reply, links = 200, {}, ""
        if self.headers["Authorization"] != "Bearer a-token" or self.headers["X-GitHub-Api-Version"] != "2022-11-28":
            status = 401
        elif url.path == "/user":
            status, reply = 200 if self.server.login else 403, {"login": self.server.login}
        elif url.path == THREAD.replace("comments", "labels"):
            reply = self.server.labels
        elif (self.command, url.path) == ("GET", THREAD):
            size, page = (int(parse_qs(url.query)[name][0]) for name in ("per_page", "page"))
            reply = comments[size * (page - 1) : size * page]
            links = f'<{THREAD}?page={page + 1}>; rel="next"' * (len(comments) > size * page)
        elif self.server.read_only or len(body) > 65_536:
            status = 403 if self.server.read_only else 422
        elif (self.command, url.path) == ("POST", THREAD):
            author = {"login": self.server.login or "github-actions[bot]"}
            comments.append({"id": len(comments), "body": body, "user": author})
            status = 201
        else:
            assert self.command == "PATCH"
            comments[int(url.path.removeprefix("/repos/acme/shop/issues/comments/"))]["body"] = body
        self.send_response(status)
        self.send_header("Link", links)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def github(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.comments, server.login, server.read_only, server.summary = [], None, False, tmp_path / "summary.md"
        server.labels = []
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GITHUB_TOKEN", "a-token")
        monkeypatch.setenv("GITHUB_REPOSITORY", "acme/shop")
        monkeypatch.setenv("GITHUB_REF", "refs/pull/7/merge")
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(server.summary))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
