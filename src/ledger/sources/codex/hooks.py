"""Codex's hooks. None fires for an answer, which reaches the parent after its next tool call or prompt."""

from collections.abc import Mapping
from pathlib import Path

from ledger.events import Authority, Definition
from ledger.sources.codex.archive import root_of
from ledger.sources.codex.roles import find_role_file, read_role_file
from ledger.sources.codex.thread import task_of
from ledger.sources.hooks import Arrival, Hook, JsonHooks
from ledger.sources.records import Record


class CodexHooks(JsonHooks):
    wanted = (
        Hook("UserPromptSubmit", "note"),
        Hook("PostToolUse", "note", cue="wait_agent"),
        Hook("SubagentStart", "capture"),
        Hook("SubagentStop", "answered"),
        Hook("Stop", "import"),
        Hook("SessionEnd", "import"),
    )
    advice = "Codex runs a hook only once you trust it: start Codex and type /hooks."

    def settings_file(self, home: Path, environment: Mapping[str, str]) -> Path:
        return Path(environment.get("CODEX_HOME") or home / ".codex", "hooks.json")

    def logs(self, payload: Record) -> list[Path]:
        return [Path(payload["transcript_path"])]

    def definition(self, payload: Record) -> tuple[Definition, Authority] | None:
        codex_home = root_of(Path(payload["transcript_path"]))
        path = find_role_file(payload["agent_type"], payload.get("cwd"), codex_home)
        return read_role_file(path) if path else None

    def child(self, payload: Record) -> str | None:
        return task_of(payload["agent_id"])

    def arrival(self, payload: Record) -> Arrival | None:
        if child := payload.get("agent_id"):  # Its prompts come from its parent, not from the human.
            return Arrival(task_of(child))
        return Arrival(task_of(payload["session_id"]), said=payload.get("prompt"))
