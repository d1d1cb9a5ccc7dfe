"""Who runs this process, on which host, and where their ledger is."""

import getpass
import os
import shlex
import socket
from pathlib import Path

from platformdirs import user_data_path


def ledger_home(given: str | os.PathLike[str] | None) -> Path:
    return Path(given or os.environ.get("LEDGER_HOME") or _default_home()).expanduser().absolute()


def home_option(home: Path) -> str:
    """What a command needs at its end to reach this ledger from a shell without LEDGER_HOME."""
    return "" if home == _default_home() else f" --home {shlex.quote(str(home))}"


def _default_home() -> Path:
    return user_data_path("delegation-ledger")


def ledger_url(given: str | None = None) -> str | None:
    """The given URL, else LEDGER_URL. None, also for an empty one, means the folder's SQLite file."""
    return (os.environ.get("LEDGER_URL", "") if given is None else given).strip() or None


def is_server(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def is_disabled() -> bool:
    return os.environ.get("LEDGER_DISABLED", "").strip().lower() not in ("", "0", "false", "no", "off")


def login() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return None


def working_directory() -> str | None:
    try:
        return str(Path.cwd())
    except OSError:  # It was deleted.
        return None


def host() -> str | None:
    return socket.gethostname() or None
