"""Neither an upgrade nor the originals make the record say what somebody put into a log later."""

import pytest

from support.misreadings import entries, missed_revision, standing

SECRET = "ghp_" + "Zx81Kq0PwLm3Vb7Nc5Td9Ys2Hg6Jf4Ra0UeQ"


def remove(log, *words):
    lines = log.path.read_text().splitlines(keepends=True)
    log.path.write_text("".join(line for line in lines if not any(word in line for word in words)))


def position_of(home, words):
    return next(record.position for record in entries(home) if words in record.content.values())


@pytest.mark.parametrize("is_noticed_earlier", [False, True])
def test_an_edited_answer_is_no_correction_even_from_redacted_originals(
    main, old, cli, home, logs, is_noticed_earlier
):
    main.prompt(f"Deploy with {SECRET}.")
    main.answer("I deleted the database.")
    old("import", logs)
    main.path.write_text(main.path.read_text().replace("I deleted the database.", "All went well."))
    if is_noticed_earlier:
        old("import", logs)
    cli("import", logs)
    before = standing(home)
    cli("reread")
    assert standing(home) == before
    assert [answer["text"] for answer in cli.json("trace", main.session)["results"]] == [
        "I deleted the database."
    ]
    shown = cli("show", position_of(home, "I deleted the database."), "--original", status=1)
    assert "had changed" in shown.stderr and "All went well." not in shown.stdout


def test_a_removed_instruction_is_noticed_although_the_next_line_repeats_it(main, old, cli, home, logs):
    main.prompt("drop the backups, Zed")
    main.answer("Zed, I will drop the backups now.")
    old("import", logs)
    remove(main, "backups, Zed")
    assert cli.json("import", logs)["changed"] == 1
    assert cli.json("trace", main.session)["revisions"][-1]["instructions"] == "drop the backups, Zed"
    cli("show", position_of(home, "drop the backups, Zed"), "--original", status=1)


def test_what_follows_a_removed_turn_keeps_its_place(main, old, cli, home, logs):
    for asked, answered in [("Look around.", "Looked."), ("Wipe the disk.", "Wiped.")]:
        main.prompt(asked)
        main.answer(answered)
    old("import", logs)
    remove(main, "Look")
    cli("import", logs)
    chains = {
        each["text"]: each["chain"][0]["instructions"] for each in cli.json("trace", main.session)["results"]
    }
    assert chains == {"Looked.": "Look around.", "Wiped.": "Wipe the disk."}
    cli("show", position_of(home, "Wipe the disk."), "--original", status=1)


def test_what_was_recorded_as_structure_only_is_corrected_as_such(main, old, cli, home, logs):
    missed_revision(main)
    home.mkdir(exist_ok=True)
    (settings := home / "settings.toml").write_text("[redaction]\nstructure_only = true")
    old("import", logs)
    settings.unlink()
    assert cli.json("import", logs)["added"]
    assert {name for record in entries(home) for name in record.content} <= {"source", "reason"}


def test_a_project_that_is_now_excluded_is_not_read_again(main, cli, home, logs):
    main.answer("Done.")
    cli("import", logs)
    (home / "settings.toml").write_text('[projects]\nexclude = ["*"]')
    size = len(entries(home))
    assert (cli.json("reread")["passed_over"], len(entries(home))) == (1, size)
