"""Serves a review to one browser on this machine, until it is confirmed or stopped."""

import secrets
import sys
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Annotated, Any, Literal

import msgspec

from bjc_base.errors import BjcError
from bjc_base.pages.browser import open_in_browser
from bjc_base.pages.page import build_page, page_json
from bjc_compiler.review.driver import Review
from bjc_compiler.review.items import Answer

LARGEST_REQUEST = 1 << 20
_COOKIE = "bjc_review"


class Request(msgspec.Struct):
    action: Literal["card", "answer", "confirm", "stop"]
    at: Annotated[int, msgspec.Meta(ge=0)] = 0
    answer: Answer | None = None


class ReviewServer(ThreadingTCPServer):
    """The link's token works once. It buys a cookie, so the same browser can come back."""

    daemon_threads = True

    def __init__(self, review: Review) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.review = review
        self.host = f"127.0.0.1:{self.server_address[1]}"
        # Browsers send a host's cookies to all of its ports. A secret path keeps ours from other local servers.
        self.page_path = f"/{secrets.token_urlsafe(9)}/"
        self.token = secrets.token_urlsafe(24)
        self.cookie = secrets.token_urlsafe(24)
        self.confirmed = False
        self.ended = False
        self.lock = threading.Lock()

    @property
    def link(self) -> str:
        return f"http://{self.host}{self.page_path}?token={self.token}"

    def redeem(self, query: str) -> bool:
        if not _same(query, f"token={self.token}"):
            return False
        self.token = secrets.token_urlsafe(24)
        return True

    def perform(self, request: Request) -> object:
        if request.action == "card":
            return self.review.card(request.at, request.answer)
        if request.action == "answer" and request.answer:
            self.review.answer(request.at, request.answer)
        elif request.action == "confirm":
            self.review.judge()
            self.confirmed = self.ended = True
        elif request.action == "stop":
            self.ended = True
        return self.review.state()


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):  # The page was closed.
            super().handle()
        if self.server.ended:
            self.server.shutdown()

    def do_GET(self) -> None:
        server = self.server
        if not self._is_addressed_to_us():
            return self._reply(HTTPStatus.FORBIDDEN, "Open the link that `bjc compile --review` printed.")
        with server.lock:
            if not (server.redeem(self.path.partition("?")[2]) or self._has_cookie()):
                print(f"That link was already used. Here is a new one: {server.link}", file=sys.stderr, flush=True)
                return self._reply(HTTPStatus.FORBIDDEN, "This link works once. Your terminal now shows a new one.")
            data = page_json(server.review.state())
        title = f"{server.review.plan.old.behavior} · bjc review"
        page = build_page(title, Path(__file__).with_name("assets"), [data], connect="'self'")
        return self._reply(HTTPStatus.OK, b"".join(page).decode(), "text/html")

    def do_POST(self) -> None:
        server = self.server
        if not (
            self._is_addressed_to_us() and self._has_cookie() and self.headers["Origin"] == f"http://{server.host}"
        ):
            return self._reply(HTTPStatus.FORBIDDEN, "Only the review's own page may answer.")
        if (request := self._request()) is None:
            return self._reply(HTTPStatus.BAD_REQUEST, "This is not a request that the review's page makes.")
        with server.lock:
            if server.ended:
                return self._reply(HTTPStatus.GONE, "This review has ended.")
            try:
                return self._reply(HTTPStatus.OK, page_json(server.perform(request)).decode(), "application/json")
            except BjcError as error:
                return self._reply(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: the address holds the token."""

    def _is_addressed_to_us(self) -> bool:
        path = self.path.partition("?")[0]
        return self.headers["Host"] == self.server.host and _same(path, self.server.page_path)

    def _has_cookie(self) -> bool:
        cookies = self.headers.get("Cookie", "").split("; ")
        return any(_same(cookie, f"{_COOKIE}={self.server.cookie}") for cookie in cookies)

    def _request(self) -> Request | None:
        with suppress(ValueError, RecursionError):
            if 0 < (size := int(self.headers.get("Content-Length", ""))) <= LARGEST_REQUEST:
                request = msgspec.json.decode(self.rfile.read(size), type=Request)
                return request if request.at < len(self.server.review.items) else None
        return None

    def _reply(self, status: HTTPStatus, text: str, media_type: str = "text/plain") -> None:
        body = text.encode(errors="backslashreplace")
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("X-Frame-Options", "DENY")
        if media_type == "text/html":
            scope = f"Path={self.server.page_path}; Max-Age=86400; HttpOnly; SameSite=Lax"
            self.send_header("Set-Cookie", f"{_COOKIE}={self.server.cookie}; {scope}")
        self.end_headers()
        self.wfile.write(body)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def review_in_browser(review: Review) -> bool:
    """Whether the reviewer confirmed."""
    with ReviewServer(review) as server:
        advice = "Ctrl-C stops, and keeps your answers. With no browser on this machine, use --no-web."
        print(f"Review the draft at {server.link}\n{advice}", file=sys.stderr, flush=True)
        # Some browsers' commands return only when their window is closed.
        threading.Thread(target=open_in_browser, args=(server.link,), daemon=True).start()
        server.serve_forever(poll_interval=0.05)
        return server.confirmed
