"""Claude Code's hooks. A background answer passes through UserPromptSubmit, as if the human had typed it."""

import re
from collections.abc import Mapping
from pathlib import Path

from ledger.events import Authority, Definition, ids
from ledger.sources.claude_code import layout
from ledger.sources.claude_code.agent_files import find_agent_file, read_agent_file
from ledger.sources.claude_code.layout import RUNTIME
from ledger.sources.hooks import Arrival, Hook, JsonHooks
from ledger.sources.records import Record

_SENDER = re.compile(r"<task-notification>\s*<task-id>([^<]+)</task-id>")


class ClaudeCodeHooks(JsonHooks):
    wanted = (
        Hook("UserPromptSubmit", "note", cue="task-notification"),
        Hook("SubagentStart", "capture"),
        Hook("SubagentStop", "import"),
        Hook("Stop", "import"),
        Hook("SessionEnd", "import"),
    )

    def settings_file(self, home: Path, environment: Mapping[str, str]) -> Path:
        return Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude", "settings.json")

    def logs(self, payload: Record) -> list[Path]:
        return [Path(payload["transcript_path"])]

    def definition(self, payload: Record) -> tuple[Definition, Authority] | None:
        config = layout.config_folder(Path(payload["transcript_path"]))
        path = find_agent_file(payload["agent_type"], payload.get("cwd"), config)
        return read_agent_file(path) if path else None

    def child(self, payload: Record) -> str | None:
        return ids.task_id(RUNTIME, payload["session_id"], payload["agent_id"])

    def arrival(self, payload: Record) -> Arrival | None:
        # Background shell commands send notifications too, but have no transcript.
        agents = map(layout.agent_id, layout.Children().of(Path(payload["transcript_path"])))
        senders = frozenset(_SENDER.findall(payload["prompt"])).intersection(agents)
        return Arrival(ids.task_id(RUNTIME, payload["session_id"]), senders) if senders else None
