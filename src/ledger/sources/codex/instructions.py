"""What a thread was told: by the human, or by an agent through a call in the parent's rollout."""

from ledger.events import TaskRevised
from ledger.sources.codex.archive import Archive
from ledger.sources.codex.correspondence import digest_of
from ledger.sources.codex.messages import Mail, text_of
from ledger.sources.codex.thread import Line, Thread
from ledger.sources.reader import Caveat, Reading


class Instructions:
    def __init__(self, thread: Thread, archive: Archive) -> None:
        self._thread = thread
        self._archive = archive
        self._matched: set[str] = set()
        self._count_in_turn = 0
        self._turn_may_be_parents = True
        self.newest: str | None = None

    def begin_turn(self, line: Line) -> None:
        self._count_in_turn = 0
        attribution = line.payload.get("turn_attribution")
        self._turn_may_be_parents = not attribution or bool(attribution.get("parent_turn_id"))

    def user_message(self, line: Line) -> Reading:
        """Codex's own notes have the user's role too, but only real input is logged as an event."""
        self._count_in_turn += 1
        if item := line.payload.get("item"):
            record, words, text = item["id"], item["content"], text_of(item["content"])
        else:  # The older layout gives messages no id.
            record, words, text = f"{line.turn}/{self._count_in_turn}", line.payload, line.payload["message"]
        revised = TaskRevised(**line.header("task.revised", record, words), instructions=text)
        # In v2 agents write to each other by mail, so what is left is the human's.
        if not self._thread.subagent or self._thread.address:
            self.newest = revised.id
            yield revised.model_copy(update={"author": "human"})
        else:
            yield from self._from_above(line, revised, expected=self._turn_may_be_parents)

    def mail(self, line: Line, mail: Mail) -> Reading:
        address = self._thread.address
        # A report from below instructs nobody. It stays on record as its sender's tool call.
        if not address or (mail.type == "MESSAGE" and mail.author.startswith(f"{address}/")):
            return
        revised = TaskRevised(
            **line.header("task.revised", line.payload["id"], mail.author, line.payload["content"]),
            instructions=mail.text,
            instructions_state="opaque" if mail.opaque else "readable",
            author="agent",
        )
        if mail.author == address.rpartition("/")[0]:
            yield from self._from_above(line, revised, expected=True)
        else:
            self.newest = revised.id
            yield revised

    def _from_above(self, line: Line, revised: TaskRevised, *, expected: bool) -> Reading:
        """Tie a follow-up to the parent's call. If one is `expected`, wait for the parent to log it."""
        is_brief, self.newest = self.newest is None, revised.id
        # The brief came by the spawn, which names its own call, so it never has to wait.
        if is_brief or not self._thread.spawned:
            yield revised.model_copy(update={"author": "agent"})
        elif not (parent := self._archive.correspondence(self._thread.parent or "")):
            yield revised
        else:
            digest = digest_of(revised.instructions or "")
            unmatched = (sent for sent in parent.sent.values() if sent.event not in self._matched)
            ours = (sent for sent in unmatched if sent.recipient in (self._thread.id, None))
            call = next((sent for sent in ours if sent.may_be(digest, line.time)), None)
            behind = parent.last_time and line.time and parent.last_time <= line.time
            if call and call.recipient:
                self._matched.add(call.event)
                yield revised.model_copy(update={"author": "agent", "call": call.event})
            elif call or (expected and behind):
                yield Caveat(
                    line.path, f"line {line.number} waits for the parent to log the call that sent it"
                )
            else:
                yield revised
