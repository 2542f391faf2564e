"""`--model-command`: a program that reads a request on its standard input, and prints the reply."""

import shlex
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.masking import Masker
from bjc_base.text import one_line
from bjc_models.options import ModelOptions
from bjc_models.replies import MOST_REPLY_BYTES, ModelError, ModelReply, ModelRequest, estimate_tokens
from bjc_models.running import ExternalProgram, Late

_MOST_FAILURES = 5
"""In a row. A client that is logged out or over its quota fails every time."""
_WIDE_AT = "\N{FULLWIDTH COMMERCIAL AT}"
"""Even with no tools, coding agents attach the file that `@path` names, so a log could have them send any file.
The command gets this look-alike in place of each `@`, and its reply is changed back."""


class ModelCommand:
    """Takes the place of both an Endpoint and its Transport."""

    provider = "command"

    def __init__(
        self, options: ModelOptions, masker: Masker, notify: Callable[[str], None], count_call: Callable[[], None]
    ) -> None:
        try:
            self._program = ExternalProgram(options.model_command or "", Path.cwd())
        except ValueError as error:
            raise BjcError(Diagnostic(f"--model-command: {error}", hint="it is run without a shell")) from None
        self.identity = self._program.words
        self._timeout = options.timeout
        self._masker = masker
        self._notify = notify
        self._count_call = count_call
        self._failures: list[str] = []

    def wait_for_turn(self, model: str) -> None:
        if len(self._failures) >= _MOST_FAILURES:
            raise ModelError(f"model calls stopped: {self._failures[-1]}")

    def send(self, request: ModelRequest) -> ModelReply:
        """A command reports no tokens, so the reply has estimates, and no cost."""
        self._notify(f"running {self._masker.text(shlex.join(self._program.words))}")
        self._count_call()
        messages = request.with_schema_in_prompt().messages
        prompt = "".join(f"<{message['role']}>\n{message['content']}\n</{message['role']}>\n" for message in messages)
        given = prompt.replace("@", _WIDE_AT).encode(errors="replace")
        started = perf_counter()
        try:
            text = self._program.run(given, self._timeout, MOST_REPLY_BYTES + 1)
        except Late:
            raise self._failure(f"the command gave no reply in {self._timeout:g} s; raise --model-timeout") from None
        except OSError as error:
            raise self._failure(one_line(self._masker.text(str(error)), 300)) from None
        self._failures = []
        if len(text.encode()) > MOST_REPLY_BYTES:
            raise ModelError(f"the command printed more than {MOST_REPLY_BYTES:,} bytes")
        text = text.replace(_WIDE_AT, "@")
        reply = ModelReply(text, model=request.model, input_tokens=request.tokens, output_tokens=estimate_tokens(text))
        reply.latency_ms = 1000 * (perf_counter() - started)
        return reply

    def _failure(self, message: str) -> ModelError:
        self._failures.append(message)
        return ModelError(message)
