"""Times, for `within N seconds` and `@time`. They are kept in whole microseconds."""

from datetime import UTC, datetime
from fractions import Fraction
from typing import Any

from bjc_compiler.codegen.prelude.events import Hit
from bjc_compiler.codegen.prelude.expressions import simplest
from bjc_compiler.codegen.prelude.values import number


def microseconds(time: object) -> int | None:
    try:
        amount = number(time)
        if amount is None:
            moment = time if isinstance(time, datetime) else datetime.fromisoformat(str(time))
            amount = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return round(float(amount * 1_000_000))
    except (ValueError, OverflowError):
        return None


def keep_time(hit: Hit, logged: object, previous: Hit) -> None:
    """Gives a hit its `time`, the `floor` that earlier steps reached, and the `clock`: the latest time so far.

    Time never runs back past an earlier step. Events of one step do not move each other.
    """
    floor = hit["floor"] = previous.get("clock" if hit["moment"] > previous["moment"] else "floor", 0)
    time = None if logged is None else microseconds(logged)
    hit["time"] = None if time is None else max(time, floor)
    hit["clock"] = max(hit["time"] or 0, previous.get("clock", 0))


def time_of(hit: Hit) -> Any:
    return None if hit["time"] is None else simplest(Fraction(hit["time"], 10**6))
