"""A report says what was verified, and never more."""

import json
from dataclasses import replace
from datetime import UTC, datetime

from ledger.integrity.reporting import with_verification
from support.events import append, told
from support.tampering import rewriting, tamper


def test_without_a_verification_it_says_so(late_answer, make_report, view):
    report = make_report()
    assert (report.integrity.state, report.integrity.verified_at) == ("not_verified", None)
    assert "Not verified." in view(report).text.partition("The log knows only")[0]


def test_verify_states_what_it_checked(late_answer, cli):
    integrity = cli.json("report", "--verify")["integrity"]
    assert (integrity["state"], integrity["verified_entries"]) == ("consistent", 7)
    assert "not compared with a checkpoint" in integrity["explanation"]


def test_damage_comes_before_all_else(late_answer, home, ledger, view):
    tamper(home, rewriting(0, "shop", "shoe"))
    report = ledger.report(verify=True)
    opening = view(report).text.partition("Period")[0]
    assert "The ledger is damaged." in opening and "Do not rely on this report" in opening
    assert ledger.verify().first_damage.detail in opening


def test_the_command_writes_the_report_of_a_damaged_ledger_and_fails(late_answer, home, cli):
    tamper(home, rewriting(0, "shop", "shoe"))
    done = cli("report", "--verify", "--json", status=1)
    assert json.loads(done.stdout)["integrity"]["state"] == "damaged"
    assert "The ledger is damaged." in done.stderr


def test_damage_that_prevents_a_report_still_fails_as_damage(late_answer, home, cli):
    tamper(home, "UPDATE entry SET canonical = CAST('{}' AS BLOB) WHERE position = 1")
    assert "too damaged for a report" in cli("report", "--verify", "--json", status=1).stderr


def test_an_earlier_verification_covers_only_the_log_that_it_saw(late_answer, ledger, make_report):
    def stated(report, verification):
        return with_verification(report, verification, datetime.now(UTC)).integrity

    shorter, earlier = make_report(), ledger.verify()
    append(ledger, told("lead"))
    assert "Not checked: the 1 entry appended since." in stated(make_report(), earlier).explanation
    assert stated(shorter, ledger.verify()).state == "changed"
    assert stated(shorter, replace(earlier, root="another")).state == "changed"
