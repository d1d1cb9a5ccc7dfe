"""The output of `ledger status`: what the ledger covers, and what feeds it."""

from itertools import groupby

from rich.filesize import decimal

from ledger.chain.span_gaps import UNREAD, Sender
from ledger.ingest.hooks.health import HookHealth
from ledger.render.text import counted, inline
from ledger.replication.cursors import PushHealth
from ledger.status import Coverage, LocalLogs, OriginalsKept, ServiceGap, Status
from ledger.store.tokens import Token
from ledger.unattended.health import JobStatus

from ..terminal import COLUMN_GAP, Page, column_width, local_time
from .pushes import entries

_FAILURES_SHOWN = 5
_TRACES_SHOWN = 5
_REFUSALS_SHOWN = 5
_LABEL_WIDTH = 13


def show_status(status: Status) -> None:
    with Page() as page:
        size = f"{entries(status.entries)}, {decimal(status.bytes)}"
        page.line((f"{status.database or status.home}: ", "bold"), size)

        page.heading("Recorded" if status.sources else "Nothing is recorded yet")
        names = [source.source or "unknown" for source in status.sources]
        width = max(_LABEL_WIDTH, column_width(["", *names]) + COLUMN_GAP)
        for name, source in zip(names, status.sources, strict=True):
            page.row(name, _coverage(source), label_width=width)

        _originals(page, status.originals)

        if status.spans or status.waiting:
            _spans(page, status)

        _span_gaps(page, status.span_gaps)

        if status.devices:
            _devices(page, status.devices)

        page.heading("Logs on this machine")
        for logs in status.local_logs:
            style = "yellow" * bool(logs.waiting or logs.troubled)
            page.row(logs.runtime, _local_logs(logs), label_width=_LABEL_WIDTH, style=style)

        page.heading("Hooks")
        for hook in status.hooks:
            _hook_rows(page, hook)
        if status.hook_failures:
            page.heading(f"Hook failures: {len(status.hook_failures):,}, the latest last")
        for failure in status.hook_failures[-_FAILURES_SHOWN:]:
            text = f"{local_time(failure.time)}, {failure.cause}"
            page.row(failure.runtime, text, label_width=_LABEL_WIDTH, style="red")

        page.heading("Watch")
        looked = (
            f"last looked {local_time(status.watch.last_round)}"
            if status.watch.last_round
            else "has never run"
        )
        page.row("", f"{'running' if status.watch.running else 'not running'}, {looked}")

        for push in status.pushes:
            _push(page, push)

        page.heading("Checkpoint")
        page.row("", _checkpoint(status))
        _jobs(page, status)
        if status.erasure_unfinished:
            page.heading("Erasure")
            page.row(
                "",
                "unfinished: erased text may still be in the files. Run `ledger erase --finish`.",
                style="red",
            )


def _spans(page: Page, status: Status) -> None:
    page.heading("Spans")
    silent = status.spans.get("other", 0) + status.spans.get("workflow", 0)
    others = f", of which {silent:,} are no agent, tool or model call" if silent else ""
    page.row("read", f"{sum(status.spans.values()):,}{others}", label_width=_LABEL_WIDTH)
    for unread in status.unread_spans:
        spans = f"{counted(unread.spans, 'span')}, the last at {local_time(unread.newest)}"
        _warning(page, "not read", f"{Sender(unread.service, unread.scope)}: {spans}. {UNREAD}")
    for trace in status.waiting[:_TRACES_SHOWN]:
        agents = f" ({', '.join(trace.agents)})" * bool(trace.agents)
        text = f"{counted(trace.spans, 'span')} of trace {trace.trace}{agents}"
        _warning(page, "waiting", f"{text}, since {local_time(trace.last_received)}")
    if more := status.waiting[_TRACES_SHOWN:]:
        _warning(page, "waiting", f"those of {counted(len(more), 'more trace')}")


def _span_gaps(page: Page, gaps: list[ServiceGap]) -> None:
    for service, own in groupby(gaps, key=lambda gap: gap.service):
        page.heading(f"Missing from the spans of {inline(service or 'an unnamed service')}")
        for gap in own:
            tasks = f"{counted(gap.tasks, 'task')}, the last at {local_time(gap.newest)}"
            page.row("", f"In {tasks}: {gap.missing}.", style="yellow")
            page.row("", gap.remedy, indent=4)


