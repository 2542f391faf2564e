"""A pass that leaves out a skipped check is a weaker claim than one that does not, so it is marked."""

from bjc_runtime.results import Judgment


def mark_partly_judged(judgment: Judgment) -> None:
    """Marks each such pass of a rule, and that of the whole run."""
    for result in judgment["metaBehaviors"]:
        if any("skipped" in clause for clause in result["clauses"]):
            if result["verdict"] == "true":
                result["partlyJudged"] = True
            if judgment["verdict"] == "true":
                judgment["partlyJudged"] = True
