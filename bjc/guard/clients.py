"""The hook protocols of Claude Code, Codex and Gemini CLI: what each payload means, and what replies they obey."""

import os
from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import Any, ClassVar

import msgspec

from bjc.guard.core import Guard
from bjc.guard.sessions import SessionState
from bjc.guard.transcripts import codex_record_of
from bjc_acts.outcomes import failed_by_output
from bjc_runtime.acts import ActTracker
from bjc_runtime.traces.parts import Call, content_text, is_refusal
from bjc_runtime.traces.timeline import MessageReader
from bjc_runtime.traces.values import as_text, dig, first

Json = dict[str, Any]


class Moment(Enum):
    """What a client's event marks."""

    START = auto()
    PROMPT = auto()
    CALL = auto()
    RESULT = auto()
    SUBAGENT_STOP = auto()
    STOP = auto()


class Payload(msgspec.Struct):
    """What bjc reads of a hook's input."""

    hook_event_name: str
    session_id: str
    cwd: str
    transcript_path: str | None = None
    agent_id: str | None = None
    source: str | None = None
    prompt: str | None = None
    tool_name: str | None = None
    tool_input: Any = None
    tool_use_id: str | None = None
    parent_tool_use_id: str | None = None
    mcp_context: Any = None
    tool_response: Any = None
    error: str | None = None
    tool_calls: list[Json] = []
    stop_hook_active: bool = False
    last_assistant_message: str | None = None
    prompt_response: str | None = None


class Client(ABC):
    """Answers one payload. An empty reply leaves the call to the client's own permissions."""

    title: ClassVar[str]
    settings: ClassVar[str]
    """The file, in the project, that lists its hooks."""
    switches: ClassVar[tuple[str, ...]]
    """Other files that can turn its hooks off."""
    shell: ClassVar[str]
    """What its log, and so a judge, calls its shell tool."""
    first_use: ClassVar[str]
    """What the user must do before the hooks run."""
    events: ClassVar[dict[str, Moment]]
    call_options: ClassVar[Json] = {}
    """Further settings of the hook that comes before a call."""
    timeout_units_per_second = 1
    can_confirm = False

    def __init__(self, guard: Guard, state: SessionState, payload: Payload) -> None:
        self.guard = guard
        self.state = state
        self.payload = payload
        self.moment = self.events[payload.hook_event_name]
        guard.agent, guard.cwd = payload.agent_id, payload.cwd

    def answer(self) -> Json:
        match self.moment:
            case Moment.CALL:
                return self.on_call()
            case Moment.RESULT:
                return self.on_result()
            case Moment.STOP:
                return self.on_stop()
            case Moment.PROMPT:
                self.on_prompt()
            case Moment.SUBAGENT_STOP:
                self.guard.agent_said(self.payload.last_assistant_message or "")
        return {}  # At the start there is only history to take, which hook.py has done.

    @classmethod
    def refusal(cls, reason: str, decision: str = "deny") -> Json:
        details = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": details}

    def on_prompt(self) -> None:
        if self.payload.prompt is None:
            raise ValueError("it has no `prompt`")
        if not self.payload.agent_id:  # The user of a subagent is its parent.
            self.guard.user_said(self.payload.prompt)

    def on_call(self) -> Json:
        self.take_speech()
        decision = self.guard.decide(self.call(), can_confirm=self.can_confirm)
        if decision.action == "confirm" and self.can_confirm:
            return self.refusal(decision.reason, "ask")
        return self.refusal(decision.reason) if decision.refused else self.telling(decision.reason)

    @abstractmethod
    def on_result(self) -> Json: ...

    def on_stop(self) -> Json:
        self.take_speech(self.payload.last_assistant_message or self.payload.prompt_response or "")
        self.guard.progress.sent_back |= self.payload.stop_hook_active
        decision = self.guard.finish()
        if decision.refused:
            return {"decision": "block", "reason": decision.reason}
        return {"systemMessage": decision.reason} if decision.reason else {}

    def take_speech(self, closing: str | None = None) -> None:
        """Takes what the main agent has said since its last call. `closing` is its last message, at a stop."""
        speech, path = self.state.speech, self.payload.transcript_path
        among_parallel_calls = closing is None and self.guard.is_among_calls
        if self.payload.agent_id or among_parallel_calls:
            return
        if not self.guard.policy.reads_messages:
            speech.skip(path)
        for text in speech.read(path, closing):
            self.guard.agent_said(text)

    def call(self) -> Call:
        """The call that the payload is about, as the client's log will show it."""
        payload = self.payload
        if not payload.tool_name or payload.tool_input is None:
            raise ValueError("it lacks `tool_name` or `tool_input`")
        call_id = payload.tool_use_id or self._made_up_id()
        return Call(payload.tool_name, payload.tool_input, call_id, server=dig(payload.mcp_context, "server_name"))

    def _made_up_id(self) -> str:
        """For a client that gives no ids: that of the oldest waiting call that a result fits, or else a new one."""
        if self.moment is Moment.RESULT:
            for call_id, waiting in self.guard.progress.pending.items():
                if (waiting.call.name, waiting.call.arguments) == (self.payload.tool_name, self.payload.tool_input):
                    return call_id
        return f"e{self.guard.monitor.count + 1}"

    def take_result(self, call: Call, output: Any, *, error: bool | None) -> str:
        """Returns what to tell the agent."""
        self.guard.expect(call)
        return self.guard.after_call(call.id or "", output, error=error).reason

    def note_answered(self, call_id: str) -> None:
        self.state.answered = [*self.state.answered[-200:], call_id]

    def telling(self, *notes: str) -> Json:
        """The reply that tells the agent these things, and stops nothing."""
        if not (text := "\n".join(filter(None, notes))):
            return {}
        return {"hookSpecificOutput": {"hookEventName": self.payload.hook_event_name, "additionalContext": text}}


