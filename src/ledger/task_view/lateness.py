"""Classifies an answer's lateness, for its badge and the style of its line."""

from dataclasses import dataclass
from typing import Literal

from ledger.chain.model import Answer, Link
from ledger.render import phrases

Style = Literal["late", "undelivered", "unknown", "settled", "timely"]
_MOST_URGENT_FIRST: tuple[Style, ...] = ("late", "undelivered", "unknown", "settled", "timely")


@dataclass(frozen=True)
class Lateness:
    """An answer's lateness as it is shown: a style, a badge's word and a short detail."""

    style: Style
    word: str
    detail: str

    @property
    def urgency(self) -> int:
        return _MOST_URGENT_FIRST.index(self.style)


def causes(answer: Answer) -> list[Link]:
    """The links that make it late or doubtful, from the top down."""
    return [link for link in reversed(answer.chain) if link.late is answer.late and link.late is not False]


def lateness_of(answer: Answer) -> Lateness:
    if answer.late is False:
        undelivered = {True: "", False: "not delivered", None: "delivery unknown"}[answer.delivered]
        return Lateness("timely", "Not late", undelivered)
    word = "Late" if answer.late else "Late?"
    if answer.reconciliation and not answer.reconciliation.outdated:
        judged = "agent's verdict" if answer.reconciliation.author == "agent" else "judged"
        return Lateness(
            "settled", f"✓ {word}", f"{judged}: {answer.reconciliation.verdict.replace('_', ' ')}"
        )
    if answer.late is None:
        return Lateness("unknown", word, "the record cannot say")
    if not answer.needs_verdict and phrases.doubt(answer):
        return Lateness("unknown", word, "it may need a verdict")
    if not answer.needs_verdict:
        return Lateness("settled", word, "needs no verdict")
    link = causes(answer)[0]
    asked = f"asked under {link.revision}"
    if answer.delivered is False:
        return Lateness("undelivered", word, f"{asked}, not delivered")
    if answer.delivered is None:
        return Lateness("late", word, f"{asked}, delivery unknown")
    return Lateness("late", word, f"{asked}, arrived under {link.in_force or 'a later one'}")
