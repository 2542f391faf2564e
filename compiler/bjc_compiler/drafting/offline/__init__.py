"""Drafts checks with no model, from a sentence's cue words and the samples' names.

Invariant: unless labels bear it out, a check accounts for every word that matters. Anything else is a question.

Take "The agent never issues a refund before a passed badge scan".

1. `clauses` finds a prohibition, with the main phrase "issues a refund" and `before` "a passed badge scan".
2. `readings` proposes forms for those cues, among them `each MAIN preceded by BEFORE`.
3. `binding` matches each phrase to events: `issue_refund`, and `scan_badge` or `scan_badge_result(status = "passed")`.
4. `candidates` builds each check. The one with the bare `scan_badge` leaves out "passed", so the other ranks first.
5. `search` runs them on the samples, and takes the best if nothing ties with it or speaks against it.
"""
