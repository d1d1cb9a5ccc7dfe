"""Warns of a SQLite log on a network file system, where its locks and its shared memory do not hold."""

import os
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ledger.store.database import logger

_MOUNT_TABLE = Path("/proc/self/mountinfo")  # Only Linux has one.
_NETWORK_KINDS = re.compile(
    r"(fuse\.)?(nfs4?|cifs|smb3|smbfs|afs|9p|ceph(-fuse)?|glusterfs|lustre|gpfs|beegfs|ocfs2|gfs2|davfs2?"
    r"|sshfs|s3fs|gcsfuse|blobfuse2?|rclone|juicefs)"
)


class _Mount(NamedTuple):
    """A mounted file system."""

    point: str
    kind: str


def warn_if_on_network(file: Path) -> None:
    if (mount := _mount_of(file)) and _NETWORK_KINDS.fullmatch(mount.kind):
        _warn_once(mount)


def _mount_of(file: Path) -> _Mount | None:
    try:
        lines = os.fsdecode(_MOUNT_TABLE.read_bytes()).rstrip("\n").split("\n")
    except OSError:
        return None
    place = os.path.realpath(file) + "/"
    above = [mount for mount in map(_parse, lines) if place.startswith(mount.point.rstrip("/") + "/")]
    # Of several mounts at one point, the last hides the others.
    return max(reversed(above), key=lambda mount: len(mount.point), default=None)


def _parse(line: str) -> _Mount:
    """A line of the table, as proc(5) describes it. A blank in a path stands as an octal escape."""
    before, _, after = line.partition(" - ")
    point = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), before.split(" ")[4])
    return _Mount(point, after.partition(" ")[0])


@cache
def _warn_once(mount: _Mount) -> None:
    logger.warning(
        "the ledger is on a network file system (%s at %s), where SQLite can lose or damage entries."
        " Move it to a local disk, or share it through PostgreSQL or `ledger serve`.",
        mount.kind,
        mount.point,
    )
