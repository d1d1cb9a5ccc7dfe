"""One incident, from the instruction to the commit and back."""

import pytest


def paths(shop, found, relation):
    return [
        each["path"].removeprefix(f"{shop.top}/") for each in found["files"] if each["relation"] == relation
    ]


def test_a_wrong_instruction_is_found_followed_withdrawn_and_worked_off(cli, ledger, shop):
    lead = ledger.task("lead", "Describe the shop.")
    shop.edit(lead, "README.md", "A shop.", "A shop for tea.")
    innocent = shop.commit("Describe")
    lead.revise("Price everything in CHF.")
    coder = lead.spawn("coder", "Change the currency.", context="fresh")
    shop.edit(coder, "cart.py", "EUR", "CHF")
    lead.accept(coder.finish("Changed."))
    shop.run(lead, "git commit -am 'Use CHF'")
    by_agent = shop.head()
    shop.write(lead, "tax.py", "swiss_rate = 8.1\n")
    by_person = shop.commit("Add tax")
    lead.revise("Write the guide.")
    shop.write(lead, "guide.md", "How to order.\n")
    later = shop.commit("Guide")

    wrong = cli.json("why", "--commit", by_agent)["writes"][0]["chain"][-1]
    assert wrong["instructions"] == "Price everything in CHF."

    found = cli.json("impact", wrong["position"])
    assert [each["agent"] for each in found["tasks"]] == ["lead", "coder"]
    assert (paths(shop, found, "under"), paths(shop, found, "after")) == (["cart.py", "tax.py"], ["guide.md"])
    assert {each["commit"]: (each["relation"], each["basis"]) for each in found["commits"]} == {
        by_agent: ("under", "observed"),
        by_person: ("under", "inferred"),
        later: ("after", "inferred"),
    }
    assert innocent[:8] not in cli("impact", wrong["position"]).stdout

    said = cli(
        "withdraw", wrong["position"], "--reason", "The client pays in euros.", "--by", "auditor"
    ).stdout
    assert "Under it: 2 tasks, 1 answer, 2 files, 2 commits, 1 command." in said
    assert 'WITHDRAWN by auditor, because "The client pays in euros."' in cli("why", "cart.py:1").stdout
    assert "WITHDRAWN" in cli("why", "guide.md").stdout.partition("Earlier")[2]

    findings = cli.json("audit", "--fail-on", "medium", status=1)["findings"]
    assert sorted(each["agent"] for each in findings if each["rule"] == "built-on-withdrawn") == [
        "coder",
        "lead",
    ]
    cli("acknowledge", "--rule", "built-on-withdrawn", "--reason", "Reverted.")
    cli("audit", "--fail-on", "medium")
    cli("verify")


def test_without_the_repository_a_commit_is_known_as_git_printed_it(cli, shop, lead, tmp_path, monkeypatch):
    shop.edit(lead, "cart.py", "EUR", "CHF")
    shop.run(lead, "git commit -am 'Use CHF'")
    commit = shop.head()
    monkeypatch.chdir(tmp_path)
    shop.top.rename(tmp_path / "moved")
    (found,) = cli.json("impact", 1)["commits"]
    assert (found["commit"], found["subject"], found["repository"]) == (commit[:7], "Use CHF", None)
    assert "Run this in a clone" in cli("impact", 1).stdout


@pytest.mark.parametrize("period", [[], ["--since", "2020-01-01"]], ids=["stored", "whole log"])
def test_the_gate_audits_only_the_sessions_behind_the_commits(cli, ledger, shop, period):
    def session(file, command):
        task = ledger.task("lead", "Work.")
        child = task.spawn("coder", "Write it.", context="fresh")
        shop.write(child, file, f"name = '{file}'\n")
        with task.tool("bash", {"command": command}, effect="execute"):  # Only recorded.
            pass
        return task.id, shop.commit(f"Add {file}")

    def gate(commits, status):
        found = cli.json(
            "audit", "--commits", commits, "--fail-on", "medium", "--fail-on-empty", *period, status=status
        )
        return [each["rule"] for each in found["findings"] if each["severity"] == "medium"], found["commits"]

    session("main.py", "cat .env")
    shop.sh("git checkout -qb side HEAD~1")
    risky, commit = session("risky.py", "git push --force")
    session("clean.py", "git status")
    shop.sh("git merge -q main")
    shop.put("notes.txt", "by hand\n")
    shop.commit("By hand")

    rules, commits = gate("main..HEAD", 1)
    assert (rules, len(commits)) == (["history-rewritten"], 4)
    assert [each["sessions"] for each in commits if each["commit"] == commit] == [[risky]]
    assert gate("HEAD~2", 0)[0] == []
    (by_hand,) = gate("HEAD", 1)[1]
    assert (by_hand["sessions"], by_hand["unexplained_files"]) == ([], ["notes.txt"])
    assert gate("HEAD..HEAD", 1) == ([], [])
    assert "no recorded session is behind it" in cli("audit", "--commits", "HEAD").stdout
    assert "bad revision 'nowhere..HEAD'" in cli("audit", "--commits", "nowhere..HEAD", status=2).stderr
