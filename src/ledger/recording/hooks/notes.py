"""The short note with which a late answer reaches the parent's model."""

import json

from ledger.analysis.model import Answer, Trace
from ledger.analysis.policy import Policy

_QUOTED_CHARACTERS = 300
_MESSAGES_QUOTED = 5


def note_on(answer: Answer, recipient: Trace, said: str | None, policy: Policy) -> str | None:
    """None unless the human has said something that may change the work. `said` is not in the log yet."""
    own, top = answer.chain[0], answer.chain[-1]
    judged = answer.reconciliation and not answer.reconciliation.outdated
    since = (
        []
        if judged
        else [revision.instructions for revision in top.since if revision.author in ("human", None)]
    )
    since = [text for text in [*since, *filter(None, [said])] if policy.is_substantive(text)]
    if top.revision is None or not since:
        return None

    # If the work began at an "ok", the message before that says what it was.
    earlier = recipient.revisions[: top.revision] if top.task == recipient.task else ()
    substantive = (revision for revision in reversed(earlier) if policy.is_substantive(revision.instructions))
    asked = next((revision.instructions for revision in substantive), top.instructions)
    left_out = len(since) - _MESSAGES_QUOTED
    return "\n".join(
        [
            f"[ledger] The answer of subagent {own.agent} (task {own.task[:8]}) is late.",
            f"It was produced under this instruction from the human: {_quote(asked)}",
            "The human has said since" + (f" (after {left_out} earlier messages):" if left_out > 0 else ":"),
            *(f"- {_quote(text)}" for text in since[-_MESSAGES_QUOTED:]),
            "Reconcile it before you use it: say whether it is applicable, needs revision or is superseded.",
        ]
    )


def _quote(text: str | None) -> str:
    if text is None:
        return "(not readable)"
    shortened = text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"
    return json.dumps(shortened.encode(errors="replace").decode(), ensure_ascii=False)
