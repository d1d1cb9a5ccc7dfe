"""Writes a database as opencode 1.19 does: rows that change in place, and an event for each change."""

import itertools
import json
import sqlite3
from contextlib import closing

from ledger.sources.opencode.sessions import task_of

CREDENTIALS = {
    name: f"plain words of the {name} table" for name in ("account", "credential", "session_share")
}
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, version, time_created, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, data);
    CREATE TABLE event (id PRIMARY KEY, aggregate_id, seq, type, data);
    CREATE UNIQUE INDEX event_seq ON event (aggregate_id, seq);
    CREATE INDEX event_type ON event (aggregate_id, type, seq);
    CREATE INDEX message_time ON message (session_id, time_created, id);
    CREATE INDEX part_message ON part (message_id, id);
"""
TOKENS = {"input": 70, "output": 15, "reasoning": 5, "cache": {"read": 30, "write": 10}}


class Database:
    """It stays open, as in a running opencode, until `close`."""

    def __init__(self, home, name=".local/share/opencode/opencode.db"):
        self.path, self.writes, self.writes_events = home / name, [], True
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.connection = sqlite3.connect(self.path, isolation_level=None, timeout=0)
        self.connection.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")
        for table, secret in CREDENTIALS.items():
            self.connection.execute(f"CREATE TABLE {table} AS SELECT ? AS secret", [secret])
        self._clock = itertools.count(1_700_000_000_000, 10)

    def now(self):
        return next(self._clock)

    def new_id(self, prefix):
        return f"{prefix}_{self.now():x}"

    def write(self, *statements):
        self.writes.append(statements)
        self.connection.execute("BEGIN")
        for sql, *values in statements:
            self.connection.execute(sql, values)
        self.connection.execute("COMMIT")

    def close(self):
        self.connection.close()

    def replay(self, home):
        """Writes the same database below another home, and yields after each transaction."""
        with closing(Database(home)) as copy:
            for statements in self.writes:
                copy.write(*statements)
                yield


class Session:
    def __init__(self, database, *, parent=None, agent=None, title="New session - today", directory="/shop"):
        self.database, self.name, self._seq = database, database.new_id("ses"), itertools.count()
        self.id, self.path = task_of(self.name), database.path / f"{self.name}.jsonl"
        self.info = {"id": self.name, "directory": directory, "title": title, "version": "1.19.5"}
        self.info |= {"parentID": parent.name, "agent": agent} if parent else {}
        self.info["time"] = {"created": (now := database.now()), "updated": now}
        self.messages, self.parts, self.asked = {}, {}, None
        row = "INSERT INTO session VALUES (?, ?, ?, ?, '1.19.5', ?, ?)"
        self.event(
            "session.created",
            {"info": self.info},
            (row, self.name, parent and parent.name, directory, title, now, now),
        )

    def event(self, kind, data, *statements):
        if self.database.writes_events:
            values = self.database.new_id("evt"), self.name, next(self._seq), f"{kind}.1", json.dumps(data)
            statements += (("INSERT INTO event VALUES (?, ?, ?, ?, ?)", *values),)
        self.database.write(*statements)

    def touch(self, **changes):
        self.info = (
            self.info | changes | {"time": self.info["time"] | {"updated": (now := self.database.now())}}
        )
        self.event(
            "session.updated",
            {"info": self.info},
            ("UPDATE session SET time_updated = ? WHERE id = ?", now, self.name),
        )

    def message(self, id=None, **fields):
        id, now = id or self.database.new_id("msg"), self.database.now()
        info = self.messages[id] = self.messages.get(id, {"time": {"created": now}}) | fields
        row = (
            "REPLACE INTO message VALUES (?, ?, ?, ?, ?)",
            id,
            self.name,
            info["time"]["created"],
            now,
            json.dumps(info),
        )
        self.event("message.updated", {"info": info | {"id": id}}, row)
        return id

    def part(self, message, id=None, **fields):
        id = id or self.database.new_id("prt")
        _, part = self.parts[id] = message, self.parts.get(id, (None, {}))[1] | fields
        row = "REPLACE INTO part VALUES (?, ?, ?, ?)", id, message, self.name, json.dumps(part)
        data = {"part": part | {"id": id, "messageID": message}, "time": self.database.now()}
        self.event("message.part.updated", data, row)
        return id

    def user(self, *parts):
        self.asked = self.message(role="user")
        for part in parts:
            self.part(self.asked, **({"type": "text", "text": part} if isinstance(part, str) else part))
        self.touch()
        return self.asked

    def begin(self, *, arrives=True, **fields):
        reply = self.message(role="assistant", parentID=self.asked, modelID="claude-sonnet-4-5", **fields)
        if arrives:
            self.part(reply, type="step-start")
        return reply

    def end(self, reply, finish="tool-calls", **fields):
        if "error" not in fields:
            self.part(reply, type="step-finish", tokens=TOKENS)
            self.message(reply, finish=finish, tokens=TOKENS)
        self.message(reply, time=self.messages[reply]["time"] | {"completed": self.database.now()}, **fields)
        self.message(self.messages[reply]["parentID"], summary={"diffs": []})

    def answer(self, text, **fields):
        reply = self.begin(**fields)
        self.part(reply, self.part(reply, type="text", text=""), text=text)
        self.end(reply, "stop")

    def call(self, reply, tool, /, **arguments):
        call = self.part(
            reply, type="tool", tool=tool, callID="call_0", state={"status": "pending", "input": {}}
        )
        self.update(call, status="running", input=arguments)
        return call

    def update(self, call, **state):
        reply, part = self.parts[call]
        self.part(reply, call, state=part["state"] | state)

    def finish(self, call, **state):
        self.update(call, status="error" if "error" in state else "completed", **state)
        self.end(self.parts[call][0])

    def use(self, tool, arguments, **state):
        self.finish(call := self.call(self.begin(), tool, **arguments), **(state or {"output": "Done."}))
        return call

    def spawn(self, brief, *, role="general", child=None, reply=None, **arguments):
        """With `child`, it is resumed."""
        arguments |= {"task_id": child.name} if child else {}
        call = self.call(
            reply or self.begin(), "task", prompt=brief, subagent_type=role, description="Draft", **arguments
        )
        child = child or Session(self.database, parent=self, agent=role, directory=self.info["directory"])
        self.update(call, metadata={"sessionId": child.name})
        child.user(brief)
        return call, child

    def delegate(self, brief, answer, **options):
        call, child = self.spawn(brief, **options)
        child.answer(answer)
        self.finish(call, output=report(child, answer))
        return child

    def revert(self, first):
        for id in [id for id in self.messages if id >= first]:
            del self.messages[id]
            rows = ("DELETE FROM message WHERE id = ?", id), ("DELETE FROM part WHERE message_id = ?", id)
            self.event("message.removed", {"messageID": id}, *rows)

    def fork(self):
        fork = Session(self.database, title="Prices (fork #1)")
        for id, info in self.messages.items():
            copy = fork.message(**info)
            for part in (part for message, part in self.parts.values() if message == id):
                fork.part(copy, **part)
        return fork


def report(child, text, state="completed"):
    return f'<task id="{child.name}" state="{state}">\n<task_result>\n{text}\n</task_result>\n</task>'


def synthetic(text):
    return {"type": "text", "text": text, "synthetic": True}
