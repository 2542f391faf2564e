"""Asks a model for each section's checks, and sends back what is wrong with them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.resources import files

import msgspec

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.text import printable
from bjc_compiler.drafting.model.disclosure import Disclosure
from bjc_compiler.drafting.model.vetting import Draft, Vetted, Vetter
from bjc_compiler.drafting.samples import Samples
from bjc_compiler.drafting.task import Task, fallback
from bjc_grammar import ir
from bjc_grammar.printer import print_pattern, print_rule
from bjc_models.model import Model
from bjc_models.replies import DryRun, Message, ModelError, TooLong, Unusable

REPAIRS = 2


def _object(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_TEXT, _OPTIONAL = {"type": "string"}, {"type": ["string", "null"]}
_SCHEMA = _object(when=_OPTIONAL, unless=_OPTIONAL, checks={"type": "array", "items": _object(quote=_TEXT, form=_TEXT)})


class ModelDrafter:
    def __init__(self, model: Model, samples: Samples) -> None:
        self._model, self._samples = model, samples
        self._disclosure = Disclosure(samples, model.masker)
        self._instructions = files(__package__).joinpath("instructions.md").read_text(encoding="utf-8")

    def __call__(self, tasks: Sequence[Task]) -> list[ir.Rule]:
        options = self._model.options
        pool = ThreadPoolExecutor(1 if options.dry_run else options.concurrency)
        try:
            return list(pool.map(self._draft, tasks))
        except ModelError as error:
            hint = "nothing was written; try again, or draft with --offline"
            raise BjcError(Diagnostic(f"drafting failed: {error}", hint=hint)) from None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _draft(self, task: Task) -> ir.Rule:
        # With no vocabulary, any name but one in backticks would be a guess.
        bindable = [sentence for sentence in task.sentences if self._samples or "`" in sentence.text]
        rule = self._converse(replace(task, sentences=bindable)) if bindable else task.base
        asked = [fallback(sentence) for sentence in task.sentences if sentence not in bindable]
        return rule.model_copy(update={"checks": (*rule.checks, *asked)})

    def _converse(self, task: Task) -> ir.Rule:
        vetter = Vetter(task, self._samples, self._disclosure)
        messages = [{"role": "system", "content": self._instructions}, {"role": "user", "content": self._request(task)}]
        attempts: list[Vetted] = []
        for _ in range(1 + REPAIRS):
            try:
                draft = self._model.structured(messages, _SCHEMA, lambda reply: msgspec.convert(reply, Draft))
            except DryRun:
                self._show(task, messages)
                return vetter.questions("this is a dry run")
            except (Unusable, TooLong) as error:
                attempts.append(Vetted(vetter.questions(str(error)), [str(error)]))
                break
            attempts.append(vetted := vetter.vet(draft))
            if not vetted.problems:
                return vetted.rule
            faults = "\n".join(f"- {problem}" for problem in vetted.problems)
            messages += [
                {"role": "assistant", "content": msgspec.json.encode(draft).decode()},
                {"role": "user", "content": f"Correct these, and reply with the whole rule again:\n{faults}"},
            ]
        return max(
            attempts, key=lambda each: sum(not isinstance(check.form, ir.Ask) for check in each.rule.checks)
        ).rule

    def _request(self, task: Task) -> str:
        numbered = "\n".join(f"{number}. {sentence.text}" for number, sentence in enumerate(task.sentences, 1))
        parts = [
            f"# Vocabulary\n\n{self._disclosure.vocabulary(task.section.text)}",
            *(f"The judge has this named pattern: let {let.name} = {print_pattern(let.pattern)}" for let in task.lets),
            f"# Section: {task.section.name}\n\n{task.section.text}",
            f"# Sentences to cover\n\n{numbered}",
        ]
        if not task.takes_triggers:
            kept = print_rule(task.base.model_copy(update={"source": None}))
            parts.append(f"# Already in the rule\n\nAdd to it, and leave `when` and `unless` null.\n\n{kept}")
        return "\n\n".join(parts)

    def _show(self, task: Task, messages: Sequence[Message]) -> None:
        for message in messages:
            text = self._model.masker.text(message["content"])
            print(printable(f"===== {task.section.name}: {message['role']} message =====\n{text}\n"))
