"""The output of `ledger token list`."""

from pathlib import Path

from ledger.store.tokens import Token

from ..terminal import COLUMN_GAP, Page, column_width, local_time


def show_tokens(tokens: list[Token], home: Path) -> None:
    with Page() as page:
        if not tokens:
            page.line(f"The ledger {home} has no tokens. `ledger token create NAME write` makes one.")
        width = column_width(token.name for token in tokens) + COLUMN_GAP
        for token in tokens:
            times = {"made": token.created, "last contact": token.last_contact, "revoked": token.revoked}
            history = ", ".join(f"{what} {local_time(when)}" for what, when in times.items() if when)
            history += ", no contact yet" * (token.right == "write" and not token.last_contact)
            history += f"; only for {', '.join(token.projects)}" * bool(token.projects)
            page.row(token.name, f"{token.right:8}{history}", indent=0, label_width=width, label_style="bold")