_SHARED_EVENTS = {
    "PreToolUse": Moment.CALL,
    "PostToolUse": Moment.RESULT,
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "SubagentStop": Moment.SUBAGENT_STOP,
    "Stop": Moment.STOP,
}


class Claude(Client):
    title = "Claude Code"
    settings = ".claude/settings.json"
    switches = (".claude/settings.local.json", "~/.claude/settings.json")
    shell = "Bash"
    first_use = "Start Claude Code in this folder. If it is running, restart it."
    events: ClassVar = {**_SHARED_EVENTS, "PostToolUseFailure": Moment.RESULT, "PostToolBatch": Moment.RESULT}
    call_options: ClassVar = {"onFailure": "block"}
    can_confirm = True

    def on_result(self) -> Json:
        payload = self.payload
        if payload.hook_event_name == "PostToolBatch":
            return self._on_batch()
        call = self.call()
        self.note_answered(call.id or "")
        if payload.hook_event_name == "PostToolUseFailure":
            return self.telling(self.take_result(call, payload.error, error=True))
        if dig(payload.tool_response, "backgroundTaskId"):  # It has started, and nobody knows how it will end.
            self.guard.next_step()
            return {}
        interrupted = bool(dig(payload.tool_response, "interrupted"))
        return self.telling(self.take_result(call, _claude_output(payload.tool_response), error=interrupted))

    def _on_batch(self) -> Json:
        """The only word of a call that was refused, or that failed before it could start."""
        notes = []
        for item in self.payload.tool_calls:
            call = Call(item["tool_name"], item["tool_input"], item["tool_use_id"])
            output = content_text(item.get("tool_response") or "")
            if call.id in self.state.answered:
                continue
            if output.startswith("<tool_use_error>") and not is_refusal(output):
                notes.append(self.take_result(call, output, error=True))
            else:
                self.guard.after_call(item["tool_use_id"], output, denied=True)
        self.state.answered = []
        self.guard.next_step()
        return self.telling(*notes)


def _claude_output(response: Any) -> Any:
    """The text that the model is shown, where the hook is given an object around it."""
    if not isinstance(response, dict):
        return response
    if "stdout" in response:
        return "\n".join(filter(None, (response["stdout"], response.get("stderr"))))
    content = first(response.get("file") or response, "content")
    # That of a file that was read, or a list of blocks. The `content` of a Write is what the agent itself sent.
    is_shown = content is not None and ("file" in response or isinstance(content, list))
    return content if is_shown else response