def _warning(page: Page, label: str, text: str) -> None:
    page.row(label, text, label_width=_LABEL_WIDTH, style="yellow")


def _devices(page: Page, devices: list[Token]) -> None:
    page.heading("Devices and services, by last contact")
    width = max(_LABEL_WIDTH, column_width(device.name for device in devices) + COLUMN_GAP)
    for device in devices:
        text = local_time(device.last_contact) if device.last_contact else "never"
        revoked = f", revoked {local_time(device.revoked)}" if device.revoked else ""
        style = "yellow" * (not device.last_contact and not device.revoked)
        page.row(device.name, text + revoked, label_width=width, style=style)


def _push(page: Page, push: PushHealth) -> None:
    page.heading(f"Push to {push.url}")
    behind = f"{entries(push.behind)} behind" if push.behind else "nothing waits"
    contact = f"last contact {local_time(push.last_contact)}" if push.last_contact else "never reached"
    refused = f"; {entries(len(push.refused))} refused" * bool(push.refused)
    page.row("", f"{behind}, {contact}{refused}", style="yellow" * bool(push.behind))
    for failure in push.refused[:_REFUSALS_SHOWN]:
        page.row("refused", failure.cause, failure.position, label_width=_LABEL_WIDTH, style="red")


def _jobs(page: Page, status: Status) -> None:
    for job in status.jobs:
        _job(page, job)
    if status.retention_days is None:
        page.heading("Retention")
        page.row("", "no period is set, so content stays until it is erased")


def _job(page: Page, job: JobStatus) -> None:
    page.heading(job.job.capitalize())
    page.row("", job.setting)
    if not (run := job.last_run):
        page.row("", "`ledger watch` and `ledger serve` do this, and neither has yet", style="yellow")
    elif run.failure:
        page.row("", f"failed {local_time(run.time)}: {run.failure}", style="red")
    else:
        page.row("", f"last ran {local_time(run.time)}")


def _checkpoint(status: Status) -> str:
    if not (signed := status.last_checkpoint):
        return "none was ever signed, so a rewritten history would not show"
    if signed.size is None:
        return "the last one is damaged; run `ledger verify`"
    return f"last signed {local_time(signed.time)}, over {signed.size:,} of {status.entries:,} entries"


def _originals(page: Page, originals: OriginalsKept) -> None:
    if originals.chunks or not originals.enabled:
        size = f"{decimal(originals.bytes)} in {counted(originals.chunks, 'chunk')}"
        off = "; settings.toml keeps new ones out" * (not originals.enabled)
        page.row("originals", (size if originals.chunks else "none") + off, label_width=_LABEL_WIDTH)


def _coverage(source: Coverage) -> str:
    changed = f"; {counted(source.changed, 'record')} changed after the import" * bool(source.changed)
    return (
        f"{local_time(source.oldest)} to {local_time(source.newest)} on {source.host or 'an unknown host'}:"
        f" {counted(source.tasks, 'task')}, {counted(source.events, 'event')}{changed}"
    )


def _local_logs(logs: LocalLogs) -> str:
    if not logs.logs:
        return f"none in {logs.places[0]}"
    counts = {
        "not imported, or not up to date": logs.waiting,
        "not fully understood": logs.troubled,
        "excluded": logs.excluded,
    }
    notes = [f"{number:,} {what}" for what, number in counts.items() if number]
    return f"{counted(logs.logs, 'log')}: {'; '.join(notes) or 'all imported'}"


def _hook_rows(page: Page, hook: HookHealth) -> None:
    page.row(hook.runtime, _hook(hook), label_width=_LABEL_WIDTH, style="red" * (hook.state == "broken"))
    notes = [f"switched off: {obstacle}" for obstacle in hook.obstacles]
    if hook.outdated:
        notes.append("run `ledger hooks install` again to bring them up to date")
    for note in notes:
        page.row(" ", note, label_width=_LABEL_WIDTH, style="yellow")


def _hook(hook: HookHealth) -> str:
    ran = (
        f", last ran {local_time(hook.last_run)}"
        if hook.last_run
        else ", never ran" * (hook.state == "installed")
    )
    return hook.state + f" ({hook.cause})" * bool(hook.cause) + ran
