import re

from ledger import Ledger


def test_the_demo_catches_both_late_results_in_a_ledger_of_its_own(cli, home, tmp_path):
    printed = cli("demo", TMPDIR=str(tmp_path)).stdout
    assert printed.count("Caught before it was integrated") == 2
    assert not home.exists()

    with Ledger.open(re.search(r"export LEDGER_HOME=(\S+)", printed)[1]) as ledger:
        lead = ledger.trace(re.search(r"  ledger trace (\w+)", printed)[1])
    assert [child.context.choice for child in lead.children] == ["fresh", "inherited"]
    for child in lead.children:
        (answer,) = child.results
        assert (answer.late, answer.accepted_position) == (True, None)
        assert child.position < lead.revisions[1].position < answer.position
