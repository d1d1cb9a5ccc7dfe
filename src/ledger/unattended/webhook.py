"""Posts each new finding to the webhook, at least once and in order, signed as Standard Webhooks are."""

import base64
import hmac
import threading
import time
from contextlib import closing, suppress
from hashlib import sha256
from http import HTTPStatus
from pathlib import Path

from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.config.unattended import Webhook
from ledger.entry_fields import from_microseconds
from ledger.errors import InvalidSettings
from ledger.files import read_text
from ledger.outbound import RequestFailed, post
from ledger.readmodel.new_findings import NewFinding, findings_after
from ledger.render.json_text import dumps
from ledger.store import Log, feeds

_STRUCTURE = ("finding", "rule", "severity", "task", "agent", "entries", "cause", "time")
_MIN_SECRET_BYTES = 24


def deliver(log: Log, webhook: Webhook, stopping: threading.Event) -> None:
    """Post what the receiver has not had yet. A failure raises, and the next call begins at that finding."""
    secret = _read_secret(webhook.secret_file)
    progress = f"webhook {webhook.url}"
    with closing(Engine()) as engine:
        _, new = findings_after(log, engine, Scope(), feeds.read(log, progress).cursor, webhook.severity)
    for each in new:
        if stopping.is_set():
            return
        if each.cursor > feeds.read(log, progress).cursor:  # Else another server has sent it meanwhile.
            _post(webhook, secret, each)
            feeds.advance(log, progress, each.cursor)


def _post(webhook: Webhook, secret: bytes, new: NewFinding) -> None:
    fields = (*_STRUCTURE, "detail") if webhook.content else _STRUCTURE
    event = {
        "type": "finding.opened",
        "timestamp": from_microseconds(new.cursor),
        "data": {name: getattr(new.finding, name) for name in fields},
    }
    id, now, body = f"msg_{new.finding.finding}_{new.cursor}", int(time.time()), dumps(event, indented=False)
    signature = hmac.digest(secret, f"{id}.{now}.{body}".encode(), sha256)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        answer = post(webhook.url, body.encode(), headers)
        if not HTTPStatus.OK <= answer.status < HTTPStatus.MULTIPLE_CHOICES:
            raise answer.refusal()
    except RequestFailed as error:
        raise RequestFailed(
            f"finding {new.finding.finding} is not delivered to {webhook.host}: {error}"
        ) from None


def _read_secret(path: Path) -> bytes:
    if "whsec_" in str(path) and not path.exists():  # The usual error would show it.
        raise InvalidSettings("secret_file should name a file that holds the secret")
    encoded = "".join(read_text(path).split()).removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        secret = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if len(secret) >= _MIN_SECRET_BYTES:
            return secret
    raise InvalidSettings(f"{path} should hold whsec_ and the base64 of {_MIN_SECRET_BYTES} or more bytes")
