"""A judge run as JUnit XML: a suite for each trajectory, and in it a case for each rule."""

from collections.abc import Sequence
from shutil import copyfileobj
from typing import IO
from xml.etree.ElementTree import Element, tostring

from bjc.reports.summary import Summary
from bjc_base.errors import Diagnostic
from bjc_base.markup import junit_suite, xml_document, xml_element
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.results import RuleResult


class Junit:
    """The totals come first in the file, so the suites wait in `spool` until those are known."""

    def __init__(self, file: IO[bytes], spool: IO[bytes]) -> None:
        self.file = file
        self.spool = spool

    @staticmethod
    def encode(run: JudgedRun) -> bytes:
        name = run.judgment["trajectoryId"]
        cases = [
            xml_element("testcase", "", *_outcome(run, rule), name=rule["name"], classname=name)
            for rule in run.judgment["metaBehaviors"]
        ]
        return _suite(name, cases)

    def write(self, encoded: bytes) -> None:
        self.spool.write(encoded)

    def finish(self, summary: Summary, faults: Sequence[Diagnostic]) -> None:
        """Faults are errors, so that the file is green only if the run is."""
        root = xml_element(
            "testsuites",
            "\n",
            name=summary.behavior,
            tests=summary.judged * len(summary.rules) + len(faults),
            failures=summary.total("false"),
            errors=summary.total("error") + len(faults),
            skipped=summary.total("na") + summary.total("partly"),
        )
        cases = [
            xml_element("testcase", "", xml_element("error", str(fault), message=fault.message), name=fault.message)
            for fault in faults
        ]
        start, end_tag, end = xml_document(root).encode().rpartition(b"</testsuites>")
        self.file.write(start)
        self.spool.seek(0)
        copyfileobj(self.spool, self.file)
        self.file.write((_suite("bjc", cases) if cases else b"") + end_tag + end)


def _outcome(run: JudgedRun, rule: RuleResult) -> list[Element]:
    """What a test case holds, which for a pass is nothing."""
    verdict = rule["verdict"]
    if verdict in ("false", "error"):
        finding = run.finding(rule)
        message = "; ".join(breach.reasoning for breach in finding.breaches)
        return [xml_element("failure" if verdict == "false" else "error", str(finding), message=message)]
    skipped = "; ".join(f'"{clause["quote"]}"' for clause in rule["clauses"] if "skipped" in clause)
    if skipped:  # JUnit has no partial pass, and a plain one would claim too much.
        state = "partly judged: the other checks pass" if verdict == "true" else "not judged"
        return [xml_element("skipped", message=f"{state}; --no-llm skipped {skipped}")]
    return [] if verdict == "true" else [xml_element("skipped", message=rule["naReason"])]


def _suite(name: str, cases: list[Element]) -> bytes:
    suite = junit_suite(name, cases, skipped=sum(case.find("skipped") is not None for case in cases))
    return f"{tostring(suite, 'unicode')}\n".encode()
