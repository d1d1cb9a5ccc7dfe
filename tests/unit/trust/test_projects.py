"""Which tasks lie in a token's projects."""

import pytest

from ledger.store.confinement import ConfinedLog
from ledger.store.projects import is_among
from support.events import append, event, told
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
