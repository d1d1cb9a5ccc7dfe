"""Writes small Codex rollouts, reads them without a ledger, and replays recordings as they grew."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from uuid import UUID

from ledger import ids
from ledger.events import Event
from ledger.sources.codex import READER
from support.reading import read_folder

CIPHERTEXT = "gAAAAAB" + "x" * 60
_milliseconds = count(1_800_000_000_000)


def new_id() -> str:
    return str(UUID(int=next(_milliseconds) << 80 | 0x7 << 76 | 0b10 << 62))


class Rollout:
    """One thread's file, in the current layout or the `old` one. Each method appends to it."""

    def __init__(self, home: Path, *, old=False, day="01", **meta) -> None:
        self.home, self.old, self.id = home, old, new_id()
        self.task = ids.task_id("codex", self.id)
        self.address = meta.get("agent_path", "/root")
        self.path = home / f"sessions/2027/01/{day}/rollout-2027-01-{day}T00-00-00-{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.records: list[dict] = []
        usual = {
            "id": self.id,
            "cwd": "/shop",
            "source": "cli",
            "cli_version": "0.130.0" if old else "0.177.3",
        }
        self.write("session_meta", usual | meta)

    def write(self, kind: str, payload: dict) -> None:
        time = datetime.fromtimestamp(next(_milliseconds) / 1000, UTC).isoformat()
        ordinal = {} if self.old else {"ordinal": len(self.records)}
        self.records.append({"timestamp": time, **ordinal, "type": kind, "payload": payload})
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(self.records[-1], ensure_ascii=False) + "\n")

    def event(self, kind: str, **fields) -> None:
        self.write("event_msg", {"type": kind, **fields})

    def response(self, kind: str, **fields) -> None:
        self.write("response_item", {"type": kind, **fields})

    def item(self, kind: str, *, turn=None, started=None, **fields) -> None:
        item = {"type": kind, "id": f"exec-{new_id()}", **fields}
        self.event("item_completed", turn_id=turn or self.turn, started_at_ms=started, item=item)

    def message(self, role: str, text: str) -> None:
        self.response("message", role=role, content=[{"type": "input_text", "text": text}])

    def begin(self, said=None, sandbox="workspace-write", cwd="/shop", **started) -> None:
        self.turn = new_id()
        self.event("task_started", turn_id=self.turn, **started)
        policy = {"type": sandbox, "exclude_slash_tmp": True, "exclude_tmpdir_env_var": True}
        self.write("turn_context", {"cwd": cwd, "model": "m", "sandbox_policy": policy})
        if said:
            self.hear(said)

    def hear(self, text: str) -> None:
        self.message("user", text)
        if self.old:
            self.event("user_message", message=text)
        else:
            self.item("UserMessage", content=[{"type": "text", "text": text}])

    def finish(self, answer: str) -> None:
        self.message("assistant", answer)
        self.complete(answer)

    def complete(self, answer, **fields) -> None:
        self.event("task_complete", turn_id=self.turn, last_agent_message=answer, **fields)

    def call(self, tool: str, namespace=None, **arguments) -> str:
        call = new_id()
        self.response(
            "function_call", name=tool, namespace=namespace, call_id=call, arguments=json.dumps(arguments)
        )
        return call

    def script(self, source: str) -> str:
        self.response("custom_tool_call", name="exec", call_id=(call := new_id()), input=source)
        return call

    def output(self, call: str, output) -> None:
        text = json.dumps(output) if isinstance(output, dict) else output
        self.response("function_call_output", call_id=call, output=text)

    def mail(self, kind: str, sender: "Rollout", text: str, *, sealed=False) -> None:
        envelope = f"Message Type: {kind}\nTask name: {self.address}\nSender: {sender.address}\nPayload:\n"
        content = [{"type": "input_text", "text": envelope + ("" if sealed else text)}]
        content += [{"type": "encrypted_content", "encrypted_content": text}] * sealed
        self.response("agent_message", id=new_id(), author=sender.address, content=content)

    def notify(self, child: "Rollout", answer: str) -> None:
        report = json.dumps({"agent_path": child.id, "status": {"completed": answer}})
        self.message("user", f"<subagent_notification>\n{report}\n</subagent_notification>")

    def spawn(self, name: str, brief: str, *, fork=False, sealed=False, role=None, day="01") -> "Rollout":
        call = self.call(
            "spawn_agent", task_name=name, message=brief, **{} if fork else {"fork_turns": "none"}
        )
        child = self._child(fork, day, agent_path=f"{self.address}/{name}", agent_role=role)
        self.activity(call, "started", child)
        self.output(call, {"task_name": child.address})
        child.begin()
        child.mail("NEW_TASK", self, brief, sealed=sealed)
        return child

    def spawn_v1(self, brief: str, *, fork=False) -> "Rollout":
        call = self.call("spawn_agent", message=brief, fork_context=fork)
        child = self._child(fork, "01", agent_nickname="Curie")
        self.output(call, {"agent_id": child.id, "nickname": "Curie"})
        child.begin(brief)
        return child

    def send(self, tool: str, child: "Rollout", text: str) -> None:
        call = self.call(tool, target=child.id, message=text)
        if tool != "send_input":
            self.activity(call, "interacted", child)
        self.output(call, {"submission_id": new_id()} if tool == "send_input" else "")

    def activity(self, call: str, kind: str, child: "Rollout") -> None:
        item = {"id": call, "kind": kind, "agent_thread_id": child.id, "agent_path": child.address}
        self.event("item_completed", item={"type": "SubAgentActivity", **item})

    def copy(self, original: "Rollout") -> None:
        for record in original.records:
            self.write(record["type"], record["payload"])

    def helper(self, kind) -> "Rollout":
        """A subagent that Codex starts by itself."""
        return Rollout(self.home, old=self.old, source={"subagent": kind}, parent_thread_id=self.id)

    def migrate(self) -> None:
        """Rewrite an old rollout as `codex migrate-rollouts` does."""
        turn, lines = None, []
        for ordinal, record in enumerate(self.records):
            payload = record["payload"]
            turn = payload.get("turn_id", turn)
            if not ordinal:
                boundary = {"subagent_history_start_ordinal": len(self.records)}
                payload = (
                    payload | {"history_mode": "paginated"} | ({} if payload["source"] == "cli" else boundary)
                )
            elif payload.get("type") == "user_message":
                content = [{"type": "text", "text": payload["message"]}]
                item = {"type": "UserMessage", "id": f"item-{ordinal}", "content": content}
                payload = {"type": "item_completed", "turn_id": turn, "item": item}
            lines.append(json.dumps(record | {"ordinal": ordinal, "payload": payload}) + "\n")
        self.path.write_text("".join(lines))

    def _child(self, fork: bool, day: str, **spawn) -> "Rollout":
        meta = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": self.id, **spawn}}}, **spawn}
        if fork:
            meta["forked_from_id"] = self.id
        if fork and not self.old:
            meta["subagent_history_start_ordinal"] = len(self.records) + 2
        child = Rollout(self.home, old=self.old, day=day, **meta)
        if fork:
            child.copy(self)
            child.event("turn_aborted", turn_id=self.turn, reason="interrupted")
        return child


