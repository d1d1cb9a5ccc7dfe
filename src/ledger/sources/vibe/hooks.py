"""Vibe's hooks. Only `post_tool` can pass a note to the model, by adding to a tool's output."""

from collections.abc import Mapping
from pathlib import Path

import tomlkit

from ledger.events import Authority, Definition
from ledger.sources.hooks import Arrival, Hook, HookFilter, Hooks, Installed
from ledger.sources.records import Record, lookup
from ledger.sources.vibe.agent_files import own_agent_files, read_agent_file
from ledger.sources.vibe.settings import user_folder
from ledger.sources.vibe.task import task_of
from ledger.sources.vibe.unified.store import load_session


class VibeHooks(Hooks):
    """Vibe's hook support, in `hooks.toml`."""

    wanted = (
        Hook("post_tool", "note", cue="self.wait"),
        Hook("post_tool", "capture", matcher="agents.spawn"),
        Hook("post_agent", "answered"),
    )

    def settings_file(self, home: Path, environment: Mapping[str, str]) -> Path:
        return user_folder(home, environment) / "hooks.toml"

    def installed(self, settings: str) -> list[Installed]:
        return list(map(_as_installed, tomlkit.parse(settings).unwrap().get("hooks", ())))

    def merged(self, settings: str, remove: HookFilter, add: Mapping[Hook, str]) -> str:
        # Unlike tomllib, this keeps the user's comments. It would append to an unfinished last line.
        document = tomlkit.parse(settings if settings.endswith("\n") or not settings else f"{settings}\n")
        hooks = document.setdefault("hooks", tomlkit.aot())
        for index in reversed(range(len(hooks))):
            if remove(_as_installed(hooks[index])):
                del hooks[index]
        for hook, command in add.items():
            matcher = {"match": hook.matcher} if hook.matcher else {}
            hooks.append({"name": f"ledger-{hook.action}", "type": hook.event, **matcher, "command": command})
        return tomlkit.dumps(document)

    def logs(self, payload: Record) -> list[Path]:
        session = Path(payload["transcript_path"])
        if not session.exists():
            return []
        if not session.is_dir():  # In 2.x it is the messages file, with the children's below it.
            return [session.parent]
        relatives = [*_children(session).values(), payload.get("parent_session_id")]
        return [session, *(session.with_name(relative) for relative in relatives if relative)]

    def definition(self, payload: Record) -> tuple[Definition, Authority] | None:
        role = lookup(payload, "tool_input", "config_name")
        if not role or payload.get("tool_status") != "success":
            return None
        files = own_agent_files(role, Path(payload["transcript_path"]), payload.get("cwd"))
        return next(filter(None, map(read_agent_file, files)), None)

    def child(self, payload: Record) -> str | None:
        session = _children(Path(payload["transcript_path"])).get(payload["tool_input"]["name"])
        return task_of(session) if session else None

    def arrival(self, payload: Record) -> Arrival | None:
        is_top = not payload.get("parent_session_id")
        return Arrival(task_of(payload["session_id"])) if is_top else None

    def reply(self, payload: Record, note: str) -> Record:
        return {"hook_specific_output": {"additional_context": note}}


def _as_installed(hook: Record) -> Installed:
    return Installed(hook.get("type", ""), hook.get("command", ""))


def _children(folder: Path) -> dict[str, str]:
    """The children's session ids by name.

    A rewound spawn is only registered; a new one only in the history.
    """
    session = load_session(folder)
    registered = lookup(session.runtime, "subagents", "children") or {}
    spawns = (entry.record.get("detail") or {} for entry in session.history.entries.values())
    return {name: child["child_session_id"] for name, child in registered.items()} | {
        spawn["agentName"]: spawn["childSessionId"] for spawn in spawns if spawn.get("childSessionId")
    }
