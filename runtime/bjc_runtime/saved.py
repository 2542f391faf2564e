"""The file that `bjc judge --out` writes, and that `bjc report` and `bjc compare` read: JSON, with one run a line."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bjc_base.errors import BjcError, Diagnostic, refuse_newer
from bjc_base.files import read_text
from bjc_base.masking import Masker
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Trajectory
from bjc_runtime.results import Judgment, mark_partly_judged

FORMAT = "bjc-judge-result"
VERSION = 2
OPENING = f'{{"format":"{FORMAT}"'.encode()


class JudgeIdentity(Struct, rename="camel"):
    """What reports say of the judge."""

    behavior: str
    fingerprint: str
    rules: list[RuleInfo]
    spec: str | None = None
    """The text of the BEHAVIOR.md, where there is one."""
    set_aside: list[str] = []
    """The spec's sentences that the judge takes for facts or context."""

    def masked(self, masker: Masker) -> "JudgeIdentity":
        spec, set_aside = masker.value(self.spec), masker.value(self.set_aside)
        return replace(self, rules=masked_rules(self.rules, masker), spec=spec, set_aside=set_aside)


def masked_rules(rules: Sequence[RuleInfo], masker: Masker) -> list[RuleInfo]:
    """A rule's name stays, since the judgments go by it. So do the format's own words, whatever `--mask` says."""

    def masked(fields: Mapping[str, Any], *kept: str) -> Any:
        return {key: value if key in kept else masker.value(value) for key, value in fields.items()}

    return [
        masked(rule, "name", "guard", "checks") | {"checks": [masked(check) for check in rule["checks"]]}
        for rule in rules
    ]


class SavedRun(Struct, rename="camel"):
    trajectory: Trajectory
    """Masked, and with only the events that the judgment cites."""
    event_count: int
    judgment: Judgment
    positions: list[int] | None = None
    """Where each of those events stood in the run, from 0. Version 1 lacks this and the rest."""
    digest: str | None = None
    started: float | None = None


class SavedResult(Struct):
    judge: JudgeIdentity
    runs: list[SavedRun]
    problems: list[str] = []
    """Why the runs are not the whole story, such as a record that could not be read."""
    notes: list[str] = []
    """What else the command said of the run, such as that checks were skipped."""
    by: str | None = None
    """The field of `--by`."""


class _Stamp(Struct):
    format: object = None
    version: int = 0


def is_saved_result(text: str) -> bool:
    """Whether `bjc judge --out` wrote it, in any version."""
    return _stamp(text).format == FORMAT


def read_saved(path: Path) -> SavedResult:
    return parse_saved(read_text(path), path)


def parse_saved(text: str, path: Path) -> SavedResult:
    stamp = _stamp(text)
    hint = "save one with `bjc judge JUDGE TRACES --out FILE`"
    if stamp.format != FORMAT:
        raise BjcError(Diagnostic("this is not a whole saved judge result", str(path), hint=hint))
    refuse_newer("judge result", str(path), stamp.version, VERSION)
    try:
        saved = msgspec.json.decode(text, type=SavedResult)
    except msgspec.ValidationError as error:
        raise BjcError(Diagnostic(f"this saved result is damaged: {error}", str(path), hint=hint)) from None
    for run in saved.runs:
        mark_partly_judged(run.judgment)  # Version 1 did not say it.
    return saved


def _stamp(text: str) -> _Stamp:
    try:
        return msgspec.json.decode(text, type=_Stamp)
    except (msgspec.DecodeError, RecursionError):
        return _Stamp()
