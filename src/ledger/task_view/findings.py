"""An audit of a task, arranged for the top of its view and for the marks on its calls."""

from collections import defaultdict

from ledger.audit.model import Audit, Finding, is_alarm
from ledger.audit.report.summary import headline
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.config.policy import Policy
from ledger.errors import InvalidQuery, InvalidSettings
from ledger.readmodel.audits import audit
from ledger.store import Log


class Findings:
    """The findings of a task and of those below it. Without an audit, `unknown_because` says why."""

    def __init__(self, audit: Audit | None, unknown_because: str = "") -> None:
        self.audit, self.unknown_because = audit, unknown_because
        self.open = [each for each in audit.findings if is_alarm(each)] if audit else []
        self.subjects = dict.fromkeys(position for each in self.open for position in each.entries[:1])
        """The entry that each open finding cites first, which is what it is about."""
        self.causes = [group for group in audit.by_cause() if is_alarm(group[0])] if audit else []
        """The groups of findings with one cause, the most severe first."""
        grouped = {each.finding for group in self.causes for each in group}
        self.informative = [each for each in audit.findings if each.finding not in grouped] if audit else []
        self.acknowledged = audit.acknowledged if audit else []
        self.past = audit.past_acknowledgements if audit else []
        self._citing = defaultdict(list)
        for finding in (*(audit.findings if audit else ()), *self.acknowledged):
            for position in finding.entries:
                self._citing[position].append(finding)

    def in_words(self) -> str:
        return headline(self.audit) if self.audit else "Its findings are unknown."

    def citing(self, position: int) -> list[Finding]:
        """Those that rest on this entry: the open ones by severity, and then the acknowledged."""
        return self._citing.get(position, [])

    def alarm_at(self, *positions: int) -> Finding | None:
        """An open finding of more than information that rests on one of these entries."""
        citing = (each for position in positions for each in self.citing(position))
        return next((each for each in citing if is_alarm(each)), None)


def findings_of(log: Log, engine: Engine, task: str) -> Findings:
    """Audit a task. A broken rule leaves its findings unknown, so that the rest of it can still be read."""
    try:
        return Findings(audit(log, engine, Scope(task=task), Policy.load(log.home)))
    except (InvalidQuery, InvalidSettings) as error:
        return Findings(None, f"The audit failed: {error}")
