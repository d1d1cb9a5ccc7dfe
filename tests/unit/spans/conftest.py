from itertools import permutations

import pytest

from ledger import Ledger
from support.spans import meaning, send


@pytest.fixture
def in_every_order(ledger, new_folder):
    """Sends batches of spans to `ledger`, and checks that their other orders, sent twice, mean the same."""

    def check(*batches):
        for batch in batches:
            send(ledger, *batch)
        right = meaning(ledger)
        for order in list(permutations(batches))[1:]:
            with Ledger.open(new_folder("other")) as other:
                for batch in order * 2:
                    send(other, *batch)
                assert meaning(other) == right

    return check
