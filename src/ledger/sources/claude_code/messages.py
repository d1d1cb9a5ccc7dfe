"""Parses Claude Code's `user` records: finds who really wrote each, and removes the markup around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent
from typing import Any
from xml.sax.saxutils import unescape

from ledger.entry_fields import Author
from ledger.events import Status
from ledger.sources.records import Record, as_text, lookup

INTERRUPTED = "[Request interrupted by user"
MAIL = re.compile(r"(?:[^\n<]*:\s*)?<(teammate|agent|cross-session)-message\b")

# An unclosed element matches to the end, and is then ignored. Retrying at each later tag would be quadratic.
_REST = r"(?P<body>.*?)(?:(?P<closed></\1>)|\Z)"
_MAILS = re.compile(rf"<((?:teammate|agent|cross-session)-message)\b(?P<attributes>[^>]*+)>?{_REST}", re.S)
_MAIL_SENDER = re.compile(r'\b(?:teammate_id|from)="([^"]*)"')
_NOTICE = re.compile(r"(?:\[SYSTEM NOTIFICATION[^<]*)?<(?:task|agent)-notification>\s*<")
_NOTICES = re.compile(rf"<((?P<kind>task|agent)-notification)>{_REST}", re.S)
_NOTICE_STATUS: dict[str | None, Status] = {
    "completed": "completed",
    "failed": "failed",
    "killed": "interrupted",
    "stopped": "interrupted",
}
# In versions without `promptSource`, only these prefixes show that a text is not the human's.
_RUNTIME_PREFIXES = (
    "<command-name>",
    "<local-command-",
    "<bash-std",
    "<bash-notification>",
    "<user-memory-input>",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
    "Unknown skill:",
    "Unknown slash command:",
)
_NOTES = re.compile(rf"(?:\A|(?<=[\n>]))[ \t]*+<(ide_\w+|system-reminder)>{_REST}\s*", re.S)
_FORK_BRIEF = re.compile(r"<fork-boilerplate>.*?</fork-boilerplate>\s*Your directive: (.*)", re.S)
_WORKFLOW = "[Workflow harness"
_FOLLOW_UP = re.compile(
    r"The coordinator sent a message[^\n]*:\n(.*)\n\nAddress this before completing your current task\.", re.S
)
_AGENTS = ("peer", "observer", "observer-activity")


@dataclass(frozen=True)
class Instruction:
    """A prompt from the human, the parent or a schedule."""

    text: str | None
    author: Author | None
    logged: str
    """The text with its wrapping, on which the fingerprint rests."""


@dataclass(frozen=True)
class Mail:
    """A message from another agent. From a child it is a report, and from anybody else an instruction."""

    sender: str | None
    text: str
    logged: str
    is_hand_back: bool = False


@dataclass(frozen=True)
class Notice:
    """A notification that a background task has ended. Background commands send these too."""

    task: str
    status: Status
    answer: str | None


@dataclass(frozen=True)
class UnknownNotice:
    """A message that is marked as a notice, but is not in a known form."""

    text: str


@dataclass(frozen=True)
class Interruption:
    """The marker that the human interrupted the turn."""

    reason: str


Message = Instruction | Mail | Notice | UnknownNotice | Interruption


def blocks(content: Any) -> list[Record]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def text_of(content: Any) -> str:
    return "\n".join(block["text"] for block in blocks(content) if block["type"] == "text")


def element(name: str, text: str) -> str | None:
    body, closed, _ = text.partition(f"<{name}>")[2].partition(f"</{name}>")
    return body if closed else None


def _closed(elements: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return [found for found in elements.finditer(text) if found["closed"]]


def without_notes(text: str) -> str:
    """The text without the editor's notes and Claude Code's reminders around it."""
    bare = _NOTES.sub(lambda note: "" if note["closed"] else note[0], text)
    return text if bare == text else bare.strip()


def read_messages(sent: Record, content: Any, *, in_child: bool) -> Iterator[Message]:
    """The messages in a `user` record or a queued command.

    Reminders, summaries and tool results have none.
    """
    text = text_of(content)
    if in_child and (brief := _FORK_BRIEF.match(text)):
        yield Instruction(brief[1], "agent", brief[1])
    elif not any(block["type"] == "tool_result" for block in blocks(content)):
        has_more = any(block["type"] != "text" for block in blocks(content))
        yield from _messages_from(_sender(sent, text), sent, text, in_child=in_child, has_more=has_more)


def _sender(sent: Record, text: str) -> str:
    """The kind of sender. "prompt" is whoever instructs this agent: the human, or a child's parent."""
    if sent.get("isCompactSummary") or "forwardedIntent" in sent:
        return "runtime"
    if sent.get("turnOrigin") == "scheduled" or lookup(sent, "origin", "subkind") == "scheduled-trigger":
        return "schedule"
    if origin := lookup(sent, "origin", "kind"):
        return "runtime" if origin == "auto-continuation" else str(origin)
    source = sent.get("promptSource") or sent.get("commandMode")
    if source in ("typed", "sdk") and not sent.get("isMeta"):
        return "prompt"
    if MAIL.match(text):
        return "peer"
    if _NOTICE.match(text):
        return "task-notification"
    if sent.get("isMeta") or (text.startswith(_RUNTIME_PREFIXES) and not (source or "brief" in sent)):
        return "runtime"
    return "interruption" if text.startswith(INTERRUPTED) else str(source or "prompt")


