"""Writes small Claude Code logs, record by record."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from itertools import count
from xml.sax.saxutils import escape

from ledger.events import Event
from ledger.sources.claude_code import READER
from ledger.sources.reader import Bookmark
from support.reading import read_folder

_ticks = count()


def now():
    return (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(_ticks))).isoformat()


def new_id():
    return str(uuid.uuid4())


def text(words):
    return {"type": "text", "text": words}


def use(tool, **arguments):
    return {"type": "tool_use", "id": new_id(), "name": tool, "input": arguments}


class Agent:
    """A session or, with `agent`, a child in it. Each method appends to its file."""

    def __init__(self, folder, session=None, agent=None, version="2.1.358"):
        self.folder, self.session, self.agent, self.version = folder, session or new_id(), agent, version
        below = folder if version.startswith("2.0") else folder / self.session / "subagents"
        self.path = below / f"agent-{agent}.jsonl" if agent else folder / f"{self.session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.cwd = str(folder.parents[2] / "shop")

    @property
    def id(self):
        return self.agent or self.session

    def write(self, record):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, ensure_ascii=False) + "\n")

    def record(self, kind, **fields):
        common = {"uuid": new_id(), "timestamp": now(), "sessionId": self.session, "version": self.version}
        where = {"cwd": self.cwd, "gitBranch": "trunk"}
        self.write({"type": kind, "isSidechain": bool(self.agent), **common, **where, **fields})

    def user(self, content, **fields):
        self.record("user", message={"role": "user", "content": content}, **fields)

    def prompt(self, words):
        turn = new_id()
        marks = {"promptSource": "sdk", "promptId": turn, "turnPromptId": turn}
        self.user(words, **({} if self.version.startswith("2.0") else marks))

    def queued(self, words, **fields):
        self.record("attachment", attachment={"type": "queued_command", "prompt": words, **fields})

    def request(self, *tools):
        shape = new_id()
        self.write(
            {
                "type": "api-request-shape",
                "shapeHash": shape,
                "shape": {"tools": [{"name": each} for each in tools]},
            }
        )
        self.write({"type": "api-request", "id": new_id(), "shapeHash": shape, "timestamp": now()})

    def reply(self, *blocks, stop_reason="tool_use"):
        usage = {
            "input_tokens": 10,
            "cache_read_input_tokens": 80,
            "cache_creation_input_tokens": 10,
            "output_tokens": 5,
        }
        message = {"id": new_id(), "model": "opus", "stop_reason": stop_reason, "usage": usage}
        for block in blocks:
            self.record("assistant", message={**message, "content": [block]})

    def answer(self, words):
        self.reply(text(words), stop_reason="end_turn")

    def call(self, tool, **arguments):
        self.reply(block := use(tool, **arguments))
        return block

    def result(self, call, content="Done.", *, is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call["id"], "content": content}
        self.user([block | ({"is_error": True} if is_error else {})], **fields)

    def child(self, call, **meta):
        """The meta file of the child that a call made, and its transcript, still empty."""
        child = Agent(self.folder, self.session, f"a{uuid.uuid4().hex[:16]}", self.version)
        child.spawn_call, child.cwd = call, self.cwd
        if not self.version.startswith("2.0"):
            meta = {"agentType": call["input"]["subagent_type"], "toolUseId": call["id"], **meta}
            child.meta = child.path.with_suffix(".meta.json")
            child.meta.write_text(json.dumps(meta | ({"parentAgentId": self.agent} if self.agent else {})))
        return child

    def spawn(self, brief, role="general-purpose", *, background=True, **arguments):
        call = self.call("Agent", prompt=brief, subagent_type=role, description="A job", **arguments)
        child = self.child(call, requestShape="background" if background else "foreground")
        child.user(brief, toolLimits={"tools": ["*"]})
        if background:
            self.result(call, f"Async agent launched successfully.\nagentId: {child.agent} (internal ID)")
        return child

    def hand_back(self, child, words):
        report = "".join(f"  {line}\n" for line in words.split("\n"))
        framed = f"[Subagent hand-back] The report follows:\n{report}agentId: {child.agent} (use SendMessage)"
        self.result(child.spawn_call, [text(framed)])

    def notify(self, child, words, *, mid_turn=False):
        notice = (
            f"<task-notification>\n<task-id>{child.agent}</task-id>\n<status>completed</status>\n"
            f"<result>{escape(words)}</result>\n</task-notification>"
        )
        if mid_turn:
            self.queued(notice, commandMode="task-notification")
        else:
            self.user(notice, promptSource="system", origin={"kind": "task-notification"}, promptId=new_id())

    def enqueue(self, operation, words=None):
        """Until 2.1.59, the only trace of a message that came in mid-turn."""
        entry = {"type": "queue-operation", "operation": operation, "sessionId": self.session}
        self.write(entry | {"timestamp": now()} | ({"content": words} if words else {}))

    def mail(self, sender, words):
        self.user(f'<teammate-message teammate_id="{sender}">\n{words}\n</teammate-message>')

    def progress(self, child):
        """Repeat a foreground child's records, as some versions do."""
        for record in child.records():
            data = {"type": "agent_progress", "agentId": child.agent, "message": record}
            self.record("progress", data=data, parentToolUseID=child.spawn_call["id"])

    def records(self):
        return [json.loads(line) for line in self.path.read_bytes().splitlines()]

    def interrupt(self):
        self.user([text("[Request interrupted by user]")])

    def fork(self):
        """A copy as `--fork-session` makes it."""
        fork = Agent(self.folder, version=self.version)
        for record in self.records():
            if self.version.startswith("2.0"):
                fork.write(record | ({} if record["type"] == "user" else {"sessionId": fork.session}))
            elif "uuid" in record:
                marks = {"user": {"promptId": "newer"}, "assistant": {"requestSessionId": self.session}}
                fork.write(record | {"sessionId": fork.session} | marks.get(record["type"], {}))
        return fork


def read(log):
    return [item for item in READER().read(log) if not isinstance(item, Bookmark)]


def events_below(folder):
    """Every event by its id, without the path that it was read from."""
    return {
        event.id: event.model_dump(exclude={"source": {"path"}, "definition": {"path"}})
        for event in read_folder(READER, folder)
        if isinstance(event, Event)
    }


def grow(original, copy, order):
    """Write a recording again, and yield after each line. `order` is "clock", "parents" or "children"."""
    writes = []
    for path in sorted(each for each in original.rglob("*") if each.is_file()):
        target, moment = copy / path.relative_to(original), ""
        target.parent.mkdir(parents=True, exist_ok=True)
        is_child = path.name.startswith("agent-")
        if path.suffix == ".jsonl":
            for line in path.read_bytes().splitlines(keepends=True):
                moment = max(moment, str(json.loads(line).get("timestamp", "")))
                rank = {"clock": moment, "parents": is_child, "children": not is_child}[order]
                writes.append((rank, target, line))
        elif not is_child:
            target.write_bytes(path.read_bytes())
    for _, target, line in sorted(writes, key=lambda write: write[0]):
        meta = original / target.relative_to(copy).with_suffix(".meta.json")
        if meta.exists():
            # It appears with the child's first line, and has `finished` only later.
            fields = json.loads(meta.read_text()) | {"finished": target.exists()}
            target.with_suffix(".meta.json").write_text(json.dumps(fields))
        with target.open("ab") as file:
            file.write(line)
        yield
