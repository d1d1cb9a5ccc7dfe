"""Why a request was not done, as an HTTP status and a cause."""

import logging
from http import HTTPStatus

from ledger.errors import DamagedLog, InvalidSettings, LedgerError, NotFound, StorageError, TamperError
from ledger.store.database import OUTCOME_UNKNOWN

logger = logging.getLogger("ledger.server")

STOPPING = "the server is stopping"


class Refusal(Exception):
    """An error response: an HTTP status and its cause."""

    def __init__(self, status: HTTPStatus, cause: str, error: Exception | None = None) -> None:
        """`error` is the library's, where the ledger is at fault and not the request."""
        super().__init__(cause)
        self.status, self.error = status, error

    @property
    def is_damage(self) -> bool:
        return isinstance(self.error, DamagedLog | TamperError)

    @property
    def headers(self) -> dict[str, str]:
        return {
            HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
            HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
        }.get(self.status, {})


class NeedsToken(Refusal):
    """The caller has no valid token, or one without the right. Signing in may help."""


def busy(cause: str) -> Refusal:
    return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"{cause}. Nothing was stored; try again.")


def outcome_unknown(cause: str) -> Refusal:
    return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"{cause}. {OUTCOME_UNKNOWN}")


def refusal_for(error: Exception) -> Refusal:
    """The refusal for an error. A server-side failure is a 503, since exporters drop a batch after a 500."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, NotFound):
        return Refusal(HTTPStatus.NOT_FOUND, str(error))
    if isinstance(error, TamperError):
        return Refusal(HTTPStatus.CONFLICT, str(error), error)
    if isinstance(error, LedgerError) and not isinstance(error, StorageError | InvalidSettings):
        return Refusal(HTTPStatus.BAD_REQUEST, str(error))
    logger.error("%s", error)
    return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, str(error), error)
