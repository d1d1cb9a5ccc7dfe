"""The access log: one line of JSON for each request that could read something, in a file for each day."""

import json
import os
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ledger.entry_fields import format_time
from ledger.server.refusals import logger

# An erasure does not reach this log, so it keeps no parameter that can hold a person's words.
_KEPT_PARAMETERS = {
    *("id", "task", "finding", "cause", "rule", "severity", "runtime", "agent", "since", "until", "late"),
    *("cursor", "offset", "limit", "page", "part", "at", "format", "framework", "download", "full"),
}
_MAX_CHARACTERS = 600


class AccessLog:
    """ASGI middleware that writes a request's line before the first byte of its answer is sent."""

    def __init__(self, app: ASGIApp, home: Path) -> None:
        self._app, self._folder = app, home / "access"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def logging(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._note(Request(scope), message["status"])
            await send(message)

        await self._app(scope, receive, logging if scope["type"] == "http" else send)

    def _note(self, request: Request, status: int) -> None:
        token, now = getattr(request.state, "token", None), datetime.now(UTC)
        is_upload = request.method == "POST" and request.scope["path"].startswith(("/api/", "/v1/"))
        if is_upload and status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return  # Its entries name their writer.
        line = {
            "time": format_time(now),
            "token": token and token.name,
            "client": request.client and request.client.host,
            "method": request.method,
            "path": request.scope["path"][:_MAX_CHARACTERS],
            "parameters": {
                name[:_MAX_CHARACTERS]: value[:_MAX_CHARACTERS] if name in _KEPT_PARAMETERS else None
                for name, value in request.query_params.items()
            },
            "status": int(status),
        }
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(self._folder / f"{now:%Y-%m-%d}.jsonl", "a", opener=_privately) as file:
                file.write(json.dumps(line) + "\n")
        except OSError as error:  # A full disk must not keep people from the record.
            logger.error("cannot write the access log (%s): %s", error.strerror, json.dumps(line))


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
