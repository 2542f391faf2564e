"""Joins labels to the trajectories and rules that they name."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from msgspec.structs import replace

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_base.masking import MASK
from bjc_base.text import counted
from bjc_runtime.events import Expected, Trajectory, run_digest
from bjc_runtime.labels.files import Label, refuse

_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")
_MOST_HINTS = 10  # A hint searches every id, and only the first problems are shown.


def labelled(
    trajectories: Iterable[Trajectory], rules: Sequence[str], labels: Sequence[Label]
) -> tuple[list[Trajectory], int]:
    """The trajectories that have labels, in `expected`, and how many have none. A side file's label wins."""
    kept, ids = _candidates(trajectories, labels)
    own = [(at, label) for at, trajectory in enumerate(kept) for label in _own_labels(trajectory)]
    problems: list[Diagnostic] = []
    verdicts = _by_rule(own, rules, problems)
    for at, given in _by_rule(_placed(labels, kept, ids, problems), rules, problems).items():
        verdicts[at] = verdicts.get(at, {}) | given
    refuse(problems)
    if not verdicts:
        hint = "write a file to fill in with `--template labels.csv`, then pass it as `--labels labels.csv`"
        raise BjcError(Diagnostic(f"no labels for any of {counted(len(ids), 'trajectory', 'trajectories')}", hint=hint))
    found = []
    for at, given in sorted(verdicts.items()):
        of_rules = {rule: given[rule] for rule in rules if rule in given}
        found.append(replace(kept[at], expected=Expected(given.get(None), of_rules)))
    return found, len(ids) - len(found)


def _candidates(trajectories: Iterable[Trajectory], labels: Sequence[Label]) -> tuple[list[Trajectory], list[str]]:
    """The trajectories that have labels or that one may name, and the ids of all."""
    names = {_loosely(label.trajectory) for label in labels}
    digests = {label.digest for label in labels if _is_obscured(label.trajectory)}
    kept, ids = [], []
    for trajectory in trajectories:
        ids.append(trajectory.id)
        is_named = _loosely(trajectory.id) in names or (digests and run_digest(trajectory) in digests)
        if is_named or _own_labels(trajectory):
            kept.append(trajectory)
    return kept, ids


def _own_labels(trajectory: Trajectory) -> list[Label]:
    if trajectory.expected is None:
        return []
    verdicts = [(None, trajectory.expected.verdict), *trajectory.expected.rules.items()]
    return [Label(trajectory.id, rule, verdict, trajectory.source or "", 0) for rule, verdict in verdicts if verdict]


def _loosely(name: str) -> str:
    """A name without what typing it or a spreadsheet changes: case, spacing, curled quotes and a number's zeros."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).translate(_STRAIGHT_QUOTES)
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", plain)


def _finder(names: Sequence[str]) -> Callable[[str], list[int]]:
    """Finds the places of a name: exactly if it can, and else loosely."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        exact.setdefault(name, []).append(at)
        loose.setdefault(_loosely(name), []).append(at)
    return lambda name: exact.get(name) or loose.get(_loosely(name), [])


def _placed(
    labels: Sequence[Label], kept: Sequence[Trajectory], ids: Sequence[str], problems: list[Diagnostic]
) -> list[tuple[int, Label]]:
    """Each label, with the position in `kept` of the trajectory that it names."""
    find = _finder([trajectory.id for trajectory in kept])
    digest_at = cache(lambda at: run_digest(kept[at]))
    placed, reported = [], set()
    for label in labels:
        places = find(label.trajectory)
        if label.digest and len(places) != 1:
            # Runs with one digest are copies of each other, so the label holds for them all.
            candidates = places or (range(len(kept)) if _is_obscured(label.trajectory) else ())
            if copies := [at for at in candidates if digest_at(at) == label.digest]:
                placed += [(at, label) for at in copies]
                continue
        if len(places) == 1:
            placed.append((places[0], label))
        elif label.trajectory not in reported:
            reported.add(label.trajectory)
            problems.append(_misplaced(label, [kept[at] for at in places], ids if len(problems) < _MOST_HINTS else ()))
    return placed


def _is_obscured(name: str) -> bool:
    """Whether the HTML report masked or cut the id, so that only the digest can find its run."""
    return MASK in name or name.endswith("left out]")


def _misplaced(label: Label, namesakes: Sequence[Trajectory], ids: Sequence[str]) -> Diagnostic:
    if not namesakes:
        return label.problem(f"no trajectory has the id `{label.trajectory}`", _id_hint(label.trajectory, ids))
    sources = ", ".join(trajectory.source or trajectory.id for trajectory in namesakes[:3])
    message = f"{len(namesakes)} trajectories go by the id `{label.trajectory}` ({sources})"
    return label.problem(message, "label them in the HTML report, calibrate one log at a time, or give each its own id")


def _id_hint(name: str, ids: Sequence[str]) -> str:
    if re.fullmatch(r"\d[.,]\d+E\+\d+", name):
        return "a spreadsheet has rounded this id: format the column as text, and enter it again"
    return did_you_mean(name, ids) or "pass the log that holds it; `bjc events` lists the ids"


def _by_rule(
    placed: Iterable[tuple[int, Label]], rules: Sequence[str], problems: list[Diagnostic]
) -> dict[int, dict[str | None, str]]:
    """The verdicts by each trajectory's position, and then by rule. Under None is the trajectory's own."""
    find = _finder(rules)
    verdicts: dict[int, dict[str | None, str]] = {}
    reported = set()
    for at, label in placed:
        rule = label.rule
        if rule is not None:
            if len(places := find(rule)) != 1:
                if rule not in reported:
                    reported.add(rule)
                    hint = did_you_mean(rule, rules) or f"its rules are: {'; '.join(rules[:20])}"
                    problems.append(label.problem(f'the judge has no rule "{rule}"', hint))
                continue
            rule = rules[places[0]]
        earlier = verdicts.setdefault(at, {}).setdefault(rule, label.verdict)
        if earlier != label.verdict:
            what = f'"{rule}"' if rule else "its own verdict"
            message = f"`{label.trajectory}` is labelled both {earlier} and {label.verdict} for {what}"
            problems.append(label.problem(message, "keep one of the two"))
    return verdicts
