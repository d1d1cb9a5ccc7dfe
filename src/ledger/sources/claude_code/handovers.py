"""Matches what one agent sent with what another got. No id links the two, so their texts must."""

from collections.abc import Iterator, Mapping, Sequence

from ledger.events import ResultDelivered, TaskRevised
from ledger.sources.claude_code.exchanges import Answer, Received, Request, Seen
from ledger.sources.claude_code.spawns import Spawn
from ledger.sources.claude_code.task import Place
from ledger.sources.claude_code.transcript import Transcript
from ledger.sources.reader import Caveat, Reading

# A long answer may be cut on its way, so it is known by its opening.
_OPENING_LENGTH = 200


def revisions(child: Transcript, spawn: Spawn | None, family: Sequence[Transcript]) -> Reading:
    """The child's brief and each follow-up, as it received them."""
    follow_ups = list(child.exchanges.received)
    call = spawn.parent.event("tool.called", spawn.call) if spawn else None
    if child.opening and follow_ups and follow_ups[0].place == child.opening[0]:
        yield _revision(child, follow_ups.pop(0), call)
    elif child.opening and spawn and spawn.request:
        # 2.0.50 does not log the brief in the child's file, but the call's result repeats it.
        prompt = spawn.request.prompt
        yield TaskRevised(
            **child.task.header("task.revised", "brief", Place(child.path, 0, spawn.request.place.time)),
            instructions=prompt,
            instructions_state="not_captured" if prompt is None else "readable",
            author="agent",
            call=call,
        )
    unmatched = list(_sent_to((child.agent, spawn.name if spawn else None), family))
    parent = next((each for each in family if spawn and each.task.id == spawn.parent.id), family[0])
    for received in follow_ups:
        text = _squeeze(received.instruction.text)
        if sent := next((each for each in unmatched if _text_sent(each[1]) == text), None):
            unmatched.remove(sent)
            sender, request = sent
            yield _revision(child, received, sender.task.event("tool.called", request.id))
        elif received.instruction.author == "human" or _has_caught_up(parent, received.place):
            yield _revision(child, received, None)
        else:
            yield Caveat(child.path, f"line {received.place.line} waits for the call that sent it")


def _revision(child: Transcript, received: Received, call: str | None) -> TaskRevised:
    text = received.instruction.text
    header = child.task.header("task.revised", received.record, received.place, text)
    return TaskRevised(**header, instructions=text, author=received.instruction.author, call=call)


def _sent_to(names: Sequence[object], family: Sequence[Transcript]) -> Iterator[tuple[Transcript, Request]]:
    for sender in family:
        for request in sender.exchanges.requests.values():
            if request.addressee and request.addressee in names:
                yield sender, request


def _text_sent(request: Request) -> str:
    return _squeeze(str(request.arguments.get("message") or request.arguments.get("prompt")))


def _has_caught_up(parent: Transcript, place: Place) -> bool:
    """Files are flushed apart. Once the parent's is past this moment, a call that it lacks will not come."""
    return not place.time or bool(parent.replied_at and parent.replied_at > place.time)


def deliveries(recipient: Transcript, children: Mapping[str, Transcript]) -> Reading:
    """The recipient need not be the parent: a child that outlives it reports to the session."""
    delivered: set[str] = set()
    for seen in recipient.exchanges.seen:
        child = children.get(seen.report.agent)
        if child and child.reply and _reports(seen, child.reply.open_text):
            yield from child.reply.end_turn()
        waiting = [each for each in child.exchanges.answers if each.result not in delivered] if child else []
        if answer := _reported(seen, waiting):
            delivered.add(answer.result)
            header = recipient.task.header("result.delivered", answer.result, seen.place)
            yield ResultDelivered(**header, result=answer.result)
        else:
            agent, line = seen.report.agent, seen.place.line
            yield Caveat(
                recipient.path, f"the answer from agent {agent} before line {line} is not in its log"
            )


def _reported(seen: Seen, answers: Sequence[Answer]) -> Answer | None:
    """The earliest, because a child can say the same twice, and what is written later must not matter."""
    text = _squeeze(seen.report.text)
    same = next((answer for answer in answers if _squeeze(answer.text) == text), None)
    return same or next((answer for answer in answers if _reports(seen, answer.text)), None)


def _reports(seen: Seen, answer: str) -> bool:
    opening = _squeeze(answer)[:_OPENING_LENGTH]
    return bool(opening) and opening in _squeeze(seen.report.text)


def _squeeze(text: str) -> str:
    return " ".join(text.split())
