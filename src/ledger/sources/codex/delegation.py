"""Parses how a Codex thread spawns agents, messages them and receives answers, in all tool generations."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ledger.events import Basis, Context
from ledger.sources.codex.messages import Mail, decoded, is_ciphertext, text_of
from ledger.sources.codex.rollout import Line
from ledger.sources.codex.thread import task_of
from ledger.sources.records import as_name, as_text, lookup
from ledger.sources.transcript.items import Called, Delegated, Items, Reported, Sent

REVIEWER = "review"

_SENDING_TOOLS = {"send_message", "followup_task", "send_input"}
_NOTIFICATION = re.compile(r"<subagent_notification>(.*)</subagent_notification>\s*", re.DOTALL)
_FAILURE = "Agent errored: "


def child_context(*, copied: bool, basis: Basis) -> Context:
    """A child's context. Forked or not, it shares its parent's process, files and login."""
    return Context(
        choice="inherited" if copied else "fresh",
        basis=basis,
        conversation_copied=copied,
        files_shared=True,
        credentials_inherited=True,
    )


class Delegation:
    """Turns one thread's spawns, messages and reviews into items."""

    def __init__(self) -> None:
        self._unanswered: dict[str, tuple[Sent, str | None]] = {}
        """Messages that Codex has not yet accepted or refused, each with the addressee that it names."""
        self.review: Delegated | None = None
        """The review that is running."""

    def called(self, call: Called) -> Items:
        if call.tool in _SENDING_TOOLS and isinstance(arguments := call.arguments, dict):
            sent = Sent(call.record, call.place, to=None, text=_message_in(arguments) or "")
            self._unanswered[call.record] = sent, arguments.get("target") or arguments.get("id")
            yield sent

    def returned(self, line: Line, call: Called, output: Any) -> Items:
        if call.tool == "spawn_agent" and (child := lookup(output, "agent_id")):
            yield _spawned(line, call.record, call.arguments, child, output.get("nickname"))
        if call.record in self._unanswered:
            addressee = self._unanswered[call.record][1]
            yield self._settle(call.record, addressee if lookup(output, "submission_id") else None)
        for agent, status in _statuses(call.arguments, output):
            # A list may also show the children of others, and answers that came long ago.
            yield from _report(line, agent, status, certain=call.tool != "list_agents")

    def within_a_script(self, line: Line, call: Called) -> Items:
        """Read a script's call to an agent tool, which leaves only an item."""
        item = line.item
        for child in item.get("receiver_thread_ids") or ():
            if call.tool == "spawn_agent":
                yield replace(_spawned(line, call.record, None, child, None), brief=item.get("prompt"))
            elif call.tool in _SENDING_TOOLS:
                yield Sent(call.record, call.place, to=child, text=item.get("prompt") or "")
        for agent, status in (item.get("agents_states") or {}).items():
            yield from _report(line, agent, status, certain=False)

    def activity(self, line: Line, call: Called | None) -> Items:
        item = line.item
        record, child = call.record if call else call_in_activity(line), item["agent_thread_id"]
        if item["kind"] == "started":
            yield _spawned(line, record, call and call.arguments, child, None, item.get("agent_path"))
        elif record in self._unanswered:
            yield self._settle(record, child)

    def begin_turn(self, line: Line) -> Items:
        for call in list(self._unanswered):  # Codex died before it logged what became of them.
            yield self._settle(call, None)
        if self.review:  # The reviewer's turn is repeated here.
            self.review = replace(self.review, aliases=(*self.review.aliases, line.turn))
            yield self.review

    def _settle(self, call: str, recipient: str | None) -> Sent:
        return replace(self._unanswered.pop(call)[0], to=recipient, failed=not recipient)

    def enter_review(self, line: Line) -> Items:
        name = line.payload.get("turn_id") or line.fallback_id
        self.review = Delegated(
            "",
            line.step(2),
            call=None,
            placeholder_task=task_of(name),
            source_id=name,
            aliases=(name,) if "turn_id" in line.payload else (name, REVIEWER),
            brief=as_text(line.item.get("user_facing_hint")),
            context=child_context(copied=False, basis="inferred"),
            facts={"agent": REVIEWER, "review": True, "background": False},
        )
        yield self.review

    def exit_review(self, line: Line) -> Items:
        review, self.review, findings = self.review, None, line.item.get("review_output")
        if review:
            yield Reported(
                line.fallback_id,
                line.place,
                child=review.aliases[0],
                text=json.dumps(findings, ensure_ascii=False) if findings else None,
                status="completed" if findings else "interrupted",
                verbatim=False,
                arrives="at once",
            )


def call_in_activity(line: Line) -> str:
    return str(line.item.get("id") or line.item["event_id"])


def mailed_answer(line: Line, mail: Mail) -> Items:
    status = {"errored": mail.text} if mail.text.startswith(_FAILURE) else {"completed": mail.text}
    return _report(line, mail.author, status, once=True)


def notifications(line: Line) -> Items:
    for part in line.payload["content"]:
        if notification := _NOTIFICATION.fullmatch(part.get("text", "")):
            said = decoded(notification[1])
            yield from _report(line, said.get("agent_path") or said["agent_id"], said["status"])


def _report(
    line: Line, agent: str | None, status: object, *, certain: bool = True, once: bool = False
) -> Items:
    if agent and isinstance(status, dict) and status.keys() & {"completed", "errored"}:
        yield Reported(
            f"{line.fallback_id} {agent}",
            line.place,
            child=agent,
            text=as_text(status.get("completed")),
            status="failed" if "errored" in status else "completed",
            certain=certain,
            once=once,
        )


def _statuses(arguments: Any, output: Any) -> Iterator[tuple[str | None, object]]:
    """The agents' statuses in a tool's output. Waiting, listing, closing and resuming all show the answer."""
    match output:
        case {"agents": list(agents)}:
            yield from ((agent["agent_name"], agent["agent_status"]) for agent in agents)
        case {"status": dict(statuses), "timed_out": _}:
            yield from statuses.items()
        case {"previous_status": status} | {"status": status}:
            yield lookup(arguments, "target") or lookup(arguments, "id"), status


def _spawned(
    line: Line, call: str, arguments: Any, child: str, nickname: str | None, address: str | None = None
) -> Delegated:
    name, brief = as_name(lookup(arguments, "task_name")), _message_in(arguments)
    return Delegated(
        child,
        line.place,
        [call],
        layout=line.layout,
        call=call,
        child=task_of(child),
        source_id=child,
        aliases=tuple(filter(None, (child, address, name))),
        role=as_name(lookup(arguments, "agent_type")),
        brief=None if is_ciphertext(brief or "") else brief,
        context=_requested_context(arguments),
        # The call returns at once. Waiting is another call.
        facts={"agent": name or as_name(lookup(arguments, "agent_type") or nickname), "background": True},
    )


def _message_in(arguments: Any) -> str | None:
    return as_text(lookup(arguments, "message")) or text_of(lookup(arguments, "items")) or None


def _requested_context(arguments: Any) -> Context | None:
    match arguments:
        case {"fork_turns": str(turns)} if turns:
            return child_context(copied=turns.strip().lower() != "none", basis="declared")
        case {"fork_context": bool(copied)}:
            return child_context(copied=copied, basis="declared")
        case dict():  # By default v2, which names its tasks, copies the history, and v1 does not.
            return child_context(copied="task_name" in arguments, basis="inferred")
    return None
