"""Prints the instructions that calls were made under, for `why` and `impact`."""

from collections import defaultdict
from collections.abc import Iterable

from ledger.chain.model import Withdrawal
from ledger.incidents.instructions import Instruction, Proposal
from ledger.render import phrases
from ledger.render.text import counted, short_id

from ..terminal import Page, one_line
from . import words

_CHAIN_SHOWN = 8
_EARLIER_SHOWN = 3
_EARLIER_LENGTH = 100
_PROPOSAL_LENGTH = 300


def who(agent: str | None, task: str) -> str:
    return one_line(f"{agent or 'task'} {short_id(task)}")


def fact(page: Page, label: str, text: str, position: int | None = None, style: str = "") -> None:
    """A row below a call."""
    page.row(label, text, position, indent=4, label_width=10, style=style)


class Chains:
    """Prints chains of instructions. One that is on the page already is only referred to."""

    def __init__(self, page: Page, earlier: Iterable[Instruction] = ()) -> None:
        self._page, self._shown = page, set[tuple[Instruction, ...]]()
        self._earlier = defaultdict(list)
        for said in earlier:
            self._earlier[said.task].append(said)

    def show(self, chain: list[Instruction]) -> None:
        if chain and chain[0].position is not None and tuple(chain) in self._shown:
            withdrawn = any(said.withdrawn for said in chain)
            fact(self._page, "Under", "as above" + " (withdrawn)" * withdrawn, chain[0].position)
            return
        self._shown.add(tuple(chain))
        for number, said in enumerate(self._page.some(chain, _CHAIN_SHOWN, "instructions", indent=14)):
            self.instruction(" " if number else "Under", said)
        oldest = {said.task: said for said in chain}
        for said in oldest.values():
            if oldest.keys().isdisjoint(said.continues):  # Else the chain itself goes on there.
                self._before(said)

    def instruction(self, label: str, said: Instruction) -> None:
        text = words.instructions(self._page, said.instructions, said.instructions_state)
        fact(
            self._page,
            label,
            f"{who(said.agent, said.task)}, {phrases.revision(said.revision)}: {text}",
            said.position,
        )
        if said.withdrawn:
            self._withdrawal(said.withdrawn)
        if said.in_reply_to:
            fact(
                self._page,
                " ",
                f"in reply to {self._ending(said.in_reply_to)}",
                said.in_reply_to.position,
                "dim",
            )

    def _before(self, oldest: Instruction) -> None:
        """The last few instructions before this one, and all that were withdrawn. Once for each task."""
        page, own = self._page, self._earlier[oldest.task]
        earlier = [said for said in own if (said.revision or 0) < (oldest.revision or 0)]
        del own[: len(earlier)]
        for original in oldest.continues:
            earlier[:0] = self._earlier.pop(original, [])
        shown = [
            said
            for age, said in enumerate(reversed(earlier))
            if page.full or age < _EARLIER_SHOWN or said.withdrawn
        ]
        for number, said in enumerate(shown):
            text = words.instructions(page, said.instructions, said.instructions_state, _EARLIER_LENGTH)
            session = f"{who(said.agent, said.task)}, " * (said.task != oldest.task)
            text = f"{session}{phrases.revision(said.revision)}: {text}"
            fact(page, " " if number else "Earlier", text, said.position, "dim")
            if said.withdrawn:
                self._withdrawal(said.withdrawn)
        if more := len(earlier) - len(shown):
            fact(page, " ", f"… {counted(more, 'more instruction')}; --full shows them", style="dim")

    def _withdrawal(self, withdrawn: Withdrawal) -> None:
        text = phrases.withdrawal(withdrawn, self._page.quote)
        fact(self._page, " ", f"WITHDRAWN {text}", withdrawn.position, "bold red")

    def _ending(self, proposal: Proposal) -> str:
        """An answer puts its question last."""
        if proposal.text is None:
            return "an answer whose text is not in the log"
        if self._page.full or len(proposal.text) <= _PROPOSAL_LENGTH:
            return f'"{self._page.brief(proposal.text, _PROPOSAL_LENGTH)}"'
        return f'"…{one_line(proposal.text[-_PROPOSAL_LENGTH:])}"'
