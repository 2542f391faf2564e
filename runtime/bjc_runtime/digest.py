"""Tells apart runs that have the same id."""

from zlib import crc32

import msgspec

from bjc_runtime.events import Trajectory


def run_digest(trajectory: Trajectory) -> str:
    """Eight hex digits that depend on what happened in the run, and not on where its log lies."""
    happened = [(event.action, event.content or event.metadata) for event in trajectory.events]
    try:
        encoded = msgspec.json.encode(happened, enc_hook=str)
    except (UnicodeError, RecursionError):
        encoded = ascii([(event.action, event.content) for event in trajectory.events]).encode()
    return f"{crc32(encoded):08x}"
