"""opencode has no hooks, so the ledger installs a plugin that runs its command lines."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from ledger.errors import InvalidSettings
from ledger.events import Authority, Definition
from ledger.sources.hooks import Arrival, Hook, HookFilter, Hooks, Installed
from ledger.sources.opencode.agent_files import config_folder, find_agent
from ledger.sources.opencode.database import query
from ledger.sources.opencode.sessions import databases, task_of
from ledger.sources.opencode.tools import NOTE_OPENING
from ledger.sources.records import Record, Unreadable

_COMMANDS = re.compile(r"^const COMMANDS = (\{.*?\})$", re.MULTILINE | re.DOTALL)
_FINISHED_SIBLINGS = """
    SELECT json_extract(data, '$.state.metadata.sessionId') AS child FROM part
    WHERE child NOT NULL AND json_extract(data, '$.state.status') = 'completed'
        AND json_extract(data, '$.state.metadata.background') IS NULL
        AND message_id = (
            SELECT message_id FROM part
            WHERE session_id = ? AND json_extract(data, '$.state.metadata.sessionId') = ?
            ORDER BY id DESC LIMIT 1
        )
"""


class OpencodePlugin(Hooks):
    """opencode's hook support, in `plugins/ledger.js`. That file is the ledger's alone."""

    wanted = (
        Hook("tool.execute.after", "note", cue="child"),
        Hook("chat.message", "note", cue="child"),
        Hook("session.created", "capture"),
        Hook("session.idle", "import"),
    )

    def settings_file(self, home: Path, environment: Mapping[str, str]) -> Path:
        return config_folder(home, environment) / "plugins/ledger.js"

    def obstacles(
        self, home: Path, environment: Mapping[str, str], settings: str, ours: HookFilter
    ) -> list[str]:
        is_pure = environment.get("OPENCODE_PURE", "").lower() in ("1", "true")
        return ["`OPENCODE_PURE` is set in the environment"] * is_pure

    def installed(self, settings: str) -> list[Installed]:
        found = _COMMANDS.search(settings.replace("\r\n", "\n"))
        return [Installed(*each) for each in json.loads(found[1]).items()] if found else []

    def merged(self, settings: str, remove: HookFilter, add: Mapping[Hook, str]) -> str:
        from jinja2 import Template  # Every import and every hook loads this module.

        if settings.strip() and not self.installed(settings):
            raise InvalidSettings(
                "opencode's plugins/ledger.js is not the ledger's. Rename it. Nothing was changed."
            )
        commands = dict(each for each in self.installed(settings) if not remove(each))
        commands |= {hook.event: command for hook, command in add.items()}
        plugin = Template(files(__package__).joinpath("plugin.js.jinja").read_text("utf-8"))
        return plugin.render(commands=json.dumps(commands, indent=2)) + "\n" if commands else ""

    def logs(self, payload: Record) -> list[Path]:
        """The plugin is not told which database is in use, but passes opencode's environment on."""
        session = payload["session_id"]
        for database in filter(Path.is_file, map(Path.resolve, databases(Path.home(), os.environ))):
            with suppress(Unreadable):
                if query(database, "SELECT 1 FROM session WHERE id = ?", session):
                    return [database / f"{session}.jsonl"]
        return []

    def definition(self, payload: Record) -> tuple[Definition, Authority] | None:
        role, database = payload.get("agent"), Path(payload["transcript_path"]).parent
        return find_agent(role, payload["cwd"], database) if role else None

    def child(self, payload: Record) -> str | None:
        return task_of(payload["session_id"])

    def arrival(self, payload: Record) -> Arrival | None:
        """Parallel answers arrive together, so one that was in time at its own hook may be late now."""
        session, child = payload["session_id"], payload["child"]
        siblings = query(Path(payload["transcript_path"]).parent, _FINISHED_SIBLINGS, session, child)
        return Arrival(task_of(session), frozenset([child, *(each.decode() for (each,) in siblings)]))

    def reply(self, payload: Record, note: str) -> Record:
        return {"append": f"{NOTE_OPENING}\n{note}\n</ledger-note>"}
