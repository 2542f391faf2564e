"""The regression gate: compares a result with its baseline, and reports on the pull request."""
