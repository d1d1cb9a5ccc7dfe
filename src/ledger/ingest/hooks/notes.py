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


class _Words(NamedTuple):
    text: str | None
    author: str | None


def note_on(answer: Answer, recipient: Trace, said: Sequence[str], policy: Policy) -> str | None:
    """None unless something was said that may change the work. The human's `said` is not in the log yet."""
    own, top = answer.chain[0], answer.chain[-1]
    judged = answer.reconciliation and not answer.reconciliation.outdated
    before = recipient.revisions_above.get(top.task, recipient.revisions)[: top.revision or 0]
    return _note(own, before, _words(() if judged else top.since, said), policy)


def note_on_unlinked(child: UnlinkedChild, top: Trace, said: Sequence[str], policy: Policy) -> str | None:
    """The same for an answer that has no chain yet. It was asked for by the call that waits for it."""
    under = next((call.revision or 0 for call in top.tool_calls if call.id == child.call), 0)
    return _note(child, top.revisions[:under], _words(top.revisions[under:], said), policy)


def _words(logged: Sequence[Revision], said: Sequence[str]) -> list[_Words]:
    return [
        *(_Words(revision.instructions, revision.author) for revision in logged),
        *(_Words(text, "human") for text in said if text),
    ]


def _note(
    child: Link | UnlinkedChild, before: Sequence[Revision], since: list[_Words], policy: Policy
) -> str | None:
    since = [words for words in since if policy.is_substantive(words.text)]
    if not before or not since:
        return None

    # If the work began at an "ok", the message before that says what it was.
    asked = next((each for each in reversed(before) if policy.is_substantive(each.instructions)), before[-1])
    by_the_human = all(words.author == "human" for words in since)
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
        ]
    )


def _quote(text: str | None) -> str:
    if text is None:
        return "(not readable)"
    shortened = text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"
    return json.dumps(shortened.encode(errors="replace").decode(), ensure_ascii=False)
