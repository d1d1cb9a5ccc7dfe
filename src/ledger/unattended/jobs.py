"""The jobs: which settings switch each on, what it does, and how often."""

import threading
import time
from abc import ABC, abstractmethod
from pathlib import Path

from ledger.config.policy import Policy
from ledger.config.settings import Settings
from ledger.errors import InvalidQuery
from ledger.integrity.attesting import signed_checkpoint
from ledger.integrity.signing import keep_note
from ledger.outbound import RequestFailed
from ledger.store import Log
from ledger.unattended import retention, webhook
from ledger.unattended.health import OUTSIDE_PROOF, RETENTION, WEBHOOK

_AUDIT_ANYWAY_SECONDS = 300


class Job(ABC):
    """Work that is repeated while the settings ask for it."""

    name: str
    interval: float
    first_retry: float
    """The pause after a failure, in seconds. It doubles with each further one."""
    runs_at_exit = False

    @abstractmethod
    def section(self, settings: Settings) -> object:
        """The settings that it depends on. They are false if it is off."""

    @abstractmethod
    def run(self, log: Log, settings: Settings, stopping: threading.Event) -> str | None:
        """Do the work once. Returns what the operator should be told, if anything."""


class OutsideProof(Job):
    """Has a checkpoint cosigned and timestamped, and adds it to the folder of checkpoints if there is one."""

    name, first_retry, runs_at_exit = OUTSIDE_PROOF, 15, True

    def __init__(self, folder: Path | None, interval: float) -> None:
        self._folder, self.interval = folder, interval

    def section(self, settings: Settings) -> object:
        return settings.attesters

    def run(self, log: Log, settings: Settings, stopping: threading.Event) -> None:
        signed = signed_checkpoint(log)
        if self._folder:
            keep_note(signed.note.encode(), self._folder)
        if signed.failures:
            raise RequestFailed(" ".join(signed.failures))


class Retention(Job):
    """Erases what is due. Looking for it reads the whole log."""

    name, interval, first_retry = RETENTION, 3600, 300

    def section(self, settings: Settings) -> object:
        return settings.retention

    def run(self, log: Log, settings: Settings, stopping: threading.Event) -> str | None:
        assert settings.retention
        return retention.enforce(log, settings.retention)


class Webhook(Job):
    """Delivers new findings when the log or the policy has changed."""

    name, interval, first_retry = WEBHOOK, 1, 1

    def __init__(self) -> None:
        self._delivered_for: object = None

    def section(self, settings: Settings) -> object:
        return settings.webhook

    def run(self, log: Log, settings: Settings, stopping: threading.Event) -> None:
        assert settings.webhook
        # Damaged evidence and an edited rule's file give findings too, and change none of the others.
        period = time.monotonic() // _AUDIT_ANYWAY_SECONDS
        with log.snapshot() as snapshot:
            state = snapshot.frontier().size, Policy.load(log.home), settings.webhook, period
        if state != self._delivered_for:
            try:
                webhook.deliver(log, settings.webhook, stopping)
            except InvalidQuery:  # It may quote recorded text, and a failure is kept where no erasure looks.
                raise InvalidQuery("a rule cannot be run; `ledger audit` says why") from None
            self._delivered_for = state
