"""The backend of a recorder that writes to `ledger serve`. Its other half is `ledger.server.recorder`."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import TypeAdapter

from ledger.chain.acceptance import AcceptanceState
from ledger.client import Client
from ledger.errors import InvalidEvent
from ledger.events import Event, Evidence
from ledger.events.serialization import as_fields
from ledger.sdk.backend import Origin, TaskProgress
from ledger.store import ExpectedVersions

T = TypeVar("T")

_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


class RemoteBackend:
    """A `Backend` over HTTP."""

    def __init__(self, url: str, token: str | None) -> None:
        self._client, self.has_token = Client(url, token), bool(token)

    def close(self) -> None:
        self._client.close()

    def append(self, events: Sequence[Event], only_if: ExpectedVersions | None = None) -> None:
        batch = {"events": list(map(as_fields, events)), "only_if": only_if and asdict(only_if)}
        try:
            body = json.dumps(batch).encode()
        except ValueError as error:
            raise InvalidEvent(str(error)) from None
        self._client.request("POST", "/recorder/events", body)

    def keep(self, task: str, content: bytes) -> Evidence:
        return self._ask(Evidence, "POST", "evidence", task, content)

    def origin(self, task: str) -> Origin:
        return self._ask(Origin, "GET", "origin", task)

    def progress(self, task: str) -> TaskProgress:
        return self._ask(TaskProgress, "GET", "progress", task)

    def acceptance_state(self, result: str) -> AcceptanceState:
        return self._ask(AcceptanceState, "GET", "standing", result)

    def _ask(self, answer_type: type[T], method: str, route: str, about: str, body: bytes | None = None) -> T:
        path = f"/recorder/{route}?id={quote(about, safe='', errors='replace')}"
        # Pydantic's own parser refuses lone surrogates. A later server may add fields.
        fields = json.loads(self._client.request(method, path, body))
        answer: T = _adapter(answer_type).validate_python(fields, extra="ignore")
        return answer
