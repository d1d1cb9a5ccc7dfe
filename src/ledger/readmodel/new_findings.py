"""The findings that are new since a cursor, for the API and the webhook.

A position in the log cannot serve as the cursor: a later entry, a retraction or a change of the policy can
bring up a finding about old entries. So each scope has a feed, which notes when an audit first had each open
finding. A cursor is such a time, in microseconds, and within a feed they only rise.
"""

import re
import time
from dataclasses import dataclass, replace
from hashlib import sha256

from ledger.audit.model import Audit, Finding
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope, resolved
from ledger.config.policy import SEVERITIES, Policy, Severity
from ledger.errors import InvalidQuery
from ledger.readmodel.audits import audit
from ledger.retry import retrying
from ledger.store import ConcurrencyConflict, Log, feeds
from ledger.store.feeds import Feed


@dataclass(frozen=True)
class NewFinding:
    """An open finding, and the cursor after which it is no longer new."""

    cursor: int
    finding: Finding


@dataclass(frozen=True)
class PolledAudit(Audit):
    """An audit with only the findings that are new since a cursor."""

    cursor: str
    """To give with the next request."""


def poll(log: Log, engine: Engine, scope: Scope, severity: Severity, cursor: str | None) -> Audit:
    """Audit the scope from a severity on. With a cursor, at first "0", list only the new open findings."""
    if cursor is None:
        return _from_severity(audit(log, engine, scope, Policy.load(log.home)), severity)
    with log.snapshot() as snapshot:
        scope = resolved(scope, snapshot)
    # With other filters, a cursor would skip findings that its holder never got.
    filters = sha256(f"{severity} {_feed_name(log, scope)}".encode()).hexdigest()[:8]
    if not re.fullmatch(f"0|[0-9]{{1,18}}-{filters}", cursor):
        raise InvalidQuery("cursor: give 0 at first, and then that of the last answer with the same filters")
    found, new = findings_after(log, engine, scope, int(cursor.partition("-")[0]), severity)
    found = replace(found, findings=[each.finding for each in new], acknowledged=[], past_acknowledgements=[])
    return PolledAudit(**vars(found), cursor=f"{new[-1].cursor}-{filters}" if new else cursor)


def findings_after(
    log: Log, engine: Engine, scope: Scope, cursor: int, severity: Severity
) -> tuple[Audit, list[NewFinding]]:
    """The scope's audit, and its open findings from a severity on that came after the cursor, in order."""
    if scope.since or scope.until:
        raise InvalidQuery(
            "a cursor does not go with since or until: a new finding can be about an old entry"
        )
    found, noted = retrying(ConcurrencyConflict)(_audit_and_note, log, engine, scope)
    new = (each for each in noted if each.cursor > cursor and _reaches(each.finding, severity))
    return found, sorted(new, key=lambda each: each.cursor)


def _audit_and_note(log: Log, engine: Engine, scope: Scope) -> tuple[Audit, list[NewFinding]]:
    """Audit, and bring the feed up to date. It is read first, so an older audit never replaces a newer."""
    name = _feed_name(log, scope)
    old = feeds.read(log, name)
    with log.snapshot() as snapshot:
        reopened = {each.entry["finding"]: each.position for each in snapshot.of_kind("finding.reopened")}
    found = audit(log, engine, scope, Policy.load(log.home))
    # A finding is new again once it is reopened, even if no audit saw it closed, or has another severity.
    items = [f"{each.finding}/{each.severity}/{reopened.get(each.finding, '')}" for each in found.findings]
    if (feed := _holding(old, items)) != old:
        feeds.replace(log, name, old, feed)
    return found, [
        NewFinding(feed.items[item], each) for item, each in zip(items, found.findings, strict=True)
    ]


def _holding(feed: Feed, items: list[str]) -> Feed:
    """The feed with just these items. The clock keeps cursors rising where a restore has set a feed back."""
    start = max(time.time_ns() // 1000, feed.cursor + 1)
    added = {item: cursor for cursor, item in enumerate(items, start) if item not in feed.items}
    cursors = {item: added.get(item) or feed.items[item] for item in items}
    return Feed(max(added.values(), default=feed.cursor), cursors)


def _feed_name(log: Log, scope: Scope) -> str:
    """The same in every process, and also after `Scope` has gained a field."""
    filters = {name: value for name, value in sorted(vars(scope).items()) if value is not None}
    return f"findings {filters} in {sorted(log.projects)}"


def _from_severity(found: Audit, severity: Severity) -> Audit:
    return replace(
        found,
        findings=[each for each in found.findings if _reaches(each, severity)],
        acknowledged=[each for each in found.acknowledged if _reaches(each, severity)],
    )


def _reaches(finding: Finding, severity: Severity) -> bool:
    return SEVERITIES.index(finding.severity) >= SEVERITIES.index(severity)
