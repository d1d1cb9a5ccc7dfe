"""Every error that the library raises on purpose. Each message names its cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class LedgerError(Exception):
    """The base of all of the library's errors."""


class InvalidEvent(LedgerError):
    """An event is malformed, over a limit, or contradicts the log. Nothing of its batch was stored."""


class NotFound(LedgerError):
    """A name matches no task, result, entry or evidence, or more than one."""


class StorageError(LedgerError):
    """The ledger's files cannot be read or written."""


class DamagedLog(StorageError):
    """What is stored is not what was recorded, or part of it is gone. Trying again does not help."""


class NewerFormat(StorageError):
    """The ledger was written by a later version. It was left untouched."""


class InvalidSettings(LedgerError):
    """A settings file, the ledger's or a runtime's, cannot be read or written."""


class InvalidQuery(LedgerError):
    """A user's SQL, or a parameter for a query, is wrong."""


class InvalidProof(LedgerError):
    """A key, a checkpoint, a bundle or a backup is malformed or over a limit, so it cannot be checked."""


class TamperError(LedgerError):
    """A check was made, and the record is not what was committed to."""


class AuthorityWidened(LedgerError):
    """A spawn would give the child more than the parent may hand on."""


class ResultRefused(LedgerError):
    """A result cannot be accepted as it stands."""


class LateResult(ResultRefused):
    """The instructions changed after the result was asked for, and no verdict covers the change."""


@contextmanager
def translating_os_errors(kind: type[LedgerError], attempt: str) -> Iterator[None]:
    """Raise `kind` with the attempt and the system's reason: "cannot read x: Permission denied"."""
    try:
        yield
    except OSError as error:
        raise kind(f"{attempt}: {error.strerror or error}") from None


def root_cause(error: BaseException) -> str:
    """The innermost cause in words, such as "Connection refused"."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(getattr(error, "strerror", None) or error)
