"""Guards a LangChain agent, or the tool node of a LangGraph graph."""

import threading
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, NamedTuple, Unpack

from langchain.agents.middleware import AgentMiddleware, hook_config
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from bjc.guard.frameworks import FrameworkGuard, parts_of
from bjc.guard.policy import Decision, JudgeSource, Options, Policy
from bjc_runtime.traces.parts import Call

Outcome = ToolMessage | Command[Any]
MOST_RUNS = 1000
"""A run that has been forgotten is read again from its messages."""


class _Turn(NamedTuple):
    """A run's guard as it stands after one reply of the model."""

    guard: FrameworkGuard
    lock: threading.Lock
    """The reply's calls may run in several threads."""
    messages: Sequence[BaseMessage]
    """Kept alive, since a message that has no id is known by its address."""


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """For `create_agent(..., middleware=[GuardMiddleware("judge.bj")])`. One serves any number of runs at once."""

    def __init__(self, judge: JudgeSource, **options: Unpack[Options]) -> None:
        self.policy = Policy(judge, **options)
        self._turns: dict[tuple[object, ...], _Turn] = {}
        self._lock = threading.Lock()

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Outcome]) -> Outcome:
        turn, decision = self._decide(request)
        return _refusal(request, decision) if decision.refused else _with_notes(handler(request), turn)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        turn, decision = self._decide(request)
        return _refusal(request, decision) if decision.refused else _with_notes(await handler(request), turn)

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Sends the agent back, if it is about to finish with something owed."""
        last = state["messages"][-1]
        if not isinstance(last, AIMessage) or last.tool_calls:
            return None
        decision = self._turn(state["messages"]).guard.finish()
        return {"messages": [HumanMessage(decision.reason)], "jump_to": "model"} if decision.refused else None

    def _decide(self, request: ToolCallRequest) -> tuple[_Turn, Decision]:
        state, call = request.state, request.tool_call
        messages = state["messages"] if isinstance(state, dict) else getattr(state, "messages", state)
        turn = self._turn(messages)
        with turn.lock:
            return turn, turn.guard.decision_on(Call(call["name"], call["args"], call["id"]))

    def _turn(self, messages: Sequence[BaseMessage]) -> _Turn:
        """Finds the run's guard, and has it decide the latest reply.

        A graph has no name for a run, so a guard is filed under the last reply that it took. The next reply of that
        run finds it a few messages back, even if older ones were summarised away. A fork finds none, and starts anew.
        """
        replies = (place for place in range(len(messages) - 1, -1, -1) if isinstance(messages[place], AIMessage))
        latest = next(replies, len(messages))
        with self._lock:
            if turn := self._turns.get(_key(messages, latest)):
                return turn
            guard, known = self._take_guard(messages, replies)
            turn = _Turn(guard, threading.Lock(), messages[max(0, latest - 1) : latest + 1])
            turn.lock.acquire()  # Other runs go on while this one decides, which may mean asking the user.
            self._turns[_key(messages, latest)] = turn
            if len(self._turns) > MOST_RUNS:
                del self._turns[next(iter(self._turns))]
        try:
            guard.take_history(parts_of(messages[known + 1 : latest]))
            guard.take_reply(parts_of(messages[latest : latest + 1]))
        finally:
            turn.lock.release()
        return turn

    def _take_guard(self, messages: Sequence[BaseMessage], replies: Iterable[int]) -> tuple[FrameworkGuard, int]:
        """The guard that took one of these replies last, and the place of that reply. Else a new one, and -1."""
        for place in replies:
            key = _key(messages, place)
            if key not in self._turns and place <= 1:  # The message before it may have been dropped or summarised.
                key = next((other for other in self._turns if other[-1] == key[-1]), key)
            if key in self._turns:
                return self._turns.pop(key).guard, place
        return FrameworkGuard(self.policy), -1


def _key(messages: Sequence[BaseMessage], place: int) -> tuple[object, ...]:
    """A cached reply has the same id in every run, so the message before it is part of the key."""
    pair = messages[max(0, place - 1) : place + 1]
    return tuple(message.id or id(message) for message in pair)


def _refusal(request: ToolCallRequest, decision: Decision) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(decision.reason, tool_call_id=call["id"], name=call["name"], status="error")


def _with_notes(outcome: Outcome, turn: _Turn) -> Outcome:
    """Gives the guard the result, and adds what it has to say."""
    if not isinstance(outcome, ToolMessage):
        return outcome  # A result inside a Command is taken later, from the run's messages.
    content = outcome.content
    with turn.lock:
        notes = turn.guard.notes_on_result(outcome.tool_call_id, content, error=outcome.status == "error")
    if notes:
        outcome.content = f"{content}\n\n{notes}" if isinstance(content, str) else [*content, notes]
    return outcome
