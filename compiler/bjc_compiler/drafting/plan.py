"""From a spec and the judge beside it to the judge that should be there."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_base.files import read_text
from bjc_compiler.drafting.definitions import names_used, with_definitions, without_abandoned
from bjc_compiler.drafting.dispositions import checks_by_sentence, overruled, unchecked
from bjc_compiler.drafting.history import History
from bjc_compiler.drafting.marks import flagged, marked, renamed, with_digest
from bjc_compiler.drafting.pending import with_pending
from bjc_compiler.drafting.splice import splice
from bjc_compiler.drafting.task import Drafts, DraftTask
from bjc_compiler.drafting.update import EVERY_RULE, Change, Update, UpdateOptions, same_triggers
from bjc_compiler.load import JUDGE_NAMES
from bjc_compiler.spec import Section, Sentence, Spec, fold
from bjc_compiler.spec.freshness import is_spec_of, skipped_sections
from bjc_grammar import ir
from bjc_grammar.ir import name_of
from bjc_grammar.parse import parse_judge
from bjc_grammar.printer import print_judge
from bjc_grammar.read import is_yaml
from bjc_grammar.versions import version_needed


@dataclass
class JudgePlan:
    """One spec's compile: `make_plan`, then `tasks` for a drafter, `take` for its drafts, and `text` for the file."""

    spec: Spec
    path: Path
    """Where the judge goes."""
    origin: Path
    """Where the old judge is, or would be."""
    old_text: str
    old: ir.Judge
    """It has no rules if there was no judge."""
    changes: list[Change]
    dispositions: list[ir.Disposition]
    definitions: Sequence[ir.Definition]
    earlier: dict[Sentence, str]
    """What each reworded sentence used to say."""

    @property
    def judge(self) -> ir.Judge:
        rules = tuple(change.rule for change in self.changes if change.rule)
        judge = self.old.model_copy(update={"rules": rules, "dispositions": tuple(self.dispositions)})
        return without_abandoned(with_definitions(judge, self.definitions), self.old)

    def tasks(self) -> list[DraftTask]:
        shared = with_definitions(self.judge, self.definitions)
        required = {fold(line.quote) for line in self.dispositions if line.kind == "required"}
        tasks = []
        for change in self.changes:
            if change.pending and change.section and change.rule:
                demanded = [each for each in change.pending if fold(each.text) in required]
                earlier = {each: self.earlier[each] for each in change.pending if each in self.earlier}
                tasks.append(
                    DraftTask(change.section, change.pending, change.rule, shared, demanded, change.replaced, earlier)
                )
        return tasks

    def take(self, drafts: Drafts) -> None:
        """Puts in what a drafter made of `tasks`."""
        tasks = self.tasks()
        if is_yaml(self.path):
            from bjc_compiler.drafting.splice_yaml import within_version_1

            drafts = within_version_1(drafts, tasks)
        waiting = [change for change in self.changes if change.pending]
        for change, task, rule in zip(waiting, tasks, drafts.rules, strict=True):
            change.rule = _merged(_with_digests(rule, task), change.old, task.section)
            if change.status == "redrafted" and change.rule == change.old:
                change.status = "unchanged"
        self.dispositions += drafts.dispositions
        self._redefine(drafts.definitions)
        self._remove_empty_rules()

    def _remove_empty_rules(self) -> None:
        for change in self.changes:
            change.pending = []
            if not (change.rule and change.rule.checks):
                change.status, change.rule = "removed", None
                # With no source to show that these were left out on purpose, they would be drafted again.
                dropped = (each for each in change.left_out if each.normative)
                self.dispositions += [ir.Disposition(quote=each.text, kind="dropped") for each in dropped]
        self.changes = [change for change in self.changes if change.old or change.rule]
        self.dispositions = list(dict.fromkeys(self.dispositions))

    def _redefine(self, definitions: Sequence[ir.Definition]) -> None:
        """These take the place of any of the same name. A check that was written for one of those is flagged."""
        # A memory may have several statements, and differs if any of them does.
        in_both = set(map(name_of, definitions)) & set(map(name_of, self.definitions))
        differing = in_both & set(map(name_of, set(definitions) ^ set(self.definitions)))
        kept = [each for each in self.definitions if name_of(each) not in differing]
        self.definitions = [*kept, *(each for each in definitions if each not in kept)]

        def noted(check: ir.Check) -> ir.Check:
            if _is_new(check) or not (affected := differing & names_used([check], self.definitions)):
                return check
            return flagged(check, f"the draft changed {', '.join(sorted(affected))}, which this uses")

        for change in self.changes:
            if change.rule and (rule := change.rule.rewrite(ir.Check, noted)) != change.rule:
                change.rule, change.status = rule, "changed"

    def text(self, judge: ir.Judge) -> str:
        """The file for `self.judge`, or for a judge made from it with `model_copy`, as by a review."""
        if not judge.rules:
            message = "no sentence here says what the agent must or must not do, so there is nothing to judge"
            hint = 'write one, such as "The agent never ...", outside any code fence or comment'
            raise BjcError(Diagnostic(message, str(self.spec.path), hint=hint))
        if is_yaml(self.path):
            return self._as_yaml(judge)
        judge = without_abandoned(self._with_drops(judge), self.old)
        if version_needed(judge) > judge.version and not _has_a_quoted_number(self.old):
            judge = judge.model_copy(update={"version": version_needed(judge)})
        if self.old.rules and not is_yaml(self.origin):
            return splice(self.old_text, self.old, judge)
        return print_judge(judge)

    def _with_drops(self, judge: ir.Judge) -> ir.Judge:
        """With a `dropped` line for each sentence that a review has left with no check."""
        had_checks = checks_by_sentence(self.spec, self.judge)
        kept = {rule.name for rule in judge.rules}
        going = [change for change in self.changes if change.rule and change.name not in kept]
        left_out = {sentence for change in going for sentence in change.left_out if sentence.normative}
        for each in list(unchecked(self.spec, judge)):
            if (each.sentence in had_checks or each.sentence in left_out) and not each.is_recorded:
                judge = overruled(judge, self.spec, each.sentence, "dropped")
        return judge

    def _as_yaml(self, judge: ir.Judge) -> str:
        from bjc_compiler.drafting.splice_yaml import splice_yaml
        from bjc_grammar.judge_yaml import print_yaml_judge

        judge = judge.model_copy(update={"dispositions": ()})
        in_place = self.old.rules and is_yaml(self.origin)
        text = splice_yaml(self.old_text, self.old, judge) if in_place else print_yaml_judge(judge)
        # A judge.yaml has no `sentence` lines, so a section that is left with no rule is recorded whole.
        names = {rule.name for rule in judge.rules}
        ruled = {each.section.name for each in self.changes if each.section and each.name in names}
        read = {each.section.name for each in self.changes if each.section and each.section.normative}
        read |= {
            each.section for each in unchecked(self.spec, self.judge) if each.is_recorded and each.sentence.normative
        }
        skipped = sorted(read - ruled - skipped_sections(text))
        return text + "".join(f"\n# skip {json.dumps(name, ensure_ascii=False)}\n" for name in skipped)

    def as_saved(self, text: str) -> str:
        """The text with the old file's byte-order mark and line ends. Drafting takes time, so edits are looked for."""
        is_in_place = self.origin.exists() and self.path.exists() and self.origin.samefile(self.path)
        if self.path.exists() and read_text(self.path) != (self.old_text if is_in_place else ""):
            message = "this file changed during the review or the drafting, so nothing was written"
            raise BjcError(Diagnostic(message, str(self.path), hint="run the same command again"))
        if text == self.old_text or not self.origin.exists():
            return text
        saved = self.origin.read_bytes()
        if b"\r\n" in saved:
            text = text.replace("\n", "\r\n")
        return f"\ufeff{text}" if saved.startswith(BOM_UTF8) else text


