"""Codex's hooks. None fires for an answer, which reaches the parent after its next tool call or prompt."""

import glob
from collections.abc import Mapping
from pathlib import Path

from ledger.events import Authority, Definition
from ledger.sources.codex.hook_settings import disabling_settings, untrusted_hooks
from ledger.sources.codex.index import root_of
from ledger.sources.codex.roles import find_role_file, read_role_file
from ledger.sources.codex.thread import task_of
from ledger.sources.folders import system_folder
from ledger.sources.hooks import Arrival, Hook, HookFilter, JsonHooks
from ledger.sources.records import Record


class CodexHooks(JsonHooks):
    """Codex's hook support, in `hooks.json`."""

    wanted = (
        Hook("UserPromptSubmit", "note"),
        Hook("PostToolUse", "note", cue="wait_agent"),
        Hook("SubagentStart", "capture"),
        Hook("SubagentStop", "answered"),
        Hook("Stop", "import"),
        Hook("SessionEnd", "import"),
        Hook("Interrupt", "import", optional=True),
    )

    def settings_file(self, home: Path, environment: Mapping[str, str]) -> Path:
        return Path(environment.get("CODEX_HOME") or home / ".codex", "hooks.json")

    def obstacles(
        self, home: Path, environment: Mapping[str, str], settings: str, ours: HookFilter
    ) -> list[str]:
        path = self.settings_file(home, environment).expanduser()
        return disabling_settings(path.parent, system_folder(environment) / "codex") + untrusted_hooks(
            path, settings, ours
        )

    def logs(self, payload: Record) -> list[Path]:
        named = Path(payload["transcript_path"])
        if named.exists():
            return [named]
        # It may have been archived or compressed.
        rollouts = f"*sessions/**/rollout-*{glob.escape(payload['session_id'])}*.jsonl*"
        return sorted(root_of(named).glob(rollouts))[:1]

    def definition(self, payload: Record) -> tuple[Definition, Authority] | None:
        codex_home = root_of(Path(payload["transcript_path"]))
        path = find_role_file(payload["agent_type"], payload.get("cwd"), codex_home)
        return read_role_file(path) if path else None

    def child(self, payload: Record) -> str | None:
        return task_of(payload["agent_id"])

    def arrival(self, payload: Record) -> Arrival | None:
        if child := payload.get("agent_id"):  # Its prompts come from its parent, not from the human.
            return Arrival(task_of(child))
        said = () if (prompt := payload.get("prompt")) is None else (prompt,)
        return Arrival(task_of(payload["session_id"]), said=said)
