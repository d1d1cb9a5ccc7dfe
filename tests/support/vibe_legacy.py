"""Builds sessions in the layout of Vibe 2.x."""

import itertools
import json
from pathlib import Path

_counter = itertools.count(1)


def _now() -> str:
    return f"2026-01-01T00:00:00.{next(_counter):03}000+00:00"


class Session:
    def __init__(self, store: Path, id: str = "top", **meta) -> None:
        self.id, self.folder = id, store / f"session_20260101_000000_{next(_counter):08x}"
        self.lines, self.children = [], []
        self.meta = {"session_id": id, "start_time": _now(), "git_commit": None, "child_sessions": []} | meta

    def add(self, role: str, content: str, **fields) -> None:
        self.lines.append({"role": role, "content": content, "message_id": f"m{next(_counter)}"} | fields)

    def call(self, tool: str, result: str | None, **arguments) -> str:
        id = f"call_{next(_counter)}"
        self.add(
            "assistant",
            "",
            tool_calls=[{"id": id, "function": {"name": tool, "arguments": json.dumps(arguments)}}],
        )
        if result is not None:
            self.lines.append({"role": "tool", "content": result, "tool_call_id": id})
        return id

    def delegate(self, name: str, result: str | None) -> "Session":
        """A child with a log of its own, as in late releases."""
        call = self.call("task", result, task="Check it.", agent="explore")
        child = Session(
            self.folder / "agents", name, parent_session_id=self.id, agent_profile={"name": "explore"}
        )
        child.add("user", "Check it.")
        self.meta["child_sessions"].append({"session_id": name, "tool_call_id": call})
        self.children.append(child)
        return child

    def save(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        meta = self.meta | {"end_time": _now(), "total_messages": len(self.lines)}
        (self.folder / "meta.json").write_text(json.dumps(meta, indent=2))
        (self.folder / "messages.jsonl").write_text("".join(json.dumps(line) + "\n" for line in self.lines))
        for child in self.children:
            child.save()


def report(response: str, completed: bool = True) -> str:
    return f"response: {response}\nturns_used: 1\ncompleted: {completed}"


def started(store: Path, **meta) -> Session:
    top = Session(store, **meta)
    top.add("user", "Use commas.")
    return top
