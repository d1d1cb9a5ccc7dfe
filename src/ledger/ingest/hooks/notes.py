"""The short note with which a late answer reaches the parent's model."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from ledger.chain.model import Answer, Link, Revision, Trace
from ledger.config.policy import Policy
from ledger.sources.hooks import UnlinkedChild

_QUOTED_CHARACTERS = 300
_MESSAGES_QUOTED = 5
_SPEAKERS = {
    "human": "the human",
    "agent": "another agent",
    "schedule": "a schedule",
    None: "an unknown author",
}


class _Message(NamedTuple):
    """A message to the parent, with its author."""

    text: str | None
    author: str | None


def note_on(answer: Answer, recipient: Trace, unlogged: Sequence[str], policy: Policy) -> str | None:
    """The note on a late answer, or None if no later message may change the work.

    `unlogged` are the human's messages that are not in the log yet.
    """
    own, top = answer.chain[0], answer.chain[-1]
    judged = answer.reconciliation and not answer.reconciliation.outdated
    before = recipient.revisions_above.get(top.task, recipient.revisions)[: top.revision or 0]
    return _note(own, f"#{answer.position}", before, _messages(() if judged else top.since, unlogged), policy)


def note_on_unlinked(child: UnlinkedChild, top: Trace, unlogged: Sequence[str], policy: Policy) -> str | None:
    """Like `note_on`, for an answer with no chain yet. The call that waits for it gives its revision."""
    under = next((call.revision or 0 for call in top.tool_calls if call.id == child.call), 0)
    return _note(child, child.task, top.revisions[:under], _messages(top.revisions[under:], unlogged), policy)


def _messages(logged: Sequence[Revision], unlogged: Sequence[str]) -> list[_Message]:
    return [
        *(_Message(revision.instructions, revision.author) for revision in logged),
        *(_Message(text, "human") for text in unlogged if text),
    ]


def _note(
    child: Link | UnlinkedChild,
    result: str,
    before: Sequence[Revision],
    since: list[_Message],
    policy: Policy,
) -> str | None:
    """`result` names the answer as `reconcile` takes it."""
    since = [message for message in since if policy.is_substantive(message.text)]
    if not before or not since:
        return None

    # If the work began at an "ok", the message before that says what it was.
    asked = next((each for each in reversed(before) if policy.is_substantive(each.instructions)), before[-1])
    by_the_human = all(message.author == "human" for message in since)
    left_out = len(since) - _MESSAGES_QUOTED
    return "\n".join(
        [
            f"[ledger] The answer of subagent {child.agent} (task {child.task[:8]}) is late.",
            f"It was produced under this instruction from {_SPEAKERS[asked.author]}: "
            + _quote(asked.instructions),
            ("The human has said since" if by_the_human else "Said since")
            + (f" (after {left_out} earlier messages):" if left_out > 0 else ":"),
            *(
                f"- {_quote(text)}" + f" (from {_SPEAKERS[author]})" * (not by_the_human)
                for text, author in since[-_MESSAGES_QUOTED:]
            ),
            "Reconcile it before you use it: say whether it is applicable, needs revision or is superseded.",
            _how_to_record(result, policy),
        ]
    )


def _how_to_record(result: str, policy: Policy) -> str:
    """It never names `ledger reconcile`, which would record the agent's verdict as a person's."""
    if policy.require_human_verdict:
        return (
            f'Only a person may record the verdict, so tell the human that result "{result}" waits for one.'
        )
    return (
        f'If you have the ledger\'s MCP tool "reconcile", record your verdict with it, for result "{result}".'
    )


def _quote(text: str | None) -> str:
    if text is None:
        return "(not readable)"
    shortened = text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"
    return json.dumps(shortened.encode(errors="replace").decode(), ensure_ascii=False)
