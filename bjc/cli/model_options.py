"""The options of every command that can call a model."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Option

from bjc.cli.options import Command, Mask, parameters_of, with_group

if TYPE_CHECKING:
    from bjc_models.options import ModelOptions

Models: TypeAlias = "ModelOptions"
"""Only its name, since importing it would slow `--help`."""


def _for_calls(
    model: Annotated[
        str | None, Option(metavar="NAME", help="The model to call. [default: BJC_MODEL, or the provider's]")
    ] = None,
    model_command: Annotated[
        str | None, Option(metavar="CMD", help="Use this command as the model. It gets each request on standard input.")
    ] = None,
    concurrency: Annotated[
        int | None, Option(metavar="N", help="Model calls at a time. [default: 32; 4 for a command]")
    ] = None,
    timeout: Annotated[
        float | None,
        Option("--model-timeout", metavar="SECONDS", help="How long to wait for a whole reply. [default: 300]"),
    ] = None,
    retries: Annotated[int | None, Option(metavar="N", help="Retries of a failed model call. [default: 3]")] = None,
    max_calls: Annotated[int | None, Option(metavar="N", help="Make at most N model calls, retries too.")] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Stop calling the model at this cost.")] = None,
    cache: Annotated[bool, Option(help="Reuse and keep replies in the cache.")] = True,
    record: Annotated[Path | None, Option(metavar="FILE", help="Add the model's replies to this file.")] = None,
    replay: Annotated[Path | None, Option(metavar="FILE", help="Take replies from this file; call nothing.")] = None,
    mask: Mask = None,
) -> None: ...


def _for_questions(
    no_llm: Annotated[bool, Option("--no-llm", help="Skip the checks that need a model.")] = False,
    verify: Annotated[bool, Option(help="Get the model's second opinion on each deterministic failure.")] = False,
    ask_alone: Annotated[bool, Option("--ask-alone", help="Give each question a request of its own.")] = False,
    samples: Annotated[int | None, Option(metavar="N", help="Ask each question N times; take the majority.")] = None,
    temperature: Annotated[float | None, Option(metavar="T", help="For questions. Sent only if given.")] = None,
    context: Annotated[int | None, Option(metavar="TOKENS", help="The size of the model's context.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate calls, tokens and cost; call nothing.")] = False,
) -> None: ...


def _model_options(**values: Any) -> Models:
    from bjc_models.options import ModelOptions

    given = {name: value for name, value in values.items() if value is not None}
    given["mask"] = tuple(given.get("mask", ()))
    if "model_command" in given:  # Each call is a process, often of several hundred megabytes.
        given.setdefault("concurrency", 4)
    return ModelOptions(**given)


def with_model_options(*, questions: bool = False) -> Callable[[Command], Command]:
    """Puts these options in the place of a command's `models: Models` parameter.

    `questions` adds the options of a command that puts a judge's questions.
    """
    group = parameters_of(_for_calls)
    if questions:
        group = parameters_of(_for_questions) + group
    return lambda command: with_group(command, "models", group, _model_options)
