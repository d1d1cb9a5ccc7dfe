"""The task view of a test's ledger, as a file."""

from ledger.readmodel.traces import traced_session
from ledger.task_view.findings import findings_of
from ledger.task_view.view import as_file


def drawn(ledger, task, **options):
    asked = ledger._log, ledger._engine, task
    return as_file(traced_session(*asked), findings_of(*asked), **options)


def dangling_links(page):
    """The links within the page that lead to no element, or to several."""
    return page.evaluate("""() => [...document.querySelectorAll('a[href=""], a[href^="#"]')]
        .map(link => link.getAttribute('href'))
        .filter(href => !href || document.querySelectorAll(href).length != 1)""")
