"""Matches each message that an agent received with the call that sent it, by text. No id links the two."""

from collections import defaultdict
from dataclasses import replace

from ledger.sources.reader import Caveat, Reading
from ledger.sources.transcript.agent_state import AgentState, collapse_whitespace
from ledger.sources.transcript.family import Family, is_after
from ledger.sources.transcript.items import Instructed, Sent
from ledger.sources.transcript.timeout import IdleTimeout

Mail = list[tuple[AgentState, Sent]]
EVERYBODY = "*"


def mail_by_recipient(family: Family) -> dict[str | None, Mail]:
    """All messages that were sent and not refused, in order. Those not yet accepted are under None."""
    mail: dict[str | None, Mail] = defaultdict(list)
    for sender in family.agents.values():
        for sent in sender.sent.values():
            if not sent.failed:
                mail[sent.to and family.resolve(sent.to, sender, sent.place.time)].append((sender, sent))
    return mail


def follow_ups(
    agent: AgentState, family: Family, mail: dict[str | None, Mail], timeout: IdleTimeout
) -> Reading:
    unmatched, parent = [*mail[agent.task], *mail[EVERYBODY]], family.parent_of(agent)
    for received in agent.follow_ups:
        sender = received.sender and family.resolve(received.sender, agent, received.place.time)
        if sender and sender != parent:
            yield agent.revised(received, sender=sender if sender in family.agents else None)
        elif found := _first_with(received, unmatched):
            unmatched.remove(found)
            by, sent = found
            received = replace(received, author="agent")
            other = None if by.task == parent else by.task
            yield agent.revised(received, call=by.event("tool.called", sent.record), sender=other)
        elif _call_may_come(received, family.agents.get(parent or ""), mail, timeout):
            yield Caveat(
                received.place.path, "a message waits for the call that sent it", received.place.line
            )
        else:
            yield agent.revised(received)


def _first_with(received: Instructed, mail: Mail) -> tuple[AgentState, Sent] | None:
    text = collapse_whitespace(received.text or "")
    same = (each for each in mail if collapse_whitespace(each[1].text) == text)
    return next((each for each in same if not is_after(each[1].place.time, received.place.time)), None)


def _call_may_come(
    received: Instructed, parent: AgentState | None, mail: dict[str | None, Mail], timeout: IdleTimeout
) -> bool:
    """Whether the call that sent a message may still be logged.

    Files are flushed independently. Once the parent's has a later record, it has the call or never will.
    """
    is_behind = not is_after(parent.latest, received.place.time) if parent else timeout.is_live
    is_expected = received.via == "message" and received.place.time and is_behind
    return bool(is_expected or _first_with(received, mail[None])) and not timeout.has_expired(received.place)
