"""Turns the records of one Gemini CLI agent into items.

A message is appended again whenever it changes. Compaction and `/chat resume` append copies of the history
under new ids. Only the records after a prompt show that it is a copy, so it is held until the model replies.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Literal

from ledger.events import Status
from ledger.sources.gemini_cli import tools
from ledger.sources.gemini_cli.layout import Chat
from ledger.sources.gemini_cli.messages import parts_of, prompt_in, steering_in, texts_of, wording_of
from ledger.sources.gemini_cli.tools import Call
from ledger.sources.records import Record, as_name, as_time, guarded
from ledger.sources.transcript.family import is_after
from ledger.sources.transcript.items import (
    Answered,
    Called,
    CallIds,
    Described,
    Forgotten,
    Instructed,
    Item,
    Items,
    LazyStart,
    ModelCalled,
    Place,
    Rewound,
    TokensUsed,
    TurnEnded,
)
from ledger.sources.transcript.timeout import IdleTimeout
from ledger.sources.transcript.unknown import unknown_record

Begin = Callable[[Record | None], Items]
"""Gives an agent's first items, from the last message that it copied from another session."""

_FILLERS = ("[The previous response was interrupted", "Binary content received.")
_SNAPSHOT = "<state_snapshot>"
_HISTORY_OPENINGS = (_SNAPSHOT, "<session_context>")
_BURST = timedelta(seconds=1)
"""Copies are written in one go."""
_FINAL_WARNING = "You have one final chance to complete the task"


