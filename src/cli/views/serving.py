"""What the server says while it runs, and its tokens."""

import logging
import sys

from ledger.store.tokens import Token

from ..terminal import Page, complain, local_time


class _Complaints(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain("Error" if record.levelno >= logging.ERROR else "Warning", self.format(record))


def show_log() -> None:
    logging.basicConfig(handlers=[_Complaints()], format="%(asctime)s %(message)s", datefmt="%H:%M:%S")


def show_started(url: str, guarded: bool) -> None:
    with Page() as page:
        page.line(("Serving on ", "bold"), (url, "bold cyan"))
        page.row("Spans", f"OTEL_EXPORTER_OTLP_ENDPOINT={url}", label_width=8)
        page.row("API", f"{url}/openapi.json", label_width=8)
        page.row("Access", "by token" if guarded else "anybody on this machine, with no token", label_width=8)
    sys.stdout.flush()


def show_tokens(tokens: list[Token]) -> None:
    with Page() as page:
        if not tokens:
            page.line("There are no tokens. `ledger token create NAME write` makes one.")
        width = max((len(token.name) for token in tokens), default=0) + 2
        for token in tokens:
            times = {"made": token.created, "last contact": token.last_contact, "revoked": token.revoked}
            history = ", ".join(f"{what} {local_time(when)}" for what, when in times.items() if when)
            history += ", no contact yet" * (token.right == "write" and not token.last_contact)
            page.row(token.name, f"{token.right:8}{history}", indent=0, label_width=width, label_style="bold")
