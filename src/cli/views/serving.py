"""The output of `ledger serve`: its addresses, and its logged warnings and errors."""

import logging
import sys

from ..terminal import Page, complain


class _StderrHandler(logging.Handler):
    """A logging handler that prints to stderr in the CLI's style."""

    def emit(self, record: logging.LogRecord) -> None:
        complain("Error" if record.levelno >= logging.ERROR else "Warning", self.format(record))


def show_logged_trouble() -> None:
    logging.basicConfig(handlers=[_StderrHandler()], format="%(asctime)s %(message)s", datefmt="%H:%M:%S")


def show_started(url: str, grpc_url: str | None, guarded: bool) -> None:
    with Page() as page:
        page.line(("Serving on ", "bold"), (url, "bold cyan"))
        page.row("Spans", f"OTEL_EXPORTER_OTLP_ENDPOINT={url}", label_width=8)
        if grpc_url:
            page.row("gRPC", f"OTEL_EXPORTER_OTLP_ENDPOINT={grpc_url}", label_width=8)
        page.row("API", f"{url}/openapi.json", label_width=8)
        page.row("Access", "by token" if guarded else "anybody on this machine, with no token", label_width=8)
    sys.stdout.flush()
