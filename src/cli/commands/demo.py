"""The `ledger demo` command."""

import os
import shlex
import tempfile

import typer

from ledger import Ledger
from ledger.render.text import short_id

from ..demo_story import play
from ..terminal import Page
from ..views.trace import show_trace

DETAILS = """
Two subagents work while the requirement changes, and both answers arrive late. It calls no model.
"""
EXAMPLES = """
ledger demo
"""


def run() -> None:
    def say(who: str, what: str) -> None:
        with Page() as page:
            page.row(who, what, indent=0, label_width=10, label_style="bold", style="red" * (who == "ledger"))

    with Ledger.open(tempfile.mkdtemp(prefix="ledger-demo-"), url="") as ledger:
        lead, children = play(ledger, say)
        shown = short_id(children[-1].id)
        typer.echo(f"\n$ ledger trace {shown}\n")
        show_trace(ledger.trace(shown), full=False)

    with Page() as page:
        page.line()
        page.line(("Try next", "bold"))
        page.line(f"  export LEDGER_HOME={shlex.quote(str(ledger.home))}")
        if os.environ.get("LEDGER_URL"):
            page.line("  unset LEDGER_URL")
        page.line("  ledger tasks")
        page.line(f"  ledger trace {short_id(lead.id)}")
        page.line(f'  ledger reconcile {shown} superseded --reason "The separator changed."')
        page.line("  unset LEDGER_HOME; ledger import    # your own coding agents' logs")
