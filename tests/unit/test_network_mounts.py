"""The warning about a ledger on a network file system. A file stands in for the kernel's table."""

import pytest

from ledger import Ledger
from ledger.store import mounts


@pytest.fixture
def mount(tmp_path, monkeypatch):
    def list_mounts(*mounted):
        lines = ["1 0 8:1 / / rw - ext4 /dev/sda1 rw"]
        for point, kind in mounted:
            escaped = str(point).replace(" ", r"\040")
            lines.append(f"2 1 0:53 / {escaped} rw,relatime shared:1 - {kind} files:/export rw")
        (table := tmp_path / "mountinfo").write_text("\n".join(lines) + "\n")
        monkeypatch.setattr(mounts, "_MOUNT_TABLE", table)

    return list_mounts


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "fuse.sshfs"])
def test_a_command_warns_once_even_through_a_link(cli, mount, tmp_path, kind):
    (share := tmp_path / "team share").mkdir()
    (link := tmp_path / "link").symlink_to(share)
    Ledger.open(share).task("lead", "Work.")
    mount((share, "autofs"), (share, kind))
    done = cli("verify", "--home", link, "--json")
    assert done.stderr.count(f"Warning: the ledger is on a network file system ({kind} at {share})") == 1
    assert done.stdout.startswith("{")


def test_a_local_disk_inside_or_beside_a_share_is_no_cause(cli, ledger, home, mount):
    ledger.task("lead", "Work.")
    mount((home.parent, "nfs4"), (home, "xfs"))
    assert cli("tasks").stderr == ""
    mount((str(home)[:-1], "nfs4"))
    assert cli("tasks").stderr == ""
