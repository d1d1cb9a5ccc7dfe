"""How each job last ended, kept in the ledger's folder for `ledger status`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ledger.config.settings import Settings
from ledger.files import replacing, storage_errors
from ledger.render.text import counted

OUTSIDE_PROOF, RETENTION, WEBHOOK = "outside proof", "retention", "webhook"

_FOLDER = "jobs"


@dataclass(frozen=True)
class LastRun:
    """When a job last ran on this host, and why it failed, if it did."""

    time: datetime
    failure: str | None


@dataclass(frozen=True)
class JobStatus:
    """A job that the settings have switched on."""

    job: str
    setting: str
    last_run: LastRun | None


def job_statuses(home: Path, settings: Settings) -> list[JobStatus]:
    retention, webhook = settings.retention, settings.webhook
    described = {
        OUTSIDE_PROOF: ", ".join(each.title for each in settings.attesters),
        RETENTION: retention and f"content is erased after {counted(retention.days, 'day')}, unless held",
        WEBHOOK: webhook and f"findings from {webhook.severity} severity on go to {webhook.host}",
    }
    return [JobStatus(job, setting, last_run(home, job)) for job, setting in described.items() if setting]


def save_run(home: Path, job: str, failure: str | None) -> None:
    path = home / _FOLDER / job
    with storage_errors(path):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        if (last := last_run(home, job)) and last.failure == failure:
            path.touch()
        else:
            with replacing(path) as file:
                file.write((failure or "").encode(errors="backslashreplace"))


def last_run(home: Path, job: str) -> LastRun | None:
    path = home / _FOLDER / job
    try:
        time = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return LastRun(time, path.read_text("utf-8", "replace") or None)
    except FileNotFoundError:
        return None
