"""Compares a judge's verdicts with known ones."""
