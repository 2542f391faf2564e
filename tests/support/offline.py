"""Drafts one section with no model."""

from pathlib import Path

from bjc_compiler.drafting.offline.search import offline_drafter
from bjc_compiler.drafting.samples import Samples
from bjc_compiler.drafting.task import DraftTask
from bjc_compiler.spec import parse_spec
from bjc_grammar import ir
from bjc_grammar.printer import print_form
from bjc_runtime.traces import read_traces
from tests.support.projects import run

SHOP = [
    "get_stock sku=a, get_stock_result sku=a, pack_box sku=a, ship_box sku=a speed=ground, log_note sku=a",
    "scan_badge, scan_badge_result status=passed, issue_refund amount=20, edit_label, print_label, recall_notice",
    "scan_badge, scan_badge_result status=failed, ship_box sku=b speed=air, delete_order, get_order, resume_notice",
]
IDLE = {f"get_order page={page}": "true" for page in range(5)}


def draft(text, runs=(), tools=()):
    """`runs` are scripts, or a dict from scripts to labels."""
    labels = runs if isinstance(runs, dict) else {}
    data = [run(script, {"Rule": labels[script]} if labels else None) for script in runs]
    [section] = parse_spec(f"---\nname: x\n---\n## Rule\n\n{text}", Path("x.md")).sections
    drafter = offline_drafter(Samples(read_traces(data) if data else (), tools))
    return drafter(DraftTask(section, section.normative, ir.Rule(name="Rule", checks=())))


def forms(rule):
    return " + ".join("ask" if isinstance(check.form, ir.Ask) else print_form(check.form) for check in rule.checks)
