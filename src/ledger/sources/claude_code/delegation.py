"""Parses how a Claude Code agent spawns others, messages them and receives their answers."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ledger.events import Authority, Context, Status
from ledger.sources.claude_code.layout import task_of
from ledger.sources.claude_code.messages import Mail, Notice, element, text_of
from ledger.sources.claude_code.replies import fingerprint_input, tokens_used
from ledger.sources.records import Record, as_name, as_text, lookup, parse_json
from ledger.sources.transcript.items import (
    Answered,
    Called,
    Delegated,
    Items,
    Place,
    Relayed,
    Reported,
    Returned,
    Sent,
    TurnEnded,
)

LEAD = ("team-lead", "main")
"""What other agents call the session."""

_SPAWNING = ("Agent", "Task")
_LAST_CALLS = ("SubagentHandback", "StructuredOutput")
_HAND_BACK = re.compile(r"^\[Subagent hand-back\].*\n((?:(?:  .*)?\n)*)", re.M)
_AGENT_ID = re.compile(r"^agentId: ([\w-]+)", re.M)
_OUTPUT_FILE = re.compile(r"/tasks/([\w-]+)\.output")
_END_OF_ACTIVITY = "--- RESULT ---\n"
# A team's protocol messages, which are neither instructions nor answers.
_PROTOCOL = re.compile(
    r'\s*\{\s*"type":\s*"(idle_notification|shutdown_\w+|teammate_terminated|permission_\w+)"'
)


def _context(*, is_fork: bool = False, isolation: object = None) -> Context:
    """A child's context. Only a fork is marked; the rest is inferred, as children share the process."""
    return Context(
        choice="inherited" if is_fork else "fresh",
        basis="observed" if is_fork else "inferred",
        conversation_copied=is_fork,
        files_shared=not isolation,
        credentials_inherited=None if isolation == "remote" else True,
    )


