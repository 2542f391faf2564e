"""Enforces a judge on a live agent: through a coding client's hooks, a Python framework, or an MCP proxy."""

from bjc.guard.core import Guard
from bjc.guard.policy import Decision, Policy

__all__ = ["Decision", "Guard", "Policy"]
