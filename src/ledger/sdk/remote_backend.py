"""The backend of a recorder that writes to `ledger serve`. Its other half is `ledger.server.recorder`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from ledger.chain.acceptance import AcceptanceState, CurrentLink
from ledger.client import Client
from ledger.errors import InvalidEvent
from ledger.events import Authority, Event, Evidence
from ledger.events.serialization import as_fields
from ledger.sdk.backend import Origin, TaskProgress, TaskRevision
from ledger.store import ExpectedVersions


class RemoteBackend:
    def __init__(self, url: str, token: str | None) -> None:
        self._client = Client(url, token)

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
        return Evidence(**self._ask("POST", "evidence", task, content))

    def origin(self, task: str) -> Origin:
        said = self._ask("GET", "origin", task)
        return Origin(said["agent"], said["parent"], said["setting"], _authority(said["ceiling"]))

    def progress(self, task: str) -> TaskProgress:
        said = self._ask("GET", "progress", task)
        revisions = [_made(TaskRevision, each) for each in said["revisions"]]
        return TaskProgress(
            revisions, said["is_running"], said.get("retracted", [])
        )  # An older server has none.

    def acceptance_state(self, result: str) -> AcceptanceState:
        said = self._ask("GET", "standing", result)
        links = [_made(CurrentLink, link) for link in said["links"]]
        condition = _made(ExpectedVersions, said["holds_while"])
        now: AcceptanceState = _made(AcceptanceState, said | {"links": links, "holds_while": condition})
        return now

    def _ask(self, method: str, question: str, about: str, body: bytes | None = None) -> Any:
        path = f"/recorder/{question}?id={quote(about, safe='', errors='replace')}"
        return json.loads(self._client.request(method, path, body))


def _made(kind: Any, said: dict[str, Any]) -> Any:
    """A later server may say more."""
    return kind(**{name: said[name] for name in kind.__dataclass_fields__})


def _authority(said: dict[str, Any] | None) -> Authority | None:
    return None if said is None else Authority.model_validate(said)
