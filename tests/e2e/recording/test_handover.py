import subprocess
import sys


def test_a_task_is_resumed_in_another_process(ledger, cli):
    lead = ledger.task("lead", "Work.")
    child = lead.spawn("worker", "Count.", context="fresh")
    program = (
        "import ledger, sys; t = ledger.Ledger.open().resume(sys.argv[1]); print(t.finish(t.instructions).id)"
    )
    result = subprocess.check_output([sys.executable, "-c", program, child.handover()], env=cli.environment)
    lead.accept(result.decode().strip())
    assert [(answer.text, answer.late) for answer in ledger.trace(child).results] == [("Count.", False)]
