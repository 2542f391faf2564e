"""Eval suites: cases that run a model or an agent, and the scorers that grade them."""
