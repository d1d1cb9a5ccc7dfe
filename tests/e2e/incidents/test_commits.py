import pytest

from support.checkouts import Checkout
from support.events import append, event, told

LONG = "total = sum(item.price * item.quantity for item in cart.items if item.in_stock)\n"


def why(cli, revision="HEAD"):
    return cli.json("why", "--commit", revision)


def calls(found, part="writes"):
    return sorted((each["path"], each["tool"], each["inferred_from"]) for each in found[part])


def makers(found):
    return [(each["tool"], each["basis"]) for each in found["made_by"]]


def unexplained(found):
    return {each["path"]: each["unexplained_lines"] for each in found["files"] if not each["explained"]}


def test_a_commit_is_divided_between_agents_and_nobody_known(cli, shop, lead):
    shop.edit(lead, "cart.py", "EUR", "CHF")
    shop.write(lead, "tax.py", "rate = 8.1\n")
    shop.replace("cart.py", "rounding = 2", "rounding = 0")
    shop.put("notes.txt", "by hand\n")
    shop.run(lead, "git add -A && git commit -m 'Use CHF'")
    found = why(cli)
    assert found["commit"] == shop.head()
    assert calls(found) == [("cart.py", "edit", "content"), ("tax.py", "write", "content")]
    assert found["writes"][0]["chain"][0]["instructions"] == "Price everything in CHF."
    assert makers(found) == [("bash", "observed")]
    assert unexplained(found) == {"cart.py": ["- rounding = 2", "+ rounding = 0"], "notes.txt": ["+ by hand"]}
    text = " ".join(cli("why", "--commit", "HEAD").stdout.split())
    assert "3 files: 1 wholly by recorded agents, 1 in part by recorded agents, 1 by no known agent" in text
    assert "No agent is known to have made 2 of its 4 changed lines" in text


def test_an_edit_counts_only_for_the_commit_that_has_it(cli, shop, lead):
    shop.edit(lead, "cart.py", "rounding = 2", "rounding = 2\nshipping = 5", tool="first")
    first = shop.commit("Ship")
    shop.edit(lead, "cart.py", "shipping = 5", "shipping = 5\ndiscount = 1", tool="undone")
    shop.sh("git checkout cart.py")
    shop.replace("cart.py", "EUR", "GBP")
    second = shop.commit("By hand")
    assert calls(why(cli, first)) == [("cart.py", "first", "content")]
    assert (why(cli, second)["writes"], why(cli, second)["possible"], makers(why(cli, second))) == (
        [],
        [],
        [],
    )


def test_a_person_who_replaced_the_same_line_otherwise_gets_no_agent(cli, shop, lead):
    shop.edit(lead, "cart.py", "currency = 'EUR'", "currency = 'CHF'")
    shop.replace("cart.py", "CHF", "GBP")
    shop.commit("By hand")
    assert why(cli)["writes"] == []


def edited_elsewhere(ledger, name, path, time, old, new):
    arguments = {"old_string": old, "new_string": new}
    append(
        ledger,
        event("task.started", name, project="/Users/dev/shop", time=time),
        told(name, time=time),
        event(
            "tool.called",
            name,
            id=name,
            tool=name,
            effect="write",
            targets=[path],
            arguments=arguments,
            time=time,
        ),
        event("tool.returned", name, call=name, outcome="ok", time=time),
    )


def test_another_machines_checkout_is_known_by_its_content(cli, ledger, shop):
    edited_elsewhere(ledger, "right", "README.md", "2021-01-01T10:00:00Z", "A shop.", "A Swiss shop.")
    edited_elsewhere(ledger, "namesake", "docs/README.md", "2021-01-01T10:00:00Z", "A shop.", "A Swiss shop.")
    edited_elsewhere(ledger, "too-late", "README.md", "2021-01-01T12:00:00Z", "A shop.", "A Swiss shop.")
    shop.put("README.md", "A Swiss shop.\n")
    shop.commit("Say where", date="2021-01-01T11:00:00Z")
    assert [(each["tool"], each["checkout"]) for each in why(cli)["writes"]] == [("right", "/Users/dev/shop")]


def test_text_that_somebody_put_back_is_only_possibly_the_agents(cli, ledger, shop):
    edited_elsewhere(ledger, "once", "cart.py", "2021-01-01T10:00:00Z", "", LONG)
    before = (shop.top / "cart.py").read_text()
    for day, text in enumerate((before + LONG, before, before + LONG), 1):
        shop.put("cart.py", text)
        shop.commit("Change", date=f"2021-01-0{day}T11:00:00Z")
    found = [why(cli, f"HEAD~{back}") for back in (2, 1, 0)]
    assert [(len(each["writes"]), len(each["possible"])) for each in found] == [(1, 0), (0, 0), (0, 1)]


