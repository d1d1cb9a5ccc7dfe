"""Parses a Codex thread's instructions: from the human, in any of several records, or from another agent."""

import re
from dataclasses import replace
from typing import Any

from ledger.entry_fields import Author
from ledger.sources.codex.messages import Mail, text_of
from ledger.sources.codex.rollout import Line
from ledger.sources.codex.thread import Thread
from ledger.sources.records import lookup
from ledger.sources.transcript.items import Instructed, Items, questions_and_answers

_PREAMBLE = re.compile(
    r"\s*# (?:Context from my IDE setup|Files mentioned by the user|In app browser)\b"
    r".*?^## My request(?: for Codex)?:\s*",
    re.S | re.M,
)
_SHELL_COMMAND = re.compile(r"<user_shell_command>\s*<command>\n?(.*?)\n?</command>", re.S)
_GOAL_CLEARED = re.compile(r'<codex_internal_context source="user_goal">\s*(User cleared the goal\.)')


class Instructions:
    """Turns one thread's prompts, messages, shell commands and goals into `Instructed` items."""

    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self._count_in_turn = 0
        self._turn_may_be_parents = True
        self._shell_commands = 0
        """How many shell commands were logged as items, and are yet to be repeated as messages."""
        self._goal: str | None = None
        self._new_goal: Line | None = None
        self._last_from_user: Line | None = None
        self.newest: str | None = None

    def begin_turn(self, line: Line) -> Items:
        self._count_in_turn = 0
        attribution = line.payload.get("turn_attribution")
        self._turn_may_be_parents = not attribution or bool(attribution.get("parent_turn_id"))
        return self.apply_goal(line)

    def user_message(self, line: Line) -> Items:
        """Read a prompt.

        Codex's own notes have the user's role too, but only real input is logged as an event.
        """
        self._count_in_turn += 1
        # The older layout gives messages no id, and a migration makes one up.
        record, item = f"{line.turn}/{self._count_in_turn}", line.payload.get("item")
        words, text = (
            (item["content"], text_of(item["content"])) if item else (line.payload, line.item["message"])
        )
        record = item["id"] if item and not line.layout else record
        # In v2 agents write to each other by mail, so what is left is the human's.
        if not self._thread.subagent or self._thread.address:
            preamble = _PREAMBLE.match(text)
            yield self._instructed(record, line, [words], text[preamble.end() :] if preamble else text)
        elif self.newest and self._thread.spawned:
            said = self._instructed(record, line, [words], text, author=None)
            yield replace(said, via="message" if self._turn_may_be_parents else "unknown")
        else:
            yield self._instructed(record, line, [words], text, author="agent")

    def mail(self, line: Line, mail: Mail) -> Items:
        address, is_brief = self._thread.address, self.newest is None
        # A message from a descendant is no instruction. It stays on record as its sender's tool call.
        if address and not (mail.type == "MESSAGE" and mail.author.startswith(f"{address}/")):
            record, fingerprinted = (
                line.payload.get("id") or line.fallback_id,
                [mail.author, line.payload["content"]],
            )
            said = replace(
                self._instructed(record, line, fingerprinted, mail.text, author="agent"), opaque=mail.opaque
            )
            sender = None if mail.author == address.rpartition("/")[0] else mail.author
            # The brief came by the spawn, which names its own call.
            yield said if is_brief else replace(said, via="message", sender=sender)

    def review(self, line: Line) -> Items:
        request = f"/review {line.item.get('user_facing_hint') or ''}".strip()
        yield self._instructed(line.item.get("id") or line.fallback_id, line, [request], request)

    def shell_command(self, line: Line) -> Items:
        command = line.item["command"]
        self._shell_commands += 1
        typed = command if isinstance(command, str) else command[-1]  # Codex runs it as `SHELL -lc TYPED`.
        yield self._instructed(line.item.get("id") or line.item["call_id"], line, [command], f"! {typed}")

    def note_from_codex(self, line: Line) -> Items:
        """Read the human's shell commands and cleared goals from a message that Codex wrote for the model."""
        text = text_of(line.payload["content"])
        if line.payload["role"] == "user":
            self._last_from_user = line
        yield from self.apply_goal(line)
        if (command := _SHELL_COMMAND.match(text)) and not self._shell_commands:
            yield self._instructed(f"shell {line.fallback_id}", line, [command[1]], f"! {command[1]}")
        elif command:
            self._shell_commands -= 1
        elif cleared := _GOAL_CLEARED.match(text):
            self._goal = None
            yield self._instructed(f"goal {line.fallback_id}", line, [text], cleared[1])

    def unlogged_brief(self) -> Items:
        """Yield a guardian's brief.

        It has no event, and is the last message before the model's first reply.
        """
        line, thread = self._last_from_user, self._thread
        if line and not self.newest and thread.subagent and not thread.spawned:
            content = line.payload["content"]
            yield self._instructed("brief", line, [content], text_of(content), author="agent")

    def answers(self, line: Line, call: str, arguments: Any, output: Any) -> Items:
        asked = {each.get("id"): each.get("question") for each in lookup(arguments, "questions") or ()}
        given = {name: ", ".join(each["answers"]) for name, each in (lookup(output, "answers") or {}).items()}
        if text := questions_and_answers(
            (asked.get(name, name), each) for name, each in given.items() if each
        ):
            yield self._instructed(f"answers {call}", line, [text], text)

    def goal(self, line: Line, *, in_turn: bool, last_call: str) -> Items:
        """Note a goal that the human set. The same record also logs progress, and the model's own goals."""
        goal = line.payload["goal"]
        objective, known = goal["objective"], self._goal
        self._goal = None if goal.get("status") == "complete" else objective
        if self._goal and objective != known and "create_goal" not in last_call:
            self._new_goal = line
            yield from () if in_turn else self.apply_goal(line)

    def apply_goal(self, line: Line) -> Items:
        """Yield a new goal at the place where the model gets it.

        One that is set in mid-turn is logged earlier.
        """
        if logged := self._new_goal:
            self._new_goal, objective = None, logged.payload["goal"]["objective"]
            said = self._instructed(f"goal {logged.fallback_id}", logged, [objective], objective)
            yield replace(said, place=replace(logged.place, order=line.place.order, step=0))

    def _instructed(
        self, record: str, line: Line, fingerprinted: list[Any], text: str, author: Author | None = "human"
    ) -> Instructed:
        self.newest = record
        return Instructed(record, line.place, fingerprinted, layout=line.layout, text=text, author=author)