def _messages_from(
    sender: str, sent: Record, text: str, *, in_child: bool, has_more: bool
) -> Iterator[Message]:
    match sender:
        case "prompt" if in_child:
            yield from _from_the_parent(sent, text)
        case "human" | "prompt" | "bash":
            logged = _as_typed(text)
            words = _as_shell_command(without_notes(logged), sender)
            if words or has_more:
                yield Instruction(words or None, "human", logged)
        case "coordinator":
            words = follow_up[1] if (follow_up := _FOLLOW_UP.fullmatch(text)) else text
            yield Instruction(words, "agent", words)
        case "task-notification":
            yield from _notices(text)
        case "interruption":
            yield Interruption(text)
        case agent if agent in _AGENTS:
            yield from _mails(sent, text)
        case other if other != "runtime":
            yield Instruction(text or None, "schedule" if other == "schedule" else None, text)


def _from_the_parent(sent: Record, text: str) -> Iterator[Instruction]:
    """The parent's instruction. A workflow also quotes the human's request, which is no instruction."""
    if text.startswith(_WORKFLOW):
        if "brief" in sent:
            yield Instruction(dedent(text.partition("\n")[2]), "agent", text)
    elif without_notes(text):
        yield Instruction(text, "agent", text)


def _as_typed(text: str) -> str:
    """A slash command as the human typed it. It is logged as markup."""
    if text.startswith("<command-message>") and (name := element("command-name", text)):
        return f"{name} {element('command-args', text) or ''}".strip()
    return text


def _as_shell_command(text: str, sender: str) -> str:
    if text.startswith("<bash-input>"):
        return f"! {element('bash-input', text)}"
    return f"! {text}" if sender == "bash" else text


def _notices(text: str) -> Iterator[Notice | UnknownNotice]:
    if not (notices := _closed(_NOTICES, text)):
        yield UnknownNotice(text)
    for found in notices:
        kind, body = found["kind"], found["body"]
        task, status = element(f"{kind}-id", body), _NOTICE_STATUS.get(element("status", body))
        if not status and "<result>" in body:  # Whatever it is called, the agent got this result.
            status = "completed"
        # Older versions do not escape the answer, so it runs to the last closing tag.
        answer = body.partition("<result>")[2].rpartition("</result>")[0] if status == "completed" else ""
        if task and status:
            yield Notice(task, status, unescape(answer, {"&quot;": '"', "&apos;": "'"}) or None)


def _mails(sent: Record, text: str) -> Iterator[Mail]:
    origin = sent.get("origin") or {}
    child, is_hand_back = as_text(origin.get("senderTaskId")), bool(origin.get("handback"))
    if body := as_text(origin.get("body")):
        yield Mail(child, body, text, is_hand_back)
        return
    if not (mails := _closed(_MAILS, text)):
        yield Mail(child, text, text, is_hand_back)
    for mail in mails:
        tag, words = mail[1], mail["body"].removeprefix("\n").removesuffix("\n")
        named = _MAIL_SENDER.search(mail["attributes"]) if tag != "cross-session-message" else None
        # The first mail's fingerprint covers the whole record.
        logged = text if mail is mails[0] else words
        yield Mail(
            child or (named[1] if named else None), words, logged, is_hand_back or tag == "agent-message"
        )
