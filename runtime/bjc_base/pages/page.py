"""Joins a page's HTML, CSS, JavaScript and data into one document that can load nothing else, and opens it."""

import hashlib
import json
import os
import re
import sys
import webbrowser
from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import escape
from itertools import chain
from pathlib import Path
from string import Template

import msgspec

from bjc_base.files import read_text

SHARED = Path(__file__).with_name("shared")

_IMPORT = re.compile(r'^@?import\s[^"]*"(.+)";\n', re.MULTILINE)


def build_page(title: str, folder: Path, data: Iterable[bytes], *, connect: str = "'none'") -> Iterator[bytes]:
    """From the folder's main.js and main.css. `data` is JSON, in pieces; `connect` is where requests may go."""
    javascript, css = _bundle(folder / "main.js", set()), _bundle(folder / "main.css", set())
    policy = (
        f"default-src 'none'; script-src {_digest(javascript)}; style-src {_digest(css)}; "
        f"img-src data:; connect-src {connect}; base-uri 'none'; form-action 'none'"
    )
    fields = {"title": escape(title), "policy": policy, "css": css, "javascript": javascript}
    halves = read_text(SHARED / "page.html").split("$data")
    before, after = (Template(half).substitute(fields).encode(errors="backslashreplace") for half in halves)
    return chain([before], data, [after])


def page_json(value: object) -> bytes:
    """JSON on one line, which cannot end the element that holds it."""
    try:
        encoded = msgspec.json.encode(value)
    except UnicodeEncodeError:  # Half of a surrogate pair, which only an escape can spell.
        encoded = json.dumps(value).encode()
    return encoded.replace(b"<", rb"\u003c")


def open_in_browser(url: str) -> bool:
    """Whether one could be started."""
    has_screen = sys.platform != "linux" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    # Without a screen, `webbrowser` would run a text browser, which waits for input and cannot show these pages.
    return has_screen and webbrowser.open(url)


def _bundle(path: Path, seen: set[Path]) -> str:
    """The file, with each import replaced by what it imports. Modules share one scope, so their names must differ."""
    if path in seen:
        return ""
    seen.add(path)

    def imported(found: re.Match[str]) -> str:
        folder, name = found[1].split("/", 1)
        return _bundle((SHARED if folder == "shared" else path.parent) / name, seen)

    return _IMPORT.sub(imported, read_text(path))


def _digest(inline: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
