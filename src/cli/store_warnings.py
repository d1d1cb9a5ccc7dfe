"""Prints the warnings that the store logs, such as that of a wait for a lock."""

import logging


class _Printer(logging.Handler):
    """A logging handler that loads the terminal's library only when there is something to print."""

    def emit(self, record: logging.LogRecord) -> None:
        from .terminal import complain

        complain("Warning", record.getMessage())


def show_store_warnings() -> None:
    logger = logging.getLogger("ledger.store")
    logger.handlers = [_Printer()]
    logger.propagate = False  # `serve` and `watch` would print them again.
