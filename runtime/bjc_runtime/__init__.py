"""Runs compiled judges over agent logs and suites, and reports on them."""

__version__ = "0.1.0"
