"""The output of `ledger serve`: its addresses, and its logged warnings and errors."""

import logging
import sys

from ..terminal import Page, complain


class _StderrHandler(logging.Handler):
    """A logging handler that prints to stderr in the CLI's style."""

    def emit(self, record: logging.LogRecord) -> None:
        label = {logging.INFO: "Note", logging.WARNING: "Warning"}.get(record.levelno, "Error")
        complain(label, self.format(record))


def show_logged_trouble() -> None:
    logging.basicConfig(handlers=[_StderrHandler()], format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("ledger.unattended").setLevel(logging.INFO)


def show_started(url: str, grpc_url: str | None, guarded: bool) -> None:
    with Page() as page:
        page.line(("Serving on ", "bold"), (url, "bold cyan"))
        page.row("Spans", f"OTEL_EXPORTER_OTLP_ENDPOINT={url}", label_width=8)
        if grpc_url:
            page.row("gRPC", f"OTEL_EXPORTER_OTLP_ENDPOINT={grpc_url}", label_width=8)
        page.row("API", f"{url}/openapi.json", label_width=8)
        page.row("Access", "by token" if guarded else "anybody on this machine, with no token", label_width=8)
    sys.stdout.flush()