class GeminiParser:
    """Parses one agent's files."""

    def __init__(self, chats: tuple[Chat, ...], begin: Begin) -> None:
        self._chats, self._begin = {chat.path: chat for chat in chats}, begin
        self._is_child = chats[0].is_child
        self._start = LazyStart(self._first_items)
        self._is_fork = False
        self._last_copy: Record | None = None
        self._numbers: dict[str, int] = {}
        """The messages so far, in the order in which they first appeared."""
        self._last_spoken = -1
        """The number of the last message that is part of the model's history."""
        self._counted: set[str] = set()
        """The replies whose tokens have been yielded."""
        self._call_ids = CallIds()
        self._scheduled_at: dict[str, object] = {}
        self._calls: dict[str, Call] = {}
        self._held: list[tuple[Instructed, bool]] = []
        """The prompts since the last reply, each with whether a copy of a reply came after it."""
        self._wording = "", ""
        """That of the human's last prompt."""
        self._is_copying = False
        self._has_snapshot = False
        self._unread_results: set[str] = set()
        """The messages with tools' results that no reply has followed."""
        self._answer: Answered | None = None
        """The last reply, as long as it may be the end of the turn."""
        self._in_turn = self._has_brief = False
        self._described: Record = {}

    def parse(self, path: Path, line: int, record: Record) -> Items:
        chat = self._chats[path]
        for number, each in enumerate([record, *record.get("messages", ())], line):
            place = Place(path, line, as_time(each.get("timestamp")), (chat.start_ms, number))
            for item in self._start.before(guarded(path, line, self._record, chat, each, place)):
                # A document loses messages in Gemini CLI's normal course.
                yield (
                    replace(item, fingerprinted=None) if chat.is_document and isinstance(item, Item) else item
                )

    def place_of_damage(self, path: Path, line: int) -> Place | None:
        chat = self._chats[path]
        return (
            None if chat.is_document and not self._numbers else Place(path, line, order=(chat.start_ms, line))
        )

    def release(self, timeout: IdleTimeout) -> Items:
        if self._held and not self._is_copying and timeout.has_expired(self._held[-1][0].place):
            yield from self._start.before(self._prompts())

    def _first_items(self) -> Items:
        return self._begin(self._last_copy)

    def _record(self, chat: Chat, record: Record, place: Place) -> Items:
        match record:
            case {"id": str(id), "type": str(kind)}:
                self._is_fork |= kind == "info" and id.startswith("import-") and not self._numbers
                is_new = id not in self._numbers
                self._numbers.setdefault(id, len(self._numbers))
                if self._is_fork and is_after(chat.started, place.time):
                    self._last_copy = {"id": id, "timestamp": record["timestamp"]}
                else:
                    yield from self._message(record, place.steps(), is_new=is_new)
            case {"$set": {"messages": list(messages)}}:  # Some versions write the whole history so.
                for number, message in enumerate(messages):
                    at = place.then(number).at(as_time(message.get("timestamp")))
                    yield from self._record(chat, message, at)
            case _:
                yield from self._operation(record, place)

    def _operation(self, record: Record, place: Place) -> Items:
        match record:
            case {"$patch": {"removeIds": list(removed)}}:
                yield from self._removed(set(removed), place)
            case {"$rewindTo": str(id)}:
                if self._numbers.get(id, -1) <= self._last_spoken:  # Resuming drops a trailing notice so.
                    yield from self._rewound(Rewound(f"{id} {place.order}", place, records_lost=False))
            case {"$set": {"summary": str(title)}} | {"sessionId": _, "summary": str(title)}:
                if not self._is_child and self._start.has_started:
                    yield from self._describe("title", title, place)
            case {"$set": _} | {"$patch": _} | {"sessionId": _}:
                pass
            case _:
                yield from unknown_record(next(iter(record), "empty record"), {"record": record}, place)

    def _describe(self, fact: str, value: str | None, place: Place) -> Items:
        if value and value != self._described.get(fact):
            self._described[fact] = value
            yield Described(f"{fact} {place.order}", place, facts={fact: value, "basis": "observed"})

    def _message(self, message: Record, steps: Iterator[Place], *, is_new: bool) -> Items:
        kind, text = message["type"], "".join(texts_of(message.get("content")))
        if kind in ("user", "gemini") and is_new:
            self._last_spoken = self._numbers[message["id"]]
        match kind:
            case "user":
                yield from self._user(message, text, steps) if is_new else ()
            case "gemini" if (
                isinstance(message.get("content"), str) or message.get("model") or message.get("tokens")
            ):
                yield from self._reply(message, text, steps, is_new=is_new)
            case "gemini":
                if is_new and not _is_filler(message):
                    self._copied_reply(next(steps))
            case "info" | "error" if text == "Request cancelled." or text.startswith("[API Error"):
                yield from self._prompts()
                if self._in_turn and is_new:
                    self._in_turn = False
                    status: Status = "failed" if kind == "error" else "interrupted"
                    yield TurnEnded(message["id"], next(steps), status=status, reason=text)
            case "info" | "error" | "warning":
                pass
            case _:
                yield from unknown_record(kind, message, next(steps))

    def _user(self, message: Record, text: str, steps: Iterator[Place]) -> Items:
        id, content = message["id"], message["content"]
        if responses := tools.responses_in(content):
            # A copy answers calls that have been answered already.
            if answered := [
                (self._calls.pop(key), each) for key, each in responses.items() if key in self._calls
            ]:
                self._unread_results.add(id)
                if said := "\n".join(steering_in(content)):
                    yield Instructed(id, next(steps), [said], text=said, author="human")
            for call, response in answered:
                yield from () if call.has_returned else self._returned(call, {}, response, steps)
                yield from filter(None, [tools.report(call, response, next(steps))])
        elif self._is_child and not self._has_brief:
            self._has_brief = True
            yield Instructed(id, next(steps), [text], text=text, author="agent", via="spawn")
        elif (prompt := prompt_in(message, self._wording)) and not (
            self._is_child and _FINAL_WARNING in text
        ):
            self._wording = wording_of(message) if prompt[1] else self._wording
            self._has_snapshot |= _SNAPSHOT in text
            self._is_copying |= text.startswith(_HISTORY_OPENINGS)
            author = prompt[1] if steering_in(content) or not self._is_child else None
            self._held.append(
                (Instructed(id, next(steps), [prompt[0]], text=prompt[0], author=author), False)
            )

    def _copied_reply(self, place: Place) -> None:
        self._is_copying, began = True, place.time and place.time - _BURST
        self._held = [(each, is_copy or not is_after(began, each.place.time)) for each, is_copy in self._held]

    def _prompts(self) -> Items:
        """Yield the prompts that have turned out to be no copies. They end the turn before them."""
        prompts, self._held = [prompt for prompt, is_copy in self._held if not is_copy], []
        if any(prompt.author for prompt in prompts):
            yield from self._end_turn()
        self._in_turn |= bool(prompts)
        yield from prompts

    def _end_turn(self) -> Items:
        if answer := self._answer:
            self._answer = None
            yield replace(answer, holds="now")
            yield TurnEnded(answer.record, answer.place, status="completed")

    def _removed(self, removed: set[str], place: Place) -> Items:
        if self._is_copying:  # The copies take the place of all that is removed.
            self._held = [(prompt, False) for prompt, _ in self._held if prompt.record in removed]
            if self._start.has_started or self._held:
                cause: Literal["compaction", "rewind"] = (
                    "compaction" if self._has_snapshot or self._in_turn else "rewind"
                )
                yield from self._rewound(Rewound(str(place.order), place, cause=cause, records_lost=False))
            self._is_copying = self._has_snapshot = False
        elif removed & self._unread_results:
            yield Forgotten("", place)

    def _rewound(self, rewound: Rewound) -> Items:
        yield from self._prompts()
        yield from self._end_turn()
        yield rewound

    def _reply(self, message: Record, text: str, steps: Iterator[Place], *, is_new: bool) -> Items:
        id, model = message["id"], as_name(message.get("model"))
        if is_new:
            yield from self._prompts()
            self._is_copying, self._has_snapshot, self._unread_results = False, False, set()
            yield ModelCalled("", next(steps))
            yield from self._describe("model", model, next(steps))
        if (tokens := message.get("tokens")) and id not in self._counted:
            self._counted.add(id)
            yield TokensUsed(id, next(steps), [tokens], facts=_usage(tokens) | {"model": model})
        if calls := message.get("toolCalls"):
            for call in calls:
                yield from self._call(call, steps)
        elif is_new and text and not self._is_child:  # Its calls, if it has any, come in a later record.
            self._answer, self._in_turn = Answered(id, next(steps), [text], text=text, holds="if last"), False
            yield self._answer

    def _call(self, stated: Record, steps: Iterator[Place]) -> Items:
        id, is_over = stated["id"], stated.get("status") in tools.FINISHED
        steps = (place.at(as_time(stated.get("timestamp")) or place.time) for place in steps)
        # A model may use an id again. That is logged as if the earlier call were scheduled anew.
        is_again = (
            id not in self._calls and not is_over and self._scheduled_at.get(id) != stated.get("timestamp")
        )
        if is_new := id not in self._call_ids or is_again:
            call = self._calls[id] = Call(self._call_ids.next(id), stated["name"], stated.get("args") or {})
            self._scheduled_at[id], self._answer, self._in_turn = stated.get("timestamp"), None, True
            yield Called(
                call.record,
                next(steps),
                [call.tool, call.arguments],
                tool=call.tool,
                arguments=call.arguments,
            )
            if call.tool == tools.SPAWN:
                call.request = tools.request(call, next(steps))
                yield call.request
        if is_over and (open_call := self._calls.get(id)) and not open_call.has_returned:
            response = tools.responses_in(stated.get("result")).get(id, {})
            yield from self._returned(open_call, stated, response, steps)
            if is_new:  # Versions that log a call only once it is over may log no message with its result.
                yield from filter(None, [tools.report(open_call, response, next(steps))])

    def _returned(self, call: Call, stated: Record, response: Record, steps: Iterator[Place]) -> Items:
        call.has_returned = True
        yield (result := tools.returned(call, response, next(steps), stated.get("status")))
        if call.request:
            call.request = tools.finished(call.request, stated.get("agentId"), result)
            yield call.request
        elif call.tool == "complete_task" and result.outcome == "ok":
            answer = tools.answer_in(call)
            yield Answered(call.record, next(steps), [answer], text=answer)
            yield TurnEnded(call.record, next(steps), status="completed")
        elif said := tools.human_input(call, result.output):
            yield Instructed(call.record, next(steps), [said], text=said, author="human")


def _is_filler(reply: Record) -> bool:
    """Whether Gemini CLI put it into the model's mouth, to keep the roles alternating."""
    return all(part.get("text", "").startswith(_FILLERS) for part in parts_of(reply["content"]))


def _usage(tokens: Record) -> Record:
    """`input` includes the cache, but not the prompts of hosted tools. `output` leaves out the thoughts."""
    return {
        "input_tokens": tokens["input"] + tokens.get("tool", 0),
        "output_tokens": tokens["output"] + tokens.get("thoughts", 0),
        "cached_tokens": tokens.get("cached"),
    }
