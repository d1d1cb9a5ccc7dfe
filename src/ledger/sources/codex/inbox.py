"""Children's answers on their way to the model. Being logged is not yet being seen."""

import re
from collections.abc import Iterator
from typing import Any

from ledger.events import ResultDelivered
from ledger.sources.codex.archive import Archive
from ledger.sources.codex.correspondence import digest_of
from ledger.sources.codex.messages import Mail, decoded
from ledger.sources.codex.thread import Line, Thread
from ledger.sources.reader import Caveat, Reading
from ledger.sources.records import lookup

_NOTIFICATION = re.compile(r"<subagent_notification>(.*)</subagent_notification>\s*", re.DOTALL)
_FAILURE = "Agent errored: "


class Inbox:
    def __init__(self, thread: Thread, archive: Archive) -> None:
        self._thread = thread
        self._archive = archive
        self._mailed: set[str] = set()
        self._delivered: set[str] = set()
        self._unseen: set[str] = set()

    def mail(self, line: Line, mail: Mail) -> Reading:
        if mail.text and not mail.text.startswith(_FAILURE):
            # Each answer is mailed once, so the same words a second time are another answer.
            unmailed = [
                each for each in self._answers(line, mail.author, mail.text) if each not in self._mailed
            ]
            self._mailed.update(unmailed[-1:])
            yield from self._hold(line, mail.author, unmailed)

    def notifications(self, line: Line) -> Reading:
        for part in line.payload["content"]:
            notification = _NOTIFICATION.fullmatch(part.get("text", ""))
            match notification and decoded(notification[1]):
                case {"agent_path": agent, "status": {"completed": str(text)}} if text:
                    yield from self._hold(line, agent, self._answers(line, agent, text))

    def tool_output(self, line: Line, arguments: Any, output: Any) -> None:
        """An output is stored with its call, and may also show the answers of others' children."""
        for agent, status in _statuses(arguments, output):
            if agent and (text := lookup(status, "completed")):
                self._unseen.update(self._answers(line, agent, text)[-1:])

    def deliver(self, reply: Line) -> Reading:
        """The model replied, so it was given all that was logged before."""
        for result in sorted(self._unseen - self._delivered):
            yield ResultDelivered(**reply.header("result.delivered", result, step=0), result=result)
        self._delivered |= self._unseen
        self.discard()

    def discard(self) -> None:
        self._unseen.clear()

    def _hold(self, line: Line, agent: str, answers: list[str]) -> Reading:
        self._unseen.update(answers[-1:])
        if not answers:
            yield Caveat(line.path, f"line {line.number}: this answer was not found in a rollout of {agent}")

    def _answers(self, line: Line, agent: str, text: str) -> list[str]:
        """The results with these words that a child had given by now, the latest last."""
        digest = digest_of(text)
        children = (child for child in self._archive.children(self._thread) if child.goes_by(agent))
        records = filter(None, (self._archive.correspondence(child.id) for child in children))
        return [each.event for record in records for each in record.answers if each.may_be(digest, line.time)]


def _statuses(arguments: Any, output: Any) -> Iterator[tuple[str | None, object]]:
    """Besides waiting, listing, closing and resuming an agent show its last answer too."""
    match output:
        case {"agents": list(agents)}:
            yield from ((agent["agent_name"], agent["agent_status"]) for agent in agents)
        case {"status": dict(statuses), "timed_out": _}:
            yield from statuses.items()
        case {"previous_status": status} | {"status": status}:
            yield lookup(arguments, "target") or lookup(arguments, "id"), status
