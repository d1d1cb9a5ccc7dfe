"""Seeded Claude Code sessions: turns of tool calls, subagents in the background, and some late answers."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from xml.sax.saxutils import escape

from benchmarks.prose import Prose

_FIRST_DAY = datetime(2026, 1, 5, tzinfo=UTC)


def write_sessions(folder: Path, events: int, *, bulky: bool = False) -> str:
    """Enough for so many events; a smaller set begins a larger. Returns the first subagent's id.

    `bulky` adds what makes real logs 5 KB an event: progress records, and a copy of each output.
    """
    random = Random(1)
    prose, sessions = Prose(random), []
    while events > 0:
        session = Session(random, prose, _FIRST_DAY + timedelta(minutes=40 * len(sessions)), bulky)
        session.play(random.randint(2, 12))
        session.save(folder)
        events -= session.events
        sessions.append(next(iter(session.children), None))
    return next(filter(None, sessions))


class Session:
    def __init__(
        self, random: Random, prose: Prose, start: datetime = _FIRST_DAY, bulky: bool = False
    ) -> None:
        self._random, self._prose, self._clock, self._bulky = random, prose, start, bulky
        self.id, self.project, self.events = self._new_id(), f"/work/project-{random.randrange(12)}", 0
        self._main: list[str] = []
        self._files = [prose(random.randrange(20_000)) for _ in range(8)] if bulky else []
        self.children: dict[str, tuple[dict[str, object], list[str]]] = {}

    def play(self, turns: int) -> None:
        for _ in range(turns):
            self._prompt(self._prose(self._random.randint(30, 400)))
            self._work(self._main, self._random.randint(2, 25))
            notices = [self._delegate() for _ in range(self._random.choice([0, 0, 1, 1, 2, 3]))]
            self._answer(self._main)
            if notices and self._random.random() < 0.15:  # The human is quicker than the subagents.
                self._prompt(self._prose(120))
                self._answer(self._main)
            for notice in notices:
                self._user(self._main, notice, promptSource="system", origin={"kind": "task-notification"})
                self._answer(self._main)

    def call_once(self) -> None:
        self._work(self._main, 1)

    def overtake_a_subagent(self) -> str:
        """Change the plan while a subagent works. Returns the notice of its answer, not yet logged."""
        self._prompt("Draft it in EUR.")
        notice = self._delegate()
        self._answer(self._main)
        self._prompt("Change of plan: CHF.")
        self._answer(self._main)
        return notice

    def save(self, folder: Path) -> Path:
        """Append what is new to the logs, and return the session's own."""
        project = folder / ".claude/projects" / self.project.replace("/", "-")
        (below := project / self.id / "subagents").mkdir(parents=True, exist_ok=True)
        with (path := project / f"{self.id}.jsonl").open("a") as log:
            log.writelines(self._main)
        self._main.clear()
        for child, (meta, lines) in self.children.items():
            if not (below / f"agent-{child}.jsonl").exists():
                (below / f"agent-{child}.jsonl").write_text("".join(lines))
                (below / f"agent-{child}.meta.json").write_text(json.dumps(meta))
        return path

    def _delegate(self) -> str:
        child, brief, lines = f"a{self._random.getrandbits(64):016x}", self._prose(600), []
        call = self._call(
            self._main, "Agent", prompt=brief, subagent_type="general-purpose", description="A job"
        )
        self._result(self._main, call, f"Async agent launched successfully.\nagentId: {child} (internal ID)")
        meta = {"agentType": "general-purpose", "toolUseId": call, "requestShape": "background"}
        self.children[child] = meta, lines
        self._user(lines, brief)
        self._work(lines, self._random.randint(5, 30))
        answer = escape(self._answer(lines))
        self.events += 6
        said = f"<task-id>{child}</task-id>\n<status>completed</status>\n<result>{answer}</result>"
        return f"<task-notification>\n{said}\n</task-notification>"

    def _work(self, lines: list[str], calls: int) -> None:
        for _ in range(calls):
            path = f"{self.project}/src/module_{self._random.randrange(300)}.py"
            tool, arguments, output = self._random.choices(
                [
                    ("Read", {"file_path": path}, 4000),
                    ("Grep", {"pattern": self._prose(20)}, 800),
                    ("Bash", {"command": f"pytest -k '{self._prose(30)}'"}, 1200),
                    (
                        "Edit",
                        {"file_path": path, "old_string": self._prose(200), "new_string": self._prose(250)},
                        100,
                    ),
                ],
                weights=[9, 4, 4, 3],
            )[0]
            length = min(int(self._random.expovariate(1 / output)) + 10, 50_000)
            self._result(lines, self._call(lines, tool, **arguments), self._prose(length))

    def _prompt(self, words: str) -> None:
        turn = self._new_id()
        self._user(self._main, words, promptSource="typed", promptId=turn, turnPromptId=turn)

    def _call(self, lines: list[str], tool: str, **arguments: object) -> str:
        self._reply(
            lines, {"type": "tool_use", "id": (call := self._new_id()), "name": tool, "input": arguments}
        )
        return call

    def _result(self, lines: list[str], call: str, output: str) -> None:
        beside = {}
        if self._bulky:
            for moment in ("PreToolUse", "PostToolUse"):
                self._record(
                    lines, "progress", data={"type": "hook_progress", "hookEvent": moment}, toolUseID=call
                )
            beside = {
                "toolUseResult": {
                    "stdout": output,
                    "originalFile": self._random.choice(self._files),
                }
            }
        self._user(lines, [{"type": "tool_result", "tool_use_id": call, "content": output}], **beside)

    def _answer(self, lines: list[str]) -> str:
        words = self._prose(self._random.randint(100, 1500)).strip()
        self._reply(lines, {"type": "text", "text": words}, "end_turn")
        return words

    def _reply(self, lines: list[str], block: dict[str, object], stop: str = "tool_use") -> None:
        usage = {"input_tokens": self._random.randrange(90_000), "output_tokens": self._random.randrange(900)}
        message = {
            "id": self._new_id(),
            "model": "opus",
            "stop_reason": stop,
            "usage": usage,
            "content": [block],
        }
        self._record(lines, "assistant", message=message)
        self.events += 2

    def _user(self, lines: list[str], content: object, **fields: object) -> None:
        self._record(lines, "user", message={"role": "user", "content": content}, **fields)
        self.events += 1

    def _record(self, lines: list[str], kind: str, **fields: object) -> None:
        self._clock += timedelta(seconds=self._random.uniform(0.2, 4))
        record = {
            "type": kind,
            "uuid": self._new_id(),
            "timestamp": self._clock.isoformat(),
            "sessionId": self.id,
        }
        where = {
            "isSidechain": lines is not self._main,
            "version": "2.1.358",
            "cwd": self.project,
            "gitBranch": "main",
        }
        lines.append(json.dumps(record | where | fields) + "\n")

    def _new_id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))
