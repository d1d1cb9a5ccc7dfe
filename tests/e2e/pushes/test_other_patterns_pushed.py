"""Devices whose patterns differ push one log."""

from support.logs import records
from support.sessions import claude_session


def test_other_patterns_are_no_conflict_and_an_edit_is(team, server, new_device, tmp_path):
    session = claude_session(tmp_path / "logs", "Ask Pat Doe for DB_PASSWORD=tulip today.")
    strict, plain, forged = (new_device() for _ in range(3))
    (strict.home / "settings.toml").write_text("redaction.patterns.person = 'Pat Doe'")

    def changes_after(device):
        device.ledger.import_logs(session.path)
        device.push(server)
        task = device.ledger.tasks()[0].task
        return sum((each.task, each.kind) == (task, "source.changed") for each in records(team._log))

    assert (changes_after(strict), changes_after(plain)) == (0, 0)
    session.path.write_text(session.path.read_text().replace("today", "tomorrow"))
    assert changes_after(forged) == 1
