"""Exit statuses, and the handling of interrupts."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import typer

FOUND_SOMETHING = 1
BAD_INPUT = 2
INTERRUPTED = 130


def treat_sigterm_as_interrupt() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextmanager
def if_interrupted(message: str) -> Iterator[None]:
    """On Ctrl-C, print this message and exit with status 130."""
    from .terminal import complain

    try:
        yield
    except KeyboardInterrupt:
        complain("Interrupted", message)
        raise typer.Exit(INTERRUPTED) from None
