"""The list of named queries that `ledger query` prints."""

from ledger.analytics.named_queries import NamedQuery

from ..terminal import COLUMN_GAP, Page, column_width


def show_named_queries(queries: list[NamedQuery]) -> None:
    margin = column_width(each.name for each in queries) + COLUMN_GAP
    with Page() as page:
        for each in queries:
            page.row(each.name, each.description, indent=0, label_width=margin, label_style="bold")
            for parameter in each.parameters:
                usage = f"--param {parameter.name}={parameter.default}: {parameter.meaning}"
                page.row("", usage, indent=margin, style="dim")
        page.blank()
        page.line(
            "Run one with ", ("ledger query NAME", "cyan"), ", or ", ('ledger query "SELECT …"', "cyan")
        )