class Codex(Client):
    """Its payloads leave out exit codes, some arguments and the ends of some calls. Its log has them in time."""

    title = "Codex"
    settings = ".codex/hooks.json"
    switches = (".codex/config.toml", "~/.codex/config.toml")
    shell = "exec_command"
    first_use = "Codex silently skips hooks until you trust them: start it here, type /hooks, and approve each one."
    events = _SHARED_EVENTS

    def answer(self) -> Json:
        recent_calls = list(self.guard.progress.pending)[-16:]  # Each costs a search of the log.
        self._late_notes = [self._settle(call_id) for call_id in recent_calls]
        return super().answer()

    def _settle(self, call_id: str) -> str:
        """Ends an earlier call that had no hook of its own, such as a patch that did not apply."""
        if call_id == self.payload.tool_use_id or self.guard.progress.pending[call_id].agent != self.payload.agent_id:
            return ""
        logged = codex_record_of(self.payload.transcript_path, call_id)
        if not logged.answered:
            return ""
        self.guard.next_step()
        if (result := logged.result) is None:
            return ""
        self.note_answered(call_id)
        return self.guard.after_call(call_id, result.value, error=result.error, denied=result.denied).reason

    def telling(self, *notes: str) -> Json:
        return super().telling(*self._late_notes, *notes)

    def call(self) -> Call:
        call = super().call()
        if logged := codex_record_of(self.payload.transcript_path, call.id or "").call:
            if isinstance(folder := dig(logged.arguments, "workdir"), str) and not os.path.isabs(folder):
                logged.arguments["workdir"] = self.payload.cwd  # Which has that folder joined on already.
            return logged
        command = dig(call.arguments, "command")
        if call.name == "Bash":
            return Call(self.shell, {"cmd": command}, call.id)
        if call.name == "apply_patch":
            return Call(call.name, command, call.id, free_text=True)
        if call.name.startswith("mcp__"):
            call.server, _, call.name = call.name.removeprefix("mcp__").partition("__")
        return call

    def on_call(self) -> Json:
        return {} if self._is_part_of_a_call else super().on_call()

    def on_result(self) -> Json:
        if self._is_part_of_a_call or self.payload.tool_use_id in self.state.answered:
            return {}
        call, output = self.call(), self.payload.tool_response
        logged = codex_record_of(self.payload.transcript_path, call.id or "")
        failed: bool | None = bool(logged.result and logged.result.error) or bool(dig(output, "isError"))
        if logged.result is None and self.payload.tool_name == "Bash":
            # If the log has the call, its exit code will follow. If not, the output is all that there is to go by.
            failed = None if logged.call else self._failed_by_output(call, content_text(output))
        if failed is None:
            self.guard.expect(call)
            return self.telling(self.guard.peek_at_output(call.id or "", output).reason)
        return self.telling(self.take_result(call, first(output, "content") or output, error=failed))

    def _failed_by_output(self, call: Call, output: str) -> bool | None:
        plan = ActTracker(self.guard.policy.engine.compiled.acts).plan(MessageReader().add([call])[-1])
        return failed_by_output(plan, output) if plan else None

    @property
    def _is_part_of_a_call(self) -> bool:
        """A patch inside a shell command has hooks of its own, and was judged with the command."""
        judged = (*self.guard.progress.pending, *self.state.answered)
        return self.payload.tool_name == "apply_patch" and self.payload.parent_tool_use_id in judged


class Gemini(Client):
    title = "Gemini CLI"
    settings = ".gemini/settings.json"
    switches = ("~/.gemini/settings.json", "~/.gemini/trustedFolders.json")
    shell = "run_shell_command"
    first_use = "Gemini CLI runs a project's hooks only in a trusted folder: start it here, and trust this one."
    events: ClassVar = {
        "BeforeTool": Moment.CALL,
        "AfterTool": Moment.RESULT,
        "SessionStart": Moment.START,
        "BeforeAgent": Moment.PROMPT,
        "AfterAgent": Moment.STOP,
    }
    timeout_units_per_second = 1000

    @classmethod
    def refusal(cls, reason: str, decision: str = "deny") -> Json:
        return {"decision": decision, "reason": reason}

    def on_prompt(self) -> None:
        self.guard.progress.pending.clear()  # A call that the user refused has no hook after it.
        super().on_prompt()

    def on_call(self) -> Json:
        self.take_speech()
        for call_id, waiting in self.guard.progress.pending.items():
            # Nothing marks a subagent's call, but its parent waits while it works.
            if waiting.call.name == "invoke_agent" and self.payload.tool_name != "invoke_agent":
                self.guard.agent = f"{as_text(dig(waiting.call.arguments, 'agent_name'))}-{call_id}"
        decision = self.guard.decide(self.call())
        # It ignores what it is told before a call, so a warning waits for the result.
        return self.refusal(decision.reason) if decision.refused else {}

    def on_result(self) -> Json:
        from bjc_runtime.traces.formats.gemini_cli import result_of

        call, response = self.call(), self.payload.tool_response
        sent = {"output": first(response, "llmContent") or "", "error": dig(response, "error", "message")}
        result = result_of(call.name, sent)
        self.guard.expect(call)
        notes = self.guard.notes_on_result(call.id or "", result.value, error=result.error, denied=result.denied)
        return self.telling(notes)


CLIENTS: dict[str, type[Client]] = {"claude": Claude, "codex": Codex, "gemini": Gemini}
