"""Audits the sessions that are behind a range of commits."""

from dataclasses import dataclass

from ledger.audit.model import Audit
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.config.policy import Policy
from ledger.git import Repository
from ledger.incidents.commits import why_commits
from ledger.readmodel.audits import audit
from ledger.store import Log


@dataclass(frozen=True, kw_only=True)
class AuditedCommit:
    """A commit, with the top tasks whose work is or may be in it."""

    commit: str
    subject: str
    sessions: list[str]
    unexplained_files: list[str]
    """Those with changes that no agent is known to have made."""


@dataclass(frozen=True)
class CommitAudit(Audit):
    """The result of `ledger audit --commits`."""

    commits: list[AuditedCommit]
    unplaced_writes: int
    """Writes anywhere in the log whose file is not recorded, so that they cannot be matched."""


def audit_commits(
    log: Log, engine: Engine, scope: Scope, policy: Policy, repository: Repository, revisions: str
) -> CommitAudit:
    """Of a merge, only the call that made it and the conflicts count. The rest is the other branch's work."""
    explained = why_commits(
        log, engine, policy, repository, repository.commits(revisions), only_resolutions=True
    )
    with log.snapshot() as snapshot:
        audited = [
            AuditedCommit(
                commit=each.commit,
                subject=each.subject,
                sessions=sorted(set(map(snapshot.top_of, {call.task for call in each.calls()}))),
                unexplained_files=[file.path for file in each.files if not file.explained],
            )
            for each in explained
        ]
        tops = {top for each in audited for top in each.sessions}
        tasks = [task for top in tops for task in snapshot.subtree(top)]
    found = audit(log, engine, scope, policy, only=tasks)
    unplaced = max((each.unplaced_writes for each in explained), default=0)
    return CommitAudit(**vars(found), commits=audited, unplaced_writes=unplaced)
