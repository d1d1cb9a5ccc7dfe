"""Record a delegation, and catch an answer that was given to an earlier requirement.

Run it, then look with `ledger tasks --late`. Set LEDGER_HOME to keep it apart from your own ledger.
"""

from ledger import READ_ONLY, READ_WRITE, LateResult, Ledger, Result, tool


@tool(effect="read")
def parse(line: str) -> list[str]:
    return line.split(",")


def review(ledger: Ledger, handover: str) -> Result:
    """The child. It could as well run in another thread or process."""
    with ledger.resume(handover) as task:
        return task.finish(f"Commas are handled: tea,2 gives {len(parse('tea,2'))} fields.")


with (
    Ledger.open() as ledger,
    ledger.task("lead", "Review the parser. The input is comma-separated.", authority=READ_WRITE) as lead,
):
    reviewer = lead.spawn("reviewer", "Check the comma handling.", context="fresh", authority=READ_ONLY)
    handover = reviewer.handover()
    lead.revise("Change: the input is semicolon-separated.")
    result = review(ledger, handover)
    try:
        lead.accept(result)
    except LateResult as late:
        print(f"Not accepted: {late}")
        lead.reconcile(result, "superseded", reason="The separator changed.")
    print(f"Next: ledger trace {reviewer.id[:8]}")
