"""Which tasks lie in a token's projects."""

from contextlib import closing
from functools import partial
from itertools import product

import pytest

from ledger import InvalidEvent, NotFound
from ledger.audit.confirmations import confirm
from ledger.store.confinement import ConfinedLog
from ledger.store.projects import is_among
from ledger.store.tokens import Tokens
from support.events import append, event, told
from support.logs import records
from support.writers import send


@pytest.mark.parametrize(
    ("given", "inside", "outside"),
    [
        (
            "shop",
            ["/work/shop", "/work/Shop/src", "shop", r"C:\work\shop"],
            ["/work/shop-old", "/workshop", ""],
        ),
        ("work/shop/", ["/home/work/shop/a"], ["/work/other/shop", "/work/shop/../other"]),
        ("/q/app", ["/q/app", "/q/app/", "/q//app/src"], ["/home/q/app", "/q/app2", "/q"]),
        (r"C:\Work\shop", ["c:/work/shop/src"], [r"D:\work\shop"]),
    ],
)
def test_a_project_is_named_by_whole_folders(given, inside, outside):
    assert [each for each in (*inside, *outside) if is_among(each, [given])] == inside


@pytest.mark.both_databases
def test_the_tasks_follow_the_log_and_no_other_token_moves_one(ledger):
    def shown():
        return ConfinedLog(ledger._log, ["shop"]).tasks

    append(ledger, told("early"), event("task.spawned", "early", child="child"))
    assert shown() == set()
    append(
        ledger, event("task.started", "early", project="/shop"), event("task.started", "other", project="/x")
    )
    send(
        ledger,
        "b",
        event("task.started", "early", project="/x"),
        event("task.started", "other", project="/shop"),
    )
    assert shown() == {"early", "child"}
    ledger.erase("early", reason="Asked for.")
    assert shown() == set()


@pytest.fixture
def shop(ledger):
    """A token for one project, beside a task of another."""
    with closing(Tokens(ledger.home)) as tokens:
        tokens.create("shop", "write", ["/shop"])
    append(ledger, event("task.started", "bank", project="/bank"), told("bank", "Pay.", id="order"))
    send(ledger, "shop", event("task.started", "own", project="/shop"))
    return partial(send, ledger, "shop")


def test_neither_its_writer_nor_its_reviewer_can_adopt_another_projects_task(ledger, shop):
    adoption = event("task.spawned", "own", id="adoption", child="bank")
    with pytest.raises(InvalidEvent, match="is for /shop only"):
        shop(adoption)
    send(ledger, "other", adoption)
    with pytest.raises(NotFound, match="not in this token's projects"):
        confirm(
            ConfinedLog(ledger._log, ["shop"]),
            records(ledger._log)[-1:],
            reason="Ours.",
            person=None,
            writer="browser",
        )


def test_it_cannot_test_a_guess_at_another_projects_entry(shop):
    for task, guess in product(("bank", "own"), ("Pay.", "Wait.")):
        with pytest.raises(InvalidEvent, match="puts the entry order there"):
            shop(told(task, guess, id="order"))


def test_it_goes_on_writing_after_its_tasks_start_was_erased(ledger, shop):
    for task in ("own", "bank"):
        ledger.erase(task, reason="Too old.")
    assert shop(told("own"))
    with pytest.raises(InvalidEvent, match="is for /shop only"):
        shop(told("bank"))
