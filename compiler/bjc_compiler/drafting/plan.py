"""The first half of a compile: from a spec and the judge beside it to the judge that should be there."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_base.files import read_text
from bjc_compiler.drafting.splice import splice
from bjc_compiler.drafting.update import Change, find_changes
from bjc_compiler.load import JUDGE_NAMES
from bjc_compiler.spec import Spec
from bjc_grammar import ir
from bjc_grammar.parse import parse_judge
from bjc_grammar.printer import print_judge
from bjc_grammar.read import is_yaml

EVERY_RULE = "*"
_SKIP = re.compile(r'^[ \t]*#[ \t]*skip[ \t]+("(?:[^"\\\n]|\\["\\])*")', re.M)


@dataclass
class Plan:
    spec: Spec
    path: Path
    """Where the judge goes."""
    origin: Path
    """Where the old judge is, or would be."""
    old_text: str
    old: ir.Judge
    """It has no rules if there was no judge."""
    changes: list[Change]

    @property
    def judge(self) -> ir.Judge:
        return self.old.model_copy(update={"rules": tuple(change.rule for change in self.changes if change.rule)})

    def text(self, judge: ir.Judge) -> str:
        """The file for `self.judge`, or for a judge made from it with `model_copy`, as by a review."""
        if not judge.rules:
            message = "no sentence here says what the agent must or must not do, so there is nothing to judge"
            raise BjcError(Diagnostic(message, str(self.spec.path), hint='write one, such as "The agent never ..."'))
        # Without its `skip` line, a rule that a review dropped would be drafted again.
        kept = {rule.name for rule in judge.rules}
        dropped = [each.section.name for each in self.changes if each.section and each.rule and each.name not in kept]
        return self._printed(judge) + "".join(f"\n# skip {json.dumps(name, ensure_ascii=False)}\n" for name in dropped)

    def as_saved(self, text: str) -> str:
        """The text with the old file's byte-order mark and line ends. Drafting takes time, so edits are looked for."""
        if self.path.exists() and read_text(self.path) != (self.old_text if self.origin.samefile(self.path) else ""):
            message = "this file changed during the review or the drafting, so nothing was written"
            raise BjcError(Diagnostic(message, str(self.path), hint="run the same command again"))
        if text == self.old_text or not self.origin.exists():
            return text
        saved = self.origin.read_bytes()
        return "\ufeff" * saved.startswith(BOM_UTF8) + (text.replace("\n", "\r\n") if b"\r\n" in saved else text)

    def _printed(self, judge: ir.Judge) -> str:
        in_place = bool(self.old.rules) and is_yaml(self.origin) == is_yaml(self.path)
        if is_yaml(self.path):
            from bjc_compiler.drafting.splice_yaml import splice_yaml
            from bjc_grammar.judge_yaml import print_yaml_judge

            return splice_yaml(self.old_text, self.old, judge) if in_place else print_yaml_judge(judge)
        return splice(self.old_text, self.old, judge) if in_place else print_judge(judge)


def parse_either(text: str, path: Path) -> ir.Judge:
    if is_yaml(path):
        from bjc_grammar.judge_yaml import parse_yaml_judge

        return parse_yaml_judge(text, str(path))
    return parse_judge(text, str(path))


def make_plan(
    spec: Spec,
    *,
    out: Path | None = None,
    update: Path | None = None,
    retry: bool = False,
    redraft: Collection[str] = (),
) -> Plan:
    """Nothing is drafted yet: each change lists the sentences that wait for a check."""
    folder = spec.path.parent
    if out and (out.is_dir() or not out.suffix):
        out = out / JUDGE_NAMES[0]
    path = out or update or folder / JUDGE_NAMES[0]
    if path.suffix.lower() != ".bj" and not is_yaml(path):
        raise BjcError(Diagnostic("a judge is a .bj or a .yaml file", str(path), hint="for the module, use --module"))
    # A new judge.bj hides a judge.yaml beside it, so it starts from that one's rules.
    known = [path] if out else [folder / name for name in JUDGE_NAMES]
    origin = update or next((place for place in known if place.exists()), path)
    if update and path.exists() and path.resolve() != update.resolve():
        raise BjcError(
            Diagnostic("there is a judge here already", str(path), hint="choose another --out, or delete it")
        )
    text = read_text(origin) if update or origin.exists() else ""
    old = parse_either(text, origin) if text.strip() else ir.Judge(behavior=spec.name, rules=())
    names = [rule.name for rule in old.rules]
    for name in set(redraft) - {EVERY_RULE, *names}:
        hint = did_you_mean(name, names) or f"its rules are: {'; '.join(names) or 'none yet'}"
        raise BjcError(Diagnostic(f'there is no rule "{name}" to redraft', str(origin), hint=hint))
    skipped = [json.loads(name, strict=False) for name in _SKIP.findall(text)]
    changes = find_changes(spec, old, retry=retry, redraft=names if EVERY_RULE in redraft else redraft, skipped=skipped)
    _refuse_another_specs_judge(spec, old, origin)
    return Plan(spec, path, origin, text, old, changes)


def _refuse_another_specs_judge(spec: Spec, old: ir.Judge, origin: Path) -> None:
    checks = list(old.find(ir.Check))
    if old.behavior != spec.name and 2 * sum(spec.holds(check.quote) for check in checks) <= len(checks):
        message = f"this judge is for `{old.behavior}`, and the spec is `{spec.name}`"
        hint = f"write another with `--out {spec.name}.bj`; if it is the same spec, correct the judge's `behavior` line"
        raise BjcError(Diagnostic(message, str(origin), hint=hint))
