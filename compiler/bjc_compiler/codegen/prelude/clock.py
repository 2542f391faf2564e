"""Times, for `within N seconds`."""

from datetime import UTC, datetime

from bjc_compiler.codegen.prelude.events import Hit
from bjc_compiler.codegen.prelude.values import number


def microseconds(time: object) -> int | None:
    try:
        seconds = number(time)
        if seconds is None:
            moment = time if isinstance(time, datetime) else datetime.fromisoformat(str(time))
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return round(seconds * 1_000_000)
    except (ValueError, OverflowError):
        return None


def keep_time(hit: Hit, previous: Hit) -> None:
    """Time never runs back past an earlier step. Events of one step do not move each other."""
    hit.floor = previous.clock if hit.step > previous.step else previous.floor
    hit.clock = previous.clock
    if hit.event.time is not None and (time := microseconds(hit.event.time)) is not None:
        hit.time = max(time, hit.floor)
        hit.clock = max(hit.time, hit.clock)
