"""Records the verdict of an agent that has no recorder, such as a coding agent."""

from ledger.chain.acceptance import AcceptanceState
from ledger.chain.engine import Engine
from ledger.chain.model import Answer
from ledger.config.policy import Policy
from ledger.errors import ResultRefused
from ledger.events import Event, ResultReconciled, Verdict
from ledger.readmodel.traces import trace
from ledger.sdk import judging
from ledger.sdk.backend import LocalBackend
from ledger.store import Log


def give_verdict(log: Log, engine: Engine, result: str, verdict: Verdict, reason: str) -> Answer:
    """Record an agent's verdict against the newest revisions, and return the result as it then stands."""
    if Policy.load(log.home).require_human_verdict:
        raise ResultRefused(
            "nothing was recorded: this ledger's policy requires a person's verdict (require_human_verdict)."
            " Tell the human what you think of the answer, and that it waits for their verdict."
        )

    def judgement(now: AcceptanceState) -> list[Event]:
        _check_may_judge(_answer(log, engine, now))
        return [ResultReconciled(**now.judged_by(now.judge), verdict=verdict, author="agent", reason=reason)]

    return _answer(log, engine, judging.decide(LocalBackend(lambda: log, engine, "mcp"), result, judgement))


def _answer(log: Log, engine: Engine, state: AcceptanceState) -> Answer:
    answers = trace(log, engine, state.links[0].task).results
    return next(answer for answer in answers if answer.result == state.result)


def _check_may_judge(answer: Answer) -> None:
    if len(answer.chain) == 1:
        raise ResultRefused("this is a top task's answer to the human, which only a person can judge")
    given = answer.reconciliation
    if given and given.author == "human" and not given.outdated:
        raise ResultRefused(
            f"a person has judged this answer as {given.verdict} (entry {given.position}),"
            " and an agent cannot replace that"
        )