class Delegation:
    """Turns one agent's spawns, messages and reports into items."""

    def __init__(self, session: str, *, in_child: bool) -> None:
        self._session, self._in_child = session, in_child
        self.is_teammate = False
        self._requests: dict[str, Delegated] = {}
        self._children: set[str] = set()
        self._handed_back: set[str | None] = set()
        self.has_reported = False
        """Whether the agent has answered its latest instructions through a tool."""

    def called(self, call: Called, offered: tuple[str, ...] | None) -> Items:
        if sent := _message_in(call):
            yield from [] if self._in_child and sent.to in LEAD else [sent]
        elif call.tool in _SPAWNING:
            arguments = call.arguments if isinstance(call.arguments, dict) else {}
            name, role = as_name(arguments.get("name")), as_name(arguments.get("subagent_type"))
            yield self._request(
                call,
                aliases=(name,) if name else (),
                role=role,
                brief=as_text(arguments.get("prompt")),
                context=_context(is_fork=role == "fork", isolation=arguments.get("isolation")),
                # A fork logs no requests of its own. It repeats its parent's, to share their cache.
                inherited_tools=Authority(tools=offered, basis="inferred") if offered else None,
                facts={"agent": name, "purpose": as_text(arguments.get("description"))},
                pending=True,
            )
        elif call.tool in _LAST_CALLS and self._in_child:
            yield replace(_answer_in(call), holds="if last")

    def _request(self, call: Called, **fields: Any) -> Delegated:
        request = Delegated("", call.place, call=call.record, **fields)
        self._requests[call.record] = request
        return request

    def link_by_progress(self, call: str, agent: str) -> Items:
        """Link a child to its call by a progress record. Only a child in the foreground has those."""
        if (request := self._requests.get(call)) and not request.child:
            yield self._link(request, agent, background=False)

    def _link(self, request: Delegated, agent: str, *names: object, background: bool | None) -> Delegated:
        aliases = (agent, *request.aliases, *filter(None, map(as_text, names)))
        self._children.update(aliases)
        linked = replace(
            request,
            child=task_of(self._session, agent),
            source_id=agent,
            aliases=aliases,
            facts={**request.facts, "background": background},
            pending=False,
        )
        self._requests[request.call or agent] = linked
        return linked

    def returned(self, call: Called, result: Returned, details: object) -> Items:
        if result.outcome != "ok":
            yield from self._failed(call, result)
        elif self._in_child and (call.tool in _LAST_CALLS or lookup(_arguments_to(call), "to") in LEAD):
            yield from self._report_to_parent(call)
        elif call.tool in _SPAWNING or lookup(details, "status") == "forked":
            yield from self._spawn_result(call, result, details)
        elif call.tool == "Workflow" and (run := as_name(lookup(details, "runId"))):
            yield self._workflow(call, run, details)
        else:
            yield from _looked_up(call, result, details)

    def _failed(self, call: Called, result: Returned) -> Items:
        if sent := _message_in(call):
            yield replace(sent, failed=True)
        elif (request := self._requests.get(call.record)) and request.child:
            status: Status = "failed" if result.outcome == "error" else "interrupted"
            yield Relayed(request.child, TurnEnded(call.record, result.place, status=status))
        elif request:  # A child that was cut off is known by its brief, unless the call was refused outright.
            was_refused = result.outcome == "denied" and result.decided_by != "human"
            yield replace(request, pending=False, brief=None if was_refused else request.brief)

    def _report_to_parent(self, call: Called) -> Items:
        if (answer := _answer_in(call)).text and not _PROTOCOL.match(answer.text):
            yield answer
            self.has_reported = self.is_teammate or call.tool in _LAST_CALLS
        if call.tool in _LAST_CALLS:
            yield TurnEnded(call.record, call.place, status="completed")

    def _spawn_result(self, call: Called, result: Returned, details: object) -> Items:
        agent, answer = _parse_spawn_result(result.output or (), details)
        if not _message_in(call):
            skill = as_name(lookup(details, "commandName"))
            request = self._requests.get(call.record) or self._request(
                call, context=_context(), facts={"agent": skill, "purpose": skill and f"/{skill}"}
            )
            request = replace(request, received_brief=as_text(lookup(details, "prompt")), pending=False)
            if agent:
                yield self._link(request, agent, lookup(details, "name"), background=answer is None)
            elif teammate := as_name(lookup(details, "teammate_id")):
                linked = self._link(request, teammate, teammate.partition("@")[0], background=True)
                yield replace(linked, child=None, placeholder_task=linked.child)
            else:
                yield request
        if agent and answer:
            if isinstance(usage := lookup(details, "usage"), dict):  # That of its last reply only.
                for item in tokens_used(call.record, result.place, usage, None, final=True):
                    yield Relayed(task_of(self._session, agent), item)
            yield Reported(call.record, result.place, child=agent, text=answer)

    def _workflow(self, call: Called, run: str, details: object) -> Delegated:
        """The spawn of a workflow run.

        It is a task of its own, as the session gets only the script's result.
        """
        arguments, name = call.arguments, as_name(lookup(details, "workflowName"))
        given = (as_text(lookup(arguments, key)) for key in ("script", "scriptPath", "name"))
        request = self._request(
            call,
            role="workflow",
            brief=next(filter(None, given), None),
            context=_context(),
            facts={
                "agent": name and f"workflow {name}"[:256],
                "purpose": as_text(lookup(details, "summary")),
            },
            log="never",
        )
        if run in self._children:  # A run that is resumed keeps its folder.
            request = replace(request, call=None, record=f"{run} again")
        return self._link(request, run, lookup(details, "taskId"), background=True)

    def typed_skill(self, place: Place, record: Record) -> Items:
        """Read a skill that the human typed.

        It has no call; its answer is the command's output or comes later.
        """
        content, request = record["content"], Delegated("", place, call=None, context=_context())
        if launch := element("forked-skill-launch", content):
            yield self._link(request, parse_json(launch)["agentId"], background=True)
        elif output := element("local-command-stdout", content):
            name = record["uuid"]
            yield replace(request, source_id=name, aliases=(name,), answer=output)
            yield Reported(name, place, child=name, text=output, certain=False, arrives="at once")

    def notified(self, record: str, place: Place, notice: Notice, *, shown: bool = True) -> Reported:
        """The report in a notice. After a hand-back, the notice only says that the child has ended."""
        repeats = notice.task in self._handed_back
        if shown:
            self._handed_back.discard(notice.task)
        return Reported(
            record,
            place,
            child=notice.task,
            text=notice.answer,
            status=notice.status,
            once=shown and not repeats,
            certain=not repeats,
            arrives="with the next model call" if shown else "never",
        )

    def names_a_child(self, text: str) -> bool:
        return not self._children.isdisjoint(re.findall(r"[\w@-]+", text))

    def is_report(self, mail: Mail) -> bool:
        return mail.sender in self._children or (mail.is_hand_back and not self._in_child)

    def mailed(self, record: str, place: Place, mail: Mail) -> Items:
        text: str | None = mail.text
        if is_protocol := is_protocol_message(mail):
            with suppress(ValueError):
                text = as_text(parse_json(mail.text).get("result"))  # An idle teammate's last answer.
        if mail.is_hand_back:
            self._handed_back.add(mail.sender)
        if text and mail.sender:
            yield Reported(record, place, child=mail.sender, text=text, certain=not is_protocol)


