"""Runs the released version, taken from this repository's history, on the ledger of a test."""

import io
import subprocess
import tarfile
from pathlib import Path

from support import forking

COMMIT = "eeda053"
_PACKAGES = {"ledger": "src/ledger", "ledger_cli": "src/cli", "ledger_queries": "queries"}


def unpack(folder):
    """Make its packages importable from a folder. False if the history lacks it."""
    command = ["git", "-C", Path(__file__).parents[2], "archive", COMMIT, *_PACKAGES.values()]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        return False
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "tree", filter="data")
    for package, source in _PACKAGES.items():
        (folder / package).symlink_to(folder / "tree" / source)
    return True


def run(folder, cli, *arguments):
    environment = cli.environment | {"PYTHONPATH": str(folder)}
    done = forking.run(["ledger", *arguments], "", environment)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return done.stdout
