"""Enforces a judge on a live agent: through a coding client's hooks, a Python framework, or an MCP proxy.

policy.py, core.py       what to do about a violation, and the guard of one run, which all the rest drive
install.py, hook.py      a coding client's settings, and the program that it runs for each event
clients.py               each client's protocol, with transcripts.py for what only its log shows
sessions.py              the state between hooks
protection.py            the rule that the agent may not change its guard, with git_sweeps.py
frameworks.py            what langchain.py, openai_agents.py and pydantic_ai.py share
proxy.py                 the MCP proxy
"""

from bjc.guard.core import Guard
from bjc.guard.policy import Decision, Policy

__all__ = ["Decision", "Guard", "Policy"]
