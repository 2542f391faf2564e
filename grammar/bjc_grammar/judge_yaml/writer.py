"""An IR to a judge.yaml that behavior-judge can load, where version 1 can say the same thing."""

from typing import Any

from bjc_base.yaml12 import dump_yaml
from bjc_grammar import ir
from bjc_grammar.judge_yaml.reader import CONTENT, VERSION
from bjc_grammar.printer import print_condition, print_field, print_pattern
from bjc_grammar.problems import Problems
from bjc_grammar.resolve import inline_lets
from bjc_grammar.spelling import ACTORS, write_value

Data = dict[str, Any]

_ALWAYS = ir.Trigger(on=ir.Pattern(matchers=(ir.Matcher(name="*"),)), description="Every session.")


def print_yaml_judge(judge: ir.Judge, text: str = "", file: str = "") -> str:
    """Raises BjcError with each part that does not fit, pointing into `text` if the judge came from it.

    Version 1 has no place for `drafted` or `sentence`, and it lists a rule's questions after its other checks.
    """
    writer = _Writer(Problems(text, file))
    for definition in (*judge.constants, *judge.memories):
        writer.refuse(definition, "a constant" if isinstance(definition, ir.Constant) else "`remember`")
    rules = [writer.rule(rule) for rule in inline_lets(judge).rules]
    writer.problems.raise_any()
    return dump_yaml({"version": VERSION, "behavior": judge.behavior, "metaBehaviors": rules})


def _present(data: Data) -> Data:
    return {key: value for key, value in data.items() if value is not None}


def _flat_key(field: ir.Field) -> str | None:
    return field.path[0] if len(field.path) == 1 and not field.own else None


class _Writer:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems

    def rule(self, rule: ir.Rule) -> Data:
        if rule.unless:
            self.refuse(rule.unless, "`unless`")
        if rule.guard:
            self.refuse(rule.guard, "`guard`")
        checks, questions = [], []
        for check in rule.checks:
            if check.reworded is not None:
                self.refuse(check, "`reworded`", "see that the check fits its quote, then delete that line")
            if isinstance(check.form, ir.Ask):
                questions.append({"quote": check.quote, "question": check.form.question})
            else:
                kind, parts = self._form(check.form)
                checks.append({"type": kind, "quote": check.quote, **_present(parts)})
        trigger = self._trigger(rule.when or _ALWAYS)
        return _present(
            {
                "name": rule.name,
                "trigger": trigger,
                "checks": checks,
                "semanticChecks": questions,
                "source": rule.source if rule.source and rule.source.strip() else None,
            }
        )

    def _trigger(self, trigger: ir.Trigger) -> Data:
        if isinstance(trigger.on, ir.Ask):
            return {"description": trigger.on.question, "semantic": True}
        description = trigger.description or f"An event matches {print_pattern(trigger.on)}."
        return {"description": description, "match": self._pattern(trigger.on)}

    def _form(self, form: ir.Form) -> tuple[str, Data]:
        match form:
            case ir.Scoped(per=str(per)):
                self.refuse(form, f"`per {per}`")
            case (
                ir.Require(pattern=first, after=None, before=ir.Pattern() as later)
                | ir.Preceded(each=later, by=first, since=None, within=None)
            ):
                return "ordering", {"first": self._pattern(first), "before": self._pattern(later)}
            case ir.Followed(before=None, within=None):
                return "pairing", {"each": self._pattern(form.each), "followedBy": self._pattern(form.by)}
            case ir.Require(before=None) | ir.Never(before=None):
                kind = "required" if isinstance(form, ir.Require) else "forbidden"
                return kind, self._counted(form)
            case ir.Count(before=None):
                return "count", self._count(form)
            case ir.Has() | ir.Sum():
                self.refuse(form, "`has`" if isinstance(form, ir.Has) else "`sum`")
            case ir.Preceded(within=ir.Within()) | ir.Followed(within=ir.Within()):
                self.refuse(form, "`within`")
            case _:
                self.refuse(form, "`since`" if isinstance(form, ir.Preceded) else "`before` in this kind of check")
        return "", {}

    def _counted(self, form: ir.Scoped) -> Data:
        return {"match": self._pattern(form.pattern), "after": form.after and self._pattern(form.after)}

    def _count(self, form: ir.Count) -> Data:
        distinct = form.distinct and self._distinct(form.distinct)
        if form.distinct and form.distinct != CONTENT:
            form = self._without_exists(form, form.distinct)
        return {**self._counted(form), "min": form.low, "max": form.high, "distinctBy": distinct}

    def _without_exists(self, form: ir.Count, field: ir.Field) -> ir.Count:
        """`distinctBy` passes over an event that lacks the field. Under an upper bound, a .bj has to say so."""
        exists = ir.Exists(field=field)
        matchers = []
        for matcher in form.pattern.matchers:
            if exists not in matcher.conditions and form.high is not None:
                hint = f"add `{print_condition(exists)}` to pass over such events, as judge.yaml does"
                self.refuse(matcher, f"that an event with no `{print_field(field)}` is undecided", hint)
            others = tuple(condition for condition in matcher.conditions if condition != exists)
            matchers.append(matcher.model_copy(update={"conditions": others}))
        return form.model_copy(update={"pattern": ir.Pattern(matchers=tuple(matchers))})

    def _distinct(self, field: ir.Field) -> str:
        if field == CONTENT:
            return "content"
        if not _flat_key(field):
            self.refuse(field, f"`distinct {print_field(field)}`")
        return f"metadata.{_flat_key(field)}"

    def _pattern(self, pattern: ir.Pattern) -> Data | list[Data]:
        matchers: list[Data] = []
        for matcher in map(self._matcher, pattern.matchers):
            matchers += [matcher] if matcher else [{"actor": actor} for actor in ACTORS]
        return matchers[0] if len(matchers) == 1 else matchers

    def _matcher(self, matcher: ir.Matcher) -> Data:
        if matcher.wildcard and matcher.name != "*":
            self.refuse(matcher, f"the wildcard `{matcher.name}`")
        if matcher.outcome or matcher.act:
            self.refuse(matcher, f"`{matcher.outcome or matcher.name}`")
        action = None if matcher.wildcard else matcher.name
        return _present({"action": action, "actor": matcher.actor, **self._conditions(matcher)})

    def _conditions(self, matcher: ir.Matcher) -> Data:
        content = None
        metadata: dict[str, str] = {}
        for condition in matcher.conditions:
            match condition:
                case ir.Contains(text=str(given)) | ir.Compare(value=str(given)) if not given.strip():
                    self.refuse(condition, "an empty text")
                case ir.Contains(negated=False) if condition.field == CONTENT and content is None:
                    content = condition.text
                case ir.Compare(operator="=", negated=False, value=value) if (
                    key := _flat_key(condition.field)
                ) is not None:
                    text = value if isinstance(value, str) else write_value(value)
                    if not isinstance(value, str | bool):
                        self.refuse(condition, "comparison by value", f'to compare as text, write "{text}"')
                    elif metadata.setdefault(key, text) != text:
                        self.refuse(condition, "two values for one field")
                case _:
                    self.refuse(condition, f"`{print_condition(condition)}`")
        return {"contentIncludes": content, "metadata": metadata or None}

    def refuse(self, node: ir.Node, what: str, hint: str = "keep this judge as a .bj file") -> None:
        self.problems.add(node.span, f"judge.yaml version {VERSION} cannot express {what}", hint)
