"""Posts to the servers that the settings name: witnesses, a timestamp authority and a webhook."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from http import HTTPStatus

import requests

from ledger.errors import LedgerError, root_cause

TIMEOUT = 10
_MAX_ANSWER_BYTES = 64 * 1024


class RequestFailed(LedgerError):
    """A server gave no answer, or not the one that was asked for. The caller says which server."""


@dataclass(frozen=True)
class Answer:
    """A server's status, and the beginning of its body."""

    status: int
    body: bytes

    def refusal(self) -> RequestFailed:
        is_redirect = HTTPStatus.MULTIPLE_CHOICES <= self.status < HTTPStatus.BAD_REQUEST
        return RequestFailed(
            f"it answered with status {self.status}" + ", and redirects are not followed" * is_redirect
        )


def post(url: str, body: bytes, headers: Mapping[str, str]) -> Answer:
    """Post, and wait `TIMEOUT` seconds in all.

    That takes a thread: `requests` limits only each wait for a byte, and not the look-up of the name.
    """
    answer = Future[Answer]()

    def send() -> None:
        try:
            with requests.post(
                url, body, headers=headers, timeout=TIMEOUT + 1, allow_redirects=False, stream=True
            ) as response:
                start = response.raw.read(_MAX_ANSWER_BYTES, decode_content=True)
                answer.set_result(Answer(response.status_code, start))
        except Exception as error:
            answer.set_exception(RequestFailed(f"it cannot be reached: {root_cause(error):.200}"))

    threading.Thread(target=send, daemon=True).start()
    try:
        return answer.result(TIMEOUT)
    except TimeoutError:
        raise RequestFailed(f"it did not answer within {TIMEOUT} seconds") from None
