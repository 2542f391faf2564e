"""Reads a BEHAVIOR.md, or any policy in Markdown, into sections and sentences."""

from bjc_compiler.spec.quotes import fold
from bjc_compiler.spec.reader import SPEC_NAME, find_specs, parse_spec, read_spec
from bjc_compiler.spec.structure import Section, Sentence, Spec

__all__ = ["SPEC_NAME", "Section", "Sentence", "Spec", "find_specs", "fold", "parse_spec", "read_spec"]