def test_a_small_old_edit_of_a_busy_file_is_chance(cli, ledger, shop):
    edited_elsewhere(ledger, "old", "cart.py", "2021-01-01T10:00:00Z", "", "import os\n")
    for day, line in enumerate(("a = 1", "b = 2", "import os"), 2):
        shop.sh(f"echo '{line}' >> cart.py")
        shop.commit("Change", date=f"2021-01-0{day}T11:00:00Z")
    assert (why(cli)["writes"], why(cli)["possible"]) == ([], [])


def test_commands_that_write_move_and_remove(cli, shop, lead):
    shop.run(lead, "cat > tax.py <<'END'\nrate = 8.1\nEND", tool="heredoc")
    shop.run(lead, "git mv docs/README.md docs/guide.md", tool="move")
    shop.run(lead, "rm README.md", tool="remove")
    shop.run(lead, "sed -i.bak s/EUR/CHF/ cart.py && rm cart.py.bak", tool="sed")
    shop.commit("Tidy")
    found = why(cli)
    assert sorted(set(calls(found))) == [
        ("README.md", "remove", "command"),
        ("docs/guide.md", "move", "command"),
        ("tax.py", "heredoc", "content"),
    ]
    assert calls(found, "possible") == [("cart.py", "sed", "command")]
    assert list(unexplained(found)) == ["cart.py"]


def test_a_quiet_or_rebased_commit_is_inferred(cli, shop, lead):
    shop.sh("git checkout -qb side")
    shop.write(lead, "tax.py", "rate = 8.1\n")
    shop.run(lead, "git add -A && git commit -m 'Add tax'", tool="loud")
    shop.write(lead, "vat.py", "vat = 2.6\n")
    shop.run(lead, "git add -A && git commit -qm 'Add VAT'", tool="quiet")
    shop.run(lead, "echo git commit; git log -1 --format='[side %h] %s'", tool="only-looks")
    assert makers(why(cli)) == [("quiet", "inferred")]
    shop.sh(
        "git checkout -q main && touch new && git add new && git commit -qm New && git rebase -q main side"
    )
    found = why(cli, "side~1")
    assert (makers(found), calls(found)) == ([("loud", "inferred")], [("tax.py", "write", "content")])


def test_a_merge_is_compared_with_its_first_parent(cli, shop, lead):
    shop.sh("git checkout -qb side")
    shop.write(lead, "tax.py", "rate = 8.1\n")
    shop.commit("Add tax")
    shop.sh("git checkout -q main && git merge -q --no-ff side")
    assert calls(why(cli)) == [("tax.py", "write", "content")]


def test_odd_files_keep_their_own_diffs(cli, shop, lead):
    (shop.top / "a.png").write_bytes(b"\0\xff")
    shop.sh("rm README.md && ln -s cart.py README.md")
    shop.write(lead, 'z "é"\t*.txt', "diff --git a/x b/x\n@@ -1 +1 @@\n")
    shop.commit("Odd")
    found = why(cli)
    assert unexplained(found) == {"README.md": ["- A shop.", "+ cart.py"], "a.png": []}
    assert calls(found) == [('z "é"\t*.txt', "write", "content")]
    assert [each["status"] for each in why(cli, "HEAD~1")["files"]] == ["added"] * 3


@pytest.mark.parametrize("revision", ["nonsense", "--all", "HEAD~1..HEAD", "HEAD:cart.py", ""])
def test_what_is_not_one_commit_is_refused(cli, shop, revision):
    assert "is not one commit of the repository" in cli("why", f"--commit={revision}", status=2).stderr


def test_a_missing_or_shallow_repository_is_named(cli, shop, tmp_path, monkeypatch):
    shop.put("tax.py", "rate = 8.1\n")
    shop.commit("Add tax")
    Checkout(tmp_path).sh(f"git clone -q --depth 1 file://{shop.top} shallow")
    monkeypatch.chdir(tmp_path)
    assert "not a git repository" in cli("why", "--commit", "HEAD", status=2).stderr
    monkeypatch.chdir(tmp_path / "shallow")
    assert "git fetch --unshallow" in cli("why", "--commit", "HEAD", status=2).stderr


def test_a_folder_that_was_moved_or_removed_explains_its_files(cli, shop, lead):
    shop.put("legacy/old.py", "old = True\n")
    shop.commit("Add legacy", date="2020-02-01T00:00:00Z")
    shop.run(lead, "git mv docs manual", tool="move")
    shop.run(lead, "rm -r legacy", tool="remove")
    commit = shop.commit("Tidy")
    found = why(cli)
    assert calls(found) == [("legacy/old.py", "remove", "command"), ("manual/README.md", "move", "command")]
    assert unexplained(found) == {}
    assert [each["commit"] for each in cli.json("impact", 1)["commits"]] == [commit]


