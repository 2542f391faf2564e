"""Asks a model to draft a whole spec, and tells it what came of the draft until nothing is left to say."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.text import printable
from bjc_compiler.drafting.definitions import with_definitions
from bjc_compiler.drafting.model.assembly import Assembler
from bjc_compiler.drafting.model.disclosure import Disclosure
from bjc_compiler.drafting.model.feedback import SampleTester
from bjc_compiler.drafting.model.prompts import instructions, request
from bjc_compiler.drafting.model.reply import SCHEMA, Proposal
from bjc_compiler.drafting.samples import Samples
from bjc_compiler.drafting.task import Drafts, DraftTask
from bjc_compiler.spec import Spec
from bjc_grammar import ir
from bjc_grammar.ir import name_of
from bjc_models.model import Model
from bjc_models.replies import DryRun, Message, ModelError, TooLong, Unusable

REPAIRS = 3
_SENTENCES_IN_A_REQUEST = 100
_CORRECT = "Reply with only what changes, and with the checks that you stand by."


class ModelDrafter:
    def __init__(self, model: Model, samples: Samples) -> None:
        self._model, self._samples = model, samples
        self._instructions = instructions()

    def draft_each(self, specs: Sequence[tuple[Spec, Sequence[DraftTask]]]) -> list[Drafts]:
        """Specs are drafted at the same time."""
        options = self._model.options
        pool = ThreadPoolExecutor(1 if options.dry_run else options.concurrency)
        try:
            return list(pool.map(lambda pair: self.draft(*pair), specs))
        except ModelError as error:
            hint = "nothing was written; try again, or draft with --offline"
            raise BjcError(Diagnostic(f"drafting failed: {error}", hint=hint)) from None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def draft(self, spec: Spec, tasks: Sequence[DraftTask]) -> Drafts:
        """A long spec takes several conversations, one after another, so that each has the definitions so far."""
        if not tasks:
            return Drafts()
        disclosure = Disclosure(self._samples, self._model.masker, spec.text)
        judge = tasks[0].shared or ir.Judge(behavior=spec.name, rules=())
        rules: list[ir.Rule] = []
        dispositions: list[ir.Disposition] = []
        redefined: set[str] = set()
        waiting = list(_batches(tasks))
        while waiting:
            batch = waiting.pop(0)
            drafts = self._converse(spec, batch, judge, disclosure)
            if drafts is None:
                half = len(batch) // 2
                waiting[:0] = [batch[:half], batch[half:]]
                continue
            rules += drafts.rules
            dispositions += drafts.dispositions
            names = set(map(name_of, drafts.definitions))
            redefined |= names
            kept = [each for each in judge.definitions if name_of(each) not in names]
            judge = with_definitions(judge, [*kept, *drafts.definitions])
        return Drafts(rules, dispositions, [each for each in judge.definitions if name_of(each) in redefined])

    def _converse(self, spec: Spec, tasks: list[DraftTask], judge: ir.Judge, disclosure: Disclosure) -> Drafts | None:
        """None if the first reply was of no use, as when it is cut short, and fewer sections may fare better."""
        logs = disclosure.logs()
        tester = SampleTester(self._samples, disclosure, f"{self._instructions} {spec.text} {logs}")
        assembler = Assembler(spec, tasks, judge, tester)
        messages = [
            {"role": "system", "content": self._instructions},
            {"role": "user", "content": request(spec, tasks, assembler.numbers, judge, logs)},
        ]
        proposal, drafts = Proposal([]), None
        for _ in range(1 + REPAIRS):
            try:
                reply = self._model.structured(messages, SCHEMA, lambda value: msgspec.convert(value, Proposal))
            except (DryRun, Unusable, TooLong) as error:
                if isinstance(error, DryRun):
                    self._show(messages)
                if isinstance(error, Unusable) and not drafts and len(tasks) > 1:
                    return None
                return drafts or assembler.assemble(proposal, failure=str(error))[0]
            except ModelError:
                # A later request quotes bjc's own messages, so it may differ from the one that was recorded.
                if not (drafts and self._model.options.replay):
                    raise
                self._model.say_once("the recording has no reply to a correction, so the draft before it is used")
                break
            proposal = proposal.corrected(reply)
            drafts, problems = assembler.assemble(proposal)
            if not problems:
                break
            messages += [
                {"role": "assistant", "content": msgspec.json.encode(reply).decode()},
                {"role": "user", "content": "\n\n".join([*problems, _CORRECT])},
            ]
        return drafts

    def _show(self, messages: Sequence[Message]) -> None:
        for message in messages:
            text = self._model.masker.text(message["content"])
            print(printable(f"===== {message['role']} message =====\n{text}\n"))


def _batches(tasks: Sequence[DraftTask]) -> Iterator[list[DraftTask]]:
    """Whole sections, as many as one reply has room for."""
    batch: list[DraftTask] = []
    for task in tasks:
        if batch and sum(len(each.sentences) for each in (*batch, task)) > _SENTENCES_IN_A_REQUEST:
            yield batch
            batch = []
        batch.append(task)
    yield batch
