import pytest

from ledger.chain import duck
from ledger.incidents.edits import Edits
from ledger.paths import windows_key
from support.audits import audit_of
from support.events import append, at, event
from support.results import called, outcome

SHOP = r"C:\work\shop"
SPELLINGS = [
    (r"c:\work\shop\cart.py", None, "C:/work/shop/cart.py"),
    (r"\\?\C:\work\.\lib\..\Cart.py", None, "C:/work/Cart.py"),
    (r"C:\..\..", None, "C:/"),
    ("c:", None, "C:/"),
    (r"\\files\team\..\..\a.py", None, "//files/team/a.py"),
    (r"\\?\UNC\files\team\a.py", None, "//files/team/a.py"),
    (r"..\hr/a.py", SHOP, "C:/work/hr/a.py"),
    (r"lib\a.py", "\\\\files\\team\\", "//files/team/lib/a.py"),
    (r"\temp\a.py", SHOP, "C:/temp/a.py"),
    ("/d/temp/a.py", SHOP, "D:/temp/a.py"),
    ("/tmp/a.py", SHOP, "/tmp/a.py"),
    (r"~\a.py", SHOP, "~/a.py"),
    (r"lib\a.py", "/shop", r"/shop/lib\a.py"),
    ("//d/temp/a.py", "/shop", "/d/temp/a.py"),
]


@pytest.fixture(scope="module")
def ask():
    with duck.connect() as connection:
        yield lambda expression, *values: connection.execute(f"SELECT {expression}", values).fetchone()[0]


@pytest.mark.parametrize(("path", "project", "normal"), SPELLINGS)
def test_a_path_has_one_normal_spelling(ask, path, project, normal):
    assert ask("normal_path($1::VARCHAR, $2::VARCHAR)", path, project) == normal
    if project is None:
        assert windows_key(path) == normal.lower().rstrip("/")


@pytest.mark.parametrize(
    ("path", "folder", "below"),
    [
        ("C:/Work/a.py", "C:/work", True),
        ("C:/work/a.py", "C:/", True),
        ("C:/workshop", "C:/work", False),
        ("D:/work/a.py", "C:/work", False),
        ("//files/team/a.py", "//FILES/team/", True),
        ("//files/hr/a.py", "//files/team/", False),
        ("Z:/a.py", "//files/team/", None),
        ("//files/team/a.py", "/files", None),
        ("/Work/a.py", "/work", False),
        ("/", "/work", False),
    ],
)
def test_what_lies_below_a_folder(ask, path, folder, below):
    assert ask("is_below($1, $2)", path, folder) is below


def test_a_write_is_held_to_the_paths_of_its_authority(ledger):
    targets = {"case": r"c:\Work\shop\SRC\a.py", "near": r"src\a.py", "up": r"src\..\a.py", "far": r"D:\a.py"}
    for task, target in targets.items():
        started = event("task.started", task, project=SHOP, authority={"write_paths": [".\\src\\"]})
        append(ledger, started, *called(task, target=target))
    found, unchecked = outcome(ledger, "call-outside-authority")
    assert (set(found), unchecked) == ({"up", "far"}, 0)


def test_two_spellings_are_one_file_that_two_tasks_wrote(ledger):
    for second, (task, target) in enumerate({"one": "Cart.py", "two": "c:/work/shop/cart.py"}.items()):
        append(
            ledger,
            event("task.started", task, project=SHOP, host="desk", time=at(second)),
            *called(task, target=target, time=at(10 + second)),
            event("task.ended", task, status="completed", time=at(20)),
        )
    assert set(outcome(ledger, "concurrent-writes")[0]) == {"two"}


def test_the_project_filter_takes_either_slash(ledger):
    append(ledger, event("task.started", "one", project=SHOP), event("task.started", "two", project="/shop"))
    assert audit_of(ledger, "no-result", project="c:/work/shop").tasks == 1


@pytest.mark.parametrize("named", [r"lib\cart.py", "./lib/cart.py", r"c:\work\shop\lib\cart.py"])
def test_a_patch_may_spell_its_file_otherwise_than_the_target(named):
    patch = f"*** Add File: cart.py\n+other\n*** Add File: {named}\n+right\n"
    assert Edits("apply_patch", patch).of(rf"{SHOP}\lib\cart.py")[0].after == "right"