def read(folder: Path, kind: type = object) -> list:
    """What the reader yields for a folder."""
    return [item for item in read_folder(READER, folder) if isinstance(item, kind)]


def events(folder: Path) -> dict[str, Event]:
    """As in the ledger, the first event with an id stands."""
    return {event.id: event for event in reversed(read(folder, Event))}


def grow(recording: Path, copy: Path, order: str) -> Iterator[None]:
    """Copy the rollouts a line at a time: as the `clock` saw them, or with `children` or `parents` ahead."""
    rollouts = sorted(recording.rglob("rollout-*.jsonl"), key=lambda path: path.name.split("-", 6)[-1])
    steps = []
    for rank, path in enumerate(rollouts):
        time = ""
        for number, line in enumerate(path.read_bytes().splitlines(keepends=True)):
            time = max(time, json.loads(line)["timestamp"])
            # A parent's file always exists before its child's.
            key = {"clock": time, "parents": rank, "children": (number > 0, -rank if number else rank)}[order]
            steps.append((key, copy / path.relative_to(recording), line))
    for _, path, line in sorted(steps, key=lambda step: step[0]):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(line)
        yield


def assert_only_grows(recording: Path, copy: Path, order: str) -> None:
    """No prefix yields an event that the whole does not, or yields it differently."""
    readings = [events(copy) for _ in grow(recording, copy, order)]
    for earlier in readings:
        assert earlier.items() <= readings[-1].items()
    assert len(readings[-1]) > len(readings[0])
