"""Talks to `ledger serve`, and turns its refusals into the errors that a local log would raise."""

from http import HTTPStatus
from urllib.parse import urlsplit

import requests

from ledger.config.environment import is_server
from ledger.errors import InvalidEvent, InvalidSettings, NotFound, StorageError, root_cause
from ledger.store import ConcurrencyConflict, Unreachable
from ledger.store.forking import SharedConnection

_TIMEOUTS = (5, 120)  # Seconds to connect, and to read.
_TRANSIENT = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS}
_BAD_CONTENT = {HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE}


class Client(SharedConnection[requests.Session]):
    """An HTTP client for the API of `ledger serve`."""

    is_on_a_server = True

    def __init__(self, url: str, token: str | None) -> None:
        super().__init__()
        self.url, self._token = _checked(url), (token or "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise InvalidSettings("the token is not one that `ledger token create` printed")

    def request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        """Send a request and return the answer's body. After Unreachable, it may or may not have run."""
        try:
            with self._lock:
                answer = self._connection().request(
                    method, f"{self.url}/api/v1{path}", data=body, timeout=_TIMEOUTS, allow_redirects=False
                )
        except OSError as error:  # The base of all that `requests` raises.
            raise Unreachable(f"cannot reach {self.url}: {root_cause(error)}") from None
        # A captive portal says 200 too, and that must not pass for an acknowledgement.
        is_ours = answer.headers.get("content-type") == "application/json"
        if answer.status_code == HTTPStatus.OK and is_ours:
            return answer.content
        raise self._error(method, answer)

    def _error(self, method: str, answer: requests.Response) -> Exception:
        status = answer.status_code
        try:
            cause = str(answer.json()["error"])
        except (ValueError, KeyError, TypeError):
            if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                return InvalidEvent(f"a proxy before {self.url} refuses a request this large")
            return Unreachable(f"{self.url} answered with status {status}, and not as `ledger serve` does")
        if status == HTTPStatus.UNAUTHORIZED and not self._token:
            return StorageError(f"{self.url} needs a token; put it in LEDGER_TOKEN")
        if status == HTTPStatus.PRECONDITION_FAILED:
            return ConcurrencyConflict(cause)
        if status in _BAD_CONTENT:
            return InvalidEvent(cause)
        if status == HTTPStatus.NOT_FOUND and method == "GET":
            return NotFound(cause)
        is_transient = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _TRANSIENT
        return (Unreachable if is_transient else StorageError)(f"{self.url} refuses: {cause}")

    def _connect(self) -> requests.Session:
        session = requests.Session()
        session.auth = self._add_token  # A plain header would give way to ~/.netrc.
        return session

    def _add_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        is_plain = parts.hostname and parts.port != 0 and not ("@" in url or parts.query or parts.fragment)
    except ValueError:
        is_plain = False
    if not (is_plain and is_server(url.strip())):
        raise InvalidSettings("a server's URL looks like https://ledger.example.com, with no user or query")
    return url.strip().rstrip("/")
