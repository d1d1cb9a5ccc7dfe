"""What a thread sent and answered, in brief. Its relatives log the words, but not the ids."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ledger.events import ids
from ledger.sources.codex.messages import decoded, text_of
from ledger.sources.codex.rollout import own_lines
from ledger.sources.codex.thread import Line
from ledger.sources.records import MISSHAPEN, Unreadable, lookup

_SENDING_TOOLS = {"send_message", "followup_task", "send_input"}


@dataclass
class Utterance:
    event: str
    digest: str
    time: datetime | None
    recipient: str | None = None
    """The thread that a message went to, once Codex has accepted it."""

    def may_be(self, digest: str, received: datetime | None) -> bool:
        return self.digest == digest and not (self.time and received and self.time > received)


def digest_of(words: str) -> str:
    return ids.digest(words.strip())


class Correspondence:
    def __init__(self, rollouts: Iterable[Path]) -> None:
        self.sent: dict[str, Utterance] = {}
        """By call id, in order, without the messages that were refused."""
        self.answers: list[Utterance] = []
        self.last_time: datetime | None = None
        self._targets: dict[str, str | None] = {}
        self._spoke_at: datetime | None = None
        # Damage is reported when the rollout is read for its own sake.
        for rollout in rollouts:
            with suppress(Unreadable, OSError):
                for line in own_lines(rollout):
                    with suppress(*MISSHAPEN):
                        if isinstance(line, Line):
                            self._note(line)

    def _note(self, line: Line) -> None:
        self.last_time = line.time
        match line.type, line.payload:
            case "response_item/function_call", {"name": name, "call_id": call} if name in _SENDING_TOOLS:
                arguments = decoded(line.payload["arguments"])
                words = arguments.get("message") or text_of(arguments.get("items"))
                self.sent[call] = Utterance(line.event("tool.called", call), digest_of(words), line.time)
                self._targets[call] = arguments.get("target") or arguments.get("id")
            case "event_msg/item_completed/SubAgentActivity", {"item": item} if item["id"] in self._targets:
                self._settle(item["id"], item["agent_thread_id"])
            case "response_item/function_call_output", {"call_id": call} if call in self._targets:
                accepted = lookup(decoded(line.payload["output"]), "submission_id")
                self._settle(call, self._targets[call] if accepted else None)
            case "event_msg/task_started", _:
                for call in list(self._targets):  # Codex died before it logged what became of them.
                    self._settle(call, None)
            case "response_item/message", {"role": "assistant"}:
                self._spoke_at = line.time  # Unlike the end of the turn, this surely precedes the delivery.
            case "event_msg/task_complete", {"last_agent_message": str(answer), "turn_id": turn}:
                result = line.event("result.returned", turn)
                self.answers.append(Utterance(result, digest_of(answer), self._spoke_at))

    def _settle(self, call: str, recipient: str | None) -> None:
        del self._targets[call]
        if recipient:
            self.sent[call].recipient = recipient
        else:
            del self.sent[call]
