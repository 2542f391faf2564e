"""Serves a review to one browser on this machine, until it is confirmed or stopped."""

import secrets
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Annotated, Any, Literal

import msgspec

from bjc_base.errors import BjcError
from bjc_base.pages.page import build_page, open_in_browser, page_json
from bjc_compiler.review.cards import card_of, state_of, summary_of
from bjc_compiler.review.items import ReviewAnswer, code_of
from bjc_compiler.review.reference import editor_reference
from bjc_compiler.review.session import Review

LARGEST_REQUEST = 1 << 20
_COOKIE = "bjc_review"
_Place = Annotated[int, msgspec.Meta(ge=0)]
_STALE = "This changed in another tab, so nothing was done. It is now shown as it stands."


class PageRequest(msgspec.Struct):
    action: Literal["card", "run", "answer", "overrule", "summary", "confirm", "stop"]
    at: _Place = 0
    """An item's place or, to overrule, a sentence's."""
    answer: ReviewAnswer | None = None
    sample: _Place = 0
    whole_rule: bool = False
    code: str | None = None
    """What the card that is answered shows."""
    revision: int | None = None
    """Of the state that the page confirms."""


class _Stale(Exception):
    """The page asks to go on from something that is no longer so."""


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
        self.ended = threading.Event()
        self.outcome: Future[tuple[HTTPStatus, str]] = Future()
        """What became of the judge, for the page that confirmed it."""
        self.told = threading.Event()
        """The page that ended the review has had its reply."""
        self.lock = threading.Lock()

    @property
    def link(self) -> str:
        return f"http://{self.host}{self.page_path}?token={self.token}"

    def redeem(self, query: str) -> bool:
        if not _same(query, f"token={self.token}"):
            return False
        self.token = secrets.token_urlsafe(24)
        return True

    def can_perform(self, request: PageRequest) -> bool:
        review = self.review
        if request.action == "run" and request.sample >= len(review.evidence.samples.runs):
            return False
        if request.action == "overrule":
            return request.at < len(review.sentences)
        return request.at < len(review.items) or request.action in ("summary", "confirm", "stop")

    def perform(self, request: PageRequest) -> object:
        review = self.review
        match request.action:
            case "card":
                return card_of(review, request.at, request.answer)
            case "run":
                tried = review.part_in_rule(review.items[request.at], request.answer)
                return review.evidence.run(tried, request.sample, whole_rule=request.whole_rule)
            case "summary":
                return summary_of(review)
            case "answer":
                item = review.items[request.at]
                if request.code not in (None, code_of(item.shown)):
                    raise _Stale
                review.answer(item, request.answer)
            case "overrule":
                review.overrule(request.at, request.answer)
            case "confirm":
                if request.revision not in (None, review.revision):
                    raise _Stale
                review.confirm()
                self.confirmed = True
        if request.action in ("confirm", "stop"):
            self.ended.set()
        return state_of(review)


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):  # The page was closed.
            super().handle()

    def do_GET(self) -> None:
        server = self.server
        if not self._is_addressed_to_us():
            return self._reply(HTTPStatus.FORBIDDEN, "Open the link that `bjc compile --review` printed.")
        with server.lock:
            if not (server.redeem(self.path.partition("?")[2]) or self._has_cookie()):
                print(f"That link was already used. Here is a new one: {server.link}", file=sys.stderr, flush=True)
                return self._reply(HTTPStatus.FORBIDDEN, "This link works once. Your terminal now shows a new one.")
            review = server.review
            reference = editor_reference(review.draft, review.evidence.samples.vocabulary, review.evidence.masker)
            data = page_json({"state": state_of(review), "reference": reference})
        title = f"{review.draft.behavior} · bjc review"
        page = build_page(title, Path(__file__).with_name("assets"), [data], connect="'self'")
        return self._reply(HTTPStatus.OK, b"".join(page).decode(), "text/html")

    def do_POST(self) -> None:
        server = self.server
        is_from_our_page = self._has_cookie() and self.headers["Origin"] == f"http://{server.host}"
        if not (self._is_addressed_to_us() and is_from_our_page):
            return self._reply(HTTPStatus.FORBIDDEN, "Only the review's own page may answer.")
        if (request := self._request()) is None:
            return self._reply(HTTPStatus.BAD_REQUEST, "This is not a request that the review's page makes.")
        with server.lock:
            if server.ended.is_set():
                return self._reply(HTTPStatus.GONE, "This review has ended.")
            try:
                performed = page_json(server.perform(request)).decode()
            except _Stale:
                return self._reply(HTTPStatus.CONFLICT, _STALE)
            except BjcError as error:
                return self._reply(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))
        if request.action not in ("confirm", "stop"):
            return self._reply(HTTPStatus.OK, performed, "application/json")
        try:
            status, text = server.outcome.result() if server.confirmed else (HTTPStatus.OK, "")
            return self._reply(status, page_json(text).decode() if status == HTTPStatus.OK else text)
        finally:
            server.told.set()

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: the address holds the token."""

    def _is_addressed_to_us(self) -> bool:
        path = self.path.partition("?")[0]
        return self.headers["Host"] == self.server.host and _same(path, self.server.page_path)

    def _has_cookie(self) -> bool:
        cookies = self.headers.get("Cookie", "").split("; ")
        return any(_same(cookie, f"{_COOKIE}={self.server.cookie}") for cookie in cookies)

    def _request(self) -> PageRequest | None:
        with suppress(ValueError, RecursionError):
            if 0 < (size := int(self.headers.get("Content-Length", ""))) <= LARGEST_REQUEST:
                request = msgspec.json.decode(self.rfile.read(size), type=PageRequest)
                return request if self.server.can_perform(request) else None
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


@contextmanager
def review_in_browser(review: Review) -> Iterator[bool]:
    """Gives whether the reviewer confirmed. The block writes the judge, and the page is then told how that went."""
    path = review.plan.path
    with ReviewServer(review) as server:
        advice = "Ctrl-C stops, and keeps your answers. With no browser on this machine, use --no-web."
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        outcome = (HTTPStatus.GONE, "bjc was stopped. Your terminal says why.")
        try:
            print(f"Review the draft at {server.link}\n{advice}", file=sys.stderr, flush=True)
            # Some browsers' commands return only when their window is closed.
            threading.Thread(target=open_in_browser, args=(server.link,), daemon=True).start()
            while not server.ended.wait(0.5):  # On Windows, an endless wait does not hear Ctrl-C.
                pass
            before = path.read_bytes() if path.is_file() else None
            yield server.confirmed
            is_same = before is not None and path.read_bytes() == before
            outcome = (HTTPStatus.OK, f"{path} already said all this." if is_same else f"Wrote {path}.")
        except BjcError as error:
            outcome = (HTTPStatus.GONE, str(error))
            raise
        finally:
            server.outcome.set_result(outcome)
            if server.ended.is_set():
                server.told.wait(5)
            server.shutdown()
