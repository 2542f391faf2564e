"""Starts the user's browser."""

import os
import sys
import webbrowser


def open_in_browser(url: str) -> bool:
    """Whether one could be started."""
    has_screen = sys.platform != "linux" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    # Without a screen, `webbrowser` would run a text browser, which waits for input and cannot show these pages.
    return has_screen and webbrowser.open(url)
