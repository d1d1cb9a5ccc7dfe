"""Tells apart what Claude Code puts in the user's mouth, and takes its wrapping off."""

import re
from dataclasses import dataclass
from typing import Any, Literal
from xml.sax.saxutils import unescape

from ledger.sources.reader import Unrecognised
from ledger.sources.records import Record, as_name, lookup

INTERRUPTED = "[Request interrupted by user"

_NOTIFICATION = "<task-notification>"
# Before `promptSource`, only its opening shows that a text is not the human's.
_LOCAL_OUTPUT = ("<command-name>", "<local-command-", "<bash-", "<user-memory-input>", "<system-reminder>")
_FORK_BRIEF = re.compile(r"<fork-boilerplate>.*?</fork-boilerplate>\s*Your directive: (.*)", re.S)
_FOLLOW_UP = re.compile(
    r"The coordinator sent a message[^\n]*:\n(.*)\n\nAddress this before completing your current task\.", re.S
)
_HAND_BACK = re.compile(r"^\[Subagent hand-back\].*\n((?:(?:  .*)?\n)*)", re.M)
_AGENT_ID = re.compile(r"^agentId: ([\w-]+)", re.M)


@dataclass(frozen=True)
class Instruction:
    text: str
    author: Literal["human", "agent"]


@dataclass(frozen=True)
class Report:
    """A child's answer as its recipient was given it."""

    agent: str
    text: str


@dataclass(frozen=True)
class Interruption:
    reason: str


Message = Instruction | Report | Interruption | Unrecognised | None


def blocks(content: Any) -> list[Record]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def text_of(content: Any) -> str:
    return "\n".join(block["text"] for block in blocks(content) if block["type"] == "text")


def read_message(record: Record, *, in_child: bool) -> Message:
    """What a `user` record or an attachment says. None for reminders, summaries and tool results."""
    if record["type"] == "user":
        return _classify(record, record["message"]["content"], in_child)
    attachment = record["attachment"]
    if attachment["type"] == "queued_command":
        return _classify(attachment, attachment["prompt"], in_child)
    return None


def _classify(sent: Record, content: Any, in_child: bool) -> Message:
    text = text_of(content)
    if in_child and (brief := _FORK_BRIEF.match(text)):
        return Instruction(brief[1], "agent")
    if sent.get("isCompactSummary") or any(block["type"] == "tool_result" for block in blocks(content)):
        return None
    match _sender(sent, text):
        case "task-notification":
            return _notified(text)
        case "coordinator":
            return Instruction(follow_up[1] if (follow_up := _FOLLOW_UP.fullmatch(text)) else text, "agent")
        case "human":
            return Instruction(_as_typed(text), "human")
        case "prompt" if in_child:
            return Instruction(text, "agent")
        case "prompt":
            return Instruction(_as_typed(text), "human")
        case "interruption":
            return Interruption(text)
        case "runtime":
            return None
        case other:
            return Unrecognised(f"message from {other}")


def _sender(sent: Record, text: str) -> str:
    """A "prompt" is from whoever instructs this agent: the human in a session, the parent in a child."""
    if origin := lookup(sent, "origin", "kind"):
        return str(origin)
    if sent.get("isMeta"):
        return "runtime"
    if source := sent.get("promptSource") or sent.get("commandMode"):
        return "prompt" if source in ("typed", "sdk") else str(source)
    if text.startswith(_NOTIFICATION):
        return "task-notification"
    if text.startswith(INTERRUPTED):
        return "interruption"
    return "runtime" if text.startswith(_LOCAL_OUTPUT) and "brief" not in sent else "prompt"


def _as_typed(text: str) -> str:
    """A command that expands to a prompt is logged as markup."""
    if text.startswith("<command-message>") and (name := _element("command-name", text)):
        return f"{name} {_element('command-args', text) or ''}".strip()
    return text


def _notified(text: str) -> Report | None:
    """Background commands notify too, and so do children that were stopped. Neither is an answer."""
    agent, answer = _element("task-id", text), _element("result", text)
    if agent and answer and _element("status", text) == "completed":
        return Report(agent, unescape(answer, {"&quot;": '"', "&apos;": "'"}))
    return None


def _element(name: str, text: str) -> str | None:
    found = re.search(f"<{name}>(.*?)</{name}>", text, re.S)
    return found[1] if found else None


def read_receipt(content: Any, details: object) -> tuple[str | None, str | None]:
    """The agent that a spawn's result names, and its answer unless it runs on in the background.

    Inside children the result has no details, and only its text says.
    """
    if agent := as_name(lookup(details, "agentId")):
        return agent, text_of(lookup(details, "content") or ()) or None
    text = text_of(content)
    named, hand_back = _AGENT_ID.findall(text), _HAND_BACK.search(text)
    return named[-1] if named else None, hand_back[1] if hand_back else None
