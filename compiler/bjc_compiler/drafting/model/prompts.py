"""What a model is told: the instructions, the spec with its sentences numbered, and what the judge has already."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

from bjc_acts.tables import FIELDS
from bjc_compiler.drafting.task import DraftTask
from bjc_compiler.spec import Sentence, Spec
from bjc_grammar import ir
from bjc_grammar.functions import FUNCTIONS
from bjc_grammar.printer import print_definition, print_form, print_rule


def instructions() -> str:
    """The functions and the acts' fields come from the compiler's own tables, so that they cannot drift."""
    functions = "\n".join(f"    {each.signature}: {each.meaning}" for each in FUNCTIONS.values())
    acts = "\n".join(f"    {act} has the fields {', '.join(fields)}" for act, fields in FIELDS.items())
    text = files(__package__).joinpath("instructions.md").read_text(encoding="utf-8")
    return text.replace("{{functions}}", functions).replace("{{acts}}", acts)


def request(spec: Spec, tasks: Sequence[DraftTask], numbers: Mapping[Sentence, int], judge: ir.Judge, logs: str) -> str:
    parts = [f"# The logs\n\n{logs}", f"# The spec\n\n<spec>\n{spec.text[spec.body_start :].strip()}\n</spec>"]
    if judge.definitions:
        listed = "\n".join(map(print_definition, judge.definitions))
        advice = "Use them. Give one again only if the spec now calls for another value."
        parts.append(f"# Definitions that the judge has\n\n{advice}\n\n{listed}")
    parts.append("# Sentences to account for")
    parts += ["\n".join(_section(task, numbers)) for task in tasks]
    return "\n\n".join(parts)


def _section(task: DraftTask, numbers: Mapping[Sentence, int]) -> Iterator[str]:
    yield f"## {task.section.name}"
    for sentence in task.sentences:
        yield f"{numbers[sentence]}. {sentence.text}"
        if sentence in task.required:
            yield "   (The spec's owner says that this is a rule. Give it a check.)"
        if earlier := task.earlier.get(sentence):
            yield f"   (It used to say: {earlier})"
    if not task.takes_triggers:
        yield "\nThe section keeps this, and takes no new trigger:"
        yield print_rule(task.base.rewrite(ir.Check, _unmarked).model_copy(update={"source": None}))
    if task.replaced:
        yield "\nYour checks replace these earlier ones. Repeat exactly each that is still the best for its sentence:"
        yield from (f"- {print_form(check.form)}" for check in task.replaced)


def _unmarked(check: ir.Check) -> ir.Check:
    return check.model_copy(update={"drafted": None})
