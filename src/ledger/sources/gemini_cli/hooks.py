"""Gemini CLI's hooks: where they are set, and what their payloads mean.

A payload names no call and no child, and names the parent's session also when the hook fires in a child.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ledger import ids
from ledger.events import Authority, Definition
from ledger.sources.folders import system_folder
from ledger.sources.gemini_cli.agent_files import find_agent_files, read_agent_file
from ledger.sources.gemini_cli.layout import Chat, Chats, task_of, user_folder
from ledger.sources.gemini_cli.messages import steering_in, texts_of
from ledger.sources.gemini_cli.tools import SPAWN, has_note, responses_in
from ledger.sources.hooks import Arrival, Hook, HookFilter, JsonHooks, UnlinkedChild
from ledger.sources.json_lines import records
from ledger.sources.records import Record, Unreadable, as_name, as_time, lookup, read_commented_json


class GeminiHooks(JsonHooks):
    """Gemini CLI's hook support, in `settings.json`."""

    wanted = (
        Hook("BeforeAgent", "note"),
        Hook("AfterTool", "note", cue=SPAWN),
        Hook("BeforeTool", "capture", matcher=SPAWN),
        Hook("AfterAgent", "import"),
        Hook("SessionEnd", "import"),
    )
    allows_comments = True

    def settings_file(self, home: Path, environment: Mapping[str, str]) -> Path:
        return user_folder(home, environment) / "settings.json"

    def obstacles(
        self, home: Path, environment: Mapping[str, str], settings: str, ours: HookFilter
    ) -> list[str]:
        system = environment.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        managed = Path(system or system_folder(environment) / "gemini-cli/settings.json")
        switches = {}
        for path in (self.settings_file(home, environment), managed):
            with suppress(Unreadable):
                switches[path] = lookup(read_commented_json(path), "hooksConfig")
        deciding = [path for path, each in switches.items() if lookup(each, "enabled") is not None][-1:]
        off = [
            f"`hooksConfig.enabled` is false in {path}" for path in deciding if not switches[path]["enabled"]
        ]
        return off + [
            f"`hooksConfig.disabled` in {path} names the hook for {hook.event}"
            for path, each in switches.items()
            for hook in filter(ours, self.installed(settings))
            if isinstance(listed := lookup(each, "disabled"), list) and hook.command in listed
        ]

    def logs(self, payload: Record) -> list[Path]:
        return [path] if (path := Path(payload["transcript_path"])).is_file() else []

    def expects_log(self, payload: Record) -> bool:
        """As it exits, Gemini CLI deletes the chat if nothing was said in it."""
        return bool(payload["hook_event_name"] != "SessionEnd")

    def ends_turn(self, payload: Record) -> bool:
        return payload["hook_event_name"] in ("AfterAgent", "SessionEnd")

    def definition(self, payload: Record) -> tuple[Definition, Authority] | None:
        chats = Path(payload["transcript_path"]).parent
        files = find_agent_files(payload["tool_input"]["agent_name"], payload.get("cwd"), chats)
        return read_agent_file(files[0]) if len(set(map(Path.read_bytes, files))) == 1 else None

    def child(self, payload: Record) -> str | None:
        return _child_for(payload, _children_since(payload, as_time(payload["timestamp"])))

    def arrival(self, payload: Record) -> Arrival | None:
        """Steering is logged after the answer's hook, so unless a child heard it, the next hook tells."""
        recipient, (waiting, steered) = (
            task_of(payload["session_id"]),
            _calls_in(Path(payload["transcript_path"])),
        )
        asked = payload.get("tool_name"), payload.get("tool_input")
        own = next((call for call in waiting if (call["name"], call["args"]) == asked), None)
        is_delegating = any(call["name"] == SPAWN for call in waiting) and "prompt" not in payload
        if is_delegating and not own:  # The note would reach a child.
            return Arrival(recipient, frozenset(), look_again=True) if steered else None
        said, unlinked = tuple[str, ...](), None
        if own and own["name"] == SPAWN:
            children = _children_since(payload, as_time(own["timestamp"]))
            heard = (text for child in children for each in _prompts(child) for text in steering_in(each))
            if (said := tuple(dict.fromkeys(heard))) and (child := _child_for(payload, children)):
                call = ids.event_id(recipient, "tool.called", own["id"])
                unlinked = UnlinkedChild(child, as_name(own["args"].get("agent_name")), call)
        return Arrival(recipient, steered, said, unlinked, look_again=is_delegating)


def _calls_in(log: Path) -> tuple[list[Record], frozenset[str]]:
    """The calls that the agent waits for, and the children that last answered with steering and no note."""
    waiting: dict[str, Record] = {}
    steered = frozenset[str]()
    for _, record in records(log) if log.is_file() else ():
        waiting = {call["id"]: call for call in record.get("toolCalls") or ()} or waiting
        if record.get("type") == "user":
            responses = responses_in(record["content"])
            children = {
                waiting[id]["agentId"]: str(response.get("output"))
                for id, response in responses.items()
                if "agentId" in waiting.get(id, ())
            }
            if children and steering_in(record["content"]):
                steered = frozenset(child for child, output in children.items() if not has_note(output))
            waiting = {}
    return list(waiting.values()), steered


def _children_since(payload: Record, time: datetime | None) -> list[Chat]:
    chats = Chats()
    chats.add(sorted(Path(payload["transcript_path"]).with_name(payload["session_id"]).glob("*.jsonl")))
    return [chat for chat in chats.by_path.values() if time and chat.started and chat.started >= time]


def _child_for(payload: Record, children: list[Chat]) -> str | None:
    """The only child whose brief is the call's. A built-in agent wraps it."""
    brief = payload["tool_input"]["prompt"]
    briefs = {child.id: "".join(texts_of(next(iter(_prompts(child)), None))) for child in children}
    fitting = [id for id in briefs if briefs[id] == brief] or [id for id in briefs if brief in briefs[id]]
    return task_of(fitting[0]) if len(fitting) == 1 else None


def _prompts(chat: Chat) -> list[object]:
    return [record["content"] for _, record in records(chat.path) if record.get("type") == "user"]
