"""Reads a judge file of either notation."""

from pathlib import Path

from bjc_base.files import read_text
from bjc_grammar import ir


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_judge(path: Path) -> ir.Judge:
    """The validated IR of a judge.bj or a judge.yaml. Only the parser that it needs is imported."""
    if is_yaml(path):
        from bjc_grammar.judge_yaml import parse_yaml_judge

        return parse_yaml_judge(read_text(path), str(path))
    from bjc_grammar.parse import parse_judge

    return parse_judge(read_text(path), str(path))
