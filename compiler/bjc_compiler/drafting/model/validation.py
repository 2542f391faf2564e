"""Reads a model's definitions, checks and triggers, and refuses what cannot be right, in words to send back."""

import re
from collections.abc import Callable, Sequence

from bjc_base.errors import BjcError, did_you_mean
from bjc_base.wildcards import names_action
from bjc_compiler.analysis.findings import FAULT, Lint
from bjc_compiler.analysis.lint import lint
from bjc_compiler.analysis.trials import Trials
from bjc_compiler.drafting.definitions import trial_judge, with_definitions
from bjc_compiler.drafting.marks import unconfirmed
from bjc_compiler.drafting.model.feedback import Feedback
from bjc_compiler.drafting.model.reply import defined_name
from bjc_compiler.drafting.samples import Samples, alone
from bjc_grammar import ir
from bjc_grammar.ir import name_of
from bjc_grammar.parse import parse_definitions, parse_form, parse_judge, parse_pattern
from bjc_grammar.printer import print_judge
from bjc_grammar.resolve import inline_lets

_SAID_ELSEWHERE = (Lint.UNSEEN_ACTION.label, Lint.UNUSED_LET.label)
_HINTS_WITH_NO_VALUES = [
    code.label for code in (Lint.MAY_FAIL, Lint.NEVER_SUCCESSFUL, Lint.DIFFERENT_ITEMS, Lint.NEVER_EXISTS)
]


class UnusableDraft(Exception):
    """Its message goes back to the model."""


class ReplyValidator:
    """Holds one reply's definitions. With a refused statement go all of its name, and every check that uses it."""

    def __init__(self, statements: Sequence[str], judge: ir.Judge, samples: Samples, spec_text: str) -> None:
        self._samples, self._spec_text = samples, spec_text
        self.refused: dict[str, str] = {}
        """By name, what is wrong with a definition."""
        self.definitions: Sequence[ir.Definition] = ()
        self.shared = judge
        """The judge with the reply's definitions."""
        lines = [" ".join(text.splitlines()) for text in statements]
        while lines:
            try:
                self._define(lines, judge)
                break
            except BjcError as error:
                # The statement on the faulty line goes. If the fault has no such line, all of them do.
                fault = error.diagnostics[0]
                blamed = [lines[fault.line - 1]] if not fault.file and 0 < fault.line <= len(lines) else lines
                self.refused |= {defined_name(line): f"{line}\n  {_worded(error, 1)}" for line in blamed}
                lines = [line for line in lines if defined_name(line) not in self.refused]

    def _define(self, lines: Sequence[str], judge: ir.Judge) -> None:
        names = set(map(defined_name, lines))
        kept = [each for each in judge.definitions if name_of(each) not in names]
        definitions = parse_definitions("\n".join(lines), kept)
        shared = with_definitions(judge, [*kept, *definitions])
        if checked := tuple(rule for rule in judge.rules if rule.checks):
            # The checks that stay must still make sense, as they may not if a memory now has other keys.
            parse_judge(print_judge(shared.model_copy(update={"rules": checked})), "the checks that stay")
        self.definitions, self.shared = definitions, shared

    def form(self, text: str) -> ir.Form:
        return self._parsed(parse_form, text)

    def trigger(self, text: str) -> ir.Trigger | None:
        if not text.strip():
            return None
        on = self.form(text) if re.match(r'\s*ask\s*"', text) else self._parsed(parse_pattern, text)
        if any(on.find(ir.Bind)):
            raise UnusableDraft("a trigger takes no variables")
        if isinstance(on, ir.Pattern) and self.findings(ir.Require(pattern=on)):
            raise UnusableDraft("a trigger must use only names and values that the samples show")
        return ir.Trigger.model_validate({"on": on})

    def _parsed(self, parse: Callable[[str, Sequence[ir.Definition]], ir.NodeT], text: str) -> ir.NodeT:
        for name in filter(None, self.refused):
            if re.search(rf"(?<![\w$]){re.escape(name)}(?![\w-])", text):
                raise UnusableDraft(f"the definition of {name} could not be used")
        try:
            return parse(text, self.shared.definitions)
        except BjcError as error:
            raise UnusableDraft(_worded(error)) from None

    def findings(self, form: ir.Form) -> list[Feedback]:
        """What `bjc check` notes of it. A fault, or a name that is only a guess, is refused."""
        judge = trial_judge([alone(form)], self.shared.definitions)
        feedback = [Feedback("", unconfirmed(name)) for name in self._unseen_actions(inline_lets(judge))]
        for found in lint(judge, vocabulary=self._samples.vocabulary, trials=Trials.of(judge, self._samples.runs)):
            # Sample values are not sent. Some hints list them, and one message ends with one.
            message = found.message.partition(', but they show "')[0]
            told = f"{message} ({found.hint})" if found.code in _HINTS_WITH_NO_VALUES else message
            if found.severity == FAULT or found.code == Lint.SLOW_REGEX.label:
                raise UnusableDraft(told)
            if found.code not in _SAID_ELSEWHERE:
                feedback.append(Feedback(told, message))
        return list(dict.fromkeys(feedback))

    def _unseen_actions(self, judge: ir.Judge) -> list[str]:
        """Those that only the spec or a tool definition gives."""
        vocabulary = self._samples.vocabulary
        declared = [*vocabulary.tools, *(f"{name}_result" for name in vocabulary.tools)]
        unseen = []
        for matcher in judge.find(ir.Matcher):
            is_in_every_log = matcher.act or matcher.name in ("*", "*_result", "message")
            if is_in_every_log or any(names_action(matcher.name, action) for action in vocabulary.actions):
                continue
            if not any(names_action(matcher.name, action) for action in declared):
                self._refuse_guesses(matcher, [*vocabulary.actions, *declared])
            unseen.append(matcher.name)
        return unseen

    def _refuse_guesses(self, matcher: ir.Matcher, known: Sequence[str]) -> None:
        keys: list[str] = []
        for field in matcher.find(ir.Field):
            if not field.own:
                keys += filter(None, field.path)
        in_backticks = " ".join(re.findall(r"`([^`]+)`", self._spec_text))
        for word in (matcher.name.removesuffix("_result"), *keys):
            # A plain word is a name only in backticks. One like `drop_table` can be nothing else, given samples.
            place = self._spec_text if "_" in word and self._samples else in_backticks
            if not re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", place):
                hint = did_you_mean(word, known) or "if no action fits, use `ask`"
                raise UnusableDraft(f"`{word}` is in neither the logs nor the spec's backticks; {hint}")


def _worded(error: BjcError, most: int = 3) -> str:
    said = []
    for each in error.diagnostics[:most]:
        hint = f" ({each.hint})" if each.hint else ""
        said.append(f"{each.file or f'column {each.column}'}: {each.message}{hint}")
    return "; ".join(said)
