"""The files that a JUDGE argument stands for: the judge itself, and its spec."""

from pathlib import Path

from bjc_base.files import read_text
from bjc_compiler.load import locate_judge
from bjc_runtime.judging.engine import Engine
from bjc_runtime.saved import JudgeIdentity


def judge_and_spec(named: Path) -> tuple[Path, Path]:
    """The spec is the file that was named in the judge's place, or else a BEHAVIOR.md, which may not exist."""
    judge = locate_judge(named)
    if named.is_file() and named != judge:
        return judge, named
    return judge, judge.with_name("BEHAVIOR.md")


def identity_of(named: Path, engine: Engine, set_aside: list[str]) -> JudgeIdentity:
    """The judge as a saved result or an HTML report describes it, masked."""
    _, spec = judge_and_spec(named)
    text = read_text(spec) if spec.is_file() else None
    judge = engine.compiled
    return JudgeIdentity(judge.behavior, judge.fingerprint, judge.rules, text, set_aside).masked(engine.masker)
