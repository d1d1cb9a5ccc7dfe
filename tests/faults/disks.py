"""What can be wrong with a disk, as contexts for a process of its own. No other process is affected."""

import ctypes
import os
import resource
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

_NEW_USER_AND_MOUNT_NAMESPACES = 0x10000000 | 0x20000
_CAPABILITIES_VERSION = 0x20080522


@contextmanager
def size_limit(_home, room):
    """No file can be written beyond `room` bytes. This needs no privilege."""
    limit = max(room, 4096)  # The process's own output goes to files too.
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    yield


@contextmanager
def small_disk(home, room):
    """The folder is on a tmpfs with `room` bytes free. What is there at the end is copied back."""
    _enter_namespaces()
    aside = home.rename(home.with_name("aside"))
    home.mkdir(mode=0o700)
    _call("mount", b"tmpfs", bytes(home), b"tmpfs", 0, b"size=8m,mode=700")
    shutil.copytree(aside, home, dirs_exist_ok=True)
    shutil.rmtree(aside)
    (ballast := home / "ballast").write_bytes(bytes(shutil.disk_usage(home).free - room))
    try:
        yield
    finally:
        ballast.unlink()
        shutil.copytree(home, aside)
        _call("umount2", bytes(home), 2)  # Detaches it, even with files open.
        aside.replace(home)


def may_mount():
    attempt = ["unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "tmpfs", "/tmp"]
    return bool(shutil.which("unshare")) and not subprocess.run(attempt, capture_output=True).returncode


@contextmanager
def modes(wanted):
    """Paths have these modes meanwhile, and they bind root too."""
    if os.geteuid() == 0:  # Another user might not be able to read Python's own files.
        _call("capset", (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)())
    before = {path: path.stat().st_mode for path in wanted}
    for path, mode in wanted.items():
        path.chmod(mode)
    try:
        yield
    finally:
        for path, mode in before.items():
            path.chmod(mode)


def read_only(folder):
    return modes({path: 0o500 if path.is_dir() else 0o400 for path in (folder, *folder.rglob("*"))})


def _enter_namespaces():
    maps = {"setgroups": "deny", "uid_map": f"0 {os.geteuid()} 1", "gid_map": f"0 {os.getegid()} 1"}
    _call("unshare", _NEW_USER_AND_MOUNT_NAMESPACES)
    for name, text in maps.items():
        Path("/proc/self", name).write_text(text)


def _call(function, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