def _has_a_quoted_number(judge: ir.Judge) -> bool:
    """Version 1 compares "2.0" as a text and version 2 as a number, so such a judge must keep its version."""
    values = [each.value for each in judge.find(ir.Compare)] + [each.value for each in judge.find(ir.Scalar)]
    values += [value for each in judge.find(ir.OneOf) for value in each.values]
    return any(isinstance(value, str) and re.fullmatch(r"-?[\d.]+(?:[eE][+-]?\d+)?", value) for value in values)


def _is_new(check: ir.Check) -> bool:
    """One that was read from the old judge has a place in its text."""
    return not check.span.line


def _with_digests(rule: ir.Rule, task: DraftTask) -> ir.Rule:
    """The rule with a digest on each new check. It covers the name and triggers too, where those are bjc's own."""
    name = rule.name if rule.name == task.section.name else ""
    new = task.new_checks(rule)
    deterministic = {check.quote: check.drafted for check in new if not isinstance(check.form, ir.Ask)}
    checks = []
    for check in new:
        if check.drafted and check.drafted.method == "fallback" and (sibling := deterministic.get(check.quote)):
            # To draft this sentence again would bring back its other check, after a person had dropped that.
            check = marked(check, method=sibling.method)
        checks.append(with_digest(check, name, rule if task.takes_triggers else None))
    return task.with_checks(checks, when=rule.when, unless=rule.unless)