def is_protocol_message(mail: Mail) -> bool:
    return bool(_PROTOCOL.match(mail.text))


def _arguments_to(call: Called) -> Record | None:
    """The recipient and text of a call that messages an agent. In 2.0 that is a spawn with `resume`."""
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    if call.tool == "SendMessage":
        to = (
            "*" if arguments.get("type") == "broadcast" else arguments.get("to") or arguments.get("recipient")
        )
        return {"to": to, "words": arguments.get("message") or arguments.get("content")}
    is_resumed = call.tool in _SPAWNING and arguments.get("resume")
    return {"to": arguments["resume"], "words": arguments.get("prompt")} if is_resumed else None


def _message_in(call: Called) -> Sent | None:
    message = _arguments_to(call)
    return (
        Sent(call.record, call.place, to=str(message["to"]), text=_as_text(message["words"]))
        if message
        else None
    )


def _answer_in(call: Called) -> Answered:
    words = (_arguments_to(call) or {}).get("words") or lookup(call.arguments, "message")
    text = _as_text(call.arguments if call.tool == "StructuredOutput" else words)
    return Answered(call.record, call.place, fingerprint_input(call.place, text), text=text)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else ""


def _parse_spawn_result(content: object, details: object) -> tuple[str | None, str | None]:
    """The agent that a spawn's result names, and its answer unless it continues in the background.

    Inside children the result has no details, so its text is parsed.
    """
    if agent := as_name(lookup(details, "agentId")):
        forked = None if lookup(details, "background") else as_text(lookup(details, "result"))
        return agent, text_of(lookup(details, "content") or ()) or forked
    text = text_of(content)
    if not (named := list(_AGENT_ID.finditer(text))):
        return None, None
    if hand_back := _HAND_BACK.search(text):
        return named[-1][1], hand_back[1]
    return named[-1][1], None if text.startswith("Async agent") else text[: named[-1].start()].strip() or None


def _looked_up(call: Called, result: Returned, details: object) -> Items:
    """The report in a call that fetches a background child's answer, or reads the child's output file."""
    if call.tool == "TaskOutput":
        text, task = text_of(result.output or ()), lookup(details, "task") or {}
        agent, status = task.get("task_id") or element("task_id", text), element("status", text)
        output = task.get("result") or text.partition("<output>")[2].rpartition("</output>")[0]
        if agent and (task.get("status") or status) == "completed" and "local_bash" not in text[:200]:
            answer = output.rpartition(_END_OF_ACTIVITY)[2].strip()
            yield Reported(call.record, result.place, child=agent, text=answer or None)
    elif file := _OUTPUT_FILE.search(
        str(lookup(call.arguments, "file_path") or lookup(call.arguments, "command"))
    ):
        # The file is the child's transcript, with its answer in JSON.
        text = text_of(result.output or ()).replace("\\n", " ").replace('\\"', '"')
        yield Reported(call.record, result.place, child=file[1], text=text, certain=False)
