"""Only commands print the store's warnings. A hook, like any program that uses the library, stays quiet."""

import sys

from support import forking

PROGRAM = """
import pathlib, sys
from ledger import Ledger
from ledger.store import mounts
mounts._MOUNT_TABLE = pathlib.Path(sys.argv[1])
Ledger.open().task("lead", "Work.")
print(mounts._warn_once.cache_info().currsize)
"""


def test_a_network_file_system_is_noticed_and_nothing_is_printed(cli, tmp_path):
    (table := tmp_path / "mountinfo").write_text("1 0 0:53 / / rw - nfs4 files:/export rw\n")
    done = forking.run([sys.executable, "-c", PROGRAM, table], "", cli.environment)
    assert (done.stdout, done.stderr) == ("1\n", "")
