"""judge.yaml, version 1, which is behavior-judge's IR."""

from bjc_grammar.judge_yaml.reader import parse_yaml_judge
from bjc_grammar.judge_yaml.writer import print_yaml_judge

__all__ = ["parse_yaml_judge", "print_yaml_judge"]
