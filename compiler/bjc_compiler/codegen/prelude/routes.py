"""Dispatch for judges with wildcards."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any

Handler = Callable[[Any, Any, Any], None]


class Routes(dict[str, Handler | None]):
    """The handler for each action. One that the judge does not name meets the wildcards once, when it is first seen."""

    def __init__(self, named: dict[str, Handler], wildcards: Sequence[tuple[Sequence[str], Handler]]) -> None:
        super().__init__(named)
        self.wildcards = wildcards

    def __missing__(self, action: str) -> Handler | None:
        handlers = [handler for names, handler in self.wildcards if any(fnmatchcase(action, name) for name in names)]

        def each_in_turn(run: Any, hit: Any, trial: Any) -> None:
            for handler in handlers:
                handler(run, hit, trial)

        self[action] = each_in_turn if len(handlers) > 1 else handlers[0] if handlers else None
        return self[action]


class Wildcard(dict[str, bool]):
    """Whether each action matches a name with `*` in it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __missing__(self, action: str) -> bool:
        self[action] = fnmatchcase(action, self.name)
        return self[action]