def test_a_file_that_was_moved_before_its_first_commit_keeps_its_author(cli, shop, lead):
    shop.write(lead, "draft.py", "rate = 8.1\n")
    shop.run(lead, "mv draft.py tax.py", tool="move")
    shop.commit("Add tax")
    found = why(cli)
    assert (calls(found), unexplained(found)) == (
        [("tax.py", "move", "command"), ("tax.py", "write", "content")],
        {},
    )


def test_what_a_person_removed_is_not_put_down_to_an_agent_that_edited_the_file(cli, shop, lead):
    shop.edit(lead, "README.md", "A shop.", "")
    shop.sh("rm README.md")
    shop.write(lead, "cart.py", "currency = 'EUR'\nrounding = 2\nshipping = 5\n")
    shop.edit(lead, "cart.py", "rounding = 2\nshipping = 5", "rounding = 2\nshipping = 6")
    shop.replace("cart.py", "rounding = 2\n", "")
    shop.commit("Change")
    assert unexplained(why(cli)) == {"README.md": ["- A shop."], "cart.py": ["- rounding = 2"]}


def test_an_edit_that_the_agent_undid_is_not_behind_the_same_change_by_hand(cli, shop, lead):
    shop.edit(lead, "cart.py", "EUR", "CHF")
    shop.edit(lead, "cart.py", "CHF", "EUR")
    shop.replace("cart.py", "EUR", "CHF")
    shop.commit("By hand")
    assert why(cli)["writes"] == []


def test_the_same_small_edit_in_another_repository_does_not_count(cli, shop, lead, tmp_path):
    blog = Checkout.new(tmp_path / "blog", {"cart.py": "currency = 'EUR'\n"})
    blog.edit(lead, "cart.py", "EUR", "CHF")
    shop.replace("cart.py", "EUR", "CHF")
    shop.commit("By hand")
    assert (why(cli)["writes"], why(cli)["possible"]) == ([], [])


@pytest.mark.parametrize("is_elsewhere", [False, True], ids=["another clone", "another machine"])
def test_a_command_counts_in_a_fresh_clone_too(cli, shop, lead, tmp_path, monkeypatch, is_elsewhere):
    shop.run(lead, "perl -i -pe s/EUR/CHF/ cart.py", tool="perl")
    commit = shop.commit("Use CHF")
    Checkout(tmp_path).sh("git clone -q shop runner")
    if is_elsewhere:
        shop.top.rename(tmp_path / "gone")
    monkeypatch.chdir(tmp_path / "runner")
    assert calls(why(cli), "possible") == [("cart.py", "perl", "command")]
    assert [(each["commit"], each["possible"]) for each in cli.json("impact", 1)["commits"]] == [
        (commit, [2])
    ]


def test_a_file_that_attributes_call_binary_is_still_compared(cli, shop, lead):
    shop.put(".gitattributes", "*.py -diff\n")
    shop.edit(lead, "cart.py", "EUR", "CHF")
    shop.commit("Use CHF")
    assert calls(why(cli)) == [("cart.py", "edit", "content")]


def test_a_merge_that_had_nothing_to_do_did_not_make_a_persons_commit(cli, shop, lead):
    with lead.tool("bash", {"command": "git merge main && make test"}, effect="execute"):
        shop.put("notes.txt", "by hand\n")
        shop.commit("By hand")
    assert makers(why(cli)) == []


def test_the_gate_keeps_the_session_that_resolved_a_conflict(cli, ledger, shop, lead):
    shop.edit(ledger.task("other", "Work on main."), "README.md", "A shop.", "A shop for tea.")
    shop.replace("cart.py", "EUR", "GBP")
    shop.commit("Use GBP")
    shop.sh("git checkout -qb side HEAD~1")
    shop.replace("cart.py", "EUR", "USD")
    shop.commit("Use USD")
    shop.sh("git merge -q main || true")
    shop.write(lead, "cart.py", "currency = 'CHF'\nrounding = 2\n")
    shop.commit("Merge")
    assert [each["sessions"] for each in cli.json("audit", "--commits", "main..HEAD")["commits"]] == [
        [lead.id],
        [],
    ]


def test_erased_calls_are_said_to_be_beyond_matching(cli, ledger, shop, lead):
    shop.edit(lead, "cart.py", "EUR", "CHF")
    shop.commit("Use CHF")
    ledger.erase(lead, reason="Asked.")
    unplaced = "The log does not say which file 1 write went to."
    assert unplaced in cli("why", "--commit", "HEAD").stdout
    assert unplaced in cli("audit", "--commits", "HEAD").stderr
    assert "the log lacks the text of 1 call" in cli("impact", 1).stdout
