"""Claude Code's hooks: where they are set, and what their payloads mean."""

import glob
from collections.abc import Mapping
from pathlib import Path

from ledger.events import Authority, Definition
from ledger.sources.claude_code import layout
from ledger.sources.claude_code.agent_files import find_agent_file, read_agent_file
from ledger.sources.claude_code.arrivals import arrival_in
from ledger.sources.claude_code.settings import disabling_settings, last_version, user_folder
from ledger.sources.hooks import Arrival, Hook, HookFilter, JsonHooks
from ledger.sources.records import Record

# Before this version, one unknown event makes Claude Code skip the whole file, permission rules included.
_IGNORES_UNKNOWN_EVENTS = (2, 1, 101)


class ClaudeCodeHooks(JsonHooks):
    """Claude Code's hook support, in `settings.json`."""

    wanted = (
        Hook("UserPromptSubmit", "note", cue="task-notification|agent-message"),
        Hook("PostToolUse", "note", "Agent|Task|Skill|TaskOutput", cue="completed|forked", optional=True),
        Hook("SubagentStart", "capture"),
        Hook("SubagentStop", "import"),
        Hook("Stop", "import"),
        Hook("SessionEnd", "import"),
        Hook("Interrupt", "import", optional=True),
        Hook("StopFailure", "import", optional=True),
    )

    def settings_file(self, home: Path, environment: Mapping[str, str]) -> Path:
        return user_folder(home, environment) / "settings.json"

    def supported(self, home: Path, environment: Mapping[str, str]) -> tuple[Hook, ...]:
        version = last_version(user_folder(home, environment))
        is_old = version is not None and version < _IGNORES_UNKNOWN_EVENTS
        return tuple(hook for hook in self.wanted if not (is_old and hook.optional))

    def obstacles(
        self, home: Path, environment: Mapping[str, str], settings: str, ours: HookFilter
    ) -> list[str]:
        disabling = disabling_settings(self.settings_file(home, environment), environment)
        return [f"`{key}` is set in {path}" for key, path in disabling.items()]

    def logs(self, payload: Record) -> list[Path]:
        named = Path(payload["transcript_path"])
        if named.exists():
            return [named]
        # In a worktree, the path can name a project folder that the session never wrote to.
        return sorted(named.parent.parent.glob(f"*/{glob.escape(payload['session_id'])}.jsonl"))[:1]

    def definition(self, payload: Record) -> tuple[Definition, Authority] | None:
        config = layout.config_folder(Path(payload["transcript_path"]))
        path = find_agent_file(payload["agent_type"], payload.get("cwd"), config)
        return read_agent_file(path) if path else None

    def child(self, payload: Record) -> str | None:
        return layout.task_of(payload["session_id"], payload["agent_id"])

    def arrival(self, payload: Record) -> Arrival | None:
        logs = self.logs(payload)
        return arrival_in(payload, logs[0]) if logs else None
