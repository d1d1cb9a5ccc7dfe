"""Builds sessions of Vibe 3.x's store, one step of a conversation at a time."""

import hashlib
import itertools
import json
from pathlib import Path

from ledger.sources.vibe.unified.context import Call
from ledger.sources.vibe.unified.effect_ids import direct_effect, inner_effect

CEILING = {
    "tool_grants": {
        "file_system.read_file": {"permission": "always"},
        "file_system.bash": {"permission": "ask"},
    },
    "write_roots": ["/project"],
}
DONE = {"status": "completed", "output": {"type": "success", "structured_content": {"done": True}}}
_clock = itertools.count(1_800_000_000_000, 10)


def text(*parts: str) -> list[dict]:
    return [{"type": "text", "text": part} for part in parts]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


class Session:
    def __init__(self, store: Path, id: str = "top", *, kind: str = "root", parent: str | None = None):
        self.id, self.folder = id, store / id
        self.entries, self.messages, self.notifications, self.children = [], [], [], []
        self.turn, self.input, self.turns, self.calls, self.generation = None, None, 0, 0, 0
        self.about = {"createdAt": next(_clock), "tokenUsage": {"inputTokens": 7, "outputTokens": 3}}
        self.runtime = {
            "identity": {"kind": kind, "parent_session_id": parent},
            "session_metadata": {"cwd": str(store.parent / "project")},
            "command_receipts": [],
            "subagents": {"children": {}, "policy_ceiling": CEILING} if kind == "root" else None,
        }

    def add(self, type: str, id: str, **fields) -> dict:
        now, turn = next(_clock), self.turn and self.turn["id"]
        entry = {"type": type, "id": id, "createdAt": now, "updatedAt": now, "turnId": turn}
        self.entries.append(entry | {"inputEntryId": self.input} | fields)
        return self.entries[-1]

    def hear(self, words: str) -> str:
        """Begin a turn, or steer the one that runs."""
        steers = self.turn and self.turn["status"] == "in_progress"
        if not steers:
            self.turns += 1
            self.turn = {"id": f"{self.id}:turn:{self.turns}", "status": "in_progress"}
        self.input = f"user-{next(_clock)}"
        source = "turn_steer" if steers else "turn_start"
        self.add("message", self.input, role="user", source=source, content=text(words))
        self.messages.append({"role": "user", "content": text(words)})
        return self.input

    def say(self, words: str) -> None:
        committed = {"type": "committed"}
        self.add(
            "message", f"assistant-{next(_clock)}", role="assistant", content=text(words), outcome=committed
        )
        self.messages.append({"role": "assistant", "content": text(words)})

    def end(self, status: str = "completed", **fields) -> None:
        self.turn |= {"status": status, "completedAt": self.entries[-1]["updatedAt"], **fields}

    def answer(self, words: str) -> None:
        self.say(words)
        self.end()

    def request(self, tool: str, arguments: dict) -> Call:
        self.calls += 1
        call = Call(f"call_{self.calls}", tool, arguments)
        part = {"type": "tool_call", "id": call.id, "name": tool, "arguments": {"raw": json.dumps(arguments)}}
        self.messages.append({"role": "assistant", "content": [part]})
        return call

    def respond(self, call: Call, words: str = "{}", outcome: str = "success") -> None:
        self.messages.append(
            {"role": "tool", "tool_call_id": call.id, "outcome": outcome, "content": text(words)}
        )

    def use(self, tool: str, arguments: dict, state: dict = DONE, detail: dict | None = None) -> dict:
        call = self.request(tool, arguments)
        detail = detail or {"toolName": f"file_system.{tool}", "input": arguments}
        if state["status"] != "running":
            self.respond(call, outcome="success" if state["status"] == "completed" else "failure")
        return self.add("effect", direct_effect(call), detail=detail, state=state)

    def run(self, *details: dict, state: dict = DONE, outcome: str = "success") -> list[dict]:
        """A program that awaits one call after the other."""
        program = self.request("run_typescript", {"code": "async function main() {}"})
        length = len(self.messages) + 1
        self.respond(program, outcome=outcome)
        return [
            self.add("effect", inner_effect(program, length, index, index), detail=detail, state=state)
            for index, detail in enumerate(details)
        ]

    def spawn(self, name: str, brief: str, role: str | None = None) -> "Session":
        child = Session(self.folder.parent, f"child-{name}", kind="subagent", parent=self.id)
        asked = {
            "kind": "subagent",
            "toolName": "agents.spawn",
            "agentName": name,
            "childSessionId": child.id,
        }
        [effect] = self.run(asked | {"input": {"agent": role or "generic", "task": brief}})
        registration = {"agent_name": name, "agent_type": role, "child_session_id": child.id}
        self.runtime["subagents"]["children"][name] = registration
        child.runtime["core_system_instructions"] = "Only read."
        child.runtime["session_metadata"] |= {
            "subagent_spawn_key": effect["id"].removeprefix("effect-"),
            "subagent_policy_ceiling_digest": digest(CEILING),
        }
        child.hear(brief)
        self.children.append(child)
        return child

    def send(self, child: "Session", words: str) -> None:
        [effect] = self.run({"toolName": "agents.send_message", "input": {"message": words}})
        command = f"{effect['id'].removeprefix('effect-')}:start"
        child.runtime["command_receipts"].append({"client_command_id": command, "state": "succeeded"})
        child.hear(words)

    def notify(self, *children: "Session") -> None:
        parts = []
        for child in children:
            status = child.turn["status"]
            id = f"subagent:{child.id}:name:{child.turns}:{status}"
            self.notifications.append({"type": "received", "id": id})
            parts += text(f"Runtime notification:\n{json.dumps({'id': id})}")
            parts += child.entries[-1]["content"] if status == "completed" else []
        self.messages.append({"role": "user", "content": parts})

    def compact(self, keep: int = 1) -> None:
        self.add("checkpoint", f"checkpoint-{next(_clock)}", kind="compaction", details={"summaryLength": 4})
        summary = {"role": "user", "content": text("<compaction_summary>Done</compaction_summary>")}
        self.messages = [summary, *self.messages[-keep:]]

    def rewind(self, to: str) -> None:
        index = next(index for index, entry in enumerate(self.entries) if entry["id"] == to)
        del self.messages[self.messages.index({"role": "user", "content": self.entries[index]["content"]}) :]
        del self.entries[index:]
        self.turn = None
        self.add("checkpoint", f"checkpoint-rewind-{to}", kind="rewind")

    def relocate(self, folder: str) -> None:
        metadata = self.runtime["session_metadata"]
        details = {"cwd": folder, "previousCwd": metadata["cwd"]}
        self.add("checkpoint", f"checkpoint:relocation:{next(_clock)}", kind="relocation", details=details)
        metadata |= {"cwd": folder, "origin_cwd": metadata.get("origin_cwd", metadata["cwd"])}

    def envelope(self) -> dict:
        return {"session": self.about, "latestTurn": self.turn, "history": {"entries": []}}

    def save(self) -> None:
        """Take a snapshot of the session and its children. Old chunks stay, as they do in Vibe."""
        self.generation += 1
        self.journal = self.folder / "journal" / f"{self.generation}.jsonl"
        manifest = {"recovery_journal_segment": {"path": f"journal/{self.journal.name}"}}
        for part, content, records in (
            ("runtime_state", self.runtime, []),
            ("projection_state", {"snapshot": self.envelope()}, self.entries),
            (
                "checkpoint",
                {"notifications": self.notifications},
                [{"message": each} for each in self.messages],
            ),
        ):
            self._write(f"generations/{self.generation}/{part}.json", content)
            chunks = {digest([record]): [record] for record in records}
            manifest[part] = {"path": f"{part}.json", "chunks": [digest([record]) for record in records]}
            for name, chunk in chunks.items():
                self._write(f"chunks/{name}.json", chunk)
        self._write(f"generations/{self.generation}/manifest.json", manifest)
        self.point()
        self.journal.parent.mkdir(exist_ok=True)
        self.journal.touch()
        for child in self.children:
            child.save()

    def point(self, major: int = 1, minor: int = 10) -> None:
        version = {
            "store_format": f"mistral.vibe.unified-session-store/v{major}",
            "store_format_minor": minor,
        }
        self._write("CURRENT", version | {"generation": str(self.generation), "session_id": self.id})

    def chunk_of(self, record: dict) -> Path:
        return self.folder / "chunks" / f"{digest([record])}.json"

    def log(self, type: str, **payload) -> None:
        with self.journal.open("a", encoding="utf-8") as journal:
            journal.write(json.dumps({"type": type, "payload": payload}, ensure_ascii=False) + "\n")

    def log_entry(self, entry: dict) -> None:
        changes = [{"op": "append_entry", "entry": entry}, {"op": "set_envelope", "state": self.envelope()}]
        self.log("projection_delta", delta=changes)

    def log_model_call(self, since: int) -> None:
        sent = {"type": "append", "base_revision": since, "revision": len(self.messages)}
        model_input = {"messages": sent | {"messages": self.messages[since:]}}
        self.log("action_intent", request={"purpose": "agent", "model_input": model_input})

    def _write(self, name: str, value: object) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value) + "\n")


def started(home: Path, words: str = "Use commas.") -> Session:
    """A top session in its first turn."""
    top = Session(home / "logs" / "session" / "unified")
    top.hear(words)
    return top