def _merged(rule: ir.Rule, old: ir.Rule | None, section: Section) -> ir.Rule:
    """The rule with its checks in order. One that comes out as it was is the old one, with its place and comments."""
    before = renamed(old, rule.name).checks if old and same_triggers(rule, old) else ()
    earlier = {marked(check, digest=""): check for check in before}
    checks = [earlier.get(marked(check, digest=""), check) for check in dict.fromkeys(rule.checks)]
    # The old checks keep the file's order, and each new one goes before the first that quotes a later sentence.
    text = fold(section.text)
    ordered = sorted(filterfalse(_is_new, checks), key=lambda check: check.span.start)
    for check in filter(_is_new, checks):
        place = text.find(fold(check.quote))
        later = (at for at, other in enumerate(ordered) if text.find(fold(other.quote)) > place)
        ordered.insert(next(later, len(ordered)), check)
    return rule.model_copy(update={"checks": tuple(ordered)})


def parse_either(text: str, path: Path) -> ir.Judge:
    if is_yaml(path):
        from bjc_grammar.judge_yaml import parse_yaml_judge

        return parse_yaml_judge(text, str(path))
    return parse_judge(text, str(path))


def make_plan(spec: Spec, options: UpdateOptions, *, out: Path | None = None, update: Path | None = None) -> JudgePlan:
    """Nothing is drafted yet: each change lists the sentences that wait for a drafter."""
    path, origin = _places(spec.path.parent, out, update)
    text = read_text(origin) if update or origin.exists() else ""
    old = parse_either(text, origin) if text.strip() else ir.Judge(behavior=spec.name, rules=())
    if not is_spec_of(spec, old):
        message = f"this judge is for `{old.behavior}`, and the spec is `{spec.name}`"
        hint = f"write another with `--out {spec.name}.bj`; if it is the same spec, correct the judge's `behavior` line"
        raise BjcError(Diagnostic(message, str(origin), hint=hint))
    names = [rule.name for rule in old.rules]
    for name in set(options.redraft) - {EVERY_RULE, *names, *(section.name for section in spec.sections)}:
        hint = did_you_mean(name, names) or f"its rules are: {'; '.join(names) or 'none yet'}"
        raise BjcError(Diagnostic(f'there is no rule "{name}" to redraft', str(origin), hint=hint))
    found = Update(History(spec, old, skipped_sections(text)), old, options, in_yaml=is_yaml(path))
    return JudgePlan(
        spec, path, origin, text, old, with_pending(found), found.dispositions, old.definitions, found.earlier
    )


def _file_for(out: Path) -> Path:
    return out / JUDGE_NAMES[0] if out.is_dir() or not out.suffix else out


def _places(folder: Path, out: Path | None, update: Path | None) -> tuple[Path, Path]:
    """Where the judge goes, and where the old one is."""
    path = _file_for(out) if out else update or folder / JUDGE_NAMES[0]
    if path.suffix.lower() != ".bj" and not is_yaml(path):
        raise BjcError(Diagnostic("a judge is a .bj or a .yaml file", str(path), hint="for the module, use --module"))
    if update and path.exists() and path.resolve() != update.resolve():
        hint = "choose another --out, or delete it"
        raise BjcError(Diagnostic("there is a judge here already", str(path), hint=hint))
    # A new judge.bj hides a judge.yaml beside it, so it starts from that one's rules.
    known = [path] if out else [folder / name for name in JUDGE_NAMES]
    return path, update or next((place for place in known if place.exists()), path)
