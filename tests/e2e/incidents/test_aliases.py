from support.checkouts import Checkout
from support.events import append, event

RATES = "standard = 8.1\nreduced = 2.6\nlodging = 3.8\n"


def tools(found, part="writes"):
    return [each["tool"] for each in found[part]]


def test_a_rename_is_followed_whether_committed_or_staged(cli, ledger, shop, lead):
    shop.write(lead, "tax.py", RATES)
    shop.commit("Add tax")
    shop.sh("mkdir lib && git mv tax.py lib/vat.py")
    shop.commit("Move")
    reuse = {"tool": "reuse", "effect": "write", "targets": ["tax.py"], "time": "2999-01-01T00:00:00Z"}
    append(ledger, event("tool.called", lead.id, **reuse))
    shop.sh("git mv lib/vat.py lib/rates.py")
    found = cli.json("why", "lib/rates.py:2")
    assert (tools(found), found["possible"], found["renamed_from"]) == (
        ["write"],
        [],
        ["lib/vat.py", "tax.py"],
    )


def test_only_what_was_merged_from_a_worktree_counts(cli, ledger, shop):
    for name in ("merged", "dropped"):
        shop.sh(f"git worktree add -q ../{name}")
        tree = Checkout(shop.top.with_name(name))
        task = ledger.task("lead", "Work.", project=str(tree.top))
        tree.edit(task, "cart.py", "rounding = 2", f"rounding = 2\n{name} = True", tool=name)
        tree.commit(name)
    shop.sh("git merge -q merged")
    found = cli.json("why", "cart.py")
    assert [(each["tool"], each["inferred_from"]) for each in found["writes"]] == [("merged", "content")]
    assert (found["possible"], found["other_files"]) == ([], [str(shop.top.with_name("dropped") / "cart.py")])


def test_a_removed_worktree_is_known_only_by_its_text(cli, ledger, shop, lead):
    shop.edit(lead, "cart.py", "EUR", "CHF")
    shop.commit("Use CHF")
    shop.sh("git worktree add -q ../gone")
    tree = Checkout(shop.top.with_name("gone"))
    tree.edit(lead, "cart.py", "rounding = 2", "rounding = 2\nshipping = 5", tool="gone")
    tree.commit("Ship")
    shop.sh("git merge -q gone && git worktree remove ../gone")
    found = cli.json("why", "cart.py:3")
    assert (tools(found), tools(found, "possible")) == ([], ["gone"])


def test_in_a_clone_the_path_counts_from_the_repositorys_top(cli, ledger, shop, monkeypatch):
    task = ledger.task("lead", "Work.", project="/Users/dev/shop")
    for path in ("README.md", "docs/README.md"):
        with task.tool(path, effect="write", targets=[path]):
            pass
    assert tools(cli.json("why", "README.md")) == ["README.md"]
    assert tools(cli.json("why", ".")) == ["docs/README.md", "README.md"]
    monkeypatch.chdir("docs")
    assert tools(cli.json("why", "README.md")) == ["docs/README.md"]
